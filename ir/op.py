"""The base of graph ops. A subclass declares operands and parameters, `infer` and `evaluate`.

The constructor, the verifier and the custom syntax all follow from those:

    %y = nn.transpose %x {perm = [1, 0]} : tensor<3x2xf32>

Result types may be left out of the text, and are then inferred.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue, SSAValues
from xdsl.irdl import IRDLOperation, OperandDef, OptionalDef, VariadicDef, opt_prop_def, prop_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from netwright.ir.checkpoints import Checkpoint
from netwright.ir.interface import Interface
from netwright.ir.params import REQUIRED, NewSizes, Param, Sizes
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import symbols_in
from netwright.ir.types import TensorSpec, is_own_type, spec_of
from netwright.ir.values import ValueWrapper, as_value
from netwright.support.errors import NetwrightError, unknown_name

Value: TypeAlias = SSAValue | Operation | ValueWrapper
"""An op with one result stands for that result, so that graphs nest like expressions."""


inference: Interface[Callable[..., Any]] = Interface("shape inference", method="infer")
"""`rule(op, *specs)` checks the operands' specs, and gives the results'. A plugin's own type is its own spec."""


BUILD_LISTENER: ContextVar[Callable[[Operation], None] | None] = ContextVar("build listener", default=None)
"""Is told of each graph op that a constructor builds."""


class InvalidOp(NetwrightError, VerifyException):
    """An op whose operands or parameters make no sense."""


class VersionedSource:
    """What a parser must be to read ops of older versions."""

    def saved_version(self, op: type[GraphOp]) -> int:
        raise NotImplementedError

    def upgrade(self, op: GraphOp) -> None:
        raise NotImplementedError


