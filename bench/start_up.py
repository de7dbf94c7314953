"""What a new process takes: to compile a model and run it, to give a first answer from a folder, and to run a pass."""

import argparse
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

# 128 tokens, and an empty cache.
FEED = """
def size(input, axis):
    name = input.shape[axis]
    return name if isinstance(name, int) else 0 if "past" in input.name and axis == 2 else SIZES[axis]

SIZES = 1, 128, 128, 64
inputs = {x.name: np.ones([size(x, axis) for axis in range(len(x.shape))], x.dtype) for x in model.signature.inputs}
"""
COMPILE = f"""
import resource, sys, time
import numpy as np, netwright as nw
model = nw.compile(sys.argv[1], sys.argv[2])
print(time.monotonic(), time.process_time())
{FEED}
model.run(inputs)
model.save(sys.argv[3])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1024 if sys.platform == "linux" else 1))
"""
ANSWER = f"""
import time
import numpy as np, compiled as model
{FEED.replace("128", "8")}
model.run(inputs)
print(time.monotonic(), time.process_time())
"""
ONE_LAYER = b"""
func.func @main(%x: tensor<2x4xf32>, %w: tensor<4x3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %p = nn.matmul %x, %w
  %s = nn.add %p, %b
  %y = nn.relu %s
  return %y : tensor<2x3xf32>
}
"""


def measure(program, *arguments, folder=None):
    """The seconds until `program` prints its clocks, on the wall and of CPU, and any other numbers that it prints."""
    start = time.monotonic()
    end, *others = map(float, subprocess.check_output([sys.executable, "-c", program, *arguments], cwd=folder).split())
    return end - start, *others


def print_model(path, backend, rounds):
    size = sum(file.stat().st_size for file in path.parent.glob(f"{path.name}*")) / 1e6
    with tempfile.TemporaryDirectory() as folder:
        wall, cpu, peak = min(measure(COMPILE, path, backend, Path(folder, "compiled")) for _ in range(rounds))
        answer = min(measure(ANSWER, folder=folder) for _ in range(3))
    name = path.parent.name if path.stem == "model" else path.stem
    cells = f"{wall:.1f} ({cpu:.1f})", f"{peak / 1e6:.0f}", "{:.2f} ({:.2f})".format(*answer)
    print(f"| {name} | {size:.0f} | {backend} | {' | '.join(cells)} |", flush=True)


def print_passes():
    def seconds(pipeline):
        start = time.monotonic()
        subprocess.check_output([Path(sysconfig.get_path("scripts"), "netwright-opt"), "-p", pipeline], input=ONE_LAYER)
        return time.monotonic() - start

    for pipeline in ("", "optimize", "optimize,lower"):
        print(f"netwright-opt on one layer, -p '{pipeline}': {min(seconds(pipeline) for _ in range(5)):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="without any, netwright-opt is timed")
    parser.add_argument("--backends", nargs="+", default=["numpy", "native"])
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    if not args.models:
        return print_passes()
    print("| model | file, MB | back end | compile, s (CPU) | peak, MB | first answer, s (CPU) |\n" + "|---" * 6 + "|")
    for path in args.models:
        for backend in args.backends:
            print_model(path, backend, args.rounds)


if __name__ == "__main__":
    main()
