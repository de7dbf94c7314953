"""What an op needs in order to be translated to source code."""

from collections.abc import Callable
from typing import Any

from netwright.ir.interface import Interface

llvm_translation: Interface[Callable[..., Any]] = Interface("a translation to LLVM", overridable=True)
"""`rule(op, builder, *operands)` gives the op's result, or a list of them, as values of `llvmlite.ir`.

The builder is an `llvmlite.ir.IRBuilder`. The op must stand in a native function.
"""
