"""Whether a changed model still gives the results of the original.

baseline = Baseline(original)   # runs it, once
baseline.check(changed)         # raises ResultsDiffer or NothingCompared
"""

from netwright.checking.baseline import Baseline, Mismatch, NothingCompared, ResultsDiffer
from netwright.checking.differences import Tolerances

__all__ = ["Baseline", "Mismatch", "NothingCompared", "ResultsDiffer", "Tolerances"]
