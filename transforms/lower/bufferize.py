"""From tensors, which are values, to buffers, which are written.

Reshapes and slices become views. A linalg op reuses the buffer of an operand whose live range ends at that op. If its
only user is a pad or a concat, it writes directly into that op's result. Otherwise it gets a new buffer.
Arguments are never written, and each result has a buffer of its own.
"""

from collections.abc import Sequence
from functools import singledispatchmethod
from typing import TypeVar

from xdsl.context import Context
from xdsl.dialects import memref, scf, tensor
from xdsl.dialects.builtin import MemRefType, ModuleOp, NoneAttr, TensorType, UnrealizedConversionCastOp
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.ops import CopyOp, FillOp, GenericOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.dialects import simd
from netwright.ir.calls import callee_of
from netwright.ir.functions import ALLOCATES, WRITTEN, defined_functions
from netwright.ir.journal import converting
from netwright.ir.levels import needs_lowering
from netwright.ir.locations import errors_in, where
from netwright.ir.types import builtin_shape
from netwright.loops.indices import IndexBuilder, dynamic, mixed
from netwright.loops.kernel_declarations import KernelDeclarations
from netwright.loops.nests import VIEW_OPS, Nest, element_type_of, shape_of
from netwright.rewrite.pass_registry import define_pass
from netwright.support.errors import NetwrightError
from netwright.transforms.lower.expand_tensor_ops import ExpandTensorOps

_Op = TypeVar("_Op", bound=Operation)
_VIEWS = (tensor.CollapseShapeOp, tensor.ExpandShapeOp, tensor.CastOp, tensor.ExtractSliceOp, simd.WordsOp)
_CONTROL_FLOW = (scf.IfOp, scf.ForOp, scf.WhileOp)
_ELEMENT_READS = (tensor.ExtractOp, tensor.DimOp)
DEEPEST_VIEW = 16
"""Reshapes between nests that write in place would make one chain of views, which later passes follow to its end."""


def _is_deep_view(buffer: SSAValue) -> bool:
    for _ in range(DEEPEST_VIEW):
        if not isinstance(buffer.owner, VIEW_OPS):
            return False
        buffer = buffer.owner.operands[0]
    return True


def _buffer_type(type: Attribute) -> Attribute:
    return MemRefType(type.element_type, type.shape) if isinstance(type, TensorType) else type


def _has_strides_of(buffer: SSAValue, type: MemRefType) -> bool:
    assert isinstance(buffer.type, MemRefType)
    pairs = zip(buffer.type.get_strides() or (), type.get_strides() or ())
    fits = not isinstance(type.layout, NoneAttr) and all(wanted in (None, own) for own, wanted in pairs)
    return isinstance(buffer.type.layout, NoneAttr) or fits


def _shares_its_operand(op: Operation) -> bool:
    return (
        isinstance(op, UnrealizedConversionCastOp) and bool(op.inputs and op.outputs) and WRITTEN not in op.attributes
    )


def _has_tensors(op: Operation) -> bool:
    return any(isinstance(value.type, TensorType) for value in (*op.operands, *op.results))


def _inserted_nest(op: Operation | None) -> Nest | None:
    """The nest whose result only `op` takes, to insert it somewhere. The two are converted as one."""
    if not isinstance(op, tensor.InsertSliceOp) or not op.source.has_one_use():
        return None
    maker = op.source.owner
    if not isinstance(maker, GenericOp | FillOp) or maker.parent is not op.parent or not Nest(maker).is_map:
        return None
    return Nest(maker) if isinstance(maker.outputs[0].owner, tensor.EmptyOp) else None


def _is_inserted(op: Operation) -> bool:
    nest = _inserted_nest(op.results[0].get_user_of_unique_use()) if len(op.results) == 1 else None
    return nest is not None and nest.op is op


def _reads(op: Operation) -> Sequence[SSAValue]:
    if nest := _inserted_nest(op):
        return [*op.operands, *nest.op.inputs, *_indexed(nest.op)]
    if isinstance(op, _CONTROL_FLOW):
        return [operand for inner in op.walk() for operand in inner.operands]
    return [*op.operands, *_indexed(op)]


def _indexed(op: Operation) -> list[SSAValue]:
    """The tensors that the body of a nest reads at places of its own choice."""
    return [step.operands[0] for body in op.regions for step in body.walk() if isinstance(step, _ELEMENT_READS)]


