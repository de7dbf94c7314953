"""RNN, GRU and LSTM: for each direction, one product with all inputs, and then a loop over time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.control import counted_loop
from netwright.formats.onnx.importer.rules.float_functions import elu, softplus
from netwright.formats.onnx.importer.rules.positions import row
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size, never_equal
from netwright.runtime.arrays import I64
from netwright.support.errors import unknown_name

_Activation = Callable[[Term], Term]

_ACTIVATIONS: dict[str, tuple[Callable[..., Term], tuple[float, ...]]] = {
    "relu": (lambda x: x.apply(nn.ReluOp), ()),
    "tanh": (lambda x: x.apply(nn.TanhOp), ()),
    "sigmoid": (lambda x: x.apply(nn.SigmoidOp), ()),
    "affine": (lambda alpha, beta, x: x * alpha + beta, (1, 0)),
    "leakyrelu": (lambda alpha, x: (x * alpha).where(x < 0, x), (0.01,)),
    "thresholdedrelu": (lambda alpha, x: x.where(~(x < alpha), 0), (1,)),
    "scaledtanh": (lambda alpha, beta, x: (x * beta).apply(nn.TanhOp) * alpha, (1, 1)),
    "hardsigmoid": (lambda alpha, beta, x: (x * alpha + beta).clip(0, 1), (0.2, 0.5)),
    "elu": (lambda alpha, x: elu(x, alpha), (1,)),
    "softsign": (lambda x: x / (abs(x) + 1), ()),
    "softplus": (softplus, ()),
}
"""Each function, with the defaults of the alpha and beta that it takes."""


def _activations(node: Node, defaults: list[str], directions: int) -> list[list[_Activation]]:
    names, count = node.attribute("activations", defaults * directions), len(defaults)
    # RNN's own default lists two, whatever the direction.
    require(len(names) in (count * directions, count * 2), f"there must be {count * directions} activations")
    given = [iter(node.attribute(f"activation_{name}", [])) for name in ("alpha", "beta")]
    functions: list[_Activation] = []
    for name in names:
        key = (name.decode(errors="replace") if isinstance(name, bytes) else name).lower()
        if key not in _ACTIVATIONS:
            raise unknown_name("activation", key, _ACTIVATIONS)
        function, params = _ACTIVATIONS[key]
        functions.append(partial(function, *(next(values, default) for values, default in zip(given, params))))
    return [functions[index * count : (index + 1) * count] for index in range(directions)]


@dataclass(frozen=True)
class _Cell:
    """One direction. A step takes the projected input and the states, and gives the next states."""

    node: Node
    size: Size
    activations: list[_Activation]
    recurrence: Term
    """size x gates * size."""
    reset_bias: Term | None
    """The part of a GRU's bias that the reset gate scales."""
    peepholes: Term | None
    rounded: _Activation

    def gates(self, x: Term, first: int, count: int = 1) -> Term:
        return x.slice(len(x.shape) - 1, first * self.size, count * self.size)

    def activate(self, index: int, x: Term) -> Term:
        limit = self.node.attribute("clip", None)
        return self.activations[index](x if limit is None else x.clip(-limit, limit))

    def rnn(self, x: Term, h: Term) -> list[Term]:
        return [self.activate(0, x + h @ self.recurrence)]

    def gru(self, x: Term, h: Term) -> list[Term]:
        resets_product = self.node.attribute("linear_before_reset", 0)
        product = h @ (self.recurrence if resets_product else self.gates(self.recurrence, 0, 2))
        both = self.activate(0, self.gates(x, 0, 2) + self.gates(product, 0, 2))
        update, reset = self.gates(both, 0), self.gates(both, 1)
        if resets_product:
            hidden = self.gates(product, 2)
            recalled = reset * (hidden if self.reset_bias is None else hidden + self.reset_bias)
        else:
            recalled = (reset * h) @ self.gates(self.recurrence, 2)
        return [(1 - update) * self.activate(1, self.gates(x, 2) + recalled) + update * h]

    def lstm(self, x: Term, h: Term, c: Term) -> list[Term]:
        sums = x + self.rounded(h) @ self.recurrence

        def gate(index: int, cell: Term) -> Term:
            total = self.gates(sums, index)
            if self.peepholes is not None:
                total += self.gates(self.peepholes, index) * cell
            return self.activate(0, total)

        admit = gate(0, c)
        keep = 1 - admit if self.node.attribute("input_forget", 0) else gate(2, c)
        c = keep * c + admit * self.activate(1, self.gates(sums, 3))
        # `clip` bounds the gates only, and not the cell that h reads.
        return [gate(1, c) * self.activations[2](c), c]


@dataclass(frozen=True)
class _Kind:
    step: Callable[..., list[Term]]
    gates: int
    states: int
    activations: list[str]


_KINDS = {
    "RNN": _Kind(_Cell.rnn, 1, 1, ["Tanh"]),
    "GRU": _Kind(_Cell.gru, 3, 1, ["Sigmoid", "Tanh"]),
    "LSTM": _Kind(_Cell.lstm, 4, 2, ["Sigmoid", "Tanh", "Tanh"]),
}
_RUNS_BACKWARDS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}


