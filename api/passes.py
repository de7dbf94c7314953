"""The passes by name, with those of the installed plugins."""

from netwright import transforms
from netwright.compiler.plugins import entry_point

is_compatible = entry_point(transforms.is_compatible)
parse_pipeline = entry_point(transforms.parse_pipeline)
