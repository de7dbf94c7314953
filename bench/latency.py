"""Latency beside ONNX Runtime, in one run. MiniLM is downloaded; name other .onnx files as arguments.

The two take turns, so that a slow spell of the machine hits both. Each figure is a median.
"""

import argparse
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from threadpoolctl import threadpool_info

import netwright as nw
from netwright.runtime.samples import random_inputs
from netwright.tools import peer
from netwright.tools.timing import seconds, take_turns

MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_SIZES = [(1, 128), (1, 8), (8, 128), (1, 512)]
TOLERANCE = 1e-4
COMPILE = "import sys, netwright; netwright.compile(sys.argv[1])"
ONE_LAYER = """
func.func @main(%x: tensor<2x4xf32>, %w: tensor<4x3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %p = nn.matmul %x, %w
  %s = nn.add %p, %b
  %y = nn.relu %s
  return %y : tensor<2x3xf32>
}
"""


def process_seconds(command, repeats):
    return statistics.median(
        seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)) for _ in range(repeats)
    )


def inputs_for(signature, batch, tokens):
    inputs = random_inputs(
        signature, dims={name: batch if "batch" in name else tokens for name in signature.size_names}
    )
    if "input_ids" in inputs:
        inputs["input_ids"] = np.random.default_rng(0).integers(30_000, size=inputs["input_ids"].shape)
    if "attention_mask" in inputs:
        inputs["attention_mask"][...] = 1
    return inputs


def measure(name, path, threads, sizes=MINILM_SIZES[0]):
    """Print a row of the table, and give the error."""
    inputs = inputs_for(nw.compile(path, "reference").signature, *sizes)
    expected, cells = peer.runner(path, None, optimize=False)(inputs), []
    for count in threads:
        model, run_peer = nw.compile(path, threads=count), peer.runner(path, count)
        ours, theirs = take_turns(partial(model.run, inputs), partial(run_peer, inputs))
        cells += [f"{ours * 1e3:.1f} / {theirs * 1e3:.1f}", f"{ours / theirs:.2f}"]
    pairs = zip(model.run(inputs).values(), expected)
    error = max(np.abs(got - wanted).max() / np.abs(wanted).max() for got, wanted in pairs)
    compiling = f"{process_seconds([sys.executable, '-c', COMPILE, path], 3):.1f}" if sizes == MINILM_SIZES[0] else ""
    print(f"| {name} | {' | '.join(cells)} | {error:.0e} | {compiling} |", flush=True)
    return error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    args = parser.parse_args()
    minilm, quantised = (hf_hub_download(MINILM, f"onnx/{name}.onnx") for name in ("model", "model_quantized"))

    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), {})
    print(f"NumPy {np.__version__} with {blas.get('internal_api')} ({blas.get('architecture')} kernels),", end=" ")
    print(f"ONNX Runtime {onnxruntime.__version__}\n")
    columns = "".join(f" ms, {count} thread{'s' * (count > 1)} | ratio |" for count in args.threads)
    print(f"| model |{columns} error | compile, s |\n" + "|---" * (3 + 2 * len(args.threads)) + "|")
    errors = [measure(f"MiniLM {n}x{tokens}", minilm, args.threads, (n, tokens)) for n, tokens in MINILM_SIZES]
    errors += [measure(path.stem, str(path), args.threads) for path in args.models]
    # A rounding that differs by one code is no fault, so this error has no bound.
    measure("MiniLM, quantised", quantised, args.threads)

    opt = Path(sysconfig.get_path("scripts")) / "netwright-opt"
    with tempfile.TemporaryDirectory() as folder:
        (small := Path(folder) / "layer.mlir").write_text(ONE_LAYER)
        for pipeline in ("", "optimize", "optimize,lower"):
            elapsed = process_seconds([opt, small, "-p", pipeline], 9)
            print(f"\nnetwright-opt on one layer, -p '{pipeline}': {elapsed:.2f} s", end="")
    print()
    return None if all(error <= TOLERANCE for error in errors) else f"An error is above {TOLERANCE}."


if __name__ == "__main__":
    sys.exit(main())
