"""All that a plugin imports. The other modules of Netwright may change; these names stay. See docs/extending.md."""

from netwright.dialects import nn
from netwright.dialects.nn.base import (
    ANY,
    FLOATS,
    INTEGERS,
    NUMBERS,
    PureOp,
    TensorOp,
    require_rank,
    require_shape,
    require_size,
)
from netwright.dialects.nn.terms import Term
from netwright.extend.decorators import (
    define_op,
    define_pass,
    gradient,
    library_kernel,
    lowering,
    onnx_export,
    onnx_import,
    opaque_kernel,
    operand,
    pattern_pass,
    register_dialect,
    result,
)
from netwright.extend.protocols import OnnxNode, OnnxWriter
from netwright.ir.op import GraphOp, Value, require
from netwright.ir.params import Axes, Axis, Choice, ElementType, Flag, Float, Int, Ints, NewSizes, Sizes, Text
from netwright.ir.sizes import Shape, Size, broadcast_shapes
from netwright.ir.types import TensorSpec, spec_of
from netwright.ir.versions import EQ, GE, LE, NE, ChangedBehaviour, Checkpoint, NewAttribute, NewOperand
from netwright.runtime.arrays import Array
from netwright.runtime.kernels import KernelError
from netwright.transforms.driver import PatternPass
from netwright.transforms.lower.builder import MAXIMUM, MINIMUM, PRODUCT, SUM, LoopBuilder
from netwright.transforms.lower.scalars import Loop, Scalar, Tensor
from netwright.transforms.manager import Pipeline
from netwright.transforms.patterns import (
    Decline,
    Pattern,
    Replacement,
    constant,
    either_order,
    ensure,
    pattern,
    private_producer,
    producer,
    scalar,
)
from netwright.transforms.plugins import Plugin, load_plugin, plugins
from netwright.transforms.registry import is_compatible, parse_pipeline

__all__ = [
    "ANY",
    "EQ",
    "FLOATS",
    "GE",
    "INTEGERS",
    "LE",
    "MAXIMUM",
    "MINIMUM",
    "NE",
    "NUMBERS",
    "PRODUCT",
    "SUM",
    "Array",
    "Axes",
    "Axis",
    "ChangedBehaviour",
    "Checkpoint",
    "Choice",
    "Decline",
    "ElementType",
    "Flag",
    "Float",
    "GraphOp",
    "Int",
    "Ints",
    "KernelError",
    "Loop",
    "LoopBuilder",
    "NewAttribute",
    "NewOperand",
    "NewSizes",
    "OnnxNode",
    "OnnxWriter",
    "Pattern",
    "PatternPass",
    "Pipeline",
    "Plugin",
    "PureOp",
    "Replacement",
    "Scalar",
    "Shape",
    "Size",
    "Sizes",
    "Tensor",
    "TensorOp",
    "TensorSpec",
    "Term",
    "Text",
    "Value",
    "broadcast_shapes",
    "constant",
    "define_op",
    "define_pass",
    "either_order",
    "ensure",
    "gradient",
    "is_compatible",
    "library_kernel",
    "load_plugin",
    "lowering",
    "nn",
    "onnx_export",
    "onnx_import",
    "opaque_kernel",
    "operand",
    "parse_pipeline",
    "pattern",
    "pattern_pass",
    "plugins",
    "private_producer",
    "producer",
    "register_dialect",
    "require",
    "require_rank",
    "require_shape",
    "require_size",
    "result",
    "scalar",
    "spec_of",
]
