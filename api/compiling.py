"""`nw.compile`. It opens a compiled folder without importing the compiler, or xDSL."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from netwright.compiler.generated_model import open_folder
from netwright.compiler.model import CompiledModel as CompiledModel
from netwright.compiler.model import Options
from netwright.compiler.plugins import entry_point
from netwright.runtime.context import Context
from netwright.runtime.folder import read_manifest
from netwright.runtime.places import Places, parse_places
from netwright.support.errors import NetwrightError, errors_at, memory_errors

if TYPE_CHECKING:
    from netwright.api.models import Source


@entry_point
def compile(
    source: "Source",
    backend: str = "numpy",
    threads: int | None = None,
    *,
    places: Places | None = None,
    cpu: str | None = None,
    cross_compile: bool = False,
    inference: bool = False,
    context: Context | None = None,
    entry: str | None = None,
    freeze_initializers: bool = False,
    dims: Mapping[str, int] | None = None,
    constants: Mapping[str, ArrayLike] | None = None,
) -> CompiledModel:
    """A model that is ready to run, from a source at any level or from a compiled folder.

    `backend` is "numpy", "native" or "reference". `threads` limits BLAS and native code while the model runs.
    `places` are where kernels may run, best first. `cpu` is the CPU to generate native code for.
    With `cross_compile` it may be one that this machine cannot run, for a model that is only saved.
    `inference` removes asserts. `context` supplies the memory. `entry` picks one of several functions.
    `dims` fixes named sizes, and `constants` the values of inputs, which the model then no longer takes.
    """
    listed = tuple(map(str, parse_places(places))) if places else ()
    options = Options(threads, listed, inference, context or Context(), cpu or "", cross_compile)
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    if path is None or not os.path.isdir(path):
        from netwright.api.models import build_model
        from netwright.compiler.factory import ModelFactory

        builder = ModelFactory(backend, options, entry)
        with errors_at(path), memory_errors():
            return build_model(source, builder, freeze_initializers, dims or {}, constants or {})
    others = places, cpu, inference, entry, freeze_initializers, dims, constants
    with errors_at(path), memory_errors():
        if backend not in ("numpy", "native") or any(others):
            raise NetwrightError("a folder is compiled already: it takes only the options threads and context")
        if backend == "native" and "native" not in read_manifest(Path(path)):
            raise NetwrightError("the folder is compiled already, and holds no native code")
        return open_folder(Path(path), options)
