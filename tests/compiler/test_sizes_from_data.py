"""Sizes that only the run knows, used as a detection model uses them, with no, one and several hits."""

import numpy as np
import pytest

import netwright as nw
from tests import oracle
from tests.helpers import BACKENDS, normal, onnx_model

CONSTANTS = {"zero": [0], "one": [1], "two": [2], "four": [4], "last": [-1], "front": [-(2**62)], "many": [100]}
CONSTANTS |= {"i0": 0, "i1": 1, "f0": 0.0, "half": 0.5, "yes": True, "by_four": [-1, 4], "halves": [0, 2, 2]}
CONSTANTS |= {"patches": [-1, 1, 2, 2], "filters": normal(4, 1, 3, 3), "scale": normal(4), "switch": [0.0, 1.0]}

HITS = """
    good = Greater(scores, f0) where = NonZero(good) hits = Squeeze(where, zero)
    b = Gather(boxes, hits) s = Compress(scores, good) n = Shape(hits) count = Squeeze(n)
"""
"""`b` and `s` are equally long, which nothing proves."""

USES = {
    "element-wise": ("c = Unsqueeze(s, one) y = Mul(b, c) z = Where(good, scores, f0) w = Softmax<axis=0>(y)", "y,z,w"),
    "reductions": ("y = ReduceSum(b, zero) t = Transpose(b) z = MatMul(t, b) w = MatMul(b, t) v = Size(b)", "y,z,w,v"),
    "reshape": (
        "f = Reshape(b, last) t = Concat<axis=0>(n, four) y = Reshape(f, t) z = Reshape(f, by_four)"
        " w = Reshape(b, halves) v = Flatten(w)",
        "y,z,w,v",
    ),
    "reshape-by-another-count": ("m = Shape(s) t = Concat<axis=0>(m, two, two) y = Reshape(b, t)", "y"),
    "slice": (
        "y = Slice(b, zero, two) z = Slice(b, last, front, zero, last) w = Slice(b, one, last)"
        " v = Slice(boxes, n, many) u = Slice(b, last, many) t = Slice(b, one, many, zero, two)",
        "y,z,w,v,u,t",
    ),
    "sources": (
        "y = Range(i0, count, i1) t = Concat<axis=0>(n, one) z = Expand(scores, t) w = ConstantOfShape(t)"
        " v = Tile(scores, n) u = Concat<axis=0>(b, boxes, b) r = Expand(s, n)",
        "y,z,w,v,u,r",
    ),
    "broadcast-of-one": (
        "top = ReduceMax(scores) is_top = Equal(scores, top) best = Compress<axis=0>(boxes, is_top) y = Sub(b, best)"
        " k = Shape(best) z = Expand(half, k) p = Unsqueeze(b, one) q = Unsqueeze(best, two) w = MatMul(p, q)",
        "y,z,w",
    ),
    "remainder-by-one": (
        "top = ReduceMax(scores) is_top = Equal(scores, top) best = Compress<axis=0>(boxes, is_top)"
        " y = Mod<fmod=1>(b, best) large = Exp(best) whole = Ceil(large) divisor = Cast<to=7>(whole)"
        " codes = Cast<to=7>(b) z = Mod(codes, divisor)",
        "y,z",
    ),
    "top-k": (
        "both = Concat<axis=0>(n, two) k = ReduceMin(both) y, i = TopK(s, k) z = Gather(b, i)"
        " m = Min(n, two) w, j = TopK(s, m) v = Add(y, w) u = CumSum<reverse=1, exclusive=1>(s, i0)",
        "y,z,v,u",
    ),
    "unique": (
        "labels = Mod(hits, two) y, first, group, z = Unique(labels) w = Gather(y, group) v = Add(w, labels)"
        " u = Gather(b, first)",
        "y,z,v,u",
    ),
    "scatter": ("i = Transpose(where) d = Neg(s) y = ScatterND(scores, i, d) z = GatherND(boxes, i)", "y,z"),
    "suppression": (
        "bs = Unsqueeze(b, zero) s1 = Unsqueeze(s, zero) ss = Unsqueeze(s1, zero)"
        " chosen = NonMaxSuppression(bs, ss, many, half) column = Gather<axis=1>(chosen, two)"
        " kept = Squeeze(column, one) y = Gather(b, kept) l, r = Split<axis=1, num_outputs=2>(y) z = Sub(r, l)",
        "chosen,y,z",
    ),
    "head": (
        "image = Reshape(b, patches) c = Conv<pads=[1, 1, 1, 1]>(image, filters) p = MaxPool<kernel_shape=[2, 2]>(c)"
        " f = Flatten(p) y = Gemm<transB=1>(f, boxes, scores) z = ArgMax<axis=1>(y) w = LayerNormalization(b, scale)"
        " labels = Mod(hits, two) v = OneHot(labels, two, switch) u = ReduceMax(b, zero)",
        "y,z,w,v,u",
    ),
    "sizes-from-values": (
        "all = Concat<axis=0>(zero, hits) top = ReduceMax(all) end = Squeeze(top) y = Range(i0, end, i1)"
        " z = Slice(boxes, top, many) back = Neg(top) w = Slice(b, back, many) t = Concat<axis=0>(top, zero, n, zero)"
        ' v = Pad(b, t) u = Pad<mode="edge">(boxes, t) r, i = TopK(scores, top)',
        "y,z,w,v,u,r",
    ),
    "counter-as-size": (
        """y = Loop(count, yes, s) <body = g (int64 i, bool c, total) => (c, more) {
            k = Unsqueeze(i, zero) best, j = TopK(s, k) head = Slice(s, zero, k) both = Mul(best, head)
            sum = ReduceSum(both) more = Add(total, sum) }>""",
        "y",
    ),
    "sequence-in-a-branch": (
        """parts = SplitToSequence<axis=1>(b) any = Greater(count, i0)
        y = If(any) <
            then_branch = g () => (p) { p = SequenceAt(parts, i1) },
            else_branch = g () => (p) { p = ConcatFromSequence<axis=1>(parts) }>""",
        "y",
    ),
    "if": (
        """any = Greater(count, i0)
        y, z = If(any) <
            then_branch = g () => (p, q) { big = Greater(s, half) p = Compress<axis=0>(b, big) q = ArgMax(s) },
            else_branch = g () => (p, q) { p = Identity(boxes) q = Identity(last) }>
        m = Shape<end=1>(y) w = ConstantOfShape(m) v = Slice(y, last, front, zero, last)""",
        "y,z,w,v",
    ),
    "loop": (
        """y, z = Loop(count, yes, b) <body = g (int64 i, bool c, all) => (c, more, float[4] box) {
            own = Gather(s, i) better = Greater(s, own) found = Compress<axis=0>(b, better)
            more = Concat<axis=0>(all, found) box = Gather(b, i) }>
        w = Neg(y)""",
        "w,z",
    ),
    "while": (
        """any = Greater(count, i0)
        y, z = Loop("", any, s) <body = g (int64 i, bool c, left) => (again, rest, float top) {
            top = ReduceMax<keepdims=0>(left) lower = Less(left, top) rest = Compress(left, lower)
            size = Size(rest) again = Greater(size, i0) }>""",
        "y,z",
    ),
}


@pytest.mark.parametrize("use", USES)
def test_agrees_with_onnx_runtime(use, tmp_path):
    nodes, outputs = USES[use]
    model = onnx_model("float[N,4] boxes, float[N] scores", HITS + nodes, outputs, **CONSTANTS)
    nw.save(nw.optimize(model), tmp_path / "saved.mlir")
    compiled = [nw.compile(model, "reference"), *(nw.compile(tmp_path / "saved.mlir", name) for name in BACKENDS)]
    session = oracle.session(model)
    for scores in ([-1, -2, -3], [-1, 2, -3], [0.3, -1, 4, 2, 0.1, -5], [1]):
        for each in compiled:
            oracle.assert_agrees(each, session, {"boxes": normal(len(scores), 4), "scores": np.float32(scores)})


@pytest.mark.parametrize("backend", BACKENDS)
def test_sizes_that_do_not_broadcast_are_refused(backend):
    model = nw.compile(onnx_model("float[N] x, bool[N] c", "s = Compress(x, c) y = Add(s, x)"), backend)
    with pytest.raises(nw.NetwrightError, match="node 'y'"):
        model.run({"x": normal(3), "c": np.array([True, False, True])})
