"""Latency beside ONNX Runtime, in one run. MiniLM is downloaded; name other .onnx files as arguments.

The two take turns, so that a slow spell of the machine hits both. Each figure is a median.
"""

import argparse
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from threadpoolctl import threadpool_info

import netwright as nw
from netwright.runtime.samples import random_inputs
from netwright.tools import peer
from netwright.tools.timing import seconds, take_turns

TOKENS = 128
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


def inputs_for(signature):
    dims = {name: 1 if "batch" in name else TOKENS for name in signature.size_names}
    inputs = random_inputs(signature, dims=dims)
    if "input_ids" in inputs:
        inputs["input_ids"] = np.random.default_rng(0).integers(30_000, size=inputs["input_ids"].shape)
    if "attention_mask" in inputs:
        inputs["attention_mask"][...] = 1
    return inputs


def measure(name, path, threads):
    model = nw.compile(path, threads=threads)
    inputs = inputs_for(model.signature)
    pairs = zip(model.run(inputs).values(), peer.runner(path, threads, optimize=False)(inputs))
    error = max(np.abs(got - wanted).max() / np.abs(wanted).max() for got, wanted in pairs)
    run_peer = peer.runner(path, threads)
    ours, theirs = take_turns(lambda: model.run(inputs), lambda: run_peer(inputs))
    compiling = process_seconds([sys.executable, "-c", COMPILE, path], 3)
    cells = f"{ours * 1e3:.1f} | {theirs * 1e3:.1f} | {ours / theirs:.2f} | {error:.0e} | {compiling:.1f}"
    print(f"| {name} | {threads} | {cells} |", flush=True)
    return error <= TOLERANCE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    args = parser.parse_args()
    models = {"MiniLM": hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")}
    models |= {path.stem: str(path) for path in args.models}

    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), {})
    print(f"NumPy {np.__version__} with {blas.get('internal_api')} ({blas.get('architecture')} kernels),", end=" ")
    print(f"ONNX Runtime {onnxruntime.__version__}\n")
    print("| model | threads | Netwright, ms | ONNX Runtime, ms | ratio | error | load and compile, s |")
    print("|---" * 7 + "|")
    agreed = [measure(name, path, threads) for threads in args.threads for name, path in models.items()]

    opt = Path(sysconfig.get_path("scripts")) / "netwright-opt"
    with tempfile.TemporaryDirectory() as folder:
        (small := Path(folder) / "layer.mlir").write_text(ONE_LAYER)
        for pipeline in ("", "optimize", "optimize,lower"):
            elapsed = process_seconds([opt, small, "-p", pipeline], 9)
            print(f"\nnetwright-opt on one layer, -p '{pipeline}': {elapsed:.2f} s", end="")
    print()
    return None if all(agreed) else f"An error is above {TOLERANCE}."


if __name__ == "__main__":
    sys.exit(main())
