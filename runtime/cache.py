"""Outputs that are the next run's inputs, such as a language model's keys and values."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from netwright.runtime.allocators import Allocator
from netwright.runtime.arrays import Array, Held, read_only
from netwright.runtime.input_checks import Sizes, bind_inputs, bind_shape, take_any
from netwright.runtime.signature import Input, Signature
from netwright.support.errors import NetwrightError, unknown_name

LEAST_ROOM = 64
"""A buffer that is full grows by half, and at least by so many entries."""

_Values: TypeAlias = Mapping[str, Held]
_Feeds: TypeAlias = Mapping[str, str]
_Execute: TypeAlias = Callable[[list[Held], Sizes], dict[str, Held]]


class GrowingTensor:
    """The start of a buffer that has room to spare. The kernel `lengthen` takes one in the place of an array."""

    def __init__(self, buffer: Array) -> None:
        self.buffer, self.dtype = buffer, buffer.dtype
        self.shape = self.next_shape = buffer.shape
        self.fits: Input | None = None
        """The input that it has been checked against, if no growth can change the outcome."""

    def __array__(self, *_: object, **__: object) -> Array:
        return self.buffer[*map(slice, self.shape)]

    def lengthen(self, axis: int, shape: tuple[int, ...], allocator: Allocator) -> Array:
        """What a run writes there lies past `shape`, so one that fails has changed nothing."""
        if self.buffer.shape[axis] < shape[axis]:
            room = (*shape[:axis], shape[axis] + max(shape[axis] // 2, LEAST_ROOM), *shape[axis + 1 :])
            buffer: Array = np.ndarray(room, self.dtype, allocator.allocate(int(np.prod(room)) * self.dtype.itemsize))
            buffer[*map(slice, self.shape)] = self
            self.buffer = buffer
        self.next_shape = shape
        return self.buffer


def as_plain(value: Held) -> Held:
    return read_only(np.ascontiguousarray(value)) if isinstance(value, GrowingTensor) else value


class Cache:
    """Keeps some outputs of `model.run(inputs, cache)`, and gives them to the next run as inputs.

    `feeds` maps the name of each such output to that of its input. Pass these inputs only to start a sequence.
    Nothing else can reach the kept arrays, so an output that appends to its input grows in place.
    """

    def __init__(self, feeds: Mapping[str, str]) -> None:
        if not isinstance(feeds, Mapping) or not all(isinstance(name, str) for pair in feeds.items() for name in pair):
            raise NetwrightError("a cache takes a dict from the names of outputs to the names of inputs")
        if len(set(inputs := list(feeds.values()))) != len(inputs):
            raise NetwrightError(f"two outputs feed the input {max(inputs, key=inputs.count)!r}")
        self._feeds = dict(feeds)
        self._values: dict[str, Held] = {}
        self._turn = [True]
        """A run takes this away. Unlike a lock, it can be copied and pickled."""

    def __getitem__(self, name: str) -> Held:
        """A copy of what the next run gets as the input `name`."""
        if name not in self._values:
            raise unknown_name("cached input", name, self._values)
        return deepcopy(as_plain(self._values[name]))

    def copy(self) -> "Cache":
        """A cache that goes on from the same point by itself."""
        copy = Cache(self._feeds)
        copy._values = {name: self[name] for name in self._values}
        return copy

    __copy__ = copy

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.copy())

    def _run(self, execute: _Execute, signature: Signature, inputs: _Values, growing: _Feeds) -> dict[str, Held]:
        """For `CompiledModel.run`. `growing` has the feeds for which `execute` takes a `GrowingTensor`."""
        try:
            self._turn.pop()
        except IndexError:
            raise NetwrightError("another run is using this cache; give each sequence its own") from None
        try:
            outputs = execute(*self._bind(signature, inputs, growing))
            self._keep(outputs, growing)
            return outputs
        finally:
            self._turn.append(True)

    def _bind(self, signature: Signature, inputs: _Values, growing: _Feeds) -> tuple[list[Held], Sizes]:
        if not self._feeds.keys() <= set(signature.outputs):
            raise unknown_name("output", min(self._feeds.keys() - signature.outputs), signature.outputs)
        if not self._values:
            for name in set(self._feeds.values()) - {input.name for input in signature.inputs}:
                raise unknown_name("input", name, (input.name for input in signature.inputs))
        if not self._feeds.items() <= growing.items():
            for name in (name for output, name in self._feeds.items() if growing.get(output) != name):
                if name in self._values:
                    self._values[name] = as_plain(self._values[name])
        values = {**self._values, **inputs} if isinstance(inputs, Mapping) else inputs
        return bind_inputs(signature.inputs, values, partial(_take, signature))

    def _keep(self, outputs: dict[str, Held], growing: _Feeds) -> None:
        values = {}
        for output, name in self._feeds.items():
            old, new = self._values.get(name), outputs.pop(output)
            if type(old) is GrowingTensor and new is old.buffer:
                old.shape, values[name] = old.next_shape, old
            else:
                values[name] = GrowingTensor(new) if growing.get(output) == name else new
        self._values = values


def _take(signature: Signature, input: Input, value: Held, sizes: Sizes) -> Held:
    if type(value) is not GrowingTensor or (value.fits is not input and value.dtype != input.dtype):
        return take_any(input, as_plain(value), sizes)
    if value.fits is not input:
        bind_shape(input, value.shape, sizes)
        value.fits = input if signature.shared_symbols.isdisjoint(input.sizes or ()) else None
    return value
