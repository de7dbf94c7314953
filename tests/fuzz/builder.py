"""An ONNX graph under construction. Hypothesis makes every choice, and the first option is always the plainest."""

import contextlib
import functools
import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
import onnx
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from tests.fuzz.runtime import has_kernel

F16, F32, F64, I32, I64, BOOL = map(np.dtype, ["float16", "float32", "float64", "int32", "int64", "bool"])
LAST = 2**63 - 1


@dataclass(frozen=True)
class Value:
    """A size is an int, a name, or None where ONNX cannot infer it."""

    name: str
    dtype: np.dtype
    shape: tuple | None
    containers: tuple = ()
    """Around the tensor, from the inside out: "sequence" or "optional"."""

    @property
    def rank(self):
        return len(self.shape)

    @property
    def static_size(self):
        return math.prod(static(self.shape))

    def is_static(self, *axes):
        return all(isinstance(self.shape[axis], int) for axis in axes)

    def info(self):
        type = helper.make_tensor_type_proto(code(self.dtype), self.shape)
        for container in self.containers:
            type = getattr(helper, f"make_{container}_type_proto")(type)
        return helper.make_value_info(self.name, type)


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def static(shape):
    """The shape of a constant that broadcasts to `shape` at every size."""
    return tuple(size if isinstance(size, int) else 1 for size in shape)


@functools.cache
def _below(count):
    # Hypothesis mixes literals of 100 and more from all imported code into its draws, so a seed would drift with them.
    assert count <= 100
    return st.integers(0, count - 1)


