"""The import rules of resizing, recurrent, normalising, sampling and signal layers, against ONNX Runtime."""

import numpy as np
import pytest

import netwright as nw
from netwright.runtime.samples import random_inputs
from netwright.testing import assert_close
from tests.formats.import_cases import IMAGE, Cases, check, each
from tests.helpers import BACKENDS, normal, onnx_model

LARGER = ((4, 5), (10, 7))
CASES = Cases(opset=19)
case = CASES.add


def resize(mode, transform, operands, more=""):
    return f'Resize<mode="{mode}", coordinate_transformation_mode="{transform}"{more}>(x, {operands})'


# Resizing.
TRANSFORMS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
UP, MIXED = [1.0, 1.0, 2.0, 3.0], [1.0, 1.0, 0.7, 1.5]
for mode, transforms in (("nearest", TRANSFORMS), ("linear", TRANSFORMS[1:2]), ("cubic", TRANSFORMS[:1])):
    case(IMAGE, *each(resize(mode, transform, '"", s') for transform in transforms), sizes=LARGER, s=MIXED)
case(IMAGE, *each(resize("linear", transform, '"", "", s') for transform in TRANSFORMS[2:4]), s=[2, 4, 1, 8])
ROUNDINGS = [f', nearest_mode="{mode}"' for mode in ("floor", "ceil", "round_prefer_ceil", "round_prefer_floor")]
case("int32[2,4,N,M] x", *each(resize("nearest", "asymmetric", '"", s', more) for more in ROUNDINGS), s=UP)
case(IMAGE, "y = " + resize("nearest", "tf_half_pixel_for_nn", "r, s"), opset=11, r=np.zeros(0, np.float32), s=UP)
ANTIALIAS = [("linear", ", antialias=1"), ("cubic", ", antialias=1, exclude_outside=1, cubic_coeff_a=-0.5")]
case(IMAGE, *each(resize(m, "half_pixel", '"", "", s', more) for m, more in ANTIALIAS), sizes=LARGER, s=[2, 4, 3, 6])
case(IMAGE + ", float[2,4,M,N] like", "s = Shape(like) y = " + resize("linear", "half_pixel", '"", "", s'))
CROP = resize("linear", "tf_crop_and_resize", 'r, "", s', ", axes=[2, 3], extrapolation_value=7.0")
case(IMAGE, f"y = {CROP}", sizes=LARGER, r=[0.25, -0.3, 1.0, 1.2], s=[3, 4])
case(IMAGE, 'y = Upsample<mode="linear", scales=[1.0, 1.0, 2.0, 1.5]>(x)', opset=7)
case(IMAGE, "y = Upsample(x, s)", opset=9, s=UP)
for mode in ("nearest", "linear"):
    case(IMAGE, f'y = Resize<mode="{mode}">(x, s)', opset=10, sizes=LARGER, s=MIXED)

# Transposed convolution, and other layers that work on blocks.
for attributes in (
    "strides=[2, 3], pads=[1, 0, 0, 1], output_padding=[1, 2]",
    "strides=[2, 1], dilations=[3, 2]",
    'strides=[2, 2], auto_pad="SAME_UPPER"',
    'strides=[2, 1], auto_pad="SAME_LOWER"',
):
    case(IMAGE, f"y = ConvTranspose<group=2, {attributes}>(x, w, b)", w=normal(4, 3, 3, 2), b=normal(6))
case("float[M,2,N] x", "y = ConvTranspose<strides=[3], output_shape=[9]>(x, w)", opset=7,
     sizes=((3, 1), (4, 2)), w=normal(2, 3, 4))  # fmt: skip
case("float[1,2,N,2,M] x", "y = ConvTranspose<strides=[2, 2, 2]>(x, w)", w=normal(2, 1, 2, 1, 3))
case("float[N,12,12] x", "y = Col2Im<strides=[2, 1], dilations=[1, 2], pads=[1, 0, 0, 1]>(x, s, k)", s=[7, 5], k=[3, 2])
for opset, mode in ((7, ""), (13, ', mode="CRD"')):
    case(IMAGE, f"y = DepthToSpace<blocksize=2{mode}>(x) z = SpaceToDepth<blocksize=2>(y)", "y, z", opset)

# Pooling.
WINDOW = "kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1]"
for more in ("ceil_mode=1", "dilations=[1, 2], storage_order=1"):
    case(IMAGE, f"r = Relu(x) y, i = MaxPool<{WINDOW}, {more}>(r)", "y, i", sizes=LARGER)
case(IMAGE, f"p, i = MaxPool<{WINDOW}>(x) s = Shape(x) y = MaxUnpool<{WINDOW}>(p, i, s)", sizes=LARGER)
LP_POOLS = [f"LpPool<{WINDOW}, p=3, ceil_mode=1>(x)", 'LpPool<kernel_shape=[2, 2], auto_pad="SAME_LOWER">(x)']
case(IMAGE, *each([*LP_POOLS, "GlobalLpPool(x)", "GlobalLpPool<p=1>(x)"]), sizes=LARGER)

