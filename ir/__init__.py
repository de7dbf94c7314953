"""What every dialect needs and xDSL lacks."""

from netwright.ir import xdsl_patches  # noqa: F401
