"""An interface is one thing that an op can do, such as infer its types or give its gradient.

As with MLIR's external models, any module can attach one to any op class. The interface is the decorator, and the
annotation of `op` names the classes:

    @gradient
    def negate_back(op: NegOp, dy: Term, x: Term) -> Term:
        return -dy

A subclass inherits what its bases have. A pass asks `gradient.of(op)`, and leaves alone an op that gives None.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, get_args, get_type_hints

from xdsl.ir import Operation

from netwright.ir.dialect_registry import load_extension
from netwright.support.errors import NetwrightError
from netwright.support.registry import Registry

_Rule = TypeVar("_Rule", bound=Callable[..., Any])
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Interface(Registry[type[Operation], _Rule]):
    def __init__(self, noun: str, *, method: str = "", overridable: bool = False) -> None:
        """`noun` is like "a gradient". A class that defines the `method` implements the interface itself."""
        super().__init__(lambda kind: f"{noun} of '{class_name(kind)}'", overridable=overridable)
        self._method = method
        self._rules: dict[type[Operation], list[_Rule]] = {}

    def __call__(self, rule: _Function) -> _Function:
        self.attach(rule, *op_classes(rule))
        return rule

    def attach(self, rule: Callable[..., Any], *kinds: type[Operation]) -> None:
        """For classes that are computed, and so cannot stand in an annotation."""
        for kind in kinds:
            if self._method in vars(kind):
                raise NetwrightError(f"'{class_name(kind)}' has the method `{self._method}` already")
            self.add(kind, rule, rule.__module__)  # type: ignore[arg-type]

    def of(self, op: Operation | type[Operation]) -> _Rule | None:
        rules = self.all_of(op)
        return rules[0] if rules else None

    def all_of(self, op: Operation | type[Operation]) -> Sequence[_Rule]:
        """The most specific first."""
        kind = op if isinstance(op, type) else type(op)
        if (rules := self._rules.get(kind)) is None:
            load_extension(class_name(kind).partition(".")[0])
            rules = self._rules[kind] = [rule for base in kind.__mro__ for rule in self._own_rules(base)]
        return rules

    def _own_rules(self, kind: type[Operation]) -> list[_Rule]:
        return [self._call_method] if self._method in vars(kind) else self.all(kind)  # type: ignore[list-item]

    def _call_method(self, op: Operation, *arguments: Any) -> Any:
        return getattr(op, self._method)(*arguments)

    def _changed(self) -> None:
        self._rules = {}


def op_classes(rule: Callable[..., Any]) -> Sequence[type[Operation]]:
    """Those with which the parameter `op` is annotated."""
    hint = get_type_hints(rule).get("op")
    kinds: Sequence[Any] = get_args(hint) or [hint]
    if not all(isinstance(kind, type) and issubclass(kind, Operation) for kind in kinds):
        raise NetwrightError(f"{rule.__name__} needs a parameter `op` that is annotated with the op's class")
    return kinds


def class_name(kind: type[Operation]) -> str:
    """A base class of ops has no name in the IR."""
    return getattr(kind, "name", kind.__name__)
