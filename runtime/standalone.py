"""A compiled folder, run without Netwright. Each folder carries a copy of this module and of those that it imports."""

from collections.abc import Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from netwright.runtime.arrays import Array
from netwright.runtime.context import Context
from netwright.runtime.folder import WEIGHTS, read_folder
from netwright.runtime.program import GuardFailed
from netwright.runtime.signature import Signature
from netwright.runtime.weights import verify_weights
from netwright.support.errors import memory_errors
from netwright.support.locks import delaying_forks


class StandaloneModel:
    def __init__(self, path: Path) -> None:
        with memory_errors():
            self._path, self._folder = path, read_folder(path)
        self._is_verified = False
        self.signature: Signature = self._folder.signature
        self.context = Context()

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        if not self._is_verified:
            self.verify()
        arrays, sizes = self.signature.bind(inputs)
        try:
            with delaying_forks(), memory_errors():
                outputs = self._folder.program.run(arrays, self._folder.weights, self.context)
        except GuardFailed as error:
            raise error.at(sizes) from None
        return dict(zip(self.signature.outputs, outputs, strict=True))

    def verify(self) -> None:
        """Raise an error if any byte of the weights is not as it was saved. The first run does so too."""
        verify_weights(self._folder.tensors, self._path / WEIGHTS)
        self._is_verified = True
