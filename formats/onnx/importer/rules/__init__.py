"""The import rules, by family. They normalise opsets, negative axes and `auto_pad` away."""

from importlib import import_module
from pkgutil import iter_modules

for _family in iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")
