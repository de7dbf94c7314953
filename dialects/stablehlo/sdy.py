"""Shardy's annotations, which say how tensors are spread over devices."""

from xdsl.ir import Dialect

from netwright.dialects.stablehlo.attributes import verbatim
from netwright.dialects.stablehlo.definition import TEXT, Property, op_definer
from netwright.dialects.stablehlo.syntax import MeshSyntax, ShardingSyntax
from netwright.ir.definition import register_dialect

_Mesh, _Sharding = verbatim("sdy.mesh"), verbatim("sdy.sharding")
_OTHERS = [verbatim("sdy.sharding_per_value"), verbatim("sdy.op_sharding_rule")]
register_dialect(Dialect("sdy", [], [_Mesh, _Sharding, *_OTHERS]))

define = op_definer("sdy", __name__)

define("mesh", "", MeshSyntax, results="", traits=[], sym_name=TEXT, mesh=Property(_Mesh))
define("reshard sharding_constraint", "input", ShardingSyntax, sharding=Property(_Sharding))
