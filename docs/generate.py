"""Write docs/ops.md and the tables of docs/passes.md from the registries. A test fails when they are stale."""

from dataclasses import fields
from importlib import import_module
from inspect import getdoc
from itertools import groupby
from pathlib import Path

import onnx

from netwright.dialects.nn import NN
from netwright.frontends.onnx.functions import OLDEST_OPSET
from netwright.frontends.onnx.importer import NEWEST_OPSET
from netwright.frontends.onnx.node import RULES
from netwright.ir.op import GraphOp
from netwright.transforms.manager import Pipeline
from netwright.transforms.registry import PASSES, parse_pipeline, pass_named

DOCS = Path(__file__).parent
MARK = "<!-- python docs/generate.py writes the rest of this page. -->"


def summary(documented):
    """The first paragraph of a docstring, as a cell of a table."""
    return " ".join(getdoc(documented).partition("\n\n")[0].split()).replace("|", "\\|").replace("*", "\\*")


def onnx_rows():
    schemas = {schema.name: schema for schema in onnx.defs.get_all_schemas() if not schema.domain}
    ruled = {op for domain, op in RULES if not domain}
    defined = {op for op, s in schemas.items() if s.has_function or s.has_context_dependent_function} - ruled
    groups = {
        "by a rule of ours": ruled,
        "by a rule of ours, from other domains": {f"{domain}.{op}" for domain, op in RULES if domain},
        "by ONNX's function body, as far as the ops in it are supported": defined,
        "as `nn.opaque`, which runs only with a registered kernel": schemas.keys() - ruled - defined,
    }
    return [f"| {how} | {', '.join(sorted(ops))} |" for how, ops in groups.items()]


def nn_rows():
    for op in sorted(NN.operations, key=lambda op: op.name):
        definitions = op.operand_definitions() if issubclass(op, GraphOp) else op.get_irdl_definition().operands
        operands = ", ".join(name for name, _ in definitions)
        yield f"| `{op.name}` | {operands} | {', '.join(getattr(op, 'PARAMS', ()))} | {summary(op)} |"


def ops_page():
    lines = [
        "# Ops",
        "",
        "`python docs/generate.py` writes this page.",
        "",
        f"## ONNX, opsets {OLDEST_OPSET} to {NEWEST_OPSET}",
        "",
        "[onnx.md](onnx.md) gives the limits.",
        "",
        "| imported | ops |",
        "|---|---|",
        *onnx_rows(),
        "",
        "## The `nn` dialect",
        "",
        "| op | operands | attributes | meaning |",
        "|---|---|---|---|",
        *nn_rows(),
    ]
    return "\n".join(lines) + "\n"


def with_options(name):
    options = " ".join(f"{field.name.replace('_', '-')}=" for field in fields(pass_named(name)))
    return f"`{name}{{{options}}}`" if options else f"`{name}`"


def pipeline_lines(pipelines):
    yield from ["", "| pipeline | runs, in the order of each pass's first turn |", "|---|---|"]
    for text in pipelines:
        (pipeline,) = parse_pipeline(text)
        names = dict.fromkeys(f"`{step.name}`" for step in pipeline.passes())
        yield f"| {with_options(text) if text in PASSES else f'`{text}`'} | {', '.join(names)} |"


def pass_lines(names):
    for folder, group in groupby(names, key=lambda name: PASSES[name].partition(".")[0]):
        yield from ["", f"### `transforms/{folder}/`", "", summary(import_module(f"netwright.transforms.{folder}"))]
        yield from ["", "| pass | does |", "|---|---|"]
        yield from (f"| {with_options(name)} | {summary(pass_named(name))} |" for name in sorted(group))


def passes_page():
    pipelines = [name for name in PASSES if issubclass(pass_named(name), Pipeline)]
    lines = [
        (DOCS / "passes.md").read_text(encoding="utf-8").partition(MARK)[0] + MARK,
        "",
        "## All passes",
        *pipeline_lines([*pipelines, "lower{places=x86,host}"]),
        *pass_lines(name for name in PASSES if name not in pipelines),
    ]
    return "\n".join(lines) + "\n"


PAGES = {"ops.md": ops_page, "passes.md": passes_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
