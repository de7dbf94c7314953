"""The Hypothesis strategy of valid ONNX graphs with their inputs."""

import contextlib
import itertools
from dataclasses import replace
from unittest import mock

import hypothesis
import numpy as np
from hypothesis import strategies as st

from tests.fuzz.builder import F16, Builder
from tests.fuzz.case import Case
from tests.fuzz.motifs import MOTIFS
from tests.fuzz.motifs.registry import any_motif

MAX_STEPS = 5
MAX_NODES = 20
"""No further motif starts after so many nodes."""
NEWEST_OPSET = 23
HUGE = 1e15
WARM_UP = 50
"""Hypothesis keeps so many examples small at first."""
_MUTATOR = "hypothesis.internal.conjecture.engine.ConjectureRunner.generate_mutations_from"


def _step(g, x):
    if x is not None and not g.one_in(5):
        return any_motif(g, x)
    if x is not None:
        g.outputs.append(x)
    return g.pick(*(motif for motif in MOTIFS if motif.runs_in(g.dtype))).apply(g)


def _sample(g, sizes, defaults, extreme):
    sample = {}
    for value, values in g.inputs.items():
        if defaults and value in g.initializers:
            continue
        shape = tuple(sizes.get(size, size) for size in value.shape)
        sample[value.name] = array = np.asarray(values(g.rng, shape)).astype(value.dtype)
        if values is np.random.Generator.standard_normal:
            array[...] = array.astype(float).round(3)
            if extreme is not None:
                size = 6e4 if extreme == HUGE and value.dtype == F16 else extreme
                array.flat[g.rng.integers(array.size, size=2)] = size * g.rng.choice([-1, 1], 2)
    return sample


def _samples(g):
    """A run at sizes above 1, one with sizes of 1 if any size is named, and now and then one with extreme values."""
    large = dict(zip("NSTUVKHW", g.rng.permutation([2, 3, 4, 5, 2, 3]).tolist() + g.rng.integers(8, 15, 2).tolist()))
    small = {name: 1 if name == "N" or g.rng.random() < 0.6 else 3 for name in large}
    large["N_or_1"], small["N_or_1"] = g.pick(large["N"], 1), 1
    samples = [_sample(g, large, True, None)]
    if any(size in large for x in g.inputs for size in x.shape) or any(x in g.initializers for x in g.inputs):
        samples.append(_sample(g, small, False, None))
    if g.one_in(4):
        samples.append(_sample(g, large, True, g.pick(np.nan, np.inf, 100, HUGE, 0.0)))
    return samples


@st.composite
def cases(draw, focus=None):
    """With `focus`, each graph is the motif of that name, and one more at most."""
    first = next((motif for motif in MOTIFS if motif.name == focus), None)
    g = Builder(draw, f64=first is None or first.f64)
    x = first and first.apply(g)
    for _ in range(1 if first else MAX_STEPS):
        if x and (len(g.nodes) >= MAX_NODES or g.between(0, 4) == 0):
            break
        x = _step(g, x)
    g.outputs.append(x)
    g.outputs = [g.op("Identity", y) if y not in g.values else y for y in g.outputs]
    floats = [value for value in g.values if value.dtype == g.dtype][-100:]
    for _ in range(g.pick(0, 0, 0, 1, 2)):
        inner = g.pick(*floats)
        user = g.pick(None, "Neg", "Identity")
        g.outputs.append(g.op(user, inner) if user else inner)
    export_opset = g.pick(None, None, NEWEST_OPSET, max(g.opset, 17), max(g.opset, 20))
    return Case(g.model(), _samples(g), export_opset, keep_nodes=g.one_in(4))


class _Enough(BaseException):
    """Passes through Hypothesis, which would take an Exception for a failure."""


def generate(seed, count, focus=None):
    """The first `count` distinct graphs of a seed."""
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
        if len(found) == count:
            raise _Enough

    # Hypothesis would follow each graph with about five near copies of it, which find little and cost as much.
    with contextlib.suppress(_Enough), mock.patch(_MUTATOR, lambda *_: None, create=True):
        collect()
    return list(found.values())