# Normalisation.
PER_CHANNEL = {"a": normal(4), "b": normal(4, seed=1)}
NORMS = ["InstanceNormalization(x, a, b)", "LRN<size=3, alpha=0.5>(x)", "LpNormalization<axis=1, p=1>(x)"]
case(IMAGE, *each([*NORMS, "LpNormalization(x)"]), opset=7, **PER_CHANNEL)
case(IMAGE, "y = GroupNormalization<num_groups=2>(x, a, b)", opset=21, **PER_CHANNEL)
case(
    IMAGE,
    "v = Abs(a) y, m, s = BatchNormalization<training_mode=1>(x, a, b, b, v)",
    "y, m, s",
    sizes=LARGER,
    **PER_CHANNEL,
)
REGIONS = [[0, 0.3, 0.5, 6, 9], [1, -3, 2, 1, 3], [1, 20, 20, 30, 30], [0, -4100, -3, 9000, 4]]
case("float[2,2,N,M] x", "y = MaxRoiPool<pooled_shape=[2, 3], spatial_scale=0.5>(x, r)", r=REGIONS)
case("float[2,2,4,5] x", "y = RoiAlign<output_width=2>(x, r, i)", r=np.float32(REGIONS)[:, 1:], i=[0, 1, 1, 0])
case("float[1,300,4] b, float[1,2,300] s", "y = NonMaxSuppression(b, s, k, t)", k=[150], t=[0.4])
for corners in (0, 1):
    case(
        "double[N,2,3] t",
        f"n = Shape<end=1>(t) s = Concat<axis=0>(n, s3) y = AffineGrid<align_corners={corners}>(t, s)",
        opset=20,
        s3=[1, 1, 7],
    )
case("float[N,6,2] x", "y = STFT(x, step, , length)", step=2, length=4)
case("float[N,3] x", "y = Compress<axis=1>(x, chosen)", chosen=[True, False, True, True])
case("float[N,3] x", "y = GatherND(x, empty)", empty=np.zeros((2, 0), np.int64))
case("float[N,1] x", "y = Squeeze(x, twice)", twice=[1, -1])
LEGACY = [
    "Affine<alpha=2.0, beta=0.5>(x)",
    "Scale<scale=3.0>(x)",
    "ScaledTanh<alpha=2.0, beta=0.5>(x)",
    "ParametricSoftplus<alpha=2.0, beta=0.5>(x)",
    "ThresholdedRelu<alpha=0.5>(x)",
    "ImageScaler<scale=0.5, bias=[1.0, 2.0]>(x)",
    "Crop<border=[1, 0, 2, 1]>(x)",
    "Crop<border=[1, 2, 0, 0], scale=[1, 3]>(x)",
    "DynamicSlice(x, one, three, three)",
    "MeanVarianceNormalization(x)",
    "MeanVarianceNormalization<across_channels=1, normalize_variance=0>(x)",
]
case("float[N,2,4,5] x", *each(LEGACY), opset=8, one=[1], three=[3])
case("float[N,M,4] x, float[4] g", "y, inverse = SimplifiedLayerNormalization(x, g)", "y, inverse")
SAVING = "v = Abs(a) y, m, s, saved, inverse = BatchNormalization(x, a, a, a, v)"
case("float[N,2,3] x", SAVING, "y, m, s, saved, inverse", opset=9, a=normal(2))
case("float[N,2,3] x", "v = Abs(a) y = BatchNormalization<spatial=0>(x, a, a, a, v)", opset=7, a=normal(2, 3))

# Recurrent layers.
for op, gates, attributes in (
    ("RNN", 1, 'activations=["LeakyRelu", "Softsign"], activation_alpha=[0.3]'),
    ("GRU", 3, "clip=0.8"),
    ("GRU", 3, "linear_before_reset=1"),
    ("LSTM", 4, "clip=0.8"),
    ("LSTM", 4, 'input_forget=1, activations=["HardSigmoid", "Elu", "Softplus", "Sigmoid", "ScaledTanh", "Affine"], '
     "activation_alpha=[0.3, 0.9, 1.2, 0.5], activation_beta=[0.4, 0.7, 0.1]"),
):  # fmt: skip
    weights = {"w": normal(2, gates * 2, 3), "r": normal(2, gates * 2, 2), "b": normal(2, gates * 4), "p": normal(2, 6)}
    outputs, more = ("y, yh, yc", ", c, p") if op == "LSTM" else ("y, yh", "")
    nodes = f'{outputs} = {op}<hidden_size=2, direction="bidirectional", {attributes}>(x, w, r, b, n, h{more})'
    inputs = "float[N,3,3] x, int32[3] n, float[2,3,2] h, float[2,3,2] c"
    case(inputs, nodes, outputs, sizes=LARGER, feed={"n": [4, 0, 2]}, **weights)
