"""One step of an optimiser. The inputs are the rate, the step's number, and then lists: weights, gradients, states."""

from collections.abc import Callable

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require

Update = Callable[..., list[Term]]


def optimizer(op_type: str, states: int) -> Callable[[Update], Update]:
    """Register `update(node, rate, step, weight, gradient, *states)`, which gives the next weight and states."""

    def register(update: Update) -> Update:
        @onnx_import(f"ai.onnx.preview.training.{op_type}")
        def apply(node: Node) -> list[Value]:
            count, surplus = divmod(len(node.inputs) - 2, 2 + states)
            require(count > 0 and not surplus, f"each weight needs {2 + states} inputs")
            updates = []
            for first in range(2, 2 + count):
                weight, gradient, *old = map(Term, node.operands[first::count])
                rate, step = (Term(node[index]).reshape().cast(weight.dtype) for index in (0, 1))
                gradient = gradient + weight * node.attribute("norm_coefficient", 0.0)
                updates.append(update(node, rate, step, weight, gradient, *old))
            return [term for terms in zip(*updates) for term in terms]

        return update

    return register


@optimizer("Momentum", states=1)
def momentum(node: Node, rate: Term, step: Term, weight: Term, gradient: Term, velocity: Term) -> list[Term]:
    alpha, beta, mode = (node.attribute(name) for name in ("alpha", "beta", "mode"))
    require(mode in ("standard", "nesterov"), f"unknown mode {mode!r}")
    velocity = velocity * alpha + (gradient * beta).where(step > 0, gradient)
    return [weight - rate * (gradient + velocity * alpha if mode == "nesterov" else velocity), velocity]


@optimizer("Adagrad", states=1)
def adagrad(node: Node, rate: Term, step: Term, weight: Term, gradient: Term, squares: Term) -> list[Term]:
    rate, squares = rate / (step * node.attribute("decay_factor", 0.0) + 1), squares + gradient.square()
    return [weight - rate * gradient / (squares.sqrt() + node.attribute("epsilon", 1e-6)), squares]


@optimizer("Adam", states=2)
def adam(node: Node, rate: Term, step: Term, weight: Term, gradient: Term, mean: Term, squares: Term) -> list[Term]:
    alpha, beta = node.attribute("alpha", 0.9), node.attribute("beta", 0.999)
    mean, squares = mean * alpha + gradient * (1 - alpha), squares * beta + gradient.square() * (1 - beta)
    first, second = (1 - Term.of(decay, step.dtype).apply(nn.PowOp, step) for decay in (alpha, beta))
    rate = (rate * second.sqrt() / first).where(step > 0, rate)
    weight = weight - rate * mean / (squares.sqrt() + node.attribute("epsilon", 1e-6))
    return [weight * (1 - node.attribute("norm_coefficient_post", 0.0)), mean, squares]
