"""xDSL's interpreter of PDL patterns, under our driver so that locations survive and `--verify-numerics` names them."""

from pathlib import Path

from xdsl.context import Context
from xdsl.dialects import pdl
from xdsl.dialects.builtin import ModuleOp
from xdsl.interpreters.pdl import PDLRewritePattern
from xdsl.passes import ModulePass

from netwright.ir.locations import where
from netwright.ir.verify import verify
from netwright.rewrite.driver import apply_patterns
from netwright.rewrite.pass_registry import define_pass
from netwright.support.errors import NetwrightError
from netwright.support.inputs import decode_text, read_bytes
from netwright.text.parser import parse_module


class _PdlPattern(PDLRewritePattern):
    def __init__(self, definition: pdl.PatternOp, context: Context) -> None:
        rewrite = definition.body.block.last_op
        if not isinstance(rewrite, pdl.RewriteOp) or rewrite.root is None or not rewrite.body:
            raise NetwrightError("a pattern must end in a `pdl.rewrite` with a root and a body", where(definition))
        super().__init__(rewrite, context)
        self.name = definition.sym_name.data if definition.sym_name else str(where(definition))
        self.benefit = definition.benefit.value.data


@define_pass("apply-pdl")
class ApplyPdl(ModulePass):
    """Apply each `pdl.pattern`, those of the highest benefit first, until none matches."""

    pdl_file: str | None = None
    """The file that holds the patterns; by default the module itself does."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        source = op
        if self.pdl_file is not None:
            verify(source := parse_module(ctx, decode_text(read_bytes(Path(self.pdl_file))), self.pdl_file))
        patterns = [_PdlPattern(each, ctx) for each in source.walk() if isinstance(each, pdl.PatternOp)]
        apply_patterns(op, sorted(patterns, key=lambda pattern: -pattern.benefit))
