"""`netwright-opt`: read a model, run passes on it, and print the result."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import fields
from inspect import getdoc
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import ShrinkException

from netwright import __version__
from netwright.dialects import new_context
from netwright.formats.loading import FORMATS, RAISING, as_module, check_has_content, raised, with_functions
from netwright.ir.verify import verification_errors, verify
from netwright.rewrite.pass_manager import run_passes
from netwright.support.errors import NetwrightError, errors_at
from netwright.support.inputs import decode_text, read_bytes, read_one_version
from netwright.support.outputs import check_writable, write_text
from netwright.text.parser import parse_module
from netwright.text.printer import PrintOptions, module_text, save_module
from netwright.tools.commands import check_is_not_the_model, exit_status
from netwright.tools.expectations import mismatches
from netwright.tools.input_file import InputFile
from netwright.tools.inspection import add_inspection_options, check_inspection_options, inspection
from netwright.tools.options import (
    add_inference_options,
    add_keep_functions,
    add_load_option,
    add_places_option,
    with_flags,
)
from netwright.tools.pass_flags import in_long_form
from netwright.tools.plugin_options import list_plugins, with_plugins
from netwright.tools.reporting import report
from netwright.tools.targets import CODE_TARGETS, add_target_option, check_target, translate
from netwright.transforms import PASSES, parse_pipeline, pass_named

_SWITCHES = {
    "--list-passes": "list the passes and pipelines, with their options",
    "--list-plugins": "list the plugins, and what each adds or why it is broken",
    "--split-input-file": "treat each piece between lines of `// -----` as a file of its own",
    "--verify-diagnostics": "succeed only if the errors are those that `// expected-error {{...}}` comments announce",
    "--parsing-diagnostics": "print a syntax error to standard output, and go on",
    "--print-op-generic --mlir-print-op-generic": "print ops in the generic syntax",
    "--print-no-properties": "print properties as attributes",
    "--print-debuginfo --mlir-print-debuginfo": "print the location of every op",
    "--syntax-highlight": "print in colour",
    "--disable-verify": "do not verify the IR",
    "--allow-unregistered-dialect": "accept ops of unknown dialects",
    "--no-implicit-module": "require the input to be one builtin.module",
    "--shrink": "succeed only if a pass raises xDSL's ShrinkException",
}


def _argument_parser() -> argparse.ArgumentParser:
    description = (
        "Read a model, run passes on it, print the result.\n\n"
        'Each pass is also a flag, as in `--cse --differentiate="of=y"`, and one dash does for two.'
    )
    parser = argparse.ArgumentParser("netwright-opt", description=description, allow_abbrev=False)
    parser.add_argument(
        "input_file", nargs="?", metavar="FILE", help=".mlir, .onnx or .onnxtxt; default: standard input"
    )
    help = "passes, as in `optimize,lower` or `builtin.module(func.func(cse,canonicalize))`"
    parser.add_argument("-p", "--passes", "--pass-pipeline", action="append", default=[], metavar="PIPELINE", help=help)
    help = ".onnx, .onnxtxt, or else text with the weights beside it as .safetensors"
    parser.add_argument("-o", "--output-file", metavar="OUT", help=help)
    add_target_option(parser)
    parser.add_argument(
        "-f",
        "--frontend",
        choices=FORMATS,
        help="the input's format; default: by its suffix, or for a pipe by its contents",
    )
    parser.add_argument("-v", "--version", action="version", version=f"netwright-opt {__version__}")
    add_places_option(parser)
    add_inference_options(parser)
    add_keep_functions(parser)
    add_load_option(parser)
    add_inspection_options(parser)
    for switch, help in _SWITCHES.items():
        parser.add_argument(*switch.split(), action="store_true", help=help)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # The plugins come first, since their passes are flags too.
    loader = argparse.ArgumentParser("netwright-opt", add_help=False, allow_abbrev=False)
    loader.add_argument("--load", "-load", type=Path, action="append", default=[])
    files = loader.parse_known_args(words)[0].load
    return exit_status(lambda: with_plugins(files, lambda: _command(words)), ["netwright-opt", *words])


def _command(words: Sequence[str]) -> int | None:
    parser = _argument_parser()
    args = parser.parse_args(list(in_long_form(parser, words)))
    if args.list_passes or args.list_plugins:
        return (_list_passes if args.list_passes else list_plugins)()
    check_inspection_options(parser, args)
    check_target(parser, args.target)
    if args.input_file is None and sys.stdin and sys.stdin.isatty():
        parser.error("name an input file, or pipe one in")
    return _Run(args).run()


def _list_passes() -> None:
    for name in PASSES:
        cls = pass_named(name)
        options = " ".join(f"{field.name.replace('_', '-')}=..." for field in fields(cls))
        print(f"{name + (f'{{{options}}}' if options else ''):<32} {(getdoc(cls) or ' ').splitlines()[0]}")
    print("\nThe other passes of xDSL work too; `xdsl-opt --help` lists them.")


def _is_onnx(output: str | None) -> bool:
    return Path(output or "").suffix.lower() in (".onnx", ".onnxtxt")


def _pieces(text: str) -> Iterator[str]:
    """Each piece keeps its line numbers."""
    skipped = 0
    for piece in re.split(r"(?m)^[ \t]*// -----[ \t]*$", text):
        yield "\n" * skipped + piece
        skipped += piece.count("\n")


class _Run:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.output = None if args.output_file in (None, "-") else Path(args.output_file)
        if self.output:
            check_writable(self.output)
            if args.target != "mlir":
                check_is_not_the_model(self.output, args.input_file or "-")
        self.passes = with_flags(
            parse_pipeline(",".join(filter(None, args.passes))), args, must_apply=args.target not in CODE_TARGETS
        )
        self.context = new_context()
        self.context.allow_unregistered = args.allow_unregistered_dialect
        self.options = PrintOptions(
            args.print_op_generic, args.print_no_properties, args.print_debuginfo, args.syntax_highlight
        )
        self.input = InputFile.read(args.input_file, args.frontend)
        self.results: list[ModuleOp | str] = []

    def run(self) -> int:
        args, source = self.args, self.input
        text = ""
        if source.format != "onnx":
            check_has_content(source.data, source.name)
            with errors_at(source.name):
                text = decode_text(source.data)
        errors = []
        try:
            for piece in _pieces(text) if args.split_input_file and source.format == "mlir" else [text]:
                found = self.process(piece)
                errors += mismatches(piece, source.name, found) if args.verify_diagnostics else found
        except ShrinkException:
            return 0 if args.shrink else 1
        for error in errors:
            report(error)
        if not errors:
            self.write()
        return 1 if errors or args.shrink else 0

    @property
    def raises_stablehlo(self) -> bool:
        """Unless it is only printed, or the pipeline says when to convert it."""
        only_prints = not self.passes and self.args.target == "mlir" and not _is_onnx(self.args.output_file)
        return not only_prints and all(step.name != RAISING for step in self.passes)

    def parse(self, text: str) -> ModuleOp:
        def module_of(text: str) -> ModuleOp:
            return parse_module(
                self.context, text, self.input.name, self.input.folder, not self.args.no_implicit_module
            )

        if (file := self.input.file) and not self.args.split_input_file:
            return read_one_version(file, lambda: module_of(decode_text(read_bytes(file))))
        return module_of(text)

    def process(self, text: str) -> list[NetwrightError]:
        """Add the result of one piece to `results`, or give its errors."""
        args, source = self.args, self.input
        try:
            if source.format == "mlir":
                module = self.parse(text)
            else:
                model = source.model(args.freeze_initializers)
                module = as_module(with_functions(model) if args.keep_functions else model, _is_onnx(args.output_file))
        except NetwrightError as error:
            if not args.parsing_diagnostics:
                return [error]
            self.results.append(f"{error}\n")
            return []
        if errors := [] if args.disable_verify else list(verification_errors(module)):
            return errors
        try:
            with errors_at(source.name):
                module = raised(module) if self.raises_stablehlo else module
                check = None if args.disable_verify else verify
                with inspection(args, self.options, module, self.passes) as observers:
                    run_passes(module, self.passes, context=self.context, check=check, observers=observers)
                self.results.append(module if args.target == "mlir" else translate(module, self.context, args))
        except NetwrightError as error:
            return [error]
        return []

    def write(self) -> None:
        path = self.output
        if path and _is_onnx(self.args.output_file):
            if len(self.results) != 1 or not isinstance(self.results[0], ModuleOp):
                raise NetwrightError("an ONNX file holds one graph, not code or several pieces", str(path))
            from netwright.api.models import save

            with errors_at(self.input.name):
                return save(self.results[0], path)
        if path and len(self.results) == 1 and isinstance(self.results[0], ModuleOp):
            return save_module(self.results[0], path, self.options)
        texts = (result if isinstance(result, str) else module_text(result, self.options) for result in self.results)
        text = "// -----\n".join(texts)
        if path:
            write_text(path, text)
        else:
            sys.stdout.write(text)
