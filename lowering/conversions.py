"""The same tensor in other precisions and layouts. Each form of a value is made once."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.effects import is_dead
from netwright.ir.op import Value, detached_ops
from netwright.ir.placement import set_place
from netwright.ir.types import element_type, spec_of
from netwright.ir.values import as_value
from netwright.rewrite.folding import release_constant
from netwright.runtime.arrays import DType, is_float, is_integer
from netwright.runtime.places import Place
from netwright.support.errors import NetwrightError

PRODUCTS = (nn.MatMulOp, nn.FcOp, nn.ConvOp)
_KEEP_INTEGERS = (*PRODUCTS, nn.AddOp, nn.SubOp, nn.ReshapeOp, nn.TransposeOp, nn.BroadcastOp, nn.SliceOp, nn.PadOp)


@dataclass(frozen=True)
class Form:
    dtype: DType
    perm: tuple[int, ...]
    """Axis i of the form is axis `perm[i]` of the value. A longer one first adds leading axes of size 1."""

    @staticmethod
    def plain(value: SSAValue) -> "Form":
        return Form(spec_of(value).dtype, tuple(range(spec_of(value).rank)))


def overflow(value: SSAValue, dtype: DType) -> str | None:
    """Why `value`, if it is a constant, cannot be converted to `dtype`."""
    array = nn.constant_array(value)
    if array is None or array.dtype == dtype or not is_float(array.dtype):
        return None
    with np.errstate(over="ignore"):
        fits = np.isfinite(np.abs(array).max(initial=0, where=np.isfinite(array)).astype(dtype))
    return None if fits else f"a weight has values that are too large for {element_type(dtype)}"


def computes_on_integers(op: Operation, depth: int = 6) -> bool:
    """A quantised model multiplies its codes exactly in f32, and a narrower float would round the sums or overflow.

    We look for casts from integers that nothing has scaled, no more than `depth` ops back.
    """

    def holds_integers(value: SSAValue) -> bool:
        if isinstance(source := value.owner, nn.CastOp):
            return is_integer(spec_of(source.x).dtype)
        return depth > 0 and isinstance(source, _KEEP_INTEGERS) and computes_on_integers(source, depth - 1)

    def is_whole(value: SSAValue) -> bool:
        array = nn.constant_array(value)
        return holds_integers(value) if array is None else bool((np.rint(array) == array).all())

    factors = op.operands[:2] if isinstance(op, PRODUCTS) else ()
    return any(map(holds_integers, factors or op.operands)) and all(map(is_whole, factors))


class Forms:
    def __init__(self, placed: bool = True) -> None:
        self._place = Place() if placed else None
        self._known: defaultdict[SSAValue, dict[Form, SSAValue]] = defaultdict(dict)
        self._made_as: dict[SSAValue, Form] = {}
        self._may_be_unused: list[Operation] = []

    def made_as(self, value: SSAValue) -> Form:
        """The form in which a kernel computed `value`."""
        return self._made_as.get(value) or Form.plain(value)

    def get(self, value: SSAValue, form: Form) -> SSAValue:
        if form == Form.plain(value):
            return value
        known = self._known[value]
        if form not in known:
            made_as = self.made_as(value)
            # Where only the precision differs, going by the plain form would transpose twice.
            source, perm = (
                (known[made_as], None) if made_as in known and made_as.perm == form.perm else (value, form.perm)
            )
            known[form] = self._convert(source, form.dtype, perm)
        return known[form]

    def restore(self, computed: SSAValue, form: Form, dtype: DType) -> SSAValue:
        """The plain value, in `dtype`, of which `computed` is `form`."""
        value = self._convert(computed, dtype, tuple(map(int, np.argsort(form.perm))))
        if value is not computed:
            self._known[value][form], self._made_as[value] = computed, form
        return value

    def erase_unused(self) -> None:
        for conversion in reversed(dict.fromkeys(self._may_be_unused)):
            if is_dead(conversion):
                Rewriter.erase_op(conversion)

    def _convert(self, value: SSAValue, dtype: DType, perm: tuple[int, ...] | None) -> SSAValue:
        spec, array = spec_of(value), nn.constant_array(value)
        perm = perm or tuple(range(spec.rank))
        shape = (1,) * (len(perm) - spec.rank) + spec.shape
        converted: Value
        if array is not None:
            if reason := overflow(value, dtype):
                raise NetwrightError(reason)
            sizes = spec.with_shape(shape).static_shape
            converted = nn.constant(array.astype(dtype, copy=False).reshape(sizes).transpose(perm))
            if dtype == spec.dtype:
                release_constant(value, converted, lambda array: array.reshape(sizes).transpose(perm))
        else:
            converted = Term(value).reshape(*shape).transpose(*perm).cast(dtype)

        # Right after the definition, a conversion is visible to every user of the value.
        owner, ops = value.owner, detached_ops([converted])
        for op in ops:
            op.location = UnknownLoc() if isinstance(owner, Block) else owner.location
            set_place(op, None if isinstance(op, nn.ConstantOp) else self._place)
        Rewriter.insert_op(ops, InsertPoint.at_start(owner) if isinstance(owner, Block) else InsertPoint.after(owner))
        self._may_be_unused += [owner, *ops] if isinstance(owner, nn.ConstantOp) else ops
        return as_value(converted)
