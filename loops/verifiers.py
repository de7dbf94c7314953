"""What MLIR checks of the ops below `nn`, and xDSL does not. Passes and back ends rely on it.

Ops go by their names, so that verifying a graph imports none of their dialects.
"""

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any, TypeAlias

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    IndexType,
    MemRefType,
    StridedLayoutAttr,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
    i1,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import Commutative

from netwright.ir.functions import TILE
from netwright.support import limits
from netwright.support.errors import NetwrightError

_Check: TypeAlias = Callable[[Any], None]
_CHECKS: dict[str, _Check] = {}
_SHAPED = (TensorType, MemRefType, VectorType)


def check_lowered(op: Operation) -> None:
    try:
        for result in op.results:
            _check_type(result.type)
        if check := _CHECKS.get(op.name):
            check(op)
        elif op.name.startswith("linalg.") and hasattr(op, "get_indexing_maps"):
            _nest(op)
        elif op.name.startswith(("arith.", "math.")):
            _lanewise(op)
    except NetwrightError as error:
        raise NetwrightError(f"'{op.name}': {error.message}") from None


def _checks(*names: str) -> Callable[[_Check], _Check]:
    def register(check: _Check) -> _Check:
        _CHECKS.update(dict.fromkeys(names, check))
        return check

    return register


def _need(condition: object, message: str, *subjects: object) -> None:
    """Printing the `subjects` takes longer than any check, so it waits for a failure."""
    if not condition:
        raise NetwrightError(message.format(*subjects))


def _shape(value: SSAValue) -> tuple[int, ...]:
    if not isinstance(value.type, _SHAPED):
        raise NetwrightError(f"expected a type with a rank, but got {value.type}")
    return value.type.get_shape()


def _lanes(value: SSAValue) -> tuple[int, ...]:
    return value.type.get_shape() if isinstance(value.type, _SHAPED) else ()


def _element(value: SSAValue) -> Attribute:
    has_elements = isinstance(value.type, (*_SHAPED, UnrankedMemRefType, UnrankedTensorType))
    return value.type.element_type if has_elements else value.type  # type: ignore[attr-defined]


def _agree(first: Sequence[int], second: Sequence[int]) -> bool:
    return len(first) == len(second) and all(a == b or DYNAMIC_INDEX in (a, b) for a, b in zip(first, second))


def _same_elements(first: SSAValue, second: SSAValue) -> None:
    _need(_element(first) == _element(second), "{} and {} differ in their element type", first.type, second.type)


def _one_for_each_open(static: Iterable[int], values: Sequence[SSAValue], what: str) -> None:
    count = list(static).count(DYNAMIC_INDEX)
    _need(len(values) == count, "expected {} dynamic {}, but got {}", count, what, len(values))


def _check_type(type: Attribute) -> None:
    if isinstance(type, MemRefType) and isinstance(type.layout, StridedLayoutAttr):
        _need(len(type.layout.strides) == len(type.shape), "{} needs one stride for each axis", type)
    elif isinstance(type, VectorType):
        _need(all(size > 0 for size in type.get_shape()), "{} has no elements", type)
        limits.LANES.check(type.element_count())


def _block(region: Region, arguments: Iterable[Attribute], terminator: str, yielded: Iterable[Attribute]) -> Block:
    block = region.first_block
    if block is None or block is not region.last_block or block.last_op is None or block.last_op.name != terminator:
        raise NetwrightError(f"a region must be one block that ends in {terminator}")
    for verb, types, wanted in (("take", block.arg_types, arguments), ("give", block.last_op.operand_types, yielded)):
        if list(types) != (wanted := list(wanted)):
            texts = (", ".join(map(str, each)) for each in (wanted, types))
            raise NetwrightError("a region must {} ({}), not ({})".format(verb, *texts))
    return block


@_checks("func.func")
def _function(op: Any) -> None:
    visibility = op.sym_visibility.data if op.sym_visibility else "public"
    _need(visibility in ("public", "private", "nested"), "there is no visibility {!r}", visibility)
    for type in op.function_type.inputs:
        _check_type(type)


