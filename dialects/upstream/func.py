"""What we attach to the ops of xDSL's `func`."""

from xdsl.dialects import func

from netwright.dialects.upstream.checks import (
    need,
)
from netwright.ir.functions import CPU
from netwright.ir.semantics import verifier


@verifier
def _function(op: func.FuncOp) -> None:
    visibility = op.sym_visibility.data if op.sym_visibility else "public"
    need(visibility in ("public", "private", "nested"), "there is no visibility {!r}", visibility)
    if CPU in op.attributes:
        need(
            len(op.body.blocks) == 1 and not op.function_type.outputs, "a native function has one block, and no results"
        )
        names = {inner.name for inner in op.body.ops} - {"arith.constant", "func.return"}
        are_nests = {name.startswith("linalg.") for name in names}
        need(len(are_nests) < 2, "a native function that holds nests can hold only constants beside them")
