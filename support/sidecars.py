"""Saving a model whose weights are in a second file beside it, so that no model ever opens with another's weights."""

import glob
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from netwright.support.links import followed
from netwright.support.outputs import move_into_place, replacing

_INTERIM = ".weights"


@dataclass(frozen=True)
class Sidecar:
    """How the models of one format refer to their weights."""

    model_suffix: str
    suffix: str
    reference: Callable[[str], bytes]
    """The bytes by which a model refers to the file of this name."""
    relinked: Callable[[bytes, str, str], bytes]
    """A model, with its references to the first name changed to the second."""

    def path_for(self, model: Path, stem: str) -> Path:
        """A place to which no other model refers, as a renamed copy of `model` would."""
        stem = os.fsencode(stem).decode(errors="replace")  # A model can name it only in UTF-8.
        paths = (model.with_name(f"{stem}{f'.{number}' * (number > 1)}{self.suffix}") for number in count(1))
        itself = {os.path.realpath(model)}
        return next(path for path in paths if not os.path.isdir(path) and self._users(path, model) <= itself)

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """As `outputs.replacing`. The block may write the weights beside the model, with the name from `path_for`."""
        model, sidecars = followed(path), []
        try:
            with replacing(path) as new:
                yield new
                sidecars = [file for file in new.parent.iterdir() if file != new]
                for weights in sidecars:
                    self._move_weights(weights, new, model)
        finally:
            for weights in sidecars:
                for interim in model.parent.glob(f"{glob.escape(weights.stem)}.{'[0-9a-f]' * 8}{_INTERIM}"):
                    with suppress(OSError):
                        if not self._users(interim, model):
                            interim.unlink()

    def _move_weights(self, new_weights: Path, new_model: Path, model: Path) -> None:
        """No system replaces two files at once. So while the old model refers to the weights' name, the new one first
        goes in with a copy of them under an interim name. The onnx package would refuse a hard link."""
        weights = model.with_name(new_weights.name)
        old = weights if weights.exists() else model
        if _contains(model, self.reference(weights.name)):
            interim = weights.with_suffix(f".{os.urandom(4).hex()}{_INTERIM}")
            copy = new_model.with_name(interim.name)
            move_into_place(shutil.copyfile(new_weights, copy), interim, old)
            copy.write_bytes(self.relinked(new_model.read_bytes(), weights.name, interim.name))
            move_into_place(copy, model, model)
        move_into_place(new_weights, weights, old)

    def _users(self, weights: Path, model: Path) -> set[str]:
        """The real paths of the models beside `weights` that refer to it, backups such as m.mlir.old among them."""
        return {
            os.path.realpath(path)
            for path in weights.parent.iterdir()
            if path.suffix.lower() == model.suffix.lower() or self.model_suffix in path.name.lower()
            if path.suffix not in (self.suffix, _INTERIM) or path == model
            if _contains(path, self.reference(weights.name))
        }


def _contains(path: Path, text: bytes) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                window = b""
                while piece := file.read(1 << 20):
                    if text in (window := window[-len(text) :] + piece):
                        return True
    return False
