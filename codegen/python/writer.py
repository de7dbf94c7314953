"""Lines of Python, with a name for each SSA value and a record of the helpers that they call."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from netwright.codegen.python.embedding import GeneratedModule
from netwright.codegen.python.helpers import require_shape
from netwright.ir.locations import where
from netwright.ir.types import dtype_of
from netwright.loops.nests import element_type_of, shape_of
from netwright.runtime.arrays import DType, is_numpy_type
from netwright.support import limits

Extent: TypeAlias = int | str
"""A literal size, or the Python expression that gives it."""


class PythonWriter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.texts: dict[SSAValue, str] = {}
        self.shapes: dict[SSAValue, list[Extent]] = {}
        self.blocks: dict[SSAValue, str] = {}
        """What the allocator gave for each allocated buffer."""
        self.returned: set[SSAValue] = set()
        """The buffers that go to the caller."""
        self.lengthened: dict[SSAValue, SSAValue] = {}
        """For each buffer that the kernel `lengthen` gave, the input that it starts with."""
        self.functions: dict[str, FuncOp] = {}
        """Those of the module, by name."""
        self.callees: dict[str, str] = {}
        """The name in Python of each function that the model calls."""
        self.is_in_callee = False
        self.is_guarded = False
        """Whether the IR may come from outside, so that nothing is known of how it uses its buffers and indices."""
        self.sizes: set[SSAValue] = set()
        """Indices that are made of sizes, counters and small constants alone, and so do not overflow."""
        self.node: str | None = None
        """The source node that the last comment named."""
        self.module = GeneratedModule()
        self._depth = self._loops = 0
        self._count = 0
        self._views: ChainMap[str, str] = ChainMap()

    def line(self, text: str) -> None:
        self.lines.append("    " * self._depth + text)

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(f"{header}:")
        is_loop = header.startswith(("for ", "while "))
        self._depth, self._loops = self._depth + 1, self._loops + is_loop
        limits.PYTHON_LOOP_NESTING.check(self._loops)
        length, self._views = len(self.lines), self._views.new_child()
        yield
        self._views = self._views.parents
        if all(line.lstrip().startswith("#") for line in self.lines[length:]):
            self.line("pass")
        self._depth, self._loops = self._depth - 1, self._loops - is_loop

    @contextmanager
    def emitting(self, op: Operation) -> Iterator[None]:
        """Around the statements of each op of a block. The profiler puts its clock here."""
        yield

    def fresh(self, prefix: str = "v") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def assign(self, expression: str, prefix: str = "v") -> str:
        name = self.fresh(prefix)
        self.line(f"{name} = {expression}")
        return name

    def define(self, value: SSAValue, expression: str, shape: Iterable[Extent] | None = None) -> None:
        self.texts[value] = self.assign(expression)
        if shape is not None:
            self.shapes[value] = list(shape)

    def define_view(self, value: SSAValue, expression: str, shape: Iterable[Extent]) -> None:
        """Equal layers take the same views of the arena, and each is made once."""
        if expression not in self._views:
            self._views[expression] = self.assign(expression)
        self.texts[value], self.shapes[value] = self._views[expression], list(shape)

    def variables(self, values: Sequence[SSAValue]) -> list[str]:
        """Names for values that several statements will set."""
        self.texts.update({value: self.fresh() for value in values})
        return [self[value] for value in values]

    def __getitem__(self, value: SSAValue) -> str:
        return self.texts[value]

    def extent(self, value: SSAValue, axis: int) -> Extent:
        if (size := shape_of(value)[axis]) >= 0:
            return size
        return self.shapes[value][axis] if value in self.shapes else f"{self[value]}.shape[{axis}]"

    def guard_shape(self, op: Operation, value: SSAValue, shape: Iterable[Extent]) -> None:
        if self.is_guarded:
            self.line(f"{self.helper(require_shape)}({', '.join(map(str, [repr(where(op)), self[value], *shape]))})")

    def helper(self, definition: Callable[..., Any]) -> str:
        """The name of a function or class, which the source will carry along with those that it uses."""
        return self.module.embed(definition)


def dtype_text(dtype: DType) -> str:
    return f"np.{dtype.name}" if is_numpy_type(dtype) else f"ml_dtypes.{dtype.name}"


def dtype_of_value(value: SSAValue) -> DType:
    return dtype_of(element_type_of(value))


def tuple_text(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    return f"({texts[0]},)" if len(texts) == 1 else f"({', '.join(texts)})"


def product_text(extents: Iterable[Extent]) -> Extent:
    literal, names = 1, []
    for extent in extents:
        if isinstance(extent, int):
            literal *= extent
        else:
            names.append(extent)
    return " * ".join(names + ([str(literal)] if literal != 1 else [])) if names else literal