WEIGHTS = {"w": normal(1, 8, 3), "r": normal(1, 8, 2)}
case("float[N,M,3] x", '"", y = LSTM<hidden_size=2, direction="reverse">(x, w, r)', opset=7, **WEIGHTS)

# Sampling.
for mode, padding, align in (
    ("bilinear", "zeros", 0),
    ("bilinear", "reflection", 1),
    ("nearest", "border", 1),
    ("bicubic", "reflection", 0),
):
    call = f'GridSample<mode="{mode}", padding_mode="{padding}", align_corners={align}>(x, g)'
    case(IMAGE + ", float[2,M,3,2] g", f"y = {call}", opset=16, sizes=LARGER)
BOXES = {"r": [[0.5, 1.0, 7.0, 9.5], [-4.0, 2.0, 30.0, 2.2], [3.0, 3.0, 3.0, 3.0]], "i": [1, 0, 1]}
ROI = "output_height=2, output_width=3, spatial_scale=0.5"
for opset in (10, 16):
    case(IMAGE, *each(f"RoiAlign<{ROI}, sampling_ratio={n}>(x, r, i)" for n in (0, 2)), opset, LARGER, **BOXES)
case(IMAGE + ", float[2,24,N,M] o, float[2,12,N,M] m",
     "y = DeformConv<group=2, offset_group=2, pads=[1, 2, 1, 0], dilations=[1, 2]>(x, w, o, b, m)",
     w=normal(6, 2, 3, 2), b=normal(6))  # fmt: skip

# Signals.
case("float[N,M,2] x", *each(["DFT(x)", "DFT<inverse=1, axis=0>(x)", "DFT(x, n)"]), opset=17, n=4)
case("float[N,M,1] x", *each(["DFT<onesided=1>(x)", "DFT<onesided=1>(x, n, a)"]), opset=20, n=3, a=0)
case("float[N,M,2] x", *each(f"DFT<onesided=1, inverse=1>(x{n})" for n in ("", ", n")), opset=20, sizes=LARGER, n=13)
case("float[M,N] x", "y = STFT(x, s, w)", sizes=LARGER, s=2, w=normal(4))
case("float[M,N,1] x", *each(["STFT(x, s, w)", 'STFT<onesided=0>(x, s, "", n)']), sizes=LARGER, s=2, w=normal(4), n=3)
case("float f", "y = MelWeightMatrix(b, n, r, f, h)", feed={"f": 20}, b=40, n=400, r=16000, h=7600.0)


@pytest.mark.parametrize(("model", "sizes", "feed"), CASES)
def test_rule(model, sizes, feed):
    check(model, sizes, feed)


def test_inverse_of_a_one_sided_spectrum_ignores_surplus_bins():
    x, model = normal(2, 9, 2), onnx_model("float[N,M,2] x", "y = DFT<onesided=1, inverse=1>(x, n)", opset=20, n=7)
    assert_close(nw.compile(model).run({"x": x})["y"], np.fft.irfft(x[..., 0] + 1j * x[..., 1], 7)[..., None])


def test_old_group_normalization_has_parameters_for_each_group():
    x, a = normal(2, 4, 3), normal(2)
    old, new = (
        nw.compile(onnx_model("float[N,4,M] x", "y = GroupNormalization<num_groups=2>(x, a, a)", opset=opset, a=scale))
        for opset, scale in ((18, a), (21, a.repeat(2)))
    )
    assert_close(old.run({"x": x})["y"], new.run({"x": x})["y"], "y")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("inputs", "nodes", "constants"),
    [
        ("float[1,N,2] x", "y = ConvTranspose<group=2>(x, w)", {"w": normal(2, 1, 2)}),
        ("float[1,N,2] x", "y = InstanceNormalization(x, a, a)", {"a": normal(1)}),
        ("float[1,1,N,2] x", "y = SpaceToDepth<blocksize=2>(x)", {}),
        ("float[N,1,3] x", "y = LSTM<hidden_size=2>(x, w, r, , n)", WEIGHTS | {"n": np.array([4], np.int32)}),
        ("float[1,1,N] x", "y = MaxUnpool<kernel_shape=[2]>(x, i)", {"i": [[[0, 1, 4]]]}),
        ("float[N,1,2,2] x", "y = RoiAlign(x, r, i)", {"r": normal(1, 4), "i": [3]}),
        ("float[2,1,2,2] x, float[N,1,1,2] g", "y = GridSample(x, g)", {}),
    ],
)
def test_sizes_that_the_op_forbids_are_refused(inputs, nodes, constants, backend):
    model = nw.compile(onnx_model(inputs, nodes, **constants), backend)
    with pytest.raises(nw.NetwrightError, match="node 'y'"):
        model.run(random_inputs(model.signature, dims={"N": 3}))
