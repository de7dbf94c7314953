"""The interfaces that say what an op means, and the questions that passes ask of any op.

A `GraphOp` implements them as methods. Any other op gets them from outside, and is then a graph op too:

    @inference
    def infer_twice(op: TwiceOp, x: TensorSpec) -> TensorSpec:
        return x

    @meaning
    def evaluate_twice(op: TwiceOp, x: Array) -> Array:
        return 2 * x
"""

from collections.abc import Callable, Sequence, Set
from typing import Any, TypeVar

from xdsl.ir import Attribute, Operation

from netwright.ir.interface import Interface
from netwright.ir.op import GraphOp, Value, inferred_types, require
from netwright.ir.op import inference as inference
from netwright.ir.types import is_own_type, is_typed
from netwright.ir.values import as_value

_Op = TypeVar("_Op", bound=Operation)

meaning: Interface[Callable[..., Any]] = Interface("a meaning", method="evaluate")
"""The reference semantics: `rule(op, *arrays)` gives the result, or a tuple of them. Sizes are literal."""

decomposition: Interface[Callable[[Any], Value | Sequence[Value] | None]] = Interface(
    "a decomposition", method="decompose"
)
"""`rule(op)` gives the results as new ops over the operands, or None."""

region_meaning: Interface[Callable[..., Any]] = Interface("a meaning with regions", method="evaluate_regions")
"""In the place of `meaning`: `rule(op, run, *arrays)` gives all results, and `run(region, *arrays)` runs a region."""

level: Interface[Callable[[Any], bool]] = Interface("a rule of its level")
"""For an op that is used both in graphs and below them: `rule(op)` is whether this one is a graph op."""

size_definition: Interface[Callable[[Any], Set[str]]] = Interface("a definition of sizes")
"""`rule(op)` gives the named sizes that the op takes from data, as a `GraphOp` does by its `NewSizes`."""

type_inference: Interface[Callable[[Any], Sequence[Attribute]]] = Interface(
    "type inference", method="result_types_from_operands"
)
"""In the place of `inference`, where the operands' specs do not suffice: `rule(op)` gives the results' types."""

verifier: Interface[Callable[[Any], None]] = Interface("a verifier")
"""`rule(op)` adds checks to the op's own verifier. The rules of its base classes run too."""

purity: Interface[Callable[[Any], bool]] = Interface("a rule of purity")
"""For an op whose traits do not tell: `rule(op)` is whether it has no effect but those of its regions."""

misfolds: Interface[Callable[[Any], bool]] = Interface("a warning about folds")
"""`rule(op)` is whether the folder or the canonicalization patterns of the op's class would get this op wrong."""

GRAPH_INTERFACES: list[Interface[Any]] = [meaning, region_meaning, decomposition]
"""Any of these makes an op on tensors a graph op."""


def is_graph_op(op: Operation) -> bool:
    """Whether `op` computes on whole tensors by a meaning, so that loops need its lowering."""
    if isinstance(op, GraphOp):
        return True
    if rule := level.of(op):
        return rule(op)
    if not any(interface.of(op) for interface in GRAPH_INTERFACES):
        return False
    return all(is_typed(type) or is_own_type(type) for type in (*op.operand_types, *op.result_types))


def decompose(op: Operation) -> Value | Sequence[Value] | None:
    rule = decomposition.of(op)
    return rule(op) if rule and is_graph_op(op) else None


def widens(op: Operation) -> bool:
    """Whether narrow floats are computed in f32, and rounded once at the end."""
    return isinstance(op, GraphOp) and op.WIDENS


def defined_sizes(op: Operation) -> Set[str]:
    if isinstance(op, GraphOp):
        return op.new_symbols
    rule = size_definition.of(op)
    return rule(op) if rule else frozenset()


def needed_sizes(op: Operation) -> Set[str]:
    """The named sizes that the parameters of `op` need from elsewhere."""
    return op.symbols if isinstance(op, GraphOp) else frozenset()


def result_types_of(op: Operation) -> Sequence[Attribute]:
    """What the results' types must be, for the present operands. Without inference, they are what they are."""
    if rule := type_inference.of(op):
        return rule(op)
    return inferred_types(op) if inference.of(op) else op.result_types


def rebuilt(op: _Op, *operands: Value, **changes: Any) -> _Op:
    """A new op like `op`, on other operands. Only a `GraphOp` has parameters to change."""
    if isinstance(op, GraphOp):
        return op.rebuilt(*operands, **changes)
    require(inference.of(op) and not op.regions, f"'{op.name}' needs shape inference to take operands of other types")
    parts: dict[str, Any] = {"properties": dict(op.properties), "attributes": dict(op.attributes)}
    values = [as_value(operand) for operand in operands]
    untyped = op.create(operands=values, result_types=op.result_types, **parts)
    try:
        return op.create(operands=values, result_types=inferred_types(untyped), **parts)
    finally:
        untyped.drop_all_references()
