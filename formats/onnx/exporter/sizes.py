"""Size expressions as nodes. A size is read from the first value that has it, or else computed from its parts."""

from __future__ import annotations

import math
from collections import ChainMap
from functools import reduce
from itertools import groupby

from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.node_writer import NodeWriter
from netwright.ir.sizes import Factor, Shape, Size, SizeExpr, as_factor, bounds, broadcast, ceildiv, static_shape
from netwright.runtime.arrays import I64
from netwright.support.errors import NetwrightError


class SizeWriter:
    def __init__(self, writer: NodeWriter) -> None:
        self._writer = writer
        self._homes: ChainMap[Size, tuple[Wire, Shape]] = ChainMap()
        self._shapes: ChainMap[Shape, Wire] = ChainMap()
        self._scalars: ChainMap[Size, Wire] = ChainMap()

    def nested(self) -> SizeWriter:
        inner = SizeWriter(self._writer)
        inner._homes, inner._shapes = self._homes.new_child(), self._shapes.new_child()
        inner._scalars = self._scalars.new_child()
        return inner

    def learn(self, wire: Wire, shape: Shape) -> None:
        # Only a value that brings a new size is asked for its shape: a runtime fuses no op whose result is.
        new = [size for size in shape if isinstance(size, SizeExpr) and size not in self._homes]
        if new:
            self._homes.update(dict.fromkeys(new, (wire, shape)))
            self._shapes.setdefault(shape, wire)

    def define(self, size: Size, scalar: Wire) -> None:
        self._scalars[size] = scalar

    def is_one_node(self, sizes: Shape) -> bool:
        return sizes in self._shapes

    def scalar(self, size: Size) -> Wire:
        w = self._writer
        if isinstance(size, int):
            return w.constant(size, I64)
        if size in self._scalars:
            return self._scalars[size]
        if size in self._homes:
            wire, shape = self._homes[size]
            return w.node("Gather", self._shape_of(wire), w.constant(shape.index(size), I64))
        return w.node("Squeeze", self._element(size), self.vector((0,)))

    def vector(self, sizes: Shape) -> Wire:
        w = self._writer
        if static_shape(sizes) is not None:
            return w.constant(list(sizes), I64)  # type: ignore[arg-type]
        if sizes in self._shapes:
            return self._shape_of(self._shapes[sizes])
        runs = groupby(sizes, lambda size: None if isinstance(size, int) else self._homes.get(size, size))
        parts = [wire for _, run in runs for wire in self._run(tuple(run))]
        return parts[0] if len(parts) == 1 else w.node("Concat", *parts, axis=0)

    def computed(self, size: Size) -> Wire:
        """A vector of one, from the parts of `size` even if a value has it."""
        factor = as_factor(size)
        return self._factor(factor) if factor and factor.args else self._element(size)

    def _shape_of(self, wire: Wire, start: int | None = None, end: int | None = None) -> Wire:
        return self._writer.node("Shape", wire, gives=I64, start=start, end=end)

    def _run(self, sizes: Shape) -> list[Wire]:
        """Sizes that are all numbers, or all axes of one value, or all the same."""
        if isinstance(sizes[0], int):
            return [self.vector(sizes)]
        if sizes[0] not in self._homes:
            return [self._element(size) for size in sizes]
        wire, shape = self._homes[sizes[0]]
        axes = [shape.index(size) for size in sizes]
        if sizes == shape:
            return [self._shape_of(wire)]
        if self._writer.opset >= 15 and axes == list(range(axes[0], axes[-1] + 1)):
            return [self._shape_of(wire, axes[0], axes[-1] + 1)]
        return [self._writer.node("Gather", self._shape_of(wire), self.vector(tuple(axes)))]

    def _element(self, size: Size) -> Wire:
        """A vector of one."""
        if isinstance(size, int) or size in self._homes:
            return self._run((size,))[0]
        if size in self._scalars:
            return self._writer.node("Unsqueeze", self._scalars[size], self.vector((0,)))
        match list(size.terms.items()):
            case [((factor,), 1)]:
                return self._factor(factor)
            case [(factors, scale)]:
                return self._apply("Mul", *(SizeExpr([((f,), 1)]) for f in factors), *[scale] * (scale != 1))
        terms = [SizeExpr([term]) if term[0] else term[1] for term in size.terms.items()]
        added = [term for term, scale in zip(terms, size.terms.values()) if scale > 0]
        taken = [-term for term in terms if term not in added]
        return self._apply("Sub", self._apply("Add", *added or [0]), *taken)

    def _apply(self, op_type: str, *sizes: Size | Wire) -> Wire:
        wires = (size if isinstance(size, Wire) else self._element(size) for size in sizes)
        return reduce(lambda a, b: self._writer.node(op_type, a, b), wires)

    def _factor(self, factor: Factor) -> Wire:
        if not factor.args:
            raise NetwrightError(f"no value has the size {factor.text}")
        if factor.name == "floordiv":
            return self._quotient(*factor.args)
        if factor.name == "broadcast":
            # The largest, unless one is 0.
            return self._apply("Mul", self._apply("Max", *factor.args), self._apply("Min", *factor.args, 1))
        return self._apply(factor.name.title(), *factor.args)

    def _quotient(self, a: Size, b: Size) -> Wire:
        """ONNX's Div rounds toward zero, so it must not see a negative number."""
        lowest = bounds(a)[0]
        if bounds(b)[0] < 0:
            return self._apply("Div", self._apply("Sub", a, self._apply("Mod", a, b)), b)
        if lowest >= 0:
            return self._apply("Div", a, b)
        if isinstance(b, int) and math.isfinite(lowest):
            shift = ceildiv(int(-lowest), b)
            return self._apply("Sub", self._apply("Div", a + shift * b, b), shift)
        up = self._apply("Div", self._apply("Max", a, 0), b)
        return self._apply("Sub", up, self._apply("Div", self._apply("Max", b - 1 - a, 0), b))


def to_expand_by(old: Size, new: Size) -> Size:
    """Expand broadcasts both ways, so it need not be told what it has."""
    factor = as_factor(new)
    parts = factor.args if factor and factor.name == "broadcast" else ()
    return 1 if old == new else next((part for part in parts if broadcast(old, part) == new), new)
