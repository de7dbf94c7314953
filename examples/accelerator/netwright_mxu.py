"""A Netwright plugin that runs matrix products and convolutions on a simulated matrix unit, the place `mxu`.

`partition` moves them into functions, `convert-nn-to-mxu` writes those in the unit's dialect, and `generate` makes a
program of each.
"""

from math import prod

import mxu_simulator
import numpy as np
from xdsl.dialects.builtin import IntegerAttr, TensorType, i64
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition, operand_def, result_def, var_operand_def

from netwright.extend import (
    Executable,
    Flag,
    Int,
    Ints,
    PatternPass,
    PureOp,
    Target,
    TensorOp,
    broadcast_shapes,
    define_op,
    define_pass,
    define_target,
    ensure,
    library_kernel,
    nn,
    operand,
    pattern,
    producer,
    require,
    require_size,
    spec_of,
    target_of,
)


@irdl_attr_definition
class TilesType(ParametrizedAttribute, TypeAttribute):
    """A tensor as matrices that are cut into tiles. Its first axes count the matrices, and its last their columns."""

    name = "mxu.tiles"
    tensor: TensorType
    batch_axes: IntegerAttr

    @staticmethod
    def of(spec, batch):
        require(spec.dtype == np.float16, "tiles hold f16")
        require(0 <= batch < spec.rank, f"a tensor of rank {spec.rank} cannot have {batch} batch axes")
        return TilesType(spec.type, IntegerAttr(batch, i64))

    @property
    def axes(self):
        """The sizes of the batch axes, those of the rows, and the number of columns."""
        shape, batch = spec_of(self.tensor).shape, self.batch_axes.value.data
        return shape[:batch], shape[batch:-1], shape[-1]


MXU = Dialect("mxu", [], [TilesType])


@define_op("mxu.pack")
class PackOp(PureOp):
    """Cut `x` into tiles."""

    x = operand()
    batch = Int(default=0)
    result = result_def(TilesType)

    def infer(self, x):
        return TilesType.of(x, self.batch)

    def evaluate(self, x):
        return x


@define_op("mxu.unpack")
class UnpackOp(TensorOp):
    """Join tiles into a tensor."""

    tiles = operand_def(TilesType)

    def infer(self, tiles):
        return tiles.tensor

    def evaluate(self, tiles):
        return tiles


