"""Run the default graph passes, check that the results stay the same, and write .onnx, .onnxtxt or .mlir."""

import argparse
import gc
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

import netwright as nw
from netwright.frontends.loading import format_of, read_file
from netwright.ir.op import GraphOp
from netwright.runtime.errors import NetwrightError, errors_at
from netwright.runtime.files import staged
from netwright.tools.arrays import read_array
from netwright.tools.commands import InputFile
from netwright.tools.options import MODEL_HELP, add_inference_options, add_input_options, positive
from netwright.tools.progress import progress

if TYPE_CHECKING:
    from onnx import ModelProto

    from netwright.checking.sources import SourceBaseline
    from netwright.frontends.onnx import OnnxModel


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="IN", help=MODEL_HELP)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help=".onnx, .onnxtxt or .mlir")
    help = "raise the ONNX opset, so that fused ops become single nodes; default: the model's own, and 13 at the least"
    parser.add_argument("--opset", type=positive, metavar="N", help=help)
    parser.add_argument("--skip", action="append", default=[], metavar="PASS", help="leave a pass out")
    help = "do not compare the results of the output with those of the input"
    parser.add_argument("--no-check", dest="check", action="store_false", help=help)
    add_input_options(parser, dim_help="fix a symbolic size")
    add_inference_options(parser)


def main(args: argparse.Namespace) -> None:
    is_onnx, file = format_of(args.output) != "mlir", InputFile.read(args.model)
    if args.opset and not is_onnx:
        raise NetwrightError("only an ONNX file has an opset", str(args.output))
    with errors_at(file.name), progress("optimising"):
        source = file.model(args.freeze_initializers)
        before = _op_counts(source if is_onnx else nw.load(source, keep_nodes=False))
        module = nw.optimize(source, inference=args.inference, dims=args.dim, skip=args.skip, keep_nodes=is_onnx)
        if is_onnx:
            from netwright.frontends.onnx.export import export, write_onnx

            exported = export(module, args.opset)
            after = _op_counts(exported.model)
            with staged(args.output) as draft:
                write_onnx(exported, draft)
                # Graphs are cycles of objects, and they hold the weights.
                del module, exported
                baseline = _baseline(args, file, source)
                del source
                verdict = _verdict(baseline, lambda: read_file(draft))
        else:
            baseline, after = _baseline(args, file, source), _op_counts(module)
            verdict = _verdict(baseline, lambda: module)
            nw.save(module, args.output)
    # The model itself may have gone to standard output.
    report = sys.stdout if args.output.is_file() else sys.stderr
    print(_table(before, after), file=report)
    if verdict:
        print(verdict, file=sys.stderr if isinstance(baseline, str) else report)


def _baseline(args: argparse.Namespace, file: InputFile, source: "ModuleOp | OnnxModel") -> "SourceBaseline | str":
    """Or else what to say about there being none."""
    if not args.check:
        return ""
    from netwright.checking import NothingCompared
    from netwright.checking.sources import SourceBaseline

    gc.collect()
    given = {name: read_array(path, name) for name, path in args.input.items()}
    try:
        return SourceBaseline(source, lambda: file.model(args.freeze_initializers), given, args.dim, args.seed)
    except NothingCompared as error:
        return f"warning: the output is not checked: {error.message.removeprefix('nothing was compared: ')}"


def _verdict(baseline: "SourceBaseline | str", read: Callable[[], "ModuleOp | OnnxModel"]) -> str:
    if isinstance(baseline, str):
        return baseline
    gc.collect()
    return baseline.check(read())


def _op_counts(model: "ModuleOp | OnnxModel | ModelProto") -> Counter[str]:
    if isinstance(model, ModuleOp):
        return Counter(op.name for op in model.walk() if isinstance(op, GraphOp))
    from netwright.frontends.onnx import OnnxModel
    from netwright.frontends.onnx.functions import op_counts

    return op_counts(model.proto if isinstance(model, OnnxModel) else model)


def _table(before: Counter[str], after: Counter[str]) -> str:
    """Names come from the model, so control characters in them are escaped."""
    rows = [(repr(name)[1:-1], before[name], after[name]) for name in sorted(before | after)]
    lines = [("op", "before", "after"), *rows, ("total", before.total(), after.total())]
    width = max(len(name) for name, _, _ in lines)
    return "\n".join(f"{name:<{width}}  {old:>6}  {new:>6}" for name, old, new in lines)
