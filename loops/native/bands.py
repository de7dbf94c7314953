"""Which rows each op of a chain must compute, so that the last gives one band of its rows.

Axis 0 of a buffer is its images, and axis 1 their rows. A window reads rows beyond its own, and so the ops before it
compute those again for each band.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects import memref
from xdsl.ir import SSAValue

from netwright.ir.types import dtype_of
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.nests import Access, buffer_of, element_type_of, shape_of


@dataclass(frozen=True)
class Band:
    """For band number t, the rows from t * step + first on, `length` of them."""

    step: int
    first: int
    length: int

    def moved(self, rows: int) -> "Band":
        return Band(self.step, self.first + rows, self.length)


@dataclass(frozen=True)
class Reach:
    """Row r of a nest reads the rows r * stride + 0 to extra."""

    stride: int
    extra: int

    def of(self, band: Band) -> Band:
        return Band(band.step * self.stride, band.first * self.stride, (band.length - 1) * self.stride + self.extra + 1)


def whole_and_offsets(value: SSAValue) -> tuple[SSAValue, Sequence[int]]:
    """The buffer of which `value` is a plain box in each image, and where that starts."""
    if isinstance(view := value.owner, memref.SubviewOp) and isinstance(view.source.owner, memref.AllocOp):
        offsets, is_dense = view.static_offsets.get_values(), {*view.static_strides.get_values()} == {1}
        if is_dense and not view.offsets and offsets[0] == 0 and len(offsets) == len(shape_of(value)):
            return view.source, offsets
    return value, [0] * len(shape_of(value))


def row_bytes(buffer: SSAValue) -> int:
    return math.prod(shape_of(buffer)[2:]) * dtype_of(element_type_of(buffer)).itemsize


class RowNest:
    """A nest whose output has a loop for the images and one for the rows."""

    def __init__(self, nest: NativeNest) -> None:
        self.nest, self.output = nest, nest.outputs[0]
        self.image, self.row = self.output.loops[:2]
        self.reaches = {x: self._reach(x) for x in nest.accesses if self.row in x.loops}

    @staticmethod
    def of(nest: NativeNest) -> "RowNest | None":
        output = nest.outputs[0]
        if not (nest.can_be_compiled and output.is_permutation and len(output.loops) > 2):
            return None
        image, row = output.loops[:2]
        for x in (x for x in nest.accesses if {image, row} & {*x.loops}):
            if len(x.subscripts) < 2:
                return None
            second, *others = (dict(subscript.steps) for subscript in x.subscripts[1:])
            is_direct = x.subscripts[0].loop == image and second.get(row, 0) > 0 and not x.subscripts[1].offset
            are_taps = all(loop in nest.reductions and step > 0 for loop, step in second.items() if loop != row)
            is_static = min(*shape_of(x.value)[1:], *map(nest.extent, second), 1) > 0
            if not (is_direct and are_taps and is_static) or any({image, row} & steps.keys() for steps in others):
                return None
        return RowNest(nest)

    def _reach(self, access: Access) -> Reach:
        steps = dict(access.subscripts[1].steps)
        return Reach(steps.pop(self.row), sum(step * (self.nest.extent(tap) - 1) for tap, step in steps.items()))

    @property
    def rows(self) -> int:
        return shape_of(self.output.value)[1]

    @property
    def row_work(self) -> int:
        """Its steps for one row of one image."""
        return math.prod(abs(self.nest.extent(loop)) for loop in self.nest.loops if loop not in (self.image, self.row))


@dataclass
class Plan:
    rows: dict[RowNest, Band] = field(default_factory=dict)
    """Of each nest's own loop, last nest first."""
    buffers: dict[SSAValue, Band] = field(default_factory=dict)
    """What is read or written of each whole buffer."""

    def add_before(self, nest: RowNest) -> bool:
        """False if the nest feeds none of the chain, or reads a buffer at another pace than the chain does."""
        whole, offsets = whole_and_offsets(nest.output.value)
        if whole not in self.buffers:
            return False
        rows, buffers = self.buffers[whole].moved(-offsets[1]), dict[SSAValue, Band]()
        for access, reach in nest.reaches.items():
            whole, offsets = whole_and_offsets(access.value)
            band = reach.of(rows).moved(offsets[1])
            known = buffers.get(whole) or self.buffers.get(whole, band)
            if known.step != band.step:
                return False
            first, end = min(known.first, band.first), max(known.first + known.length, band.first + band.length)
            buffers[whole] = Band(band.step, first, end - first)
        self.rows[nest] = rows
        self.buffers |= buffers
        return True

    @property
    def last(self) -> RowNest:
        return next(iter(self.rows))

    @property
    def count(self) -> int:
        """Of the bands in an image."""
        return -(-self.last.rows // self.rows[self.last].step)

    @property
    def scratch(self) -> list[SSAValue]:
        """The buffers between the nests."""
        written = dict.fromkeys(whole_and_offsets(nest.output.value)[0] for nest in self.rows)
        return list(written)[1:]

    @property
    def scratch_bytes(self) -> int:
        return sum(self.buffers[buffer].length * row_bytes(buffer) for buffer in self.scratch)

    @property
    def is_closed(self) -> bool:
        """Whether nothing else needs the scratch buffers, and no band touches another's part of the result."""
        ops, result = {nest.nest.op for nest in self.rows}, self.last.output.value

        def is_private(value: SSAValue) -> bool:
            users = [use.operation for use in value.uses]
            views = [op.result for op in users if isinstance(op, memref.SubviewOp) and op.result.first_use]
            are_boxes = all(whole_and_offsets(view)[0] is value and is_private(view) for view in views)
            return are_boxes and all(op in ops or isinstance(op, memref.SubviewOp) for op in users)

        written = {buffer_of(x) for x in (result, *self.scratch)}
        for nest, rows in self.rows.items():
            for x in (x for x in nest.nest.accesses if buffer_of(x.value) in written):
                is_own_part = x.value is result and nest.reaches.get(x) == Reach(1, 0) and rows == self.rows[self.last]
                if x not in nest.reaches or (buffer_of(x.value) is buffer_of(result) and not is_own_part):
                    return False
        return all(isinstance(x.owner, memref.AllocOp) and is_private(x) for x in self.scratch)


def plan_bands(chain: Sequence[RowNest], height: int) -> Plan:
    """For as many of `chain`, which is last nest first, as can go together."""
    whole, offsets = whole_and_offsets(chain[0].output.value)
    plan = Plan(buffers={whole: Band(height, offsets[1], height)})
    for nest in chain:
        if not plan.add_before(nest):
            break
    return plan
