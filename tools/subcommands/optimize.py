"""Run the default graph passes, check that the results stay the same, and write .onnx, .onnxtxt or .mlir."""

import argparse
import gc
import os
import sys
import traceback
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

import netwright as nw
from netwright.dialects.nn.opaque import REFUSAL, OpaqueOp
from netwright.formats.loading import format_of, read_file, with_functions
from netwright.ir.semantics import (
    is_graph_op,
)
from netwright.ir.types import is_typed
from netwright.rewrite.partial_pipeline import without
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError, OwnFault, errors_at, memory_errors
from netwright.support.links import is_stream
from netwright.support.outputs import check_writable, replacing
from netwright.text.printer import save_module
from netwright.tools.commands import output_path, remarks_beside
from netwright.tools.input_file import InputFile
from netwright.tools.models import read_inputs
from netwright.tools.options import MODEL_HELP, add_inference_options, add_input_options, add_keep_functions, positive
from netwright.tools.progress import progress
from netwright.tools.reporting import printable
from netwright.transforms.optimize import Optimize
from netwright.transforms.split.expand_kept_nodes import ExpandKeptNodes

if TYPE_CHECKING:
    from onnx import ModelProto

    from netwright.checking.sources import SourceBaseline
    from netwright.formats.onnx.importer.model import OnnxModel


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="IN", help=MODEL_HELP)
    help = ".onnx, .onnxtxt or .mlir; - is standard output, in the format of IN"
    parser.add_argument("-o", "--output", required=True, type=output_path, metavar="OUT", help=help)
    help = "raise the ONNX opset, so that fused ops become single nodes; default: the model's own, and 13 at the least"
    parser.add_argument("--opset", type=positive, metavar="N", help=help)
    help = "write the ops that ONNX does not define, such as those of com.microsoft, as ops that it does"
    parser.add_argument("--standard-ops", action="store_true", help=help)
    parser.add_argument("--skip", action="append", default=[], metavar="PASS", help="leave a pass out")
    help = "do not compare the results of the output with those of the input"
    parser.add_argument("--no-check", dest="check", action="store_false", help=help)
    add_input_options(parser, dim_help="fix a symbolic size")
    add_inference_options(parser)
    add_keep_functions(parser)


def main(args: argparse.Namespace) -> None:
    file = InputFile.read(args.model)
    format = file.format if is_stream(args.output) and not args.output.suffix else format_of(args.output)
    check_writable(args.output)
    if args.opset and format == "mlir":
        raise NetwrightError("only an ONNX file has an opset", str(args.output))
    without([Optimize(args.inference), ExpandKeptNodes()], args.skip)  # A wrong name is no fault of the model.
    given = read_inputs(args.input) if args.check else {}
    with errors_at(file.name), progress("optimising"):
        try:
            with memory_errors():
                report = _optimize(args, file, format, given)
        except Exception as error:
            if "mlir" in (format, file.format) or not _is_obstacle(error, args):
                raise
            traceback.clear_frames(error.__traceback__)
            report = _write_unchanged(args, file, format, error)
    print(report.table, file=remarks_beside(args.output))
    if report.verdict:
        print(printable(report.verdict), file=remarks_beside(args.output))
    if report.warning:
        print(f"warning: {printable(report.warning)}", file=sys.stderr)


class _Report(NamedTuple):
    table: str
    verdict: str = ""
    warning: str = ""


def _optimize(args: argparse.Namespace, file: InputFile, format: str, given: dict[str, Array]) -> _Report:
    is_onnx, source = format != "mlir", file.model(args.freeze_initializers)
    before = _op_counts(source if is_onnx else nw.load(source, keep_nodes=False))
    module = nw.optimize(
        with_functions(source) if args.keep_functions else source,
        inference=args.inference,
        dims=args.dim,
        skip=args.skip,
        keep_nodes=is_onnx,
        standard_ops=args.standard_ops,
    )
    if not is_onnx:
        verdict = _verdict(baseline, module) if (baseline := _baseline(args, file, source, given)) else ""
        save_module(module, args.output)
        return _Report(_table(before, _op_counts(module)), verdict)
    from netwright.formats.onnx.exporter import export
    from netwright.formats.onnx.exporter.files import writing_onnx

    exported = export(module, args.opset)
    if args.standard_ops and (kinds := _unofficial_ops(exported.model)):
        raise NetwrightError(f"these cannot be written as standard ops: {', '.join(kinds)}")
    after = _op_counts(exported.model)
    guesses = _opset(exported.model) != _opset(source) and any(map(_hides_a_node, module.walk()))
    with writing_onnx(exported, args.output, as_text=format == "onnxtxt") as written:
        # Graphs are cycles of objects, and they hold the weights.
        del module, exported
        baseline = _baseline(args, file, source, given, guesses)
        del source
        gc.collect()
        return _Report(_table(before, after), _verdict(baseline, read_file(written, format)) if baseline else "")


