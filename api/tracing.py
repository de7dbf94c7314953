"""Graphs from Python: a function over traced tensors becomes a module.

def layer(x, w):
    return ops.relu(x @ w + 1)

module = nw.trace(layer, "tensor<2x3xf32>", nw.tensor("f32", 3, 4))
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from itertools import pairwise
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from netwright.compiler.plugins import entry_point
from netwright.dialects import ctrl, new_context, nn
from netwright.ir import functions
from netwright.ir.locations import describe, name_hint
from netwright.ir.op import GraphOp
from netwright.ir.sizes import Shape, Size, symbol
from netwright.ir.types import TensorSpec, dtype_named, spec_of
from netwright.runtime.arrays import DType
from netwright.support.errors import NetwrightError, errors_at
from netwright.text.parser import parse_type

TypeLike: TypeAlias = TensorSpec | Attribute | str | np.ndarray[Any, Any]


def tensor(dtype: DTypeLike, *shape: Size | str) -> TensorSpec:
    """A tensor type, as in `tensor("f32", "batch", 4)`. A string in the shape names a symbolic size."""
    return TensorSpec(dtype_named(dtype), tuple(symbol(size) if isinstance(size, str) else size for size in shape))


class _Trace:
    def __init__(self) -> None:
        self.block = Block()
        self.edges: dict[Operation, list[Operation]] = {}

    def add(self, op: Operation) -> Operation:
        op.location = _caller()
        self.block.add_op(op)
        return op

    def value(self, operand: Any, beside: DType | None = None) -> SSAValue:
        """A Python number takes the element type of the tensor `beside` it."""
        if isinstance(operand, Traced):
            if operand.trace is not self:
                raise NetwrightError("this tensor belongs to another trace")
            return operand.value
        try:
            array = np.asarray(operand)
        except ValueError as error:
            raise NetwrightError(f"not an array: {error}") from None
        if array.dtype.kind not in "biufV":
            raise NetwrightError(f"expected a traced tensor, an array or a number, not {type(operand).__name__}")
        if hasattr(operand, "dtype"):
            return self.add(nn.constant(array.copy())).results[0]
        dtype = beside or (np.dtype(np.float32) if array.dtype.kind == "f" else array.dtype)
        with np.errstate(all="ignore"):
            converted = array.astype(dtype)
        if (converted != array if dtype.kind in "biu" else np.isinf(converted) != np.isinf(array)).any():
            raise NetwrightError(f"{operand} is not a value of type {dtype.name}")
        return self.add(nn.constant(converted)).results[0]


_current: ContextVar[_Trace] = ContextVar("trace")


def _caller() -> FileLineColLoc:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("netwright."):
        frame = frame.f_back
    return FileLineColLoc(StringAttr(frame.f_code.co_filename), IntAttr(frame.f_lineno), IntAttr(1))


class Effect:
    """What an op without results gives, so that other ops can come `after` it."""

    def __init__(self, op: Operation) -> None:
        self.op = op


def apply(op: type[GraphOp], *operands: Any, after: Any = (), **params: Any) -> Any:
    """Add `op`, which may be a plugin's, to the graph. It gives one tensor, a tuple of them, or an `Effect`.

    `after` is a tensor or an effect, or a list of them, from whose ops control edges lead to this one.
    """
    with errors_at(describe(_caller())):
        trace = _current.get(None)
        if trace is None:
            raise NetwrightError(f"'{op.name}' was called outside a function that nw.trace is running")
        # A condition says nothing about the type of the values beside it, and a table nothing about its indices.
        first = int(issubclass(op, nn.SelectOp))
        peers = [x for x in operands[first:] if isinstance(x, Traced)]
        beside = peers[0].dtype if peers and issubclass(op, nn.ElementwiseOp | nn.PadOp) else None
        if any(x is None and later is not None for x, later in pairwise(operands)):
            raise NetwrightError(f"'{op.name}': only the last operands may be None")
        values = [trace.value(x, beside if i >= first else None) for i, x in enumerate(operands) if x is not None]
        built = trace.add(op(*values, **params))
        trace.edges[built] = [_op_behind(x, trace) for x in (after if isinstance(after, list | tuple) else [after])]
    results = tuple(Traced(trace, result) for result in built.results)
    return Effect(built) if not results else results[0] if len(results) == 1 else results


def _op_behind(item: Any, trace: _Trace) -> Operation:
    if isinstance(item, tuple) and item:
        return _op_behind(item[0], trace)
    op = item.op if isinstance(item, Effect) else item.value.owner if isinstance(item, Traced) else None
    if not isinstance(op, Operation) or op.parent is not trace.block:
        raise NetwrightError("a control edge must start at an op of this trace, not at an input or a plain value")
    return op


def _operator(op: type[GraphOp], swapped: bool = False) -> Callable[[Traced, Any], Traced]:
    def method(self: Traced, other: Any) -> Traced:
        result: Traced = apply(op, other, self) if swapped else apply(op, self, other)
        return result

    return method


class Traced:
    """A tensor in a function that is being traced. Its operators add ops to the graph."""

    __array_ufunc__ = None  # So that `array * tensor` comes to us.

    def __init__(self, trace: _Trace, value: SSAValue) -> None:
        self.trace, self.value = trace, value

    @property
    def shape(self) -> Shape:
        return spec_of(self.value).shape

    @property
    def dtype(self) -> DType:
        return spec_of(self.value).dtype

    __add__, __radd__ = _operator(nn.AddOp), _operator(nn.AddOp, True)
    __sub__, __rsub__ = _operator(nn.SubOp), _operator(nn.SubOp, True)
    __mul__, __rmul__ = _operator(nn.MulOp), _operator(nn.MulOp, True)
    __truediv__, __rtruediv__ = _operator(nn.DivOp), _operator(nn.DivOp, True)
    __pow__, __rpow__ = _operator(nn.PowOp), _operator(nn.PowOp, True)
    __matmul__, __rmatmul__ = _operator(nn.MatMulOp), _operator(nn.MatMulOp, True)
    __and__, __rand__ = _operator(nn.AndOp), _operator(nn.AndOp, True)
    __or__, __ror__ = _operator(nn.OrOp), _operator(nn.OrOp, True)
    __xor__, __rxor__ = _operator(nn.XorOp), _operator(nn.XorOp, True)
    __lt__, __gt__ = _operator(nn.LessOp), _operator(nn.LessOp, True)
    __le__, __ge__ = _operator(nn.LessEqualOp), _operator(nn.LessEqualOp, True)

    def __eq__(self, other: Any) -> Any:
        return apply(nn.EqualOp, self, other)

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    __hash__ = object.__hash__

    def __neg__(self) -> Any:
        return apply(nn.NegOp, self)

    def __abs__(self) -> Any:
        return apply(nn.AbsOp, self)

    def __invert__(self) -> Any:
        return apply(nn.NotOp, self)

    def __bool__(self) -> NoReturn:
        message = "a traced tensor has no value yet, so Python cannot branch on it; use ops.select"
        raise NetwrightError(message, describe(_caller()))

    def __repr__(self) -> str:
        return f"Traced({self.value.type})"


def _type_of(type: TypeLike) -> Attribute:
    if isinstance(type, np.ndarray):
        return TensorSpec.of_array(type).type
    if isinstance(type, str):
        type = parse_type(new_context(), type)
    if not isinstance(type, TensorSpec | Attribute):
        raise NetwrightError(f"expected a tensor type, its text or an example array, not {type!r}")
    return (type if isinstance(type, TensorSpec) else spec_of(type)).type


def _parameter_names(function: Callable[..., Any], count: int) -> Iterable[str]:
    try:
        bound = inspect.signature(function).bind(*range(count))
    except TypeError as error:
        raise NetwrightError(f"the function does not take {count} tensors: {error}") from None
    for name, value in bound.arguments.items():
        yield from (f"{name}{index}" for index in range(len(value))) if isinstance(value, tuple) else [name]


@entry_point
def trace(function: Callable[..., Any], *types: TypeLike) -> ModuleOp:
    """The graph of `function` on tensors of `types`. It may return a tensor, a tuple, or a dict by name."""
    graph = _Trace()
    names = list(_parameter_names(function, len(types)))
    for name, type in zip(names, types):
        graph.block.insert_arg(_type_of(type), len(graph.block.args)).name_hint = name_hint(name)
    reset = _current.set(graph)
    try:
        returned = function(*(Traced(graph, argument) for argument in graph.block.args))
    finally:
        _current.reset(reset)
    if not isinstance(returned, Mapping):
        several = returned if isinstance(returned, tuple | list) else [] if returned is None else [returned]
        returned = {f"output{index}": value for index, value in enumerate(several)}
    done = graph.add(ReturnOp(*map(graph.value, returned.values())))
    ctrl.add_edges(graph.edges)

    input_tags, output_tags = ([{functions.NAME: StringAttr(name)} for name in each] for each in (names, returned))
    main = FuncOp(
        "main",
        (graph.block.arg_types, done.operand_types),
        Region(graph.block),
        arg_attrs=functions.tags_attr(input_tags),
        res_attrs=functions.tags_attr(output_tags),
    )
    return ModuleOp([main])
