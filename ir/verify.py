"""xDSL's verifier, with a place for each error, and with the checks that it lacks."""

from collections.abc import Callable, Iterator

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from netwright.ir.locations import where
from netwright.ir.op import GraphOp
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import symbol_name
from netwright.runtime.errors import NetwrightError


def verify(module: ModuleOp) -> None:
    for error in verification_errors(module):
        raise error


def verification_errors(module: ModuleOp) -> Iterator[NetwrightError]:
    """The first error of each top-level op, as in MLIR."""
    defined: set[SSAValue] = set()
    for op in module.ops:
        try:
            _verify_tree(op, defined, _bound_symbols(op))
        except NetwrightError as error:
            yield error
        defined.update(op.results)
    try:
        _verify_alone(module)
    except NetwrightError as error:
        yield error


def _bound_symbols(op: Operation) -> set[str | None]:
    types = op.function_type.inputs if isinstance(op, FuncOp) else ()
    encodings = [type.encoding for type in types if isinstance(type, TensorType)]
    return {symbol_name(size) for sizes in encodings if isinstance(sizes, SizesAttr) for size in sizes.data}


def _verify_tree(op: Operation, defined: set[SSAValue], symbols: set[str | None]) -> None:
    """`defined` holds the values in scope. One pass finds uses before definitions, and so cycles."""
    for index, operand in enumerate(op.operands):
        if operand not in defined:
            raise NetwrightError(f"'{op.name}': operand {index} is used before it is defined", where(op))
    for region in op.regions:
        inner = [value for block in region.blocks for value in block.args]
        if region.first_block is not region.last_block:
            # Dominance between blocks is not checked: no pass of ours makes or reads branches.
            inner += [result for block in region.blocks for child in block.ops for result in child.results]
        defined.update(inner)
        for block in region.blocks:
            for child in block.ops:
                _verify_tree(child, defined, symbols)
                defined.update(child.results)
                inner += child.results
            if block.is_empty:
                _run_check(op, block.verify)
        defined.difference_update(inner)
    _verify_alone(op)
    if isinstance(op, GraphOp) and (unbound := op.symbols - symbols):
        raise NetwrightError(f"'{op.name}': no input has a size called {min(unbound)!r}", where(op))


def _verify_alone(op: Operation) -> None:
    _run_check(op, lambda: op.verify(verify_nested_ops=False))


def _run_check(op: Operation, check: Callable[[], None]) -> None:
    try:
        check()
    except NetwrightError as error:
        raise NetwrightError(error.message, where(op)) from None
    except Exception as error:  # xDSL's verifiers also assert and index on what the user wrote.
        raise NetwrightError(f"'{op.name}': {error or 'the op is malformed'}", where(op)) from None
