"""The Python for each op of a function's body: memory, control flow, calls and scalars."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from xdsl.dialects import affine, cf, memref, scf
from xdsl.dialects.builtin import IndexType, MemRefType, NameLoc, NoneAttr
from xdsl.dialects.func import CallOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.ir import Block, Operation, SSAValue

from netwright.codegen.interfaces import python_translation
from netwright.codegen.python import helpers, scalars
from netwright.codegen.python.calls import emit_call
from netwright.codegen.python.nests import emit_nest
from netwright.codegen.python.writer import Extent, PythonWriter, dtype_of_value, dtype_text, product_text, tuple_text
from netwright.dialects import simd
from netwright.ir.locations import errors_in, where
from netwright.loops.indices import mixed
from netwright.loops.nests import read_subscript, shape_of
from netwright.support.errors import NetwrightError


def emit_block(writer: PythonWriter, block: Block) -> list[str]:
    """Emit all but the terminator, and give the texts of its operands."""
    *ops, terminator = block.ops
    for op in ops:
        if isinstance(op.location, NameLoc) and op.location.desc.data != writer.node:
            writer.node = op.location.desc.data
            writer.line(f"# {writer.node!r}")
        with errors_in(op), writer.emitting(op):
            (python_translation.of(op) or _scalar)(op, writer)
    return [writer[operand] for operand in terminator.operands]


def _scalar(op: Operation, writer: PythonWriter) -> None:
    if len(op.results) != 1 or not op.name.startswith(("arith.", "math.")) or shape_of(op.results[0]):
        raise NetwrightError(f"the numpy back end cannot run '{op.name}'")
    result, operands = op.results[0], [writer[operand] for operand in op.operands]
    if (number := scalars.constant_value(op)) is None:
        writer.define(
            result, scalars.index_expression(writer, op, operands) or scalars.expression(writer, op, operands)
        )
    elif isinstance(result.type, IndexType):
        writer.texts[result] = str(number)
        writer.sizes.update([result] * (abs(number) < 2**32))
    else:
        writer.texts[result] = scalars.literal_text(number, dtype_of_value(result))


@python_translation
def _nest(op: LinalgStructuredOperation, writer: PythonWriter) -> None:
    emit_nest(writer, op)


def _extents(writer: PythonWriter, static: Iterable[int], values: Sequence[SSAValue]) -> list[Extent]:
    return mixed(static, (writer[value] for value in values))


def _shape_and_type(value: SSAValue, shape: list[Extent]) -> str:
    return f"{tuple_text(shape)}, {dtype_text(dtype_of_value(value))}"


@python_translation
def _alloc(op: memref.AllocOp, writer: PythonWriter) -> None:
    if not isinstance(op.memref.type.layout, NoneAttr):
        raise NetwrightError("the numpy back end cannot allocate a buffer with a layout")
    shape = _extents(writer, shape_of(op.memref), op.dynamic_sizes)
    size = product_text([*shape, dtype_of_value(op.memref).itemsize])
    allocator = "output_allocator" if op.memref in writer.returned else "allocator"
    writer.blocks[op.memref] = writer.assign(f"{allocator}.allocate({size})", "memory")
    writer.define(op.memref, f"np.ndarray({_shape_and_type(op.memref, shape)}, {writer.blocks[op.memref]})", shape)


@python_translation
def _alloca(op: memref.AllocaOp, writer: PythonWriter) -> None:
    if not isinstance(op.memref.type.layout, NoneAttr):
        raise NetwrightError("the numpy back end cannot allocate a buffer with a layout")
    shape = _extents(writer, shape_of(op.memref), op.dynamic_sizes)
    writer.define(op.memref, f"np.empty({_shape_and_type(op.memref, shape)})", shape)


@python_translation
def _dealloc(op: memref.DeallocOp, writer: PythonWriter) -> None:
    if op.memref in writer.blocks:
        writer.line(f"allocator.release({writer.blocks[op.memref]})")


@python_translation
def _view(op: memref.ViewOp, writer: PythonWriter) -> None:
    shape = _extents(writer, shape_of(op.result), op.sizes)
    arguments = f"{writer[op.source]}, {writer[op.byte_shift]}, {_shape_and_type(op.result, shape)}"
    writer.define_view(op.result, f"{writer.helper(helpers.view)}({arguments})", shape)


@python_translation
def _cast(op: memref.CastOp, writer: PythonWriter) -> None:
    writer.texts[op.dest] = writer[op.source]
    if isinstance(op.dest.type, MemRefType):
        writer.guard_shape(op, op.dest, [writer.extent(op.dest, axis) for axis in range(len(shape_of(op.dest)))])


@python_translation
def _words(op: simd.WordsOp, writer: PythonWriter) -> None:
    writer.define(op.result, f"{writer[op.bytes]}.view(np.int32)")


@python_translation
def _collapse(op: memref.CollapseShapeOp, writer: PythonWriter) -> None:
    groups = [[axis.value.data for axis in group] for group in op.reassociation]
    _reshape(writer, op, [product_text(writer.extent(op.src, axis) for axis in group) for group in groups])


@python_translation
def _expand(op: memref.ExpandShapeOp, writer: PythonWriter) -> None:
    _reshape(writer, op, _extents(writer, op.static_output_shape.get_values(), op.output_shape))


@python_translation
def _reinterpret(op: memref.ReinterpretCastOp, writer: PythonWriter) -> None:
    is_plain = all(
        isinstance(x.type, MemRefType) and isinstance(x.type.layout, NoneAttr) for x in (op.source, op.result)
    )
    if not is_plain or op.static_offsets.get_values() != (0,):
        raise NetwrightError("the numpy back end runs 'memref.reinterpret_cast' only as a reshape")
    shape = _extents(writer, op.static_sizes.get_values(), op.sizes)
    if writer.is_guarded:
        strides = tuple_text(_extents(writer, op.static_strides.get_values(), op.strides))
        writer.line(f"{writer.helper(helpers.require_row_major)}({where(op)!r}, {tuple_text(shape)}, {strides})")
    _reshape(writer, op, shape)


def _reshape(writer: PythonWriter, op: Operation, shape: list[Extent]) -> None:
    source, (result,) = writer[op.operands[0]], op.results
    if all(isinstance(use.operation, memref.ExpandShapeOp | memref.ReinterpretCastOp) for use in result.uses):
        writer.texts[result] = source  # The last reshape decides.
    else:
        writer.define_view(result, f"{source}.reshape({tuple_text(shape)}, copy=False)", shape)


@python_translation
def _subview(op: memref.SubviewOp, writer: PythonWriter) -> None:
    lists = ((op.static_offsets, op.offsets), (op.static_sizes, op.sizes), (op.static_strides, op.strides))
    starts, sizes, steps = (_extents(writer, static.get_values(), values) for static, values in lists)
    if len(sizes) != len(shape_of(op.result)):
        raise NetwrightError("the numpy back end cannot run a subview that drops axes")

    def slice_text(axis: int, start: Extent, size: Extent, step: Extent) -> str:
        if step != 1:
            return f"{writer.helper(helpers.span)}({start}, {size}, {step})"
        stop = start + size if isinstance(start, int) and isinstance(size, int) else f"{start} + {size}"
        return f"{start}:{stop}" if start else ":" if size == writer.extent(op.source, axis) else f":{size}"

    slices = list(map(slice_text, range(len(sizes)), starts, sizes, steps))
    while slices[-1:] == [":"]:
        slices.pop()
    writer.define_view(op.result, f"{writer[op.source]}[{', '.join(slices) or '...'}]", sizes)
    writer.guard_shape(op, op.result, sizes)


@python_translation
def _dim(op: memref.DimOp, writer: PythonWriter) -> None:
    writer.define(op.result, f"{writer[op.source]}.shape[{writer[op.index]}]")
    writer.sizes.add(op.result)


def _element(writer: PythonWriter, op: memref.LoadOp | memref.StoreOp) -> str:
    buffer, indices = writer[op.memref], ", ".join(writer[index] for index in op.indices)
    if writer.is_guarded and indices:
        indices = f"{writer.helper(helpers.inside)}({where(op)!r}, {buffer}, {indices})"
    return f"{buffer}[{indices or '()'}]"


@python_translation
def _load(op: memref.LoadOp, writer: PythonWriter) -> None:
    writer.define(op.res, _element(writer, op))


@python_translation
def _store(op: memref.StoreOp, writer: PythonWriter) -> None:
    writer.line(f"{_element(writer, op)} = {writer[op.value]}")


@python_translation
def _copy(op: memref.CopyOp, writer: PythonWriter) -> None:
    writer.line(f"{writer[op.destination]}[...] = {writer[op.source]}")


@python_translation
def _apply(op: affine.ApplyOp, writer: PythonWriter) -> None:
    subscript = read_subscript(op.map.data.results[0])
    terms = [str(product_text([writer[op.operands[number]], step])) for number, step in subscript.steps]
    writer.define(op.result, " + ".join(terms + ([str(subscript.offset)] if subscript.offset or not terms else [])))


def _set_all(writer: PythonWriter, names: Sequence[str], values: Sequence[str]) -> None:
    if names:
        writer.line(f"{', '.join(names)} = {', '.join(values)}")


@python_translation
def _for(op: scf.ForOp, writer: PythonWriter) -> None:
    counter, *carried = op.body.block.args
    names = writer.variables(carried)
    _set_all(writer, names, [writer[value] for value in op.iter_args])
    bounds = [writer[op.lb], writer[op.ub], writer[op.step]]
    writer.texts[counter] = writer.fresh("i")
    writer.sizes.add(counter)
    with writer.block(
        f"for {writer[counter]} in range({bounds[1] if bounds[::2] == ['0', '1'] else ', '.join(bounds)})"
    ):
        if not isinstance(counter.type, IndexType):
            writer.line(f"{writer[counter]} = {dtype_text(dtype_of_value(counter))}({writer[counter]})")
        _set_all(writer, names, emit_block(writer, op.body.block))
    writer.texts.update(zip(op.results, names))


@python_translation
def _parallel(op: scf.ParallelOp, writer: PythonWriter) -> None:
    if op.results:
        raise NetwrightError("the numpy back end cannot run an scf.parallel that reduces")
    with ExitStack() as loops:
        for counter, *bounds in zip(op.body.block.args, op.lowerBound, op.upperBound, op.step):
            writer.texts[counter] = writer.fresh("i")
            writer.sizes.add(counter)
            loops.enter_context(writer.block(f"for {writer[counter]} in range{tuple_text(writer[x] for x in bounds)}"))
        emit_block(writer, op.body.block)


@python_translation
def _while(op: scf.WhileOp, writer: PythonWriter) -> None:
    test, body = op.before_region.block, op.after_region.block
    state, names = writer.variables(test.args), writer.variables(op.results)
    writer.texts.update(zip(body.args, names))
    _set_all(writer, state, [writer[value] for value in op.arguments])
    with writer.block("while True"):
        condition, *forwarded = emit_block(writer, test)
        _set_all(writer, names, forwarded)
        with writer.block(f"if not {condition}"):
            writer.line("break")
        _set_all(writer, state, emit_block(writer, body))


@python_translation
def _if(op: scf.IfOp, writer: PythonWriter) -> None:
    names = writer.variables(op.results)
    for header, region in ((f"if {writer[op.cond]}", op.true_region), ("else", op.false_region)):
        if region.blocks:
            with writer.block(header):
                _set_all(writer, names, emit_block(writer, region.block))


@python_translation
def _assert(op: cf.AssertOp, writer: PythonWriter) -> None:
    with writer.block(f"if not {writer[op.arg]}"):
        writer.line(f"raise {writer.helper(helpers.SizeError)}({op.msg.data!r}, {where(op)!r})")


@python_translation
def _call(op: CallOp, writer: PythonWriter) -> None:
    emit_call(writer, op)
