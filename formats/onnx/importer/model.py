"""An ONNX model as a module of `nn`. Types are inferred; the file's annotations serve only for unknown ops."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count

import onnx
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, UnrankedTensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Region, SSAValue

from netwright.dialects import nn
from netwright.dialects.kept import NODES
from netwright.formats.onnx.external_data import DataFolder
from netwright.formats.onnx.functions import called_functions, functions_of
from netwright.formats.onnx.importer import rules  # noqa: F401 (importing the rules registers them)
from netwright.formats.onnx.importer.container_contents import Contents
from netwright.formats.onnx.importer.graphs import import_graph, rule_for
from netwright.formats.onnx.importer.guessed_types import Guess
from netwright.formats.onnx.importer.kept_functions import outline_calls
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.rules.reshape import between_layers
from netwright.formats.onnx.importer.scope import ImportScope, Shared
from netwright.formats.onnx.importer.size_limits import OpLimit, check_expansion
from netwright.formats.onnx.importer.wellformed import check_wellformed
from netwright.formats.onnx.metadata import ORIGIN, nodes_attr, origin_attr
from netwright.formats.onnx.nodes import opsets_of
from netwright.formats.onnx.protos import dtype_of_code, held_type, tensor_array
from netwright.formats.onnx.schemas import NEWEST_OPSET, schema_of
from netwright.ir import functions
from netwright.ir.constants import ArgumentData, Constant
from netwright.ir.locations import name_hint
from netwright.ir.op import require
from netwright.ir.sizes import symbol
from netwright.ir.types import TensorSpec, UnknownType, element_type
from netwright.runtime.arrays import OBJECT, Array
from netwright.runtime.signature import Input, Signature, declared_name, numbered_symbol
from netwright.support.errors import NetwrightError, Unsupported, errors_at


@dataclass(frozen=True)
class Bindings:
    """What one run fixes. An input that has a value here is still an argument, but an unused one."""

    values: Mapping[str, Array] = field(default_factory=dict)
    shapes: Mapping[str, tuple[int | str, ...]] = field(default_factory=dict)
    is_to_run: bool = True
    """Whether to raise NeedsBinding for what only a run can tell."""


@dataclass(frozen=True)
class OnnxModel:
    proto: onnx.ModelProto
    folder: DataFolder | None = None
    """The external data."""
    file: str | None = None
    """For error messages."""
    freeze_initializers: bool = False
    """Take an initializer that is also an input for a constant."""
    keep_nodes: bool = False
    """Import for export: a node that would be expanded stays one op."""
    only_standard: bool = False
    """Even with `keep_nodes`, expand the nodes that the standard lacks."""
    keep_functions: bool = False
    """The model's own functions become private functions of the module, and are not inlined."""
    weights: Mapping[str, Array] = field(default_factory=dict)
    """The data of initializers that was read apart from `proto`."""
    guess: Guess | None = None
    """For a check alone: the types of unknown ops' results, where the model states none."""

    def __post_init__(self) -> None:
        if not isinstance(self.proto, onnx.ModelProto):
            raise NetwrightError(f"expected a path, an onnx.ModelProto or a module, not {type(self.proto).__name__}")

    def to_module(self, bindings: Bindings | None = None) -> ModuleOp:
        """What only a run can tell stays opaque. With `bindings`, even empty ones, it raises NeedsBinding."""
        try:
            return self._module(bindings or Bindings(is_to_run=False))
        except NetwrightError as error:
            error.where = ": ".join(filter(None, (self.file, error.where))) or None
            raise

    def with_weights(self, weights: Mapping[str, Array]) -> "OnnxModel":
        """With more initializers. They are added to `proto` itself, but without their data."""
        for name, array in weights.items():
            code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            self.proto.graph.initializer.add(name=name, data_type=code, dims=array.shape)
        return replace(self, weights={**self.weights, **weights})

    def signature(self, is_to_run: bool = False) -> Signature:
        graph = self.proto.graph
        initializers = {tensor.name: tensor for tensor in graph.initializer}
        # Before IR version 4, every weight had to be listed as an input.
        frozen = initializers if self.freeze_initializers or self.proto.ir_version < 4 else {}
        taken = {dim.dim_param for input in graph.input for dim in input.type.tensor_type.shape.dim}
        inputs: dict[str, Input] = {}
        symbols: set[str] = set()
        for info in graph.input:
            with errors_at(f"input {info.name!r}"):
                require(info.name not in inputs, "two inputs have this name")
                if info.name not in frozen:
                    try:
                        tensor = initializers.get(info.name)
                        default = None if tensor is None else tensor_array(tensor, self.folder, self.weights)
                        inputs[info.name] = _input(info, default, taken, symbols)
                    except Unsupported:
                        if is_to_run or info.name in initializers:
                            raise
                        inputs[info.name] = Input(info.name, OBJECT, None)
        return Signature(tuple(inputs.values()), tuple(dict.fromkeys(output.name for output in graph.output)))

    def _module(self, bindings: Bindings) -> ModuleOp:
        model = self.proto
        opsets = opsets_of(model)
        if not model.graph.output or not opsets:
            raise NetwrightError("the file is cut off, or is not an ONNX model: it has no outputs or no opset")
        check_wellformed(model)
        if model.ir_version > onnx.IR_VERSION:
            raise NetwrightError(
                f"the file has ONNX's format {model.ir_version}, and the newest that is supported is "
                f"{onnx.IR_VERSION}; a newer release is needed"
            )
        if opsets.get("", 0) > NEWEST_OPSET:
            raise NetwrightError(f"opset {opsets['']} is not supported; the newest is {NEWEST_OPSET}")

        signature = self.signature(bindings.is_to_run)
        local_functions = functions_of(model)
        check_expansion(model.graph, local_functions, limit := OpLimit(model))
        shared = Shared(
            self.folder,
            local_functions,
            bindings.is_to_run,
            opsets.get("", 0),
            self.keep_nodes,
            limit,
            between_layers(model),
            self.guess,
            self.only_standard,
        )
        scope = ImportScope(shared, Block(), opsets)
        values = {input.name: _add_argument(scope, input, bindings) for input in signature.inputs}
        results = import_graph(scope, model.graph, values, self.weights)
        outputs = dict(zip((output.name for output in model.graph.output), results))
        scope.block.add_op(done := ReturnOp(*outputs.values()))
        input_tags = [_tags(input) for input in signature.inputs]
        function = FuncOp(
            "main",
            (scope.block.arg_types, done.operand_types),
            Region(scope.block),
            arg_attrs=functions.tags_attr(input_tags),
            res_attrs=functions.tags_attr([{functions.NAME: StringAttr(name)} for name in outputs]),
        )
        if shared.has_failed_attempts:
            _drop_stray_users(function)
        origin = {
            ORIGIN: origin_attr(model, called_functions(shared.verbatim, local_functions), not bindings.is_to_run)
        }
        weights = [StringAttr(tensor.name) for tensor in model.graph.initializer if tensor.dims]
        origin[functions.INITIALIZERS] = ArrayAttr(weights)
        module = ModuleOp([function], origin | ({NODES: nodes_attr(model)} if self.keep_nodes else {}))
        if self.keep_functions:
            outline_calls(shared.calls, module, {})
        return module