def _emitted(node: Node, x: Term) -> Term:
    return Term(node.emit(x)[0])


def _lengths(node: Node, steps: Size, batch: Size) -> Term | None:
    if node.optional(4) is None:
        return None
    lengths = Term(node[4]).with_shape(batch).cast(I64).reshape(batch, 1)
    # The gather refuses a length that the sequence does not have.
    return _emitted(node, Term.iota(steps + 1).take(lengths.where(lengths > -1, steps + 1), 0))


def _run(
    node: Node, cell: Callable[..., list[Term]], x: Term, states: list[Term], lengths: Term | None, backwards: bool
) -> list[Term]:
    """The hidden states of all steps, and then the last states."""
    steps, wants_all = x.shape[0], node.wants_output(0)

    def step(inner: Node, counter: Size, *carried: Value) -> Sequence[Value]:
        time, old = steps - 1 - counter if backwards else counter, list(map(Term, carried))
        new = cell(Term(row(x, time)), *old)
        output = new[0]
        if lengths is not None:
            running = lengths > time
            new, output = [a.where(running, b) for a, b in zip(new, old)], output.where(running, 0)
        return new + [output] * wants_all

    results = counted_loop(node, steps, states, step)
    last = [x if lengths is None else x.where(lengths > 0, 0) for x in map(Term, results[: len(states)])]
    return [Term(results[-1]).reversed(0) if backwards and wants_all else Term(results[-1]), *last]


def _stacked(parts: Sequence[Term], axis: int) -> Term:
    first, *others = (part.reshape(*part.shape[:axis], 1, *part.shape[axis:]) for part in parts)
    return first.apply(nn.ConcatOp, *others, axis=axis) if others else first


@onnx_import(*_KINDS)
def recurrent(node: Node, rounded: _Activation = lambda x: x) -> list[Value]:
    """A quantised LSTM multiplies its weights by `rounded` inputs and hidden states."""
    kind, direction = _KINDS[node.proto.op_type], node.attribute("direction", "forward")
    if direction not in _RUNS_BACKWARDS:
        raise unknown_name("direction", direction, _RUNS_BACKWARDS)
    require(node.spec(0).rank == node.spec(2).rank == 3, "X and R must have rank 3")
    require(node.attribute("clip", 1) > 0, "clip must be positive")
    batch_first, count = node.attribute("layout", 0), len(_RUNS_BACKWARDS[direction])
    x = (Term(node[0]).transpose(1, 0, 2) if batch_first else Term(node[0])).widened()
    (steps, batch, features), size = x.shape, node.attribute("hidden_size", node.spec(2).shape[2])
    require(not never_equal(size, node.spec(2).shape[2]), f"hidden_size is {size}, but R has {node.spec(2).shape[2]}")
    width, lengths = kind.gates * size, _lengths(node, steps, batch)
    activations = _activations(node, kind.activations, count)

    def part(input: int, index: int, *shape: Size, axis: int = 0) -> Term:
        """What one direction takes of an input."""
        whole = Term(node[input]).with_shape(*shape[:axis], count, *shape[axis:])
        return Term(row(whole, index, axis)).widened()

    def run(index: int, backwards: bool) -> list[Term]:
        weight = part(1, index, width, features).transpose(1, 0)
        projected, reset_bias = rounded(x).reshape(steps * batch, features) @ weight, None
        if node.optional(3):
            bias, inner = (part(3, index, 2 * width).slice(0, start, width) for start in (0, width))
            if node.attribute("linear_before_reset", 0):
                reset_bias = _emitted(node, inner.slice(0, 2 * size, size))
                inner = inner.where(Term.iota(width) < 2 * size, 0)
            projected = projected + (bias + inner)
        recurrence = _emitted(node, part(2, index, width, size).transpose(1, 0))
        peepholes = _emitted(node, part(7, index, 3 * size)) if node.optional(7) else None
        cell = _Cell(node, size, activations[index], recurrence, reset_bias, peepholes, rounded)
        zeros = Term.of(0, x.dtype).broadcast(batch, size)
        states = [
            part(input, index, batch, size, axis=int(bool(batch_first))) if node.optional(input) else zeros
            for input in range(5, 5 + kind.states)
        ]
        projected = _emitted(node, projected.reshape(steps, batch, width))
        return _run(node, partial(kind.step, cell), projected, states, lengths, backwards)

    every, *last = zip(*(run(index, backwards) for index, backwards in enumerate(_RUNS_BACKWARDS[direction])))
    results = [_stacked(states, 1 if batch_first else 0) for states in last]
    y = results[0]  # It stands in for an output that nothing asks for.
    if node.wants_output(0):
        y = _stacked(every, 1).transpose(2, 0, 1, 3) if batch_first else _stacked(every, 1)
    return [result.cast(node.spec().dtype) for result in (y, *results)]
