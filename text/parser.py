"""xDSL's parser, made to record positions, read stored weights and read dense literals as MLIR does."""

import math
import re
from binascii import unhexlify
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AnyFloat,
    ArrayAttr,
    BytesAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    FileLineColLoc,
    Float16Type,
    Float32Type,
    Float64Type,
    FunctionType,
    FusedLoc,
    IntAttr,
    IntegerAttr,
    LocationAttr,
    ModuleOp,
    NameLoc,
    NoneAttr,
    StringAttr,
    TensorType,
    UnknownLoc,
    i1,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.exceptions import ParseError
from xdsl.utils.hints import isa
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRTokenKind, StringLiteral

from netwright.dialects import dialects
from netwright.ir import functions
from netwright.ir.constants import ArgumentData, Constant, Resource, WeightsSource, dense_to_array
from netwright.ir.literals import parse_literal
from netwright.ir.locations import describe
from netwright.ir.op import GraphOp, VersionedSource, detached_ops, require
from netwright.ir.semantics import is_graph_op
from netwright.ir.types import TensorSpec, dtype_of
from netwright.ir.verify import foreign_cause
from netwright.ir.versions import upgrade, version_of
from netwright.runtime.arrays import Array
from netwright.runtime.weights import WeightsFile, verify_weights
from netwright.support import limits
from netwright.support.errors import NetwrightError, errors_at
from netwright.support.links import file_inside
from netwright.support.registry import plugin_hint
from netwright.text.bare_sizes import BareSizes, is_bare
from netwright.text.prescan import Extent, count_graph_ops, location_aliases, metadata_starts, screen_mlir

# xDSL's own pattern takes exponential time on a string that is not closed. This one accepts the same strings.
MLIRLexer._unescaped_characters_regex = re.compile(r'"(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*+"')

FORMAT = "nw.format"
"""On a saved module: the version of the file format. An unknown version is refused."""
FORMAT_VERSION = 1
WEIGHTS_FILE = "nw.weights"
"""On a saved module: the name of its weights file, which must be in the same folder."""
OP_VERSIONS = "nw.op_versions"
"""On a saved module: the version of each op in it."""
STORED = "stored_"
"""Before a digest, it makes the key of a `dense_resource` that is in the weights file."""
_HEADERS = (FORMAT, WEIGHTS_FILE, OP_VERSIONS)
_SPLAT = re.compile(r"<\s*[-\w(]")
_HEADER_OR_TEXT = re.compile(
    rf'(?<![\w.$])("?(?:{"|".join(map(re.escape, _HEADERS))})"?\s*=)|"(?:[^"\\]++|\\.)*+"|//.*'
)


def parse_module(
    context: Context,
    text: str,
    name: str = "<text>",
    folder: Path = Path(),
    implicit_module: bool = True,
    weights: Mapping[str, Array] | None = None,
) -> ModuleOp:
    """Parse without verifying. A weights file that the text names is looked for in `folder`.

    `weights` are arrays by digest, which need no file."""
    with errors_at(name):
        return _Parser(context, text, name, folder, weights or {}).parse_whole(implicit_module)


def parse_type(context: Context, text: str) -> Attribute:
    screen_mlir(text, "<type>", {})
    try:
        parser = Parser(context, text)
        type = parser.parse_type()
        parser._parse_token(MLIRTokenKind.EOF, "expected the end of the type")
    except ParseError as error:
        raise NetwrightError(f"cannot read the type {text!r}: {error.msg}") from None
    return type


class _NamesInScope(dict[str, tuple[SSAValue, ...]]):
    """xDSL copies all names for each region, which is quadratic. We take a region's names off the end instead."""

    def copy(self) -> "_NamesInScope":
        return self


