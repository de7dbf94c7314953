"""Netwright beside onnxsim, onnxslim and onnxscript. MiniLM is downloaded; name other .onnx files as arguments.

Each tool runs in a process of its own, from reading the file to writing the result, with its default settings.
Latency is in ONNX Runtime with its own optimiser on, as a ratio to that of the original. Needs the `bench` extra.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

NETWRIGHT = [str(Path(sysconfig.get_path("scripts")) / "netwright"), "optimize", "{source}", "-o", "{result}"]
TOKENS = 128


def python(statements):
    return [
        sys.executable,
        "-c",
        f"import sys, onnx; source, result = sys.argv[1:]; {statements}",
        "{source}",
        "{result}",
    ]


TOOLS = {
    "netwright": NETWRIGHT,
    "netwright --no-check": [*NETWRIGHT, "--no-check"],
    "netwright --opset 23": [*NETWRIGHT, "--opset", "23"],
    "onnxsim": python("import onnxsim; onnx.save(onnxsim.simplify(source)[0], result)"),
    "onnxslim": python("import onnxslim; onnxslim.slim(source, result)"),
    "onnxscript": python("import onnxscript.optimizer as o; onnx.save(o.optimize(onnx.load(source)), result)"),
}


def run(command, source, result):
    """Seconds, CPU seconds and peak bytes, or None if the tool fails."""
    start = time.perf_counter()
    arguments = [{"{source}": source, "{result}": result}.get(word, word) for word in command]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return None if status else (time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def inputs_for(source):
    """A batch of one, with other sizes of TOKENS if the model takes that."""
    import netwright as nw
    from netwright.checking import Baseline, NothingCompared
    from netwright.ir.functions import entry_function, signature_of

    module = nw.load(source)
    shapes = (input.shape for input in signature_of(entry_function(module)).inputs)
    batches = {shape[0]: 1 for shape in shapes if len(shape) > 1 and isinstance(shape[0], str)}
    try:
        return Baseline(module, dims=batches, sizes=[TOKENS]).samples[0].inputs
    except NothingCompared:
        return Baseline(module, dims=batches).samples[-1].inputs


def examine(source, results, threads):
    """The nodes, error and relative latency of the original, and then of each result."""
    import numpy as np
    import onnx

    from netwright.formats.onnx.nodes import op_counts
    from netwright.tools import peer
    from netwright.tools.timing import take_turns

    inputs = inputs_for(source)
    original = partial(peer.runner(source, threads), inputs)
    for path in (source, *results):
        changed = partial(peer.runner(path, threads), inputs)
        error = max(np.abs(1.0 * y - x).max() / np.abs(1.0 * x).max() for x, y in zip(original(), changed()))
        before, after = take_turns(original, changed)
        yield op_counts(onnx.load(path, load_external_data=False)).total(), float(error), after / before


def examined(*arguments):
    return list(examine(*arguments))


def minilm():
    from huggingface_hub import hf_hub_download

    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def apart(function, *arguments):
    """A child starts with the peak memory of its parent, so this process must stay small."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def compare(name, source, tools, threads):
    with tempfile.TemporaryDirectory() as folder:
        paths = {tool: os.path.join(folder, f"{index}.onnx") for index, tool in enumerate(tools)}
        costs = {tool: run(TOOLS[tool], source, path) for tool, path in paths.items()}
        done = {tool: path for tool, path in paths.items() if costs[tool]}
        findings = apart(examined, source, list(done.values()), threads)
        for (tool, path), (nodes, error, ratio) in zip(({"none": source} | done).items(), findings):
            seconds, cpu, peak = costs.get(tool, (0, 0, 0))
            cost = f"{seconds:.1f} | {cpu:.1f} | {peak / 1e6:.0f}" if tool in costs else " |  | "
            size = os.path.getsize(path) / 1e6
            print(f"| {name} | {tool} | {nodes} | {size:.0f} | {cost} | {ratio:.2f} | {error:.0e} |", flush=True)
    for tool in costs.keys() - done.keys():
        print(f"| {name} | {tool} | fails |" + "  |" * 6)
    return all(costs[tool] for tool in tools if tool.startswith("netwright"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS), metavar="TOOL")
    parser.add_argument("--threads", type=int, default=1, help="of ONNX Runtime")
    parser.add_argument("--no-minilm", action="store_true", help="measure only the models that are named")
    args = parser.parse_args()
    models = {} if args.no_minilm else {"MiniLM": apart(minilm)}
    models |= {path.stem: str(path) for path in args.models}
    print("| model | tool | nodes | file, MB | time, s | CPU, s | peak memory, MB | latency ratio | error |")
    print("|---" * 9 + "|")
    succeeded = [compare(name, path, args.tools, args.threads) for name, path in models.items()]
    return None if all(succeeded) else "Netwright failed on a model."


if __name__ == "__main__":
    sys.exit(main())
