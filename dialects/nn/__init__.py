"""The `nn` dialect: neural-network graphs on tensors with static ranks and symbolic sizes."""

# ruff: noqa: F403

from xdsl.ir import Dialect

from netwright.dialects.nn.activations import *
from netwright.dialects.nn.attention import *
from netwright.dialects.nn.base import *
from netwright.dialects.nn.batch_norm_gradients import *
from netwright.dialects.nn.caches import *
from netwright.dialects.nn.control import *
from netwright.dialects.nn.control import YieldOp as YieldOp
from netwright.dialects.nn.convolution import *
from netwright.dialects.nn.cumulative import *
from netwright.dialects.nn.effects import *
from netwright.dialects.nn.elementwise import *
from netwright.dialects.nn.epilogues import *
from netwright.dialects.nn.fc import *
from netwright.dialects.nn.fourier import *
from netwright.dialects.nn.indexing import *
from netwright.dialects.nn.kernel_ops import *
from netwright.dialects.nn.layer_norm_gradients import *
from netwright.dialects.nn.matrices import *
from netwright.dialects.nn.movement import *
from netwright.dialects.nn.normalization import *
from netwright.dialects.nn.opaque import OpaqueOp as OpaqueOp
from netwright.dialects.nn.pooling import *
from netwright.dialects.nn.quantized import *
from netwright.dialects.nn.random import *
from netwright.dialects.nn.reductions import *
from netwright.dialects.nn.roi_align import *
from netwright.dialects.nn.searching import *
from netwright.dialects.nn.sequences import *
from netwright.dialects.nn.sources import *
from netwright.dialects.nn.transposed_convolution import *
from netwright.dialects.nn.windows import *
from netwright.ir.constants import ConstantAttr
from netwright.ir.definition import register_dialect
from netwright.ir.dialect_registry import dialects
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.types import OptionalType, SequenceType, UnknownType

# `define_op` registers the other ops. These two infer no tensor specs.
register_dialect(Dialect("nn", [OpaqueOp, YieldOp], [ConstantAttr, OptionalType, SequenceType, SizesAttr, UnknownType]))
NN = dialects()["nn"]()
