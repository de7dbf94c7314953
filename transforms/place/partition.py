"""Each target that has its own memory gets the ops that it takes, in as few functions as the graph allows."""

from collections import defaultdict
from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import nn, nw
from netwright.dialects.nn.terms import Term
from netwright.ir.calls import callee_of
from netwright.ir.effects import is_dead
from netwright.ir.functions import defined_functions
from netwright.ir.locations import errors_in
from netwright.ir.op import as_values, detached_ops
from netwright.ir.placement import place_of, set_place
from netwright.ir.semantics import decompose, is_graph_op
from netwright.ir.types import is_own_type, spec_of
from netwright.lowering.conversions import PRODUCTS
from netwright.lowering.kernels import Kernel
from netwright.lowering.selection import assign_kernels, candidates, needs_kernel, refusal
from netwright.lowering.targets import target_named
from netwright.rewrite.driver import apply_patterns, report_declined, watching
from netwright.rewrite.outlining import outline_each, predecessors
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern
from netwright.runtime.arrays import widened
from netwright.runtime.places import Place, parse_places


def _is_a_device(place: Place) -> bool:
    return not target_named(place.target).shares_memory


def _is_free(op: Operation) -> bool:
    return is_graph_op(op) and needs_kernel(op)


def _device_kernel(op: Operation, places: Sequence[Place]) -> Kernel | None:
    """The best kernel, if it is on a device."""
    kernels = candidates(op, places) if _is_free(op) else []
    return kernels[0] if kernels and _is_a_device(kernels[0].place) else None


def _choice(op: Operation, places: Sequence[Place]) -> Kernel | None:
    """`_device_kernel`, with the reasons for `--explain`."""
    with errors_in(op):
        kernel = _device_kernel(op, places)
        for place in () if kernel else filter(_is_a_device, places):
            report_declined(place.target, op, refusal(op, place) or "an earlier place takes the op")
        return kernel


def _opening_composites(places: Sequence[Place]) -> Pattern:
    """A device that takes no attention, or no fused activation, still gets the products in them."""
    # The parts of an op on narrow floats each round, where the op rounds once.
    may_round = any(target_named(place.target).tolerance for place in places)

    def parts_for_a_device(op: Operation) -> list[SSAValue] | None:
        is_wide = all(widened(spec_of(x).dtype) == spec_of(x).dtype for x in op.operands)
        if not (is_wide or may_round) or (parts := decompose(op)) is None:
            return None
        new_ops = detached_ops(results := as_values(parts))
        if any(isinstance(new, PRODUCTS) and (_device_kernel(new, places) or is_worth_opening(new)) for new in new_ops):
            return results
        _forget(results)
        return None

    def is_worth_opening(op: Operation) -> bool:
        _forget(parts := parts_for_a_device(op) or [])
        return bool(parts)

    @pattern
    def composite_gives_its_products(op: Operation) -> Replacement:
        ensure(_is_free(op) and not _device_kernel(op, places), "the op has its place")
        if (parts := parts_for_a_device(op)) is None:
            raise Decline("no device takes a product in the op")
        return [Term(new).broadcast(*spec_of(old).shape) for new, old in zip(parts, op.results, strict=True)]

    return composite_gives_its_products


def _forget(results: Sequence[SSAValue]) -> None:
    """New ops that are not used would count as users of their operands."""
    for op in detached_ops(results):
        op.drop_all_references()


def _regions(block: Block, target: str) -> list[list[Operation]]:
    """An op's depth is the most times that a path to it leaves the target. No path leaves a depth and returns to it."""
    depths: dict[Operation, int] = {}
    regions: defaultdict[int, list[Operation]] = defaultdict(list)
    chosen = {op for op in block.ops if _device_of(op) == target}
    for op, earlier in predecessors(block).items():
        depths[op] = max((depths[each] + (each in chosen and op not in chosen) for each in earlier), default=0)
        if op in chosen:
            regions[depths[op]].append(op)
    return [regions[depth] for depth in sorted(regions)]


def _device_of(op: Operation) -> str | None:
    """The target whose function `op` must move to."""
    place = None if isinstance(op, nw.TransferOp | nw.LaunchOp | nn.ConstantOp) else place_of(op)
    return place.target if place and _is_a_device(place) else None


def _own_constants(region: Sequence[Operation]) -> list[Operation]:
    """Weights live on the device, so each region gets its own."""
    owners = dict.fromkeys(x.owner for op in region for x in op.operands)
    copies = {each: each.clone() for each in owners if isinstance(each, nn.ConstantOp)}
    Rewriter.insert_op(list(copies.values()), InsertPoint.before(region[0]))
    values: dict[SSAValue, SSAValue] = {old.result: new.result for old, new in copies.items()}
    for op in region:
        op.operands = [values.get(x, x) for x in op.operands]
    for constant in filter(is_dead, copies):
        Rewriter.erase_op(constant)
    return list(copies.values())


def _transfer(kind: type[nw.TransferOp], value: SSAValue, call: CallOp, place: Place) -> SSAValue:
    if is_own_type(value.type):
        return value  # Where it lives is for the plugin's ops to know.
    transfer = kind(value)
    transfer.location = call.location
    set_place(transfer, place)
    for kernel in candidates(transfer, [place])[:1]:
        transfer.attributes.update(kernel.tags)
    Rewriter.insert_op(transfer, InsertPoint.before(call) if kind is nw.ToDeviceOp else InsertPoint.after(call))
    return transfer.result


def _offload(block: Block, place: Place) -> None:
    regions = [[*_own_constants(ops), *ops] for ops in _regions(block, place.target)]
    calls = dict.fromkeys(outline_each(regions, f"{place.target}_part"))
    on_device: dict[SSAValue, SSAValue] = {result: result for call in calls for result in call.results}
    for call in calls:
        set_place(callee_of(call) or call, place)
        for value in call.operands:
            if value not in on_device:
                on_device[value] = _transfer(nw.ToDeviceOp, value, call, place)
        call.operands = [on_device[value] for value in call.operands]
        for result in reversed(call.results):
            if uses := [use for use in result.uses if use.operation not in calls]:
                at_host = _transfer(nw.ToHostOp, result, call, place)
                for use in uses:
                    use.operation.operands[use.index] = at_host


@define_pass("partition")
class Partition(ModulePass):
    """Move the ops that a target with its own memory takes into functions, between transfers and conversions."""

    places: tuple[str, ...] = ()
    """The valid places, best first. An op that the IR already places on such a target goes there too."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        places = parse_places(self.places)
        for function in [each for each in defined_functions(op) if not place_of(each)]:
            if any(map(_is_a_device, places)):
                with watching():
                    apply_patterns(function, [_opening_composites(places)])
                assign_kernels([(each, _choice(each, places)) for each in function.walk() if _is_free(each)])
            for block in [block for each in function.walk() for region in each.regions for block in region.blocks]:
                for target in filter(None, dict.fromkeys(map(_device_of, block.ops))):
                    _offload(block, Place(target))
