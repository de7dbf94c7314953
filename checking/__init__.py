"""Checks that a changed model still gives the results of the original.

baseline = Baseline(original)   # runs it, once
baseline.check(changed)         # raises ResultsDiffer or NothingCompared
"""

from netwright.checking.baseline import Baseline, Mismatch, NothingCompared, ResultsDiffer
from netwright.checking.differences import Tolerances
from netwright.checking.passes import Miscompiled, NumericsVerifier, verify_numerics

__all__ = [
    "Baseline",
    "Miscompiled",
    "Mismatch",
    "NothingCompared",
    "NumericsVerifier",
    "ResultsDiffer",
    "Tolerances",
    "verify_numerics",
]
