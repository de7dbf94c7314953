"""Random numbers. The standard fixes their distribution, and not the values that a seed gives."""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.conventions import seed_of
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import BOOL, F32, F64, I32, I64


def _draw(node: Node, distribution: str, like: TensorSpec) -> Term:
    seed = node.attribute("seed", None)
    zeros = Term.of(0, like.dtype).broadcast(*like.shape)
    return zeros.apply(nn.RandomOp, distribution=distribution, seed=-1 if seed is None else seed_of(seed))


@onnx_import("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
def random(node: Node) -> Value:
    like = node.spec() if node.proto.op_type.endswith("Like") else TensorSpec(F32, tuple(node.attribute("shape")))
    dtype = node.type_attribute("dtype", like.dtype)
    if "Normal" in node.proto.op_type:
        distribution, start, scale = "normal", node.attribute("mean", 0.0), node.attribute("scale", 1.0)
    else:
        distribution, start = "uniform", node.attribute("low", 0.0)
        scale = node.attribute("high", 1.0) - start
    numbers: Term = _draw(node, distribution, like.with_dtype(dtype)).widened() * scale + start
    return numbers.cast(dtype)


@onnx_import("Bernoulli")
def bernoulli(node: Node) -> Value:
    """The standard's body gives 1 with the probability 1 - p, against its text."""
    p = Term(node[0]).widened()
    return (_draw(node, "uniform", spec_of(p)) < p).cast(node.type_attribute("dtype", node.spec().dtype))


@onnx_import("Multinomial")
def multinomial(node: Node) -> Value:
    """A sample is the number of classes whose running sum of weights a uniform number reaches."""
    require(node.spec().rank == 2, f"the input must have rank 2, but has rank {node.spec().rank}")
    (batch, classes), samples, dtype = (
        node.spec().shape,
        node.attribute("sample_size", 1),
        node.type_attribute("dtype", I32),
    )
    require(samples > 0, "sample_size must be positive")
    require(dtype in (I32, I64), "dtype must be INT32 or INT64")
    logits = Term(node[0]).cast(F64).reshape(batch, 1, classes)
    weights = (logits - logits.apply(nn.ReduceMaxOp, axes=[2], keep_dims=True)).exp()
    sums = weights.apply(nn.CumulativeOp, axis=2)
    points = _draw(node, "uniform", TensorSpec(F64, (batch, samples, 1))) * sums.slice(2, classes - 1, 1)
    return (sums <= points).cast(dtype).sum([2], keep_dims=False)


@onnx_import("Dropout")
def dropout(node: Node) -> list[Value]:
    x, given, training = Term(node[0]), node.optional(1), node.optional(2)
    known = [node.known[value] for value in (given, training) if value is not None and value in node.known]
    if training is None or not all(array.any() for array in known):
        # Before opset 12 the standard leaves this mask open, and ONNX Runtime gives zeros.
        mask = Term.of(int(node.opset >= 12), BOOL if node.opset >= 10 else x.dtype).broadcast(*x.shape)
        return [x, mask] if node.wants_output(1) else [x]
    ratio = Term(given or nn.constant(0.5)).cast(F64).reshape().where(Term(training).reshape(), 0)
    node.emit(nn.AssertOp((ratio >= 0) & (ratio < 1), message="the ratio must lie in [0, 1)"))
    seed = node.attribute("seed", None)
    # With this generator, a seed gives the mask that ONNX's reference gives.
    numbers = ratio.broadcast(*x.shape).apply(
        nn.RandomOp, distribution="uniform", seed=-1 if seed is None else seed % 2**32, twister=True
    )
    kept, wide = numbers >= ratio, F64 if x.dtype == F64 else F32
    return [(x.cast(wide) * (kept.cast(F64) / (1 - ratio)).cast(wide)).cast(x.dtype), kept]
