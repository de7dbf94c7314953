"""A language model's prompt and each further token, beside ONNX Runtime with all its optimisations.

Name the .onnx files of export_language_models.py. A .gguf file is timed by llama.cpp's `llama-bench`, on the PATH.
The runtimes take turns, each with a prompt and then some tokens. Each figure is a median.
"""

import argparse
import json
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
from clocks import add_clock_option

import netwright as nw
from netwright.tools import peer
from netwright.tools.timing import PAUSE, peak_resident

HEAD_SIZE = 64
"""SmolLM2's, for a file that leaves it open."""


class Text:
    """The inputs of each step: a prompt with an empty cache, and then one token at a time."""

    def __init__(self, signature, prompt, tokens):
        self.names, self.outputs = {input.name for input in signature.inputs}, signature.outputs
        self.feeds = {name: name.replace("present", "past_key_values") for name in self.outputs if name != "logits"}
        pasts = (input for input in signature.inputs if input.name in self.feeds.values())
        self.empty = {x.name: np.zeros((1, x.shape[1], 0, size_or(x.shape[3], HEAD_SIZE)), x.dtype) for x in pasts}
        self.ids = np.random.default_rng(0).integers(1000, size=(1, prompt + tokens))
        self.steps = [self.inputs(0, prompt) | self.empty]
        self.steps += [self.inputs(start, start + 1) for start in range(prompt, prompt + tokens)]

    def inputs(self, start, stop):
        positions, mask = np.arange(start, stop)[None], np.ones((1, stop), np.int64)
        inputs = {"input_ids": self.ids[:, start:stop], "attention_mask": mask, "position_ids": positions}
        return {name: x for name, x in inputs.items() if name in self.names}

    def by_hand(self, run):
        """Each output is a new array, which the next step gets."""
        past = {}
        for inputs in self.steps:
            outputs = run(past | inputs)
            outputs = outputs if isinstance(outputs, dict) else dict(zip(self.outputs, outputs))
            past = {name: outputs[output] for output, name in self.feeds.items()}
            yield outputs["logits"][:, -1]

    def with_a_cache(self, model):
        cache = nw.Cache(self.feeds)
        for inputs in self.steps:
            yield model.run(inputs, cache)["logits"][:, -1]


def size_or(size, default):
    return size if isinstance(size, int) else default


def take_turns(texts, rounds, clock):
    """For each, the seconds of the prompt and of a token."""
    times = [[] for _ in texts]
    for _ in range(rounds + 1):
        for text, measured in zip(texts, times):
            time.sleep(PAUSE)
            measured.append(np.diff([clock(), *(clock() for _ in text())]))
    return [(statistics.median(x[0] for x in each[1:]), np.median([x[1:] for x in each[1:]])) for each in times]


def compiled(path, backend, threads):
    return nw.compile(path, backend, threads).run


def measure(path, backend, args):
    name, expected = path.parent.name if path.stem == "model" else path.name, None
    for threads in args.threads:
        model = nw.compile(path, backend, threads)
        text = Text(model.signature, args.prompt, args.tokens)
        if expected is None:
            expected = np.array(list(text.by_hand(peer.runner(path, threads, optimize=False))))
            peak = f"{peak_resident(partial(compiled, path, backend, threads), text.steps[0]) / 1e6:.0f}"
        texts = [partial(text.by_hand, run) for run in (peer.runner(path, threads), model.run)]
        texts.append(partial(text.with_a_cache, model))
        error = max(np.abs(np.array(list(each())) - expected).max() for each in texts[1:])
        theirs, by_hand, cached = take_turns(texts, args.rounds, args.clock)
        cells = [name, backend, threads, f"{theirs[0] * 1e3:.0f}", f"{by_hand[0] / theirs[0]:.2f}"]
        cells += [f"{theirs[1] * 1e3:.1f}", f"{by_hand[1] / theirs[1]:.2f}", f"{cached[1] / theirs[1]:.2f}"]
        print_row(*cells, f"{error:.0e}", f"{error / np.abs(expected).max():.0e}", peak)


def measure_llama_cpp(path, args):
    for threads in args.threads:
        command = ["llama-bench", "-m", path, "-t", threads, "-r", args.rounds, "-o", "json"]
        lengths = ["-p", args.prompt, "-n", 0], ["-p", 0, "-n", args.tokens, "-d", args.prompt]
        runs = (subprocess.run(list(map(str, command + each)), capture_output=True, check=True) for each in lengths)
        prompt, tokens = (statistics.median(json.loads(run.stdout)[0]["samples_ns"]) / 1e6 for run in runs)
        print_row(path.name, threads, f"{prompt:.0f}", f"{tokens / args.tokens:.1f}")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*names):
    print_row(*names)
    print("|---" * len(names) + "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--backends", nargs="+", default=["native"])
    parser.add_argument("--prompt", type=int, default=128)
    parser.add_argument("--tokens", type=int, default=24)
    parser.add_argument("--rounds", type=int, default=5)
    add_clock_option(parser)
    args = parser.parse_args()
    if models := [path for path in args.models if path.suffix != ".gguf"]:
        times = "prompt: ORT, ms", "ratio", "token: ORT, ms", "ratio", "with a `Cache`"
        print_header("model", "back end", "threads", *times, "error", "relative", "peak, MB")
        for path in models:
            for backend in args.backends:
                measure(path, backend, args)
    if others := [path for path in args.models if path.suffix == ".gguf"]:
        print()
        print_header("llama.cpp", "threads", "prompt, ms", "token, ms")
        for path in others:
            measure_llama_cpp(path, args)


if __name__ == "__main__":
    main()
