"""xDSL's interpreter of the transform dialect, with our passes, and with a tiling that keeps locations.

xDSL's tiling gives invalid IR for a dynamic loop that it leaves whole, and wrong slices for a subscript that runs back.
"""

from functools import partial

from xdsl.context import Context
from xdsl.dialects import transform
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.transforms.tiling import tile_structured_op
from xdsl.interpreter import Interpreter, InterpreterFunctions, PythonValues, impl, register_impls
from xdsl.interpreters.printf import PrintfFunctions
from xdsl.interpreters.transform import OperationHandle, TransformFunctions
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.utils.exceptions import InterpretationError

from netwright.ir.locations import errors_in
from netwright.ir.op import require
from netwright.loops.nests import Nest
from netwright.rewrite.pass_registry import PASSES, define_pass, pass_named, stock_passes
from netwright.support.errors import NetwrightError, unknown_name

_WHOLE = 2**31
"""The size of the tiles of a dynamic loop that is to stay whole."""


def _tile(target: Operation, sizes: list[int]) -> list[Operation]:
    """The op for one tile, and the loops around it that `sizes` asks for."""
    if not isinstance(target, LinalgStructuredOperation):
        raise NetwrightError(f"cannot tile '{target.name}', which is no structured op of linalg")
    nest, extents = Nest(target), target.get_static_loop_ranges()
    require(len(sizes) <= len(extents), f"'{target.name}' has {len(extents)} loops, but {len(sizes)} tile sizes")
    sizes = sizes + [0] * (len(extents) - len(sizes))
    steps = [size or _WHOLE * (extent < 0 and any(sizes)) for size, extent in zip(sizes, extents)]
    for loop, step in (pair for access in nest.accesses for subscript in access.subscripts for pair in subscript.steps):
        require(step > 0 or not any(sizes), f"cannot tile '{target.name}': a subscript runs back along loop {loop}")
    rewriter = PatternRewriter(target)
    rewriter.operation_insertion_handler.append(partial(_locate, target))
    tiled = tile_structured_op(rewriter, target, steps)
    tiled.tiled_op.attributes.update(target.attributes)
    asked = [size for size, step in zip(sizes, steps) if step]
    return [tiled.tiled_op, *(loop for loop, size in zip(tiled.loops, asked) if size)]


def _locate(origin: Operation, new: Operation) -> None:
    if isinstance(new.location, UnknownLoc):
        new.location = origin.location


@register_impls
class _Tiling(InterpreterFunctions):
    @impl(transform.TileOp)
    def run_tile(self, interpreter: Interpreter, op: transform.TileOp, args: PythonValues) -> PythonValues:
        is_scalable = op.scalable_sizes and any(op.scalable_sizes.get_values())
        with errors_in(op):
            require(not (op.dynamic_sizes or op.interchange or is_scalable), "only fixed tile sizes are supported")
            sizes = list(op.static_sizes.get_values() if op.static_sizes else ())
            tiled = [_tile(target, sizes) for target in args[0].ops]
        return tuple(OperationHandle(*(ops[index] for ops in tiled)) for index in range(len(op.results)))


@define_pass("transform-interpreter")
class TransformInterpreter(ModulePass):
    """Run a `transform.named_sequence` of the module on the module. It can match ops, tile them and apply passes."""

    entry_point: str = "__transform_main"
    """The name of the sequence."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        sequences = {each.sym_name.data: each for each in op.walk() if isinstance(each, transform.NamedSequenceOp)}
        if self.entry_point not in sequences:
            raise unknown_name("transform sequence", self.entry_point, sequences)
        passes = stock_passes() | {name: partial(pass_named, name) for name in PASSES}
        interpreter = Interpreter(op)
        for functions in (TransformFunctions(ctx, passes), PrintfFunctions(), _Tiling()):
            interpreter.register_implementations(functions, override=True)
        try:
            interpreter.call_op(sequences[self.entry_point], (OperationHandle(op),))
        except InterpretationError as error:
            raise NetwrightError(str(error).partition("\n")[0]) from None
