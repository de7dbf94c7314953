"""Which ONNX ops the importer reads, and how."""

import onnx

from generators.markdown import table
from netwright.formats.onnx.importer import rules  # noqa: F401 (importing the rules registers them)
from netwright.formats.onnx.interfaces import IMPORTS
from netwright.formats.onnx.schemas import NEWEST_OPSET, OLDEST_OPSET, has_body


def paragraphs():
    schemas = {schema.name: schema for schema in onnx.defs.get_all_schemas() if not schema.domain}
    ruled = {op for domain, op in IMPORTS if not domain}
    defined = {op for op, s in schemas.items() if has_body(s)} - ruled
    groups = {
        "by an import rule": ruled,
        "by an import rule, from other domains": {f"{domain}.{op}" for domain, op in IMPORTS if domain},
        "by ONNX's function body, as far as the ops in it are supported": defined,
        "as `nn.opaque`, which runs only with a registered kernel": schemas.keys() - ruled - defined,
    }
    yield "# ONNX ops"
    yield f"Netwright reads opsets {OLDEST_OPSET} to {NEWEST_OPSET}. [onnx.md](../onnx.md) gives the limits."
    yield table(["imported", "ops"], [(how, ", ".join(sorted(ops))) for how, ops in groups.items()])
