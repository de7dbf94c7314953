"""Making a failing graph small.

This works on the graph, not on Hypothesis's choices: changing one of those changes all the graph after it, and
so nearly always loses the fault.
"""

from dataclasses import replace

import onnx
from onnx import helper, numpy_helper

from tests.fuzz.builder import code, names_read
from tests.fuzz.runtime import in_onnx_runtime
from tests.fuzz.stages import STAGES, check


def shrink(case, fault, stages=STAGES):
    """A graph that loses this kind of fault at any further cut, and its fault."""

    def first_failing(candidates):
        for candidate in candidates:
            found = check(candidate, {fault.stage: stages[fault.stage]}).fault
            if found and found.kind == fault.kind:
                return candidate, found
        return None

    best = first_failing(replace(case, samples=[sample]) for sample in case.samples) or (case, fault)
    while len(best[0].samples) == 1 and (smaller := first_failing(_smaller(best[0]))):
        best = smaller
    return best


def _size(case):
    return case.node_count, len(case.model.graph.output)


def _smaller(case):
    """Strictly smaller, or two results of one node could take turns as the output for ever."""
    return (cut for cut in _cuts(case) if _size(cut) < _size(case))


def _cuts(case):
    graph, (values, types) = case.model.graph, _values(case)
    nodes, outputs = list(graph.node), list(graph.output)
    for name in values:
        yield _rebuilt(case, nodes, [types[name]])
    for output in outputs * (len(outputs) > 2):
        yield _rebuilt(case, nodes, [other for other in outputs if other is not output])
    for index, node in reversed(list(enumerate(nodes))):
        before, after = nodes[:index], nodes[index + 1 :]
        if not {output.name for output in outputs} & set(node.output):
            given = {name: values[name] for name in node.output}
            tensors = all(types[name].type.HasField("tensor_type") for name in given)
            if not tensors or all(array.dtype.kind == "f" for array in given.values()):
                yield _rebuilt(case, before + after, outputs, inputs=[types[name] for name in given], given=given)
            if tensors:
                yield _rebuilt(case, before + after, outputs, constants=given)
        for branch in (attribute.g for attribute in node.attribute if node.op_type == "If"):
            results = [helper.make_node("Identity", [a.name], [b]) for a, b in zip(branch.output, node.output)]
            yield _rebuilt(case, [*before, *branch.node, *results, *after], outputs)


def _values(case):
    """The oracle's array for each result outside the bodies, and its type."""
    model = onnx.shape_inference.infer_shapes(case.model)
    inferred = {info.name: info for info in (*model.graph.value_info, *model.graph.output)}
    names = [name for node in model.graph.node for name in node.output]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = in_onnx_runtime(model)(case.samples[0])
    for name, x in values.items():
        type = inferred[name].type if name in inferred else onnx.TypeProto()
        if type.WhichOneof("value") in (None, "tensor_type") and not type.tensor_type.HasField("shape"):
            inferred[name] = helper.make_tensor_value_info(name, code(x.dtype), [None] * x.ndim)
    return values, inferred


def _rebuilt(case, nodes, outputs, inputs=(), given=None, constants=None):
    """The case with these nodes and outputs and further operands, less all that the outputs do not need."""
    needed, kept = {output.name for output in outputs}, []
    for node in reversed(nodes):
        if needed & set(node.output):
            needed.update(names_read([node]))
            kept.insert(0, node)
    old, tensors = case.model.graph, [numpy_helper.from_array(x, name) for name, x in (constants or {}).items()]
    inputs, tensors = (
        [x for x in xs if x.name in needed] for xs in ([*old.input, *inputs], [*old.initializer, *tensors])
    )
    graph = helper.make_graph(kept, old.name, inputs, outputs, tensors)
    model = helper.make_model(graph, opset_imports=case.model.opset_import, ir_version=case.model.ir_version)
    sample = {name: array for name, array in (case.samples[0] | (given or {})).items() if name in needed}
    return replace(case, model=model, samples=[sample])
