"""The check of a model file against another, where either may import only once some inputs are bound."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from netwright.checking.baseline import SIZES, Baseline, NothingCompared, ResultsDiffer
from netwright.checking.differences import Tolerances
from netwright.ir.functions import entry_function, signature_of
from netwright.runtime.arrays import Array
from netwright.runtime.errors import NetwrightError
from netwright.runtime.samples import converted, fixed_symbols, random_inputs
from netwright.runtime.signature import declared_name

if TYPE_CHECKING:
    from netwright.frontends.onnx import OnnxModel

_MANY_ELEMENTS = 50_000


class WrongInputs(NetwrightError):
    """The arrays or sizes that were given do not fit the model's inputs."""


def _imported(source: "ModuleOp | OnnxModel", inputs: Mapping[str, Array] | None) -> ModuleOp:
    """With `inputs`, for their shapes, and for the values of those that the import needs."""
    if isinstance(source, ModuleOp):
        return source
    from netwright.frontends.onnx import Bindings, NeedsBinding

    if inputs is None:
        return source.to_module()
    values: dict[str, Array] = {}
    while True:
        try:
            return source.to_module(Bindings(values, {name: array.shape for name, array in inputs.items()}))
        except NeedsBinding as need:
            if need.inputs <= values.keys():
                raise NetwrightError(need.cause, need.where) from None
            defaults = {input.name: input.default for input in source.signature().inputs if input.default is not None}
            values |= {name: {**defaults, **inputs}[name] for name in need.inputs}


def _sizes_to_try(module: ModuleOp) -> Sequence[int]:
    """Fewer and smaller ones for a model that takes much data at any size, such as a batch of images."""
    shapes = (input.shape or () for input in signature_of(entry_function(module)).inputs if input.default is None)
    elements = sum(math.prod(size for size in shape if isinstance(size, int)) for shape in shapes)
    return SIZES if elements < _MANY_ELEMENTS else SIZES[:2]


class SourceBaseline:
    """Like `Baseline`. `read` gives the model again, so that it need not be held."""

    def __init__(
        self,
        source: "ModuleOp | OnnxModel",
        read: Callable[[], "ModuleOp | OnnxModel"],
        inputs: Mapping[str, Array],
        dims: Mapping[str, int],
        seed: int = 0,
        tolerances: Tolerances | None = None,
    ) -> None:
        def baseline(module: ModuleOp, bound: dict[str, Array] | None) -> Baseline:
            given, sizes = (inputs, dims) if bound is None else (bound, {})
            choices = _sizes_to_try(module)
            return Baseline(
                module,
                given,
                dims=sizes,
                sizes=choices,
                seed=seed,
                tolerances=tolerances,
                reload=lambda: _imported(read(), bound),
                stands_in=True,
            )

        signature = signature_of(entry_function(source)) if isinstance(source, ModuleOp) else source.signature()
        try:
            given = converted(signature, inputs)
            fixed = {declared_name(name): size for name, size in fixed_symbols(signature, given, dims).items()}
        except NetwrightError as error:
            raise WrongInputs(error.message, error.where) from None
        self._cases: list[tuple[dict[str, Array] | None, Baseline]] = []
        if module := _without_bindings(source):
            self._cases.append((None, baseline(module, None)))
            return
        assert not isinstance(source, ModuleOp)
        refusal = None
        is_all_given = all(input.name in given or input.default is not None for input in signature.inputs)
        for turn, size in enumerate(SIZES[: 1 if is_all_given else None]):
            try:
                bound = given | random_inputs(
                    signature, given, dict.fromkeys(signature.size_names, size) | fixed, seed + turn
                )
                self._cases.append((bound, baseline(_imported(source, bound), bound)))
            except NetwrightError as error:
                refusal = refusal or str(error)
        if not self._cases:
            try:
                # Read as the model runs, sizes get made-up values that suit them better.
                self._cases.append((None, baseline(source.to_module(), None)))
            except NetwrightError:
                raise NothingCompared(f"nothing was compared: the model ran on none of the inputs: {refusal}") from None

    def check(self, changed: "ModuleOp | OnnxModel") -> str:
        """What the check has shown, unless it raises ResultsDiffer."""
        for bound, baseline in self._cases:
            module = _without_bindings(changed) if bound is None else _imported(changed, bound)
            if module:
                baseline.check(module)
            else:
                for sample in baseline.samples:
                    if mismatch := baseline.mismatch(_imported(changed, sample.inputs), [sample]):
                        raise ResultsDiffer(mismatch)
        if len(self._cases) == 1:
            return self._cases[0][1].summary()
        return f"the results agree on {len(self._cases)} sets of inputs"


def _without_bindings(source: "ModuleOp | OnnxModel") -> ModuleOp | None:
    if isinstance(source, ModuleOp):
        return source
    from netwright.frontends.onnx import Bindings, NeedsBinding

    try:
        return source.to_module(Bindings())
    except NeedsBinding:
        return None
