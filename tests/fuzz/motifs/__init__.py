"""The pieces that graphs are chained from. Each file registers its own."""

from importlib import import_module
from pkgutil import iter_modules

from tests.fuzz.motifs.registry import MOTIFS

__all__ = ["MOTIFS"]

for _file in iter_modules(__path__):
    import_module(f"{__name__}.{_file.name}")
