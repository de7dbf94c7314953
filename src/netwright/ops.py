"""The ops of `nn` as functions on terms: `ops.softmax(x, axis=-1)` builds `nn.softmax`.

Operands are positional, and attributes are keywords. A name that Python reserves ends in an underscore:
`ops.assert_`, `ops.not_`. `ops.apply(SomeOp, ...)` does the same for any op class.
"""

from netwright.api.ops import Effect, Term, apply, constant
from netwright.api.ops import __dir__ as __dir__
from netwright.api.ops import __getattr__ as __getattr__

__all__ = ["Effect", "Term", "apply", "constant"]
