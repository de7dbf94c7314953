"""Which inputs to try, in which order, until a model runs."""

from collections.abc import Iterator
from itertools import chain, product

from netwright.checking.inputs import Attempt, InputMaker, Sizes
from netwright.runtime.samples import Domain

_LENGTHS = (3, 4, 8, 12, 16, 32, 64, 128, 224, 256, 400, 512, 1024, 4096, 16_000)
_MOST_ELEMENTS = 2**22
_MOST_GROUPS = 8
_GUESSES = 48
_SEEDS = 8


def near(maker: InputMaker, sizes: Sizes, seed: int) -> Iterator[Attempt]:
    """At `sizes`, and then with what the ops' types say of sizes, and with values that more models accept."""
    yield Attempt(sizes, seed)
    if (mended := maker.mended(sizes)) != sizes:
        yield Attempt(mended, seed)
    if maker.makes_values:
        yield Attempt(mended, seed, Domain(0, 1), Domain(0, 1))
        yield Attempt(mended, seed, Domain(1, 2), Domain(1, 1))
    if (for_branches := maker.mended(mended, in_branches=True)) != mended:
        yield Attempt(for_branches, seed)
    # For a bound that only a run finds, such as that a mask must cover past and new tokens together.
    names = [names for names in maker.groups if not maker.is_image(names[0])][:_MOST_GROUPS]
    total = sum(mended[first] for first, *_ in names)
    yield from (Attempt(mended | dict.fromkeys(each, total), seed) for each in names if total > mended[each[0]])


def elsewhere(maker: InputMaker, sizes: Sizes, seed: int) -> Iterator[Attempt]:
    """For the branches that have not run yet."""
    for low, high in ((1, 2), (-2, -1), (0, 0), (1, 1), (100, 200), (-200, -100)) if maker.makes_values else ():
        yield Attempt(sizes, seed, Domain(low, high))
        yield Attempt(sizes, seed, Domain(low, high), Domain(low, high))
    yield from (Attempt(sizes, seed + turn) for turn in range(_SEEDS * maker.makes_values))
    # An empty cache decides the first step of a decoder.
    yield from (Attempt(sizes | dict.fromkeys(names, 0), seed) for names in maker.groups[:_MOST_GROUPS])
    yield from far(maker, seed)


def far(maker: InputMaker, seed: int) -> Iterator[Attempt]:
    """Blindly, for a model that hides its needs: behind a branch, in an assert, or in ranks that come from data."""
    small = [maker.mended(maker.sizes([size])) for size in (2, 1)]
    for turn in range(_GUESSES if maker.has_settings else 0):
        yield Attempt(small[turn % 2], seed + turn, settings=Domain(-1, 1 + turn // 12))
    inner = [name for names in maker.groups if not maker.is_batch(names[0]) for name in names]
    groups = dict.fromkeys(map(tuple, filter(None, chain([inner, maker.free], maker.groups[:_MOST_GROUPS]))))
    for length, group, rest in product(
        sorted({*_LENGTHS, *(n + i for n in maker.literals() for i in (0, 1))}), groups, small
    ):
        sizes = rest | dict.fromkeys(group, length)
        if maker.elements(sizes) <= _MOST_ELEMENTS:
            yield Attempt(sizes, seed)
