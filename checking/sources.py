"""The check of a model file against another, where either may be more than one graph of `nn` can hold."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import TYPE_CHECKING, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from netwright.checking.baseline import SIZES, Baseline, NothingCompared, summary
from netwright.checking.differences import Tolerances
from netwright.checking.programs import CheckedProgram
from netwright.dialects.nn.opaque import is_left_to_the_run
from netwright.ir.functions import entry_function, signature_of
from netwright.runtime.arrays import OBJECT, Array
from netwright.runtime.samples import converted, fixed_symbols
from netwright.runtime.signature import Signature
from netwright.support.errors import NetwrightError

if TYPE_CHECKING:
    from netwright.formats.onnx.importer.guessed_types import Guess
    from netwright.formats.onnx.importer.model import OnnxModel

Source: TypeAlias = "ModuleOp | OnnxModel"

_MANY_ELEMENTS = 50_000
_RANKS = (2, 3, 1, 4, 0, 5)
_MOST_MIXED_RANKS = 30


class WrongInputs(NetwrightError):
    """The arrays or sizes that were given do not fit the model's inputs."""


@dataclass(frozen=True)
class _Reading:
    """One way to make a program of a model. Both models are read in the same way."""

    ranks: Mapping[str, int] = field(default_factory=dict)
    """Of the inputs that state none."""
    guess: "Guess | None" = None
    is_outline: bool = False
    """Whether the nodes that one import cannot open get stand-ins too, instead of running in stages."""

    def program(self, source: Source) -> CheckedProgram:
        if isinstance(source, ModuleOp):
            if self.is_outline or not is_left_to_the_run(source):
                return CheckedProgram(source, stands_in=True)
            from netwright.compiler.staged_model import onnx_form

            source = onnx_form(source)
        from netwright.checking.staged_programs import StagedProgram
        from netwright.formats.onnx.importer.known_values import NeedsBinding
        from netwright.formats.onnx.importer.model import Bindings

        shapes = {name: tuple(f"{name}_{axis}" for axis in range(rank)) for name, rank in self.ranks.items()}
        source = replace(source, guess=self.guess)
        try:
            return CheckedProgram(
                source.to_module(Bindings(shapes=shapes, is_to_run=not self.is_outline)), stands_in=True
            )
        except NeedsBinding as need:
            return StagedProgram(source, need, source.to_module(Bindings(shapes=shapes, is_to_run=False)))


def _readings(source: Source, guesses: bool) -> Iterator[_Reading]:
    """From the one that shows the most."""
    if isinstance(source, ModuleOp):
        yield from [_Reading(), _Reading(is_outline=True)][: 1 + is_left_to_the_run(source)]
        return
    from netwright.formats.onnx.importer.guessed_types import GUESSES

    if guesses:
        yield from (_Reading(guess=guess) for guess in GUESSES)
    yield _Reading()
    if is_left_to_the_run(source.to_module()):
        yield _Reading(is_outline=True)


def _sizes_to_try(signature: Signature) -> Sequence[int]:
    """Fewer and smaller ones for a model that takes much data at any size, such as a batch of images."""
    shapes = (input.shape or () for input in signature.inputs if input.default is None)
    elements = sum(math.prod(size for size in shape if isinstance(size, int)) for shape in shapes)
    return SIZES if elements < _MANY_ELEMENTS else SIZES[:2]


class SourceBaseline:
    """Like `Baseline`. `read` gives the model again, so that it need not be held.

    The nodes after a result of unknown type are compared as they are written. Where they have to change, as for
    another opset, it `guesses` that type first, and runs them."""

    def __init__(
        self,
        source: Source,
        read: Callable[[], Source],
        inputs: Mapping[str, Array],
        dims: Mapping[str, int],
        seed: int = 0,
        tolerances: Tolerances | None = None,
        guesses: bool = False,
    ) -> None:
        signature = signature_of(entry_function(source)) if isinstance(source, ModuleOp) else source.signature()
        try:
            fixed_symbols(signature, given := converted(signature, inputs), dims)
        except NetwrightError as error:
            raise WrongInputs(error.message, error.where) from None
        self._cases: list[tuple[_Reading, Baseline]] = []
        refusals: list[NetwrightError] = []

        def add(reading: _Reading) -> None:
            try:
                baseline = Baseline(
                    reading.program(source),
                    given,
                    dims=dims,
                    sizes=_sizes_to_try(signature),
                    seed=seed,
                    tolerances=tolerances,
                    reload=lambda: reading.program(read()),
                    stands_in=True,
                )
            except NetwrightError as error:
                refusals.append(NothingCompared(error.message, error.where))  # Its traceback holds the model.
            else:
                self._cases.append((reading, baseline))

        tensors = (x for x in signature.inputs if not x.container and x.dtype != OBJECT)
        unranked = [input.name for input in tensors if input.shape is None]
        known = {name: given[name].ndim for name in unranked if name in given}
        free = [name for name in unranked if name not in given]
        for reading in _readings(source, guesses):
            for rank in _RANKS[: None if free else 1]:
                add(replace(reading, ranks=known | dict.fromkeys(free, rank)))
            mixed = (ranks for ranks in product(_RANKS[:-1], repeat=len(free)) if len(set(ranks)) > 1)
            for ranks in islice(mixed, _MOST_MIXED_RANKS):
                if not self._cases:
                    add(replace(reading, ranks=known | dict(zip(free, ranks))))
            if self._cases:
                return
        raise refusals[-1] if guesses else refusals[0]

    def check(self, changed: Source) -> str:
        """What the check has shown, unless it raises ResultsDiffer."""
        for reading, baseline in self._cases:
            baseline.check(reading.program(changed))
        return summary([baseline for _, baseline in self._cases])
