"""Checking the parts around an op that cannot run.

In the original, such an op gives made-up results. Its twin in the changed model gives the same, and the operands of
the two are compared like outputs.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from xdsl.dialects.builtin import StringAttr, TensorType
from xdsl.ir import Operation, SSAValue

from netwright.checking.differences import Tolerances, arrays_in, gap, is_identical
from netwright.dialects import nn
from netwright.dialects.nn.opaque import OPAQUE_KERNELS, REFUSAL
from netwright.ir.functions import ATTRIBUTES
from netwright.ir.locations import where
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError


class Unmatched(NetwrightError):
    """A standard op has no twin. It may rightly have been converted to another opset, so that shows no fault."""


def needs_stand_in(op: Operation) -> bool:
    if not isinstance(op, nn.OpaqueOp):
        return False
    return op.kind not in OPAQUE_KERNELS or not all(isinstance(type, TensorType) for type in op.result_types)


def stood_in(root: Operation) -> Iterator[nn.OpaqueOp]:
    return (op for op in root.walk() if isinstance(op, nn.OpaqueOp) and needs_stand_in(op))


def _identity(op: nn.OpaqueOp) -> Hashable:
    """Equal for ops that do the same."""
    text = op.attributes.get("nw.node")
    node = _without_names(text.data) if isinstance(text, StringAttr) else str(op.attributes.get(ATTRIBUTES))
    return op.kind, len(op.operands), len(op.results), node


def _without_names(text: str) -> bytes:
    import onnx

    from netwright.formats.onnx.metadata import read_message
    from netwright.formats.onnx.nodes import all_nodes, captured_names, rename_inside, subgraphs

    read_message(text, node := onnx.NodeProto())
    numbers = map(str, count())
    rename_inside(node, dict(zip(captured_names(node), numbers)), lambda _: next(numbers))
    for inner in all_nodes([node]):
        for named in (inner, *subgraphs(inner)):
            named.ClearField("name")
    return bytes(node.SerializeToString())


@dataclass(frozen=True, eq=False)
class Call:
    """One run of an op that was stood in for."""

    identity: Hashable
    kind: str
    place: str | None
    follows_unknown: bool
    is_standard: bool
    operands: Sequence[Array]
    results: Sequence[Array]

    def __str__(self) -> str:
        return self.place or self.kind


class StandIns:
    """For one run."""

    def __init__(self) -> None:
        self._identities: dict[nn.OpaqueOp, Hashable] = {}

    def _call(self, op: nn.OpaqueOp, operands: Sequence[Array], results: Sequence[Array]) -> Call:
        if op not in self._identities:
            self._identities[op] = _identity(op)
        is_standard = op.untyped_input or REFUSAL in op.attributes
        return Call(self._identities[op], op.kind, where(op), op.untyped_input, is_standard, operands, results)

    def results(self, op: nn.OpaqueOp, operands: Sequence[Array], sizes: dict[str, int]) -> Sequence[Array]:
        raise NotImplementedError

    def operands(self) -> list[Array]:
        """After the run: those of all calls, in the original's order."""
        raise NotImplementedError


class MadeUp(StandIns):
    def __init__(self, make: Callable[[SSAValue, dict[str, int]], Array]) -> None:
        super().__init__()
        self._make, self.calls = make, list[Call]()

    def results(self, op: nn.OpaqueOp, operands: Sequence[Array], sizes: dict[str, int]) -> Sequence[Array]:
        known = {name: size for name, size in sizes.items() if name not in op.new_symbols}
        self.calls.append(call := self._call(op, operands, [self._make(result, known) for result in op.results]))
        return call.results

    def operands(self) -> list[Array]:
        return [operand for call in self.calls for operand in call.operands]


class Replayed(StandIns):
    def __init__(self, calls: Sequence[Call]) -> None:
        super().__init__()
        self._calls, self._seen = calls, dict[Call, Sequence[Array]]()
        self._waiting: defaultdict[Hashable, list[Call]] = defaultdict(list)
        for call in calls:
            self._waiting[call.identity].append(call)

    def results(self, op: nn.OpaqueOp, operands: Sequence[Array], sizes: dict[str, int]) -> Sequence[Array]:
        call = self._call(op, operands, ())
        if not (waiting := self._waiting[call.identity]):
            raise _no_twin(call, "the original")
        # Ops may change places, so the twin is the first with nearly these operands, or else the nearest.
        near = (twin for twin in waiting if len(waiting) == 1 or _distance(call, twin) <= 1)
        waiting.remove(twin := next(near, None) or min(waiting, key=lambda twin: _distance(call, twin)))
        self._seen[twin] = operands
        return twin.results

    def operands(self) -> list[Array]:
        for call in self._calls:
            if call not in self._seen:
                raise _no_twin(call, "the changed model")
        return [operand for call in self._calls for operand in self._seen[call]]


def _no_twin(call: Call, model: str) -> NetwrightError:
    error = Unmatched if call.is_standard else NetwrightError
    return error(f"{model} does not run this {call.kind}, with these attributes, as often", call.place)


def _distance(a: Call, b: Call) -> float:
    """In tolerances."""
    first, second = ([x for value in call.operands for x in arrays_in(value)] for call in (a, b))
    pairs = [(x, y) for x, y in zip(first, second) if not is_identical(x, y)]
    return max((gap(x, y) / (Tolerances().of(y.dtype) or 1e-30) for x, y in pairs), default=0)
