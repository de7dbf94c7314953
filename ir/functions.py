"""A model is a `func.func`. Tags on its arguments and results say how it is called."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    IndexType,
    IntegerType,
    MemRefType,
    ModuleOp,
    StringAttr,
    TensorType,
    UnrankedTensorType,
    i64,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation

from netwright.ir.constants import ArgumentData
from netwright.ir.locations import errors_in
from netwright.ir.own_types import held_as
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import Size, symbol_name
from netwright.ir.types import TensorSpec, UnknownType, container_of, dtype_of, is_own_type, spec_of
from netwright.runtime.arrays import OBJECT, Array, DType, is_integer, numpy_dtype
from netwright.runtime.cpus import Cpu, cpu_named
from netwright.runtime.signature import Input, Signature
from netwright.support.errors import NetwrightError, unknown_name

NAME = "nw.name"
"""On an argument or a result: the name by which callers know it."""
DEFAULT = "nw.default"
"""On an argument: the value of the input if the caller leaves it out."""
WEIGHT = "nw.weight"
"""On an argument in lowered IR: it is not an input but a constant, with this value."""
SIZES = "nw.sizes"
"""On an argument in lowered IR: the names of its dynamic sizes."""
WRITTEN = "nw.written"
"""On a cast of a tensor to a buffer: the buffer may be written, so it is a copy if the tensor is still needed."""
FIXED_SIZES = "nw.fixed_sizes"
"""On an `scf` loop: what it carries is its own to write, and has the same sizes in every trip."""
UNSIGNED = "nw.unsigned"
"""On an argument or a result in lowered IR: the caller sees its signless integers as unsigned."""
ITEM_SHAPE = "nw.item_shape"
"""On an input that is a sequence or an optional: the shape that its tensors should have, with -1 for any size."""
KERNEL = "nw.kernel"
"""On a declaration: the library kernel that it stands for."""
CPU = "nw.cpu"
"""On a function: it is compiled to machine code for the CPU of this name, and a model calls it."""

INITIALIZERS = "nw.initializers"
"""On a module from ONNX: the names of the constants that were initializers, and so count as weights."""

KEYWORDS = "nw.keywords"
"""On a call of a library kernel: its keyword arguments, as a dictionary."""
OPERAND_TYPES = "nw.operand_types"
"""On a call of a library kernel: NumPy's name for the element type of each operand and result, if any is unsigned."""
ALLOCATES = "nw.allocates"
"""On a call of a library kernel: it returns its results, and takes no arrays to fill."""

ATTRIBUTES = "nw.attributes"
"""On an opaque op: the attributes that it had in its source."""
TILE = "nw.tile"
"""On an `scf.parallel` that is a register tile: its most rows, and the lanes of its vectors."""

Tags = Mapping[str, Attribute]


def defined_functions(module: ModuleOp) -> list[FuncOp]:
    """Those that have a body, other than native code."""
    return [op for op in module.ops if isinstance(op, FuncOp) and not op.is_declaration and CPU not in op.attributes]


def entry_points(module: ModuleOp) -> list[FuncOp]:
    """The models: the public functions, or all of them if none is public."""
    functions = defined_functions(module)
    return [function for function in functions if not is_private(function)] or functions


def function_around(op: Operation) -> FuncOp | None:
    parent = op.parent_op()
    return parent if parent is None or isinstance(parent, FuncOp) else function_around(parent)


