"""Passes from outside Netwright. A plugin is a Python module, however it was found."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from xdsl.passes import ModulePass

from netwright.runtime.errors import NetwrightError, errors_at
from netwright.runtime.files import read_bytes
from netwright.transforms.registry import register_pass


def register_module(module: ModuleType) -> list[type[ModulePass]]:
    """Register each pass that `module` defines and gives a `name`."""
    classes = (value for value in vars(module).values() if isinstance(value, type) and issubclass(value, ModulePass))
    passes = list(dict.fromkeys(cls for cls in classes if cls.__module__ == module.__name__ and "name" in vars(cls)))
    names = [cls.name for cls in passes]
    for cls in passes:
        if names.count(cls.name) > 1:
            raise NetwrightError(f"two passes are called {cls.name!r}")
        register_pass(cls)
    return passes


def load_file(path: Path) -> list[type[ModulePass]]:
    """Run a Python file as a module, and register its passes. It may also register kernels and lowerings."""
    source = read_bytes(path)
    # The name shadows no real module, and is the same when the file is loaded again.
    module = ModuleType(f"<{path.resolve()}>")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        raise NetwrightError(f"{type(error).__name__}: {error}", f"{path}:{line}" if line else str(path)) from error
    with errors_at(str(path)):
        return register_module(module)
