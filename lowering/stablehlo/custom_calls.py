"""The custom calls that JAX writes for a CPU, by the name of their target."""

from collections.abc import Callable
from dataclasses import replace
from inspect import signature
from typing import Any

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.lowering.stablehlo import matrices
from netwright.lowering.stablehlo.converter import HloNode, converts
from netwright.lowering.stablehlo.sorting import largest, sorted_by
from netwright.lowering.stablehlo.windows import reduce_window
from netwright.runtime.arrays import I32
from netwright.support.errors import Unsupported
from netwright.support.registry import Registry

TARGETS: Registry[str, Callable[..., Any]] = Registry("the custom call {!r}".format)


def target(*names: str) -> Callable[[Callable[..., Any]], None]:
    def add(rule: Callable[..., Any]) -> None:
        for name in names:
            TARGETS.add(name, rule, rule.__module__)

    return add


def _lapack(routine: str) -> Callable[[Callable[..., Any]], None]:
    return target(f"lapack_s{routine}_ffi", f"lapack_d{routine}_ffi")


@converts("custom_call")
def custom_call(node: HloNode, *operands: Term) -> Any:
    name = node["call_target_name"]
    if name not in TARGETS:
        raise Unsupported(f"the target @{name} is not supported")
    try:
        signature(TARGETS[name]).bind(node, *operands)
    except TypeError:
        raise Unsupported(f"@{name} is not supported with {len(operands)} operands") from None
    return TARGETS[name](node, *operands)


def _setting(node: HloNode, name: str, config: str = "mhlo.backend_config") -> Any:
    settings = node.get(config, node.get("backend_config"))
    require(isinstance(settings, dict) and name in settings, f"{config} must state {name!r}")
    return settings[name]


def _is_set(node: HloNode, name: str, letter: str) -> bool:
    return bool(_setting(node, name) == ord(letter))


target("Sharding", "LayoutConstraint", "annotate_device_placement")(lambda node, x: x)
target("mhlo.erf")(lambda node, x: x.apply(nn.ErfOp))
target("mhlo.topk")(lambda node, x: largest(x, _setting(node, "k", "mhlo.attributes")))
target("stablehlo.dynamic_top_k")(lambda node, x, k: largest(x, *node.converter.sizes(k)))


@target("shape_assertion")
def shape_assertion(node: HloNode, condition: Term, *details: Term) -> list[Term]:
    nn.AssertOp(condition, *details, message=node.get("error_message", ""))
    return []


@target("stablehlo.dynamic_reduce_window")
def dynamic_reduce_window(node: HloNode, *operands: Term) -> list[Term]:
    names = "window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding"
    computed = dict(zip(names, map(node.converter.sizes, operands[-len(names) :])))
    return reduce_window(replace(node, computed=computed), *operands[: -len(names)])


@target("ApproxTopK")
def approximate_top_k(node: HloNode, x: Term, positions: Term, *initial: Term) -> list[Term]:
    """Exact, as on XLA's CPU."""
    axis = _setting(node, "reduction_dim")
    require(axis in range(len(node.shape)), f"there is no axis {axis}")
    return sorted_by(node, [x, positions], axis, node.shape[axis])


@_lapack("potrf")
def potrf(node: HloNode, a: Term) -> list[Term]:
    """JAX only asks whether the status is 0."""
    factor = matrices.cholesky(node.converter, a, _is_set(node, "uplo", "L"))
    corner = factor.slice(-1, a.shape[-1] - 1, 1).slice(-2, a.shape[-1] - 1, 1).reshape(*a.shape[:-2])
    return [factor, (corner != corner).cast(I32)]


@_lapack("trsm")
def trsm(node: HloNode, a: Term, b: Term) -> Term:
    left, lower, unit = _is_set(node, "side", "L"), _is_set(node, "uplo", "L"), _is_set(node, "diag", "U")
    transposed = not _is_set(node, "trans_x", "N")
    return matrices.solve(node.converter, a, b, left=left, lower=lower, unit=unit, transposed=transposed)


@_lapack("getrf")
def getrf(node: HloNode, a: Term) -> list[Term]:
    """JAX only asks whether the status is negative, which means a wrong call."""
    factors, swaps = matrices.lu(node.converter, a)
    return [factors, swaps + 1, Term.of(0, I32).broadcast(*a.shape[:-2])]


_lapack("geqrf")(lambda node, a: list(matrices.qr(node.converter, a)))
_lapack("orgqr")(lambda node, packed, factors: matrices.householder_product(node.converter, packed, factors))
