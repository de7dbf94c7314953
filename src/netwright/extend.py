"""Everything that a plugin needs to import. These names are stable; docs/extending.md shows how to use them."""

# Our own rules come first, so that a plugin is told at once of a clash with one.
import netwright.autodiff.rules
import netwright.lowering.rules  # noqa: F401
from netwright.api.passes import is_compatible, parse_pipeline
from netwright.autodiff.gradient import gradient
from netwright.autodiff.regions import pullback
from netwright.codegen.interfaces import llvm_translation, python_translation
from netwright.compiler.plugins import Plugin, load_plugin, plugins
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
from netwright.dialects.nn.opaque import opaque_kernel
from netwright.dialects.nn.terms import Term
from netwright.dialects.nw import ToDeviceOp, ToHostOp
from netwright.formats.onnx.interfaces import onnx_export, onnx_import
from netwright.formats.onnx.protocols import OnnxNode, OnnxWriter
from netwright.ir.checkpoints import Checkpoint
from netwright.ir.definition import define_op, operand, register_dialect, result
from netwright.ir.journal import converting
from netwright.ir.op import GraphOp, Value, require
from netwright.ir.own_types import type_conversion
from netwright.ir.params import Axes, Axis, Choice, ElementType, Flag, Float, Int, Ints, NewSizes, Sizes, Text
from netwright.ir.regions import RegionOp, RunRegion, TerminatorOp
from netwright.ir.semantics import decomposition, inference, meaning, region_meaning, size_definition, verifier
from netwright.ir.sizes import Shape, Size, broadcast_shapes, symbol
from netwright.ir.traits import Chooses, Discontinuous
from netwright.ir.types import TensorSpec, spec_of
from netwright.ir.versions import EQ, GE, LE, NE, ChangedBehaviour, NewAttribute, NewOperand
from netwright.loops.builder import MAXIMUM, MINIMUM, PRODUCT, SUM, LoopBuilder
from netwright.loops.scalars import Loop, Scalar
from netwright.loops.scalars import LoopTensor as Tensor
from netwright.lowering.interface import lowering
from netwright.lowering.targets import Executable, Target, define_target, target_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.outlining import outline
from netwright.rewrite.pass_manager import Pipeline
from netwright.rewrite.pass_registry import define_pass, pattern_pass
from netwright.rewrite.patterns import (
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
from netwright.runtime.arrays import Array
from netwright.runtime.kernels import KernelError, library_kernel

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
    "Chooses",
    "Decline",
    "Discontinuous",
    "ElementType",
    "Executable",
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
    "RegionOp",
    "Replacement",
    "RunRegion",
    "Scalar",
    "Shape",
    "Size",
    "Sizes",
    "Target",
    "Tensor",
    "TensorOp",
    "TensorSpec",
    "Term",
    "TerminatorOp",
    "Text",
    "ToDeviceOp",
    "ToHostOp",
    "Value",
    "broadcast_shapes",
    "constant",
    "converting",
    "decomposition",
    "define_op",
    "define_pass",
    "define_target",
    "either_order",
    "ensure",
    "gradient",
    "inference",
    "is_compatible",
    "library_kernel",
    "llvm_translation",
    "load_plugin",
    "lowering",
    "meaning",
    "nn",
    "onnx_export",
    "onnx_import",
    "opaque_kernel",
    "operand",
    "outline",
    "parse_pipeline",
    "pattern",
    "pattern_pass",
    "plugins",
    "private_producer",
    "producer",
    "pullback",
    "python_translation",
    "region_meaning",
    "register_dialect",
    "require",
    "require_rank",
    "require_shape",
    "require_size",
    "result",
    "scalar",
    "size_definition",
    "spec_of",
    "symbol",
    "target_of",
    "type_conversion",
    "verifier",
]
