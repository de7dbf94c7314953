"""Walks a function of StableHLO, and builds `nn` ops by the rule of each op. Calls are inlined on the way."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ComplexType,
    LocationAttr,
    TensorType,
    UnknownLoc,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import SymbolTable

from netwright.dialects import nn
from netwright.dialects.nn.base import require_length
from netwright.dialects.nn.terms import Term
from netwright.dialects.stablehlo import chlo, ops, sdy, shape  # noqa: F401
from netwright.dialects.stablehlo.attributes import plain
from netwright.dialects.stablehlo.definition import HloOp
from netwright.interpret.interpreter import evaluate_on_sizes, evaluate_op
from netwright.ir.dialect_registry import OPS
from netwright.ir.interface import Interface
from netwright.ir.journal import converting, note_results
from netwright.ir.levels import check_has_one_block
from netwright.ir.locations import where
from netwright.ir.op import BUILD_LISTENER, require
from netwright.ir.semantics import meaning
from netwright.ir.sizes import (
    Shape,
    Size,
    SizeExpr,
    always_at_least,
    always_less,
    broadcast_shapes,
    never_equal,
    static_shape,
    substitute,
    symbol,
    symbols_in,
)
from netwright.ir.types import dtype_of, spec_of
from netwright.lowering.raising.raiser import Raiser, raising
from netwright.lowering.stablehlo.values import Complex, Parts, leaves, regrouped, unbroadcast
from netwright.runtime.arrays import Array, DType, is_integer
from netwright.support import limits
from netwright.support.errors import NetwrightError, Unsupported

_Rule = TypeVar("_Rule", bound=Callable[..., Any])
_MOST_KNOWN = 64
"""Elements of a tensor that is computed at compile time, since it may be a shape or an index."""

conversion: Interface[Callable[..., Any]] = Interface("a conversion to nn")
"""`rule(node, *operands)` gives the result, or a list of them."""
complex_conversion: Interface[Callable[..., Any]] = Interface("a conversion to nn for complex numbers")
"""In the place of `conversion`, where an operand or a result is complex."""
ELEMENTWISE: set[type[Operation]] = {func.CallOp, arith.ConstantOp}
"""The ops whose rules broadcast, so that a region on scalars can be applied to whole tensors."""


def op_kinds(names: str) -> list[type[Operation]]:
    """A name without a dialect is StableHLO's."""
    return [OPS[name if "." in name else f"stablehlo.{name}"] for name in names.split()]


def converts(names: str, *interfaces: Interface[Any], elementwise: bool = False) -> Callable[[_Rule], _Rule]:
    def attach(rule: _Rule) -> _Rule:
        for interface in interfaces or [conversion]:
            interface.attach(rule, *op_kinds(names))
        ELEMENTWISE.update(op_kinds(names) if elementwise else ())
        return rule

    return attach


def is_complex(type: Attribute) -> bool:
    return isinstance(type, TensorType) and isinstance(type.element_type, ComplexType)


def part_dtype(type: Attribute) -> DType:
    """Of the real part, if the elements are complex."""
    element = type.element_type if isinstance(type, TensorType) else type
    return dtype_of(element.element_type if isinstance(element, ComplexType) else element)


def _function_named(name: str, user: Operation) -> func.FuncOp:
    function = SymbolTable.lookup_symbol(user, name)
    if not isinstance(function, func.FuncOp) or function.is_declaration:
        raise Unsupported(f"@{name} is not a function with a body")
    return function


