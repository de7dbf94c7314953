"""A pass that sees only some ops, as `func.func(cse)` does."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsolatedFromAbove

from netwright.support.errors import NetwrightError

ANY_OP = "any"


@dataclass(frozen=True)
class NestedPass(ModulePass):
    anchors: tuple[str, ...]
    """The names of ops, each directly inside the one before it. The first is directly inside the module."""
    step: ModulePass

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.step.name

    def targets(self, module: ModuleOp) -> list[Operation]:
        ops: list[Operation] = [module]
        for anchor in self.anchors:
            children = (child for op in ops for region in op.regions for block in region.blocks for child in block.ops)
            ops = [op for op in children if anchor in (op.name, ANY_OP) and _is_isolated(type(op))]
        return ops

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for anchor in self.anchors:
            if anchor != ANY_OP and not _is_isolated(ctx.get_optional_op(anchor)):
                raise NetwrightError(f"passes nest only in ops that are isolated from above, and {anchor!r} is none")
        siblings: dict[Block | None, list[Operation]] = {}
        for target in self.targets(op):
            if isinstance(target, ModuleOp):
                self.step.apply(ctx, target)
            else:
                siblings.setdefault(target.parent, []).append(target)
        for block, ops in siblings.items():
            assert block
            self._apply_apart(ctx, block, ops)

    def _apply_apart(self, ctx: Context, block: Block, ops: Sequence[Operation]) -> None:
        """A pass takes a module, so the ops move into one, and then back with whatever the pass has put beside them."""
        places: dict[Operation, InsertPoint] = {}
        for op in reversed(ops):
            place = places[op] = InsertPoint(block, op.next_op)
            op.detach()
        module, parent = ModuleOp(list(ops)), block.parent_op()
        if isinstance(parent, ModuleOp):
            module.attributes = parent.attributes
        try:
            self.step.apply(ctx, module)
        finally:
            for op in list(module.ops):
                op.detach()
                Rewriter.insert_op(op, place := places.get(op, place))


def _is_isolated(kind: type[Operation] | None) -> bool:
    return kind is not None and kind.has_trait(IsolatedFromAbove, value_if_unregistered=False)


def nested(anchors: tuple[str, ...], step: ModulePass) -> ModulePass:
    return NestedPass(anchors, step) if anchors else step


def unnested(step: ModulePass) -> tuple[tuple[str, ...], ModulePass]:
    return (step.anchors, step.step) if isinstance(step, NestedPass) else ((), step)
