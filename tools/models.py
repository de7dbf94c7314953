"""From the options that `run`, `compile` and `bench` share to a model and its inputs."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import netwright as nw
from netwright.compiler.backends import BACKENDS
from netwright.runtime.arrays import Array, Held
from netwright.runtime.context import Context
from netwright.runtime.samples import random_inputs
from netwright.tools.arrays import read_array
from netwright.tools.options import MODEL_HELP, add_inference_options, add_input_options, add_places_option, positive
from netwright.tools.progress import progress


def add_compile_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--entry", metavar="FUNCTION", help="the function to compile; default: main, or the only one")
    add_places_option(parser)
    add_inference_options(parser)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=f"a compiled folder, or {MODEL_HELP}")
    add_input_options(parser)
    help = "numpy, the default; native; or reference, which evaluates nn with no pass"
    parser.add_argument("--backend", choices=BACKENDS, default="numpy", help=help)
    parser.add_argument("--threads", type=positive, metavar="N", help="the most threads to use")
    add_compile_options(parser)


def compile_model(args: argparse.Namespace, **keywords: Any) -> nw.CompiledModel:
    """`keywords` are for `nw.compile`, besides the options of `add_compile_options`."""
    source = Path(args.model) if is_folder(args.model) else _source(args.model)
    with progress("compiling"):
        return nw.compile(
            source,
            places=args.places,
            cpu=args.cpu,
            inference=args.inference,
            entry=args.entry,
            freeze_initializers=args.freeze_initializers,
            **keywords,
        )


def _source(argument: str) -> Any:
    """Its path if possible, since a model that is held here could not free the weights that get packed."""
    from netwright.tools.input_file import InputFile

    with progress("loading"):
        return (given := InputFile.read(argument)).file or given.model()


def is_folder(argument: str) -> bool:
    return argument != "-" and os.path.isdir(argument)


def model_to_run(args: argparse.Namespace, context: Context | None = None) -> nw.CompiledModel:
    return compile_model(args, backend=args.backend, threads=args.threads, context=context)


def read_inputs(files: dict[str, Path]) -> dict[str, Array]:
    return {name: read_array(path, name) for name, path in files.items()}


def complete_inputs(model: nw.CompiledModel, given: dict[str, Array], args: argparse.Namespace) -> dict[str, Array]:
    """`given`, and random values for the other inputs, each with a note."""
    made_up = random_inputs(model.signature, given, args.dim, args.seed)
    # A compiled folder starts without xDSL, which its graph would need.
    if made_up and not is_folder(args.model) and (graph := model.graph()):
        from netwright.checking.inputs import valid_inputs

        made_up = valid_inputs(graph, given, args.dim, args.seed)
    for name, array in made_up.items():
        print(f"note: input {name!r} is random: {type_text(array)}, seed {args.seed}", file=sys.stderr)
    return given | made_up


def type_text(value: Held) -> str:
    if isinstance(value, list):
        return f"sequence({', '.join(map(type_text, value))})"
    return "none" if value is None else f"{value.dtype.name}{list(value.shape)}"
