"""Which buffers an op writes. On memrefs, data flows through those and not through results."""

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.ir import Operation, SSAValue

from netwright.ir.functions import declared_kernels
from netwright.loops.nests import VIEW_OPS, buffer_of
from netwright.runtime.kernels import effects

_ALIASES = (*VIEW_OPS, memref.ViewOp, memref.ExtractStridedMetaDataOp)


def arena_of(value: SSAValue) -> SSAValue:
    """The whole allocation or argument that `value` lies in."""
    while isinstance(value.owner, _ALIASES):
        value = value.owner.operands[0]
    return value


class Writes:
    def __init__(self, module: ModuleOp) -> None:
        self._functions = {op.sym_name.data: op for op in module.ops if isinstance(op, FuncOp)}
        self._effects = {symbol for symbol, kernel in declared_kernels(module).items() if hasattr(effects, kernel)}
        self._arguments: dict[FuncOp, list[int]] = {}

    def callee(self, op: Operation) -> FuncOp | None:
        return self._functions.get(op.callee.string_value()) if isinstance(op, CallOp) else None

    def of(self, op: Operation) -> list[SSAValue]:
        """The memrefs from outside `op` that it, or anything in its regions, writes."""
        written = (value for inner in op.walk() for value in self._own(inner) if isinstance(value.type, MemRefType))
        return [value for value in dict.fromkeys(written) if not op.is_ancestor(buffer_of(value).owner)]

    def _own(self, op: Operation) -> list[SSAValue]:
        if isinstance(op, LinalgStructuredOperation):
            return list(op.outputs)
        if isinstance(op, memref.CopyOp):
            return [op.destination]
        if callee := self.callee(op):
            if callee.is_declaration:
                return [] if callee.sym_name.data in self._effects else _filled_by_kernel(op)
            return [op.operands[index] for index in self._written_arguments(callee)]
        return list(op.operands) if op.name.endswith(("store", "scatter", "transfer_write")) else []

    def _written_arguments(self, function: FuncOp) -> list[int]:
        if function not in self._arguments:
            self._arguments[function] = []  # For a function that calls itself.
            written = {arena_of(value) for op in function.walk() for value in self._own(op)}
            self._arguments[function] = [argument.index for argument in function.args if argument in written]
        return self._arguments[function]


def _filled_by_kernel(call: Operation) -> list[SSAValue]:
    """A library kernel fills its last operands. Its declaration does not say how many, so count the new buffers."""
    if call.results:
        return []
    filled = list(call.operands[-1:])
    for value in reversed(call.operands[:-1]):
        if not isinstance(value.owner, memref.AllocOp | memref.ViewOp) or not _is_untouched_before(value, call):
            break
        filled.insert(0, value)
    return filled


def _is_untouched_before(buffer: SSAValue, call: Operation) -> bool:
    users = {use.operation for use in buffer.uses}
    op = call.prev_op
    while op is not None and op is not buffer.owner and users.isdisjoint(op.walk()):
        op = op.prev_op
    return op is buffer.owner
