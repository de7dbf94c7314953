"""Who calls whom, and with which sizes.

A function is generic in the named sizes of its arguments, and each call binds them:

    func.func private @layer(%x: tensor<?x4xf32, #nn.sizes<rows>>) -> tensor<?x4xf32, #nn.sizes<rows>>
    %y = func.call @layer(%x) : (tensor<8x4xf32>) -> tensor<8x4xf32>

A size that the callee takes from data gets a new name in the call's result type.
"""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp, StringAttr, TensorType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation

from netwright.ir.functions import CPU, defined_functions
from netwright.ir.long_lists import find_symbol
from netwright.ir.op import require
from netwright.ir.own_types import with_sizes
from netwright.ir.sizes import Size, never_equal, substitute, symbol_name, symbols_in
from netwright.ir.structure import ops_inside
from netwright.ir.types import is_own_type, spec_of, symbols_of
from netwright.support.errors import NetwrightError


def callee_of(op: Operation) -> FuncOp | None:
    """The function whose body `op` runs. A library kernel has none, and native code is no longer ours to read."""
    callee = _symbol(op) if isinstance(op, CallOp) else None
    return callee if isinstance(callee, FuncOp) and not callee.is_declaration and CPU not in callee.attributes else None


def _symbol(call: CallOp) -> Operation | None:
    module, name = call.parent_op(), call.callee.string_value()
    while module and not isinstance(module, ModuleOp):
        module = module.parent_op()
    return find_symbol(module, name) if module else None


def calls_in(root: Operation) -> Iterator[tuple[CallOp, FuncOp]]:
    return ((op, callee) for op in ops_inside(root, []) if type(op) is CallOp and (callee := callee_of(op)))


def reachable(*roots: FuncOp) -> list[FuncOp]:
    """`roots` and all that they may call. Each comes after its callees, unless it is recursive."""
    entered: set[FuncOp] = set()
    order: list[FuncOp] = []
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        function, is_done = stack.pop()
        if is_done:
            order.append(function)
        elif function not in entered:
            entered.add(function)
            stack += [(function, True), *((callee, False) for _, callee in calls_in(function))]
    return order


def called_by(function: FuncOp) -> list[FuncOp]:
    """Directly or not. They include `function` only if it is recursive."""
    return reachable(*(callee for _, callee in calls_in(function)))


def keep_only(function: FuncOp, module: ModuleOp) -> None:
    """Make `function` the one model of `module`. What it calls stays, and is private."""
    needed = set(reachable(function))
    for other in defined_functions(module):
        if other not in needed:
            module.body.block.erase_op(other)
        elif len(needed) > 1:
            other.sym_visibility = None if other is function else StringAttr("private")


def _axes(types: tuple[Attribute, ...], others: tuple[Attribute, ...]) -> Iterator[tuple[Size, Size]]:
    for type, other in zip(types, others):
        if isinstance(type, TensorType) and isinstance(other, TensorType):
            yield from zip(spec_of(type).shape, spec_of(other).shape)
        elif is_own_type(type):
            yield from _axes(*(getattr(each, "parameters", ()) for each in (type, other)))


def bound_sizes(call: CallOp, callee: FuncOp) -> dict[str, Size]:
    """The value at this call of each size that the callee's arguments name. The first axis with the name decides."""
    axes = list(_axes(callee.function_type.inputs.data, tuple(call.operand_types)))
    return {name: actual for size, actual in reversed(axes) if (name := symbol_name(size))}


def sizes_from_data(call: CallOp, callee: FuncOp) -> dict[str, Size]:
    """The names that `call` defines, each with the callee's size that it stands for."""
    known = symbols_of(callee.function_type.inputs)
    found: dict[str, Size] = {}
    for size, stated in _axes(callee.function_type.outputs.data, tuple(call.result_types)):
        if symbols_in(size) - known:
            if (name := symbol_name(stated)) is None:
                raise NetwrightError(f"the size {size} of {call.callee} comes from data, and needs a new name here")
            require(found.setdefault(name, size) == size, f"{name} names two sizes of {call.callee}")
    return found


def call_result_types(call: CallOp, callee: FuncOp) -> list[Attribute]:
    """Checks the operands too. Only what is wrong at every size is an error."""
    inputs, outputs = callee.function_type.inputs.data, callee.function_type.outputs.data
    require(len(inputs) == len(call.operands), f"{call.callee} takes {len(inputs)} operands, not {len(call.operands)}")
    require(len(outputs) == len(call.results), f"{call.callee} gives {len(outputs)} results, not {len(call.results)}")
    sizes = bound_sizes(call, callee)
    for index, (actual, wanted) in enumerate(zip(call.operand_types, inputs)):
        if not _fits(actual, wanted, sizes):
            raise NetwrightError(f"operand {index} is {actual}, but {call.callee} takes {wanted}")
    names = {size: name for name, size in sizes_from_data(call, callee).items()}

    def at_this_call(type: Attribute, stated: Attribute) -> Attribute:
        if not isinstance(type, TensorType):
            return with_sizes(type, sizes)
        own = dict(_axes((type,), (stated,)))
        shape = (
            own[size] if size in names and size in own else substitute(size, sizes) for size in spec_of(type).shape
        )
        return spec_of(type).with_shape(shape).type

    return list(map(at_this_call, outputs, call.result_types))


def _fits(actual: Attribute, wanted: Attribute, sizes: dict[str, Size]) -> bool:
    if not (isinstance(actual, TensorType) and isinstance(wanted, TensorType)):
        return actual == with_sizes(wanted, sizes)
    is_alike = (actual.element_type, actual.get_num_dims()) == (wanted.element_type, wanted.get_num_dims())
    return is_alike and not any(never_equal(substitute(a, sizes), b) for a, b in _axes((wanted,), (actual,)))
