"""Examples from the lit files: a use of each op, and what each pass makes of a function."""

import re
from difflib import unified_diff
from functools import cache
from textwrap import dedent
from typing import NamedTuple

from xdsl.dialects.func import CallOp

import netwright as nw
from generators.markdown import LIT
from netwright.dialects import new_context
from netwright.ir.functions import defined_functions
from netwright.rewrite.pass_manager import run_passes
from netwright.text.parser import parse_module
from netwright.text.printer import module_text
from netwright.transforms import PASSES, parse_pipeline

SMALL, LONGEST = 24, 48
"""In lines of a diff. A pass gets the first small example in its file, or else the shortest, cut off."""


class Change(NamedTuple):
    pipeline: str
    diff: list[str]


@cache
def load(file):
    """Not by `nw.load`, which would convert StableHLO."""
    return parse_module(new_context(), file.read_text("utf-8"), str(file), file.parent)


def lit_file(name):
    return LIT.joinpath(*PASSES.module_of(name).split(".")[1:]).with_suffix(".mlir")


def checked_pipelines(name):
    """The pipelines that end in this pass and whose output its file checks, unless they depend on the machine."""
    runs = re.findall(r"RUN: netwright-opt %s -p (?:'(.+?)'|(\S+)) \| filecheck", lit_file(name).read_text("utf-8"))
    return [text for text in map("".join, runs) if "%here" not in text and parse_pipeline(text)[-1].name == name]


def shortened(line):
    """The last digits of a folded constant depend on the CPU, and long data says nothing."""
    line = re.sub(r'"0x[0-9A-F]{16,}"', '"0x…"', line)
    line = re.sub(r"(\d\.0*+\d{4})\d{3,}", r"\1…", line)
    return re.sub(r"(?<=nn.constant )\[.{60,}\](?= :)", "[…]", line)


def lines_of(module):
    inside = module_text(module).splitlines()[1:-1]
    return [shortened(line) for line in dedent("\n".join(inside)).splitlines()]


def alone(module, function):
    """A module of one function, and those that it calls."""
    copy = module.clone()
    wanted = {function.sym_name.data, *(op.callee.string_value() for op in function.walk() if isinstance(op, CallOp))}
    for other in defined_functions(copy):
        if other.sym_name.data not in wanted:
            copy.body.block.erase_op(other)
    return copy


def changes(name):
    for pipeline in checked_pipelines(name):
        *preparation, step = parse_pipeline(pipeline)
        for function in defined_functions(load(lit_file(name))):
            if function.sym_name.data.startswith("keeps_"):
                continue
            module = alone(load(lit_file(name)), function)
            try:
                run_passes(module, preparation, check=None)
                before = lines_of(module)
                run_passes(module, [step], check=None)
            except nw.NetwrightError:  # The pass's options name another function.
                continue
            if diff := list(unified_diff(before, lines_of(module), n=SMALL // 3, lineterm=""))[3:]:
                yield Change(pipeline, ["@@" if line.startswith("@@") else line for line in diff])


def change_by(name):
    """None until the pass has a lit file in which it changes something."""
    seen = []
    for change in changes(name) if lit_file(name).exists() else ():
        if len(change.diff) <= SMALL:
            return change
        seen.append(change)
    change = min(seen, key=lambda change: len(change.diff), default=None)
    if change and len(change.diff) > LONGEST:
        return change._replace(diff=[*change.diff[:LONGEST], f"@@ and {len(change.diff) - LONGEST} more lines"])
    return change


def _modules():
    """The dialects' own tests come first. An op that only a pass makes is in the output of a late one."""
    for file in sorted(LIT.glob("dialects/**/*.mlir")):
        if "--verify-diagnostics" not in file.read_text("utf-8"):
            yield load(file)
    for name in reversed(list(PASSES)):
        for pipeline in checked_pipelines(name)[:1] if lit_file(name).exists() else ():
            run_passes(module := load(lit_file(name)).clone(), parse_pipeline(pipeline), check=None)
            yield module


def first_uses(names):
    """The lines of each op's first use, with its regions."""
    uses = {}
    for module in _modules():
        text = "\n".join(lines_of(module))
        for name in {op.name for op in module.walk()} & names - uses.keys():
            pattern = rf'^( *)(?:%.* = )?"?{re.escape(name)}\b.*(?:\n\1[ }}].*)*'
            if use := re.search(pattern, text, re.MULTILINE):
                uses[name] = dedent(use[0]).splitlines()
        if uses.keys() == names:
            break
    return uses
