"""An ONNX node that is preserved for export, together with the `nn` ops that compute it."""

from itertools import islice

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Dialect, Operation
from xdsl.irdl import irdl_op_definition, region_def, traits_def, var_operand_def
from xdsl.traits import IsolatedFromAbove

from netwright.dialects.nn.base import require_length
from netwright.dialects.nn.control import ControlOp, yielded_specs
from netwright.ir.definition import register_dialect
from netwright.ir.op import require
from netwright.ir.params import Int, Sizes, Text
from netwright.ir.regions import RunRegion
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array

NODES = "nw.onnx_nodes"
"""On a module that was imported for export: the type and the producers of each node, as JSON."""


@irdl_op_definition
class KeptNodeOp(ControlOp):
    """An ONNX node, whose results the region `meaning` computes.

    No pass looks inside, so the two stay equivalent.

    `node` is an ONNX node of `opset`, in protobuf's text format. `shapes` lists the sizes of all results, one after
    another, if some are known only inside; `new_sizes` names those.
    """

    name = "kept.node"
    inputs = var_operand_def()
    node = Text()
    opset = Int()
    shapes = Sizes(default=())
    meaning = region_def()
    traits = traits_def(IsolatedFromAbove())

    def infer(self, *inputs: TensorSpec) -> list[TensorSpec]:
        results = yielded_specs(self.meaning)
        arguments = tuple(spec_of(argument) for argument in self.meaning.block.args)
        require(arguments == inputs, "the region must take arguments of the operands' types")
        if self.shapes:
            require_length("shapes", self.shapes, sum(spec.rank for spec in results))
            sizes = iter(self.shapes)
            results = [spec.with_shape(islice(sizes, spec.rank)) for spec in results]
        self.require_fit("result", yielded_specs(self.meaning), results)
        self.require_homes(results)
        return results

    def evaluate_regions(self, run: RunRegion, *inputs: Array) -> list[Array]:
        return run(self.meaning, *inputs)


def is_for_export(module: ModuleOp) -> bool:
    return NODES in module.attributes


def has_kept_nodes(root: Operation) -> bool:
    return any(isinstance(op, KeptNodeOp) for op in root.walk())


KEPT = Dialect("kept", [KeptNodeOp])
register_dialect(KEPT)
