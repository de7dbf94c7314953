"""Input axes of one name are nearly always equal where they meet, and code that assumes so is simpler and faster.

`floordiv(64*broadcast(seq, "seq'2"), 16*seq)` heads, for one, are then 4.
"""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp, TensorType

from netwright.dialects import nn
from netwright.dialects.nn.control import CarryingOp, yielded_specs
from netwright.ir import functions
from netwright.ir.levels import needs_lowering
from netwright.ir.sizes import Size, SizeExpr, substitute, symbol, symbol_name, symbols_in
from netwright.ir.specialize import assume_equal_sizes, specialize
from netwright.ir.types import spec_of
from netwright.runtime.signature import declared_name
from netwright.support.errors import NetwrightError


def _meetings(size: Size) -> Iterator[set[str]]:
    """Sizes that are only added or multiplied, as by a concat, may well differ."""
    for monomial in size.terms if isinstance(size, SizeExpr) else ():
        for factor in monomial:
            if factor.name in ("broadcast", "floordiv"):
                yield set[str]().union(*map(symbols_in, factor.args))


def _first_trip(loop: CarryingOp) -> tuple[dict[str, Size], list[Size]]:
    """What the sizes that vary in `loop` are at its start, and what they are after one trip."""
    skipped, starts, ends = isinstance(loop, nn.WhileOp), {}, []
    for own, first, then in zip(loop.body.block.args, loop.operands[skipped:], yielded_specs(loop.body)[skipped:]):
        for size, start, end in zip(spec_of(own).shape, spec_of(first).shape, then.shape):
            if size in loop.new_sizes:
                starts[str(symbol_name(size))] = start
                ends.append(end)
    return starts, [substitute(end, starts) for end in ends]


def _loops(module: ModuleOp) -> list[CarryingOp]:
    return [op for op in functions.entry_function(module).walk() if isinstance(op, CarryingOp) and op.new_sizes]


def _settle_loops(module: ModuleOp) -> None:
    """A carried size that one trip leaves as it is never changes."""
    settled: dict[str, Size] = {}
    for loop in _loops(module):
        starts, ends = _first_trip(loop)
        if list(starts.values()) == ends and len(ends) == len(loop.new_sizes):
            settled |= {name: substitute(size, settled) for name, size in starts.items()}
            del loop.properties["new_sizes"]
    if settled:
        specialize(functions.entry_function(module), settled)


def _representatives(module: ModuleOp) -> dict[str, Size]:
    types = (type for op in module.walk() for type in op.result_types if isinstance(type, TensorType))
    groups: dict[str, set[str]] = {}
    sizes = {size for type in types for size in spec_of(type).shape}
    sizes.update(size for loop in _loops(module) for size in _first_trip(loop)[1])
    for names in (names for size in sizes for names in _meetings(size)):
        for declared in set(map(declared_name, names)):
            group = set[str]().union(*(groups.get(x, {x}) for x in names if declared_name(x) == declared))
            groups |= dict.fromkeys(group, group)
    return {name: symbol(min(group)) for name, group in groups.items() if name != min(group)}


def with_shared_sizes(module: ModuleOp) -> ModuleOp:
    if not needs_lowering(functions.entry_function(module)) or not (
        (equal := _representatives(module)) or _loops(module)
    ):
        return module
    try:
        assume_equal_sizes(functions.entry_function(merged := module.clone()), equal)
        _settle_loops(merged)
    except NetwrightError:
        return module
    return merged
