"""How a compiled folder loads itself without Netwright. Its package carries those of these functions that it calls."""

import json
import pathlib
from typing import Any

from netwright.runtime.allocators import HeapAllocator
from netwright.runtime.arrays import Array, numpy_dtype, read_only
from netwright.runtime.folder import LOADER, MACHINE_CODE, MANIFEST, WEIGHTS, checksum
from netwright.runtime.native_code import check_digest, run_loader
from netwright.support.errors import NetwrightError, file_errors


def load_code(folder: pathlib.Path, files: list[str], id: str) -> dict[str, Any]:
    """The globals of the last of these files. Each must have the model's `id`, which is written at its end."""
    for path in map(folder.joinpath, files):
        if not path.exists() or id not in (text := path.read_text("utf-8-sig", "replace")):
            raise NetwrightError("the file is missing or cut off, or belongs to another model", str(path))
    code: dict[str, Any] = {}
    exec(compile(text, path, "exec"), code)
    return code


def load_native(folder: pathlib.Path, digest: str) -> Any:
    """What the generated code calls as `native`."""
    with file_errors(folder / LOADER, "read"):
        loader = (folder / LOADER).read_text("utf-8-sig", "replace")
    with file_errors(folder / MACHINE_CODE, "read"):
        data = (folder / MACHINE_CODE).read_bytes()
    check_digest(loader, data, digest, str(folder / MACHINE_CODE))
    return run_loader(loader)(data, None)


def load_weights(folder: pathlib.Path, manifest_checksum: str) -> tuple[Any, dict[str, Array], list[Array]]:
    """The manifest, all tensors by digest, and those that `main` takes. `verify_parities` must check their bits."""
    path = folder / MANIFEST
    try:
        if checksum(manifest := json.loads(path.read_bytes())) != manifest_checksum:
            raise ValueError
        tensors, path = {}, folder / WEIGHTS
        with file_errors(path, "read"), path.open("rb") as file:
            start = 8 + min(int.from_bytes(file.read(8), "little"), path.stat().st_size)
            header = json.loads(file.read(start - 8))
            # One block gets large pages, and so fills several times as fast. Each tensor starts on a cache line.
            free = HeapAllocator().allocate(path.stat().st_size + 64 * len(header))
            for key, entry in manifest["tensors"].items():
                if key not in header:
                    raise NetwrightError(f"it has no tensor {key!r}: it was saved with another model", str(path))
                begin, end = header[key]["data_offsets"]
                file.seek(start + begin)
                block, free = free[: end - begin], free[(end - begin + 63) // 64 * 64 :]
                if file.readinto(block.data) != end - begin:
                    raise ValueError
                tensors[key] = read_only(block.view(numpy_dtype(entry["dtype"])).reshape(entry["shape"]))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise NetwrightError("the file is cut off, or is not one of Netwright's", str(path)) from None
    return manifest, tensors, [tensors[key] for key in manifest["weights"]]
