"""Types, a property and a region of a plugin's own."""

import numpy as np
from xdsl.dialects.builtin import IntegerAttr, TensorType
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    region_def,
    result_def,
    traits_def,
)
from xdsl.traits import IsolatedFromAbove

from netwright import extend as x


@irdl_attr_definition
class CacheType(ParametrizedAttribute, TypeAttribute):
    """Any number of rows."""

    name = "kv.cache"


@x.type_conversion
def cache_is_its_rows(type: CacheType):
    return x.TensorSpec(np.dtype("float32"), (x.symbol("length"), 2))


@irdl_attr_definition
class PairType(ParametrizedAttribute, TypeAttribute):
    """Two tensors of one type. It has no conversion."""

    name = "kv.pair"
    each: TensorType


@x.define_op("kv.append")
class AppendOp(x.PureOp):
    cache = operand_def(CacheType)
    rows = x.operand()
    result = result_def(CacheType)

    def infer(self, cache, rows):
        return cache

    def evaluate(self, cache, rows):
        return np.concatenate([cache, rows])


@x.lowering
def append_by_copies(b, op: AppendOp, cache, rows):
    both = b.empty(rows.spec.with_shape([cache.shape[0] + rows.shape[0], 2]))
    return b.place(rows, b.place(cache, both, [0, 0]), [cache.shape[0], 0])


@x.onnx_export
def append_is_a_concat(writer, op: AppendOp):
    return writer.node("Concat", op.cache, op.rows, axis=0)


@x.gradient
def append_back(op: AppendOp, dy, cache, rows):
    length = dy.shape[0] - rows.shape[0]
    return dy.slice(0, 0, length), dy.slice(0, length, rows.shape[0])


@x.define_op("kv.read")
class ReadOp(x.TensorOp):
    cache = operand_def(CacheType)
    length = x.NewSizes()
    by = opt_prop_def(IntegerAttr)

    @property
    def factor(self):
        return self.by.value.data if self.by else 1

    def infer(self, cache):
        return x.TensorSpec(np.dtype("float32"), (*self.length, 2))

    def evaluate(self, cache):
        return cache * self.factor


@x.lowering
def read_by_loops(b, op: ReadOp, cache):
    return b.compute(loops := b.loops(cache.shape), b.elements(loops, cache)[0] * op.factor)


@x.onnx_export
def read_is_a_product(writer, op: ReadOp):
    return writer.node("Mul", op.cache, x.nn.constant(np.float32(op.factor)))


@x.gradient
def read_back(op: ReadOp, dy, cache):
    return dy * op.factor


@irdl_op_definition
class PackOp(IRDLOperation):
    name = "kv.pack"
    first, second = operand_def(TensorType), operand_def(TensorType)
    result = result_def(PairType)


@irdl_op_definition
class SecondOp(IRDLOperation):
    name = "kv.second"
    pair = operand_def(PairType)
    result = result_def(TensorType)


@x.meaning
def pack(op: PackOp, first, second):
    return first, second


@x.meaning
def second(op: SecondOp, pair):
    return pair[1]


@x.lowering
def as_the_meaning(b, op: PackOp | SecondOp, *operands):
    return (pack if isinstance(op, PackOp) else second)(op, *operands)


@irdl_op_definition
class EndOp(x.TerminatorOp):
    name = "kv.end"


@irdl_op_definition
class TwiceOp(IRDLOperation):
    name = "kv.twice"
    start = operand_def(TensorType)
    result = result_def(TensorType)
    body = region_def()
    traits = traits_def(IsolatedFromAbove())


@x.region_meaning
def run_twice(op: TwiceOp, run, start):
    return run(op.body, *run(op.body, start))


@x.lowering
def unrolled(b, op: TwiceOp, start):
    return b.lower_block(op.body.block, b.lower_block(op.body.block, [start]))


@x.gradient
def twice_back(op: TwiceOp, dy, start):
    (middle,), first = x.pullback(op.body, start)
    _, second = x.pullback(op.body, middle)
    return first(*second(dy))


KV = Dialect("kv", [PackOp, SecondOp, EndOp, TwiceOp], [CacheType, PairType])
