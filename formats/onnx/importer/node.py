"""What an import rule sees: one node, with its inputs already in `nn`.

@onnx_import("Softsign")
def softsign(node: Node) -> Value:
    return nn.DivOp(node[0], nn.AddOp(nn.AbsOp(node[0]), nn.constant_like(1, node[0])))
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from xdsl.ir import Block, Region, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.known_values import KnownValues, NeedsBinding
from netwright.formats.onnx.importer.scope import ImportScope
from netwright.formats.onnx.nodes import captured_names, kind_of, node_name
from netwright.formats.onnx.protos import dense, dtype_of_code, tensor_array
from netwright.formats.onnx.schemas import schema_of
from netwright.ir.op import Value, require
from netwright.ir.params import REQUIRED
from netwright.ir.sizes import Size, SizeExpr
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import I64, Array, DType
from netwright.support import limits
from netwright.support.errors import NetwrightError, Unsupported

_FAR = 2**60
"""Further than any axis is long, and yet a sum of a few does not overflow."""


@dataclass(frozen=True)
class Node:
    proto: onnx.NodeProto
    opset: int
    inputs: Sequence[SSAValue | None]
    scope: ImportScope

    @property
    def kind(self) -> str:
        return kind_of(self.proto)

    @cached_property
    def schema(self) -> onnx.defs.OpSchema | None:
        return schema_of(self.proto, self.opset)

    @property
    def reads(self) -> list[SSAValue]:
        """The inputs that are there, and then the outer values that its subgraphs read."""
        return list(filter(None, [*self.inputs, *map(self.scope.value, captured_names(self.proto))]))

    @property
    def known(self) -> KnownValues:
        """The values that are known now, as numbers or as size expressions."""
        return self.scope.shared.known

    def optional(self, index: int) -> SSAValue | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def __getitem__(self, index: int) -> SSAValue:
        value = self.optional(index)
        if value is None:
            raise NetwrightError(f"input {index} is missing")
        return value

    @property
    def operands(self) -> list[SSAValue]:
        """All inputs of a variadic op, which needs one at least."""
        return [self[index] for index in range(max(len(self.inputs), 1))]

    def spec(self, index: int = 0) -> TensorSpec:
        return spec_of(self[index])

    def wants_output(self, index: int) -> bool:
        return index < len(self.proto.output) and bool(self.proto.output[index])

    def attribute(self, name: str, default: Any = REQUIRED) -> Any:
        for attribute in self.proto.attribute:
            if attribute.name == name:
                value = onnx.helper.get_attribute_value(attribute)
                value = dense(value) if isinstance(value, onnx.SparseTensorProto) else value
                if isinstance(value, onnx.TensorProto):
                    return tensor_array(value, self.scope.shared.folder)
                return value.decode(errors="replace") if isinstance(value, bytes) else value
        if default is REQUIRED:
            raise NetwrightError(f"the attribute {name!r} is missing")
        # A default is an f32 too, as a model of f64 can tell.
        return float(np.float32(default)) if isinstance(default, float) else default

    def type_attribute(self, name: str, default: DType) -> DType:
        code = self.attribute(name, onnx.TensorProto.UNDEFINED)
        return dtype_of_code(code) if code else default

    def emit(self, values: Value | Sequence[Value]) -> list[SSAValue]:
        """Add new ops to the graph now. A rule needs this only to learn their values, or to use them in a region."""
        return self.scope.emit(values, node_name(self.proto))

    def once(self, build: Callable[..., Sequence[Value]], *arguments: Hashable) -> list[Term]:
        """`build(*arguments)`, which all nodes of a graph share, as its layers do a mask. It may list asserts too."""
        key = build, *(each.value if isinstance(each, Term) else each for each in arguments)
        built = self.scope.shared.built_once
        # The ops of an earlier node may have been taken back, or moved into a `kept.node`.
        if key not in built or any(value.owner.parent is not self.scope.block for value in built[key]):
            built[key] = [value for each in build(*arguments) for value in self.emit(each)]
        return list(map(Term, built[key]))

    def term(self, index: int) -> Term | None:
        """An optional input, with narrow floats widened."""
        return None if self.optional(index) is None else Term(self[index]).widened()

    def fresh_size(self, hint: str) -> SizeExpr:
        """A name for a size that an op of this node will define."""
        return self.scope.shared.fresh_size(hint)

    def leave_to_the_runtime(self, why: str) -> None:
        """Where runtimes give a result another shape than the standard does, a written file must build on neither."""
        if self.scope.shared.keeps_nodes:
            raise Unsupported(why)

    def region(self, specs: Sequence[TensorSpec], build: Callable[..., Sequence[Value]]) -> Region:
        """A region that yields `build(this node inside the region, *arguments)`."""
        inner = replace(self, scope=self.scope.nested(Block(arg_types=[spec.type for spec in specs])))
        block = inner.scope.block
        try:
            block.add_op(nn.YieldOp(*inner.emit(list(build(inner, *block.args)))))
        except BaseException:
            block.drop_all_references()
            raise
        return Region(block)

    def known_input(self, index: int) -> Array:
        """The numbers in an input that decides ranks or axes. A graph input is bound when the model runs."""
        value = self[index]
        if value in self.known and self.known[value].dtype != object:
            return self.known[value]
        cause = f"input {self.proto.input[index]!r} must be constant, not run-time data"
        raise NeedsBinding(cause, self.known.inputs_that_decide(value) or ())

    def sizes_of(self, source: Value) -> list[Size]:
        """The integers in `source` as size expressions. Those that come from data must not be negative."""
        return self._as_sizes(source, self._read_sizes)

    def signed_sizes_of(self, source: Value) -> list[Size]:
        """Like `sizes_of`, for positions and amounts, which may be negative or stand for "endless"."""
        return self._as_sizes(source, self._read_signed_sizes)

    def known_sizes(self, source: Value) -> list[Size | None]:
        """Like `sizes_of`, with None for those that come from data."""
        unread = self.fresh_size("unread")
        sizes = self._as_sizes(source, lambda value: np.full(self._shape_of_sizes(value), unread, object))
        return [None if size == unread else size for size in sizes]

    def size_of(self, source: Value) -> Size:
        sizes = self.sizes_of(source)
        require(len(sizes) == 1, f"expected one size, but got {len(sizes)}")
        return sizes[0]

    def _as_sizes(self, source: Value, read: Callable[[SSAValue], Array]) -> list[Size]:
        (value,) = self.emit(source)
        require(spec_of(value).dtype.kind in "iu", f"sizes must be integers, not {spec_of(value)}")
        inputs = self.known.inputs_that_decide(value, integers_only=True)
        if inputs and inputs <= self.known.inputs_with_defaults and self.scope.shared.may_bind:
            # Such a default is meant as a constant.
            raise NeedsBinding("sizes come from an input", inputs)
        if isinstance(count := spec_of(value).count, int):
            limits.PARTS.check(count)
        sizes: list[Size] = self.known.as_sizes(value, read).reshape(-1).tolist()
        return sizes

    def _shape_of_sizes(self, value: SSAValue) -> tuple[int, ...]:
        if not spec_of(value).is_static:
            raise NeedsBinding("the number of sizes is not known", self.known.inputs_that_decide(value) or ())
        return spec_of(value).static_shape

    def _named(self, value: Value, count: int) -> list[SizeExpr]:
        names = [self.fresh_size("size") for _ in range(count)]
        self.emit(nn.ReadSizesOp(value, sizes=names))
        return names

    def _read_sizes(self, value: SSAValue) -> Array:
        shape = self._shape_of_sizes(value)
        sizes = np.array(self._named(value, math.prod(shape)), object).reshape(shape)
        if value.owner is self.scope.block or value.owner.parent is self.scope.block:
            self.known[value] = sizes  # Names that are read in a region mean nothing outside it.
        return sizes

    def _read_signed_sizes(self, value: SSAValue) -> Array:
        """A name is never negative, so each is the difference of two. Read together, their product could overflow."""
        shape = self._shape_of_sizes(value)
        flat = Term(value).cast(I64).reshape(math.prod(shape))
        above, below = (
            [self._named(Term(side).slice(0, index, 1), 1)[0] for index in range(math.prod(shape))]
            for side in self.emit([flat.clip(0, _FAR), -flat.clip(-_FAR, 0)])
        )
        return np.array([a - b for a, b in zip(above, below)], object).reshape(shape)

    def signed_sizes(self, index: int, attribute: str) -> list[Size]:
        """Like `sizes`, for what `signed_sizes_of` takes."""
        return self.signed_sizes_of(self[index]) if self.optional(index) else self.sizes(index, attribute)

    def sizes(self, index: int, attribute: str | None = None, default: Any = REQUIRED) -> list[Size]:
        """Integers that newer opsets take as input `index`, and older ones as `attribute`."""
        if self.optional(index) is None and (attribute or default is not REQUIRED):
            sizes: list[Size] = self.attribute(attribute, default) if attribute else default
            return sizes
        return self.sizes_of(self[index])

    def ints(self, index: int, attribute: str | None = None, default: Any = REQUIRED) -> list[int]:
        """Like `sizes`, for axes and steps, which may not be symbolic."""
        if self.optional(index) is None:
            return self.sizes(index, attribute, default)  # type: ignore[return-value]
        require(self.spec(index).dtype.kind in "iu", f"input {self.proto.input[index]!r} must hold integers")
        values: list[int] = [] if self.spec(index).count == 0 else self.known_input(index).reshape(-1).tolist()
        return values
