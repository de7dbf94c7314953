"""Running the meanings of ops: the reference back end, the constant folder and the oracle of every pass."""

import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.ir.levels import check_has_one_block
from netwright.ir.locations import errors_in, where
from netwright.ir.op import GraphOp, require
from netwright.ir.own_types import TYPE_CONVERSIONS, held_as, with_sizes
from netwright.ir.semantics import (
    defined_sizes,
    inference,
    is_graph_op,
    meaning,
    needed_sizes,
    region_meaning,
    widens,
)
from netwright.ir.sizes import Size, SizeExpr, substitute, symbol_name
from netwright.ir.specialize import literal_twin
from netwright.ir.types import OwnSpec, TensorSpec, spec_of
from netwright.runtime.arrays import Array, widened
from netwright.runtime.kernels import KernelError
from netwright.support import limits
from netwright.support.errors import NetwrightError
from netwright.support.memory import check_fits

_MOST_TWINS = 1024


def evaluate_op(op: Operation, operands: Sequence[Array]) -> list[Array]:
    """The results of an op whose sizes are literal, but for those that it defines itself."""
    evaluate = meaning.of(op)
    if evaluate is None:
        raise NetwrightError(f"'{op.name}' has no meaning to evaluate", where(op))
    specs = list(map(spec_of, op.results))
    size = sum(math.prod(spec.static_shape) * spec.dtype.itemsize for spec in specs if spec.is_static)
    check_fits(size, f"the result of '{op.name}'")
    if widens(op):
        operands = [array.astype(widened(array.dtype), copy=False) for array in operands]
    with errors_in(op), np.errstate(all="ignore"):
        try:
            values = evaluate(op, *operands)
        except KernelError as error:
            raise NetwrightError(str(error)) from None
        is_one_of_its_own = len(specs) == 1 and isinstance(specs[0], OwnSpec)
        values = values if isinstance(values, tuple) and not is_one_of_its_own else (values,)
        require(len(values) == len(op.results), f"'{op.name}' gave {len(values)} results, not {len(op.results)}")
        results = []
        for spec, value in zip(specs, values):
            if spec.container:
                results.append(value)
                continue
            array = np.asarray(value).astype(spec.dtype, copy=False)
            sizes_fit = all(size == wanted for size, wanted in zip(array.shape, spec.shape) if isinstance(wanted, int))
            if array.ndim != spec.rank or not sizes_fit:
                raise NetwrightError(f"'{op.name}' gave the shape {list(array.shape)} for {spec}")
            results.append(array)
        return results


