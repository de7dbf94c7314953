"""Sweeps over the regions of an op."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import UnrealizedConversionCastOp
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.autodiff.backward import SWEEP, Backward, Cotangent, captures
from netwright.autodiff.cotangents import is_tensor, spelled_for
from netwright.autodiff.deferred import Deferred
from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.effects import is_pure
from netwright.ir.op import require
from netwright.ir.semantics import defined_sizes, needed_sizes
from netwright.ir.sizes import Shape, always_at_least, symbol, symbols_in
from netwright.ir.specialize import specialize_op
from netwright.ir.traits import Repeats
from netwright.ir.types import is_own_type, symbols_of


def terminator(block: Block) -> Operation:
    assert block.last_op is not None
    return block.last_op


def _sizes_defined_in(*blocks: Block) -> set[str]:
    return set[str]().union(*(defined_sizes(op) for block in blocks for op in block.walk()))


class RegionSweep(Backward):
    """Builds the block for a region of the backward op. The forward block runs once, and saves what this one reads."""

    def __init__(self, outer: Backward, op: Operation, block: Block, arguments: Iterable[SSAValue] = ()) -> None:
        self.captured = [x for x in captures(op) if x in outer.varied]
        super().__init__(block, [*arguments, *self.captured], outer, Block([nn.YieldOp()]))
        self.may_defer = set(self.captured) if op.has_trait(Repeats) else outer.may_defer.intersection(self.captured)
        self.own_sizes = set(defined_sizes(op)) if op.has_trait(Repeats) else set()
        self.shares: list[tuple[SSAValue, Deferred]] = []
        """The deferred shares whose parts can leave the region."""
        outer.entered.add(op)

    def is_fixed(self, shape: Shape) -> bool:
        """Whether it is known outside, and is a valid shape even if the region does not run."""
        if all(isinstance(size, int) for size in shape):
            return True
        inner = self.own_sizes | _sizes_defined_in(self.block, self.target)
        return all(inner.isdisjoint(symbols_in(size)) and always_at_least(size, 0) for size in shape)

    def sweep(self, seeds: Iterable[tuple[SSAValue, Term]]) -> None:
        # Nothing may need a result of this trip, and its gradient is then zero.
        self.run(list(self.block.ops)[:-1], [(y, Cotangent(spelled_for(y, dy), has_holes=True)) for y, dy in seeds])
        self.may_defer = set()
        for x, shares in self.deferred.items():
            for share in shares:
                if all(self.is_fixed(part.shape) for part in share.parts):
                    self.shares.append((x, share))
                else:
                    self.add(x, share)

    def parts(self) -> list[Term]:
        return [part for _, share in self.shares for part in share.parts]

    def hand_out(self, outer: Backward, parts: Iterable[Term]) -> None:
        """`parts` are the results that those of this region have become."""
        rest = iter(parts)
        for x, share in self.shares:
            outer.add(x, replace(share, parts=[next(rest) for _ in share.parts]))

    def end_with(self, *values: Term) -> None:
        self.insert(values)
        terminator(self.target).operands = [*terminator(self.target).operands, *(x.value for x in values)]

    def cut_off(self) -> "Residuals":
        """To be called when the target is complete."""
        self.tidy()
        return Residuals(self)


class Residuals:
    """What a backward block reads of its forward block. `values` has it all as tensors, the sizes first.

    What follows from the sizes and from values outside is computed again, and not saved.
    """

    def __init__(self, sweep: RegionSweep) -> None:
        self._sweep, block = sweep, sweep.block
        inner, repeatable = set[SSAValue](block.args), set[Operation]()
        for op in block.ops:
            if inner.isdisjoint(op.operands) and is_pure(op) and not op.regions and not defined_sizes(op):
                repeatable.add(op)
            else:
                inner.update(op.results)
        read = {x for op in sweep.target.walk() for x in op.operands}
        self._repeated: list[Operation] = []
        for op in reversed(block.ops):
            if op in repeatable and not read.isdisjoint(op.results):
                self._repeated.insert(0, op)
                read.update(op.operands)
        self._saved = [
            x for x in [*block.args, *(y for op in block.ops for y in op.results)] if x in read and x in inner
        ]
        for x in self._saved:
            require(
                is_tensor(x) or is_own_type(x.type), f"a gradient needs a {x.type} from a region, and none is saved"
            )
        self.values = [sweep.as_tensor(x) for x in self._saved]
        ops = [*sweep.target.walk(), *self._repeated]
        types = [*(x.value.type for x in self.values), *(type for op in ops for type in op.result_types)]
        used = symbols_of(types).union(*map(needed_sizes, ops))
        self._names = sorted(used & (sweep.own_sizes | _sizes_defined_in(block)))
        if self._names:
            self.values.insert(0, Term(nn.SizesOp(values=list(map(symbol, self._names)))))

    def restore(self, values: Sequence[Term]) -> None:
        """Start the backward block by reading the residuals from these, in the forward block's names of sizes."""
        sweep, start = self._sweep, Block([nn.YieldOp()])
        if self._names:
            sizes, *values = values
            sweep.insert(nn.ReadSizesOp(sizes, sizes=list(map(symbol, self._names))), start)
        copies: dict[SSAValue, SSAValue] = {}
        for x, value in zip(self._saved, values, strict=True):
            copy = value if is_tensor(x) else UnrealizedConversionCastOp.get([value.value], [x.type])
            copies[x] = sweep.emit(copy, start).value
        for op in self._repeated:
            sweep.insert(op.clone(copies), start)
        for op in sweep.target.walk():
            op.operands = [copies.get(x, x) for x in op.operands]
        ops = [start.detach_op(op) for op in list(start.ops)[:-1]]
        sweep.target.insert_ops_before(ops, next(iter(sweep.target.ops)))

    def rename_sizes(self, backward: Operation) -> None:
        """Each name is defined only once."""
        if self._names:
            specialize_op(backward, {name: self._sweep.new_size() for name in self._names})


