"""Ops that ONNX defines by other ops: the model's own functions, and the function bodies of the standard."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

import onnx
from xdsl.ir import SSAValue

from netwright.formats.onnx.protos import declared_type
from netwright.ir.types import spec_of
from netwright.support.errors import NetwrightError, Unsupported

FunctionKey: TypeAlias = tuple[str, str, str]

OLDEST_OPSET = 7
"""An older model is accepted only for ops that did not change before this one."""
_REDEFINED = {"Softmax", "LogSoftmax", "Hardmax", "RoiAlign", "DFT"}
"""One node of these can be valid in two opsets, and give different results."""


def domain_of(proto: onnx.NodeProto | onnx.FunctionProto | onnx.OperatorSetIdProto) -> str:
    return "" if proto.domain == "ai.onnx" else str(proto.domain)


def function_key(proto: onnx.NodeProto | onnx.FunctionProto) -> FunctionKey:
    """Equal for a function and its calls."""
    return domain_of(proto), proto.op_type if isinstance(proto, onnx.NodeProto) else proto.name, proto.overload


def opsets_of(proto: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {domain_of(entry): entry.version for entry in proto.opset_import}


def functions_of(model: onnx.ModelProto) -> dict[FunctionKey, onnx.FunctionProto]:
    """As ONNX Runtime reads them, where the standard leaves it open. An op of the standard goes before a function."""
    opset = opsets_of(model).get("")
    if opset is None:
        return {function_key(each): each for each in model.functions}
    callable_ones = (each for each in model.functions if domain_of(each) or not onnx.defs.has(each.name, opset))
    return {function_key(each): _in_one_opset(each, opset) for each in callable_ones}


def _in_one_opset(function: onnx.FunctionProto, opset: int) -> onnx.FunctionProto:
    """If a body is valid in the model's opset too, but means something else there, that meaning holds."""
    nodes = [node for node in all_nodes(function.node) if not domain_of(node)]
    if not (any(node.op_type in _REDEFINED for node in nodes) and all(_fits(node, opset) for node in nodes)):
        return function
    copy = onnx.FunctionProto()
    copy.CopyFrom(function)
    for entry in copy.opset_import:
        entry.version = entry.version if domain_of(entry) else opset
    return copy


def _fits(node: onnx.NodeProto, opset: int) -> bool:
    schema = schema_of(node, opset)
    is_called_right = schema and schema.min_input <= len(node.input) <= schema.max_input
    return bool(schema and is_called_right and all(each.name in schema.attributes for each in node.attribute))


def inlined_opsets(model: onnx.ModelProto) -> dict[str, int]:
    """The model's opsets, but those of its functions for a domain that only they use."""
    opsets, own = opsets_of(model), {"", *map(domain_of, all_nodes(model.graph.node))} & opsets_of(model).keys()
    imports = ((opsets_of(each), {"", *map(domain_of, all_nodes(each.node))}) for each in model.functions)
    used = sorted((domain, versions[domain]) for versions, domains in imports for domain in domains & versions.keys())
    return opsets | {domain: version for domain, version in used if domain not in own}


def schema_of(node: onnx.NodeProto, opset: int) -> onnx.defs.OpSchema | None:
    try:
        return onnx.defs.get_schema(node.op_type, opset, domain_of(node))
    except onnx.defs.SchemaError:
        return None


def check_against_schema(node: onnx.NodeProto, schema: onnx.defs.OpSchema, opset: int) -> None:
    """A rule would ignore an attribute that it does not know, and so might give a wrong result."""
    if not schema.domain and opset < OLDEST_OPSET:
        oldest = schema_of(node, OLDEST_OPSET)
        if oldest is None or oldest.since_version > opset:
            raise Unsupported(f"opset {opset} is not supported for this op, only {OLDEST_OPSET} and up")
    if len(node.input) > schema.max_input:
        raise NetwrightError(f"the op takes at most {schema.max_input} inputs in opset {opset}")
    if node.attribute:
        check_attributes(node, attribute_types(schema), opset)


def attribute_types(schema: onnx.defs.OpSchema) -> dict[str, int]:
    return {name: attribute.type.value for name, attribute in schema.attributes.items()}  # type: ignore[attr-defined]


def check_attributes(node: onnx.NodeProto, types: Mapping[str, int], opset: int) -> None:
    # Names that start with two underscores are tools' own notes.
    for attribute in (each for each in node.attribute if not each.name.startswith("__")):
        if attribute.name not in types:
            raise NetwrightError(f"the op has no attribute {attribute.name!r} in opset {opset}")
        if attribute.type != types[attribute.name]:
            kind = onnx.AttributeProto.AttributeType.Name(types[attribute.name])
            raise NetwrightError(f"the attribute {attribute.name!r} must be of type {kind}")


def standard_body(
    node: onnx.NodeProto, schema: onnx.defs.OpSchema, opset: int, inputs: Sequence[SSAValue | None]
) -> onnx.FunctionProto | None:
    """The standard's own definition of `node`, with the schema's defaults as those of its attributes."""
    source: Any = schema
    if versions := source.context_dependent_function_opset_versions:
        types = [type_proto(value).SerializeToString() for value in inputs]
        try:
            body = source.get_context_dependent_function_with_opset_version(
                _nearest(versions, opset), node.SerializeToString(), types
            )
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError, ValueError) as error:
            raise NetwrightError(str(error)) from None
        if not body:
            raise NetwrightError("the standard does not define the op for these inputs and attributes")
    elif versions := source.function_opset_versions:
        body = source.get_function_with_opset_version(_nearest(versions, opset))
    else:
        return None
    function = onnx.FunctionProto.FromString(body)
    defaults = (attribute.default_value for attribute in schema.attributes.values())
    function.attribute_proto.extend(default for default in defaults if default.name)
    return function


