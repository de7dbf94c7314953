"""The interfaces by which an op of the last level becomes source code."""

from collections.abc import Callable
from typing import Any

from netwright.ir.interface import Interface

python_translation: Interface[Callable[..., None]] = Interface("a translation to Python", overridable=True)
"""Attach `rule(op, writer)`, which writes the op's Python.

`writer[value]` is the text of an operand, and `writer.define(result, expression)` sets a result.
"""

llvm_translation: Interface[Callable[..., Any]] = Interface("a translation to LLVM", overridable=True)
"""Attach `rule(op, builder, *operands)` to an op on scalars or vectors, so that a native function can hold it.

The builder is an `llvmlite.ir.IRBuilder`. The rule returns the op's result, or a list of its results.
"""