def symbol_of(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def is_private(op: Operation) -> bool:
    return symbol_of(op) is not None and op.get_attr_or_prop("sym_visibility") == StringAttr("private")


def native_functions(module: ModuleOp) -> dict[str, FuncOp]:
    return {op.sym_name.data: op for op in module.ops if isinstance(op, FuncOp) and CPU in op.attributes}


def cpu_of(function: FuncOp) -> Cpu:
    name = function.attributes[CPU]
    with errors_in(function):
        return cpu_named(name.data if isinstance(name, StringAttr) else str(name))


def declared_kernels(module: ModuleOp) -> dict[str, str]:
    """The library kernel behind each symbol that declares one."""
    tagged = ((op, op.attributes.get(KERNEL)) for op in module.ops if isinstance(op, FuncOp))
    return {op.sym_name.data: kernel.data for op, kernel in tagged if isinstance(kernel, StringAttr)}


def entry_function(module: ModuleOp, name: str | None = None) -> FuncOp:
    """The function called `name`; by default the only public one, or `main`."""
    functions = {function.sym_name.data: function for function in defined_functions(module)}
    if name is None and len(models := entry_points(module)) == 1:
        return models[0]
    if (name or "main") not in functions:
        raise unknown_name("entry function", name or "main", functions)
    return functions[name or "main"]


def argument_tags(function: FuncOp) -> list[Tags]:
    return _tags(function.arg_attrs, len(function.function_type.inputs))


def result_tags(function: FuncOp) -> list[Tags]:
    return _tags(function.res_attrs, len(function.function_type.outputs))


def _tags(attributes: ArrayAttr[DictionaryAttr] | None, count: int) -> list[Tags]:
    return [entry.data for entry in attributes] if attributes else [{}] * count


def tags_attr(tags: Sequence[Tags]) -> ArrayAttr[DictionaryAttr] | None:
    return ArrayAttr(DictionaryAttr(dict(entry)) for entry in tags) if any(tags) else None


def tagged_data(tags: Tags, tag: str) -> Array | None:
    data = tags.get(tag)
    return data.data.array if isinstance(data, ArgumentData) else None


def _name(tags: Tags, fallback: str) -> str:
    name = tags.get(NAME)
    return name.data if isinstance(name, StringAttr) else fallback


def input_name(argument: BlockArgument, tags: Tags) -> str:
    return _name(tags, argument.name_hint or f"input{argument.index}")


def output_names(function: FuncOp) -> tuple[str, ...]:
    return tuple(_name(tags, f"output{index}") for index, tags in enumerate(result_tags(function)))


def is_scalar(type: Attribute) -> bool:
    return isinstance(type, IntegerType | IndexType | AnyFloat)


def outer_dtype(type: Attribute, tags: Tags) -> DType:
    """The element type of an argument or result, as the caller sees it."""
    if is_own_type(type):
        return held_as(type).dtype
    if container_of(type) or is_scalar(type):
        return dtype_of(type)
    if isinstance(type, UnknownType):
        return OBJECT
    if not isinstance(type, TensorType | MemRefType | UnrankedTensorType):
        raise NetwrightError(f"a model takes and gives tensors, memrefs, numbers, sequences or optionals, not {type}")
    dtype = dtype_of(type.element_type)
    return numpy_dtype(f"u{dtype.name}") if UNSIGNED in tags and is_integer(dtype) else dtype


def static_argument_spec(type: Attribute) -> TensorSpec:
    if not isinstance(type, TensorType | MemRefType) or DYNAMIC_INDEX in type.get_shape():
        raise NetwrightError(f"stored data needs an argument with a static shape, not {type}")
    return TensorSpec(dtype_of(type.element_type), type.get_shape())


def signature_of(function: FuncOp) -> Signature:
    with errors_in(function):
        inputs = tuple(
            _input(argument, tags, is_private(function))
            for argument, tags in zip(function.args, argument_tags(function))
            if WEIGHT not in tags
        )
        outputs = output_names(function)
        for kind, names in (("inputs", [input.name for input in inputs]), ("outputs", list(outputs))):
            if len(set(names)) != len(names):
                raise NetwrightError(f"two {kind} are called {max(names, key=names.count)!r}")
        return Signature(inputs, outputs)


def _input(argument: BlockArgument, tags: Tags, is_only_called: bool) -> Input:
    name, type = input_name(argument, tags), argument.type
    type = held_as(type, name).type if is_own_type(type) else type
    dtype = outer_dtype(type, tags)
    if is_scalar(type):
        return Input(name, dtype, ())
    if not isinstance(type, TensorType | MemRefType):
        stated = tags.get(ITEM_SHAPE)
        sizes = stated.get_values() if isinstance(stated, DenseArrayBase) else None
        expected = tuple(f"{name}_{axis}" if size < 0 else int(size) for axis, size in enumerate(sizes or ()))
        return Input(name, dtype, None if sizes is None else expected, container=container_of(type))
    if isinstance(type, TensorType) and isinstance(type.encoding, SizesAttr) and SIZES not in tags:
        shape = tuple(
            _input_size(size, f"{name}[{axis}]" * is_only_called) for axis, size in enumerate(spec_of(type).shape)
        )
    else:
        tagged = tags.get(SIZES)
        names = iter([item.data for item in tagged] if isinstance(tagged, ArrayAttr) else [])
        shape = tuple(
            next(names, f"{name}_{axis}") if size == DYNAMIC_INDEX else size
            for axis, size in enumerate(type.get_shape())
        )
    default = tagged_data(tags, DEFAULT)
    return Input(name, dtype, shape, None if default is None else default.view(dtype))


def item_shape_tags(input: Input) -> dict[str, Attribute]:
    if not input.container or input.sizes is None:
        return {}
    return {ITEM_SHAPE: DenseArrayBase.from_list(i64, [size if isinstance(size, int) else -1 for size in input.sizes])}


def _input_size(size: Size, fallback: str) -> int | str:
    """The argument of a private function may have an expression, which its calls then prove or guard."""
    literal_or_name = size if isinstance(size, int) else symbol_name(size) or fallback or None
    if literal_or_name is None:
        raise NetwrightError(f"the size of an input is a number or a name, not {size}")
    return literal_or_name
