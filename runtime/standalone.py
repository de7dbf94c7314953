"""A compiled folder, run without Netwright. Each folder carries a copy of this module and of those that it imports."""

from collections.abc import Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from netwright.runtime.arrays import Array
from netwright.runtime.context import Context
from netwright.runtime.errors import memory_errors
from netwright.runtime.folder import read_folder
from netwright.runtime.program import GuardFailed
from netwright.runtime.signature import Signature


class StandaloneModel:
    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, read_folder(path, verify=False)
        self.signature: Signature = self._folder.signature
        self.context = Context()

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        arrays, sizes = self.signature.bind(inputs)
        try:
            with memory_errors():
                outputs = self._folder.program.run(arrays, self._folder.weights, self.context)
        except GuardFailed as error:
            raise error.at(sizes) from None
        return dict(zip(self.signature.outputs, outputs, strict=True))

    def verify(self) -> None:
        """Read all the weights, and raise an error if any byte of them has changed."""
        read_folder(self._path, verify=True)