def _has_its_own_body(op: Any, block: Block) -> bool:
    import netwright.dialects.linalg_bodies  # noqa: F401

    only_moves = len(op.operands) == 2 and [list(inner.operands) for inner in block.ops] == [[block.args[0]]]
    if op.name == "linalg.transpose" or (only_moves and op.name in ("linalg.fill", "linalg.copy")):
        return only_moves

    def steps(body: Block) -> list[object]:
        values = [*body.args, *(result for inner in body.ops for result in inner.results)]
        reads = ([values.index(x) if x in values else -1 for x in inner.operands] for inner in body.ops)
        return [
            (x.name, x.result_types, sorted(read) if x.has_trait(Commutative) else read)
            for x, read in zip(body.ops, reads)
        ]

    return steps(block) == steps(op.get_hidden_region(op.inputs, op.outputs).block)


def _check_named(op: Any) -> None:
    """Each of these would change the op's meaning in MLIR, and be passed over or lost in printing here."""
    for name in op.attributes.keys() & {"cast", "indexing_maps", "permutation", "strides", "dilations"}:
        raise NetwrightError(f"the attribute {name!r} is not supported here; write the op as a linalg.generic")
    for name, definition in op.get_irdl_definition().properties.items():
        is_default = "indexing_maps" not in name or op.properties[name] == definition.default_value
        _need(is_default, "other indexing maps are not supported; write the op as a linalg.generic")
    if op.name == "linalg.transpose":
        axes = list(op.permutation.get_values())
        _need(sorted(axes) == list(range(len(axes))), "{} is no permutation", axes)


def _nest(op: Any) -> None:
    _need(op.outputs and all(isinstance(x.type, TensorType | MemRefType) for x in op.outputs), "it needs outputs")
    tensors = [x.type for x in op.outputs if isinstance(x.type, TensorType)]
    _need(list(op.result_types) == tensors, "the results must have the types of the outputs that are tensors")
    kinds = {type(x.type) for x in op.operands if isinstance(x.type, _SHAPED)}
    _need(len(kinds) == 1, "the operands must be all tensors or all memrefs, apart from scalars")
    block = _block(op.body, map(_element, op.operands), "linalg.yield", map(_element, op.outputs))
    if op.name != "linalg.generic":
        _need(_has_its_own_body(op, block), "the body is not the one that the op's name stands for")
        _check_named(op)
    limits.NEST_LOOPS.check(loops := len(op.get_iterator_types()))
    for inner in block.ops:
        if inner.name == "linalg.index":
            _need(0 <= inner.properties["dim"].value.data < loops, "linalg.index names no loop")


@_checks("tensor.empty")
def _allocation(op: Any) -> None:
    _one_for_each_open(_shape(op.results[0]), op.dynamic_sizes, "sizes")


@_checks("memref.cast", "tensor.cast")
def _cast(op: Any) -> None:
    source, target = op.operands[0], op.results[0]
    _same_elements(source, target)
    if isinstance(source.type, _SHAPED) and isinstance(target.type, _SHAPED):
        _need(_agree(_shape(source), _shape(target)), "{} and {} differ in shape", source.type, target.type)


@_checks("memref.collapse_shape", "memref.expand_shape", "tensor.collapse_shape", "tensor.expand_shape")
def _reshape(op: Any) -> None:
    _same_elements(op.src, op.result)
    coarse, fine = _shape(op.result), _shape(op.src)
    if op.name.endswith("expand_shape"):
        coarse, fine, stated = fine, coarse, op.static_output_shape.get_values()
        _need(_agree(stated, fine), "output_shape does not fit {}", op.result.type)
        _one_for_each_open(stated, op.operands[1:], "sizes")
    groups = [[axis.value.data for axis in group] for group in op.reassociation]
    axes = [axis for group in groups for axis in group]
    is_partition = axes == list(range(len(fine))) and all(groups) if groups else set(fine) <= {1}
    _need(is_partition and len(groups) == len(coarse), "the groups {} do not fit the ranks", groups)
    for group, size in zip(groups, coarse):
        if DYNAMIC_INDEX not in (parts := [fine[axis] for axis in group]):
            _need(_agree([size], [prod(parts)]), "the sizes {} do not make {}", parts, size)


