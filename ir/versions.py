"""Op versions. An op's version is the number of its `CHECKPOINTS`; older IR is upgraded through them.

    CHECKPOINTS: ClassVar = (Checkpoint("Add a bias.", NewOperand("bias", zeros_like_output)),)

A pass lists the versions that it understands. All in one combination must hold, and any combination will do:

    COMPATIBLE_WITH: ClassVar = [[GE(ScaleOp, 1), LE(ScaleOp, 2)], [EQ(ScaleOp, 4)]]
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from netwright.ir.op import GraphOp, Value
from netwright.ir.values import as_value
from netwright.support.errors import NetwrightError


@dataclass(frozen=True)
class NewAttribute:
    """Older ops get the attribute `name` with the value `default`, which may differ from the present default."""

    name: str
    default: Any
    """The value that older ops had without saying so."""

    def upgrade(self, op: GraphOp) -> None:
        op.properties.setdefault(self.name, op.PARAMS[self.name].encode(self.default))


@dataclass(frozen=True)
class NewOperand:
    """Older ops get `default(op)` as a new last operand. Without a `default`, the operand is optional."""

    name: str
    default: Callable[[Any], Value] | None = None
    """Builds the value for an older op. None if the operand is optional."""

    def upgrade(self, op: GraphOp) -> None:
        names = [name for name, _ in op.get_irdl_definition().operands]
        if self.default and len(op.operands) == names.index(self.name):
            op.operands = [*op.operands, as_value(self.default(op))]


@dataclass(frozen=True)
class ChangedBehaviour:
    """Older ops are passed to `restore`, so that they keep their results. Without it, they are refused."""

    description: str
    restore: Callable[[Any], None] | None = None
    """Changes an older op in place so that it keeps its results. Without it, older ops are refused."""

    def upgrade(self, op: GraphOp) -> None:
        if self.restore is None:
            raise NetwrightError(f"'{op.name}' has changed, and older IR cannot be upgraded: {self.description}")
        self.restore(op)


def version_of(op: type[Operation] | Operation) -> int:
    return len(getattr(op, "CHECKPOINTS", ()))


def versions_in(module: ModuleOp) -> dict[str, int]:
    """The present version of each kind of graph op in `module`."""
    return dict(sorted({op.name: version_of(op) for op in module.walk() if isinstance(op, GraphOp)}.items()))


def upgrade(op: GraphOp, version: int) -> None:
    """Bring `op`, which was saved at `version`, to the present one. It may not have its results yet."""
    if version == len(op.CHECKPOINTS):
        return
    for checkpoint in op.CHECKPOINTS[version:]:
        for change in checkpoint.changes:
            change.upgrade(op)
    for name, param in op.PARAMS.items():
        if name in op.properties:
            op.properties.update(param.store(param.decode(op.properties.pop(name))))


@dataclass(frozen=True)
class Comparison:
    relation: str
    op: type[Operation]
    version: int

    def holds(self) -> bool:
        return bool(getattr(operator, self.relation.lower())(version_of(self.op), self.version))

    def __str__(self) -> str:
        return f"'{self.op.name}' {self.relation} {self.version}"


EQ, NE, LE, GE = (partial(Comparison, relation) for relation in ("EQ", "NE", "LE", "GE"))

Compatibility: TypeAlias = Sequence[Sequence[Comparison]]


def incompatibility(combinations: Compatibility) -> str | None:
    """Why none of `combinations` holds; None if one does, or if there are none."""
    failures = [next((c for c in combination if not c.holds()), None) for combination in combinations]
    if not failures or None in failures:
        return None
    return ", or ".join(f"{c}, but the op is at version {version_of(c.op)}" for c in failures if c)
