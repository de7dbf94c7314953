"""What `netwright.training` gives."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.api import ops
from netwright.api.compiling import compile
from netwright.api.models import Source, load
from netwright.api.tracing import TypeLike, trace
from netwright.autodiff.named_gradients import SUFFIX, add_gradients, chosen_outputs, chosen_variables
from netwright.autodiff.variables import NamedGraph
from netwright.compiler.plugins import entry_point
from netwright.dialects.nn.terms import Term
from netwright.ir.calls import called_by, keep_only
from netwright.ir.functions import INITIALIZERS, entry_function
from netwright.ir.locations import errors_in
from netwright.ir.op import require
from netwright.ir.types import TensorSpec, spec_of
from netwright.ir.verify import verify
from netwright.rewrite.dead_code import erase_dead_ops
from netwright.rewrite.partial_pipeline import without
from netwright.rewrite.pass_manager import run_quickly
from netwright.runtime.arrays import F32, I64, Array, widened
from netwright.runtime.context import Context
from netwright.runtime.output_pool import OutputPool
from netwright.runtime.signature import Input, Signature
from netwright.support.errors import errors_at, unknown_name
from netwright.transforms.differentiate import inline_calls
from netwright.transforms.optimize import Optimize

__all__ = ["Trainer", "adam", "cross_entropy", "grad", "sgd", "step", "weights", "with_loss", "with_weights"]

Names: TypeAlias = str | Iterable[str] | None
Update: TypeAlias = Callable[..., Any]
"""`update(weight, gradient, ...)` on traced tensors; see `step`."""

NEXT = ".next"


def _copy(source: Source, entry: str | None, inline: bool = False) -> tuple[ModuleOp, NamedGraph]:
    """A new module that holds only the entry function, and what that calls."""
    module = load(source)
    module = module.clone() if module is source else module
    function = entry_function(module, entry)
    (inline_calls if inline else keep_only)(function, module)
    return module, NamedGraph(function)


def _finished(module: ModuleOp) -> ModuleOp:
    erase_dead_ops(module)
    verify(module)
    return module


def _listed(names: Names, option: str) -> list[str]:
    listed = [] if names is None else [names] if isinstance(names, str) else names
    listed = list(listed) if isinstance(listed, Iterable) else [listed]
    require(names is None or listed, f"`{option}` names nothing")
    require(all(isinstance(name, str) for name in listed), f"`{option}` takes a name or several")
    return listed


def _differentiated(
    module: ModuleOp, graph: NamedGraph, variables: Sequence[str], of: Names
) -> tuple[NamedGraph, dict[str, SSAValue]]:
    outputs = chosen_outputs(graph, _listed(of, "of"))
    require(outputs, "the model has no output of floats")
    with graph.changing_inputs():
        for name in variables:
            graph.as_input(name)
    # With the weights out of reach of folding, this finds the norms and activations that exporters spell out.
    # `fold-clips` would make a relu of max(x, 0), which has another slope at 0.
    run_quickly(module, without([Optimize()], ["fold-clips", "fuse-epilogues"]))
    graph = NamedGraph(entry_function(module))
    with errors_in(graph.function):
        return graph, add_gradients(graph, variables, outputs)


@entry_point
def grad(source: Source, wrt: Names = None, *, of: Names = None, entry: str | None = None) -> ModuleOp:
    """A new module that also gives NAME.grad for each input or weight in `wrt`, by default all that hold floats.

    Those weights become inputs, with their present values for defaults. In a name, `*` stands for any text.
    `of` names the outputs: by default `loss`, or else the only scalar, or else all that hold floats. Each gets an
    input NAME.grad for its own gradient, which for a single scalar is 1 by default.
    """
    module, graph = _copy(source, entry, inline=True)
    variables = chosen_variables(graph, _listed(wrt, "wrt"))
    require(variables, "the model has no input or weight of floats")
    graph, gradients = _differentiated(module, graph, variables, of)
    graph.add_outputs({name + SUFFIX: value for name, value in gradients.items()})
    return _finished(module)


@entry_point
def weights(source: Source, *, entry: str | None = None) -> dict[str, Array]:
    """The weights by name, as read-only arrays: the named constants and defaults of inputs that hold floats.

    Scalars, constants with infinities and the statistics of batch norm are left out, but may be chosen by name.
    """
    function = entry_function(module := load(source), entry)
    return (_copy(module, entry, inline=True)[1] if called_by(function) else NamedGraph(function)).weights()


@entry_point
def with_weights(source: Source, values: Mapping[str, ArrayLike], *, entry: str | None = None) -> ModuleOp:
    """A new module in which the named constants, or the defaults of the named inputs, are copies of `values`."""
    module, graph = _copy(source, entry)
    stored = graph.stored()
    for name in values.keys() - stored.keys():
        raise unknown_name("weight", name, stored)
    expected = Signature(tuple(Input(name, stored[name].dtype, stored[name].shape) for name in values), ())
    with graph.changing_inputs():
        for name, array in zip(values, expected.bind(values)[0]):
            graph.store(name, array.copy())
    return module


def _append(graph: NamedGraph, function: Callable[..., Any], operands: Sequence[SSAValue]) -> dict[str, SSAValue]:
    """Trace `function` on `operands`, at the end of the graph. Gives what it returns."""
    traced = NamedGraph(entry_function(trace(function, *(operand.type for operand in operands))))
    names, end = list(traced.outputs), traced.end
    Rewriter.inline_block(traced.block, InsertPoint.before(graph.end), operands)
    results = dict(zip(names, end.operands))
    Rewriter.erase_op(end)
    return results


@entry_point
def with_loss(
    source: Source, loss: Callable[..., Any], inputs: Mapping[str, TypeLike] | None = None, *, entry: str | None = None
) -> ModuleOp:
    """A new module whose output `loss` is `loss(tensors)`, which is traced. `inputs` gives the types of new inputs.

    `tensors` has the model's inputs and outputs by name. The function may also return a dict of outputs.
    """
    module, graph = _copy(source, entry)
    for name, type in (inputs or {}).items():
        with errors_at(f"input {name!r}"):
            require(name not in graph.outputs, "the model has an output of this name")
            graph.add_input(name, spec_of(entry_function(trace(lambda x: x, type)).args[0]))
    named = {**graph.inputs, **graph.outputs}

    def by_name(*tensors: Term) -> Any:
        result = loss(_Tensors(zip(named, tensors)))
        return result if isinstance(result, Mapping) else {"loss": result}

    graph.set_outputs(_append(graph, by_name, list(named.values())))
    if isinstance(listed := module.attributes.get(INITIALIZERS), ArrayAttr):
        added = [name for name in NamedGraph(graph.function).constants if name not in graph.constants]
        module.attributes[INITIALIZERS] = ArrayAttr([*listed, *map(StringAttr, added)])
    return _finished(module)


class _Tensors(dict[str, Term]):
    def __missing__(self, name: str) -> Term:
        raise unknown_name("input or output", name, self)


def cross_entropy(logits: Term, labels: Term) -> Any:
    """For traced code: the mean of -log(softmax(logits))[label], with the classes on the last axis."""
    rows = list(logits.shape[:-1])
    require(len(labels.shape) == len(rows), f"the labels must have the shape {rows}, but have {list(labels.shape)}")
    shifted = logits - ops.reduce_max(logits, axes=[-1], keep_dims=True)
    positions = [ops.iota(shape=[size, *[1] * (len(rows) - axis - 1)]) for axis, size in enumerate(rows)]
    chosen = ops.gather_nd(shifted, *positions, ops.reshape(labels, shape=rows) if rows else labels)
    return ops.reduce_mean(ops.log(ops.reduce_sum(ops.exp(shifted), axes=[-1])) - chosen, axes=range(len(rows)))


def sgd(momentum: float = 0.0, weight_decay: float = 0.0) -> Update:
    """Stochastic gradient descent, as in PyTorch."""

    def decayed(weight: Term, gradient: Term) -> Term:
        return gradient + weight_decay * weight if weight_decay else gradient

    def plain(weight: Term, gradient: Term, learning_rate: Term) -> Any:
        return weight - learning_rate * decayed(weight, gradient)

    def with_momentum(weight: Term, gradient: Term, learning_rate: Term, velocity: Term) -> Any:
        velocity = momentum * velocity + decayed(weight, gradient)
        return weight - learning_rate * velocity, velocity

    return with_momentum if momentum else plain


def adam(beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-8, weight_decay: float = 0.0) -> Update:
    """Adam, with the decoupled weight decay of PyTorch's AdamW."""

    def update(weight: Term, gradient: Term, learning_rate: Term, step: Term, m: Term, v: Term) -> Any:
        m, v = beta1 * m + (1 - beta1) * gradient, beta2 * v + (1 - beta2) * (gradient * gradient)
        weight = weight * (1 - learning_rate * weight_decay) if weight_decay else weight
        deviation = ops.sqrt(v * (1 / (1 - beta2**step))) + epsilon
        return weight - learning_rate / (1 - beta1**step) * (m / deviation), m, v

    return update


