"""Which patterns `optimize` has, and how often they fire."""

from collections import Counter

from netwright.rewrite.driver import PatternPass, Watcher, pattern_name
from netwright.rewrite.pass_manager import flatten
from netwright.transforms.optimize import Optimize


def pattern_names():
    steps = (step for step in flatten([Optimize()]) if isinstance(step, PatternPass))
    return sorted({pattern_name(pattern) for step in steps for pattern in step.patterns()})


class Hits(Counter, Watcher):
    def attempt(self, proceed, pattern, op):
        if hit := proceed(pattern, op):
            self[pattern_name(pattern)] += 1
        return hit
