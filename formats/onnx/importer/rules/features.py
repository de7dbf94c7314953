"""The ops of `ai.onnx.ml` that prepare numeric features."""

from netwright.dialects.nn.base import require_rank
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules import integers
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value
from netwright.runtime.arrays import is_float


@onnx_import("ai.onnx.ml.Binarizer")
def binarizer(node: Node) -> Value:
    x, threshold = Term(node[0]), node.attribute("threshold", 0.0)
    return (x > threshold if is_float(x.dtype) else integers.exceeds(x, threshold)).cast(x.dtype)


@onnx_import("ai.onnx.ml.ArrayFeatureExtractor")
def array_feature_extractor(node: Node) -> Value:
    """A vector counts as one row."""
    require_rank("X", node.spec(), 1)
    *rows, features = node.spec().shape
    x = Term(node[0]).reshape(*(rows or [1]), features)
    return x.take(Term(node[1]).reshape(node.spec(1).count), len(x.shape) - 1)
