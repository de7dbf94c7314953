"""What `netwright-opt -t` prints instead of the IR."""

import argparse
from io import StringIO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import ArgSpecParseError

from netwright.ir.functions import entry_function
from netwright.ir.levels import needs_lowering
from netwright.runtime.cpus import native_places
from netwright.support.errors import NetwrightError

CODE_TARGETS = ("numpy", "llvm", "asm")


def add_target_option(parser: argparse.ArgumentParser) -> None:
    help = "mlir (the default), numpy, llvm, asm, dot, or a target of xDSL"
    parser.add_argument("-t", "--target", default="mlir", help=help)


def check_target(parser: argparse.ArgumentParser, target: str) -> None:
    if target not in ("mlir", "dot", *CODE_TARGETS):
        from xdsl.targets import get_all_targets

        if target.partition("{")[0] not in get_all_targets():
            choices = ", ".join([*CODE_TARGETS, "dot", *get_all_targets()])
            parser.error(f"unknown target {target!r}; the choices are: {choices}")


def translate(module: ModuleOp, context: Context, args: argparse.Namespace) -> str:
    if args.target == "dot":
        from netwright.tools.viewer.dot import dot_text

        return dot_text(module)
    return _code(module, args) if args.target in CODE_TARGETS else _by_xdsl(module, context, args.target)


def _code(module: ModuleOp, args: argparse.Namespace) -> str:
    from netwright.compiler.code_generation import compile_to_source
    from netwright.compiler.model import Options
    from netwright.transforms.convert_linalg_to_nn import raise_linalg

    if not args.passes:
        raise_linalg(module)
    places = args.places or (native_places(args.cpu) if args.target != "numpy" else ())
    # If the passes have lowered the graph, they have used the flags.
    is_lowered = not needs_lowering(entry_function(module)) and (args.passes or not (args.places or args.inference))
    options = Options(cpu=args.cpu) if is_lowered else Options(None, places, args.inference, cpu=args.cpu)
    source = compile_to_source(module, options)
    if args.target == "numpy":
        return source.text
    if source.native is None:
        raise NetwrightError("no part of this model is placed on x86 or arm, so it has no native code")
    return source.native.printed() if args.target == "llvm" else source.native.assembly()


def _by_xdsl(module: ModuleOp, context: Context, target: str) -> str:
    from xdsl.targets import get_all_targets
    from xdsl.utils.arg_spec import parse_spec

    stream = StringIO()
    try:
        spec = parse_spec(target)
        get_all_targets()[spec.name]().from_spec(spec).emit(context, module, stream)
    except (Exception, ArgSpecParseError) as error:  # xDSL's targets refuse foreign ops in many ways.
        cause = str(error).strip().partition("\n")[0].removesuffix(" {")
        raise NetwrightError(f"the target {target!r} cannot print this module: {cause}") from None
    return stream.getvalue()
