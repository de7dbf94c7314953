"""The ops of `stablehlo`, with the names that its specification gives to their parts."""

from xdsl.dialects.builtin import ArrayAttr, DenseIntOrFPElementsAttr, FloatAttr, SymbolRefAttr
from xdsl.ir import Attribute, Dialect
from xdsl.parser import Parser
from xdsl.traits import IsTerminator, Pure

from netwright.dialects.stablehlo import syntax
from netwright.dialects.stablehlo.attributes import (
    ConvLayouts,
    HloTokenType,
    dimension_numbers,
    keyword,
    listed,
    plain,
    verbatim,
)
from netwright.dialects.stablehlo.definition import (
    FLAG,
    IGNORED,
    INT,
    INTS,
    TEXT,
    HloOp,
    OneTypeOp,
    PairwiseOp,
    PartsOp,
    Property,
    SelectSyntax,
    choice,
    op_definer,
)
from netwright.ir.definition import register_dialect

DIRECTIONS, ORDERS = "EQ NE GE GT LE LT", "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED"

_ATTRIBUTES: list[type[Attribute]] = [
    Direction := keyword("stablehlo.comparison_direction", DIRECTIONS),
    Order := keyword("stablehlo.comparison_type", ORDERS),
    Precision := keyword("stablehlo.precision", "DEFAULT HIGH HIGHEST"),
    FftType := keyword("stablehlo.fft_type", "FFT IFFT RFFT IRFFT"),
    Transposition := keyword("stablehlo.transpose", "NO_TRANSPOSE TRANSPOSE ADJOINT"),
    RngAlgorithm := keyword("stablehlo.rng_algorithm", "DEFAULT THREE_FRY PHILOX"),
    Distribution := keyword("stablehlo.rng_distribution", "UNIFORM NORMAL"),
    DotAxes := dimension_numbers(
        "stablehlo.dot",
        "lhs_batching_dimensions rhs_batching_dimensions lhs_contracting_dimensions rhs_contracting_dimensions",
    ),
    GatherAxes := dimension_numbers(
        "stablehlo.gather",
        "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map",
        index_vector_dim=0,
    ),
    ScatterAxes := dimension_numbers(
        "stablehlo.scatter",
        "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims "
        "scatter_dims_to_operand_dims",
        index_vector_dim=0,
    ),
    DotAlgorithm := verbatim("stablehlo.dot_algorithm"),
    *(verbatim(f"stablehlo.{name}") for name in ("channel_handle", "output_operand_alias", "result_accuracy")),
    ConvLayouts,
    HloTokenType,
]
register_dialect(Dialect("stablehlo", [], _ATTRIBUTES))


def _parse_precisions(parser: Parser) -> Attribute:
    return ArrayAttr(
        parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: choice(Precision).parse(parser))
    )


_PRECISIONS = Property(ArrayAttr, _parse_precisions, lambda x: listed(plain(x))).optional
_ALGORITHM = Property(DotAlgorithm, lambda p: DotAlgorithm(DotAlgorithm.parse_parameter(p)), lambda x: f"<{x.data}>")
_WINDOW = {"window_dimensions": INTS, "window_strides": INTS.optional, "padding": INTS.optional}
_CONVOLUTION = {
    **dict.fromkeys(("window_strides", "lhs_dilation", "rhs_dilation", "window_reversal"), INTS.optional),
    "dimension_numbers": Property(ConvLayouts),
    "feature_group_count": INT,
    "batch_group_count": INT,
    "precision_config": _PRECISIONS,
}
_GATHER = {"dimension_numbers": Property(GatherAxes), "indices_are_sorted": FLAG}
_NORM = {"epsilon": Property(FloatAttr), "feature_index": INT}

define = op_definer("stablehlo", __name__)

# Element by element.
define("abs ceil convert count_leading_zeros floor imag negate not popcnt real sign", "operand", OneTypeOp)
define("round_nearest_afz round_nearest_even uniform_dequantize uniform_quantize", "operand", OneTypeOp)
define("cbrt cosine exponential exponential_minus_one log log_plus_one", "operand", OneTypeOp, result_accuracy=IGNORED)
define("logistic rsqrt sine sqrt tan tanh", "operand", OneTypeOp, result_accuracy=IGNORED)
define("bitcast_convert is_finite", "operand")
define("add and atan2 divide maximum minimum multiply or power remainder subtract xor", "lhs rhs", OneTypeOp)
define("shift_left shift_right_arithmetic shift_right_logical", "lhs rhs", OneTypeOp)
define("clamp", "min operand max", OneTypeOp)
define("select", "pred on_true on_false", SelectSyntax)
define("complex", "lhs rhs", PartsOp)
define(
    "compare",
    "lhs rhs",
    syntax.CompareSyntax,
    comparison_direction=choice(Direction),
    compare_type=choice(Order).optional,
)
define("reduce_precision", "operand", syntax.PrecisionSyntax, exponent_bits=INT, mantissa_bits=INT)
define("map", "*inputs", HloOp, regions="computation", dimensions=INTS)

# Sources and movement.
define("constant", "", syntax.ConstantSyntax, value=Property(DenseIntOrFPElementsAttr))
define("iota", "", OneTypeOp, iota_dimension=INT("dim"))
define("reshape", "operand")
define("broadcast", "operand", broadcast_sizes=INTS("sizes"))
define("broadcast_in_dim", "operand", broadcast_dimensions=INTS("dims"))
define("transpose", "operand", permutation=INTS("dims"))
define("reverse", "operand", OneTypeOp, dimensions=INTS("dims"))
define("concatenate", "*inputs", dimension=INT("dim"))
define("slice", "operand", syntax.SliceSyntax, start_indices=INTS, limit_indices=INTS, strides=INTS)
define(
    "pad",
    "operand padding_value",
    edge_padding_low=INTS("low"),
    edge_padding_high=INTS("high"),
    interior_padding=INTS("interior"),
)

