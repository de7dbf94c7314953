"""The sweep from the outputs back to the variables. Gradients of narrow floats are carried in f32."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, SSAValue

from netwright.autodiff import rules  # noqa: F401 (importing them registers them)
from netwright.autodiff.gradient import gradient
from netwright.autodiff.inner_values import in_wide_floats, open_up, yield_what_is_read_outside
from netwright.autodiff.variables import holds_floats
from netwright.dialects import ctrl, nn
from netwright.dialects.nn.terms import Term
from netwright.ir.locations import errors_in
from netwright.ir.op import detached_ops, require
from netwright.ir.sizes import Shape, Size, maximum, never_equal
from netwright.ir.traits import Chooses
from netwright.ir.types import spec_of
from netwright.ir.values import as_value
from netwright.rewrite.patterns import Decline
from netwright.runtime.arrays import is_integer, widened
from netwright.support.errors import NetwrightError

_LINEAR = (nn.AddOp, nn.SubOp, nn.NegOp, nn.CastOp)


def summed_to(full: Term, shape: Shape) -> Term:
    """The gradient of a value of `shape`, from that of what it was broadcast to."""
    if full.shape == shape:
        return full
    extra = len(full.shape) - len(shape)
    require(extra >= 0, f"a gradient has the shape {list(full.shape)}, for an operand of {list(shape)}")
    split: list[Size] = list(full.shape[:extra])
    axes = list(range(extra))
    for size, own in zip(full.shape[extra:], shape):
        if own == 1 and size != 1:
            axes.append(len(split))
            split.append(size)
        elif own != size and not never_equal(own, 1):
            # Only the run shows whether this is all of the axis or one element, repeated.
            axes.append(len(split))
            split += [size // maximum(own, 1), own]
        else:
            split.append(own)
    return (full.reshape(*split).sum(axes, keep_dims=False) if axes else full).reshape(*shape)


@dataclass(frozen=True)
class _Cotangent:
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


class Backward:
    def __init__(self, block: Block, variables: Sequence[SSAValue]) -> None:
        self.block, self.variables = block, variables
        self.varied = set(variables)
        self.is_ordered = any(isinstance(op, ctrl.NodeOp) for op in block.walk())
        self.cotangents: dict[SSAValue, _Cotangent] = {}
        self.tape: list[Operation] = []

    def gradients(self, seeds: Iterable[tuple[SSAValue, Term]]) -> list[SSAValue]:
        """Those of the variables, from those of some outputs."""
        self._record(list(self.block.ops)[:-1])
        for output, seed in seeds:
            self._accumulate(output, _Cotangent(seed.widened()), None)
        while self.tape:
            with errors_in(op := self.tape.pop()):
                self._step(op)
        totals = (self.cotangents[x].term if x in self.cotangents else Term(x).zeros() for x in self.variables)
        results = [self._emit(total.cast(spec_of(x).dtype), None) for total, x in zip(totals, self.variables)]
        self._drop_unused_ops()
        for node in [op for op in self.block.walk(region_first=True) if isinstance(op, ctrl.NodeOp)]:
            yield_what_is_read_outside(node)
        return results

    def _record(self, ops: Iterable[Operation]) -> None:
        """Put on the tape those of `ops` that depend on a variable."""
        for op in ops:
            if isinstance(op, ctrl.NodeOp):
                self._record(list(op.body.ops)[:-1])
                self.varied.update(new for new, old in zip(op.values, op.yielded.operands) if old in self.varied)
                self.tape.append(op)
            elif sources := self.varied.intersection(ctrl.data_inputs(op) if op.regions else op.operands):
                # Rounding to an integer ends the dependence, but taking the bits of a float does not.
                keeps_bits = isinstance(op, nn.BitcastOp) or not all(map(holds_floats, sources))
                for y in op.results:
                    is_typed = isinstance(y.type, TensorType)
                    if not is_typed or holds_floats(y) or (keeps_bits and is_integer(spec_of(y).dtype)):
                        self.varied.add(y)
                self.tape.append(op)

    def _step(self, op: Operation) -> None:
        given = [self.cotangents.pop(result, None) for result in op.results]
        if not any(given):
            return
        if isinstance(op, ctrl.NodeOp):
            return self._hand_on(op.yielded.operands, given[1:], op)
        try:
            return self._apply_rule(op, given)
        except Decline as decline:
            reason = f": {decline}" if decline.args else ""
        opened = open_up(op, self.is_ordered)
        if opened is None:
            name = op.kind if isinstance(op, nn.OpaqueOp) else op.name
            raise NetwrightError(f"'{name}' has no gradient{reason}")
        self._record(opened[0])
        self._hand_on(opened[1], given, op)

    def _hand_on(self, values: Sequence[SSAValue], given: Sequence[_Cotangent | None], source: Operation) -> None:
        for value, cotangent in zip(values, given):
            if cotangent:
                self._accumulate(value, cotangent, source)

    def _apply_rule(self, op: Operation, given: Sequence[_Cotangent | None]) -> None:
        rule = gradient.of(op)
        if rule is None:
            raise Decline
        if not all(map(holds_floats, self.varied.intersection(op.operands))):
            raise Decline("it reads the bits of a float")
        operands = list(op.operands)  # A rule may replace the op.
        wide, dys = in_wide_floats(op), tuple(each.term if each else None for each in given)
        found = rule(wide, dys[0] if len(dys) == 1 else dys, *map(Term, wide.operands))
        dxs = [found] if isinstance(found, Term) else found
        require(len(dxs) >= len(operands), f"the rule of '{op.name}' must give a gradient or None for each operand")
        had_holes = any(cotangent.has_holes for cotangent in given if cotangent)
        keeps_holes = isinstance(op, nn.ElementwiseOp | nn.ReduceOp | nn.SoftmaxOp | nn.MovementOp)
        has_holes = op.has_trait(Chooses) or (had_holes and keeps_holes)
        for x, dx in zip(operands, dxs):
            if dx is not None and x in self.varied:
                dx = _without_unused(op, dys[0], dx) if had_holes and dys[0] is not None else dx
                self._accumulate(x, _Cotangent(dx, has_holes), op)

    def _accumulate(self, x: SSAValue, share: _Cotangent, source: Operation | None) -> None:
        if x in self.varied:
            spec = spec_of(x)
            total, has_holes = summed_to(share.term, spec.shape).cast(widened(spec.dtype)), share.has_holes
            if before := self.cotangents.get(x):
                total, has_holes = before.term + total, before.has_holes and has_holes
            self.cotangents[x] = _Cotangent(Term(self._emit(total, source)), has_holes)

    def _emit(self, term: Term, source: Operation | None) -> SSAValue:
        assert self.block.last_op is not None
        for op in detached_ops([term]):
            op.location = (source or self.block.last_op).location
            self.block.insert_op_before(op, self.block.last_op)
        return as_value(term.value)

    def _drop_unused_ops(self) -> None:
        """Rules build gradients that nothing wants, and those would still count as users."""
        values = [*self.block.args, *(result for op in self.block.walk() for result in op.results)]
        for op in {use.operation for value in values for use in value.uses if use.operation.parent is None}:
            op.drop_all_references()