class Builder:
    def __init__(self, draw, kinds, opsets, f64=True):
        self.draw = draw
        self.rng = np.random.default_rng([self.between(0, 99), self.between(0, 99)])
        self.opset = self.pick(*opsets)
        self.dtype = self.pick(*[F32] * 6, F16, F64 if f64 else F32)
        self.kinds, self.used_kinds = kinds, set()
        """The kinds of motif that the graph may have, and those that it has."""
        self.counter = None
        """That of the loop around the current node, where operands are to come from it."""
        self.straying = False
        """Whether the current motif may miss. A long one would otherwise almost never hit."""
        self.nodes, self.values, self.outputs = [], [], []
        self.inputs = {}
        """For each input, the function from a generator and a shape to its values."""
        self.initializers, self.weights, self.tensors = {}, {}, {}
        self.numbers = itertools.count()

    # Choices

    def between(self, low, high):
        return low + self.draw(_below(high - low + 1)) if high > low else low

    def pick(self, *options):
        return options[self.between(0, len(options) - 1)]

    def one_in(self, count):
        return self.between(1, count) == count

    def strays(self, odds=10):
        return self.straying and self.one_in(odds)

    def near(self, hit, *misses):
        """Mostly what a pattern needs, and now and then what it must not take for that."""
        return self.pick(*misses) if self.strays() else hit

    def permutation(self, count):
        left = list(range(count))
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(count)]

    def runnable(self, dtype, *kinds):
        """One of these ops that the oracle can run on this type, or else Identity."""
        return self.pick(*[kind for kind in kinds if has_kernel(kind, self.opset, dtype)] or ["Identity"])

    def axis(self, x):
        return self.between(0, x.rank - 1) - self.pick(0, x.rank)

    def axes(self, x):
        return [axis - self.pick(0, x.rank) for axis in self.permutation(x.rank)[: self.between(1, x.rank)]]

    def shape(self, rank, static_axes=()):
        """Sizes are often equal, so that a wrong axis still fits."""
        side, fixed = self.pick(3, 4, 2), {axis % rank for axis in static_axes}
        names = ["N", *"STUV"]
        return tuple(
            names[axis]
            if axis not in fixed and self.one_in(5 if axis else 2)
            else self.pick(side, side, side, 1, 2, 4, 5, 6)
            for axis in range(rank)
        )

    def broadcast_shape(self, x):
        """The shape of an operand for `x`. It may raise the rank, or stretch an axis of size 1."""
        shape = static(x.shape)
        if self.one_in(8):
            return (self.pick(1, 2),) * (x.rank < 5) + tuple(3 if size == 1 else 1 for size in x.shape)
        return tuple(self.pick(1, size) for size in shape[x.rank - self.between(0, x.rank) :])

    # Operands

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    def input(self, shape, dtype=None, values=np.random.Generator.standard_normal, containers=()):
        value = Value(self.name("x"), np.dtype(dtype or self.dtype), tuple(shape), containers)
        self.inputs[value] = values
        return value

    def constant(self, values, dtype=None):
        with np.errstate(over="ignore"):
            array = np.asarray(values).astype(dtype or self.dtype)
        value = Value(self.name("c"), array.dtype, array.shape)
        self.tensors[value.name] = self.initializers[value] = numpy_helper.from_array(array, value.name)
        return value

    def ints(self, values):
        return self.constant(values, I64)

    def number(self, hit, *misses, like=None):
        """A scalar. With `like`, it may instead have a rank, even above that value's, or differ in one element."""
        number = self.near(hit, *misses) if misses else hit
        if like is None or not self.strays(12):
            return self.constant(number)
        array = np.full(self.pick((1,), (1,) * min(like.rank + 1, 5), static(like.shape[-1:])), float(number))
        if array.size > 1:
            array.flat[-1] += self.pick(0, 0.5)
        return self.constant(array)

    def weight(self, shape, scale=1.0, positive=False):
        """Random values. They may be shared, equal to others, an input, or an input's default."""
        shape, kind = tuple(shape), self.near("new", "input", "default", "node", "zeros")

        def values(rng, shape):
            return (rng.uniform(0.2, 1.5, shape) * scale * (1 if positive else rng.choice([-1, 1], shape))).round(3)

        if (twin := self.weights.get((shape, positive))) and self.one_in(4):
            return self.pick(twin, self.constant(numpy_helper.to_array(self.initializers[twin])))
        if kind == "input":
            return self.input(shape, values=values)
        array = np.asarray(values(self.rng, shape))
        if kind == "zeros" and not positive:
            array.flat[:: self.pick(2, 1)] = 0
        if kind == "node":
            return self.op("Constant", value=numpy_helper.from_array(array.astype(self.dtype)))
        value = self.weights[shape, positive] = self.constant(array)
        if kind == "default":
            self.inputs[value] = values
        return value

    def per_axis(self, x, axis, **options):
        """A weight with one value for each index of `axis`, or one that only looks so."""

        def along(axis):
            return static(x.shape)[axis : axis + 1] + (1,) * (x.rank - 1 - axis)

        axis %= max(x.rank, 1)
        shape = self.pick(along(axis), along(axis), (1,) * axis + along(axis), ())
        if self.strays(5):
            shape = self.pick(along(self.between(0, x.rank - 1)), self.broadcast_shape(x), static(x.shape))
        return self.weight(shape, **options)

    def other(self, x):
        """Another value of the type of `x`."""
        earlier = [v for v in (*self.inputs, *self.values) if replace(v, name=x.name) == x and v != x]
        if None in x.shape:
            return self.op("Tanh", x)
        return self.pick(*earlier[-8:]) if earlier and self.one_in(2) else self.input(x.shape, x.dtype)

    def instead_of(self, x, shape, **options):
        """A new input, for a motif that cannot use `x`. That becomes an output."""
        self.outputs += [x] * (x not in self.inputs)
        return self.input(shape, **options)

    def same(self, x):
        """`x` where a pattern needs it for a second time, or now and then another value."""
        return self.other(x) if self.strays(14) else x

    # Nodes

    def node(self, kind, operands, results, **attributes):
        """Add a node whose results are given, and give them."""
        names = [operand.name if operand else "" for operand in operands]
        while names and not names[-1]:
            names.pop()
        self.nodes.append(helper.make_node(kind, names, [result.name for result in results], **attributes))
        self.values += results
        return results

    def result(self, dtype, shape, containers=()):
        return Value(self.name("v"), np.dtype(dtype), None if shape is None else tuple(shape), containers)

    def like(self, x, **changes):
        """A new result of the type of `x`."""
        return replace(x, name=self.name("v"), **changes)

    def typed(self, like, kind, *operands, **attributes):
        """Add a node whose result has the type of `like`."""
        return self.node(kind, operands, [self.like(like)], **attributes)[0]

    def op(self, kind, *operands, shape=None, results=1, **attributes):
        """Add a node, with types from ONNX's inference. Give `shape` where that cannot know it."""
        names = [self.name("v") for _ in range(results)]
        self.node(kind, operands, [Value(name, None, ()) for name in names], **attributes)
        given = {operand.name: operand.info().type for operand in operands if operand}
        known = {name: self.tensors[name] for name in given if name in self.tensors}
        schema = onnx.defs.get_schema(kind, self.opset)
        types = onnx.shape_inference.infer_node_outputs(schema, self.nodes[-1], given, known)
        self.values[-results:] = values = [_typed(name, types[name].tensor_type, shape) for name in names]
        return values if results > 1 else values[0]

    def either_way(self, kind, a, b):
        return self.op(kind, *self.pick((a, b), (b, a)))

    def add(self, a, b):
        return self.either_way("Add", a, b)

    def mul(self, a, b):
        return self.either_way("Mul", a, b)

    def cast(self, x, dtype):
        return self.op("Cast", x, to=code(dtype))

    def transpose(self, x, perm):
        return self.op("Transpose", x, perm=list(perm))

    def with_axes(self, kind, x, axes, **attributes):
        """An op whose axes were an attribute in older opsets."""
        if self.opset >= (13 if kind in ("Squeeze", "Unsqueeze", "ReduceSum") else 18):
            return self.op(kind, x, self.ints(axes), **attributes)
        return self.op(kind, x, axes=axes, **attributes)

    @contextlib.contextmanager
    def computing_in(self, dtype):
        """In the block, new inputs and constants have this type."""
        outer = self.dtype, self.weights
        self.dtype, self.weights = dtype, {}
        yield
        self.dtype, self.weights = outer

    def subgraph(self, arguments, build):
        """A body that may read all that is in scope. `build` gives its results, which come back with the graph."""
        outer = self.nodes, self.values, self.outputs, self.weights
        self.nodes, self.values, self.outputs, self.weights = [], list(self.values), [], dict(self.weights)
        results = [self._result_of_body(result) for result in build()]
        graph = helper.make_graph(
            self.nodes, self.name("body"), *([v.info() for v in vs] for vs in (arguments, results))
        )
        self.nodes, self.values, self.outputs, self.weights = outer
        return graph, results

    def _result_of_body(self, x):
        # In older opsets Identity takes only tensors.
        is_own = x.containers and any(x.name in node.output for node in self.nodes)
        return x if is_own else self.typed(x, "Identity", x)

    def either(self, condition, then, otherwise, like):
        """An If. Each branch is a function that gives its result."""
        then, otherwise = (self.subgraph([], lambda build=build: [build()])[0] for build in (then, otherwise))
        return self.typed(like, "If", condition, then_branch=then, else_branch=otherwise)

    def repeat(self, trips, start, following):
        """A Loop of one state, which has the type of `start`. `following` takes the counter and the state."""
        step, more, state = self.result(I64, ()), self.result(BOOL, ()), self.like(start)
        body, _ = self.subgraph([step, more, state], lambda: [more, following(step, state)])
        return self.typed(start, "Loop", trips, self.constant(True, BOOL), start, body=body)

    def model(self):
        inputs, outputs = ([value.info() for value in dict.fromkeys(values)] for values in (self.inputs, self.outputs))
        read = {*names_read(self.nodes), *(value.name for value in (*self.inputs, *self.outputs))}
        initializers = [tensor for tensor in self.initializers.values() if tensor.name in read]
        graph = helper.make_graph(self.nodes, "generated", inputs, outputs, initializers)
        opsets = [helper.make_opsetid("", self.opset)]
        version = max(helper.find_min_ir_version_for(opsets), 4)  # Before, each initializer had to be an input.
        return helper.make_model(graph, opset_imports=opsets, ir_version=version)


def _typed(name, tensor, shape):
    if shape is None:
        assert tensor.HasField("shape"), f"ONNX cannot infer the rank of {name}"
        shape = [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in tensor.shape.dim]
    return Value(name, helper.tensor_dtype_to_np_dtype(tensor.elem_type), tuple(shape))


def all_nodes(nodes):
    """With those in their bodies."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g.node)


def names_read(nodes):
    return (name for node in all_nodes(nodes) for name in node.input)
