"""A chain of native nests runs band by band, so that what lies between them stays in the cache.

    for image, band in parallel:
        scratch = alloca                 # a few rows of each buffer between the nests
        first nest, on the rows that the next one needs
        ...
        last nest, on the rows of the band

So a convolution, a depthwise one and a third are one pass over an image, and so are the steps of a norm.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from xdsl.context import Context
from xdsl.dialects import arith, cf, memref
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.functions import defined_functions
from netwright.ir.placement import native_target
from netwright.loops.indices import Index
from netwright.loops.native.bands import Plan, RowNest, plan_bands, row_bytes, whole_and_offsets
from netwright.loops.native.block_builder import BlockBuilder
from netwright.loops.native.epilogues import with_epilogue
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.native.outliner import Outliner
from netwright.loops.nests import VIEW_OPS, buffer_of, element_type_of, shape_of
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.cpus import cache_bytes, cpu_for
from netwright.runtime.threads import default_threads

LONGEST_CHAIN = 20
LARGEST_SCRATCH = 1 << 19
"""It is on a thread's stack."""
NEAR_CACHES = 16
"""A buffer of up to this many times the cache stays in the next level. A byte's way there and back takes as long as one
product, and to memory four."""

_NEUTRAL = (*VIEW_OPS, memref.AllocOp, memref.DimOp, cf.AssertOp)


def _image_bytes(value: SSAValue) -> int:
    shape = shape_of(value)
    return shape[1] * row_bytes(value) if len(shape) > 2 and min(shape[1:]) > 0 else 0


def _nests_up_to(last: Operation) -> Iterator[RowNest]:
    op: Operation | None = last
    while op:
        if isinstance(op, LinalgStructuredOperation):
            is_native = not isinstance(op, GenericOp) or native_target(op) == native_target(last)
            if not is_native or (nest := RowNest.of(NativeNest(op))) is None or _keeps_its_sums(nest):
                return
            yield nest
        elif not (isinstance(op, _NEUTRAL) or op.name.startswith("arith.")):
            return
        op = op.prev_op


def _keeps_its_sums(nest: RowNest) -> bool:
    """A reduction whose epilogue has another type leaves nothing in memory."""
    after = nest.nest.op.next_op
    outputs = after.outputs if isinstance(after, GenericOp) and nest.nest.reductions else ()
    return any(element_type_of(x) != element_type_of(nest.output.value) for x in outputs)


