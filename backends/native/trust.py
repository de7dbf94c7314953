"""Native IR that comes from outside is code: nothing checks its loads and stores."""

from xdsl.dialects.builtin import ModuleOp

from netwright.ir.functions import CPU
from netwright.ir.locations import where
from netwright.ir.op import GraphOp
from netwright.ir.placement import native_target
from netwright.runtime.errors import NetwrightError


def refuse_stored_native_code(module: ModuleOp) -> None:
    """A graph op may be placed on x86 or arm, since its code will be ours. A nest or a function may not."""
    for op in module.walk():
        if CPU in op.attributes or (native_target(op) and not isinstance(op, GraphOp)):
            raise NetwrightError(
                "this is native IR, which becomes machine code that can reach any memory. "
                'If you trust it, run it with --backend native (backend="native" in Python)',
                where(op),
            )
