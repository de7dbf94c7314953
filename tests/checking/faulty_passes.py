"""Passes that are wrong on purpose, for `--load`. With MENDED in the environment, they do nothing."""

import os
from dataclasses import dataclass

from xdsl.dialects import arith, memref
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern, op_type_rewrite_pattern

from netwright.dialects import nn
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.patterns import constant, ensure, pattern, producer


@dataclass(frozen=True)
class Faulty(PatternPass):
    def patterns(self):
        return [] if "MENDED" in os.environ else self.faulty()


@pattern
def double_negation(outer: nn.NegOp):
    return producer(outer.x, nn.NegOp).x


@pattern
def negation_enters_a_difference(neg: nn.NegOp):
    difference = producer(neg.x, nn.SubOp)
    return nn.SubOp(nn.NegOp(difference.lhs), difference.rhs)


@dataclass(frozen=True)
class WrongSign(Faulty):
    """One right pattern, and one wrong."""

    name = "wrong-sign"

    def faulty(self):
        return [double_negation, negation_enters_a_difference]


@pattern
def gelu_is_its_approximation(gelu: nn.GeluOp):
    ensure(gelu.approximate != "tanh", "it is approximate already")
    return gelu.rebuilt(gelu.x, approximate="tanh")


@dataclass(frozen=True)
class SlightlyWrong(Faulty):
    name = "slightly-wrong"

    def faulty(self):
        return [gelu_is_its_approximation]


@pattern
def high_ceiling_is_never_reached(op: nn.MinOp):
    ensure(constant(op.rhs).min() >= 100, "the ceiling is low")
    return op.lhs


@dataclass(frozen=True)
class RarelyWrong(Faulty):
    name = "rarely-wrong"

    def faulty(self):
        return [high_ceiling_is_never_reached]


@pattern
def reads_a_third_operand(neg: nn.NegOp):
    return producer(neg.x, nn.SubOp).operands[2]


@dataclass(frozen=True)
class Crashes(Faulty):
    name = "crashes"

    def faulty(self):
        return [reads_a_third_operand]


class DifferenceIsASum(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.SubfOp, rewriter):
        rewriter.replace(op, arith.AddfOp(op.lhs, op.rhs))


@dataclass(frozen=True)
class WrongScalars(Faulty):
    """A plain xDSL pattern, for any level below `nn`."""

    name = "wrong-scalars"

    def faulty(self):
        return [DifferenceIsASum()]


@dataclass(frozen=True)
class Walking(ModulePass):
    def apply(self, ctx, module):
        for op in [] if "MENDED" in os.environ else list(module.walk()):
            self.spoil(op)


@dataclass(frozen=True)
class SwapsOperands(Walking):
    name = "swaps-operands"
    only_in_loops: bool = False

    def spoil(self, op):
        if isinstance(op, nn.SubOp) and (isinstance(op.parent_op(), nn.LoopOp) or not self.only_in_loops):
            op.operands = op.operands[::-1]


@dataclass(frozen=True)
class UsesTooEarly(Walking):
    name = "uses-too-early"

    def spoil(self, op):
        if isinstance(op, nn.NegOp) and isinstance(early := op.x.owner, nn.SubOp):
            early.detach()
            op.parent.insert_op_after(early, op)


@dataclass(frozen=True)
class SharesBuffers(Walking):
    """Gives all buffers of one type the memory of the first."""

    name = "shares-buffers"

    def spoil(self, op):
        if isinstance(op, memref.AllocOp):
            first = next(
                x for x in op.parent.ops if isinstance(x, memref.AllocOp) and x.result_types == op.result_types
            )
            op.memref.replace_all_uses_with(first.memref)
