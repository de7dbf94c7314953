"""What we attach to the ops of xDSL's `func`."""

from collections.abc import Sequence, Set

from xdsl.dialects import func
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import IsTerminator, RecursiveMemoryEffect

from netwright.dialects.upstream.checks import (
    need,
)
from netwright.ir.calls import call_result_types, callee_of, reachable, sizes_from_data
from netwright.ir.effects import is_pure
from netwright.ir.functions import CPU, WEIGHT, argument_tags, function_around
from netwright.ir.levels import is_graph_type, needs_lowering
from netwright.ir.regions import RunRegion
from netwright.ir.semantics import is_graph_op, level, purity, region_meaning, size_definition, type_inference, verifier
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError


@verifier
def _function(op: func.FuncOp) -> None:
    visibility = op.sym_visibility.data if op.sym_visibility else "public"
    need(visibility in ("public", "private", "nested"), "there is no visibility {!r}", visibility)
    if CPU in op.attributes:
        need(
            len(op.body.blocks) == 1 and not op.function_type.outputs, "a native function has one block, and no results"
        )
        names = {inner.name for inner in op.body.ops} - {"arith.constant", "memref.alloc", "func.return"}
        are_nests = {name.startswith("linalg.") for name in names}
        need(
            len(are_nests) < 2,
            "a native function that holds nests can hold only constants beside them, and a buffer for its sums",
        )


@verifier
def _passes_the_weights_on(op: func.CallOp) -> None:
    """Passes may prepare a callee's weights at compile time, and then change its calls."""
    if callee := callee_of(op):
        caller = function_around(op)
        own: dict[SSAValue, Attribute | None] = (
            {x: tags.get(WEIGHT) for x, tags in zip(caller.args, argument_tags(caller))} if caller else {}
        )
        wanted = [tags.get(WEIGHT) for tags in argument_tags(callee)]
        first = len(wanted) - sum(data is not None for data in wanted)
        is_right = None not in wanted[first:] and wanted[first:] == [own.get(x) for x in op.operands[first:]]
        need(
            is_right, "the weights of {} must be its last arguments, and get the same weights of the caller", op.callee
        )


@level
def _is_a_graph_call(op: func.CallOp) -> bool:
    callee = callee_of(op)
    return callee is not None and (any(map(is_graph_type, op.operand_types)) or needs_lowering(callee))


@type_inference
def _call_types(op: func.CallOp) -> Sequence[Attribute]:
    callee = callee_of(op)
    return call_result_types(op, callee) if callee else op.result_types


@size_definition
def _sizes_of_a_call(op: func.CallOp) -> Set[str]:
    callee = callee_of(op)
    return sizes_from_data(op, callee).keys() if callee and _is_a_graph_call(op) else frozenset()


@region_meaning
def _run_call(op: func.CallOp, run: RunRegion, *operands: Array) -> list[Array]:
    callee = callee_of(op)
    if callee is None:
        raise NetwrightError(f"{op.callee} has no body to run")
    return run.call(callee, *operands)


@purity
def _is_a_pure_call(op: func.CallOp) -> bool:
    callee = callee_of(op)
    if callee is None:
        return False
    # An op that only passes on the effects of its regions, or of its callee, counts by those.
    ops = (inner for function in reachable(callee) for inner in function.body.walk())
    return all(
        x.has_trait(IsTerminator) or x.has_trait(RecursiveMemoryEffect) or callee_of(x) or is_pure(x) for x in ops
    )


def _check_call(trait: func.CallOpSymbolUserOpInterface, op: Operation) -> None:
    """xDSL wants equal types, and a graph's function is generic in its sizes. Our verifier checks those calls."""
    if not is_graph_op(op):
        _CHECK_EQUAL_TYPES(trait, op)


_CHECK_EQUAL_TYPES = func.CallOpSymbolUserOpInterface.verify
func.CallOpSymbolUserOpInterface.verify = _check_call  # type: ignore[assignment]