class GraphOp(IRDLOperation):
    """The base of graph ops. An op that derives from it directly may have effects, and is never folded or removed."""

    PARAMS: ClassVar[dict[str, Param[Any]]] = {}

    WIDENS: ClassVar[bool] = False
    """Whether narrow floats are computed in f32, and rounded once at the end."""

    NATIVE: ClassVar[bool] = False
    """Whether its loops in f32 can become machine code."""

    CHECKPOINTS: ClassVar[Sequence[Checkpoint]] = ()
    """The op's history, oldest first; see `versions`."""

    if TYPE_CHECKING:  # A subclass that lacks one lacks the interface.

        def infer(self, *operands: Any, **_: Any) -> TensorSpec | Sequence[TensorSpec]:
            """Check the operands' specs and give the results'. Only what is wrong at every size is an error."""

        def evaluate(self, *operands: Any, **_: Any) -> Any:
            """The op's meaning: its result, or a tuple of them, from its operands' arrays. Sizes are literal."""

    def evaluate_sizes(self, *operands: Any, **_: Any) -> Any:
        """`evaluate` on object arrays of symbolic sizes, or None where the op cannot do that."""
        return None

    def decompose(self) -> Value | Sequence[Value] | None:
        """A composite op's results, as new ops over its operands."""
        return None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = {name: field for name, field in vars(cls).items() if isinstance(field, Param)}
        cls.PARAMS = {name: param for base in cls.__mro__ for name, param in vars(base).get("PARAMS", {}).items()} | own
        cls.__annotations__["PARAMS"] = ClassVar
        for name, param in own.items():
            define = prop_def if param.default is REQUIRED else opt_prop_def
            setattr(cls, f"{name}_attr", define(param.ATTRIBUTE, prop_name=name))

    def __init__(self, *operands: Value | None, regions: Sequence[Region] = (), **params: Any) -> None:
        """Build the op with inferred result types. An optional operand that is absent is None."""
        with _naming_errors(self.name):
            properties = self._encode(params)
            for operand in operands:
                is_value = operand is None or isinstance(operand, Value)
                require(is_value, f"an operand is a {type(operand).__name__}, not a value or a term")
        values = [as_value(operand) for operand in operands if operand is not None]
        Operation.__init__(self, operands=values, properties=properties, regions=regions)
        try:
            types = self.result_types_from_operands()
        except NetwrightError:
            self.drop_all_references()
            raise
        self.set_result_types(types)
        if listener := BUILD_LISTENER.get():
            listener(self)

    def set_result_types(self, types: Sequence[Attribute]) -> None:
        """For an op that has no results yet."""
        self.results = SSAValues(OpResult(type, self, index) for index, type in enumerate(types))

    @classmethod
    def _encode(cls, params: dict[str, Any], complete: bool = True) -> dict[str, Attribute]:
        """Unless `complete`, any parameter may be missing, and one that is given is kept even at its default."""
        properties: dict[str, Attribute] = {}
        for name, value in params.items():
            if name not in cls.PARAMS:
                if name not in cls.get_irdl_definition().properties:
                    raise unknown_name("attribute", name, cls.get_irdl_definition().properties)
                require(isinstance(value, Attribute | None), f"the property {name!r} takes an xDSL attribute")
                properties |= {} if value is None else {name: value}
                continue
            param = cls.PARAMS[name]
            try:
                properties |= param.store(value) if complete else {name: param.encode(value)}
            except (TypeError, ValueError):
                raise NetwrightError(f"{value!r} is not a valid value for the attribute {name!r}") from None
        for name, definition in cls.get_irdl_definition().properties.items():
            if name not in cls.PARAMS and definition.default_value is not None:
                properties.setdefault(name, definition.default_value)
        for name, param in cls.PARAMS.items():
            if complete and param.default is REQUIRED and name not in params:
                raise NetwrightError(f"the attribute {name!r} is required")
        return properties

    @property
    def params(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.PARAMS}

    @property
    def plain_properties(self) -> dict[str, Attribute]:
        """Those that are declared as in xDSL, and not as parameters."""
        return {name: value for name, value in self.properties.items() if name not in self.PARAMS}

    def _symbols_in(self, kind: type[Param[Any]]) -> set[str]:
        lists = (self.properties.get(name) for name, param in self.PARAMS.items() if isinstance(param, kind))
        return {
            name for sizes in lists if isinstance(sizes, SizesAttr) for size in sizes.data for name in symbols_in(size)
        }

    @property
    def new_symbols(self) -> set[str]:
        """The named sizes that the op defines."""
        return self._symbols_in(NewSizes)

    @property
    def symbols(self) -> set[str]:
        """The named sizes that the op's parameters need from elsewhere."""
        return self._symbols_in(Sizes) - self.new_symbols

    def rebuilt(self, *operands: Value | None, **changes: Any) -> Self:
        """A new op like this one, on other operands and with some parameters changed."""
        op = type(self)(*operands, **{**self.params, **self.plain_properties, **changes})
        op.attributes.update(self.attributes)
        return op

    def result_types_from_operands(self) -> list[Attribute]:
        with _naming_errors(self.name):
            self._check_operand_count()
            for name in self.PARAMS:
                getattr(self, name)  # Reading a parameter checks it.
        return inferred_types(self)

    @classmethod
    def operand_definitions(cls) -> Sequence[tuple[str, OperandDef]]:
        """The operands by name, as users know them."""
        return cls.get_irdl_definition().operands

    def _check_operand_count(self) -> None:
        definitions = self.operand_definitions()
        least = sum(not isinstance(definition, VariadicDef) for _, definition in definitions)
        unlimited = any(isinstance(d, VariadicDef) and not isinstance(d, OptionalDef) for _, d in definitions)
        if len(self.operands) < least or (len(self.operands) > len(definitions) and not unlimited):
            names = ", ".join(name for name, _ in definitions)
            raise NetwrightError(f"expected the operands ({names}), but got {len(self.operands)}")

    def verify_(self) -> None:
        check_result_types(self, self.result_types_from_operands())

    def print(self, printer: Printer) -> None:
        if self.operands:
            printer.print_string(" ")
            printer.print_list(self.operands, printer.print_operand)
        entries = [
            f"{name} = {param.format(param.decode(self.properties[name]))}"
            for name, param in self.PARAMS.items()
            if name in self.properties
        ]
        if entries:
            printer.print_string(f" {{{', '.join(entries)}}}")
        if plain := self.plain_properties:
            printer.print_string(" ")
            with printer.in_angle_brackets():
                printer.print_attr_dict(plain)
        printer.print_op_attributes(self.attributes, print_keyword=True)
        for (keyword, _), region in zip(self.get_irdl_definition().regions, self.regions):
            printer.print_string(f" {keyword}")
            if region.block.args:
                with printer.in_parens():
                    printer.print_list(region.block.args, printer.print_block_argument)
            printer.print_string(" ")
            printer.print_region(region, print_entry_block_args=False)
        if self.results:
            printer.print_string(" : ")
            printer.print_list(self.result_types, printer.print_attribute)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = parse_defined_values(parser) if cls.get_irdl_definition().operands else []
        params: dict[str, Any] = {}

        def parse_param() -> None:
            name = parser.expect(parser.parse_optional_identifier, "expected an attribute's name")
            if name not in cls.PARAMS:
                raise unknown_name("attribute", name, cls.PARAMS)
            if name in params:
                raise NetwrightError(f"the attribute {name!r} is given twice")
            parser.parse_punctuation("=")
            params[name] = cls.PARAMS[name].parse(parser)

        with _naming_errors(cls.name):
            is_readable = isinstance(parser, VersionedSource) or not cls.CHECKPOINTS
            require(is_readable, "only Netwright's own parser reads an op that has several versions")
            parser.parse_optional_comma_separated_list(parser.Delimiter.BRACES, parse_param)
            for name, value in parser.parse_optional_properties_dict().items():
                require(name not in cls.PARAMS, f"the attribute {name!r} belongs in {{...}}, not in <{{...}}>")
                params[name] = value
            # An op of an older version is completed by its upgrade.
            is_current = not isinstance(parser, VersionedSource) or parser.saved_version(cls) == len(cls.CHECKPOINTS)
            properties = cls._encode(params, complete=is_current)
        extra = parser.parse_optional_attr_dict_with_keyword()
        regions = [_parse_region(parser, keyword) for keyword, _ in cls.get_irdl_definition().regions]
        op = cls.create(operands=operands, properties=properties, regions=regions)
        if isinstance(parser, VersionedSource):
            parser.upgrade(op)
        if parser.parse_optional_punctuation(":"):
            op.set_result_types(parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type))
        else:
            op.set_result_types(op.result_types_from_operands())
        op.attributes.update(extra.data if extra else {})
        return op


