"""Options that several commands share."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netwright.runtime.cpus import CPUS
from netwright.runtime.places import parse_places
from netwright.support.errors import NetwrightError

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

MODEL_HELP = ".onnx, .onnxtxt or .mlir at any level; - is standard input"


def named_file(text: str) -> tuple[str, Path]:
    """Both the name and the path may hold `=`. The path is the longest that exists."""
    splits = [(text[:index], text[index + 1 :]) for index in range(1, len(text) - 1) if text[index] == "="]
    if not splits:
        raise argparse.ArgumentTypeError(f"expected NAME=FILE.npy, not {text!r}")
    name, file = next((split for split in splits if os.path.exists(split[1])), splits[0])
    return name, Path(file)


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def positive(text: str) -> int:
    if count(text) == 0:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def named_size(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"expected NAME=N, not {text!r}")
    return name, count(size)


class Collect(argparse.Action):
    """Gathers the NAME=VALUE pairs of a repeated option in a dictionary."""

    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, pair: Any, flag: Any = None) -> None:
        (name, value), pairs = pair, getattr(args, self.dest)
        if name in pairs:
            parser.error(f"{flag} names {name!r} twice")
        setattr(args, self.dest, pairs | {name: value})


def add_input_options(
    parser: argparse.ArgumentParser, dim_help: str = "a symbolic size, for the random inputs"
) -> None:
    help = "an input; the others get seeded random values"
    parser.add_argument("--input", type=named_file, action=Collect, default={}, metavar="NAME=FILE.npy", help=help)
    parser.add_argument("--dim", type=named_size, action=Collect, default={}, metavar="NAME=N", help=dim_help)
    parser.add_argument("--seed", type=count, default=0, metavar="N", help="for the random inputs")


def _named_tolerance(text: str) -> tuple[str, float]:
    from netwright.checking import Tolerances

    name, _, number = text.rpartition("=")
    try:
        Tolerances({name or "f32": float(number)})
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected TYPE=NUMBER, as in f32=1e-4, not {text!r}") from None
    except NetwrightError as error:
        raise argparse.ArgumentTypeError(error.message) from None
    return name or "f32", float(number)


def add_tolerance_option(parser: argparse.ArgumentParser) -> None:
    help = "the relative error allowed in an element type, as in f16=2e-2; a bare number is for f32"
    parser.add_argument("--tolerance", type=_named_tolerance, action=Collect, default={}, metavar="TYPE=X", help=help)


def add_load_option(parser: argparse.ArgumentParser) -> None:
    help = "run a Python file as a plugin"
    parser.add_argument("--load", type=Path, action="append", default=[], metavar="FILE.py", help=help)


def _places(text: str) -> tuple[str, ...]:
    try:
        return tuple(map(str, parse_places(text)))
    except NetwrightError as error:
        raise argparse.ArgumentTypeError(error.message) from None


def add_places_option(parser: argparse.ArgumentParser) -> None:
    help = "where kernels may run, best first, as in host/f32/nhwc,host"
    parser.add_argument("--places", type=_places, default=(), metavar="PLACE,...", help=help)
    parser.add_argument("--cpu", choices=CPUS, default="", help="the CPU for native code; default: this machine")


def add_keep_functions(parser: argparse.ArgumentParser) -> None:
    help = "import an ONNX model's own functions as functions, and do not inline them"
    parser.add_argument("--keep-functions", action="store_true", help=help)


def add_inference_options(parser: argparse.ArgumentParser) -> None:
    help = "treat ONNX initializers that are also inputs as constants"
    parser.add_argument("--freeze-initializers", action="store_true", help=help)
    parser.add_argument("--inference", action="store_true", help="remove asserts, and the ops that only feed them")


def with_flags(passes: "list[ModulePass]", args: argparse.Namespace, must_apply: bool = True) -> "list[ModulePass]":
    """`--places`, `--cpu` and `--inference` go to each pass that has an option of that name and leaves it unset."""
    from netwright.rewrite.nested_pass import nested, unnested

    nesting, steps = zip(*map(unnested, passes)) if passes else ((), ())
    for flag in ("places", "cpu", "inference"):
        if value := getattr(args, flag):
            if must_apply and not any(hasattr(step, flag) for step in steps):
                raise NetwrightError(f"--{flag} does nothing, since no pass of the pipeline has that option")
            steps = tuple(step if getattr(step, flag, True) else replace(step, **{flag: value}) for step in steps)
    return list(map(nested, nesting, steps))
