"""What `netwright.ops` gives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from xdsl.dialects.builtin import NameLoc, StringAttr

from netwright.api.tracing import Effect, apply
from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.constants import Constant
from netwright.ir.op import GraphOp
from netwright.ir.types import dtype_named
from netwright.support.errors import unknown_name

__all__ = ["Effect", "Term", "apply", "constant"]

_OPS = {op.name.removeprefix("nn."): op for op in nn.NN.operations if issubclass(op, GraphOp)}


def constant(values: ArrayLike, dtype: DTypeLike | None = None, *, name: str = "", after: Any = ()) -> Any:
    """A copy of `values`. Python's floats become f32 unless `dtype` says otherwise. A `name` makes it a weight."""
    array = np.array(values, None if dtype is None else dtype_named(dtype))
    if dtype is None and not hasattr(values, "dtype") and array.dtype.kind == "f":
        array = array.astype(np.float32)
    traced = apply(nn.ConstantOp, data=Constant(array), after=after)
    if name:
        traced.value.owner.location = NameLoc(StringAttr(name), traced.value.owner.location)
    return traced


def __getattr__(name: str) -> Callable[..., Any]:
    if name.removesuffix("_") not in _OPS:
        raise AttributeError(unknown_name("op", name, _OPS).message)
    return partial(apply, _OPS[name.removesuffix("_")])


def __dir__() -> list[str]:
    return sorted({*__all__, *_OPS})