class Interpreter:
    """One run of a graph. Each op is inferred again for the arrays that it really gets, which checks them."""

    def __init__(self) -> None:
        self.values: dict[SSAValue, Array] = {}
        self.sizes: dict[str, int] = {}
        self._callers: list[tuple[dict[SSAValue, Array], dict[str, int]]] = []
        self._twins: dict[Hashable, Operation] = {}
        self._steps: dict[Block, dict[Operation, list[SSAValue]]] = {}

    def literal(self, spec: TensorSpec) -> TensorSpec:
        if isinstance(spec, OwnSpec):
            return spec_of(with_sizes(spec.type, self.sizes))
        return spec.with_shape(substitute(size, self.sizes) for size in spec.shape)

    def bind(self, size: Size, value: int) -> None:
        self.sizes[str(symbol_name(size))] = value

    def call(self, function: FuncOp, *arguments: Array) -> list[Array]:
        limits.CALL_DEPTH.check(len(self._callers) + 1)
        # A callee has its own names for sizes, and may be running already.
        self._callers.append((self.values, self.sizes))
        self.values, self.sizes = {}, {}
        try:
            return self(function.body, *arguments)
        finally:
            self.values, self.sizes = self._callers.pop()

    def __call__(self, region: Region, *arguments: Array) -> list[Array]:
        """The arrays that the region's terminator takes."""
        check_has_one_block(region)
        block, parent = region.block, region.parent
        self._define(block.args, arguments, parent if parent and is_graph_op(parent) else None)
        if block not in self._steps:
            self._steps[block] = _steps(block)
        *steps, (terminator, _) = self._steps[block].items()
        for op, dying in steps:
            with errors_in(op):
                if not (is_graph_op(op) or region_meaning.of(op)):
                    raise NetwrightError(f"the reference back end runs graph ops only, not '{op.name}'")
                self._define(op.results, self.run_op(op, [self.values[operand] for operand in op.operands]), op)
            for value in dying:
                del self.values[value]
        return [self.values[operand] for operand in terminator.operands]

    def run_op(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        if evaluate := region_meaning.of(op):
            return list(evaluate(op, self, *operands))
        stated = list(map(spec_of, op.operands))
        specs = [
            self.literal(spec) if spec.container else TensorSpec.of_array(array)
            for spec, array in zip(stated, operands)
        ]
        if not needed_sizes(op) and specs == stated:
            return self.evaluate(op, operands)
        return self.evaluate(self._twin(op, specs), operands)

    def evaluate(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        """Of an op whose sizes are literal."""
        return evaluate_op(op, operands)

    def _twin(self, op: Operation, specs: list[TensorSpec]) -> Operation:
        """Layers repeat, and a twin costs more to make than a small op does to run."""
        if op.attributes or defined_sizes(op) or not inference.of(op):
            return literal_twin(op, specs, self.sizes)
        key = type(op), *op.properties.items(), *specs, *map(self.sizes.get, sorted(needed_sizes(op)))
        if (twin := self._twins.get(key)) is None:
            twin = literal_twin(op, specs, self.sizes)
            if len(self._twins) < _MOST_TWINS:
                self._twins[key] = twin
        twin.location = op.location
        return twin

    def _define(self, values: Sequence[SSAValue], arrays: Sequence[Array], definer: Operation | None) -> None:
        """Without a `definer` the values are inputs, and every size that they name is new."""
        self.values.update(zip(values, arrays, strict=True))
        if definer is not None and not defined_sizes(definer) and not definer.regions:
            return
        for value, array in zip(values, arrays):
            for size, actual in _axes(value, array, is_input=definer is None):
                if (name := symbol_name(size)) and (definer is None or name in defined_sizes(definer)):
                    self.sizes[name] = actual
                elif definer is not None and definer.regions and substitute(size, self.sizes) != actual:
                    raise NetwrightError(f"a value has the shape {list(array.shape)}, but its type is {value.type}")


def _axes(value: SSAValue, array: Array, is_input: bool) -> Iterable[tuple[Size, int]]:
    is_tensor = isinstance(value.type, TensorType) or (is_input and type(value.type) in TYPE_CONVERSIONS)
    return zip(held_as(value.type).shape, array.shape) if is_tensor else ()


def _steps(block: Block) -> dict[Operation, list[SSAValue]]:
    """The ops, each with the values of the block that nothing after it reads."""
    last_reader: dict[SSAValue, Operation | None] = dict.fromkeys(block.args)
    for op in block.ops:
        last_reader.update((value, op) for inner in op.walk() for value in inner.operands if value in last_reader)
        last_reader.update(dict.fromkeys(op.results, op))
    steps: dict[Operation, list[SSAValue]] = {op: [] for op in block.ops}
    for value, reader in last_reader.items():
        if reader is not None:
            steps[reader].append(value)
    return steps


def evaluate_on_sizes(op: Operation, operands: Sequence[Array]) -> Array | None:
    """The only result of `op` where operands may hold symbolic sizes, or None if it cannot be known.

    An array that holds a symbolic size has the element type `object`.
    """
    if not isinstance(op, GraphOp) or len(op.results) != 1 or not (spec := spec_of(op)).is_static:
        return None
    if any(array.dtype.kind not in "Oib" for array in operands) or (operands and needed_sizes(op)):
        return None
    try:
        value = op.evaluate_sizes(*(array.astype(object) for array in operands))
    except (KernelError, NetwrightError):
        return None
    if value is None:
        return None
    result = np.asarray(value, object)
    if any(isinstance(size, SizeExpr) for size in result.flat):
        return result
    try:
        return result.astype(spec.dtype)
    except OverflowError:
        return None
