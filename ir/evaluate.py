"""Running the meanings of ops: the reference back end, the constant folder and the oracle of every pass."""

from collections import ChainMap
from collections.abc import Sequence

import numpy as np
from xdsl.ir import Block, SSAValue

from netwright.ir.locations import errors_in
from netwright.ir.op import GraphOp
from netwright.ir.regions import RegionOp
from netwright.ir.sizes import SizeExpr
from netwright.ir.types import spec_of
from netwright.runtime.arrays import Array, widened
from netwright.runtime.errors import NetwrightError
from netwright.runtime.kernels import KernelError

Values = ChainMap[SSAValue, Array]


def evaluate_op(op: GraphOp, operands: Sequence[Array]) -> list[Array]:
    if op.WIDENS:
        operands = [array.astype(widened(array.dtype), copy=False) for array in operands]
    with errors_in(op), np.errstate(all="ignore"):
        try:
            values = op.evaluate(*operands)
        except KernelError as error:
            raise NetwrightError(str(error)) from None
        results = []
        for result, value in zip(op.results, values if isinstance(values, tuple) else [values], strict=True):
            spec = spec_of(result)
            results.append(np.asarray(value).astype(spec.dtype, copy=False))
            assert results[-1].shape == spec.shape, f"the meaning of {op.name} disagrees with its inference"
        return results


def evaluate_block(block: Block, arguments: Sequence[Array], outer: Values | None = None) -> list[Array]:
    """The arrays that the block's terminator takes. Every size in the block must be literal."""
    own: dict[SSAValue, Array] = dict(zip(block.args, arguments, strict=True))
    values = ChainMap(own) if outer is None else outer.new_child(own)
    *ops, terminator = block.ops
    last_reader = {operand: op for op in block.ops for inner in op.walk() for operand in inner.operands}
    for op in ops:
        operands = [values[operand] for operand in op.operands]
        with errors_in(op):
            if isinstance(op, RegionOp):
                results = op.evaluate_regions(lambda region, *xs: evaluate_block(region.block, xs, values), *operands)
            elif isinstance(op, GraphOp):
                results = evaluate_op(op, operands)
            else:
                raise NetwrightError(f"the reference back end runs graph ops only, not '{op.name}'")
        own.update(zip(op.results, results, strict=True))
        for operand in op.operands:
            if last_reader[operand] is op:
                own.pop(operand, None)
    return [values[operand] for operand in terminator.operands]


def evaluate_on_sizes(op: GraphOp, operands: Sequence[Array]) -> Array | None:
    """The only result of `op` where operands may hold symbolic sizes, or None if it cannot be known.

    An array that holds a symbolic size has the element type `object`.
    """
    if len(op.results) != 1 or not (spec := spec_of(op)).is_static:
        return None
    if any(array.dtype.kind not in "Oib" for array in operands) or (operands and op.symbols):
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
