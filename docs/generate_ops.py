"""Write docs/ops.md from the registries. A test fails when that page is stale."""

from inspect import getdoc
from pathlib import Path

import onnx

from netwright.dialects.nn import NN
from netwright.frontends.onnx.functions import OLDEST_OPSET
from netwright.frontends.onnx.importer import NEWEST_OPSET
from netwright.frontends.onnx.node import RULES
from netwright.ir.op import GraphOp

PAGE = Path(__file__).with_name("ops.md")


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
        summary = " ".join(getdoc(op).partition("\n\n")[0].split()).replace("|", "\\|").replace("*", "\\*")
        yield f"| `{op.name}` | {operands} | {', '.join(getattr(op, 'PARAMS', ()))} | {summary} |"


def page():
    lines = [
        "# Ops",
        "",
        "`python docs/generate_ops.py` writes this page.",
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


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