class _Bufferizer:
    """Converts one block. In a loop's body the arguments are ours, since the loop was given buffers to write."""

    def __init__(self, source: Block, library: KernelDeclarations, outer: "_Bufferizer | None" = None) -> None:
        self.source, self.library, self.owns_arguments = source, library, outer is not None
        self.block = Block(arg_types=map(_buffer_type, source.arg_types))
        self.indices = IndexBuilder(self.block.add_op)
        self.values: dict[SSAValue, SSAValue] = outer.values if outer else {}
        for old, new in zip(source.args, self.block.args):
            self.values[old], new.name_hint = new, old.name_hint
        # A tensor's base is the tensor whose memory it views.
        self.bases: dict[SSAValue, SSAValue] = outer.bases if outer else {}
        self.last_user: dict[SSAValue, Operation] = {}
        ops = [op for op in source.ops if not _is_inserted(op)]
        for op in ops:
            self.last_user.update(dict.fromkeys(map(self.base, _reads(op)), op))
            if isinstance(op, _VIEWS) or _shares_its_operand(op):
                self.bases[op.results[0]] = self.base(op.operands[0])
        for op in ops:
            self.current = op
            with errors_in(op), converting(op):
                self.values.update(zip(op.results, self.convert(op), strict=True))

    def base(self, value: SSAValue) -> SSAValue:
        return self.bases.get(value, value)

    def add(self, op: _Op) -> _Op:
        op.location = self.current.location
        self.block.add_op(op)
        return op

    def read(self, value: SSAValue) -> SSAValue:
        return self.allocate(value.owner) if isinstance(value.owner, tensor.EmptyOp) else self.values[value]

    def allocate(self, empty: tensor.EmptyOp) -> SSAValue:
        sizes = [self.values[size] for size in empty.dynamic_sizes]
        return self.add(memref.AllocOp(sizes, [], _buffer_type(empty.tensor.type))).memref

    def copy(self, buffer: SSAValue) -> SSAValue:
        shape = shape_of(buffer)
        sizes = dynamic(self.indices.size_of(buffer, axis) for axis in range(len(shape)))
        fresh = self.add(memref.AllocOp(sizes, [], MemRefType(element_type_of(buffer), shape))).memref
        self.add(CopyOp([buffer], [fresh], []))
        return fresh

    def contiguous(self, value: SSAValue) -> SSAValue:
        return self.copy(self.read(value)) if isinstance(value.owner, tensor.ExtractSliceOp) else self.read(value)

    def may_overwrite(self, value: SSAValue) -> bool:
        """Whether the current op is the last to need the memory of `value`, and that is a whole buffer of ours."""
        base = self.base(value)
        is_ours = (base.owner is self.source and self.owns_arguments) or base.owner.parent is self.source
        return is_ours and not isinstance(value.owner, tensor.ExtractSliceOp) and self.last_user[base] is self.current

    def destination(self, value: SSAValue) -> SSAValue:
        """A buffer that holds `value` and that the current op may write."""
        if isinstance(value.owner, tensor.EmptyOp):
            return self.allocate(value.owner)
        aliases = [operand for operand in _reads(self.current) if self.base(operand) is self.base(value)]
        return self.values[value] if self.may_overwrite(value) and len(aliases) == 1 else self.copy(self.values[value])

    def dying_input(self, nest: Nest) -> SSAValue | None:
        """An input that the nest can write over: each of its elements is read only where it is written."""
        if not nest.is_map:
            return None
        output, indexed = nest.outputs[0], set(map(self.base, _indexed(nest.op)))
        # The input that the body is done with first, so that the steps after that need no temporary.
        last_read = {value: step for step, op in enumerate(nest.body.ops) for value in op.operands}
        for _, read in sorted(zip(nest.body.args, nest.inputs), key=lambda pair: last_read.get(pair[0], -1)):
            fits = read.subscripts == output.subscripts and read.value.type == output.value.type
            fits = fits and self.base(read.value) not in indexed
            aliases = (other for other in nest.inputs if self.base(other.value) is self.base(read.value))
            if fits and self.may_overwrite(read.value) and all(other == read for other in aliases):
                return None if _is_deep_view(self.values.get(read.value, read.value)) else read.value
        return None

    @singledispatchmethod
    def convert(self, op: Operation) -> Sequence[SSAValue]:
        return self.keep(op)

    def keep(self, op: Operation) -> Sequence[SSAValue]:
        if any(map(_has_tensors, op.walk())):
            raise NetwrightError(f"cannot bufferize '{op.name}'")
        copy = op.clone(self.values)
        self.block.add_op(copy)
        return copy.results

    @convert.register
    def _(self, op: tensor.EmptyOp) -> Sequence[SSAValue]:
        return op.results  # Each user allocates its own.

    @convert.register
    def _(self, op: tensor.DimOp) -> Sequence[SSAValue]:
        return self.add(memref.DimOp(self.read(op.source), self.values[op.index])).results

    @convert.register
    def _(self, op: tensor.CastOp) -> Sequence[SSAValue]:
        cast = memref.CastOp(operands=[self.contiguous(op.source)], result_types=[_buffer_type(op.dest.type)])
        return self.add(cast).results

    @convert.register
    def _(self, op: UnrealizedConversionCastOp) -> Sequence[SSAValue]:
        """To and from the buffers of a function that a lowering has written on those."""
        match [*op.operand_types, *op.result_types]:
            case [MemRefType() as source, TensorType() as type] if op.inputs and source == _buffer_type(type):
                return [self.read(op.inputs[0])]
            case [TensorType(), MemRefType() as type] if op.inputs and op.outputs:
                buffer = (self.destination if WRITTEN in op.attributes else self.read)(op.inputs[0])
                buffer = buffer if _has_strides_of(buffer, type) else self.copy(buffer)
                if buffer.type == type:
                    return [buffer]
                return self.add(memref.CastOp(operands=[buffer], result_types=[type])).results
        return self.keep(op)

    @convert.register
    def _(self, op: simd.WordsOp) -> Sequence[SSAValue]:
        return self.add(simd.WordsOp(self.contiguous(op.bytes))).results

    @convert.register(tensor.CollapseShapeOp)
    @convert.register(tensor.ExpandShapeOp)
    def _(self, op: tensor.CollapseShapeOp | tensor.ExpandShapeOp) -> Sequence[SSAValue]:
        kind = memref.CollapseShapeOp if isinstance(op, tensor.CollapseShapeOp) else memref.ExpandShapeOp
        operands = [self.contiguous(op.src), *(self.values[size] for size in op.operands[1:])]
        if isinstance(op, tensor.ExpandShapeOp) and len(operands) > 2 and (cast := self.as_cast(op, *operands)):
            return [cast]
        view = kind.create(operands=operands, result_types=[_buffer_type(op.result.type)], properties=op.properties)
        return self.add(view).results

    def as_cast(self, op: tensor.ExpandShapeOp, source: SSAValue, *dynamic_sizes: SSAValue) -> SSAValue | None:
        """MLIR 19 cannot lower a memref.expand_shape that splits an axis into several dynamic ones."""
        sizes = mixed(op.static_output_shape.get_values(), dynamic_sizes)
        if (type := MemRefType(element_type_of(source), builtin_shape(sizes))) != _buffer_type(op.result.type):
            return None
        strides = [self.indices.product(sizes[axis + 1 :]) for axis in range(len(sizes))]
        cast: memref.ReinterpretCastOp = memref.ReinterpretCastOp.from_dynamic(source, [0], sizes, strides, type)
        return self.add(cast).result

    def subview(self, buffer: SSAValue, op: tensor.ExtractSliceOp | tensor.InsertSliceOp) -> SSAValue:
        lists = ((op.static_offsets, op.offsets), (op.static_sizes, op.sizes), (op.static_strides, op.strides))
        offsets, sizes, strides = (mixed(a.get_values(), [self.values[v] for v in values]) for a, values in lists)
        assert isinstance(buffer.type, MemRefType)
        type = memref.SubviewOp.infer_result_type(buffer.type, offsets, sizes, strides)
        return self.add(memref.SubviewOp.get(buffer, offsets, sizes, strides, type)).result

    @convert.register
    def _(self, op: tensor.ExtractSliceOp) -> Sequence[SSAValue]:
        return [self.subview(self.read(op.source), op)]

    @convert.register
    def _(self, op: tensor.InsertSliceOp) -> Sequence[SSAValue]:
        whole = self.destination(op.dest)
        if nest := _inserted_nest(op):
            self.add_nest(nest.op, [self.subview(whole, op)])
        else:
            self.add(CopyOp([self.read(op.source)], [self.subview(whole, op)], []))
        return [whole]

    @convert.register
    def _(self, op: LinalgStructuredOperation) -> Sequence[SSAValue]:
        if not op.results:
            outputs = [self.values[value] for value in op.outputs]
        elif reused := self.dying_input(Nest(op)):
            outputs = [self.read(reused)]
        else:
            outputs = [self.destination(value) for value in op.outputs]
        self.add_nest(op, outputs)
        return outputs[: len(op.results)]

    def add_nest(self, op: LinalgStructuredOperation, outputs: Sequence[SSAValue]) -> None:
        body = Region()
        op.body.clone_into(body, 0, self.values)
        for old, step in list(zip(op.body.walk(), body.walk())):
            if isinstance(old, _ELEMENT_READS):
                buffer, indices = self.read(old.operands[0]), step.operands[1:]
                read = (
                    memref.DimOp(buffer, indices[0])
                    if isinstance(old, tensor.DimOp)
                    else memref.LoadOp.get(buffer, indices)
                )
                read.location = old.location
                Rewriter.replace_op(step, read)
            elif _has_tensors(old):
                raise NetwrightError(f"cannot bufferize '{old.name}' in the body of a nest", where(old))
        operands = [*map(self.read, op.inputs), *outputs]
        new = type(op).create(operands=operands, properties=op.properties, attributes=op.attributes, regions=[body])
        self.add(new).location = op.location

    @convert.register
    def _(self, op: CallOp) -> Sequence[SSAValue]:
        kernel = self.library.kernels.get(op.callee.string_value())
        if kernel is None:
            if callee_of(op) is None and _has_tensors(op):
                raise NetwrightError(
                    f"cannot bufferize a call of {op.callee}, which has no body and is no library kernel"
                )
            call = CallOp(op.callee, list(map(self.contiguous, op.operands)), list(map(_buffer_type, op.result_types)))
            call.attributes.update(op.attributes)
            return self.add(call).results
        if ALLOCATES in op.attributes:
            call = self.library.call(
                kernel, list(map(self.read, op.operands)), list(map(_buffer_type, op.result_types))
            )
            call.attributes.update(op.attributes)
            return self.add(call).results
        first_output = len(op.operands) - len(op.results)
        inputs = [self.read(value) for value in op.operands[:first_output]]
        outputs = [self.destination(value) for value in op.operands[first_output:]]
        self.add(self.library.call(kernel, inputs + outputs)).attributes.update(op.attributes)
        return outputs

    @convert.register
    def _(self, op: tensor.ExtractOp) -> Sequence[SSAValue]:
        return self.add(memref.LoadOp.get(self.read(op.tensor), [self.values[i] for i in op.indices])).results

    @convert.register
    def _(self, op: tensor.InsertOp) -> Sequence[SSAValue]:
        whole = self.destination(op.dest)
        self.add(memref.StoreOp.get(self.values[op.scalar], whole, [self.values[i] for i in op.indices]))
        return [whole]

    @convert.register(scf.IfOp)
    @convert.register(scf.ForOp)
    @convert.register(scf.WhileOp)
    def _(self, op: Operation) -> Sequence[SSAValue]:
        operands = [self.destination(x) if isinstance(x.type, TensorType) else self.values[x] for x in op.operands]
        regions = [Region([_Bufferizer(b, self.library, self).block for b in region.blocks]) for region in op.regions]
        types = list(map(_buffer_type, op.result_types))
        new = type(op).create(operands=operands, result_types=types, attributes=op.attributes, regions=regions)
        return self.add(new).results

    @convert.register(ReturnOp)
    @convert.register(scf.YieldOp)
    @convert.register(scf.ConditionOp)
    def _(self, op: Operation) -> Sequence[SSAValue]:
        """Whoever gets these buffers may write them, so each is one of ours, and a different one."""
        results, returned = [], set()
        for value in op.operands:
            is_free = self.may_overwrite(value) and self.base(value) not in returned
            keeps = is_free or not isinstance(value.type, TensorType)
            results.append(self.read(value) if keeps else self.copy(self.read(value)))
            returned.add(self.base(value))
        self.add(type(op).create(operands=results))
        return []


def _bufferize(function: FuncOp, library: KernelDeclarations) -> None:
    if needs_lowering(function):
        raise NetwrightError("cannot bufferize a graph; run convert-nn-to-linalg first")
    if len(function.body.blocks) > 1:
        raise NetwrightError("cannot bufferize a function with branches")
    block = _Bufferizer(function.body.block, library).block
    function.body.erase_block(0)
    function.body.add_block(block)
    function.update_function_type()


@define_pass("bufferize")
class Bufferize(ModulePass):
    """Turn tensors into memrefs, writing in place where an operand is not needed again."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        ExpandTensorOps().apply(ctx, op)
        library = KernelDeclarations(op)
        for function in defined_functions(op):
            takes_tensors = any(isinstance(type, TensorType) for type in function.function_type.inputs)
            if takes_tensors or needs_lowering(function) or any(map(_has_tensors, function.walk())):
                with errors_in(function):
                    _bufferize(function, library)
        library.drop_unused()
