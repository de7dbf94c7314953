"""Which buffer lies above which. One order must serve all sizes, so it is chosen on several guesses of them at once.

Large buffers go first. Each goes between its neighbours where the pile through it is lowest, and lifts those above.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Generic, TypeVar

import numpy as np

from netwright.runtime.arrays import Array

ATTEMPTS, GOOD_ENOUGH = 6, 1.05
"""While the arena is larger than this, over the peak of live bytes, those in its tallest piles get an earlier turn."""
CROWDED = 50
"""With more neighbours than this on average, the search would take long, and there is little to reuse."""
_PEAK = 2**40

_Height = TypeVar("_Height")


class Skyline(Generic[_Height]):
    """The top of the pile at each time. A buffer hides what it lies on, so all of them take linear time."""

    def __init__(self, ground: _Height) -> None:
        self._starts, self._heights = [0], [ground]

    def under(self, lifetime: range) -> list[_Height]:
        return self._heights[bisect_right(self._starts, lifetime.start) - 1 : bisect_left(self._starts, lifetime.stop)]

    def cover(self, lifetime: range, height: _Height) -> None:
        first, after = bisect_left(self._starts, lifetime.start), bisect_right(self._starts, lifetime.stop)
        self._heights[first:after] = height, self._heights[after - 1]
        self._starts[first:after] = lifetime.start, lifetime.stop


def overlaps(lifetimes: Sequence[range]) -> list[list[int]]:
    """For each buffer, those that are alive at some same time."""
    neighbours: list[list[int]] = [[] for _ in lifetimes]
    alive: list[int] = []
    for buffer in sorted(range(len(lifetimes)), key=lambda buffer: lifetimes[buffer].start):
        alive = [other for other in alive if lifetimes[buffer].start in lifetimes[other]]
        for other in alive:
            neighbours[buffer].append(other)
            neighbours[other].append(buffer)
        alive.append(buffer)
    return neighbours


def _overlapping_pairs(lifetimes: Sequence[range]) -> int:
    starts, stops = sorted(life.start for life in lifetimes), sorted(life.stop for life in lifetimes)
    return sum(begun - bisect_right(stops, start) for begun, start in enumerate(starts))


def stacking_order(lifetimes: Sequence[range], guesses: Sequence[Sequence[int]]) -> list[int]:
    """The buffers from the bottom up: each starts where the highest of its earlier neighbours ends.

    A guess gives a positive size to each buffer.
    """
    if 2 * _overlapping_pairs(lifetimes) > CROWDED * max(len(lifetimes), 400):
        return sorted(range(len(lifetimes)), key=lambda buffer: -len(lifetimes[buffer]))
    neighbours = overlaps(lifetimes)
    peaks = [_peak(lifetimes, sizes) for sizes in guesses]
    shares = np.array([[size * _PEAK // peak + 1 for size in sizes] for sizes, peak in zip(guesses, peaks)]).T
    urgency, tried = shares.sum(1, dtype=float), []
    for _ in range(ATTEMPTS):
        up, down = _arrange(np.argsort(-urgency, kind="stable").tolist(), neighbours, shares)
        piles = (up.reach + down.reach - shares).max(1) / _PEAK
        tried.append((piles.max(), sorted(range(len(lifetimes)), key=up.distance)))
        if piles.max() <= GOOD_ENOUGH:
            break
        urgency *= np.where(piles > GOOD_ENOUGH, np.random.default_rng(len(tried)).uniform(1, 4, len(piles)), 1)
    return min(tried)[1]


def _peak(lifetimes: Sequence[range], sizes: Sequence[int]) -> int:
    changes = [change for life, size in zip(lifetimes, sizes) for change in ((life.start, size), (life.stop, -size))]
    return max(accumulate(size for _, size in sorted(changes)))


class _Direction:
    """The buffers, pushed as far as they go against one end of the arena. Rows are buffers, and columns guesses."""

    def __init__(self, sizes: Array) -> None:
        self.sizes = sizes
        self.reach = np.zeros_like(sizes)
        """From that end of the arena to the far side of the buffer."""
        self.beyond: list[list[int]] = [[] for _ in sizes]

    def distance(self, buffer: int) -> int:
        return int((self.reach[buffer] - self.sizes[buffer]).sum())

    def reaches(self, buffers: list[int]) -> Array:
        """Row k is how far the first k of `buffers` reach."""
        return np.maximum.accumulate(np.concatenate([np.zeros_like(self.sizes[:1]), self.reach[buffers]]))

    def insert(self, buffer: int, start: Array, before: list[int], beyond: list[int]) -> None:
        self.reach[buffer], self.beyond[buffer] = start + self.sizes[buffer], beyond
        for other in before:
            self.beyond[other].append(buffer)
        moved, queue = {buffer}, [(0, buffer)]
        while queue:
            _, pusher = heapq.heappop(queue)
            others = np.array(self.beyond[pusher], int)
            reach = np.maximum(self.reach[others], self.reach[pusher] + self.sizes[others])
            for other in set(others[(reach > self.reach[others]).any(1)].tolist()) - moved:
                moved.add(other)
                heapq.heappush(queue, (self.distance(other), other))  # So it comes after all that push it.
            self.reach[others] = reach


def _arrange(turns: list[int], neighbours: list[list[int]], sizes: Array) -> tuple[_Direction, _Direction]:
    up, down, placed = _Direction(sizes), _Direction(sizes), set()
    for buffer in turns:
        others = sorted((other for other in neighbours[buffer] if other in placed), key=up.distance)
        under, over = up.reaches(others), down.reaches(others[::-1])[::-1]
        # The power makes the worst guess count most, and of places that are about as good the highest wins.
        costs = (((under + sizes[buffer] + over) / _PEAK) ** 4).sum(1)
        place = int(np.flatnonzero(costs <= costs.min() * (1 + 1e-9))[-1])
        up.insert(buffer, under[place], others[:place], others[place:])
        down.insert(buffer, over[place], others[place:], others[:place])
        placed.add(buffer)
    return up, down
