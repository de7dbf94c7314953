"""The pipelines, and the passes by folder."""

import json
from dataclasses import MISSING, fields
from importlib import import_module
from inspect import getmodule
from itertools import groupby
from pathlib import Path

from generators.docstrings import variable_docstrings
from generators.examples import change_by, lit_file
from generators.markdown import entry_link, escaped, fenced, file_link, prose, source_link, summary, table
from netwright.rewrite.driver import PatternPass, pattern_name
from netwright.rewrite.pass_manager import Pipeline
from netwright.transforms import PASSES, parse_pipeline, pass_named

INTRODUCTION = """\
[passes.md](../passes.md) says how to run passes, and what they may change. Each example is a function from the pass's
lit file, as a diff of the IR before and after that pass. `…` stands for digits or data that are left out. The tables of
patterns say on how many variants of the lit file [`netwright prove`](../proving.md) proved each, in the last
`make prove`."""

PROOFS = json.loads(Path(__file__).with_name("proofs.json").read_text())
"""As `make prove` last recorded them."""

VARIANTS = {"lower": ["lower{places=x86,host}"]}
"""Options with which a pipeline runs other passes."""


def default_text(value):
    if value is MISSING:
        return "required"
    text = ",".join(map(str, value)) if isinstance(value, tuple) else "" if value is None else str(value)
    return f"`{text.lower() if isinstance(value, bool) else text}`" if text else ""


def options(cls):
    meanings = variable_docstrings(cls) if fields(cls) else {}
    for field in fields(cls):
        yield f"`{field.name.replace('_', '-')}`", default_text(field.default), escaped(meanings.get(field.name, ""))


def steps(pipeline):
    names = dict.fromkeys(step.name for step in parse_pipeline(pipeline)[0].passes())
    return ", ".join(map(entry_link, names))


def verdict(counts):
    proved, variants = map(int, (counts or "0/0").split("/"))
    if not variants:
        return "tested by the lit file only"
    rest = f", only tested on {variants - proved}" * (proved < variants)
    return f"proved on {proved}{rest}" if proved else f"only tested, on {variants}"


def entry(name):
    cls = pass_named(name)
    yield f"### `{name}`"
    yield prose(cls)
    if issubclass(cls, Pipeline):
        yield f"It runs, once or more: {steps(name)}."
        yield from (f"`{variant}` runs: {steps(variant)}." for variant in VARIANTS.get(name, ()))
    else:
        yield prose(getmodule(cls))
    yield table(["option", "default", "meaning"], options(cls))
    change = change_by(name)
    if change and issubclass(cls, PatternPass):
        patterns = dict.fromkeys(map(pattern_name, parse_pipeline(change.pipeline)[-1].patterns()))
        if shown := PROOFS.get(name):
            yield table(
                ["pattern", "on its variants"], [(f"`{x}`", verdict(shown.get(x))) for x in {**patterns, **shown}]
            )
        else:
            yield f"Patterns, tested by the lit file: {', '.join(f'`{pattern}`' for pattern in patterns)}."
    yield f"Source: {source_link(cls)}." + f" Tests: {file_link(lit_file(name))}." * lit_file(name).exists()
    if change:
        yield f"As the last step of `-p '{change.pipeline}'`:" * (change.pipeline != name)
        yield fenced("diff", change.diff)


def sections():
    pipelines = [name for name in PASSES if issubclass(pass_named(name), Pipeline)]
    yield "Pipelines", "Pipelines, which run a list of other passes.", pipelines
    others = (name for name in PASSES if name not in pipelines)
    for folder, names in groupby(others, key=lambda name: PASSES.module_of(name).rpartition(".")[0]):
        yield f"`{folder.removeprefix('netwright.').replace('.', '/')}/`", summary(import_module(folder)), sorted(names)


def paragraphs():
    yield "# Passes"
    yield INTRODUCTION
    for _, description, names in sections():
        yield f"**{description}**"
        yield table(["pass", "does"], [(entry_link(name), summary(pass_named(name))) for name in names])
    for heading, _, names in sections():
        yield f"## {heading}"
        for name in names:
            yield from entry(name)