def _gain(plan: Plan, cache: int) -> int:
    """For one image, in steps of a nest."""
    sizes = [size for size in map(_image_bytes, plan.scratch) if size > cache]
    saved = sum(size * (4 if size > NEAR_CACHES * cache else 1) for size in sizes)
    shared = {x.value for nest in plan.rows for x in nest.nest.inputs if x not in nest.reaches}
    weights = sum(row_bytes(x) * abs(math.prod(shape_of(x)[:2])) for x in shared)
    again = sum(
        nest.row_work * (plan.count - 1) * (rows.length - rows.step)
        for nest, rows in plan.rows.items()
        if nest.nest.reductions
    )
    return saved - weights * (plan.count - 1) * (weights > cache // 4) - again


def _best_plan(chain: Sequence[RowNest], cache: int, threads: int) -> Plan | None:
    """No plan parts a reduction from its fill, and each has the same number of bands for every thread."""
    rows, plans = chain[0].rows, list[Plan]()
    heights = dict.fromkeys(-(-rows // count) for count in range(2 * threads, rows + 1, threads))
    for end in range(2, len(plan_bands(chain, 1).rows) + 1):
        if chain[end - 1].nest.fill is None and plan_bands(chain[:end], 1).is_closed:
            candidates = map(partial(plan_bands, chain[:end]), heights)
            fitting = (plan for plan in candidates if plan.scratch_bytes <= min(cache // 2, LARGEST_SCRATCH))
            plans += islice(fitting, 1)
    best = max(plans, key=partial(_gain, cache=cache), default=None)
    return best if best and _gain(best, cache) > 0 else None


def _band(plan: Plan, b: BlockBuilder, task: Index) -> None:
    indices, scratch = b.indices, {}
    image, number = indices.divmod(task, plan.count)
    for whole in plan.scratch:
        shape = [1, plan.buffers[whole].length, *shape_of(whole)[2:]]
        scratch[whole] = b.add(memref.AllocaOp.get(element_type_of(whole), 64, shape)).memref

    def part(value: SSAValue, first: Index, count: Index) -> SSAValue:
        whole, offsets = whole_and_offsets(value)
        starts, sizes = [image, indices.add(first, offsets[1]), *offsets[2:]], [1, count, *shape_of(value)[2:]]
        if whole in scratch:
            band = plan.buffers[whole]
            starts[:2] = 0, indices.sub(starts[1], indices.add(indices.mul(number, band.step), band.first))
        source, steps = scratch.get(whole, whole), [1] * len(sizes)
        assert isinstance(source.type, MemRefType)
        type = memref.SubviewOp.infer_result_type(source.type, starts, sizes, steps)
        return indices.once((value, first, count), lambda: memref.SubviewOp.get(source, starts, sizes, steps, type))

    copies = []
    for nest, rows in reversed(plan.rows.items()):
        start = indices.add(indices.mul(number, rows.step), rows.first)
        first, end = indices.max(start, 0), indices.min(indices.add(start, rows.length), nest.rows)
        count, copy = indices.max(indices.sub(end, first), 0), nest.nest.op.clone()
        for position, access in enumerate(nest.nest.accesses):
            if reach := nest.reaches.get(access):
                length = indices.add(indices.mul(count, reach.stride), reach.extra + 1 - reach.stride)
                copy.operands[position] = part(access.value, indices.mul(first, reach.stride), length)
        copies.append(copy)
    b.block.add_ops(copies)


def _fuse(plan: Plan, outliner: Outliner) -> Operation:
    """Gives the call that takes the place of the chain."""
    b, last = BlockBuilder(Block()), plan.last.nest.op
    b.parallel([b.indices.mul(b.indices.size_of(plan.last.output.value, 0), plan.count)], partial(_band, plan))
    ops = [b.block.detach_op(op) for op in list(b.block.ops)]
    call = outliner.outline(ops, "bands", None, lambda op: isinstance(op, arith.ConstantOp))
    call.location = last.location
    Rewriter.insert_op(call, InsertPoint.after(last))
    scratch = plan.scratch
    for nest in plan.rows:
        Rewriter.erase_op(nest.nest.op)
    for buffer in scratch:
        for op in (*(use.operation for use in buffer.uses), buffer.owner):
            assert isinstance(op, Operation)
            Rewriter.erase_op(op)
    return call


@define_pass("fuse-bands")
class FuseBands(ModulePass):
    """Run each chain of native nests a few rows at a time, where the buffers between them would not fit the cache."""

    cpu: str = ""
    """Such as `avx2` or `neon`; by default this machine's."""
    kilobytes: int = 0
    """Of one core's cache; by default the CPU's."""
    threads: int = 0
    """How many must each get two bands of an image; by default this machine's."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        outliner, threads = Outliner(op), self.threads or default_threads()
        for block in [function.body.blocks[0] for function in defined_functions(op)]:
            if target := next(filter(None, map(native_target, block.ops)), None):
                self._fuse_all(block, self.kilobytes << 10 or cache_bytes(cpu_for(target, self.cpu)), threads, outliner)

    def _fuse_all(self, block: Block, cache: int, threads: int, outliner: Outliner) -> None:
        def is_near_large(op: Operation | None) -> bool:
            is_native = isinstance(op, GenericOp) and native_target(op) is not None
            return bool(op and is_native and any(_image_bytes(buffer_of(x)) > cache for x in op.operands))

        for op in [op for op in block.ops if isinstance(op, GenericOp) and is_near_large(op)]:
            if (nest := NativeNest(op)).can_be_compiled:
                with_epilogue(nest)
        last = block.last_op
        while last:
            is_finished = not (isinstance(last.next_op, GenericOp) and {*last.operands[-1:]} & {*last.next_op.outputs})
            if is_finished and isinstance(last, GenericOp) and (is_near_large(last) or is_near_large(last.prev_op)):
                chain = list(islice(_nests_up_to(last), LONGEST_CHAIN))
                if chain and (plan := _best_plan(chain, cache, threads)):
                    last = _fuse(plan, outliner)
            last = last.prev_op
