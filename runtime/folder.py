"""Reading a compiled folder. docs/compiled.md defines the format, which every later release must still open."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from netwright.runtime.arrays import Array, Container, numpy_dtype
from netwright.runtime.native_code import NativeCode, check_digest
from netwright.runtime.program import Program
from netwright.runtime.signature import Input, Signature
from netwright.runtime.weights import WeightsFile, verify_parities, verify_weights
from netwright.support.errors import NetwrightError, errors_at
from netwright.support.inputs import decode_text, read_bytes, read_one_version

FORMAT, NATIVE_FORMAT = 1, 2
"""Only a folder with machine code has the later one, so that earlier releases still open the others."""
MANIFEST, CODE, WEIGHTS, GRAPH = "netwright.json", "model.py", "weights.safetensors", "graph.mlir"
LOADER, MACHINE_CODE = "native.py", "native.bin"


@dataclass(frozen=True)
class StoredModule:
    text: str
    weights: dict[str, Array]
    """By the digests that the text names."""


@dataclass(frozen=True)
class Folder:
    signature: Signature
    program: Program
    weights: list[Array]
    places: tuple[str, ...]
    inference: bool
    graph: StoredModule | None
    """For compiling again where a guard fails, with the same `places` and `inference`."""
    tensors: dict[str, Array] = field(default_factory=dict)
    """All that was read from the weights file, by digest."""


def read_manifest(path: Path) -> dict[str, Any]:
    """Of any format: all have `format` and `files`."""
    if not (path / MANIFEST).exists():
        raise NetwrightError(f"this is a directory, but no compiled model: it has no {MANIFEST}", str(path))
    try:
        manifest = json.loads(read_bytes(path / MANIFEST))
        if type(manifest["format"]) is int and all(isinstance(name, str) for name in manifest["files"]):
            return dict(manifest)
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise _damaged(path / MANIFEST)


def checksum(manifest: dict[str, Any]) -> str:
    """Nothing else would notice that, say, two weights have changed places."""
    entries = {key: value for key, value in manifest.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()[:32]


def read_folder(path: Path, threads: int | None = None) -> Folder:
    folder, entries = read_one_version(path / MANIFEST, lambda: _read_folder(path, threads))
    if all("parity" in entry for entry in entries.values()):
        verify_parities(folder.tensors, entries, path / WEIGHTS)
    else:
        verify_weights(folder.tensors, path / WEIGHTS)
    return folder


def _read_folder(path: Path, threads: int | None) -> tuple[Folder, dict[str, Any]]:
    """With the manifest's `tensors`."""
    manifest = read_manifest(path)
    if manifest["format"] not in (FORMAT, NATIVE_FORMAT):
        raise NetwrightError(
            f"the folder has format {manifest['format']}, and this Netwright reads formats {FORMAT} and {NATIVE_FORMAT}"
            + ("; a newer release is needed" if manifest["format"] > NATIVE_FORMAT else ""),
            str(path),
        )
    if manifest.get("checksum", checksum(manifest)) != checksum(manifest):
        raise _damaged(path / MANIFEST)
    try:
        with errors_at(str(path)):
            return _read_files(path, manifest, threads), manifest["tensors"]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _damaged(path / MANIFEST) from None


def _read_files(path: Path, manifest: dict[str, Any], threads: int | None) -> Folder:
    # All files are opened before anything slow is done, so that even a stream of saves leaves time for it.
    code = _read_text(path / CODE, manifest["id"])
    graph_text = None if manifest["graph_weights"] is None else _read_text(path / GRAPH, manifest["id"])
    native = _read_native(path, manifest["native"], threads) if manifest["format"] == NATIVE_FORMAT else None
    file = WeightsFile(path / WEIGHTS)
    tensors = {
        key: file.get(key, numpy_dtype(entry["dtype"]), tuple(entry["shape"]))
        for key, entry in manifest["tensors"].items()
    }
    inputs = tuple(
        Input(
            x["name"],
            numpy_dtype(x["dtype"]),
            None if x["shape"] is None else tuple(x["shape"]),
            tensors[x["default"]] if x["default"] else None,
            Container(x.get("container", 0)),
        )
        for x in manifest["inputs"]
    )
    graph = None
    if graph_text is not None:
        graph = StoredModule(graph_text, {key: tensors[key] for key in manifest["graph_weights"]})
    return Folder(
        Signature(inputs, tuple(manifest["outputs"])),
        _load_code(code, path / CODE, native, threads),
        [tensors[key] for key in manifest["weights"]],
        tuple(manifest["places"]),
        manifest["inference"],
        graph,
        tensors,
    )


def _read_text(path: Path, id: str) -> str:
    """Without its last line, which is a comment that ends in the model's `id`."""
    with errors_at(str(path)):
        text, _, last_line = decode_text(read_bytes(path)).rstrip().rpartition("\n")
        if not last_line.endswith(id):
            raise NetwrightError("the file is cut off, or belongs to another model")
    return text + "\n"


def _read_native(path: Path, digest: str, threads: int | None) -> NativeCode:
    with errors_at(str(path / LOADER)):
        loader, data = decode_text(read_bytes(path / LOADER)), read_bytes(path / MACHINE_CODE)
    check_digest(loader, data, digest, str(path / MACHINE_CODE))
    return NativeCode(loader, data, threads)


def _load_code(text: str, path: Path, native: NativeCode | None, threads: int | None) -> Program:
    try:
        return Program(text, str(path.absolute()), native, threads)
    except Exception as error:  # The code may have been edited, or may import what is not installed.
        raise NetwrightError(f"the code does not load: {type(error).__name__}: {error}", str(path)) from error


def _damaged(path: Path) -> NetwrightError:
    return NetwrightError("the file is damaged, or is not one of Netwright's", str(path))
