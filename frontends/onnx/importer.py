"""An ONNX graph as one `nn` function. Types are inferred; the file's shape annotations are not trusted."""

from pathlib import Path

import onnx
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from netwright.dialects import nn
from netwright.frontends.onnx import rules  # noqa: F401 (importing them registers them)
from netwright.frontends.onnx.node import RULES, Node
from netwright.frontends.onnx.ordering import node_name, sorted_nodes
from netwright.frontends.onnx.protos import check_names, dtype_of_code, tensor_array
from netwright.ir import functions
from netwright.ir.constants import ArgumentData, Constant
from netwright.ir.evaluate import evaluate_on_sizes, evaluate_op
from netwright.ir.locations import name_hint, node_location
from netwright.ir.op import GraphOp, as_values, detached_ops
from netwright.ir.sizes import Size, always_at_least, symbol
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError, errors_at

OLDEST_OPSET = 7
NEWEST_OPSET = onnx.defs.onnx_opset_version()
_LARGEST_KNOWN_VALUE = 256
"""Values this small are evaluated during import, since shapes and axes may be computed from them."""


def import_model(model: onnx.ModelProto, folder: Path | None = None, file: str | None = None) -> ModuleOp:
    """External data is read from `folder`. `file` is for error messages."""
    if not isinstance(model, onnx.ModelProto):
        raise NetwrightError(f"expected a path, an onnx.ModelProto or a module, not {type(model).__name__}")
    try:
        return ModuleOp([_Importer(model, folder).function()])
    except NetwrightError as error:
        error.where = ": ".join(filter(None, (file, error.where))) or None
        raise


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


