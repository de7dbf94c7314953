"""The passes, each in a file of its name. Importing this package registers them."""

from netwright.rewrite.pass_registry import PASSES, defer_passes, is_compatible, parse_pipeline, pass_named

__all__ = ["PASSES", "is_compatible", "parse_pipeline", "pass_named"]

defer_passes(__name__)