def pullback(region: Region, *arguments: Term) -> tuple[list[Term], Callable[..., list[Term]]]:
    """For the gradient rule of an op with regions: run `region`, which must have no effects, again on `arguments`.

    Gives what it yields, and a function from the gradients of that, or None, to those of `arguments`. Call it at most
    once. It also takes care of the values that the region reads from outside.
    """
    outer, op = SWEEP.get(), region.parent_op()
    assert op is not None
    require(all(map(is_pure, list(region.ops)[:-1])), f"the gradient of '{op.name}' would repeat its region's effects")
    captured, copy = [x for x in captures(op) if x in outer.varied], op.clone()
    specialize_op(copy, {name: outer.new_size() for name in sorted(_sizes_defined_in(region.block))})
    block = copy.regions[op.regions.index(region)].block
    starts = [
        outer.emit(x.cast(own.dtype).reshape(*own.shape).apply(nn.BroadcastOp, shape=own.shape)).value
        for x, own in zip(arguments, map(Term, block.args), strict=True)
    ]
    for argument, start in zip(block.args, starts):
        argument.replace_all_uses_with(start)
    ops, results = [block.detach_op(each) for each in list(block.ops)[:-1]], list(terminator(block).operands)
    outer.target.insert_ops_before(ops, terminator(outer.target))
    copy.drop_all_references()

    def back(*dys: Term | None) -> list[Term]:
        sweep = Backward(outer.target, [*starts, *captured], outer)
        sweep.run(ops, [(y, Cotangent(dy, True)) for y, dy in zip(results, dys, strict=True) if dy is not None])
        for x in filter(sweep.cotangents.get, captured):
            outer.add(x, sweep.cotangents[x])
        outer.entered.add(op)
        return list(map(sweep.total, starts))

    return [Term(y).widened() for y in results], back