class HloConverter:
    def __init__(self) -> None:
        self.values: dict[SSAValue, Any] = {}
        self._known: dict[SSAValue, Array] = {}
        self._scalar_sizes: dict[SSAValue, Size] = {}
        self._block = Block()
        self._location: LocationAttr = UnknownLoc()
        self._callers: list[func.FuncOp] = []
        self._is_mapping = False
        self._trips: dict[str, Size] = {}
        self._steps, self._names = count(1), count()

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        """Each graph op that is built goes to the end of `block`."""
        outer, self._block = self._block, block
        token = BUILD_LISTENER.set(self._add)
        try:
            yield
        finally:
            BUILD_LISTENER.reset(token)
            self._block = outer

    def _add(self, op: Operation) -> None:
        op.location = self._location
        self._block.add_op(op)
        if (array := self._evaluated(op)) is not None:
            self._known[op.results[0]] = array

    def _evaluated(self, op: Operation) -> Array | None:
        if isinstance(op, nn.ConstantOp | nn.SizesOp):
            return op.evaluate()
        if len(op.results) != 1 or not meaning.of(op) or not all(x in self._known for x in op.operands):
            return None
        sizes = static_shape([spec_of(value).count for value in (*op.operands, *op.results)])
        if sizes is None or max(sizes) > _MOST_KNOWN:
            return None
        operands = [self._known[operand] for operand in op.operands]
        if any(array.dtype == object for array in operands):
            return evaluate_on_sizes(op, operands)
        return evaluate_op(op, operands)[0]

    def known(self, x: Term) -> Array | None:
        """The elements of `x`, if they are numbers or size expressions at compile time."""
        return self._known.get(x.value)

    def number(self, x: Term) -> Any:
        """The number or size that fills `x`, if that is known."""
        array = self.known(unbroadcast(x))
        return array.item() if array is not None and array.size == 1 else None

    def sizes(self, x: Term) -> Shape:
        """The elements of `x` as sizes. Those that are not known get names, and are read when the model runs."""
        length, op = spec_of(x).count, x.value.owner
        if not isinstance(length, int) or length > _MOST_KNOWN or not is_integer(x.dtype):
            raise NetwrightError(f"expected a few integers as sizes, but got {x.value.type}")
        if (array := self.known(x)) is not None:
            return tuple(array.reshape(-1).tolist())
        if isinstance(op, nn.ReshapeOp) or (isinstance(op, nn.ConcatOp) and op.axis == 0):
            return tuple(size for part in op.operands for size in self.sizes(Term(part)))
        names = tuple(symbol(f"size{next(self._names)}") for _ in range(length))
        nn.ReadSizesOp(x, sizes=names)
        return names

    def new_counter(self, trips: Size) -> SizeExpr:
        self._trips[name := f"step{len(self._trips)}"] = trips
        return symbol(name)

    def is_between(self, size: Size, low: Size, high: Size) -> bool:
        """Whether that is certain. A size may be linear in the counter of a loop."""
        ends = [size]
        for name in symbols_in(size) & self._trips.keys():
            first, second, last = (substitute(size, {name: step}) for step in (0, 1, self._trips[name] - 1))
            ends = [first, last] if size == first + (second - first) * symbol(name) else ends
        return all(always_at_least(end, low) and always_at_least(high, end) for end in ends)

    def run(self, region: Region, *arguments: Parts) -> list[Any]:
        """Convert the ops of `region`, and give what it returns."""
        check_has_one_block(region)
        block = region.block
        require(len(arguments) == len(block.args), f"a region must have {len(arguments)} arguments")
        self._define(block.args, arguments, "argument")
        *steps, end = block.ops
        for op in steps:
            self._convert(op)
        return [self.values[operand] for operand in end.operands]

    def map(self, region: Region, *arguments: Term, results: int = 1) -> list[Term]:
        """Apply a region on scalars to each element of `arguments`."""
        was_mapping, self._is_mapping = self._is_mapping, True
        mapped = self.run(region, *arguments)
        self._is_mapping = was_mapping
        require(len(mapped) == results, f"a region must have {results} results")
        sizes = broadcast_shapes(*(argument.shape for argument in arguments))
        return [result.broadcast(*sizes) for result in mapped]

    def call(self, op: Operation, name: str, *arguments: Parts) -> list[Any]:
        callee = _function_named(name, op)
        if callee in self._callers:
            raise Unsupported(f"@{name} calls itself")
        limits.CALL_DEPTH.check(len(self._callers))
        self._callers.append(callee)
        results = self.run(callee.body, *arguments)
        self._callers.pop()
        return results

    def block(self, like: Sequence[Term], build: Callable[..., Sequence[Term]]) -> Region:
        """A region of `nn`, with arguments `like` these. `build` takes them, and gives what to yield."""
        block = Block(arg_types=[x.value.type for x in like])
        with self.inside(block):
            block.add_op(nn.YieldOp(*build(*map(Term, block.args))))
        return Region(block)

    def loop(self, trips: Size, step: Callable[..., Sequence[Term]], *initial: Term) -> list[Term]:
        """`step(counter, *carried)` gives the next carried values."""
        counter = self.new_counter(trips)
        body = self.block(initial, lambda *carried: step(counter, *carried))
        return list(map(Term, nn.LoopOp(*initial, regions=[body], trips=[trips], counter=[counter]).results))

    def _convert(self, op: Operation) -> None:
        outer, self._location = self._location, self._location if isinstance(op.location, UnknownLoc) else op.location
        try:
            limits.OPS.check(next(self._steps))
            with converting(op):
                results = self._apply_rule(op, [self.values[operand] for operand in op.operands])
                results = results if isinstance(results, list) else [results]
                note_results(op, (y.value if isinstance(y, Term) else None for y in results))
            require(len(results) == len(op.results), f"the op has {len(results)} results, not {len(op.results)}")
            self._define(op.results, results, "result")
        except NetwrightError as error:
            if not error.where:
                error.message, error.where = f"'{op.name}': {error.message}", where(op)
            raise
        self._location = outer

    def _apply_rule(self, op: Operation, operands: Sequence[Parts]) -> Any:
        types = (*op.operand_types, *op.result_types)
        if self._is_mapping and type(op) not in ELEMENTWISE:
            if len(op.operands) == 1 and types[0] == types[-1] and op.name.endswith(("reshape", "broadcast_in_dim")):
                return operands[0]
            raise Unsupported("only element-wise ops are supported in a region that combines elements")
        if (rule := conversion.of(op)) is None:
            return self._raised(op) if raising.of(op) and not op.regions else self._copied(op)
        if any(map(is_complex, types)) and (rule := complex_conversion.of(op)) is None:
            raise Unsupported("the op is not supported on complex numbers")
        return rule(HloNode(op, self), *operands)

    def _raised(self, op: Operation) -> list[Term]:
        """torch-mlir computes sizes with the ops of `arith` and `tensor`, as it does beside linalg."""
        raiser = Raiser(self._names)
        for operand in op.operands:
            require(isinstance(x := self.values[operand], Term), "the operands must be real numbers")
            raiser.values[operand] = self._scalar_sizes.get(x.value, x)
        raiser.run_ops([op])
        results = raiser.terms(op.results)
        for new, old in zip(results, op.results):
            if not isinstance(size := raiser.values[old], Term):
                self._scalar_sizes[new.value] = size
        return results

    def _copied(self, op: Operation) -> list[Term]:
        """An op of another dialect on tensors stays."""
        is_on_tensors = all(isinstance(type, TensorType) for type in (*op.operand_types, *op.result_types))
        if not is_on_tensors or any(isinstance(inner, HloOp | func.CallOp) for inner in op.walk()):
            raise Unsupported("the op is not supported" + " beside StableHLO" * (not isinstance(op, HloOp)))
        used = (x for inner in op.walk() for x in inner.operands if x in self.values)
        copy = op.clone({x: leaf.value for x in used for leaf in leaves(self.values[x])})
        self._block.add_op(copy)
        return list(map(Term, copy.results))

    def _define(self, values: Sequence[SSAValue], converted: Sequence[Parts], role: str) -> None:
        for index, (value, parts) in enumerate(zip(values, converted)):
            if isinstance(stated := value.type, TensorType):
                require(not isinstance(parts, tuple), f"{role} {index} is a tuple or a token, not {stated}")
                x, sizes = leaves(parts)[0], stated.get_shape()
                wanted = [own if size == DYNAMIC_INDEX else size for size, own in zip(sizes, x.shape)]
                fits = len(sizes) == len(x.shape) and not any(map(never_equal, wanted, x.shape))
                is_alike = x.dtype == part_dtype(stated) and isinstance(parts, Complex) == is_complex(stated)
                require(is_alike and (fits or self._is_mapping), f"{role} {index} is {x.value.type}, not {stated}")
                if not self._is_mapping and tuple(wanted) != x.shape:
                    parts = regrouped(parts, (Raiser(self._names).fit(leaf, wanted) for leaf in leaves(parts)))
            self.values[value] = parts


