"""A second input whose first axis, M, has another length than N. The finished graph calls them both N."""

from tests.fuzz.builder import LAST
from tests.fuzz.motifs.from_data import flag, with_elements
from tests.fuzz.motifs.registry import motif


@motif((2, 1, 3), kind="shared names")
def two_lengths(g, x):
    if x.shape[0] != "N" or None in x.shape:
        x = g.instead_of(x, ("N", *(size or 2 for size in x.shape[1:])))
    other, tail = g.input(("M", *x.shape[1:])), x.shape[1:]

    def length(value):
        return g.op("Gather", g.op("Shape", value), g.ints([0]))

    match g.pick("mean", "Concat", "Expand", "Reshape", "Slice", "If", "compared", "product", "broadcast", "cache"):
        case "mean":
            return g.add(x, g.op("Div", g.with_axes("ReduceSum", other, [0]), g.cast(length(other), x.dtype)))
        case "Concat":
            both = g.op("Concat", x, other, axis=0)
            return g.op("Slice", both, length(g.pick(x, other)), g.ints([LAST]), shape=both.shape)
        case "Expand":
            first, second = (g.op("Expand", g.number(1), g.op("Shape", y), shape=y.shape) for y in (other, x))
            g.outputs.append(first)
            return g.add(x, second)
        case "Reshape":
            g.outputs.append(g.op("Reshape", x, g.op("Shape", x), shape=x.shape))
            return g.op("Reshape", other, g.op("Concat", length(other), g.ints([-1]), axis=0), shape=("M", None))
        case "Slice":
            return g.op("Slice", x, g.ints([0]), length(other), shape=(None, *tail))
        case "If":
            return g.either(flag(g), lambda: other, lambda: g.op("Neg", x), g.like(x, shape=(None, *tail)))
        case "compared":
            return g.add(x, g.cast(g.op(g.pick("Equal", "Sub", "Less", "Div"), length(x), length(other)), x.dtype))
        case "product" if x.rank == 2:
            scores = g.op("MatMul", x, g.transpose(other, [1, 0]))
            return g.op("MatMul", g.op("Softmax", scores, axis=1), other) if g.one_in(2) else scores
        case "broadcast":
            return g.either_way(g.pick("Add", "Mul"), g.input(("N_or_1", *tail)), x)
    cache = g.input(("maybe_0", *tail))
    return g.op("Concat", cache, x, axis=0) if g.one_in(2) else with_elements(g, g.op("Neg", cache), x)
