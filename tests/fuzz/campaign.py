"""Check many generated graphs, or check saved ones again. See docs/fuzzing.md."""

import argparse
import gc
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from netwright.runtime.files import write_text
from tests.fuzz.case import Case
from tests.fuzz.graphs import generate
from tests.fuzz.hits import pattern_names
from tests.fuzz.motifs import MOTIFS
from tests.fuzz.shrink import shrink
from tests.fuzz.stages import DEFAULT_STAGES, STAGES, check

BATCH = 250
"""The graphs of one seed. Each seed first pays for the warm-up of Hypothesis."""
SEEDS_PER_RUN = 1_000_000
_SHRUNK = Counter()
"""How often this process has shrunk each kind of fault. One common fault must not take all the time."""


@dataclass
class Tally:
    digests: set = field(default_factory=set)
    counts: Counter = field(default_factory=Counter)
    hits: Counter = field(default_factory=Counter)
    faults: Counter = field(default_factory=Counter)
    refusals: Counter = field(default_factory=Counter)

    def add(self, other):
        for name, part in vars(self).items():
            part.update(getattr(other, name))

    def __str__(self):
        graphs = self.counts["graphs"]
        hits = Counter(dict.fromkeys(pattern_names(), 0))
        hits.update(self.hits)
        lines = ["Hits of the patterns of optimize:", *_table(hits)]
        lines += ["Refused by ONNX Runtime, and so not checked:", *_table(self.refusals)] * bool(self.refusals)
        lines += ["Faults:", *_table(self.faults)] * bool(self.faults)
        lines += [
            f"{graphs} graphs checked, {len(self.digests)} distinct, of {self.counts['nodes'] / graphs:.1f} nodes and "
            f"{self.counts['seconds'] / graphs:.3f} s of CPU on average",
            f"{self.counts['excused']} needed more than the tight tolerance, {self.faults.total()} failed, "
            f"{sum(not count for count in hits.values())} of {len(hits)} patterns never fired",
        ]
        return "\n".join(lines)


def _table(counts):
    return [f"{count:8}  {name}" for name, count in counts.most_common()]


def run_batch(options, seed, count):
    tally, failures, start = Tally(), [], time.process_time()
    for case in generate(seed, count, options.motif):
        verdict = check(case, options.stages)
        if verdict.refusal:
            tally.refusals[verdict.refusal[:160]] += 1
            continue
        tally.digests.add(case.digest)
        tally.counts.update(graphs=1, nodes=case.node_count, excused=int(verdict.excused))
        tally.hits.update(verdict.hits)
        if verdict.fault:
            failures.append((case, verdict.fault))
    tally.counts["seconds"] = time.process_time() - start
    for case, fault in failures:
        kind = f"{fault.stage}: {fault.kind}"
        tally.faults[kind] += 1
        _SHRUNK[kind] += 1
        if _SHRUNK[kind] <= options.shrink:
            case, fault = shrink(case, fault)
        path = options.out / f"{fault.stage}-{seed}-{case.digest}.onnxtxt"
        write_text(path, case.text(fault))
        print(f"{path} ({case.node_count} nodes): {fault.message[:300]}", flush=True)
    return tally


def run_many(options):
    options.out.mkdir(parents=True, exist_ok=True)
    counts = [min(BATCH, options.graphs - done) for done in range(0, options.graphs, BATCH)]
    seeds = [options.seed * SEEDS_PER_RUN + index for index in range(len(counts))]
    tally = Tally()
    with ProcessPoolExecutor(options.jobs, get_context("spawn"), gc.set_threshold, [100_000]) as pool:
        for batch in (map if options.jobs == 1 else pool.map)(partial(run_batch, options), seeds, counts):
            tally.add(batch)
            print(
                f"{tally.counts['graphs']} of {options.graphs} graphs, {tally.faults.total()} failed", file=sys.stderr
            )
    print(tally)
    return bool(tally.faults)


def run_saved(paths, stages):
    failed = False
    for path in paths:
        verdict = check(Case.parse(path.read_text()), stages)
        print(f"{path}: {verdict.fault or verdict.refusal or 'passes'}")
        failed |= bool(verdict.fault or verdict.refusal)
    return failed


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="saved graphs, to check instead of new ones")
    parser.add_argument("--graphs", type=positive, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=positive, default=os.cpu_count())
    stage_help = f"check only this stage; may be repeated (default: {', '.join(DEFAULT_STAGES)})"
    parser.add_argument("--stage", action="append", choices=STAGES, help=stage_help)
    motifs = sorted({motif.name for motif in MOTIFS})
    parser.add_argument("--motif", choices=motifs, metavar="NAME", help=f"focus on one of: {', '.join(motifs)}")
    parser.add_argument("--out", type=Path, default=Path("build/fuzz"), help="the folder for failing graphs")
    parser.add_argument("--shrink", type=int, default=20, help="how many faults of one kind each process shrinks")
    options = parser.parse_args(arguments)
    options.stages = {name: STAGES[name] for name in options.stage or DEFAULT_STAGES}
    return int(run_saved(options.files, options.stages) if options.files else run_many(options))
