"""What a box says about its op."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from textwrap import wrap
from typing import Literal, TypeAlias

from xdsl.dialects import arith, cf, scf
from xdsl.dialects.builtin import IndexType, MemRefType, NameLoc, TensorType, UnregisteredOp
from xdsl.dialects.func import CallOp
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import Attribute, Operation, SSAValue

from netwright.dialects import kept, nn, nw
from netwright.ir.functions import CPU, function_around
from netwright.ir.literals import format_array
from netwright.ir.op import GraphOp
from netwright.ir.placement import PLACE
from netwright.ir.size_syntax import SizesAttr
from netwright.runtime.arrays import Array, is_float
from netwright.runtime.cpus import CPUS
from netwright.tools.reporting import printable

Family: TypeAlias = Literal["port", "product", "reduction", "map", "movement", "control", "other"]
Role: TypeAlias = Literal["title", "name", "detail", "flow", "constant", "shape", "place"]

_FAMILIES: dict[Family, str] = {
    "product": "attention convolution fc matrices transposed_convolution",
    "reduction": "batch_norm_gradients cumulative layer_norm_gradients normalization pooling reductions searching",
    "map": "activations curves elementwise arith math",
    "movement": "caches indexing movement sources nw tensor memref linalg",
    "control": "control effects ctrl kept scf cf",
}
_FAMILY_OF = {module: family for family, modules in _FAMILIES.items() for module in modules.split()}
"""By the file that defines an op of `nn`, and by the dialect of any other."""

MOST_ROWS = 3
"""Of each role."""
MOST_FLOW_ROWS = 10


@dataclass(frozen=True)
class Card:
    title: str
    family: Family
    name: str = ""
    """In the model."""
    details: tuple[str, ...] = ()
    constants: tuple[str, ...] = ()
    shapes: tuple[str, ...] = ()
    place: str = ""
    flow: tuple[str, ...] = ()
    """What a loop carries, gives and reads."""
    facts: tuple[tuple[str, str], ...] = ()
    """Terms with texts that are too long for the box."""

    @property
    def target(self) -> str:
        """An op that has no place yet runs on the host."""
        return CPUS[self.place].target if self.place in CPUS else self.place.partition("/")[0] or "host"

    def rows(self, width: int) -> list[tuple[Role, str]]:
        """Printable lines of at most `width` characters."""
        name = printable(self.name)
        rows: dict[Role, list[str]] = {
            "title": [printable(self.title)],
            "name": [name if len(name) <= width else _end_of(name, width)],
            "detail": _packed(self.details, width),
            "flow": _at_most([line for item in self.flow for line in _packed([item], width)], MOST_FLOW_ROWS),
            "constant": _packed(self.constants, width),
            "shape": _packed(self.shapes, width),
            "place": [printable(self.place)],
        }
        return [(role, _cut(text, width)) for role, texts in rows.items() for text in texts if text]


def target_colours(cards: Iterable[Card]) -> dict[str, int]:
    """Which of four colours each target gets. The host has none."""
    return dict(zip(sorted({card.target for card in cards} - {"host"}), cycle(range(4))))


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _end_of(name: str, width: int) -> str:
    """Names are often paths, which differ at their ends."""
    return "…" + re.sub(r"^[^/]{1,16}(?=/)", "", name[1 - width :])


def _packed(items: Iterable[str], width: int) -> list[str]:
    lines: list[str] = []
    for item in map(printable, items):
        if lines and len(lines[-1]) + len(item) + 2 <= width:
            lines[-1] += f", {item}"
        else:
            lines += wrap(item[: 2 * MOST_ROWS * width], width, subsequent_indent="  ", break_on_hyphens=False)
    return _at_most(lines, MOST_ROWS)


def _at_most(lines: list[str], count: int) -> list[str]:
    return lines if len(lines) <= count else [*lines[: count - 1], f"{lines[count - 1]} …"]


def is_shown(array: Array) -> bool:
    """Whether a picture may hold these values: one number, or a few integers such as indices."""
    return array.size <= (1 if is_float(array.dtype) else 8)


def shape_text(type: Attribute) -> str:
    if not isinstance(type, TensorType | MemRefType):
        text = str(type)
        for inner in getattr(type, "parameters", ()):
            text = text.replace(str(inner), shape_text(inner))
        return text
    encoding = type.encoding if isinstance(type, TensorType) else None
    symbolic = iter(encoding.data if isinstance(encoding, SizesAttr) else ())
    sizes = (next(symbolic, "?") if size < 0 else size for size in type.get_shape())
    return f"{type.element_type}[{', '.join(map(str, sizes))}]"


def constant_text(value: SSAValue, role: str) -> str:
    owner = value.owner
    if isinstance(owner, nn.ConstantOp) and is_shown(owner.data.array):
        text = f"= {format_array(owner.data.array)}"
    elif isinstance(owner, arith.ConstantOp) and not isinstance(value.type, TensorType):
        text = f"= {str(owner.value).partition(' : ')[0]}"
    else:
        text = shape_text(value.type)
    return f"{role} {text}"


def operand_roles(op: Operation) -> list[str]:
    names = [name for name, _ in op.operand_definitions()] if isinstance(op, GraphOp) else []
    names = names or ["constant"]
    return [names[min(index, len(names) - 1)] for index in range(len(op.operands))]


def op_title(op: Operation) -> str:
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name


def op_label(op: Operation) -> str:
    """Its title, and what tells it from others of its kind."""
    about = _work(op.walk())[:3] if isinstance(op, GenericOp) else list(_details(op)) if isinstance(op, CallOp) else []
    return op_title(op) + f" ({' '.join(about)})" * bool(about)


def node_name(op: Operation) -> str:
    return op.location.desc.data if isinstance(op.location, NameLoc) else ""


def op_card(
    op: Operation,
    constants: Iterable[str],
    made: Iterable[SSAValue],
    body: Sequence[Operation],
    callee: Operation | None = None,
    flow: Iterable[str] = (),
) -> Card:
    """`made` is what the op gives or writes, and `body` the ops that are hidden in its box."""
    return Card(
        op_title(op),
        family_of(op, body),
        node_name(op),
        (*_details(op), *_work(body)),
        tuple(constants),
        tuple(shape_text(value.type) for value in made),
        place_text(op, *body, callee, function_around(op)),
        tuple(flow),
        tuple(_facts(op)),
    )


def _facts(op: Operation) -> Iterator[tuple[str, str]]:
    if isinstance(op, GenericOp):
        yield "iterators", ", ".join(f"d{axis} {kind.data.value}" for axis, kind in enumerate(op.iterator_types))
        roles = ["in"] * len(op.inputs) + ["out"] * len(op.outputs)
        yield "maps", "\n".join(f"{role} {each.data}" for role, each in zip(roles, op.indexing_maps))


def place_text(*ops: Operation | None) -> str:
    """Of the first of `ops` that has a place or a CPU."""
    places = (op.attributes[key] for op in ops if op for key in (PLACE, CPU) if key in op.attributes)
    return str(getattr(next(places, None), "data", ""))


def family_of(op: Operation, body: Sequence[Operation]) -> Family:
    if nests := [each for each in (op, *body) if isinstance(each, GenericOp)]:
        reducing = [nest for nest in nests if _reductions(nest)]
        if any(len(nest.inputs) > 1 and {"mulf", "muli"} & set(_work(nest.walk())) for nest in reducing):
            return "product"
        return "reduction" if reducing else "map" if _work(body) else "movement"
    if isinstance(op, nw.LaunchOp):
        return "other"
    module = type(op).__module__.rpartition(".")[2] if op.dialect_name() == "nn" else op.dialect_name()
    return _FAMILY_OF.get(module, "other")


def _reductions(nest: GenericOp) -> int:
    return sum(kind.data != IteratorType.PARALLEL for kind in nest.iterator_types)


def _details(op: Operation) -> Iterator[str]:
    if isinstance(op, kept.KeptNodeOp):
        yield from re.findall(r"op_type: .(\w+)", op.node)[:1]
    elif isinstance(op, GraphOp):
        for name, param in op.PARAMS.items():
            if name in op.properties:
                yield f"{name} = {param.format(param.decode(op.properties[name]))}"
    elif isinstance(op, CallOp):
        yield f"@{op.callee.string_value()}"
    elif isinstance(op, cf.AssertOp):
        yield op.msg.data
    elif isinstance(op, GenericOp):
        reduced = f" ({_reductions(op)} reducing)" if _reductions(op) else ""
        yield _loops(len(op.iterator_types)) + reduced
    elif isinstance(op, scf.ForOp):
        yield _loops(sum(isinstance(each, scf.ForOp) for each in op.walk()))
    if isinstance(op, nw.LaunchOp):
        yield from (f"{name} = {value!r}" for name, value in op.keywords.items())


def _loops(count: int) -> str:
    return f"{count} loop{'s' * (count != 1)}"


def _work(body: Iterable[Operation]) -> list[str]:
    """The kinds of arithmetic on data."""
    computing = (op for op in body if op.name.startswith(("arith.", "math.", "vector.fma")) and op.operands)
    return list(dict.fromkeys(op.name.partition(".")[2] for op in computing if not _is_on_indices(op)))


def _is_on_indices(op: Operation) -> bool:
    return all(isinstance(type, IndexType) for type in op.operand_types)
