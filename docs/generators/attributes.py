"""The `nw.` attributes, from the documented constants that hold their names."""

import ast

from generators.docstrings import assignments
from generators.markdown import ROOT, escaped, table


def rows():
    for layer in (ROOT / "src/netwright").iterdir():
        for file in layer.rglob("*.py"):
            if '"nw.' in (source := file.read_text("utf-8")):
                for _, value, text in assignments(ast.parse(source)):
                    if isinstance(value, ast.Constant) and str(value.value).startswith("nw."):
                        yield f"`{value.value}`", escaped(text)


def paragraphs():
    yield "# `nw.` attributes"
    yield "These attributes hold what MLIR's own ops and types cannot express. [ir.md](../ir.md) describes the IR."
    yield table(["attribute", "meaning"], sorted(rows()))