@_checks("memref.subview", "memref.reinterpret_cast", "tensor.extract_slice", "tensor.insert_slice")
def _slice(op: Any) -> None:
    whole, part = (op.dest, op.source) if op.name == "tensor.insert_slice" else (op.source, op.result)
    _same_elements(whole, part)
    is_cast = op.name == "memref.reinterpret_cast"
    rank, sizes = len(_shape(part if is_cast else whole)), op.static_sizes.get_values()
    for name in ("offsets", "sizes", "strides"):
        static, count = getattr(op, f"static_{name}").get_values(), 1 if is_cast and name == "offsets" else rank
        _need(len(static) == count, "expected {} {}, but got {}", count, name, len(static))
        _one_for_each_open(static, getattr(op, name), name)
    _need(all(size >= 0 or size == DYNAMIC_INDEX for size in sizes), "a size is negative")
    # A part of lower rank has dropped axes of size 1.
    _need(len(_shape(part)) < rank or _agree(sizes, _shape(part)), "the sizes do not fit {}", part.type)
    _need(part is op.result or op.result.type == whole.type, "the result must have the type of the destination")


@_checks("memref.extract_strided_metadata")
def _metadata(op: Any) -> None:
    _same_elements(op.source, op.base_buffer)
    _need(len(op.sizes) == len(op.strides) == len(_shape(op.source)), "it gives a size and a stride for each axis")


@_checks("memref.dim", "tensor.dim")
def _dim(op: Any) -> None:
    if getattr(op.index.owner, "name", None) == "arith.constant" and isinstance(op.source.type, _SHAPED):
        axis = op.index.owner.value.value.data
        _need(0 <= axis < len(_shape(op.source)), "{} has no axis {}", op.source.type, axis)


@_checks("memref.load", "tensor.extract")
def _load(op: Any) -> None:
    _need(len(op.indices) == len(_shape(op.operands[0])), "it needs one index for each axis")
    _need(op.results[0].type == _element(op.operands[0]), "the result must have the element type")


@_checks("vector.maskedload", "vector.maskedstore")
def _masked(op: Any) -> None:
    vector = (op.results or op.operands)[-1]
    fits = _lanes(op.mask) == _lanes(vector) and op.operands[-1].type == vector.type
    _need(fits, "the mask and the vectors differ in type")


@_checks("vector.reduction")
def _reduction(op: Any) -> None:
    _need(op.dest.type == _element(op.vector), "the result must have the element type")


@_checks("simd.select")
def _select(op: Any) -> None:
    _need(op.if_true.type == op.if_false.type == op.result.type, "the choices and the result differ in type")
    _lanewise(op)


@_checks("arith.cmpi", "arith.cmpf", "simd.cmpf")
def _comparison(op: Any) -> None:
    _need(0 <= op.predicate.value.data < (10 if op.name == "arith.cmpi" else 16), "there is no such predicate")
    _need(op.lhs.type == op.rhs.type and _element(op.result) == i1, "it compares values of one type, and gives i1")
    _need(isinstance(_element(op.lhs), AnyFloat) == op.name.endswith("f"), "it cannot compare {}", op.lhs.type)
    _lanewise(op)


def _lanewise(op: Operation) -> None:
    values = (*op.operands[op.name == "arith.select" :], *op.results)
    if any(isinstance(value.type, _SHAPED) for value in values):
        forms = {(type(value.type), _lanes(value)) for value in values}
        _need(len(forms) == 1, "the operands and the result differ in shape")


@_checks("scf.if")
def _branch(op: Any) -> None:
    for region in op.regions if op.results or op.false_region.blocks else [op.true_region]:
        _block(region, (), "scf.yield", op.result_types)


@_checks("scf.for")
def _counted_loop(op: Any) -> None:
    _need([x.type for x in op.iter_args] == list(op.result_types), "the results must have the carried types")
    _block(op.body, [op.lb.type, *op.result_types], "scf.yield", op.result_types)


@_checks("scf.while")
def _open_loop(op: Any) -> None:
    _block(op.before_region, op.operand_types, "scf.condition", [i1, *op.result_types])
    _block(op.after_region, op.result_types, "scf.yield", op.operand_types)


@_checks("scf.parallel")
def _parallel_loop(op: Any) -> None:
    _block(op.body, [IndexType()] * len(op.upperBound), "scf.reduce", op.result_types)
    if TILE in op.attributes:
        _need(len(op.upperBound) == 2, "a tile has two loops, for rows and columns")
        _need(not any(TILE in inner.attributes for inner in op.body.walk()), "a tile cannot hold another")
