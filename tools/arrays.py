"""Arrays in .npy and .npz files."""

import math
import zipfile
from collections.abc import Mapping
from io import BytesIO
from itertools import count, takewhile
from pathlib import Path
from typing import IO

import numpy as np

from netwright.runtime.arrays import Array, Held, is_numpy_type
from netwright.support.errors import NetwrightError, errors_at, memory_errors, unknown_name
from netwright.support.inputs import check_not_a_pointer, note_read, reading
from netwright.support.outputs import replacing


def flattened(values: Mapping[str, Held]) -> dict[str, Array]:
    """The tensors of a sequence are called `name[0]`, `name[1]` and so on. An empty optional has none."""
    arrays: dict[str, Array] = {}
    for name, value in values.items():
        items = {f"{name}[{index}]": x for index, x in enumerate(value)} if isinstance(value, list) else {name: value}
        for key in items.keys() & arrays.keys():
            raise NetwrightError(f"two arrays would be called {key!r}")
        arrays |= {key: x for key, x in items.items() if x is not None}
    return arrays


def read_array(path: Path, name: str) -> Held:
    """The array of a .npy file, or from a .npz file the array or the sequence called `name`, or the only array."""
    with reading(path) as opened, errors_at(str(path)), memory_errors():
        file: IO[bytes] = opened
        if not opened.seekable():
            note_read(path, data := opened.read())
            file = BytesIO(data)
        check_not_a_pointer(start := file.read(64), str(path))
        try:
            if not start.startswith(b"PK"):
                return _read_npy(file, file.seek(0, 2))
            with zipfile.ZipFile(file) as archive:
                members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
                items = [*takewhile(members.__contains__, (f"{name}[{index}]" for index in count()))]
                if items and name not in members:
                    return [_read_member(archive, members[item]) for item in items]
                if name not in members and len(members) != 1:
                    raise unknown_name("array", name, members)
                return _read_member(archive, members.get(name) or next(iter(members.values())))
        except (NetwrightError, MemoryError):
            raise
        except Exception:  # A damaged file can fail in NumPy, zipfile, zlib or Python's tokenizer.
            raise NetwrightError("the file is cut off, or is not a .npy or .npz file of numbers") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with archive.open(member) as file:
        return _read_npy(file, member.file_size)


def _read_npy(file: IO[bytes], size: int) -> Array:
    """NumPy would allocate whatever the header states, before it finds that the data is not there."""
    npy = np.lib.format
    file.seek(0)
    shape, _, dtype = (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)
    if math.prod(shape) * dtype.itemsize > size:
        raise ValueError("the data is cut off")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _storable(array: Array) -> Array:
    """The format has no names for the types of ml_dtypes, so it holds their bytes."""
    return array if is_numpy_type(array.dtype) else array.view(f"V{array.itemsize}")


def check_can_hold(path: Path, names: list[str]) -> None:
    if path.suffix.lower() == ".npy" and len(names) != 1:
        raise NetwrightError(f"a .npy file holds one array, and there are {len(names)}; write a .npz file", str(path))
    for name in names:
        if "\0" in name:
            raise NetwrightError(f"a .npz file cannot hold the name {name!r}", str(path))


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """As .npz, unless the suffix is .npy."""
    check_can_hold(path, list(arrays))
    with replacing(path) as new, new.open("wb") as file:
        if path.suffix.lower() == ".npy":
            return np.save(file, _storable(next(iter(arrays.values()))), allow_pickle=False)
        # np.savez takes names as keywords, and so cannot save an output called "file".
        with zipfile.ZipFile(file, "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, _storable(array), allow_pickle=False)