@dataclass(frozen=True)
class HloNode:
    """What a rule knows of its op."""

    op: Operation
    converter: HloConverter
    computed: Mapping[str, Any] = field(default_factory=dict)
    """The attributes that a dynamic form of the op takes as operands."""

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute, as plain data."""
        attribute = self.op.get_attr_or_prop(name)
        return self.computed.get(name, default) if attribute is None else plain(attribute)

    def __getitem__(self, name: str) -> Any:
        require((value := self.get(name)) is not None, f"the attribute {name!r} is required")
        return value

    def ints(self, name: str, length: int, default: int | None = None) -> tuple[int, ...]:
        values: tuple[int, ...] = self[name] if default is None else self.get(name) or (default,) * length
        require_length(name, values, length)
        return values

    def positive(self, name: str, length: int) -> tuple[int, ...]:
        values = self.ints(name, length, 1)
        require(not any(always_less(value, 1) for value in values), f"{name} must be positive")
        return values

    def axis(self, name: str, rank: int) -> int:
        require(0 <= self[name] < rank, f"{name} is {self[name]}, but the rank is {rank}")
        return int(self[name])

    @property
    def region(self) -> Region:
        """Its first, or else the body of the function that a custom call names."""
        if self.op.regions:
            return self.op.regions[0]
        return _function_named(next(iter(self["called_computations"]), ""), self.op).body

    @property
    def dtype(self) -> DType:
        """Of the last result."""
        return part_dtype(self.op.result_types[-1])

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the last result, where the op has only its type to tell it."""
        stated = self.op.result_types[-1]
        if not isinstance(stated, TensorType) or DYNAMIC_INDEX in stated.get_shape():
            raise NetwrightError(f"the result must have a static shape, not {stated}")
        return stated.get_shape()
