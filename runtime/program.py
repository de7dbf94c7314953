"""Generated Python, loaded and ready to call."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from netwright.runtime.allocators import end_run
from netwright.runtime.arrays import Array
from netwright.runtime.context import Context
from netwright.runtime.native_code import NativeCode
from netwright.runtime.workers import use_threads
from netwright.support.errors import NetwrightError


class GuardFailed(NetwrightError):
    """The code was compiled on an assumption about sizes that these inputs break."""

    prints = 0
    """How often the run had printed by then."""

    def after(self, prints: int) -> "GuardFailed":
        self.prints = prints
        return self

    def at(self, sizes: Mapping[str, int]) -> "GuardFailed":
        return GuardFailed(self.message + (f", but the inputs have {sizes}" if sizes else ""), self.where)


@dataclass
class _Prints:
    to_skip: int = 0
    count: int = 0


_PRINTS: ContextVar[_Prints] = ContextVar("prints")


def _print(*values: object, **options: Any) -> None:
    prints = _PRINTS.get(_Prints())
    prints.count += 1
    if prints.count > prints.to_skip:
        print(*values, **options)


@lru_cache(maxsize=8)
def _code(text: str, file: str) -> CodeType:
    """A process pool unpickles the same model for each task."""
    return compile(text, file, "exec")


class Program:
    """`text` defines `main`, and `ModelError` and `SizeError` if it raises them. Compiled folders rely on that."""

    def __init__(
        self, text: str, file: str = "<netwright>", native: NativeCode | None = None, threads: int | None = None
    ) -> None:
        """`native` is what the text calls machine code through."""
        self.text, self.file, self.native, self.threads = text, file, native, threads
        self.names: dict[str, Any] = {"native": native, "print": _print}
        exec(_code(text, file), self.names)
        if "in_parts" in self.names:
            use_threads(self.names, threads)

    def __reduce__(self) -> tuple[type["Program"], tuple[object, ...]]:
        return Program, (self.text, self.file, self.native, self.threads)

    @property
    def has_guards(self) -> bool:
        return "SizeError" in self.names

    def load(self) -> None:
        """Map the machine code now, or say why this machine cannot run it."""
        if self.native:
            self.names["native"] = self.native.loaded

    def run(self, inputs: Sequence[Array], weights: Sequence[Array], context: Context, printed: int = 0) -> list[Array]:
        """The first `printed` prints are left out, since an attempt that failed a guard has made them."""
        outer = _PRINTS.set(prints := _Prints(printed))
        try:
            return call_main(self.names, inputs, weights, context)
        except self.names.get("SizeError", ()) as error:
            raise GuardFailed(*error.args).after(prints.count) from None
        finally:
            _PRINTS.reset(outer)


def call_main(code: dict[str, Any], inputs: Sequence[Array], weights: Sequence[Array], context: Context) -> list[Array]:
    """`inputs` and `weights` must be read-only, which is how an output that views one is found."""
    try:
        outputs = code["main"](*inputs, weights=weights, allocator=context.device, output_allocator=context.host)
    except code.get("SizeError", ()):
        raise
    except code.get("ModelError", ()) as error:
        raise NetwrightError(*error.args) from error.__cause__
    except (ValueError, IndexError, ZeroDivisionError) as error:  # Nothing verifies the dynamic sizes of lowered IR.
        raise NetwrightError(f"the lowered code failed: {error}") from error
    finally:
        end_run(context.device)
    return [y.copy() if isinstance(y, np.ndarray) and not y.flags.writeable else y for y in outputs]


@contextmanager
def guard_errors(code: dict[str, Any], sizes: Mapping[str, int]) -> Iterator[None]:
    """A compiled folder alone cannot compile again for other sizes."""
    try:
        yield
    except code["SizeError"] as error:
        raise GuardFailed(*error.args).at(sizes) from None
