"""A linalg op as native code sees it: its operands may be packed, and it may be beyond what we can compile."""

from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects import arith
from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, IndexType, MemRefType
from xdsl.ir import SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineConstantExpr, AffineDimExpr, AffineMap

from netwright.loops.native.supported_ops import ELEMENT_TYPES, NARROW_FLOATS, is_compilable
from netwright.loops.nests import Access, Nest, Subscript, buffer_of, element_type_of, read_subscript


@dataclass(frozen=True)
class Packed(Access):
    """The access x[n floordiv width, ..., n mod width], in panels of `width` columns. Its subscripts: (0, ..., n)."""

    width: int

    def indexing_map(self, loop_count: int) -> AffineMapAttr:
        *middle, column = (subscript.to_affine() for subscript in self.subscripts[1:])
        return AffineMapAttr(AffineMap(loop_count, 0, (column // self.width, *middle, column % self.width)))


class NativeNest(Nest):
    def read(self, value: SSAValue, indexing: AffineMapAttr) -> Access:
        match indexing.data.results:
            case [
                AffineBinaryOpExpr(AffineBinaryOpKind.FloorDiv, AffineDimExpr() as n, AffineConstantExpr(width)),
                *middle,
                last,
            ] if width > 0 and last == n % width:
                return Packed(value, (Subscript(), *map(read_subscript, (*middle, n))), width)
        return super().read(value, indexing)

    def sizing_accesses(self) -> list[Access]:
        """The last axis of a packed operand is shorter than its loop."""
        return [Access(x.value, x.subscripts[:-1]) if isinstance(x, Packed) else x for x in self.accesses]

    def redirect(self, old: Access, new: Access) -> None:
        """Replace the first access `old` in the op by `new`. This object is stale afterwards."""
        index, maps = self.accesses.index(old), list(self.op.get_indexing_maps())
        maps[index] = new.indexing_map(len(self.loops))
        self.op.operands[index], self.op.properties["indexing_maps"] = new.value, ArrayAttr(maps)

    @cached_property
    def right_side(self) -> list[Access]:
        """Of a sum of products, the inputs that run along the output's last axis, if they are all one buffer."""
        if self.accumulation is None or not isinstance(self.accumulation[0], arith.AddfOp | arith.AddiOp):
            return []
        column = self.moving_loops(self.outputs[0])[-1:]
        reads = [x for x in self.inputs if {*column} & {*x.loops}]
        is_product = self.factors or (len(reads) < len(self.inputs) and self.outputs[0].is_permutation)
        return reads if is_product and len({x.value for x in reads}) == 1 else []

    @property
    def captures(self) -> list[SSAValue]:
        """The values from outside that the body reads."""
        operands = (operand for op in self.body.ops for operand in op.operands)
        return [x for x in dict.fromkeys(operands) if self.body not in (x.owner, x.owner.parent)]

    @property
    def can_be_compiled(self) -> bool:
        """If not, the op runs on NumPy, wherever it is placed."""
        if len(self.outputs) != 1 or self.op.results or not all(map(is_compilable, self.body.ops)):
            return False
        (output,), buffers = self.outputs, [x for x in self.op.operands if isinstance(x.type, MemRefType)]
        scalars = [*self.captures, *(x for x in self.op.inputs if x not in buffers)]
        overlapping = [read for read in self.inputs if buffer_of(read.value) is buffer_of(output.value)]
        return (
            all(element_type_of(x) in ELEMENT_TYPES for x in buffers)
            and all(isinstance(x.type, IndexType) or isinstance(x.owner, arith.ConstantOp) for x in scalars)
            and output.is_direct
            and {*self.loops} - self.unit_loops - {*self.reductions} == {*self.moving_loops(output)}
            and all(read == output and not self.reductions for read in overlapping)
            and (
                not self.reductions
                or (self.accumulation is not None and element_type_of(output.value) not in NARROW_FLOATS)
            )
        )
