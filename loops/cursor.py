"""The state of one function's lowering: where new ops go, and what its tensors, sizes and weights have become."""

from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from operator import methodcaller
from typing import Any, TypeVar

from xdsl.dialects import arith, cf, tensor
from xdsl.dialects.builtin import LocationAttr, TensorType, UnknownLoc
from xdsl.dialects.func import CallOp
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.rewriter import Rewriter

from netwright.ir.constants import Constant
from netwright.ir.journal import converting, note_results
from netwright.ir.locations import errors_in
from netwright.ir.long_lists import pending_argument, set_arguments
from netwright.ir.op import require
from netwright.ir.own_types import held_as
from netwright.ir.placement import place_of, set_place
from netwright.ir.semantics import defined_sizes
from netwright.ir.sizes import symbol_name
from netwright.ir.types import OwnSpec, TensorSpec, builtin_shape, is_typed, signless, spec_of, symbols_of
from netwright.loops.kernel_declarations import KernelDeclarations
from netwright.loops.scalars import LoopTensor, scalar_type
from netwright.loops.sizes import SizeLowering
from netwright.runtime.places import Place

_Op = TypeVar("_Op", bound=Operation)


def builtin_type(spec: TensorSpec) -> Any:
    """MLIR has no sequences or optionals, so those stay as they are."""
    if isinstance(spec, OwnSpec):
        return builtin_type(held_as(spec.type))
    if spec.container:
        return spec.type
    return TensorType(scalar_type(spec.dtype), builtin_shape(spec.shape))


