"""Running IR below the graph level as it stands, with no pass and no generated code. It is slow, and a second opinion.

A tensor or a memref is an array, and a tensor is never written. The turns of a nest's parallel loops, and of a tile,
run side by side: there each scalar is an array with an axis for each loop.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce, singledispatchmethod
from itertools import product
from math import prod
from typing import Any

import numpy as np
from xdsl.dialects import affine, cf, func, memref, scf, tensor
from xdsl.dialects.builtin import DictionaryAttr, StringAttr, UnrealizedConversionCastOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.ops import IndexOp
from xdsl.ir import Operation, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.traits import SymbolTable

from netwright.dialects import simd
from netwright.dialects.upstream.affine_syntax import REDUCTIONS, AffineMaxOp, AffineParallelOp
from netwright.dialects.upstream.cf import Branch, edges
from netwright.dialects.upstream.checks import element_of, shape_of
from netwright.interpret.scalars import reduction_meaning, scalar_meaning
from netwright.ir import functions
from netwright.ir.keywords import read_keywords
from netwright.ir.locations import where
from netwright.ir.op import require
from netwright.ir.types import container_of, dtype_named, dtype_of
from netwright.loops.indices import mixed
from netwright.runtime.arrays import Array, DType
from netwright.runtime.kernels import LIBRARY, KernelError
from netwright.runtime.program import GuardFailed
from netwright.support.errors import NetwrightError

_ELEMENTS_PER_STEP = 2000
"""An op on so many elements takes about as long again as one on a single number."""


class NoOpinion(Exception):
    """The interpreter does not know an op, or has used up its steps. That says nothing of the program."""


def _dtype(value: SSAValue) -> DType:
    return dtype_of(element_of(value))


def _memory(array: Array) -> tuple[Array, int]:
    """The whole buffer that `array` is a view of, and the byte at which it starts there."""
    whole = array.base if isinstance(array.base, np.ndarray) else array
    return whole, array.ctypes.data - whole.ctypes.data


def _view(source: Array, dtype: DType, shift: int, shape: Sequence[int], strides: Sequence[int] | None = None) -> Array:
    whole, start = _memory(source)
    try:
        return np.ndarray(shape, dtype, whole.reshape(-1).view(np.uint8), start + shift, strides)
    except (TypeError, ValueError):
        raise NetwrightError("the view does not lie inside its buffer") from None


def _inside(array: Array, indices: Iterable[Any]) -> tuple[Array, ...]:
    checked = tuple(map(np.asarray, indices))
    require(all(((x >= 0) & (x < size)).all() for x, size in zip(checked, array.shape)), "an index is out of range")
    return checked


def _store(array: Array, indices: Iterable[Any], value: Array) -> None:
    *places, values = np.broadcast_arrays(*_inside(array, indices), value)
    array[tuple(places)] = values if places else values.reshape(())


def _results(map: AffineMap, operands: Sequence[Any]) -> Sequence[Any]:
    return map.eval(operands[: map.num_dims], operands[map.num_dims :])


class LoopInterpreter:
    def __init__(self, steps: int) -> None:
        """A step is one op on a few numbers."""
        self._steps_left = steps
        self._values: dict[SSAValue, Any] = {}
        self._counters: Sequence[Any] = ()
        self._meanings: dict[Operation, Callable[..., Any] | None] = {}

    def run_model(self, function: func.FuncOp, inputs: Sequence[Any]) -> list[Any]:
        given, arguments = iter(inputs), []
        for argument, tags in zip(function.args, functions.argument_tags(function)):
            x = next(given) if (weight := functions.tagged_data(tags, functions.WEIGHT)) is None else weight
            arguments.append(x if container_of(argument.type) else np.array(x, order="C").view(_dtype(argument)))
        with np.errstate(all="ignore"):
            outputs = zip(self.run(function.body, *arguments), function.function_type.outputs)
        return [
            y if container_of(type) else np.asarray(y).view(functions.outer_dtype(type, tags))
            for (y, type), tags in zip(outputs, functions.result_tags(function))
        ]

    def run(self, region: Region, *arguments: Any) -> list[Any]:
        """The values that its last terminator takes."""
        block = region.first_block
        while block:
            self._values.update(zip(block.args, arguments))
            *ops, last = block.ops
            for op in ops:
                try:
                    self._values.update(zip(op.results, self._evaluate(op, *self._read(op.operands))))
                except NetwrightError as error:
                    error.where = error.where or where(op)
                    raise
                except ValueError as error:  # How NumPy refuses shapes that do not fit.
                    raise NetwrightError(f"'{op.name}': {error}", where(op)) from None
            self._spend(1)
            if not isinstance(last, Branch):
                return self._read(last.operands)
            default, cases = edges(last)
            block, passed = dict(cases).get(int(self._values[last.operands[0]]), default) if cases else default
            arguments = tuple(self._read(passed))
        return []

    def _read(self, values: Iterable[SSAValue]) -> list[Any]:
        return [self._values[value] for value in values]

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise NoOpinion

    def _evaluate(self, op: Operation, *operands: Any) -> Sequence[Any]:
        if op not in self._meanings:
            self._meanings[op] = scalar_meaning(op)
        if (meaning := self._meanings[op]) is None:
            return self._apply(op, *operands) or ()
        result = np.asarray(meaning(*map(np.asarray, operands))).astype(_dtype(op.results[0]), copy=False)
        self._spend(1 + result.size // _ELEMENTS_PER_STEP)
        return [result]

    def _sizes(self, static: Iterable[int], values: Iterable[SSAValue]) -> list[int]:
        return list(map(int, mixed(static, self._read(values))))

    def _strided(self, op: Any) -> Iterator[list[int]]:
        for name in ("offsets", "sizes", "strides"):
            yield self._sizes(getattr(op, f"static_{name}").get_values(), getattr(op, name))

    def _part(self, op: Operation, whole: Array, part: SSAValue) -> Array:
        offsets, sizes, strides = self._strided(op)
        if all(sizes):
            _inside(whole, ([first, first + (size - 1) * step] for first, size, step in zip(offsets, sizes, strides)))
        if len(shape_of(part)) != whole.ndim:
            raise NoOpinion
        shift = int(np.dot(offsets, whole.strides)) * all(sizes)
        return _view(whole, whole.dtype, shift, sizes, [a * b for a, b in zip(strides, whole.strides)])

    @singledispatchmethod
    def _apply(self, op: Operation, *operands: Any) -> Sequence[Any] | None:
        raise NoOpinion

    @_apply.register
    def _(self, op: tensor.EmptyOp | memref.AllocOp | memref.AllocaOp, *_: Any) -> Sequence[Any]:
        return [np.zeros(self._sizes(shape_of(op.results[0]), op.operands), _dtype(op.results[0]))]

    @_apply.register
    def _(self, op: memref.DeallocOp | simd.PrefetchOp, *_: Any) -> None:
        """Neither changes a result."""

    @_apply.register
    def _(self, op: tensor.CastOp | memref.CastOp | UnrealizedConversionCastOp, x: Array) -> Sequence[Any]:
        return [x.copy() if functions.WRITTEN in op.attributes else x]

    @_apply.register
    def _(self, op: simd.WordsOp, x: Array) -> Sequence[Any]:
        return [np.ascontiguousarray(x).view(np.int32)]

    @_apply.register
    def _(self, op: tensor.DimOp | memref.DimOp, x: Array, axis: Array) -> Sequence[Any]:
        return [np.int64(x.shape[axis])]

    @_apply.register
    def _(self, op: tensor.CollapseShapeOp | memref.CollapseShapeOp, x: Array) -> Sequence[Any]:
        return [x.reshape([prod(x.shape[axis.value.data] for axis in group) for group in op.reassociation])]

    @_apply.register
    def _(self, op: tensor.ExpandShapeOp | memref.ExpandShapeOp, x: Array, *_: Any) -> Sequence[Any]:
        shape = self._sizes(op.static_output_shape.get_values(), op.operands[1:])
        require(prod(shape) == x.size, f"the shape {list(x.shape)} cannot become {shape}")
        return [x.reshape(shape)]

    @_apply.register
    def _(self, op: tensor.ExtractSliceOp | memref.SubviewOp, x: Array, *_: Any) -> Sequence[Any]:
        return [self._part(op, x, op.result)]

    @_apply.register
    def _(self, op: tensor.InsertSliceOp, part: Array, whole: Array, *_: Any) -> Sequence[Any]:
        self._part(op, whole := whole.copy(), op.source)[...] = part
        return [whole]

    @_apply.register
    def _(self, op: memref.ViewOp, source: Array, shift: Array, *_: Any) -> Sequence[Any]:
        return [_view(source, _dtype(op.result), int(shift), self._sizes(op.result.type.get_shape(), op.sizes))]

    @_apply.register
    def _(self, op: memref.ReinterpretCastOp, x: Array, *_: Any) -> Sequence[Any]:
        (offset,), sizes, strides = self._strided(op)
        return [_view(x, x.dtype, offset * x.itemsize, sizes, [stride * x.itemsize for stride in strides])]

    @_apply.register
    def _(self, op: memref.ExtractStridedMetaDataOp, x: Array) -> Sequence[Any]:
        whole, start = _memory(x)
        numbers = [start // x.itemsize, *x.shape, *(stride // x.itemsize for stride in x.strides)]
        return [_view(whole, x.dtype, 0, [0]), *map(np.int64, numbers)]

    @_apply.register
    def _(self, op: memref.CopyOp, source: Array, destination: Array) -> None:
        destination[...] = source

    @_apply.register
    def _(self, op: tensor.ExtractOp | memref.LoadOp | affine.LoadOp, x: Array, *indices: Any) -> Sequence[Any]:
        return [x[_inside(x, _results(op.map.data, indices) if isinstance(op, affine.LoadOp) else indices)]]

    @_apply.register
    def _(self, op: memref.StoreOp | affine.StoreOp, value: Array, x: Array, *indices: Any) -> None:
        _store(x, _results(op.map.data, indices) if isinstance(op, affine.StoreOp) else indices, value)

    @_apply.register
    def _(self, op: affine.ApplyOp | affine.MinOp | AffineMaxOp, *indices: Any) -> Sequence[Any]:
        choose = np.maximum if isinstance(op, AffineMaxOp) else np.minimum
        return [np.asarray(reduce(choose, _results(op.map.data, indices)))]

    @_apply.register
    def _(self, op: IndexOp) -> Sequence[Any]:
        return [self._counters[op.dim.value.data]]

    @_apply.register
    def _(self, op: LinalgStructuredOperation, *operands: Any) -> Sequence[Any]:
        maps, count = [each.data for each in op.get_indexing_maps()], len(op.inputs)
        inputs, outputs = operands[:count], [y.copy() if op.results else y for y in operands[count:]]
        extents = {
            subscript.position: size
            for x, map in zip(operands, maps)
            for subscript, size in zip(map.results, np.shape(x))
            if isinstance(subscript, AffineDimExpr)
        }
        loops = range(maps[0].num_dims)
        # Only turns that write different elements of every output can run side by side.
        wide = [loop for loop in loops if all(AffineDimExpr(loop) in map.results for map in maps[count:])]
        counters: dict[int, Any] = dict(zip(wide, np.ix_(*(range(extents[loop]) for loop in wide))))
        for turn in product(*([counters[loop]] if loop in wide else range(extents[loop]) for loop in loops)):
            if all(extents.values()):
                self._counters, places = turn, [map.eval(turn, []) for map in maps]
                elements = [np.asarray(x)[_inside(np.asarray(x), at)] for x, at in zip((*inputs, *outputs), places)]
                self._spend(len(elements) * (1 + np.size(elements[-1]) // _ELEMENTS_PER_STEP))
                for y, at, value in zip(outputs, places[count:], self.run(op.body, *elements)):
                    _store(y, at, value)
        return outputs

    def _repeat(self, body: Region, turns: range, carried: Sequence[Any]) -> Sequence[Any]:
        for turn in turns:
            carried = self.run(body, _dtype(body.block.args[0]).type(turn), *carried)
        return carried

    @_apply.register
    def _(self, op: scf.ForOp, start: Array, stop: Array, step: Array, *carried: Any) -> Sequence[Any]:
        return self._repeat(op.body, range(start, stop, step), carried)

    @_apply.register
    def _(self, op: affine.ForOp, *_: Any) -> Sequence[Any]:
        start = max(_results(op.lowerBoundMap.data, self._read(op.lowerBoundOperands)))
        stop = min(_results(op.upperBoundMap.data, self._read(op.upperBoundOperands)))
        return self._repeat(op.body, range(start, stop, op.step.value.data), self._read(op.inits))

    @_apply.register
    def _(self, op: scf.WhileOp, *carried: Any) -> Sequence[Any]:
        while (tested := self.run(op.before_region, *carried))[0]:
            carried = tuple(self.run(op.after_region, *tested[1:]))
        return tested[1:]

    @_apply.register
    def _(self, op: scf.ParallelOp, *_: Any) -> Sequence[Any]:
        ranges = list(map(range, *map(self._read, (op.lowerBound, op.upperBound, op.step))))
        totals, reducers = self._read(op.initVals), list(op.body.ops)[-1].regions
        for turn in [np.ix_(*ranges)] * all(ranges) if functions.TILE in op.attributes else product(*ranges):
            terms = self.run(op.body, *map(np.asarray, turn))
            for index, (reducer, term) in enumerate(zip(reducers, terms)):
                for each in np.broadcast_arrays(term, *turn)[0].flat:
                    (totals[index],) = self.run(reducer, totals[index], each)
        return totals

    @_apply.register
    def _(self, op: AffineParallelOp, *_: Any) -> Sequence[Any]:
        starts, stops = (
            [choose(_results(map, self._read(operands))) for map in maps]
            for choose, (maps, operands) in zip((max, min), op.bounds())
        )
        ranges = map(range, starts, stops, (step.value.data for step in op.steps))
        turns = [self.run(op.body, *map(np.int64, turn)) for turn in product(*ranges)]
        if op.results and not turns:
            raise NoOpinion
        meanings = (reduction_meaning(REDUCTIONS[kind.value.data]) for kind in op.reductions)
        return [
            reduce(meaning, map(np.asarray, terms)).astype(_dtype(result))
            for meaning, terms, result in zip(meanings, zip(*turns), op.results)
        ]

    @_apply.register
    def _(self, op: scf.IfOp, condition: Array) -> Sequence[Any]:
        if np.size(condition) > 1:
            raise NoOpinion
        return self.run(op.true_region if condition else op.false_region)

    @_apply.register
    def _(self, op: affine.IfOp, *indices: Any) -> Sequence[Any]:
        space = op.condition.data
        slacks = ((x.lhs - x.rhs).eval(indices[: space.num_dims], indices[space.num_dims :]) for x in space.constraints)
        signs = {"==": (0,), ">=": (0, 1), "<=": (0, -1)}
        holds = all(np.sign(slack) in signs[x.kind.value] for slack, x in zip(slacks, space.constraints))
        return self.run(op.then_region if holds else op.else_region)

    @_apply.register
    def _(self, op: scf.ExecuteRegionOp) -> Sequence[Any]:
        return self.run(op.region)

    @_apply.register
    def _(self, op: cf.AssertOp, holds: Array) -> None:
        if not holds:
            raise GuardFailed(op.msg.data)

    @_apply.register
    def _(self, op: func.CallOp, *operands: Any) -> Sequence[Any]:
        callee = SymbolTable.lookup_symbol(op, op.callee)
        assert isinstance(callee, func.FuncOp)
        if not callee.is_declaration:
            outer, self._values = self._values, {}
            results, self._values = self.run(callee.body, *operands), outer
            return results
        name = callee.attributes.get(functions.KERNEL)
        if not isinstance(name, StringAttr) or name.data not in LIBRARY:
            raise NoOpinion
        return _call_kernel(op, LIBRARY[name.data], operands)


def _call_kernel(op: func.CallOp, kernel: Callable[..., Any], operands: Sequence[Any]) -> Sequence[Any]:
    """Unless it allocates them, a kernel's results are its last operands, filled."""
    allocates, keywords = functions.ALLOCATES in op.attributes, op.attributes.get(functions.KEYWORDS)
    first_output = len(operands) - len(op.results) * (not allocates)
    arrays = [*operands[:first_output], *(y.copy() for y in operands[first_output:])]
    dtypes = [dtype_named(name.data) for name in getattr(op.attributes.get(functions.OPERAND_TYPES), "data", ())]
    seen = [x.view(dtype) if isinstance(x, np.ndarray) else x for x, dtype in zip(arrays, dtypes)] or arrays
    try:
        given = kernel(*seen, **(read_keywords(keywords) if isinstance(keywords, DictionaryAttr) else {}))
    except KernelError as error:
        raise NetwrightError(str(error)) from None
    if not allocates:
        return arrays[first_output:]
    pairs = zip(given if isinstance(given, tuple) else [given], op.results)
    return [y if container_of(result.type) else np.array(y, order="C").astype(_dtype(result)) for y, result in pairs]
