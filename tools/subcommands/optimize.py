"""Run the default graph passes, check that the results stay the same, and write .onnx, .onnxtxt or .mlir."""

import argparse
import gc
import re
import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

import netwright as nw
from netwright.frontends.loading import format_of, read_file
from netwright.ir.op import GraphOp
from netwright.ir.printer import save_module
from netwright.runtime.drafts import check_writable, drafting, is_stream
from netwright.runtime.errors import NetwrightError, OwnFault, errors_at
from netwright.tools.commands import InputFile, output_path, printable, remarks_beside
from netwright.tools.models import read_inputs
from netwright.tools.options import MODEL_HELP, add_inference_options, add_input_options, positive
from netwright.tools.progress import progress

if TYPE_CHECKING:
    from onnx import ModelProto

    from netwright.checking.sources import SourceBaseline
    from netwright.frontends.onnx import OnnxModel


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="IN", help=MODEL_HELP)
    help = ".onnx, .onnxtxt or .mlir; - is standard output, in the format of IN"
    parser.add_argument("-o", "--output", required=True, type=output_path, metavar="OUT", help=help)
    help = "raise the ONNX opset, so that fused ops become single nodes; default: the model's own, and 13 at the least"
    parser.add_argument("--opset", type=positive, metavar="N", help=help)
    parser.add_argument("--skip", action="append", default=[], metavar="PASS", help="leave a pass out")
    help = "do not compare the results of the output with those of the input"
    parser.add_argument("--no-check", dest="check", action="store_false", help=help)
    add_input_options(parser, dim_help="fix a symbolic size")
    add_inference_options(parser)


def main(args: argparse.Namespace) -> None:
    file = InputFile.read(args.model)
    format = file.format if is_stream(args.output) and not args.output.suffix else format_of(args.output)
    is_onnx = format != "mlir"
    check_writable(args.output)
    if args.opset and not is_onnx:
        raise NetwrightError("only an ONNX file has an opset", str(args.output))
    with errors_at(file.name), progress("optimising"):
        source = file.model(args.freeze_initializers)
        before = _op_counts(source if is_onnx else nw.load(source, keep_nodes=False))
        module = nw.optimize(source, inference=args.inference, dims=args.dim, skip=args.skip, keep_nodes=is_onnx)
        if is_onnx:
            from netwright.frontends.onnx.export import export
            from netwright.frontends.onnx.export.files import draft_onnx

            exported = export(module, args.opset)
            after = _op_counts(exported.model)
            with drafting(args.output) as draft:
                draft_onnx(exported, draft, as_text=format == "onnxtxt")
                # Graphs are cycles of objects, and they hold the weights.
                del module, exported
                baseline = _baseline(args, file, source)
                del source
                verdict = _verdict(baseline, lambda: read_file(draft.path, format))
        else:
            baseline, after = _baseline(args, file, source), _op_counts(module)
            verdict = _verdict(baseline, lambda: module)
            save_module(module, args.output)
    report = remarks_beside(args.output)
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
    given = read_inputs(args.input)
    try:
        return SourceBaseline(source, lambda: file.model(args.freeze_initializers), given, args.dim, args.seed)
    except NetwrightError as error:
        # The one excuse for a model that does not run.
        if unknown := re.search(r"unsupported ops?: .*", error.message):
            return f"warning: the output is not checked: {printable(unknown[0])}"
        if isinstance(error, NothingCompared):
            error.message += ". If the model is sound, give it inputs with --input, or skip the check with --no-check"
        raise


def _verdict(baseline: "SourceBaseline | str", read: Callable[[], "ModuleOp | OnnxModel"]) -> str:
    if isinstance(baseline, str):
        return baseline
    from netwright.checking import ResultsDiffer

    gc.collect()
    try:
        return baseline.check(read())
    except ResultsDiffer as error:
        raise OwnFault(error.message) from error


def _op_counts(model: "ModuleOp | OnnxModel | ModelProto") -> Counter[str]:
    if isinstance(model, ModuleOp):
        return Counter(op.name for op in model.walk() if isinstance(op, GraphOp))
    from netwright.frontends.onnx import OnnxModel
    from netwright.frontends.onnx.functions import op_counts

    return op_counts(model.proto if isinstance(model, OnnxModel) else model)


def _table(before: Counter[str], after: Counter[str]) -> str:
    rows = [(printable(name), before[name], after[name]) for name in sorted(before | after)]
    lines = [("op", "before", "after"), *rows, ("total", before.total(), after.total())]
    width = max(len(name) for name, _, _ in lines)
    return "\n".join(f"{name:<{width}}  {old:>6}  {new:>6}" for name, old, new in lines)
