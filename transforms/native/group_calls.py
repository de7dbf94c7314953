"""A run of native calls becomes one, so that Python does not stand between the kernels."""

from collections.abc import Iterator

from xdsl.context import Context
from xdsl.dialects import arith, cf, memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.functions import cpu_of, defined_functions, native_functions
from netwright.loops.native.outliner import Outliner
from netwright.loops.nests import VIEW_OPS
from netwright.rewrite.pass_registry import define_pass

_COPIED = (*VIEW_OPS, memref.ViewOp, arith.ConstantOp)
_NEUTRAL = (*_COPIED, memref.AllocOp, memref.DimOp, cf.AssertOp)
LONGEST_RUN = 512
"""LLVM's time grows faster than a function does, and one call from Python for this many costs nothing."""


def _runs(block: Block, cpus: dict[str, str]) -> Iterator[list[CallOp]]:
    """Between the calls of a run there is nothing that reads, writes or frees memory."""
    run: list[CallOp] = []
    for op in list(block.ops):
        cpu = cpus.get(op.callee.string_value()) if isinstance(op, CallOp) else None
        is_neutral = isinstance(op, _NEUTRAL) or op.name.startswith("arith.")
        if len(run) == LONGEST_RUN or (run and not is_neutral and cpu != cpus[run[0].callee.string_value()]):
            yield run
            run = []
        if cpu and isinstance(op, CallOp):
            run.append(op)


def _erase_unused_views(block: Block) -> None:
    for op in reversed(list(block.ops)):
        if isinstance(op, _COPIED) and op.results[0].first_use is None:
            Rewriter.erase_op(op)


def _is_copied(op: Operation) -> bool:
    return isinstance(op, _COPIED)


@define_pass("group-calls")
class GroupCalls(ModulePass):
    """Move each run of native calls, and the views that they take, into one native function."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        cpus = {name: cpu_of(function).name for name, function in native_functions(op).items()}
        outliner = Outliner(op)
        for function in defined_functions(op) if cpus else ():
            blocks = [block for each in function.walk() for region in each.regions for block in region.blocks]
            for block in reversed(blocks):
                for run in [run for run in _runs(block, cpus) if len(run) > 1]:
                    end = run[-1].next_op
                    assert end is not None
                    for each in run:
                        each.detach()
                    call = outliner.outline(run, "steps", cpus[run[0].callee.string_value()], _is_copied)
                    call.location = run[0].location
                    Rewriter.insert_op(call, InsertPoint.before(end))
                _erase_unused_views(block)
