"""Graphs of about a given number of ops. Each strains the compiler in another way, and keeps its values near 1."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import netwright as nw
from netwright import ops

WIDTH = 8


class Builder:
    """An ONNX graph over `x`, of the shape [N, width]. `g.Add(a, b)` adds a node, and gives the name of its result."""

    def __init__(self, outer=None, width=WIDTH):
        self.nodes, self.inputs, self.width = [], ["x"], width
        self.names, self.weights = (outer.names, outer.weights) if outer is not None else ([], [])
        self.rng = outer.rng if outer is not None else np.random.default_rng(0)

    def __len__(self):
        """The nodes and weights so far, with those of regions."""
        return len(self.names)

    def fresh_name(self):
        self.names.append(f"v{len(self)}")
        return self.names[-1]

    def __getattr__(self, kind):
        def add(*operands, **attributes):
            names = [x if isinstance(x, str) else self.constant(x) for x in operands]
            self.nodes.append(helper.make_node(kind, names, [name := self.fresh_name()], name, **attributes))
            return name

        return add

    def constant(self, values):
        array = np.asarray(values)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.weights.append(numpy_helper.from_array(array, self.fresh_name()))
        return self.weights[-1].name

    def weight(self, *shape):
        return self.constant(self.rng.standard_normal(shape) / WIDTH)

    def layer(self, x):
        return self.Tanh(self.Add(self.MatMul(x, self.weight(WIDTH, WIDTH)), self.weight(WIDTH)))

    def graph(self, inputs, *outputs, weights=()):
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_graph(self.nodes, "graph", inputs, results, weights)

    def model(self, *outputs):
        inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", self.width]) for name in self.inputs]
        graph = self.graph(inputs, *outputs, weights=self.weights)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])


def chain(size):
    """Layers with weights of their own, between runs of element-wise ops and of ops that cancel."""
    g, y = Builder(), "x"
    while len(g) < size:
        y = g.Add(g.layer(g.Mul(y, 0.5)), "x")
        y = g.Transpose(g.Neg(g.Transpose(g.Identity(y))))
        y = g.Reshape(g.Mul(y, g.Sigmoid(y)), g.Shape("x"))
        y = g.Sin(g.Sub(g.Abs(g.Mul(y, 1.0)), g.weight(WIDTH)))
    return g.model(y)


def wide(size):
    """One value with very many users, half of them duplicates, which end in one concatenation and one sum."""
    g, parts, terms = Builder(), [], []
    source = g.Tanh("x")
    while len(g) < size:
        scale = g.weight(WIDTH)
        parts += [g.Sin(g.Mul(source, scale)), g.layer(source)]
        terms += [g.Abs(g.Sin(g.Mul(source, scale))), g.Cos(parts[-1])]
    return g.model(g.Concat(*parts, axis=0), g.Mean(*terms))


def web(size):
    """Half the ops are nodes, which each wait for up to eight others. One in ten holds an assert."""
    rng = np.random.default_rng(0)

    def function(x):
        y, earlier = x, [ops.abs(x)]
        while 2 * len(earlier) < size:
            after = [earlier[-min(back, len(earlier))] for back in rng.integers(1, 50, 8)]
            if len(earlier) % 10 == 9:
                earlier.append(ops.assert_(ops.less_equal(y, y), message="NaN", after=after))
            else:
                y = ops.sin(y, after=after) if len(earlier) % 2 else ops.add(y, x, after=after)
                earlier.append(y)
        return y

    return nw.trace(function, nw.tensor("f32", "N", WIDTH))


def elementwise(size):
    """One run of ops that could all fuse."""
    g, y = Builder(), "x"
    while len(g) < size:
        y = g.Add(g.Mul(g.Sin(y), 0.5), "x")
    return g.model(y)


def mirror(size):
    """The second half reads the values of the first in reverse, as a gradient does, so all are alive at once."""
    g, saved = Builder(), ["x"]
    while len(g) < size * 5 // 8:
        saved.append(g.layer(saved[-1]))
    y = "x"
    for value in reversed(saved):
        y = g.Softmax(g.Add(g.Mul(y, value), "x"))
    return g.model(y)


def cascade(size):
    """Each rewrite makes the next one possible: constants fold, and transposes sink to where they cancel."""
    g = Builder()
    bias, y = g.weight(WIDTH), g.Transpose("x")
    while len(g) < size:
        bias, y = g.Cos(bias), g.Cos(y)
    return g.model(g.Add(g.Transpose(y), bias))


def regions(size):
    """Branches and loops in a row."""
    g, y = Builder(), "x"
    scalars = [("i", TensorProto.INT64), ("goes_on", TensorProto.BOOL)]
    while len(g) < size:
        then, otherwise, body = Builder(g), Builder(g), Builder(g)
        branches = {"then_branch": then.graph([], then.layer(y)), "else_branch": otherwise.graph([], otherwise.Cos(y))}
        y = g.If(g.Less(g.ReduceMax("x", keepdims=0), float(len(g) % 3)), **branches)
        inputs = [helper.make_tensor_value_info(name, type, []) for name, type in scalars]
        inputs.append(helper.make_tensor_value_info("y", TensorProto.FLOAT, ["N", WIDTH]))
        loop = body.graph(inputs, body.Identity("goes_on"), body.Sin(body.Add("y", "x")))
        loop.output[0].type.tensor_type.elem_type = TensorProto.BOOL
        y = g.Loop(2, True, y, body=loop)
    return g.model(y)


def ports(size):
    """Very many inputs and outputs."""
    g, outputs = Builder(), []
    while len(g) < size:
        g.inputs.append(g.fresh_name())
        outputs.append(g.Softmax(g.Add(*g.inputs[-2:])))
    return g.model(*outputs)


def sizes(size):
    """No two layers have the same shapes, so no kernel serves two of them."""
    g, y = Builder(), "x"
    while len(g) < size:
        rows = g.Pad(y, [0, 0, 0, len(g)])
        y = g.Add(g.Gather(g.Softmax(rows), np.arange(WIDTH), axis=1), "x")
    return g.model(y)


def kernels(size):
    """Slices at many offsets, each of which is read by a native kernel of its own."""
    g, y = Builder(), "x"
    rows = g.Tanh(g.MatMul("x", g.weight(WIDTH, size + WIDTH)))
    while len(g) < size:
        y = g.Tanh(g.Add(y, g.Slice(rows, [len(g)], [len(g) + WIDTH], [1])))
    return g.model(y)


def unrolled(size):
    """A recurrence written out: each step takes a slice of one value and of one weight, and all steps are joined."""
    g, steps = Builder(), size // 16
    rows, table = g.Tanh(g.MatMul("x", g.weight(WIDTH, steps))), g.weight(steps, 16, WIDTH)
    y, states = "x", []
    for step in range(steps):
        weight = g.ReduceMean(g.Gather(table, step), [0], keepdims=0)
        y = g.Sin(g.Add(g.Mul(y, weight), g.Slice(rows, [step], [step + 1], [1])))
        states.append(g.Transpose(y) if step % 2 else g.Softmax(g.Reshape(y, [WIDTH, -1])))
    return g.model(g.Concat(*states, axis=0))


def views(size):
    """Reshapes between ops that all could write in place."""
    g, y = Builder(), "x"
    while len(g) < size:
        y = g.Add(g.Reshape(y, [-1, 2, 4]), g.weight(2, 1))
        y = g.Add(g.Reshape(y, [-1, 4, 2]), g.weight(4, 1))
    return g.model(y)


def shrinking(size):
    """Each size is computed from the one before it, and some come from data."""
    g, y = Builder(), "x"
    while len(g) < size:
        y = g.Slice(g.Concat(g.Sin(y), y, axis=0), [1], [2**62], [0], [2])
        y = g.Compress(y, g.Less(g.ReduceMax(y, [1], keepdims=0), 9.0), axis=0) if len(g) % 3 == 0 else y
    return g.model(y)


_ALL = chain, wide, web, elementwise, mirror, cascade, regions, ports, sizes, kernels, unrolled, views, shrinking
GRAPHS = {graph.__name__: graph for graph in _ALL}
