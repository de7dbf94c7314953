"""Check many generated graphs, or check saved ones again. See CONTRIBUTING.md."""

import argparse
import contextlib
import itertools
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from netwright.support.outputs import write_text
from tests.fuzz.case import Case
from tests.fuzz.graphs import generate
from tests.fuzz.motifs import MOTIFS
from tests.fuzz.shrink import shrink
from tests.fuzz.stages import STAGES, Fault, Verdict, check, stages_of
from tests.fuzz.tally import Tally
from tests.fuzz.worker import Died, Worker

BATCH = 250
"""The graphs of one seed. Each seed first pays for the warm-up of Hypothesis."""
SEEDS_PER_RUN = 1_000_000


class Campaign:
    """One thread feeds each worker, a graph at a time, so nothing is lost when the run is cut short."""

    def __init__(self, options):
        self.options, self.tally = options, Tally()
        self.lock, self.stopped = threading.Lock(), threading.Event()
        self.seeds = itertools.count(options.seed * SEEDS_PER_RUN)
        self.owed = options.graphs
        """The graphs that no batch has yet. One that ONNX Runtime refuses is owed again."""

    def run(self):
        self.options.out.mkdir(parents=True, exist_ok=True)
        signals = signal.SIGINT, signal.SIGTERM
        handlers = [signal.signal(number, lambda *_: self.stopped.set()) for number in signals]
        try:
            with ThreadPoolExecutor() as threads:
                for feeder in [threads.submit(self._feed) for _ in range(self.options.jobs or 1)]:
                    feeder.result()
        finally:
            for number, handler in zip(signals, handlers):
                signal.signal(number, handler)
            print(self.tally)
        if self.stopped.is_set():
            print(f"Interrupted before {self.options.graphs} graphs were checked")
        return bool(self.tally.faults) or self.stopped.is_set()

    def _feed(self):
        with Worker(separate=self.options.jobs > 0) as worker:
            while not self.stopped.is_set() and (batch := self._next_batch()):
                cases, seconds = worker.call(generate, *batch, self.options.motif)
                for case in itertools.takewhile(lambda _: not self.stopped.is_set(), cases):
                    self._check(worker, case, seconds / len(cases))
                print(f"{time.strftime('%X')} {self.tally.progress()}", file=sys.stderr)

    def _next_batch(self):
        with self.lock:
            count = min(BATCH, self.owed)
            self.owed -= count
            return count and (next(self.seeds), count)

    def _check(self, worker, case, seconds_to_generate):
        stages = _named(self.options.stage) or stages_of(case)
        try:
            verdict, seconds = worker.call(check, case, stages)
        except Died as error:
            verdict, seconds = Verdict(Fault("crash", str(error), str(error))), 0
        with self.lock:
            self.tally.add(case, verdict, seconds_to_generate + seconds)
            self.owed += verdict.refusal is not None
        if verdict.fault:
            self._save(worker, case, verdict.fault)

    def _save(self, worker, case, fault):
        path = self.options.out / f"{fault.stage}-{case.digest}.onnxtxt"
        write_text(path, case.text(fault))
        if fault.stage in STAGES and self.tally.faults[fault.heading] <= self.options.shrink:
            with contextlib.suppress(Died):
                (case, fault), _ = worker.call(shrink, case, fault)
                write_text(path, case.text(fault))
        print(f"{path} ({case.node_count} nodes): {fault.message[:300]}", flush=True)


def _named(names):
    return {name: STAGES[name] for name in names or ()}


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
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes; with 0, all runs in this one")
    help = "check only this stage, and on every graph; may be repeated"
    parser.add_argument("--stage", action="append", choices=STAGES, help=help)
    names = [*dict.fromkeys(motif.kind for motif in MOTIFS), *sorted({motif.name for motif in MOTIFS})]
    parser.add_argument("--motif", choices=names, metavar="NAME", help=f"focus on a kind or motif: {', '.join(names)}")
    parser.add_argument("--out", type=Path, default=Path("build/fuzz"), help="the folder for failing graphs")
    parser.add_argument("--shrink", type=int, default=5, help="how many faults of one kind are shrunk")
    options = parser.parse_args(arguments)
    return int(run_saved(options.files, _named(options.stage) or STAGES) if options.files else Campaign(options).run())