def _add_update(
    graph: NamedGraph, update: Update, name: str, gradient: SSAValue, shared: Mapping[str, SSAValue]
) -> dict[str, SSAValue]:
    """The next values of one weight and of its state."""
    spec = spec_of(gradient)
    wide, parameters = spec.with_dtype(widened(spec.dtype)), list(inspect.signature(update).parameters)[2:]
    states = {each: f"{name}.{each}" for each in parameters if each not in shared}
    zeros = np.zeros(wide.static_shape, wide.dtype) if states and wide.is_static else None
    extras = [graph.add_input(states[each], wide, zeros) if each in states else shared[each] for each in parameters]

    def traced(*tensors: Term) -> Any:
        weight, gradient, *others = (x.cast(wide.dtype) for x in tensors)
        returned = update(weight, gradient, **dict(zip(parameters, others)))
        results = returned if isinstance(returned, tuple | list) else [returned]
        fits = [(x.dtype, x.shape) if isinstance(x, Term) else None for x in results]
        wanted = ", ".join(["the weight", *states])
        require(fits == [(wide.dtype, wide.shape)] * (1 + len(states)), f"the update must give {wanted}, as {wide}")
        return dict(zip([name, *states.values()], [results[0].cast(spec.dtype), *results[1:]]))

    return _append(graph, traced, [graph.inputs[name], gradient, *extras])