class _Importer:
    def __init__(self, model: onnx.ModelProto, folder: Path | None) -> None:
        self.model, self.graph, self.folder = model, model.graph, folder
        self.opsets = {_domain(entry.domain): entry.version for entry in model.opset_import}
        self.initializers = {tensor.name: tensor for tensor in self.graph.initializer}
        self.block = Block()
        self.values: dict[str, SSAValue] = {}
        self.known: dict[SSAValue, Array] = {}
        self.symbols = {dim.dim_param for input in self.graph.input for dim in input.type.tensor_type.shape.dim}

    def function(self) -> FuncOp:
        self.check_support()
        # Before IR version 4, every weight had to be listed as an input.
        inputs = [i for i in self.graph.input if self.model.ir_version >= 4 or i.name not in self.initializers]
        input_tags = [self.add_input(input) for input in inputs]
        for node in sorted_nodes(self.graph, self.values.keys() | self.initializers.keys()):
            with errors_at(f"node {node_name(node)!r} ({node.op_type})"):
                self.add_node(node)
        names = list(dict.fromkeys(output.name for output in self.graph.output))
        self.block.add_op(done := ReturnOp(*map(self.value, names)))
        return FuncOp(
            "main",
            (self.block.arg_types, done.operand_types),
            Region(self.block),
            arg_attrs=functions.tags_attr(input_tags),
            res_attrs=functions.tags_attr([{functions.NAME: StringAttr(name)} for name in names]),
        )

    def check_support(self) -> None:
        if not self.graph.output or not self.opsets:
            raise NetwrightError("the file is cut off, or is not an ONNX model: it has no outputs or no opset")
        check_names(self.model)
        if not OLDEST_OPSET <= self.opsets.get("", OLDEST_OPSET) <= NEWEST_OPSET:
            raise NetwrightError(f"opset {self.opsets['']} is not supported, only {OLDEST_OPSET} to {NEWEST_OPSET}")
        if self.graph.sparse_initializer:
            raise NetwrightError("sparse initializers are not supported")
        if len(self.initializers) < len(self.graph.initializer):
            raise NetwrightError("two initializers have the same name")
        missing = [node for node in self.graph.node if (_domain(node.domain), node.op_type) not in RULES]
        if missing:
            kinds = sorted({".".join(filter(None, (_domain(node.domain), node.op_type))) for node in missing})
            message = f"unsupported op{'s' * (len(kinds) > 1)}: {', '.join(kinds)}"
            raise NetwrightError(message, f"node {node_name(missing[0])!r}")

    def add_input(self, input: onnx.ValueInfoProto) -> dict[str, Attribute]:
        with errors_at(f"input {input.name!r}"):
            type = input.type.tensor_type
            if input.name in self.values:
                raise NetwrightError("two inputs have this name")
            if not input.type.HasField("tensor_type"):
                raise NetwrightError(f"only tensors are supported, not {input.type.WhichOneof('value')}")
            if not type.HasField("shape"):
                raise NetwrightError("the input has no shape, and ranks must be known")
            shape = tuple(self.size(dim, f"{input.name}_{axis}") for axis, dim in enumerate(type.shape.dim))
            spec = TensorSpec(dtype_of_code(type.elem_type), shape)
            tags: dict[str, Attribute] = {functions.NAME: StringAttr(input.name)}
            if input.name in self.initializers:
                default = Constant(tensor_array(self.initializers[input.name], self.folder))
                tags[functions.DEFAULT], spec = ArgumentData(default), default.spec
            argument = self.values[input.name] = self.block.insert_arg(spec.type, len(self.block.args))
            argument.name_hint = name_hint(input.name)
            return tags

    def size(self, dim: onnx.TensorShapeProto.Dimension, fallback: str) -> Size:
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return int(dim.dim_value)
        if dim.dim_param not in ("", "?", "None", "-1"):
            return symbol(dim.dim_param)
        while fallback in self.symbols:
            fallback += "_"
        self.symbols.add(fallback)
        return symbol(fallback)

    def value(self, name: str) -> SSAValue:
        if name not in self.values:
            if name not in self.initializers:
                raise NetwrightError(f"the output {name!r} is never defined")
            weight = nn.constant(tensor_array(self.initializers[name], self.folder))
            self.append(weight, name)
            self.values[name] = weight.result
        return self.values[name]

    def add_node(self, proto: onnx.NodeProto) -> None:
        domain = _domain(proto.domain)
        if domain not in self.opsets:
            raise NetwrightError(f"the model imports no opset for the domain {domain!r}")
        _check_against_schema(proto, domain, self.opsets[domain])
        inputs = [self.value(name) if name else None for name in proto.input]
        node = Node(proto, self.opsets[domain], inputs, self.known, self.folder)
        results = as_values(RULES[domain, proto.op_type](node))
        for op in detached_ops(results):
            self.append(op, node_name(proto))
        for index, name in enumerate(proto.output):
            if name and index >= len(results):
                raise NetwrightError(f"output {index} ({name!r}) is not supported")
            if name:
                self.values[name] = results[index]

    def append(self, op: Operation, name: str) -> None:
        op.location = node_location(name)
        self.block.add_op(op)
        if isinstance(op, GraphOp):
            self.known.update(zip(op.results, self.evaluate(op)))

    def evaluate(self, op: GraphOp) -> list[Array]:
        """The results of `op`, if they can be known now."""
        if isinstance(op, nn.ConstantOp):
            return [op.data.array]
        if isinstance(op, nn.ShapeOp):
            return [op.sizes]
        counts = (spec_of(value).count for value in op.results)
        if not all(operand in self.known for operand in op.operands):
            return []
        if not all(always_at_least(_LARGEST_KNOWN_VALUE, count) and isinstance(count, int) for count in counts):
            return []
        operands = [self.known[operand] for operand in op.operands]
        if op.symbols or any(array.dtype == object for array in operands):
            sizes = evaluate_on_sizes(op, operands)
            return [] if sizes is None else [sizes]
        try:
            return evaluate_op(op, operands)
        except NetwrightError:
            return []


def _check_against_schema(node: onnx.NodeProto, domain: str, opset: int) -> None:
    """A rule would ignore an attribute that it does not know, and so might give a wrong result."""
    if domain:
        return
    try:
        schema = onnx.defs.get_schema(node.op_type, opset)
    except onnx.defs.SchemaError:
        raise NetwrightError(f"opset {opset} has no such op") from None
    if len(node.input) > schema.max_input:
        raise NetwrightError(f"the op takes at most {schema.max_input} inputs in opset {opset}")
    known = schema.attributes if node.attribute else {}
    for attribute in node.attribute:
        if attribute.name not in known:
            raise NetwrightError(f"the op has no attribute {attribute.name!r} in opset {opset}")
        wanted = known[attribute.name].type.value  # type: ignore[attr-defined]
        if attribute.type != wanted:
            kind = onnx.AttributeProto.AttributeType.Name(wanted)
            raise NetwrightError(f"the attribute {attribute.name!r} must be of type {kind}")
