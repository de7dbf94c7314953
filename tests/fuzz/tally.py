"""The counts of a campaign, and its summary."""

from collections import Counter

from tests.fuzz.hits import pattern_names
from tests.fuzz.stages import STAGES


class Tally:
    def __init__(self):
        self.digests = set()
        self.counts, self.hits = Counter(), Counter(dict.fromkeys(pattern_names(), 0))
        self.faults, self.refusals = Counter(), Counter()
        self.checked, self.failed = Counter(), Counter()
        """By kind of graph and stage. None stands for all."""

    def add(self, case, verdict, seconds):
        self.counts["seconds"] += seconds
        if verdict.refusal:
            self.refusals[verdict.refusal[:160]] += 1
            return
        self.digests.add(case.digest)
        self.counts.update(nodes=case.node_count, excused=int(verdict.excused))
        self.hits.update(verdict.hits)
        kinds = [None, *case.kinds]
        self.checked.update((kind, stage) for kind in kinds for stage in (None, *verdict.stages))
        if verdict.fault:
            self.faults[verdict.fault.heading] += 1
            self.failed.update((kind, stage) for kind in kinds for stage in (None, verdict.fault.stage))

    def progress(self):
        return f"{self.checked[None, None]} graphs checked, {len(self.digests)} distinct, {self.faults.total()} failed"

    def _stages(self):
        return [stage for stage in STAGES if self.checked[None, stage]]

    def _row(self, kind):
        cells = (f"{self.checked[kind, stage]}/{self.failed[kind, stage]}" for stage in (None, *self._stages()))
        return _columns(kind or "all", cells)

    def __str__(self):
        graphs = max(self.checked[None, None], 1)
        kinds = sorted({kind for kind, _ in self.checked if kind})
        lines = ["Hits of the patterns of optimize:", *_table(self.hits)]
        lines += ["Refused by ONNX Runtime, and so replaced:", *_table(self.refusals)] * bool(self.refusals)
        lines += ["Faults:", *_table(self.faults)] * bool(self.faults)
        lines += [
            _columns("checked/failed", ["graphs", *self._stages()]),
            *map(self._row, [*kinds, None]),
            self.progress(),
            f"{self.counts['nodes'] / graphs:.1f} nodes and {self.counts['seconds'] / graphs:.3f} s of CPU on average; "
            f"{self.counts['excused']} needed more than the tight tolerance; "
            f"{sum(not count for count in self.hits.values())} of {len(self.hits)} patterns never fired",
        ]
        return "\n".join(lines)


def _columns(heading, cells):
    return f"{heading:18}" + "".join(f"{cell:>12}" for cell in cells)


def _table(counts):
    return [f"{count:8}  {name}" for name, count in counts.most_common()]
