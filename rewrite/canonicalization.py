"""What `canonicalize` does to ops of any dialect: their own patterns and folders, as xDSL declares them."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.folder import Folder
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import ConstantLike, HasCanonicalizationPatternsTrait, HasFolder

from netwright.ir.control_flow import reachable_blocks
from netwright.ir.effects import is_dead
from netwright.ir.op import GraphOp
from netwright.ir.semantics import misfolds
from netwright.rewrite.driver import pattern_name


@dataclass(frozen=True)
class Fold(RewritePattern):
    context: Context

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        Folder(self.context).replace_with_fold(op, rewriter)


class EraseDeadCode(RewritePattern):
    """An op that nothing uses, and blocks that no branch leads to."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if is_dead(op):
            rewriter.erase(op)
            return
        for region in (region for region in op.regions if region.first_block is not region.last_block):
            unreachable = set(region.blocks).difference(reachable_blocks(region))
            for inner in [inner for block in unreachable for inner in block.ops]:
                rewriter.erase(inner, safe_erase=False)
            for block in unreachable:
                region.erase_block(block)


class _UnlessMisfolded(RewritePattern):
    def __init__(self, pattern: RewritePattern) -> None:
        self.pattern, self.name = pattern, pattern_name(pattern)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not any(rule(op) for rule in misfolds.all_of(op)):
            self.pattern.match_and_rewrite(op, rewriter)


def patterns_of(context: Context, kind: type[Operation]) -> list[RewritePattern]:
    traits = kind.get_traits_of_type(HasCanonicalizationPatternsTrait)  # type: ignore[type-abstract]
    declared = [pattern for trait in traits for pattern in trait.get_patterns(kind)]
    if kind.has_trait(HasFolder, value_if_unregistered=False) and not kind.has_trait(ConstantLike):
        declared.insert(0, Fold(context))
    # A graph keeps its unused ops until `dce`, which knows what sizes they define.
    return [*([] if issubclass(kind, GraphOp) else [EraseDeadCode()]), *map(_UnlessMisfolded, declared)]
