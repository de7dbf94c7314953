"""Writing a compiled folder: a Python package that needs only NumPy. `runtime/folder.py` reads it."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from netwright.compiler.folder_package import package_text
from netwright.runtime.arrays import Array
from netwright.runtime.folder import (
    CODE,
    FORMAT,
    GRAPH,
    LOADER,
    MACHINE_CODE,
    MANIFEST,
    NATIVE_FORMAT,
    WEIGHTS,
    Folder,
    checksum,
    read_manifest,
)
from netwright.runtime.native_code import native_digest
from netwright.runtime.weights import digest, parity, write_weights
from netwright.support.errors import NetwrightError, file_errors
from netwright.support.outputs import replacing_folder

PACKAGE = "__init__.py"
CHEAP_GRAPH_BYTES, CHEAP_GRAPH_SHARE = 1 << 20, 0.1
"""Unless asked, the graph is kept only if its own weights add no more than either of these."""


def check_replaceable(path: Path) -> None:
    """`path` must be free, empty, or a compiled folder to which nothing was added."""
    with file_errors(path, "write"):
        if not path.exists():
            path.parent.stat()  # Its error names a folder that is missing.
            return
        if not path.is_dir():
            raise NetwrightError("this is a file, and a compiled model is a folder", str(path))
        if Path.cwd().is_relative_to(path.resolve()):
            raise NetwrightError("the working directory cannot be replaced; name a folder inside it", str(path))
        files = (
            Path(name) for name in ([MANIFEST, *read_manifest(path)["files"]] if (path / MANIFEST).exists() else [])
        )
        ours = {part for file in files for part in (file, *file.parents)}
        for found in path.rglob("*"):
            name = found.relative_to(path)
            is_cache = name.name == "__pycache__" or (name.parent.name == "__pycache__" and name.suffix == ".pyc")
            if name not in ours and not (ours and is_cache):
                raise NetwrightError(
                    f"the folder holds {name.as_posix()!r}, which is no part of a compiled model and would be lost",
                    str(path),
                )


def is_cheap(added: int, weights: Iterable[Array]) -> bool:
    return added <= max(CHEAP_GRAPH_BYTES, CHEAP_GRAPH_SHARE * sum(x.nbytes for x in weights))


def write_folder(path: Path, model: Folder, keep_graph: bool | None) -> None:
    check_replaceable(path)
    tensors: dict[str, Array] = {}

    def store(array: Array) -> str:
        array = np.require(array, requirements="C")
        tensors[key := digest(array)] = array
        return key

    weights = [store(weight) for weight in model.weights]
    inputs = [
        {
            "name": x.name,
            "dtype": x.dtype.name,
            "shape": x.sizes,
            "default": None if x.default is None else store(x.default),
        }
        | ({"container": x.container.value} if x.container else {})
        for x in model.signature.inputs
    ]
    graph = model.graph
    if graph and keep_graph is None:
        added = sum(array.nbytes for key, array in graph.weights.items() if key not in tensors)
        keep_graph = is_cheap(added, tensors.values())
    graph = graph if keep_graph else None

    native = model.program.native
    about_native = {"native": native_digest(native.loader, native.data)} if native else {}
    parts = model.program.text, weights, inputs, graph and graph.text, *about_native.values()
    id = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
    texts = {CODE: f"{model.program.text}# End of model {id}\n"}
    files = {LOADER: native.loader.encode(), MACHINE_CODE: native.data} if native else {}
    if graph:
        tensors |= graph.weights
        texts[GRAPH] = f"{graph.text}// End of model {id}\n"
    manifest = {
        "format": NATIVE_FORMAT if native else FORMAT,
        "files": sorted([*texts, *files, PACKAGE, WEIGHTS]),
        "inputs": inputs,
        "outputs": model.signature.outputs,
        "places": model.places,
        "inference": model.inference,
        "weights": weights,
        "graph_weights": graph and list(graph.weights),
        "tensors": {
            key: {"dtype": array.dtype.name, "shape": array.shape, "parity": parity(array)}
            for key, array in tensors.items()
        },
        **about_native,
        "id": id,  # At the end, where the package misses it if the file is cut off.
    }
    manifest = {"checksum": checksum(manifest), **manifest}
    texts[PACKAGE] = package_text(model, manifest)
    entries = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in manifest.items())
    texts[MANIFEST] = "{\n" + ",\n".join(entries) + "\n}\n"
    with replacing_folder(path) as new:
        write_weights(new / WEIGHTS, tensors)
        for name, data in (files | {name: text.encode() for name, text in texts.items()}).items():
            (new / name).write_bytes(data)
        check_replaceable(path)  # Writing the weights takes a while.
