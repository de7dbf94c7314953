"""Graphs from Python: a function over terms becomes a module.

def layer(x, w):
    return ops.relu(x @ w + 1)

module = nw.trace(layer, "tensor<2x3xf32>", nw.tensor("f32", 3, 4))
"""

from __future__ import annotations

import inspect
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise, takewhile
from types import FrameType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import Pure

from netwright.compiler.plugins import entry_point
from netwright.dialects import ctrl, new_context, nn
from netwright.dialects.nn.terms import Term
from netwright.ir import functions
from netwright.ir.locations import describe, name_hint
from netwright.ir.op import BUILD_LISTENER, GraphOp, Value, detached_ops, require
from netwright.ir.sizes import Size, symbol
from netwright.ir.types import TensorSpec, dtype_named, spec_of
from netwright.support.errors import NetwrightError
from netwright.text.parser import parse_type

TypeLike: TypeAlias = TensorSpec | Attribute | str | np.ndarray[Any, Any]


def tensor(dtype: DTypeLike, *shape: Size | str) -> TensorSpec:
    """A tensor type, as in `tensor("f32", "batch", 4)`. A string in the shape names a symbolic size."""
    return TensorSpec(dtype_named(dtype), tuple(symbol(size) if isinstance(size, str) else size for size in shape))


class _Trace:
    """Inserts the ops that are built on its values, in that order, each at the line that built it."""

    def __init__(self) -> None:
        self.block = Block()
        self.edges: dict[Operation, list[Operation]] = {}

    def add(self, op: Operation) -> None:
        for new in detached_ops(op):
            require(all(map(self.holds, new.operands)), "this tensor belongs to another trace")
            new.location = _location(traceback.walk_stack(sys._getframe()))
            self.block.add_op(new)

    def holds(self, value: SSAValue) -> bool:
        return self.block in (value.owner, value.owner.parent)

    def notice(self, op: Operation) -> None:
        # The function may also work on other graphs, say to compute a weight.
        if any(map(self.holds, op.operands)):
            self.add(op)

    def op_behind(self, item: Any) -> Operation:
        if isinstance(item, tuple) and item:
            return self.op_behind(item[0])
        op = item.op if isinstance(item, Effect) else item.value.owner if isinstance(item, Term) else None
        if not isinstance(op, Operation) or op.parent is not self.block:
            raise NetwrightError("a control edge must start at an op of this trace, not at an input or a plain value")
        return op


_current: ContextVar[_Trace | None] = ContextVar("trace", default=None)


@contextmanager
def _recording(graph: _Trace) -> Iterator[None]:
    tokens = _current.set(graph), BUILD_LISTENER.set(graph.notice)
    try:
        yield
    except NetwrightError as error:
        # Beyond the op's constructor lies its `infer`, which may be a plugin's but is not the line to blame.
        calls = takewhile(lambda call: _module(call[0]) != GraphOp.__module__, traceback.walk_tb(error.__traceback__))
        frames = [*reversed(list(calls)), *traceback.walk_stack(sys._getframe())]
        error.where = error.where or describe(_location(frames))
        raise
    finally:
        _current.reset(tokens[0])
        BUILD_LISTENER.reset(tokens[1])


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _location(frames: Iterable[tuple[FrameType, int]]) -> FileLineColLoc:
    """Of the first frame, from the innermost on, that is the user's."""
    for frame, line in frames:  # noqa: B007
        if _module(frame).partition(".")[0] not in ("netwright", "numpy", "contextlib"):
            break
    return FileLineColLoc(StringAttr(frame.f_code.co_filename), IntAttr(line), IntAttr(1))


class Effect:
    """What an op without results gives, so that other ops can come `after` it."""

    def __init__(self, op: Operation) -> None:
        self.op = op


def apply(op: type[GraphOp], *operands: Any, after: Any = (), **params: Any) -> Any:
    """Build `op`, which may be a plugin's. It gives one term, a tuple of them, or an `Effect`.

    `after` is a term or an effect, or a list of them, from whose ops control edges lead to this one.
    """
    graph, earlier = _current.get(), after if isinstance(after, list | tuple) else [after]
    if graph is None and (earlier or not op.has_trait(Pure)):
        raise NetwrightError(f"'{op.name}' has an effect or control edges, and so needs a function that nw.trace runs")
    if any(x is None and later is not None for x, later in pairwise(operands)):
        raise NetwrightError(f"'{op.name}': only the last operands may be None")
    # A condition says nothing about the type of the values beside it, and a table nothing about its indices.
    first = int(issubclass(op, nn.SelectOp))
    peers = [x for x in operands[first:] if isinstance(x, Value)]
    beside = spec_of(peers[0]).dtype if peers and issubclass(op, nn.ElementwiseOp | nn.PadOp) else None
    built = op(*(Term.of(x, beside if i >= first else None) for i, x in enumerate(operands) if x is not None), **params)
    if graph:
        graph.add(built)
        graph.edges[built] = [graph.op_behind(item) for item in earlier]
    results = tuple(map(Term, built.results))
    return Effect(built) if not results else results[0] if len(results) == 1 else results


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
    with _recording(graph):
        returned = function(*map(Term, graph.block.args))
        if not isinstance(returned, Mapping):
            several = returned if isinstance(returned, tuple | list) else [] if returned is None else [returned]
            returned = {f"output{index}": value for index, value in enumerate(several)}
        graph.add(done := ReturnOp(*(Term.of(output).value for output in returned.values())))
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