def _baseline(
    args: argparse.Namespace,
    file: InputFile,
    source: "ModuleOp | OnnxModel",
    given: dict[str, Array],
    guesses: bool = False,
) -> "SourceBaseline | None":
    if not args.check:
        return None
    from netwright.checking import NothingCompared
    from netwright.checking.sources import SourceBaseline

    gc.collect()
    try:
        read = partial(file.model, args.freeze_initializers)
        return SourceBaseline(source, read, given, args.dim, args.seed, guesses=guesses)
    except NothingCompared as error:
        error.message += ". If the model is sound, give it inputs with --input, or skip the check with --no-check"
        raise


def _verdict(baseline: "SourceBaseline", changed: "ModuleOp | OnnxModel") -> str:
    from netwright.checking import ResultsDiffer

    try:
        return baseline.check(changed)
    except ResultsDiffer as error:
        raise OwnFault(error.message) from error


def _is_obstacle(error: Exception, args: argparse.Namespace) -> bool:
    """Whether Netwright could not deal with the model, as opposed to a wrong result or a fault of the user's."""
    from netwright.checking import ResultsDiffer
    from netwright.checking.sources import WrongInputs
    from netwright.tools.faults import foreign_places

    if isinstance(error, NetwrightError):
        is_about_output = error.where == str(args.output) != args.model
        return not (is_about_output or isinstance(error, WrongInputs) or isinstance(error.__cause__, ResultsDiffer))
    return not (isinstance(error, OSError) or foreign_places(error) or os.environ.get("NETWRIGHT_TRACEBACK"))


def _write_unchanged(args: argparse.Namespace, file: InputFile, format: str, obstacle: Exception) -> _Report:
    from netwright.formats.onnx.exporter.files import write_onnx
    from netwright.formats.onnx.importer.validity import is_invalid
    from netwright.formats.onnx.unchanged import export_unchanged, has_external_data

    gc.collect()
    source = file.model()
    assert not isinstance(source, ModuleOp)
    if _asks_for_a_change(args, source.proto) or is_invalid(source):
        raise obstacle
    if format == file.format and not has_external_data(source):
        with replacing(args.output) as new:
            new.write_bytes(file.data)
    else:
        write_onnx(export_unchanged(source), args.output, as_text=format == "onnxtxt")
    counts = _op_counts(source)
    if not isinstance(obstacle, NetwrightError) or isinstance(obstacle, OwnFault):
        obstacle = NetwrightError(f"a fault in Netwright, which NETWRIGHT_TRACEBACK=1 shows: {obstacle!r}")
    return _Report(_table(counts, counts), warning=f"the model is written unchanged, and not optimised: {obstacle}")


def _asks_for_a_change(args: argparse.Namespace, model: "ModelProto") -> bool:
    defaults = {input.name for input in model.graph.input} & {tensor.name for tensor in model.graph.initializer}
    freezes = args.freeze_initializers and defaults and model.ir_version >= 4
    expands = args.standard_ops and _unofficial_ops(model)
    return bool(args.dim or freezes or expands or args.opset not in (None, _opset(model)))


def _unofficial_ops(model: "ModelProto") -> list[str]:
    from netwright.formats.onnx.functions import function_key, functions_of
    from netwright.formats.onnx.nodes import domain_of, kind_of, nodes_of_model, opsets_of
    from netwright.formats.onnx.schemas import schema_of

    opsets, functions = opsets_of(model), functions_of(model)
    nodes = (node for node in nodes_of_model(model) if function_key(node) not in functions)
    return sorted({kind_of(node) for node in nodes if not schema_of(node, opsets.get(domain_of(node), 1))})


def _hides_a_node(op: Operation) -> bool:
    """Whether it is a node of the standard that could not be opened."""
    return isinstance(op, OpaqueOp) and (op.untyped_input or REFUSAL in op.attributes)


def _opset(model: "ModuleOp | OnnxModel | ModelProto") -> int | None:
    from netwright.formats.onnx.importer.model import OnnxModel
    from netwright.formats.onnx.nodes import opsets_of

    return (
        None
        if isinstance(model, ModuleOp)
        else opsets_of(model.proto if isinstance(model, OnnxModel) else model).get("")
    )


def _op_counts(model: "ModuleOp | OnnxModel | ModelProto") -> Counter[str]:
    if isinstance(model, ModuleOp):
        return Counter(op.name for op in model.walk() if is_graph_op(op) or any(map(is_typed, op.result_types)))
    from netwright.formats.onnx.importer.model import OnnxModel
    from netwright.formats.onnx.nodes import op_counts

    return op_counts(model.proto if isinstance(model, OnnxModel) else model)


def _table(before: Counter[str], after: Counter[str]) -> str:
    rows = [(printable(name), before[name], after[name]) for name in sorted(before | after)]
    lines = [("op", "before", "after"), *rows, ("total", before.total(), after.total())]
    width = max(len(name) for name, _, _ in lines)
    return "\n".join(f"{name:<{width}}  {old:>6}  {new:>6}" for name, old, new in lines)
