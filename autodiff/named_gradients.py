"""The gradients of a graph's outputs for its inputs and weights, all chosen by name."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from netwright.autodiff import rules  # noqa: F401 (importing them registers them)
from netwright.autodiff.backward import Backward
from netwright.autodiff.cotangents import holds_floats
from netwright.autodiff.variables import NamedGraph, matching
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.ir.own_types import held_as
from netwright.ir.sizes import symbol, symbol_name
from netwright.ir.types import symbols_of

SUFFIX = ".grad"


def chosen_variables(graph: NamedGraph, patterns: Sequence[str]) -> list[str]:
    """By default all inputs of floats that have no default, and all weights."""
    data = [name for name, value in graph.inputs.items() if holds_floats(value) and name not in graph.defaults]
    everything = [*data, *graph.weights()]
    names = matching(patterns, [*graph.inputs, *graph.constants], everything, "input or weight")
    for name in graph.inputs.keys() & names:
        require(holds_floats(graph.inputs[name]), f"the input {name!r} has no gradient, since it holds no floats")
    return names or everything


def chosen_outputs(graph: NamedGraph, patterns: Sequence[str]) -> list[str]:
    """By default the output `loss`, or else the only one that is a single float, or else all that hold floats."""
    outputs = graph.outputs
    floats = [name for name, value in outputs.items() if holds_floats(value)]
    names = matching(patterns, outputs, floats, "output")
    for name in names:
        require(name in floats, f"the output {name!r} has no gradient, since it is not known to hold floats")
    scalars = ["loss"] if "loss" in floats else [name for name in floats if held_as(outputs[name].type).count == 1]
    return names or (scalars if len(scalars) == 1 else floats)


def _cotangent(graph: NamedGraph, name: str, output: SSAValue, is_alone: bool) -> Term:
    """A new input. Its sizes must be numbers or names, so any other gets a name and is compared when it runs."""
    spec, known = held_as(output.type, name + SUFFIX), symbols_of(graph.block.arg_types)
    shape = [
        size if isinstance(size, int) or symbol_name(size) in known else symbol(f"{name}{SUFFIX}_{axis}")
        for axis, size in enumerate(spec.shape)
    ]
    default = np.ones(spec.static_shape, spec.dtype) if is_alone and spec.count == 1 else None
    return Term(graph.add_input(name + SUFFIX, spec.with_shape(shape), default))


def add_gradients(graph: NamedGraph, variables: Sequence[str], outputs: Sequence[str]) -> dict[str, SSAValue]:
    """Add the ops that compute the gradient of each variable, and an input for that of each output."""
    with graph.changing_inputs():
        arguments = [graph.as_input(name) for name in variables]
        values = graph.outputs
        seeds = [(values[name], _cotangent(graph, name, values[name], len(outputs) == 1)) for name in outputs]
    return dict(zip(variables, Backward(graph.block, arguments).gradients(arguments, seeds)))
