"""Constants keep their bits through text and files, which xDSL's own do not."""

from itertools import product

import numpy as np
import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, ModuleOp

import netwright as nw
from netwright.ir.constants import dense_to_array
from netwright.ir.types import TensorSpec
from netwright.text.printer import PrintOptions, module_text
from tests.helpers import BACKENDS, after, assert_same_bits, normal, onnx_model, op_names, parse, reparsed

TYPES = ["bool", "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
every_type = pytest.mark.parametrize("dtype", list(map(np.dtype, TYPES)), ids=str)


def awkward_arrays(dtype):
    if dtype.kind == "b":
        return [np.array(values, bool) for values in (True, [False, False], [[True, False]], [], [True, False] * 40)]
    if dtype.kind == "f":
        info = np.finfo(dtype)
        values = [np.inf, -np.inf, np.nan, -np.nan, -0.0, info.max, info.smallest_subnormal, 1e-5, 1 / 3]
        edges = np.array(values + [16777215.0] * (dtype.itemsize > 2), dtype)
    else:
        edges = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 1, 0], dtype)
    noise = np.random.default_rng(0).integers(256, size=200 * dtype.itemsize, dtype=np.uint8).view(dtype)
    payload = np.frombuffer(b"\x01" + edges[0].tobytes()[1:], dtype)  # For floats, a signalling NaN.
    zeros = np.array([0.0, -0.0]).astype(dtype)
    scalars = [edges[index, ...] for index in (0, 1, 2, -1)]
    return [
        edges,
        payload,
        *scalars,
        edges[1].repeat(3),
        zeros,
        zeros[::-1],
        np.zeros((2, 0), dtype),
        noise.reshape(2, -1),
    ]


def model_of(arrays):
    constants = {f"c{index}": array for index, array in enumerate(arrays)}
    nodes = " ".join(f"y{name} = Identity({name})" for name in constants)
    return onnx_model("", nodes, ", ".join(f"y{name}" for name in constants), **constants)


@pytest.mark.parametrize(
    ("dtype", "pipeline"),
    [*product(TYPES, ["", "lower"]), *product(["f4", "u8"], ["optimize", "convert-nn-to-linalg", "lower-to-loops"])],
)
def test_bits_survive(dtype, pipeline, tmp_path):
    arrays = awkward_arrays(np.dtype(dtype))
    module = after(pipeline, model_of(arrays))
    nw.save(module, tmp_path / "model.mlir")
    for copy in (reparsed(module), parse(module_text(module, PrintOptions(generic=True))), tmp_path / "model.mlir"):
        outputs = nw.compile(copy, "numpy" if pipeline else "reference").run({})
        for actual, expected in zip(outputs.values(), arrays, strict=True):
            assert_same_bits(actual, expected)


@every_type
def test_bits_survive_in_dense(dtype):
    arrays = awkward_arrays(dtype)
    dense = [DenseIntOrFPElementsAttr(TensorSpec.of_array(array).type, BytesAttr(array.tobytes())) for array in arrays]
    module = reparsed(ModuleOp(list(map(arith.ConstantOp, dense))))
    for op, expected in zip(module.ops, arrays, strict=True):
        assert_same_bits(dense_to_array(op.value), expected)


@pytest.mark.parametrize(
    ("literal", "bits"),
    [
        ("[0xFF800000, 0x4B7FFFFF]", [0xFF800000, 0x4B7FFFFF]),
        ("0x7FC00000", [0x7FC00000] * 2),
        ('"0x0000803F00000080"', [0x3F800000, 0x80000000]),
        ("[16777215.0, -0.0]", [0x4B7FFFFF, 0x80000000]),
    ],
)
def test_dense_reads_as_in_mlir(literal, bits):
    (op,) = parse(f"%0 = arith.constant dense<{literal}> : tensor<2xf32>").ops
    assert dense_to_array(op.value).view(np.uint32).tolist() == bits


@pytest.mark.parametrize("attribute", ["array<f32: 0xFF800000, 16777215.0, -0.0>", "array<f64: 0x7FF0000000000000>"])
def test_float_array_attribute_round_trips(attribute):
    module = parse(f"module attributes {{test.values = {attribute}}} {{}}")
    assert np.isinf(module.attributes["test.values"].get_values()[0])
    assert reparsed(module).attributes["test.values"].data == module.attributes["test.values"].data


@pytest.mark.parametrize(
    "text", ["256 : tensor<ui8>", "1.5 : tensor<i32>", "1.0e39 : tensor<f32>", "[1, 2] : tensor<3xi64>"]
)
def test_value_that_does_not_fit_is_refused(text):
    with pytest.raises(nw.NetwrightError, match=r"test.mlir:1:1: .*(not a value of type|have the shape)"):
        parse(f"%0 = nn.constant {text}")


@pytest.mark.parametrize("backend", BACKENDS)
def test_two_modules_keep_their_own_weights(backend, tmp_path):
    weights = [normal(100), normal(100)]
    weights[1][1] += 1
    for index, weight in enumerate(weights):
        (tmp_path / str(index)).mkdir()
        nw.save(nw.load(model_of([weight])), tmp_path / f"{index}/model.mlir")
    models = [nw.compile(tmp_path / f"{index}/model.mlir", backend) for index in range(2)]
    for model, weight in zip(models, weights):
        assert_same_bits(model.run({})["yc0"], weight)


def test_cse_compares_bits():
    almost = normal(100)
    almost[1] += 1
    distinct = [
        np.float32(0.0),
        np.float32(-0.0),
        np.int32(0),
        np.float32([0.0]),
        np.float32("nan"),
        normal(100),
        almost,
    ]
    assert op_names(after("cse", model_of(distinct * 2))).count("nn.constant") == len(distinct)
