"""Checks for the tests of passes. Each raises AssertionError, saying what differs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright import api
from netwright.backends.numpy.model import GuardFailed
from netwright.frontends.tracing import TypeLike, trace
from netwright.ir.functions import defined_functions, entry_function, is_graph
from netwright.runtime.arrays import Array, is_float
from netwright.runtime.errors import NetwrightError
from netwright.runtime.samples import random_inputs
from netwright.runtime.signature import Signature
from netwright.transforms.manager import run_passes
from netwright.transforms.registry import parse_pipeline

Graph: TypeAlias = ModuleOp | Callable[..., Any]

TOLERANCES = {2: 1e-2, 4: 1e-5, 8: 1e-12}
"""By the bytes of a float: the error allowed, as a fraction of the largest finite expected value."""


def assert_close(actual: Array, expected: Array, name: str = "the result", tolerance: float | None = None) -> None:
    """Types and shapes must be equal, and so must integers, infinities and NaNs."""
    got, wanted = (f"{array.dtype.name}{list(array.shape)}" for array in (actual, expected))
    if got != wanted:
        raise AssertionError(f"{name} is {got}, not {wanted}")
    if not is_float(expected.dtype):
        return np.testing.assert_array_equal(actual, expected, err_msg=name)
    tolerance = TOLERANCES[expected.itemsize] if tolerance is None else tolerance
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * largest, err_msg=name)


def _samples(signature: Signature, sizes: Sequence[int]) -> Iterator[dict[str, Array]]:
    """Named sizes take turns with `sizes`, so that they differ from each other, and are then all equal."""
    names = signature.size_names
    turns = [tuple(sizes[(i + turn) % len(sizes)] for i in range(len(names))) for turn in range(len(sizes))]
    for seed, choice in enumerate(dict.fromkeys([*turns, (sizes[-1],) * len(names)])):
        yield random_inputs(signature, dims=dict(zip(names, choice)), seed=seed)


def assert_same_numbers(
    before: ModuleOp,
    after: ModuleOp,
    *,
    inputs: Mapping[str, ArrayLike] | None = None,
    sizes: Sequence[int] = (1, 2, 5),
    tolerance: float | None = None,
) -> None:
    """Run each function of both modules on `inputs`, or on seeded ones in several `sizes`.

    A graph runs on the reference back end, and lowered IR on NumPy. Made-up sizes that `before` refuses
    are passed over, and so are those that a guard of lowered IR refuses; one at least must remain.
    """
    for name in (function.sym_name.data for function in defined_functions(before)):
        entries = (name, name if len(defined_functions(after)) > 1 else None)
        old, new = (
            api.compile(module, "reference" if is_graph(entry_function(module, entry)) else "numpy", entry=entry)
            for module, entry in zip((before, after), entries)
        )
        refusals, compared = [], 0
        for sample in _samples(old.signature, sizes) if inputs is None else [inputs]:
            try:
                expected = old.run(sample)
            except NetwrightError as error:
                refusals.append(error)
                continue
            try:
                actual = new.run(
                    {
                        b.name: sample[a.name]
                        for a, b in zip(old.signature.inputs, new.signature.inputs, strict=True)
                        if a.name in sample
                    }
                )
            except GuardFailed as error:
                refusals.append(error)
                continue
            for (output, wanted), got in zip(expected.items(), actual.values(), strict=True):
                assert_close(got, wanted, f"output {output!r} of @{name}", tolerance)
            compared += 1
        if not compared:
            raise AssertionError(f"@{name} ran on none of the inputs: {refusals[0]}")


def assert_equal(actual: ModuleOp, expected: ModuleOp) -> None:
    if (difference := api.difference(actual, expected)) is not None:
        raise AssertionError(f"the graph (<) is not the expected one (>): {difference}")


def assert_rewrites(
    before: Graph,
    passes: str | ModulePass | Sequence[ModulePass],
    after: Graph,
    *types: TypeLike,
    inputs: Mapping[str, ArrayLike] | None = None,
    tolerance: float | None = None,
) -> ModuleOp:
    """`passes` must turn `before` into the graph `after`, and keep its numbers. Gives the result.

    Each of the two is a module, or a function that is traced on `types`.
    """
    source, expected = (api.load(g) if isinstance(g, ModuleOp) else trace(g, *types) for g in (before, after))
    steps = (
        parse_pipeline(passes) if isinstance(passes, str) else [passes] if isinstance(passes, ModulePass) else passes
    )
    result = source.clone()
    run_passes(result, steps)
    assert_equal(result, expected)
    assert_same_numbers(source, result, inputs=inputs, tolerance=tolerance)
    return result