@entry_point
def step(
    source: Source,
    update: Update,
    learning_rate: float,
    wrt: Names = None,
    *,
    of: Names = None,
    entry: str | None = None,
) -> ModuleOp:
    """A new module for one training step. It also gives NAME.next for each input that the step changes.

    `wrt` is by default all weights; it and `of` are as in `grad`. `update(weight, gradient, ...)` is traced for each.
    Its parameter `learning_rate` is an input of the step, and `step` counts from 1. Any other is a state of that
    weight, which starts at zero. It gives the new weight, and then the new states.
    """
    module, graph = _copy(source, entry, inline=True)
    variables = list(graph.weights()) if wrt is None else chosen_variables(graph, _listed(wrt, "wrt"))
    require(variables, "the model has no weights; `wrt` may name inputs to train")
    # The model may say itself how a constant changes, as for the running statistics of batch norm.
    for name in [name for name in graph.constants if name + NEXT in graph.outputs]:
        graph.as_input(name)
    graph, gradients = _differentiated(module, graph, variables, of)
    dtype = max((widened(spec_of(gradient).dtype) for gradient in gradients.values()), default=F32)
    rate = graph.add_input("learning_rate", TensorSpec(dtype, ()), np.array(learning_rate, dtype))
    shared: dict[str, SSAValue] = {"learning_rate": rate}
    changed: dict[str, SSAValue] = {}
    if "step" in inspect.signature(update).parameters:
        done = graph.add_input("step", TensorSpec(I64, ()), np.array(0, I64))
        changed = _append(graph, lambda done: {"step": done + 1}, [done])
        shared |= changed
    with graph.changing_inputs():
        for name, gradient in gradients.items():
            changed |= _add_update(graph, update, name, gradient, shared)
    graph.add_outputs({name + NEXT: value for name, value in changed.items()})
    return _finished(module)


class Trainer:
    """Compiles `step` of the same arguments, and hands each run's weights and states to the next."""

    def __init__(
        self,
        source: Source,
        update: Update,
        learning_rate: float,
        wrt: Names = None,
        *,
        of: Names = None,
        entry: str | None = None,
        backend: str = "numpy",
        threads: int | None = None,
    ) -> None:
        self._source = _copy(source, entry)[0]
        graph = step(self._source, update, learning_rate, wrt, of=of)
        self.compiled = compile(graph, backend, threads, context=Context(OutputPool()))
        inputs, outputs = self.compiled.signature.inputs, set(self.compiled.signature.outputs)
        self._carried = [input.name for input in inputs if input.name + NEXT in outputs]
        defaults = {input.name: input.default for input in inputs if input.default is not None}
        self.state: dict[str, Array] = {name: defaults[name] for name in self._carried if name in defaults}
        """The weights and the states of the update, by name. Replace it to go on from a checkpoint."""

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """Take one step. Gives the model's own outputs, as they were before the update."""
        require(isinstance(inputs, Mapping), f"the inputs must be a dict of name to array, not {type(inputs).__name__}")
        outputs = self.compiled.run({**self.state, **inputs})
        self.state = {name: outputs.pop(name + NEXT) for name in self._carried}
        return outputs

    def weights(self) -> dict[str, Array]:
        """The part of `state` that the model stores, for `with_weights`."""
        stored = NamedGraph(entry_function(self._source)).stored()
        return {name: array for name, array in self.state.items() if name in stored}
