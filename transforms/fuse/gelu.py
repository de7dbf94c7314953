"""gelu(x) = x/2 * (1 + erf(x / sqrt(2))), and its approximation x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 x^3)))."""

import math
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.transforms.driver import PatternPass
from netwright.transforms.patterns import (
    Decline,
    Pattern,
    Replacement,
    ensure,
    operand_and_other,
    pattern,
    producer,
    scalar,
)
from netwright.transforms.products import Product, as_product


def _gated(root: nn.BinaryOp, curve: type[nn.UnaryOp]) -> tuple[SSAValue, SSAValue]:
    """For root = x/2 * (1 + curve(argument)): x and the argument."""
    product = as_product(root.result)
    ensure(len(product.factors) == 2 and product.scale == 0.5, "the product is not half of two factors")
    for x, gate in (product.factors, product.factors[::-1]):
        if isinstance(gate.owner, nn.AddOp) and _has_operand_from(gate.owner, curve):
            step, one = operand_and_other(gate.owner, curve)
            ensure(scalar(one) == 1, "the gate does not add 1")
            ensure(spec_of(root) == spec_of(x), "a constant raises the rank")
            return x, producer(step, curve).x
    raise Decline(f"no factor is 1 + {curve.name}")


def _has_operand_from(op: Operation, kind: type[Operation]) -> bool:
    return any(isinstance(operand.owner, kind) for operand in op.operands)


@pattern
def erf_gate_is_gelu(root: nn.MulOp | nn.DivOp) -> Replacement:
    x, argument = _gated(root, nn.ErfOp)
    ensure(as_product(argument).is_power(x, 1, math.sqrt(0.5)), "the argument of erf is not x / sqrt(2)")
    return nn.GeluOp(x)


@pattern
def tanh_gate_is_gelu(root: nn.MulOp | nn.DivOp) -> Replacement:
    x, argument = _gated(root, nn.TanhOp)
    outer = as_product(argument)
    ensure(len(outer.factors) == 1, "the argument of tanh is not a scaled sum")
    total = producer(outer.factors[0], nn.AddOp)
    ensure(x in total.operands, "the sum does not add x")
    cubic = as_product(total.rhs if total.lhs is x else total.lhs)
    ensure(cubic.is_power(x, 3, 0.044715), "the cubic term is not 0.044715 x^3")
    ensure(Product(outer.scale, ()).is_power(x, 0, math.sqrt(2 / math.pi)), "the slope is not sqrt(2/pi)")
    return nn.GeluOp(x, approximate="tanh")


@dataclass(frozen=True)
class FuseGelu(PatternPass):
    """Recognise GELU, in its erf and tanh forms, from its pieces."""

    name = "fuse-gelu"

    def patterns(self) -> list[Pattern]:
        return [erf_gate_is_gelu, tanh_gate_is_gelu]