@contextmanager
def _naming_errors(name: str) -> Iterator[None]:
    try:
        yield
    except NetwrightError as error:
        raise InvalidOp(f"'{name}': {error.message}") from None


def inferred_types(op: Operation) -> list[Attribute]:
    with _naming_errors(op.name):
        infer = inference.of(op)
        if infer is None:
            raise NetwrightError("the op has no shape inference")
        results = infer(op, *(x.type if is_own_type(x.type) else spec_of(x) for x in op.operands))
        results = [results] if isinstance(results, TensorSpec | Attribute) else results
        return [each if isinstance(each, Attribute) else each.type for each in results]


def check_result_types(op: Operation, inferred: Sequence[Attribute]) -> None:
    if list(inferred) != list(op.result_types):
        expected, written = (", ".join(map(str, types)) for types in (inferred, op.result_types))
        raise InvalidOp(f"'{op.name}': the result is {expected}, not {written}")


def _parse_region(parser: Parser, keyword: str) -> Region:
    parser.parse_keyword(keyword)
    arguments = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, lambda: _parse_argument(parser))
    return parser.parse_region(arguments or ())


def _parse_argument(parser: Parser) -> Parser.Argument:
    argument = parser.parse_argument()
    argument.location = parser.parse_optional_location()
    return argument


def parse_defined_values(parser: Parser) -> list[SSAValue]:
    """Operands without their types, which is possible because graphs define a value before using it."""

    def resolve(operand: UnresolvedOperand) -> SSAValue:
        values = parser.ssa_values.get(operand.operand_name, ())
        if operand.index >= len(values):
            parser.raise_error(f"%{operand.operand_name} is not defined before this use", operand.span)
        return values[operand.index]

    operands = parser.parse_optional_undelimited_comma_separated_list(
        parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    )
    return [resolve(operand) for operand in operands or ()]


def require(condition: object, message: str) -> None:
    """For `infer`: refuse the op unless `condition` holds."""
    if not condition:
        raise NetwrightError(message)


def as_values(values: Value | Sequence[Value]) -> list[SSAValue]:
    """An op stands for all its results; in a list, each item stands for one."""
    if isinstance(values, Operation):
        return list(values.results)
    return [as_value(values)] if isinstance(values, Value) else [as_value(value) for value in values]


def detached_ops(roots: Value | Sequence[Value]) -> list[Operation]:
    """The ops that `roots` need and that are in no block yet, each after its operands."""
    ordered: dict[Operation, None] = {}
    roots = [roots] if isinstance(roots, Value) else roots
    stack = [(root if isinstance(root, Operation) else as_value(root).owner, False) for root in reversed(roots)]
    while stack:
        op, operands_done = stack.pop()
        if not isinstance(op, Operation) or op.parent is not None or op in ordered:
            continue
        if operands_done:
            ordered[op] = None
        else:
            stack.append((op, True))
            stack.extend((operand.owner, False) for inner in op.walk() for operand in reversed(inner.operands))
    return list(ordered)
