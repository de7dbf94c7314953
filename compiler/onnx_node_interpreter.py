"""The nodes that a staged model steps through in Python, because the ranks that they give are known only then."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, repeat
from typing import Any, Protocol

import numpy as np
import onnx

from netwright.formats.onnx.protos import dtype_of_code
from netwright.ir.op import require
from netwright.ir.params import normalize_axis
from netwright.runtime.arrays import BOOL, F32, I64, Array, Container, DType, Held
from netwright.runtime.kernels import sequences


@dataclass(frozen=True)
class Typed:
    """A value of a run. An empty sequence or optional would not tell its type."""

    value: Held
    dtype: DType
    container: Container = Container.TENSOR

    @property
    def shape(self) -> tuple[int, ...]:
        return () if self.container else self.value.shape


class RunInner(Protocol):
    def __call__(self, attribute: str | None, *arguments: Typed | None) -> list[Typed]:
        """The outputs of the node's subgraph of that name, or else of the function that it calls."""


def _tensor(array: Any) -> Typed:
    return Typed(np.asarray(array), array.dtype)


def _attribute(node: onnx.NodeProto, name: str, default: Any = None) -> Any:
    return next((onnx.helper.get_attribute_value(each) for each in node.attribute if each.name == name), default)


def _scalar(x: Typed, name: str) -> Any:
    require(not x.container and x.value.size == 1, f"{name} must have one element")
    return x.value.item()


def _stated_dtype(type: onnx.TypeProto) -> DType:
    return dtype_of_code(type.tensor_type.elem_type) if type.tensor_type.elem_type else F32


def _stacks(rows: Sequence[Sequence[Typed]], stated: Sequence[onnx.ValueInfoProto]) -> list[Array]:
    """`rows` has a list for each step. After no steps, only the file says what a row is like."""
    if rows:
        return [sequences.concat_sequence([x.value for x in column], axis=0, new_axis=True) for column in zip(*rows)]
    shapes = ([max(dim.dim_value, 0) for dim in info.type.tensor_type.shape.dim] for info in stated)
    return [np.empty((0, *shape), _stated_dtype(info.type)) for shape, info in zip(shapes, stated)]


def step_through_function(node: onnx.NodeProto, run: RunInner, *inputs: Typed | None) -> list[Typed]:
    return run(None, *inputs)


def _if(node: onnx.NodeProto, run: RunInner, condition: Typed) -> list[Typed]:
    return run("then_branch" if _scalar(condition, "the condition") else "else_branch")


def _loop(
    node: onnx.NodeProto, run: RunInner, trips: Typed | None = None, condition: Typed | None = None, *initial: Typed
) -> list[Typed]:
    body, carried, rows = _attribute(node, "body"), list(initial), []
    step_shape, condition_shape = ((1,) if info.type.tensor_type.shape.dim else () for info in body.input[:2])
    goes_on = condition is None or _scalar(condition, "the condition")
    for step in range(_scalar(trips, "the trip count")) if trips else count():
        if not goes_on:
            break
        carried = [_as_stated(x, info.type) for x, info in zip(carried, body.input[2:])]
        arguments = _tensor(np.full(step_shape, step, I64)), _tensor(np.ones(condition_shape, BOOL))
        again, *outputs = run("body", *arguments, *carried)
        carried = outputs[: len(initial)]
        rows.append(outputs[len(initial) :])
        goes_on = condition is None or _scalar(again, "the condition")
    return [*carried, *map(_tensor, _stacks(rows, body.output[len(initial) + 1 :]))]


def _as_stated(x: Typed, type: onnx.TypeProto) -> Typed:
    return replace(x, container=x.container | Container.OPTIONAL) if type.HasField("optional_type") else x


def _scan(node: onnx.NodeProto, run: RunInner, *inputs: Typed) -> list[Typed]:
    require(all(inputs), "the Scan of opset 8 needs ranks and axes that do not depend on data")
    kept = len(inputs) - _attribute(node, "num_scan_inputs")
    states, stated = list(inputs[:kept]), _attribute(node, "body").output[kept:]

    def ways(side: str) -> list[Iterable[int]]:
        return [_attribute(node, f"scan_{side}_{name}", repeat(0)) for name in ("axes", "directions")]

    scanned = [
        np.moveaxis(x.value, normalize_axis(axis, x.value.ndim), 0)[:: -1 if backwards else 1]
        for x, axis, backwards in zip(inputs[kept:], *ways("input"))
    ]
    require(len(set(map(len, scanned))) == 1, "the scan inputs differ in length")
    rows = []
    for items in zip(*scanned):
        outputs = run("body", *states, *map(_tensor, items))
        states = outputs[:kept]
        rows.append(outputs[kept:])
    stacks = zip(_stacks(rows, stated), *ways("output"))
    moved = (np.moveaxis(y[:: -1 if back else 1], 0, normalize_axis(axis, y.ndim)) for y, axis, back in stacks)
    return [*states, *map(_tensor, moved)]


def _sequence_map(node: onnx.NodeProto, run: RunInner, *inputs: Typed) -> list[Typed]:
    require(len({len(x.value) for x in inputs if x.container}) == 1, "the sequences differ in length")
    steps = range(len(inputs[0].value))
    rows = [run("body", *(_tensor(x.value[step]) if x.container else x for x in inputs)) for step in steps]
    dtypes = [y.dtype for y in rows[0]] if rows else [_stated_dtype(y.type) for y in _attribute(node, "body").output]
    return [Typed([row[index].value for row in rows], dtype, Container.SEQUENCE) for index, dtype in enumerate(dtypes)]


def _sequence_at(node: onnx.NodeProto, run: RunInner, sequence: Typed, position: Typed) -> list[Typed]:
    return [_tensor(sequences.sequence_at(sequence.value, position.value.reshape(())))]


def _concat_sequence(node: onnx.NodeProto, run: RunInner, sequence: Typed) -> list[Typed]:
    axis, new_axis = _attribute(node, "axis"), bool(_attribute(node, "new_axis"))
    return [_tensor(sequences.concat_sequence(sequence.value, axis=axis, new_axis=new_axis))]


def _value_of(node: onnx.NodeProto, run: RunInner, optional: Typed) -> list[Typed]:
    return [Typed(sequences.value_of(optional.value), optional.dtype, optional.container & ~Container.OPTIONAL)]


STEPPERS: dict[str, Callable[..., list[Typed]]] = {
    "If": _if,
    "Loop": _loop,
    "Scan": _scan,
    "SequenceMap": _sequence_map,
    "SequenceAt": _sequence_at,
    "ConcatFromSequence": _concat_sequence,
    "OptionalGetElement": _value_of,
}
