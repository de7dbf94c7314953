"""A model's own functions: which one a node calls, and the nodes that the call stands for."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import TypeAlias

import onnx

from netwright.formats.onnx.nodes import all_nodes, domain_of, opsets_of, rename
from netwright.formats.onnx.schemas import schema_of

FunctionKey: TypeAlias = tuple[str, str, str]

_REDEFINED = {"Softmax", "LogSoftmax", "Hardmax", "RoiAlign", "DFT"}
"""One node of these can be valid in two opsets, and give different results."""


def function_key(proto: onnx.NodeProto | onnx.FunctionProto) -> FunctionKey:
    """Equal for a function and its calls."""
    return domain_of(proto), proto.op_type if isinstance(proto, onnx.NodeProto) else proto.name, proto.overload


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
