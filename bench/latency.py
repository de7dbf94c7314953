"""Latency beside ONNX Runtime, in one run. MiniLM is downloaded; name other .onnx files as arguments.

All take turns, so that a slow spell of the machine hits all. Each figure is a median.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from threadpoolctl import threadpool_info

import netwright as nw
from netwright.runtime.samples import random_inputs
from netwright.tools import peer
from netwright.tools.timing import ROUNDS, take_turns

MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_SIZES = [(1, 128), (1, 8), (8, 128), (1, 512)]
TOLERANCE = 1e-4


def inputs_for(signature, batch, tokens):
    inputs = random_inputs(
        signature, dims={name: batch if "batch" in name else tokens for name in signature.size_names}
    )
    if "input_ids" in inputs:
        inputs["input_ids"] = np.random.default_rng(0).integers(30_000, size=inputs["input_ids"].shape)
    if "attention_mask" in inputs:
        inputs["attention_mask"][...] = 1
    return inputs


def openvino_runner(path, threads):
    sys.modules["openvino_telemetry"] = None  # Or importing OpenVINO reports to its maker.
    import openvino

    options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    return openvino.Core().compile_model(path, "CPU", options).create_infer_request().infer


def measure(name, path, args, sizes=MINILM_SIZES[0]):
    """Print a row of the table, and give the largest error."""
    models = {backend: nw.compile(path, backend) for backend in args.backends}
    inputs = inputs_for(models[args.backends[0]].signature, *sizes)
    expected, cells = peer.runner(path, None, optimize=False)(inputs), []
    pairs = (pair for model in models.values() for pair in zip(model.run(inputs).values(), expected))
    error = max(np.abs(got - wanted).max() / np.abs(wanted).max() for got, wanted in pairs)
    for count in args.threads:
        runners = [peer.runner(path, count), *(nw.compile(path, backend, count).run for backend in args.backends)]
        runners += [openvino_runner(path, count)] if args.openvino else []
        theirs, *others = take_turns(*(partial(run, inputs) for run in runners), rounds=args.rounds)
        cells += [f"{theirs * 1e3:.1f}", *(f"{time / theirs:.2f}" for time in others)]
    print(f"| {name} | {' | '.join(cells)} | {error:.0e} |", flush=True)
    return error


def print_latencies(args, minilm):
    names = ["ORT, ms", *args.backends, *["OpenVINO"] * args.openvino]
    columns = [f"{name} ({count})" for count in args.threads for name in names]
    print(f"| model | {' | '.join(columns)} | error |\n" + "|---" * (len(columns) + 2) + "|")
    sizes = MINILM_SIZES if args.variants else MINILM_SIZES[:1]
    errors = [measure(f"MiniLM {n}x{tokens}", minilm, args, (n, tokens)) for n, tokens in sizes]
    errors += [measure(path.stem, str(path), args) for path in args.models]
    if args.variants:
        # A rounding that differs by one code is no fault, so this error has no bound.
        measure("MiniLM, quantised", hf_hub_download(MINILM, "onnx/model_quantized.onnx"), args)
    return None if all(error <= TOLERANCE for error in errors) else f"An error is above {TOLERANCE}."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--backends", nargs="+", default=["numpy", "native"])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--openvino", action="store_true", help="time OpenVINO too")
    parser.add_argument("--variants", action="store_true", help="add MiniLM at other sizes, and quantised")
    args = parser.parse_args()
    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), {})
    print(f"NumPy {np.__version__} with {blas.get('internal_api')} ({blas.get('architecture')} kernels),", end=" ")
    print(f"ONNX Runtime {onnxruntime.__version__}\n")
    return print_latencies(args, hf_hub_download(MINILM, "onnx/model.onnx"))


if __name__ == "__main__":
    sys.exit(main())
