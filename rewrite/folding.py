"""Evaluating an op at compile time, or declining with the reason."""

from collections.abc import Callable
from functools import partial

import numpy as np
from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.cost import is_cheap
from netwright.interpret.interpreter import evaluate_op
from netwright.ir.effects import is_pure
from netwright.ir.semantics import (
    defined_sizes,
    needed_sizes,
)
from netwright.ir.types import TensorSpec, spec_of
from netwright.rewrite.patterns import Decline, Replacement, ensure
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError


def foldable_results(op: Operation) -> list[TensorSpec]:
    """Those of an op that could be evaluated now, were its operands known."""
    ensure(is_pure(op) and not op.regions, "the op has an effect or a region")
    ensure(not defined_sizes(op), "the op defines a size")
    specs = [spec_of(result) for result in op.results]
    ensure(not any(spec.container for spec in specs), "no constant is a sequence or an optional")
    ensure(all(spec.is_static for spec in specs) and not needed_sizes(op), "the result depends on a symbolic size")
    return specs


def folded(op: Operation, operands: list[Array]) -> Replacement:
    ensure(is_cheap(op, operands), "the op takes far more work than its operands' size suggests")
    try:
        results = [nn.constant(array) for array in evaluate_op(op, operands)]
    except NetwrightError as error:
        raise Decline(f"the op fails, which is for the run to report: {error.message}") from None
    except MemoryError:
        raise Decline("the result does not fit in memory") from None
    if isinstance(op, nn.TransposeOp):
        release_constant(op.x, results[0], partial(np.transpose, axes=op.perm))
    elif isinstance(op, nn.ReshapeOp):
        release_constant(op.x, results[0], partial(np.reshape, shape=spec_of(op).static_shape))
    return results


def release_constant(value: SSAValue, copy: nn.ConstantOp, arrange: Callable[[Array], Array]) -> None:
    """If the one user of `value` is about to give way to `copy`; see `Constant.release`."""
    if isinstance(value.owner, nn.ConstantOp) and value.has_one_use():
        value.owner.data.release(copy.data, arrange)
