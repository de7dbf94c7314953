"""Netwright's dialects, and what it adds to xDSL's. Importing this package registers them."""

from netwright.ir.dialect_registry import DIALECTS, EXTENSIONS, dialects, new_context

__all__ = ["dialects", "new_context"]

for _name in ("nn", "ctrl", "kept", "nw", "simd", "tm_tensor"):
    DIALECTS.defer(_name, f"{__name__}.{_name}")
for _name, _file in (("stablehlo", "ops"), ("chlo", "chlo"), ("sdy", "sdy")):
    DIALECTS.defer(_name, f"{__name__}.stablehlo.{_file}")
for _name in ("affine", "arith", "builtin", "cf", "func", "linalg", "math", "memref", "scf", "tensor", "vector"):
    EXTENSIONS.add(_name, f"{__name__}.upstream.{_name}", __name__)