class Cursor:
    def __init__(self, block: Block, library: KernelDeclarations, lower_op: Callable[..., Sequence[Any]]) -> None:
        self.sizes = SizeLowering(lambda op: self._block.add_op(op))
        self.weights: dict[Constant, BlockArgument] = {}
        """They are pending until `finish_weights`."""
        self._signless_views: dict[Constant, Constant] = {}
        self._place: Place | None = None
        self._numbers = count()
        self._block, self._entry, self._library, self._lower_op = block, block, library, lower_op
        self._tensors: dict[SSAValue, Any] = {}
        """A `LoopTensor` for each tensor, and for a plugin's own type whatever its lowering gave."""

    def lower_block(self, block: Block, arguments: Sequence[LoopTensor]) -> list[LoopTensor]:
        """Lower the ops of a graph's block to the present position, and give what its terminator takes."""
        self._tensors.update(zip(block.args, arguments, strict=True))
        origin = self.sizes.location, self._place
        *ops, terminator = block.ops
        for op in ops:
            self.at(op.location, place_of(op))
            with errors_in(op), converting(op):
                results = self._lower_op(self, op, [self._tensors[x] for x in op.operands])
                note_results(op, (y.source if isinstance(y, LoopTensor) else y for y in results))
            self._tensors.update(zip(op.results, results))
        self.at(*origin)
        return [self._tensors[value] for value in terminator.operands]

    def lowered(self, value: SSAValue) -> LoopTensor:
        """What an earlier tensor of the graph has become."""
        tensor: LoopTensor = self._tensors[value]
        return tensor

    def keep(self, op: Operation) -> list[Any]:
        """Carry over an op that needs no lowering, or of which nothing is known. Only its tensors' types change."""
        outer = {x: self._tensors[x] for inner in op.walk() for x in inner.operands if x in self._tensors}
        for old, new in outer.items():
            require(
                isinstance(new, SSAValue) or is_typed(old.type), f"'{op.name}' has no lowering, but its {old.type} does"
            )
        copy = op.clone({old: self.value(new) if isinstance(new, LoopTensor) else new for old, new in outer.items()})
        for result in copy.results:
            if symbols_of([result.type]) and isinstance(result.type, TensorType):
                Rewriter.replace_value_with_new_type(result, builtin_type(spec_of(result)))
        pairs = zip(op.results, self.insert(copy).results)
        return [LoopTensor(spec_of(old), new) if is_typed(old.type) else new for old, new in pairs]

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self._block = self._block, block
        with self.sizes.scope():
            yield
        self._block = outer

    def define(self, op: Operation, values: Sequence[SSAValue], specs: Sequence[TensorSpec]) -> list[LoopTensor]:
        """`values` as tensors, whose axes give values to the sizes that `op` defines."""
        tensors = []
        for value, spec in zip(values, specs, strict=True):
            is_own, new = isinstance(spec, OwnSpec), defined_sizes(op)
            held = held_as(spec.type, f"{next(self._numbers)}") if is_own else spec
            for axis, size in enumerate(held.shape):
                if (name := symbol_name(size)) and (name in new or (is_own and not self.sizes.is_defined(name))):
                    self.sizes.define(name, self.sizes.read_axis(value, axis))
            tensors.append(LoopTensor(held, value))
        return tensors

    def assume_axis(self, x: LoopTensor, axis: int) -> None:
        """Guard that a tensor which we did not allocate has the size that its spec gives an axis."""
        expected, indices = self.sizes.indices.value(self.sizes.index(x.shape[axis])), self.sizes.indices
        actual = self.insert(tensor.DimOp(self.value(x), indices.value(axis)))
        holds = self.insert(arith.CmpiOp(actual, expected, "eq"))
        self.insert(cf.AssertOp(holds, f"the compiled code needs a result of size {x.shape[axis]}"))

    def conform(self, x: LoopTensor, spec: TensorSpec, except_for: Container[str | None]) -> SSAValue:
        """The value of `x` in the type of `spec`, whose sizes it must have."""
        if isinstance(spec, OwnSpec):
            own, spec = spec.type, held_as(spec.type)
            is_held = isinstance(x, LoopTensor) and (x.dtype, x.spec.rank) == (spec.dtype, spec.rank)
            require(is_held, f"a value of type {own} must be lowered to {spec}, as its conversion says")
            except_for = symbols_of([spec.type]) - symbols_of([own])
        for actual, size in zip(x.shape, spec.shape, strict=True):
            if symbol_name(size) not in except_for:
                self.sizes.assume_equal(actual, size)
        return self.cast(self.value(x), spec)

    def cast(self, value: SSAValue, spec: TensorSpec) -> SSAValue:
        """`value`, whose sizes are known to be those of `spec`, in that type."""
        type = builtin_type(spec)
        return value if value.type == type else self.insert(tensor.CastOp(value, type)).dest

    def element(self, x: LoopTensor) -> SSAValue:
        """The one element of a tensor of rank 0."""
        return self.insert(tensor.ExtractOp(self.value(x), [], scalar_type(x.dtype))).result

    def at(self, location: LocationAttr, place: Place | None) -> None:
        """Say which op the next ops come from."""
        self.sizes.location, self._place = location, place

    def insert(self, op: _Op) -> _Op:
        for inner in op.walk():
            if isinstance(inner.location, UnknownLoc):
                inner.location = self.sizes.location
        if isinstance(op, GenericOp | CallOp):
            set_place(op, self._place)
        self._block.add_op(op)
        return op

    def helper(self, name: str, key: Hashable, body: Callable[[], Block]) -> str:
        """The symbol of a private function without results, whose nests run at the present place. One for each key."""

        def placed() -> Block:
            for op in (block := body()).walk():
                set_place(op, self._place if isinstance(op, GenericOp) else None)
            return block

        return self._library.helper(name, (key, self._place), placed)

    def finish_weights(self) -> None:
        """Make them the function's last arguments."""
        set_arguments(self._entry, [*self._entry.args, *self.weights.values()])
        for unsigned, view in self._signless_views.items():  # Or packing the view would free nothing.
            unsigned.release_with_inverse(view, methodcaller("view", unsigned.spec.dtype))

    def value(self, x: LoopTensor) -> SSAValue:
        """The SSA value of `x`. A constant becomes an argument of the function."""
        if isinstance(x.source, SSAValue):
            return x.source
        if x.dtype != signless(x.dtype) and x.source not in self._signless_views:
            self._signless_views[x.source] = Constant(x.source.array.view(signless(x.dtype)))
        weight = self._signless_views.get(x.source, x.source)
        if weight not in self.weights:
            self.weights[weight] = pending_argument(self._entry, builtin_type(x.spec))
            self.weights[weight].name_hint = "weight"
        return self.weights[weight]
