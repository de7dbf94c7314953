"""Netwright's dialects, and what it adds to xDSL's. Importing this package registers them."""

from netwright.ir.dialect_registry import DIALECTS, EXTENSIONS, dialects, new_context

__all__ = ["dialects", "new_context"]

for _name in ("nn", "ctrl", "kept", "nw", "simd", "tm_tensor"):
    DIALECTS.defer(_name, f"{__name__}.{_name}")
DIALECTS.defer("stablehlo", f"{__name__}.stablehlo.ops")
for _name in ("chlo", "sdy", "shape"):
    DIALECTS.defer(_name, f"{__name__}.stablehlo.{_name}")
for _name in ("affine", "arith", "builtin", "cf", "func", "linalg", "math", "memref", "scf", "tensor", "vector"):
    EXTENSIONS.add(_name, f"{__name__}.upstream.{_name}", __name__)
