"""xDSL's verifier, with a place for each error, and with the checks that it lacks."""

from collections.abc import Callable, Container, Iterator
from functools import partial
from traceback import walk_tb

from xdsl.dialects.builtin import MemRefType, ModuleOp, StridedLayoutAttr, TensorType, VectorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from netwright.ir.control_flow import dominators
from netwright.ir.locations import where
from netwright.ir.op import GraphOp, check_result_types
from netwright.ir.semantics import defined_sizes, is_graph_op, needed_sizes, result_types_of, verifier
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import symbol_name
from netwright.ir.traits import ControlFlow, Repeats
from netwright.ir.types import is_own_type, symbols_of
from netwright.ir.verify_tags import check_tags
from netwright.support import limits
from netwright.support.errors import NetwrightError


def verify(module: ModuleOp, trusted: Container[Operation] = ()) -> None:
    """It does not look inside the top-level ops that are `trusted`."""
    for error in verification_errors(module, trusted):
        raise error


def verification_errors(module: ModuleOp, trusted: Container[Operation] = ()) -> Iterator[NetwrightError]:
    """The first error of each top-level op, as in MLIR."""
    if len(module.body.blocks) != 1:
        yield NetwrightError("a module must have one block", where(module))
        return
    defined: set[SSAValue] = set()
    for op in (op for op in module.ops if op not in trusted):
        try:
            _check_nesting(op)
            check_dominance(op, defined)
            _verify_tree(op)
        except NetwrightError as error:
            yield error
        defined.update(op.results)
    try:
        _run_check(module, partial(module.verify, verify_nested_ops=False))
    except NetwrightError as error:
        yield error


def check_dominance(op: Operation, defined: set[SSAValue] | None = None) -> None:
    """Find uses before definitions, and so cycles, in one pass. `defined` holds the values in scope."""
    defined = set() if defined is None else defined
    for index, operand in enumerate(op.operands):
        if operand not in defined:
            raise NetwrightError(f"'{op.name}': operand {index} is used before it is defined", where(op))
    for region in op.regions:
        has_branches = region.first_block is not region.last_block
        values = {block: [*block.args, *(x for child in block.ops for x in child.results)] for block in region.blocks}
        passed = dominators(region) if has_branches else {}
        for block in region.blocks:
            # As in MLIR, all other blocks dominate one that cannot be reached.
            visible = [x for other in passed.get(block, values) if other is not block for x in values[other]]
            defined.update(visible, block.args)
            for child in block.ops:
                if child.regions or not defined.issuperset(child.operands):
                    check_dominance(child, defined)
                defined.update(child.results)
            defined.difference_update(visible, values[block])


def _check_nesting(op: Operation, regions: int = 0, controls: int = 0, loops: int = 0) -> None:
    for child in (child for region in op.regions for block in region.blocks for child in block.ops if child.regions):
        is_control, is_loop = (child.get_trait(trait) is not None for trait in (ControlFlow, Repeats))
        depths = regions + 1, controls + is_control, loops + is_loop
        for limit, depth in zip((limits.REGION_NESTING, limits.CONTROL_NESTING, limits.LOOP_NESTING), depths):
            if depth > limit.most:
                raise limit.exceeded(where(child))
        _check_nesting(child, *depths)


def _bound_symbols(op: Operation) -> set[str | None]:
    types = op.function_type.inputs if isinstance(op, FuncOp) else ()
    encodings = [type.encoding for type in types if isinstance(type, TensorType)]
    plain = {symbol_name(size) for sizes in encodings if isinstance(sizes, SizesAttr) for size in sizes.data}
    return plain | symbols_of(filter(is_own_type, types))


def _verify_tree(root: Operation) -> None:
    for op in root.walk(region_first=True):
        for block in (block for region in op.regions for block in region.blocks if block.is_empty):
            _run_check(op, block.verify)
        _run_check(op, partial(op.verify, verify_nested_ops=False))
        try:
            check_tags(op)
            if not isinstance(op, GraphOp):
                _check_from_outside(op)
        except NetwrightError as error:
            raise NetwrightError(error.message, where(op)) from None
    bound = _bound_symbols(root)
    _check_symbols(root, bound, set(bound))


def _check_from_outside(op: Operation) -> None:
    """By the interfaces that are attached to an op which is not of our base class."""
    if is_graph_op(op):
        check_result_types(op, result_types_of(op))
    try:
        for type in op.function_type.inputs if isinstance(op, FuncOp) else op.result_types:
            _check_type(type)
        for check in verifier.all_of(op):
            check(op)
    except NetwrightError as error:
        raise NetwrightError(f"'{op.name}': {error.message}") from None


def _check_type(type: Attribute) -> None:
    if isinstance(type, MemRefType) and isinstance(type.layout, StridedLayoutAttr):
        if len(type.layout.strides) != len(type.shape):
            raise NetwrightError(f"{type} needs one stride for each axis")
    elif isinstance(type, VectorType):
        if min(type.get_shape(), default=1) <= 0:
            raise NetwrightError(f"{type} has no elements")
        limits.LANES.check(type.element_count())


def _check_symbols(op: Operation, visible: set[str | None], defined: set[str | None]) -> None:
    """Each named size is defined once, before its uses, and does not leave the region that defines it."""
    new, needed = defined_sizes(op), needed_sizes(op)
    if twice := new & defined:
        raise NetwrightError(f"'{op.name}': the size {min(twice)!r} is defined twice", where(op))
    defined |= new
    visible |= new
    for block in (block for region in op.regions for block in region.blocks):
        inner = set(visible)
        for child in block.ops:
            _check_symbols(child, inner, defined)
    if (op.regions or new) and is_graph_op(op):
        needed |= symbols_of([*op.result_types, *(t for r in op.regions for t in r.block.arg_types)])
    if unbound := needed - visible:
        raise NetwrightError(f"'{op.name}': no input has a size called {min(unbound)!r}", where(op))


def _run_check(op: Operation, check: Callable[[], None]) -> None:
    try:
        check()
    except NetwrightError as error:
        raise NetwrightError(error.message, where(op)) from None
    except Exception as error:  # xDSL's verifiers also assert and index on what the user wrote.
        raise NetwrightError(f"'{op.name}': {foreign_cause(error, 'the op is malformed')}", where(op)) from None


def foreign_cause(error: Exception, fallback: str) -> str:
    """What `error` says of the input, if xDSL raised it. One that our own code raised by accident is raised again."""
    if not isinstance(error, LookupError | TypeError | AttributeError | AssertionError | ArithmeticError):
        return str(error) or fallback
    *_, (frame, _) = walk_tb(error.__traceback__)
    if frame.f_globals["__name__"].startswith("netwright."):
        raise error
    return f"{fallback}: {error}" if str(error) else fallback
