"""Printing the IR before and after passes, under the flags and the headings of `mlir-opt`."""

import argparse
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.rewrite.nested_pass import NestedPass, unnested
from netwright.text.diff import snapshot
from netwright.text.printer import PrintOptions, module_text


def add_dump_options(parser: argparse.ArgumentParser) -> None:
    for when in ("before", "after"):
        parser.add_argument(
            f"--mlir-print-ir-{when}",
            action="extend",
            type=lambda names: names.split(","),
            default=[],
            metavar="PASS,...",
            help=f"print the IR {when} these passes, to standard error",
        )
        parser.add_argument(f"--mlir-print-ir-{when}-all", action="store_true", help=f"and {when} every pass")
    for flag, help in {
        "--mlir-print-ir-after-change": "only after a pass that changed it",
        "--mlir-print-ir-after-failure": "only after a pass that failed",
        "--mlir-print-ir-module-scope": "print the whole module for a nested pass too",
        "--print-between-passes": "print the IR between passes, to standard output",
    }.items():
        parser.add_argument(flag, action="store_true", help=help)


class IrDumps:
    """Follows `steps` as they run on `module`. `leaves` gives the passes that some names of a flag stand for."""

    def __init__(
        self,
        args: argparse.Namespace,
        options: PrintOptions,
        module: ModuleOp,
        steps: Sequence[ModulePass],
        leaves: Callable[[str, Sequence[str]], Collection[str]],
    ) -> None:
        self._args, self._options, self._module, self._waiting = args, options, module, list(steps)
        every = {step.name for step in steps}
        self._before = leaves("--mlir-print-ir-before", args.mlir_print_ir_before)
        self._after = leaves("--mlir-print-ir-after", args.mlir_print_ir_after)
        if args.mlir_print_ir_before_all:
            self._before = every
        is_filtered = args.mlir_print_ir_after_change or args.mlir_print_ir_after_failure
        if args.mlir_print_ir_after_all or (is_filtered and not self._after):
            self._after = every
        self._announce()

    def __call__(self, step: ModulePass, module: ModuleOp, seconds: float) -> None:
        self._waiting.pop(0)
        if self._args.print_between_passes and self._waiting:
            print(f"// IR after {step.name}:\n{module_text(module, self._options)}")
        if self._args.mlir_print_ir_after_change:
            is_wanted = self._snapshot != snapshot(module)
        else:
            is_wanted = not self._args.mlir_print_ir_after_failure
        if is_wanted and step.name in self._after:
            self._dump("After {}", step, self._options)
        self._announce()

    def failed(self) -> None:
        if self._waiting and self._waiting[0].name in self._after:
            # Only the generic form can print IR that is invalid.
            self._dump("After {} Failed", self._waiting[0], replace(self._options, generic=True))

    def _announce(self) -> None:
        self._snapshot = snapshot(self._module) if self._args.mlir_print_ir_after_change else None
        if self._waiting and self._waiting[0].name in self._before:
            self._dump("Before {}", self._waiting[0], self._options)

    def _dump(self, event: str, step: ModulePass, options: PrintOptions) -> None:
        heading = f"// -----// IR Dump {event.format(type(unnested(step)[1]).__name__)} ({step.name}) //----- //"
        modules = [self._module]
        if isinstance(step, NestedPass) and not self._args.mlir_print_ir_module_scope:
            modules = [op if isinstance(op, ModuleOp) else ModuleOp([op.clone()]) for op in step.targets(self._module)]
        for module in modules:
            print(heading, module_text(module, options), sep="\n", file=sys.stderr)