@define_op("mxu.unfold")
class UnfoldOp(PureOp):
    """Pack an NHWC image with a row for each position of a window, which makes a convolution a product."""

    x = operand()
    taps, strides, pads = Ints(), Ints(), Ints()
    result = result_def(TilesType)

    def infer(self, x):
        require((x.rank, *map(len, (self.taps, self.strides, self.pads))) == (4, 2, 2, 4), "a window has two axes")
        require(min(self.taps + self.strides) > 0, "taps and strides must be positive")
        counts = [(x.shape[1 + i] + sum(self.pads[i::2]) - self.taps[i]) // self.strides[i] + 1 for i in (0, 1)]
        return TilesType.of(x.with_shape((x.shape[0], *counts, prod(self.taps) * x.shape[3])), batch=0)

    def evaluate(self, x):
        return mxu_simulator.windows(x, **self.params)


@define_op("mxu.matmul")
class MatMulOp(PureOp):
    """lhs @ rhs + addends, summed in f32, and perhaps a ReLU. An addend has the result's shape, or is one row."""

    lhs = operand_def(TilesType)
    rhs = operand_def(TilesType)
    addends = var_operand_def(TilesType)
    relu = Flag(default=False)
    block = Int()
    result = result_def(TilesType)

    def infer(self, lhs, rhs, *addends):
        (batch, rows, k), (other_batch, depth, columns) = lhs.axes, rhs.axes
        require_size(k, prod(depth), f"lhs has {k} columns, but rhs has {prod(depth)} rows")
        require(self.block > 0, "the block must be positive")
        batch = broadcast_shapes(batch, other_batch)
        return TilesType.of(spec_of(lhs.tensor).with_shape((*batch, *rows, columns)), len(batch))

    def evaluate(self, lhs, rhs, *addends):
        (batch, rows, k), (other_batch, _, columns) = self.lhs.type.axes, self.rhs.type.axes
        y = lhs.reshape(*batch, prod(rows), k).astype("f") @ rhs.reshape(*other_batch, k, columns).astype("f")
        y = sum(addends, y.reshape(*y.shape[:-2], *rows, columns))
        return (np.maximum(y, 0) if self.relu else y).astype(np.float16)


@define_target("mxu")
class MatrixUnit(Target):
    ops = (nn.MatMulOp, nn.FcOp, nn.ConvOp)
    element_types = ("f32", "f16")
    precision = "f16"
    layout = "nhwc"
    tolerance = 1e-2
    graph_passes = "convert-nn-to-mxu"

    def check(self, op):
        if isinstance(op, nn.FcOp | nn.ConvOp):
            ensure(op.activation in ("none", "relu"), f"the unit has no {op.activation}")
        if isinstance(op, nn.FcOp):
            ensure(op.in_num_col_dims == spec_of(op.x).rank - 1, "the unit sums over one axis")
        if isinstance(op, nn.ConvOp):
            ensure(len(op.windows) == 2, "the unit slides over two axes")
            ensure(op.groups == 1 and set(op.dilations) <= {1}, "the unit has no groups or dilations")
            ensure(all(isinstance(size, int) for size in (*op.pads, *op.nchw_shape(1)[2:])), "the window varies")

    def generate(self, function):
        *ops, end = function.body.ops
        weights = [op for op in ops if isinstance(op, nn.ConstantOp)]
        steps = [op for op in ops if not isinstance(op, nn.ConstantOp)]
        values = [*function.args, *(op.results[0] for op in weights + steps)]
        registers = {value: f"r{number}" for number, value in enumerate(values)}

        def line(op):
            require(op.dialect_name() == "mxu", f"the unit has no instruction for '{op.name}'")
            options = (f"{key}={value}".replace(" ", "") for key, value in op.params.items())
            operands = map(registers.get, op.operands)
            return " ".join([registers[op.results[0]], "=", op.name.removeprefix("mxu."), *operands, *options])

        program = (*map(line, steps), " ".join(["return", *map(registers.get, end.operands)]))
        return Executable(mxu_launch, [nn.constant_array(op) for op in weights], {"program": program})


@library_kernel
def mxu_launch(*arrays, program):
    return mxu_simulator.UNIT.run(program, arrays)


@pattern
def tiles_stay_tiles(pack: PackOp):
    tiles = producer(pack.x, UnpackOp).tiles
    ensure(tiles.type == pack.result.type, "the tiles have other batch axes")
    return tiles


@define_pass("convert-nn-to-mxu")
class ConvertNnToMxu(PatternPass):
    """Write the products that are placed on `mxu` in its own dialect."""

    block: int = 4
    """Blocks of this many tiles by this many are summed at once. Larger ones load less, and fill the scratchpad."""

    def patterns(self):
        @pattern
        def product_is_tiled(op: nn.MatMulOp):
            ensure(target_of(op) == "mxu", "the op is not on the unit")
            is_batched = spec_of(op.rhs).rank > 2
            lhs, rhs = (PackOp(x, batch=spec_of(x).rank - 2 if is_batched else 0) for x in op.operands)
            return UnpackOp(MatMulOp(lhs, rhs, block=self.block))

        @pattern
        def layer_is_a_product(op: nn.FcOp | nn.ConvOp):
            ensure(target_of(op) == "mxu", "the op is not on the unit")
            rows = unfolded(op) if isinstance(op, nn.ConvOp) else PackOp(op.x)
            weights = map(PackOp, op.operands[1:])
            return UnpackOp(MatMulOp(rows, *weights, relu=op.activation == "relu", block=self.block))

        return [product_is_tiled, layer_is_a_product, tiles_stay_tiles]


def unfolded(conv):
    return UnfoldOp(conv.x, taps=conv.nchw_shape(1)[2:], strides=conv.strides or (1, 1), pads=conv.pads or (0,) * 4)
