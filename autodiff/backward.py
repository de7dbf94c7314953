"""The sweep from the outputs back to the variables. Gradients of narrow floats are carried in f32."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import count

from xdsl.dialects.builtin import UnknownLoc, UnrealizedConversionCastOp
from xdsl.ir import Block, Operation, SSAValue

from netwright.autodiff.cotangents import added, cotangent_spec, has_cotangent, is_sequence, is_tensor
from netwright.autodiff.deferred import Deferred, deferred_share
from netwright.autodiff.gradient import gradient
from netwright.autodiff.inner_values import in_wide_floats, open_up, yield_what_is_read_outside
from netwright.dialects import ctrl, nn
from netwright.dialects.nn.terms import Term
from netwright.ir.locations import errors_in
from netwright.ir.op import Value, detached_ops, require
from netwright.ir.own_types import TYPE_CONVERSIONS, held_as
from netwright.ir.semantics import defined_sizes
from netwright.ir.sizes import Size, symbol, symbols_in
from netwright.ir.traits import Chooses
from netwright.ir.types import is_own_type, spec_of, symbols_of
from netwright.ir.values import as_value
from netwright.rewrite.patterns import Decline
from netwright.runtime.arrays import is_integer
from netwright.support.errors import NetwrightError

_LINEAR = (nn.AddOp, nn.SubOp, nn.NegOp, nn.CastOp)

SWEEP: ContextVar[Backward] = ContextVar("sweep")
"""The one whose rule is running."""


@dataclass(frozen=True)
class Cotangent:
    term: Term
    has_holes: bool = False
    """Whether it is zero where a choice left elements out. Those must stay zero, even times an infinite slope."""


def _without_unused(op: Operation, dy: Term, dx: Term) -> Term:
    """0 in the place of the NaN that 0 * inf gives. Any other zero keeps its formula, for a second derivative."""
    if isinstance(op, nn.SoftmaxOp):
        dy = abs(dy).sum([op.axis])
    elif not isinstance(op, nn.ElementwiseOp) or op.has_trait(Chooses) or isinstance(op, _LINEAR):
        return dx
    return dx.where((dx == dx) | (dy != 0), 0)


def mark_varied(ops: Iterable[Operation], varied: set[SSAValue]) -> Iterator[Operation]:
    """Add to `varied` the results that depend on it, and give their ops."""
    for op in ops:
        if isinstance(op, ctrl.NodeOp):
            yield from mark_varied(list(op.body.ops)[:-1], varied)
            varied.update(new for new, old in zip(op.values, op.yielded.operands) if old in varied)
            yield op
        elif sources := varied.intersection(ctrl.data_inputs(op) if op.regions else op.operands):
            # Rounding to an integer ends the dependence, but taking the bits of a float does not.
            keeps_bits = any(isinstance(x, nn.BitcastOp) for x in op.walk()) or not all(map(has_cotangent, sources))
            for y in op.results:
                is_plain = is_tensor(y) or is_sequence(y)
                if not is_plain or has_cotangent(y) or (keeps_bits and is_integer(spec_of(y).dtype)):
                    varied.add(y)
            yield op


def captures(op: Operation) -> list[SSAValue]:
    """The values from outside that the regions of `op` read."""
    inner = dict.fromkeys(x for region in op.regions for each in region.walk() for x in each.operands)
    return [x for x in ctrl.data_inputs(op) if x in inner] if inner else []


class Backward:
    """The sweep over one block of the forward pass. It adds its ops to `target`, which by default is that block."""

    def __init__(
        self, block: Block, variables: Iterable[SSAValue], outer: Backward | None = None, target: Block | None = None
    ) -> None:
        self.block, self.target, self.varied = block, target or block, set(variables)
        self.is_ordered = any(isinstance(op, ctrl.NodeOp) for op in block.walk())
        self.cotangents: dict[SSAValue, Cotangent] = {}
        self.may_defer: set[SSAValue] = set()
        """The values from outside a loop that is around this block."""
        self.deferred: dict[SSAValue, list[Deferred]] = defaultdict(list)
        self.entered: set[Operation] = set()
        """The ops whose rules have swept their regions."""
        self.source: Operation | None = outer.source if outer else block.last_op
        self._tape: list[Operation] = []
        self._unused_sizes: Iterator[Size] = outer._unused_sizes if outer else _sizes_unused_in(block)

    def gradients(self, variables: Sequence[SSAValue], seeds: Sequence[tuple[SSAValue, Term]]) -> list[SSAValue]:
        """Those of the variables, from those of some outputs."""
        checked = [(y, dy.with_shape(*self.as_tensor(y).shape)) for y, dy in seeds]
        self.run(list(self.block.ops)[:-1], [(y, Cotangent(dy.widened())) for y, dy in checked])
        results = [self.emit(self.total(x).cast(held_as(x.type).dtype)).value for x in variables]
        self.tidy()
        return results

    def run(self, ops: Iterable[Operation], seeds: Iterable[tuple[SSAValue, Cotangent]]) -> None:
        self._tape += mark_varied(ops, self.varied)
        for output, seed in seeds:
            self.add(output, seed)
        with self._running():
            while self._tape:
                self.source = self._tape.pop()
                with errors_in(self.source):
                    self._step(self.source)

    @contextmanager
    def _running(self) -> Iterator[None]:
        source, token = self.source, SWEEP.set(self)
        try:
            yield
        finally:
            self.source = source
            SWEEP.reset(token)

    def add(self, x: SSAValue, share: Cotangent | Deferred) -> None:
        if x not in self.varied:
            return
        if isinstance(share, Cotangent):
            before = self.cotangents.get(x)
            total = self.emit(added(x, before.term if before else None, share.term))
            self.cotangents[x] = Cotangent(total, share.has_holes and (before is None or before.has_holes))
        elif x in self.may_defer:
            # A part may be a result of an op that the sweep will replace, and only its uses follow that.
            parts = [self.emit(part.apply(nn.BroadcastOp, shape=part.shape)) for part in share.parts]
            self.deferred[x].append(replace(share, parts=parts))
        else:
            with self._running():
                self.add(x, Cotangent(share.finish(*share.parts), has_holes=True))

    def total(self, x: SSAValue) -> Term:
        return self.cotangents[x].term if x in self.cotangents else self.zeros(x)

    def zeros(self, x: SSAValue) -> Term:
        return Term.of(0, cotangent_spec(x).dtype).broadcast(*((0, 0) if is_sequence(x) else self.as_tensor(x).shape))

    def as_tensor(self, x: SSAValue) -> Term:
        """The tensor that holds a value of an own type."""
        if is_tensor(x):
            return Term(x)
        spec, known = held_as(x.type), symbols_of([x.type])
        spec = spec.with_shape(size if symbols_in(size) <= known else self.new_size() for size in spec.shape)
        return self.emit(UnrealizedConversionCastOp.get([x], [spec.type]), self.block)

    def new_size(self) -> Size:
        return next(self._unused_sizes)

    def size_of(self, scalar: Value, block: Block | None = None) -> Size:
        size = self.new_size()
        self.insert(nn.ReadSizesOp(scalar, sizes=[size]), block)
        return size

    def emit(self, value: Value, block: Block | None = None) -> Term:
        self.insert([value], block)
        return Term(as_value(value))

    def insert(self, values: Value | Sequence[Value], block: Block | None = None) -> None:
        """Put the new ops that `values` need before the terminator of `block`, by default of the target."""
        block = block or self.target
        assert block.last_op is not None and self.source is not None
        for op in detached_ops(values):
            for each in op.walk():
                each.location = self.source.location if isinstance(each.location, UnknownLoc) else each.location
            block.insert_op_before(op, block.last_op)

    def tidy(self) -> None:
        """Rules build gradients that nothing wants, and those would still count as users."""
        ops = list(self.block.walk(region_first=True))
        values = [*self.block.args, *(result for op in ops for result in op.results)]
        values += [x for op in ops for region in op.regions for block in region.blocks for x in block.args]
        for op in {use.operation for value in values for use in value.uses if use.operation.parent is None}:
            op.drop_all_references()
        for node in ops:
            if isinstance(node, ctrl.NodeOp):
                yield_what_is_read_outside(node)

    def _step(self, op: Operation) -> None:
        given = [self.cotangents.pop(result, None) for result in op.results]
        if not any(given):
            return
        if isinstance(op, ctrl.NodeOp):
            return self._hand_on(op.yielded.operands, given[1:])
        try:
            return self._apply_rule(op, given)
        except Decline as decline:
            reason = f": {decline}" if decline.args else ""
        opened = open_up(op, self.is_ordered)
        if opened is None:
            name = op.kind if isinstance(op, nn.OpaqueOp) else op.name
            raise NetwrightError(f"'{name}' has no gradient{reason}")
        self._tape += mark_varied(opened[0], self.varied)
        self._hand_on(opened[1], given)

    def _hand_on(self, values: Sequence[SSAValue], given: Sequence[Cotangent | None]) -> None:
        for value, cotangent in zip(values, given):
            if cotangent:
                self.add(value, cotangent)

    def _apply_rule(self, op: Operation, given: Sequence[Cotangent | None]) -> None:
        operands, captured = list(op.operands), self.varied.intersection(captures(op))  # A rule may replace the op.
        rule = gradient.of(op)
        for x in [*operands, *captured]:
            if x in self.varied and not has_cotangent(x) and (rule or is_own_type(x.type)):
                raise Decline(_why_no_cotangent(x))
        if rule is None:
            raise Decline
        is_plain = not op.regions and all(map(is_tensor, [*operands, *op.results]))
        wide, dys = in_wide_floats(op) if is_plain else op, tuple(each.term if each else None for each in given)
        terms = (Term(x).widened() if is_tensor(x) else Term(x) for x in wide.operands)
        found = rule(wide, dys[0] if len(dys) == 1 else dys, *terms)
        dxs = [found] if isinstance(found, Term) else found
        require(len(dxs) >= len(operands), f"the rule of '{op.name}' must give a gradient or None for each operand")
        require(not captured or op in self.entered, f"the rule of '{op.name}' ignores what its regions capture")
        had_holes = any(cotangent.has_holes for cotangent in given if cotangent)
        keeps_holes = isinstance(op, nn.ElementwiseOp | nn.ReduceOp | nn.SoftmaxOp | nn.MovementOp)
        has_holes = op.has_trait(Chooses) or not is_plain or (had_holes and keeps_holes)
        for index, (x, dx) in enumerate(zip(operands, dxs)):
            if dx is None or x not in self.varied:
                continue
            if x in self.may_defer and is_plain and dys[0] is not None:
                dx = deferred_share(wide, index, dys[0]) or dx
            if isinstance(dx, Deferred):
                self.add(x, dx)
            else:
                dx = _without_unused(op, dys[0], dx) if had_holes and dys[0] is not None else dx
                self.add(x, Cotangent(dx, has_holes))


def _why_no_cotangent(x: SSAValue) -> str:
    if is_own_type(x.type) and type(x.type) not in TYPE_CONVERSIONS:
        return f"the type {x.type} needs a @type_conversion, which gives the tensor of its gradient"
    return "it reads the bits of a float" if is_tensor(x) else f"a value of type {x.type} has none"


def _sizes_unused_in(block: Block) -> Iterator[Size]:
    taken = symbols_of(block.arg_types).union(*map(defined_sizes, block.walk()))
    return (symbol(name) for number in count() if (name := f"grad{number}") not in taken)
