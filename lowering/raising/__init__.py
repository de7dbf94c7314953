"""From linalg on tensors to `nn`. Importing this package registers the rule of each op."""

from netwright.lowering.raising import nests, scalars, tensors, tm_tensor  # noqa: F401
from netwright.lowering.raising.raiser import raised_function

__all__ = ["raised_function"]