def is_understood(node: onnx.NodeProto, opset: int) -> bool:
    """Whether the op has a rule, or a body in the standard."""
    return rule_for(node, schema_of(node, opset)) is not None


def _drop_stray_users(function: FuncOp) -> None:
    ops = set(function.walk())
    values = {value for op in ops for value in (*op.results, *(x for r in op.regions for x in r.block.args))}
    for stray in {use.operation for value in values for use in value.uses} - ops:
        stray.operands = []


def _input(info: onnx.ValueInfoProto, default: Array | None, taken: Collection[str], symbols: set[str]) -> Input:
    """`taken` has the names of all inputs' axes, and `symbols` gathers those that are given out."""
    container, stated = held_type(info.type)
    if default is not None:
        return Input(info.name, default.dtype, default.shape, default)

    def size(axis: int, dim: onnx.TensorShapeProto.Dimension) -> int | str:
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return int(dim.dim_value)
        if dim.dim_param not in ("", "?", "None", "-1"):
            name = str(dim.dim_param)
        else:
            name = f"{info.name}_{axis}"
            while name in taken:
                name += "_"
        # Exporters give one name to axes of different lengths, and runtimes take that.
        numbered = (numbered_symbol(declared_name(name), number) for number in count(2))
        symbols.add(own := next(each for each in chain([name], numbered) if each not in symbols))
        return own

    shape = tuple(size(*pair) for pair in enumerate(stated.shape.dim)) if stated.HasField("shape") else None
    return Input(info.name, dtype_of_code(stated.elem_type), shape, container=container)


def _argument_type(input: Input, shape: Sequence[int | str] | None, may_bind: bool) -> Attribute:
    if input.dtype == OBJECT:
        return UnknownType()
    if input.container:
        return TensorSpec(input.dtype, (), input.container).type
    if shape is not None:
        return TensorSpec(input.dtype, tuple(symbol(size) if isinstance(size, str) else size for size in shape)).type
    if may_bind:
        raise NeedsBinding("the input has no shape, and ranks must be known")
    return UnrankedTensorType(element_type(input.dtype))


def _add_argument(scope: ImportScope, input: Input, bindings: Bindings) -> SSAValue:
    value, known = bindings.values.get(input.name), scope.shared.known
    shape = bindings.shapes.get(input.name, input.sizes) if value is None else value.shape
    with errors_at(f"input {input.name!r}"):
        argument = scope.block.insert_arg(_argument_type(input, shape, scope.shared.may_bind), len(scope.block.args))
    argument.name_hint = name_hint(input.name)
    scope.shared.input_symbols.update(size for size in shape or () if isinstance(size, str) and not input.container)
    known.input_names[argument] = input.name
    if input.container and shape is not None:
        # Runtimes do not hold the tensors in a sequence to their stated sizes.
        known.contents[argument] = Contents((None,) * len(shape))
    if input.default is not None:
        known.inputs_with_defaults.add(input.name)
    return argument if value is None else scope.emit(nn.constant(value.copy()), input.name)[0]


def _tags(input: Input) -> dict[str, Attribute]:
    tags = {functions.NAME: StringAttr(input.name), **functions.item_shape_tags(input)}
    return tags | ({} if input.default is None else {functions.DEFAULT: ArgumentData(Constant(input.default))})
