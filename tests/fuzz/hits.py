"""Which patterns `optimize` has, and how often they fire."""

from collections import Counter
from contextlib import contextmanager
from unittest import mock

from netwright.transforms import driver
from netwright.transforms.manager import flatten
from netwright.transforms.optimize import Optimize


def pattern_names():
    steps = (step for step in flatten([Optimize()]) if isinstance(step, driver.PatternPass))
    return sorted({driver.pattern_name(pattern) for step in steps for pattern in step.patterns()})


@contextmanager
def counting_hits():
    hits, run = Counter(), driver._Driver.run

    def counted(self):
        hits.update(result := run(self))
        return result

    with mock.patch.object(driver._Driver, "run", counted):
        yield hits