# Positions from data.
define("dynamic_slice", "operand *start_indices", slice_sizes=INTS("sizes"))
define("dynamic_update_slice", "operand update *start_indices")
define("gather", "operand start_indices", HloOp, slice_sizes=INTS, **_GATHER)
define(
    "scatter",
    "*inputs_indices_and_updates",
    HloOp,
    results="*outputs",
    regions="update_computation",
    scatter_dimension_numbers=Property(ScatterAxes),
    indices_are_sorted=FLAG,
    unique_indices=FLAG,
)
define("sort", "*inputs", HloOp, results="*outputs", regions="comparator", dimension=INT.optional, is_stable=FLAG)

# Sizes from data.
define("get_dimension_size", "operand", dimension=INT("dim"))
define("set_dimension_size", "operand size", dimension=INT("dim"))
define("dynamic_iota", "output_shape", iota_dimension=INT("dim"))
define("dynamic_reshape", "operand output_shape")
define(
    "dynamic_broadcast_in_dim",
    "operand output_dimensions",
    broadcast_dimensions=INTS("dims"),
    known_expanding_dimensions=IGNORED,
    known_nonexpanding_dimensions=IGNORED,
)
define("real_dynamic_slice", "operand start_indices limit_indices strides")
define("dynamic_pad", "operand padding_value edge_padding_low edge_padding_high interior_padding")
define("dynamic_gather", "operand start_indices slice_sizes", HloOp, **_GATHER)
define("dynamic_conv", "lhs rhs padding", HloOp, **_CONVOLUTION)

# Products, reductions and other layers.
define("dot", "lhs rhs", precision_config=_PRECISIONS("precision"))
define(
    "dot_general",
    "lhs rhs",
    syntax.DotSyntax,
    dot_dimension_numbers=Property(DotAxes),
    precision_config=_PRECISIONS("precision"),
    algorithm=_ALGORITHM("algorithm").optional,
)
define("convolution", "lhs rhs", syntax.ConvolutionSyntax, padding=INTS.optional, **_CONVOLUTION)
define("reduce", "*inputs_and_init_values", syntax.ReduceSyntax, results="*outputs", regions="body", dimensions=INTS)
define(
    "reduce_window",
    "*inputs_and_init_values",
    HloOp,
    results="*outputs",
    regions="body",
    base_dilations=INTS.optional,
    window_dilations=INTS.optional,
    **_WINDOW,
)
define("select_and_scatter", "operand source init_value", HloOp, regions="select scatter", **_WINDOW)
define("batch_norm_inference", "operand scale offset mean variance", HloOp, **_NORM)
define("batch_norm_training", "operand scale offset", HloOp, results="output batch_mean batch_var", **_NORM)
define(
    "batch_norm_grad",
    "operand scale mean variance grad_output",
    HloOp,
    results="grad_operand grad_scale grad_offset",
    **_NORM,
)
define("cholesky", "a", OneTypeOp, lower=FLAG("lower"))
define(
    "triangular_solve", "a b", HloOp, left_side=FLAG, lower=FLAG, unit_diagonal=FLAG, transpose_a=choice(Transposition)
)
define("fft", "operand", fft_type=choice(FftType)("type"), fft_length=INTS("length"))
define(
    "rng_bit_generator", "initial_state", results="output_state output", rng_algorithm=choice(RngAlgorithm)("algorithm")
)
define("rng", "a b shape", traits=[], rng_distribution=choice(Distribution)("distribution"))

# Control and structure.
define("return", "*values", syntax.ReturnSyntax, results="", traits=[IsTerminator(), Pure()])
define("if", "pred", HloOp, results="*outputs", regions="true_branch false_branch")
define("case", "index", HloOp, results="*outputs", regions="*branches")
define("while", "*inputs", syntax.WhileSyntax, results="*outputs", regions="cond body")
define("tuple", "*values", PartsOp)
define("get_tuple_element", "operand", syntax.ElementSyntax, index=INT)
define("optimization_barrier", "*inputs", PairwiseOp, results="*outputs")
define("after_all create_token", "*inputs", OneTypeOp)
define(
    "composite",
    "*inputs",
    syntax.CompositeSyntax,
    results="*outputs",
    traits=[],
    name=TEXT,
    decomposition=Property(SymbolRefAttr),
    composite_attributes=IGNORED,
    version=IGNORED,
)
define(
    "custom_call",
    "*inputs",
    syntax.CustomCallSyntax,
    results="*outputs",
    traits=[],
    call_target_name=TEXT,
    has_side_effect=FLAG,
    called_computations=Property(ArrayAttr[SymbolRefAttr]).optional,
    **dict.fromkeys(("api_version", "backend_config", "operand_layouts", "result_layouts"), IGNORED),
    output_operand_aliases=IGNORED,
)

# Between devices, and to the host.
define("partition_id replica_id", "", OneTypeOp)
define(
    "all_gather all_reduce all_to_all collective_broadcast collective_permute reduce_scatter infeed outfeed recv send",
    "*inputs",
    HloOp,
    results="*outputs",
    regions="*computation",
    traits=[],
    **dict.fromkeys(("all_gather_dim", "scatter_dimension", "split_dimension", "concat_dimension"), IGNORED),
    **dict.fromkeys(("split_count", "replica_groups", "source_target_pairs", "use_global_device_ids"), IGNORED),
    **dict.fromkeys(("channel_handle", "is_host_transfer", "infeed_config", "outfeed_config", "layout"), IGNORED),
)