class _Parser(Parser, WeightsSource, VersionedSource):
    def __init__(self, context: Context, text: str, name: str, folder: Path, weights: Mapping[str, Array]) -> None:
        self._text, self._file_name, self._folder = text, StringAttr(name), folder
        self._context, self._given_weights = context, weights
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._argument_names: dict[SSAValue, str] = {}
        self._versions: dict[str, int] = {}
        self._weights: WeightsFile | None = None
        self._stored: dict[tuple[str, TensorSpec], Constant] = {}
        self._blobs: dict[str, Span[Any]] = {}
        self._aliases: dict[str, Extent] = {}
        self._read_ends: dict[int, int] = {}
        """Where each part that may be read ahead of its turn ends, by its start."""
        self._bare_sizes: BareSizes | None = None
        self._open_regions = self._filled_bytes = 0

    def parse_whole(self, implicit_module: bool) -> ModuleOp:
        count_graph_ops(self._text, self._file_name.data, dialects())
        screen_mlir(self._text, self._file_name.data, {})
        try:
            # Parser's constructor already reads a token, which may be bad.
            Parser.__init__(self, self._context, self._text, self._file_name.data)
            if self._current_token.kind == MLIRTokenKind.EOF:
                return ModuleOp([])
            if '"builtin.module"' in self._text:
                self._read_headers_ahead()
            module = self.parse_module()
            if not implicit_module and isinstance(module.location, UnknownLoc):
                self.raise_error("builtin.module operation expected", 0)
            if self._bare_sizes:
                self._bare_sizes.complete(module)
        except ParseError as error:
            message = f"unexpected text{error.msg}" if error.msg.startswith(" ") else error.msg
            if error.span.start >= len(self._text.rstrip()) and "not defined" not in message:
                message = f"the text ends too early: {message}"
            raise NetwrightError(message, self._where(error.span.start)) from None
        except NetwrightError as error:
            raise NetwrightError(error.message, error.where or self._where(self.pos)) from None
        except RecursionError:
            raise NetwrightError("the text is nested too deeply", self._where(self.pos)) from None
        except Exception as error:  # xDSL's parsers also assert and index on what the user wrote.
            raise NetwrightError(foreign_cause(error, "this text is malformed"), self._where(self.pos)) from None
        if self._aliases:
            screen_mlir(self._text, self._file_name.data, self._aliases)
        for header in _HEADERS:
            module.attributes.pop(header, None)
        # A parser is a cycle of objects, and would hold the weights until the collector runs.
        self._weights, self._stored = None, {}
        return module

    def _read_headers_ahead(self) -> None:
        """The generic syntax puts a module's attributes after the body that needs them."""
        for match in _HEADER_OR_TEXT.finditer(self._text):
            if match[1]:
                self._resume_from(match.start())
                self._parse_attribute_entry()
        self._resume_from(0)

    def _location(self, offset: int) -> FileLineColLoc:
        line = bisect_right(self._line_starts, offset)
        return FileLineColLoc(self._file_name, IntAttr(line), IntAttr(offset - self._line_starts[line - 1] + 1))

    def _where(self, offset: int) -> str | None:
        return describe(self._location(offset))

    def parse_operation(self) -> Operation:
        position = self._location(self.pos)
        with errors_at(describe(position)):
            op = super().parse_operation()
            if isinstance(op, FuncOp) and not op.is_declaration:
                self._complete_arguments(op)
            if self._bare_sizes and isinstance(op, FuncOp):
                self._bare_sizes.end_function()
            elif self._bare_sizes and is_graph_op(op):
                self._bare_sizes.infer(op)
        if isinstance(op.location, UnknownLoc):
            op.location = position
        elif isinstance(op.location, NameLoc) and isinstance(op.location.location, NoneAttr):
            op.location = NameLoc(op.location.desc, position)
        return op

    def _parse_tensor_attrs(self) -> Any:
        type = super()._parse_tensor_attrs()
        if is_bare(type):
            self._bare_sizes = self._bare_sizes or BareSizes()
        return type

    def resolve_operand(self, operand: UnresolvedOperand, type: Any) -> Any:
        for value in self.ssa_values.get(operand.operand_name, ())[operand.index : operand.index + 1]:
            if self._bare_sizes and self._bare_sizes.accepts(type, value):
                return value
        return super().resolve_operand(operand, type)

    def _get_op_by_name(self, name: str) -> type[Operation]:
        dialect, dot, _ = name.partition(".")
        if dot and not self.ctx.allow_unregistered and dialect not in self.ctx.registered_dialect_names:
            raise NetwrightError(f"the dialect {dialect!r} of the op {name!r} is unknown; {plugin_hint()}")
        return super()._get_op_by_name(name)

    def parse_optional_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region | None:
        self._open_regions += 1
        if self._current_token.kind == MLIRTokenKind.L_BRACE:
            # The module and the function come on top.
            limits.REGION_NESTING.check(self._open_regions - 2)
        if not isinstance(self.ssa_values, _NamesInScope):
            self.ssa_values = _NamesInScope(self.ssa_values)
        outer_names = len(self.ssa_values)
        region = super().parse_optional_region(arguments)
        while len(self.ssa_values) > outer_names:
            self.ssa_values.popitem()
        self._open_regions -= 1
        return region

    def _parse_alias_def(self) -> None:
        name, start = self._current_token.text, self.pos
        if start in self._read_ends:
            self._resume_from(self._read_ends[start])
            return
        super()._parse_alias_def()  # type: ignore[no-untyped-call]
        self._read_ends[start] = self.pos
        span = range(start, self.pos)
        extent = self._aliases[name] = screen_mlir(self._text, self._file_name.data, self._aliases, span)
        limits.ALIAS_LENGTH.check(extent.length - len(span), self._where(start))

    @cached_property
    def _unread_locations(self) -> dict[str, int]:
        return location_aliases(self._text)

    def _parse_location(self) -> LocationAttr:
        """xDSL reads neither an alias that is defined after its use, nor the metadata of `fused`, nor a range."""
        name, start = self._current_token.text, self.pos
        if name.startswith("#") and name not in self.attribute_aliases and name in self._unread_locations:
            self._resume_from(self._unread_locations.pop(name))
            self._parse_alias_def()
            self._resume_from(start)
        if self.parse_optional_keyword("fused"):
            metadata = self.parse_optional_comma_separated_list(self.Delimiter.ANGLE, self.parse_attribute)
            parts = self.parse_comma_separated_list(self.Delimiter.SQUARE, self._parse_location)
            return FusedLoc(ArrayAttr(parts), metadata[0] if metadata else NoneAttr())
        location = super()._parse_location()
        if isinstance(location, FileLineColLoc) and self.parse_optional_keyword("to"):
            # Only the start is kept.
            self.parse_optional_integer()
            self.parse_punctuation(":")
            self.parse_integer()
        return location

    def _parse_builtin_affine_map(self) -> AffineMapAttr:
        # A long sum has no brackets, but is as deep as it is long.
        attribute = super()._parse_builtin_affine_map()
        level, depth = list(attribute.data.results), 0
        while level := [side for x in level if isinstance(x, AffineBinaryOpExpr) for side in (x.lhs, x.rhs)]:
            limits.AFFINE_NESTING.check(depth := depth + 1)
        return attribute

    def parse_dimension_list(self) -> list[int]:
        sizes = super().parse_dimension_list()
        limits.RANK.check(len(sizes))
        if math.prod(size for size in sizes if size > 0) >= 2**63:
            raise NetwrightError("no tensor has so many elements")
        return sizes

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Span[Any]) -> None:
        super()._register_ssa_definition(name, values, span)
        if isinstance(values[0], BlockArgument) and values[0].name_hint not in (None, name):
            self._argument_names[values[0]] = name

    def _complete_arguments(self, function: FuncOp) -> None:
        # The generic syntax may have left out any property, or given it any value. That is for the verifier to say.
        type, given = function.properties.get("function_type"), function.properties.get("arg_attrs", ArrayAttr([]))
        if not isinstance(type, FunctionType) or not isa(given, ArrayAttr[DictionaryAttr]):
            return
        all_tags = [dict(tags) for tags in functions.argument_tags(function)]
        for argument, tags in zip(function.args, all_tags):
            if argument in self._argument_names and functions.WEIGHT not in tags:
                # A name hint loses its numeric suffix, and an input's name must not.
                tags.setdefault(functions.NAME, StringAttr(self._argument_names[argument]))
            for tag in tags.keys() & {functions.WEIGHT, functions.DEFAULT}:
                tags[tag] = ArgumentData(self._argument_data(tags[tag], argument))
        if any(all_tags):
            function.arg_attrs = functions.tags_attr(all_tags)

    def _argument_data(self, attribute: Attribute, argument: BlockArgument) -> Constant:
        if isinstance(attribute, StringAttr):
            return self.stored_constant(attribute.data, functions.static_argument_spec(argument.type))
        if isinstance(attribute, DenseIntOrFPElementsAttr):
            constant = Constant(dense_to_array(attribute))
            if constant.spec == functions.static_argument_spec(argument.type):
                return constant
        raise NetwrightError(f"the data of argument {argument.index} does not have its type, {argument.type}")

    def _parse_attribute_entry(self) -> tuple[str, Attribute]:
        # The module's attributes are needed while its body is still being parsed.
        name, value = super()._parse_attribute_entry()
        if name == FORMAT and str(value) != f"{FORMAT_VERSION} : i64":
            raise NetwrightError(f"the file has format {value}; this Netwright reads format {FORMAT_VERSION}")
        if name == OP_VERSIONS:
            entries = value.data if isinstance(value, DictionaryAttr) else {"": value}
            self._versions = {op: n.value.data for op, n in entries.items() if op and isinstance(n, IntegerAttr)}
            if len(self._versions) < len(entries) or min(self._versions.values(), default=0) < 0:
                raise NetwrightError(f"{OP_VERSIONS} must map names of ops to whole numbers, but is {value}")
            self._refuse_newer_ops()
        if name == WEIGHTS_FILE:
            if not isinstance(value, StringAttr) or Path(value.data).name != value.data:
                raise NetwrightError(f"{WEIGHTS_FILE} must be the name of a file in the same folder, not {value}")
            path = file_inside(self._folder, value.data)
            if self._weights is None or self._weights.path != path:
                self._weights = WeightsFile(path)
        return name, value

    def _refuse_newer_ops(self) -> None:
        for name, version in self._versions.items():
            op = self._context.get_optional_op(name)
            if op and issubclass(op, GraphOp) and version > version_of(op):
                raise NetwrightError(
                    f"'{name}' was saved at version {version}, but this Netwright knows it only up to version "
                    f"{version_of(op)}; a newer release is needed"
                )

    def saved_version(self, op: type[GraphOp]) -> int:
        # Text that says nothing is from before the op's first change, and keeps the meaning that it had then.
        return self._versions.get(op.name, 0)

    def upgrade(self, op: GraphOp) -> None:
        upgrade(op, self.saved_version(type(op)))
        if self._bare_sizes:
            self._bare_sizes.prepare(op)

    def _parse_generic_operation(self, op_type: type[Operation]) -> Operation:
        op = super()._parse_generic_operation(op_type)
        if isinstance(op, GraphOp):
            self.upgrade(op)
        return op

    def _parse_block_body(self, block: Block) -> None:
        while (op := self.parse_optional_operation()) is not None:
            if isinstance(op, GraphOp) and op.CHECKPOINTS:
                # Its upgrade may have made new operands.
                for new in detached_ops(op.operands):
                    new.location = op.location
                    block.add_op(new)
            block.add_op(op)

    def stored_constant(self, key: str, spec: TensorSpec) -> Constant:
        if key in self._given_weights:
            return Constant(self._given_weights[key].view(spec.dtype).reshape(spec.static_shape), key)
        if self._weights is None:
            raise NetwrightError(
                "this text refers to stored weights but names no weights file; write it with -o FILE.mlir"
            )
        if (key, spec) not in self._stored:
            array = self._weights.get(key, spec.dtype, spec.static_shape)
            verify_weights({key: array}, self._weights.path)
            self._stored[key, spec] = Constant(array, key)
        return self._stored[key, spec]

    def _parse_file_metadata_dictionary(self) -> None:
        if (start := self.pos) in self._read_ends:
            self._resume_from(self._read_ends[start])
            return
        super()._parse_file_metadata_dictionary()
        self._read_ends[start] = self.pos

    def _parse_resource(self, dialect_name: str, interface: Any) -> None:
        """xDSL would put it in one table for the whole process."""
        key = self.parse_identifier_or_str_literal()
        self.parse_punctuation(":")
        self._blobs[key] = self._parse_token(MLIRTokenKind.STRING_LIT, "expected the data of a resource").span

    def _parse_builtin_dense_resource_attr(self) -> Any:
        place = self._where(self.pos)
        with self.in_angle_brackets():
            key = self.parse_identifier_or_str_literal()
        self.parse_punctuation(":", " and the resource's type")
        spec = functions.static_argument_spec(type := self.parse_type())
        if not self._blobs and not key.startswith(STORED):
            self._read_resources_ahead()
        with errors_at(place):
            return DenseIntOrFPElementsAttr(type, BytesAttr(self._resource(key, spec)))  # type: ignore[arg-type]

    def _read_resources_ahead(self) -> None:
        position = self.pos
        for start in metadata_starts(self._text):
            self._resume_from(start)
            self._parse_file_metadata_dictionary()
        self._resume_from(position)

    def _resource(self, key: str, spec: TensorSpec) -> Resource:
        if key.startswith(STORED) and key not in self._blobs:
            return Resource(self.stored_constant(key.removeprefix(STORED), spec).array.tobytes())
        require(key in self._blobs, f"the file has no data for the resource {key!r}")
        blob, size = self._blobs[key], math.prod(spec.static_shape) * spec.dtype.itemsize
        # After the 0x come four bytes of alignment.
        digits = self._text[blob.start + len('"0x00000000') : blob.end - 1]
        with suppress(ValueError):
            if self._text.startswith('"0x', blob.start) and len(digits) == 2 * size:
                return Resource(unhexlify(digits))
        raise NetwrightError(f"the resource {key!r} is not the {size} bytes of {spec}, in hexadecimal")

    def make_room(self, size: int) -> None:
        self._filled_bytes += size
        limits.FILLED_BYTES.check(self._filled_bytes)

    def _parse_dense_literal_type(self) -> Any:
        type = super()._parse_dense_literal_type()
        self.make_room(math.prod(type.get_shape()) * type.element_type.compile_time_size)
        return type

    def _parse_builtin_dense_attr(self) -> DenseIntOrFPElementsAttr:
        if self._text.startswith('<"0x', self.pos):
            return self._parse_dense_bytes()
        # xDSL would repeat the one value of a splat as Python objects, and check each.
        if not _SPLAT.match(self._text, self.pos):
            return super()._parse_builtin_dense_attr()
        with self.in_angle_brackets():
            element = self._parse_tensor_literal_element()
        self.parse_punctuation(":", " in dense attribute")
        type = self._parse_dense_literal_type()
        one = DenseIntOrFPElementsAttr.from_list(
            TensorType(type.element_type, [1]), [element.to_type(self, type.element_type)]
        )
        return DenseIntOrFPElementsAttr(type, BytesAttr(one.data.data * math.prod(type.get_shape())))

    def _parse_dense_bytes(self) -> DenseIntOrFPElementsAttr:
        """JAX writes weights so. They take less room than their text, and count toward no limit."""
        start = self.pos
        with self.in_angle_brackets():
            digits = self._consume_token().span
        self.parse_punctuation(":", " in dense attribute")
        type = Parser._parse_dense_literal_type(self)
        count, size = math.prod(type.get_shape()), (digits.len - len('"0x"')) // 2
        is_packed = type.element_type == i1 and size == (count + 7) // 8
        if not is_packed and size != count * type.element_type.compile_time_size:
            self._resume_from(start)
            return super()._parse_builtin_dense_attr()
        data = bytes.fromhex(self._text[digits.start + len('"0x') : digits.end - 1])
        if is_packed:
            data = np.unpackbits(np.frombuffer(data, np.uint8), count=count, bitorder="little").tobytes()
        return DenseIntOrFPElementsAttr(type, BytesAttr(data))

    def parse_optional_str_literal(self) -> str | None:
        # The printer escapes non-ASCII text, which the lexer then takes for bytes.
        if self._current_token.kind != MLIRTokenKind.BYTES_LIT:
            return super().parse_optional_str_literal()
        try:
            text = StringLiteral.from_span(self._current_token.span).bytes_contents.decode()
        except UnicodeDecodeError:
            return None
        self._consume_token()
        return text

    def _parse_builtin_densearray_attr(self) -> DenseArrayBase | None:
        # xDSL prints some floats in hexadecimal, and cannot read that here.
        start = self.pos
        type = self.parse_optional_type() if self.parse_optional_punctuation("<") else None
        if not (isinstance(type, Float16Type | Float32Type | Float64Type) and self.parse_optional_punctuation(":")):
            self._resume_from(start)
            return super()._parse_builtin_densearray_attr()
        items = self.parse_comma_separated_list(self.Delimiter.NONE, lambda: parse_literal(self))
        self.parse_punctuation(">", " in dense array")
        return DenseArrayBase(type, BytesAttr(b"".join(item.to_array(dtype_of(type), ()).tobytes() for item in items)))

    def _parse_tensor_literal_element(self) -> Parser._TensorLiteralElement:
        element = super()._parse_tensor_literal_element()
        if element.span.text.startswith("0x"):
            return _HexElement(element.is_negative, element.value, element.span)
        return element


class _HexElement(Parser._TensorLiteralElement):
    """In a float literal, hexadecimal gives the bits. xDSL would convert the number."""

    def to_type(self, parser: Any, type: Any) -> Any:
        if isinstance(type, AnyFloat) and isinstance(self.value, int):
            return type.unpack(self.value.to_bytes(type.compile_time_size, "little"), 1)[0]
        return super().to_type(parser, type)
