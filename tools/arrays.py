"""Arrays in .npy and .npz files."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError, errors_at, unknown_name
from netwright.runtime.files import file_errors, replacing


def read_array(path: Path, name: str) -> Array:
    """The array of a .npy file, or from a .npz file the one called `name` or the only one."""
    with file_errors(path, "read"), errors_at(str(path)), path.open("rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return loaded
            if name not in loaded.files and len(loaded.files) != 1:
                raise unknown_name("array", name, loaded.files)
            array: Array = loaded[name if name in loaded.files else loaded.files[0]]
            return array
        except (NetwrightError, MemoryError):
            raise
        except Exception:  # A damaged file can fail in NumPy, zipfile, zlib or Python's tokenizer.
            raise NetwrightError("the file is cut off, or is not a .npy or .npz file of numbers") from None


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    # np.savez takes names as keywords, and so cannot save an output called "file".
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
