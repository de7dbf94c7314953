"""The Hypothesis strategy of valid ONNX graphs with their inputs."""

import contextlib
import itertools
from dataclasses import replace
from functools import partial
from unittest import mock

import hypothesis
import numpy as np
from hypothesis import strategies as st

from tests.fuzz.builder import F16, F32, Builder, all_nodes
from tests.fuzz.case import Case, tensor_type
from tests.fuzz.motifs import MOTIFS
from tests.fuzz.motifs.registry import KINDS, PATTERNS, any_motif
from tests.fuzz.runtime import loses_kernel

MAX_STEPS = 5
MAX_NODES = 20
"""No further motif starts after so many nodes."""
OPSETS = (17, 13, 18, 20, 11, 14, 19, 21, 23, 12, 16, 22, 24, 26)
OLD_OPSETS = (9, 7, 10, 8)
NEWEST_OPSET = 28
"""That ONNX Runtime loads."""
REPLACED = {"Upsample", "Scatter"}
"""Higher opsets have other ops in their place."""
HUGE = 1e15
WARM_UP = 50
"""Hypothesis keeps so many examples small at first."""
_MUTATOR = "hypothesis.internal.conjecture.engine.ConjectureRunner.generate_mutations_from"


def _step(g, x):
    if x is not None and not g.one_in(5):
        return any_motif(g, x)
    if x is not None:
        g.outputs.append(x)
    return any_motif(g)


def _contained(g, containers, tensor):
    if not containers:
        return tensor()
    *inner, outer = containers
    if outer == "optional":
        return _contained(g, inner, tensor) if g.rng.random() < 0.6 else None
    return [_contained(g, inner, tensor) for _ in range(g.rng.integers(1, 4))]


def _tensor(g, value, sizes, extreme):
    values = g.inputs[value]
    shape = tuple(g.rng.integers(1, 4) if size is None else sizes.get(size, size) for size in value.shape)
    array = np.asarray(values(g.rng, shape)).astype(value.dtype)
    if values is np.random.Generator.standard_normal and array.size:
        array[...] = array.astype(float).round(3)
        if extreme is not None:
            size = 6e4 if extreme == HUGE and value.dtype == F16 else extreme
            array.flat[g.rng.integers(array.size, size=2)] = size * g.rng.choice([-1, 1], 2)
    return array


def _sample(g, sizes, defaults, extreme):
    given = [value for value in g.inputs if not (defaults and value in g.initializers)]
    return {x.name: _contained(g, x.containers, partial(_tensor, g, x, sizes, extreme)) for x in given}


def _samples(g):
    """A run at sizes above 1, one with sizes of 1 if any size is named, and now and then one with extreme values."""
    large = dict(zip("NSTUVKHW", g.rng.permutation([2, 3, 4, 5, 2, 3]).tolist() + g.rng.integers(8, 15, 2).tolist()))
    small = {name: 1 if name == "N" or g.rng.random() < 0.6 else 3 for name in large}
    large["N_or_1"], small["N_or_1"] = g.pick(large["N"], 1), 1
    large["M"], small["M"] = g.rng.integers(1, 7, 2).tolist()
    large["maybe_0"], small["maybe_0"] = 2, 0
    samples = [_sample(g, large, True, None)]
    if any(size in large for x in g.inputs for size in x.shape) or any(x in g.initializers for x in g.inputs):
        samples.append(_sample(g, small, False, None))
    if g.one_in(4):
        samples.append(_sample(g, large, True, g.pick(np.nan, np.inf, 100, HUGE, 0.0)))
    return samples


@st.composite
def cases(draw, focus=None):
    """With `focus`, each graph is a motif of that name or kind, and one more at most."""
    kind = draw(st.sampled_from([PATTERNS] * 6 + KINDS))
    firsts = [motif for motif in MOTIFS if (focus or kind) in (motif.name, motif.kind)]
    first = draw(st.sampled_from(firsts))
    opsets = [opset for opset in (*OPSETS, *OLD_OPSETS) if opset >= first.since]
    g = Builder(draw, [first.kind, PATTERNS], opsets, first.f64)
    if not focus and kind != PATTERNS and g.one_in(3):
        g.kinds.append(g.pick(*KINDS))
    x = first.apply(g, any_motif(g) if not focus and g.one_in(4) else None)
    for _ in range(1 if focus else MAX_STEPS - 1):
        if len(g.nodes) >= MAX_NODES or g.one_in(5 if kind == PATTERNS else 2):
            break
        x = _step(g, x)
    g.outputs.append(x)
    g.outputs = [g.op("Identity", y) if y not in g.values else y for y in g.outputs]
    floats = [
        value for value in g.values if value.dtype == g.dtype and not value.containers and value.shape is not None
    ][-100:]
    for _ in range(g.pick(0, 0, 0, 1, 2) if floats else 0):
        inner = g.pick(*floats)
        user = g.pick(None, "Neg", "Identity")
        g.outputs.append(g.op(user, inner) if user else inner)
    export_opset = _export_opset(g)
    model = g.model()
    if "shared names" in g.used_kinds:
        _share_names(g, model.graph)
    if "ranks from data" in g.used_kinds and g.one_in(2):
        _drop_shapes(g, model.graph)
    kinds = g.used_kinds | ({g.dtype.name} if g.dtype != F32 else set())
    kinds |= {"raised opset"} if (export_opset or 13) > g.opset else set()
    return Case(model, _samples(g), export_opset, g.one_in(2), frozenset(kinds))


def _export_opset(g):
    """None keeps the graph's own. Opset 23 is the first in which most fused ops are single nodes."""
    ops = {node.op_type for node in all_nodes(g.nodes)}
    higher = range(max(g.opset + 1, 13), NEWEST_OPSET + 1)
    runnable = [opset for opset in higher if not any(loses_kernel(op, g.opset, opset) for op in ops - REPLACED)]
    raised = g.pick(*runnable or [None])
    return g.pick(None, None, raised, raised, 23 if 23 in runnable else None)


def _share_names(g, graph):
    """As exporters do, give one name to axes that differ in length."""
    shared = {"N", "M", "N_or_1", "maybe_0", *(name for name in "STUK" if g.one_in(2))}
    for type in _tensor_types(graph):
        for dim in type.shape.dim:
            if dim.dim_param in shared:
                dim.dim_param = "N"


def _drop_shapes(g, graph):
    required = [x for x in graph.input if x.type.HasField("tensor_type") and x.name not in g.tensors]
    for x in required[:1] + required[1:] * g.one_in(3):
        x.type.tensor_type.ClearField("shape")


def _tensor_types(graph):
    yield from (tensor_type(info.type) for info in (*graph.input, *graph.output))
    for node in graph.node:
        for attribute in node.attribute:
            yield from _tensor_types(attribute.g)


class _Enough(BaseException):
    """Passes through Hypothesis, which would take an Exception for a failure."""


def generate(seed, count, focus=None, until=lambda case: False):
    """The first `count` distinct graphs of a seed, or fewer if `until` holds for the last."""
    found, calls = {}, itertools.count()

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=10 * max(count, WARM_UP),
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(cases(focus))
    def collect(case):
        if next(calls) >= WARM_UP:
            origin = f"From graph {len(found)} of the seed {seed}" + (f", with the motif {focus}." if focus else ".")
            found.setdefault(case.digest, replace(case, origin=origin))
            if len(found) == count or until(case):
                raise _Enough

    # Hypothesis would follow each graph with about five near copies of it, which find little and cost as much.
    with contextlib.suppress(_Enough), mock.patch(_MUTATOR, lambda *_: None, create=True):
        collect()
    return list(found.values())
