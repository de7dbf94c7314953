"""Mutants of our own test files, each of which must be refused clearly or work. See CONTRIBUTING.md."""

import argparse
import faulthandler
import io
import resource
import shutil
import time
import traceback
import warnings
from collections import Counter, defaultdict
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path

from tests.mutation.mutants import KINDS, Dice
from tests.mutation.property import Overtime

MEMORY = 4 << 30
STAGES = ("refused", "loaded", "compiled", "ran", "agreed", "FAULT")
_MORE_TURNS = [*["nn", "linalg", "memref", "memref", "native"] * 3, "onnx", "onnx", "onnx-bytes", "kept"]


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KIND:SEED:NUMBER", help="mutants to make and check again")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU")
    parser.add_argument("--count", type=int, help="stop after so many mutants instead")
    parser.add_argument("--kind", action="append", choices=KINDS, help="by default, all")
    parser.add_argument("--own-files", action="store_true", help="leave out ONNX's node tests, which load slowly")
    parser.add_argument("--out", type=Path, default=Path("build/mutation"), help="for the files of each fault")
    return parser.parse_args()


def _names(args):
    kinds = args.kind or [*KINDS, *_MORE_TURNS]
    for number in count():
        if number == args.count or (args.count is None and time.process_time() > 60 * args.minutes):
            return
        yield f"{kinds[number % len(kinds)]}:{args.seed}:{number}"


def _signature(error):
    """Faults of one type at one line of ours are mostly the same."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename]
    frame = frames[-2 if isinstance(error, Overtime) else -1]
    return f"{type(error).__name__} at {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno}"


def main():
    args, tally, faults = _arguments(), defaultdict(Counter), Counter()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
    faulthandler.enable()
    warnings.simplefilter("ignore")
    for name in args.names or _names(args):
        # The folder stays if its mutant is a fault, or crashes the process.
        rng, folder = Dice(name), args.out / name.replace(":", "_")
        kind = rng.kind
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            with redirect_stdout(io.StringIO()):
                tally[kind][KINDS[kind](rng, folder, not args.own_files)(rng)] += 1
        except (Exception, Overtime) as error:
            tally[kind]["FAULT"] += 1
            faults[signature := _signature(error)] += 1
            (folder / "traceback.txt").write_text(traceback.format_exc())
            if faults[signature] <= 3 or isinstance(error, AssertionError):
                print(f"{name}: {signature}: {' '.join(str(error).split())[:200]}", flush=True)
        else:
            shutil.rmtree(folder)
    print(f"\n{'':12}", *(f"{stage:>9}" for stage in STAGES))
    for kind, counts in [*tally.items(), ("all", sum(tally.values(), Counter()))]:
        print(f"{kind:12}", *(f"{counts[stage]:9}" for stage in STAGES))
    return int(bool(faults))
