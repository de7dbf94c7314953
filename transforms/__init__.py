"""Passes on whole graphs.

Each pass is in a file of its name, here or in a subfolder. Importing this package registers them.
"""

from netwright.rewrite.pass_registry import PASSES, defer_passes, is_compatible, parse_pipeline, pass_named

__all__ = ["PASSES", "is_compatible", "parse_pipeline", "pass_named"]

defer_passes(__name__)
