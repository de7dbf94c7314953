"""Each folder imports only those before it, and the product imports no other runtime."""

import ast
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = ["runtime", "ir", "dialects", "transforms", "frontends", "backends", "api", "tools"]
API = [path for folder in (".", "checking", "extend") for path in ROOT.glob(f"src/netwright/{folder}/*.py")]
ORACLES = ("onnxruntime", "onnx.reference", "torch")
PEER = ("tools/peer.py", "onnxruntime")
"""`netwright bench` times it, and uses none of its results."""


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.lineno, f"{'.' * node.level}{node.module}.{alias.name}") for alias in node.names)


def is_allowed(layer, name):
    package, folder, *_ = [*name.split("."), ""]
    if package == "netwright":
        return LAYERS.index(folder if folder in LAYERS else "api") <= LAYERS.index(layer)
    return bool(package) and not name.startswith(ORACLES) and (layer, package) != ("runtime", "xdsl")


def violations():
    for layer in LAYERS:
        for path in API if layer == "api" else (ROOT / layer).rglob("*.py"):
            for line, name in imported_names(path):
                if not is_allowed(layer, name) and (path.relative_to(ROOT).as_posix(), name) != PEER:
                    yield f"{path.relative_to(ROOT)}:{line}: {layer} may not import {name}"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or print("The import layers hold."))