def _nearest(versions: Sequence[int], opset: int) -> int:
    return max((version for version in versions if version <= opset), default=min(versions))


def type_proto(value: SSAValue | None) -> onnx.TypeProto:
    if value is None:
        return onnx.TypeProto()
    spec = spec_of(value)
    shape = [size if isinstance(size, int) else str(size) for size in spec.shape]
    return declared_type(spec.dtype, shape, spec.container)


def instantiate(function: onnx.FunctionProto, call: onnx.NodeProto, absent: Sequence[str] = ()) -> list[onnx.NodeProto]:
    """The function's nodes, with the call's attributes in the place of references, and without the inputs `absent`."""
    return _body(function, call, dict.fromkeys(absent, ""), str)


def inlined(function: onnx.FunctionProto, call: onnx.NodeProto, fresh: Callable[[str], str]) -> list[onnx.NodeProto]:
    """Nodes to put in the place of `call`. `fresh` gives their values names that the caller does not have."""
    names = dict(zip_longest(function.input, call.input[: len(function.input)], fillvalue=""))
    results = [(formal, actual) for formal, actual in zip(function.output, call.output) if actual]
    wanted = dict(results)
    names |= {name: wanted.get(name) or fresh(name) for node in function.node for name in node.output if name}
    copies = (onnx.helper.make_node("Identity", [names.get(x, x)], [y]) for x, y in results if names.get(x) != y)
    return [*_body(function, call, names, fresh), *copies]


def _body(
    function: onnx.FunctionProto, call: onnx.NodeProto, names: Mapping[str, str], fresh: Callable[[str], str]
) -> list[onnx.NodeProto]:
    given = {attribute.name: attribute for attribute in (*function.attribute_proto, *call.attribute)}
    copy = onnx.FunctionProto()
    copy.CopyFrom(function)
    for node in copy.node if names else ():
        rename(node, names, fresh)
    for node in list(all_nodes(copy.node)):
        for attribute in [attribute for attribute in node.attribute if attribute.ref_attr_name]:
            if attribute.ref_attr_name in given:
                name = attribute.name
                attribute.CopyFrom(given[attribute.ref_attr_name])
                attribute.name = name
            else:
                node.attribute.remove(attribute)
    return list(copy.node)


def rename(node: onnx.NodeProto, names: Mapping[str, str], fresh: Callable[[str], str]) -> None:
    for listed in (node.input, node.output):
        listed[:] = [names.get(name, name) for name in listed]
    rename_inside(node, names, fresh)


def rename_inside(node: onnx.NodeProto, outer: Mapping[str, str], fresh: Callable[[str], str]) -> None:
    """Give the values that the subgraphs of `node` define `fresh` names, and those that they read `outer` ones."""
    for graph in subgraphs(node):
        names = {**outer, **{name: fresh(name) for name in _defined_in(graph)}}
        for values in (graph.input, graph.output, graph.value_info, _initializers(graph)):
            for value in values:
                value.name = names.get(value.name, value.name)
        for inner in graph.node:
            rename(inner, names, fresh)


def _initializers(graph: onnx.GraphProto) -> list[onnx.TensorProto]:
    return [*graph.initializer, *(sparse.values for sparse in graph.sparse_initializer)]


def _defined_in(graph: onnx.GraphProto) -> dict[str, None]:
    given = (value.name for values in (graph.input, _initializers(graph)) for value in values)
    return dict.fromkeys(filter(None, (*given, *(name for node in graph.node for name in node.output))))


def names_inside(node: onnx.NodeProto) -> set[str]:
    """Of all values that the subgraphs of `node` define or read, at any depth."""
    graphs = (graph for inner in all_nodes([node]) for graph in subgraphs(inner))
    return {*captured_names(node), *(name for graph in graphs for name in _defined_in(graph))}


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    """In an order that does not depend on that of the attributes."""
    holders = (attribute for attribute in node.attribute if attribute.HasField("g") or attribute.graphs)
    for attribute in sorted(holders, key=lambda attribute: attribute.name):
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def all_nodes(nodes: Sequence[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from all_nodes(graph.node)


def op_counts(model: onnx.ModelProto) -> Counter[str]:
    """Subgraphs included."""
    return Counter(node.op_type for node in all_nodes(model.graph.node))


def called_functions(
    nodes: Sequence[onnx.NodeProto], functions: Mapping[FunctionKey, onnx.FunctionProto]
) -> list[onnx.FunctionProto]:
    """Those of `functions` that `nodes` call, directly or not."""
    called, pending = set(), [nodes]
    for body in pending:
        for key in map(function_key, all_nodes(body)):
            if key in functions and key not in called:
                called.add(key)
                pending.append(functions[key].node)
    return [function for key, function in functions.items() if key in called]


def captured_names(node: onnx.NodeProto) -> list[str]:
    """The outer values that the subgraphs of `node` read."""
    names: list[str] = []
    for graph in subgraphs(node):
        own = _defined_in(graph)
        read = [name for inner in graph.node for name in (*inner.input, *captured_names(inner))]
        names += [name for name in (*read, *(output.name for output in graph.output)) if name and name not in own]
    return list(dict.fromkeys(names))
