"""Size expressions agree with plain integers, whatever they were simplified to."""

import itertools
import operator
import random
from functools import cache

import pytest

from netwright import NetwrightError
from netwright.ir import sizes
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import substitute, symbol
from tests.helpers import parse

A, B, C = map(symbol, "abc")
POINTS = [dict(zip("abc", values)) for values in itertools.product((0, 1, 2, 7), (0, 1, 3, 7), (1, 12))]


def plain_broadcast(a, b):
    return None if min(a, b) < 0 or len({a, b} - {1}) > 1 else b if a == 1 else a


OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (sizes.floordiv, lambda a, b: a // b if b else None),
    (sizes.floordiv, lambda a, b: a // b if b else None),
    (sizes.minimum, min),
    (sizes.maximum, max),
    (sizes.broadcast, plain_broadcast),
]


def expression(rng, depth):
    """A size, and its value at each of POINTS by integer arithmetic: None where it has none."""
    if depth == 0:
        leaf = rng.choice(["a", "a", "b", "b", "c", "c", -3, -1, 0, 1, 2, 3, 4, 6])
        return (symbol(leaf) if isinstance(leaf, str) else leaf), [point.get(leaf, leaf) for point in POINTS]
    while True:
        symbolic, plain = rng.choice(OPERATIONS)
        (a, xs), (b, ys) = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
        values = [None if None in pair else plain(*pair) for pair in zip(xs, ys)]
        if any(value is not None for value in values):
            return symbolic(a, b), values


@cache
def expressions(seed):
    rng = random.Random(seed)
    return [expression(rng, rng.randint(1, 4)) for _ in range(150)]


def defined(values):
    return [(point, value) for point, value in zip(POINTS, values) if value is not None]


def through_text(*items):
    return parse(f"module attributes {{test.sizes = {SizesAttr(items)}}} {{}}").attributes["test.sizes"].data


seeded = pytest.mark.parametrize("seed", range(4))


@seeded
def test_values_and_bounds(seed):
    for size, values in expressions(seed):
        low, high = sizes.bounds(size)
        for point, value in defined(values):
            assert substitute(size, point) == value, (size, point)
            assert low <= value <= high, (size, point)


@seeded
def test_substitution_in_steps(seed):
    for size, values in expressions(seed):
        for point, value in defined(values)[::5]:
            partial = substitute(size, {"a": point["a"], "b": 2 * symbol("d") + point["b"] % 2})
            assert sizes.symbols_in(partial) <= {"c", "d"}
            assert substitute(partial, {"c": point["c"], "d": point["b"] // 2}) == value, (size, point)


@seeded
def test_what_is_proved_is_true(seed):
    claims = {sizes.always_at_least: operator.ge, sizes.always_less: operator.lt, sizes.never_equal: operator.ne}
    proved = set()
    for (a, xs), (b, ys) in itertools.pairwise(expressions(seed)):
        for claim, holds in claims.items():
            if claim(a, b):
                proved.add(claim)
                assert all(holds(x, y) for x, y in zip(xs, ys) if None not in (x, y)), (claim.__name__, a, b)
    assert proved == set(claims)


@seeded
def test_text_round_trip(seed):
    for size, _ in expressions(seed):
        assert through_text(size) == (size,)


def test_chains_of_strided_windows():
    rng = random.Random(0)
    for _ in range(100):
        size, values = A, list(range(40))
        for _ in range(3):
            scale, offset, stride = rng.choice([1, 1, 2, -1]), rng.randint(-7, 7), rng.choice([1, 2, 3, 4, -2])
            size, values = (size * scale + offset) // stride, [(v * scale + offset) // stride for v in values]
        assert [substitute(size, {"a": a}) for a in range(40)] == values, size


@pytest.mark.parametrize(
    ("size", "text"),
    [
        (A + B - A, "b"),
        ((A + 1) * (A - 1), "a*a - 1"),
        (A * B * 12 // (B * 4), "3*a"),
        ((A * A - B * B) // (A + B), "a - b"),
        ((4 * A + 6) // 2, "2*a + 3"),
        (A // 2 // 3, "floordiv(a, 6)"),
        (sizes.ceildiv(A, 2), "floordiv(a + 1, 2)"),
        (sizes.maximum(A, 0, A + 1), "a + 1"),
        (sizes.minimum(sizes.minimum(B, 512), A, 600), "min(512, a, b)"),
        (sizes.broadcast(A, 1, A), "a"),
        (sizes.broadcast(A, 4), "4"),
        (sizes.broadcast(B, A), "broadcast(a, b)"),
        (sizes.product([A, 2, B]), "2*a*b"),
    ],
    ids=str,
)
def test_canonical_form(size, text):
    assert str(size) == text


@pytest.mark.parametrize("name", ["true", "min", "x4", "f32", "a + b", "2", 'q"\\', "größe", "批", "a\nb", "a.b", "_"])
def test_awkward_names(name):
    size = symbol(name)
    assert through_text(size, 2 * size - 1, -size, size // 2) == (size, 2 * size - 1, -size, size // 2)


def test_impossible_sizes_are_refused():
    with pytest.raises(NetwrightError, match="divided by zero"):
        substitute(A // B, {"b": 0})
    with pytest.raises(NetwrightError, match="do not broadcast"):
        substitute(sizes.broadcast(A, B), {"a": 2, "b": 3})
    with pytest.raises(NetwrightError, match=r"\[a, 2\] and \[3\] do not broadcast"):
        sizes.broadcast_shapes((A, 2), (3,))


def test_a_broadcast_of_many_sizes_compares_each_pair_once(monkeypatch):
    pairs, decides = [], sizes._decides_broadcast
    monkeypatch.setattr(sizes, "_decides_broadcast", lambda *pair: pairs.append(pair) or decides(*pair))
    total = 1
    for index in range(60):
        total = sizes.broadcast(total, sizes.symbol(f"many{index}"))
    assert len(sizes.symbols_in(total)) == 60
    assert len(pairs) == len(set(pairs))
