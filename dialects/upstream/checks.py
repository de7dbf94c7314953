"""What the verifiers of several of xDSL's dialects share."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    MemRefType,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
    i1,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from netwright.support.errors import NetwrightError

SHAPED = (TensorType, MemRefType, VectorType)


def need(condition: object, message: str, *subjects: object) -> None:
    """Printing the `subjects` takes longer than any check, so it waits for a failure."""
    if not condition:
        raise NetwrightError(message.format(*subjects))


def shape_of(value: SSAValue) -> tuple[int, ...]:
    if not isinstance(value.type, SHAPED):
        raise NetwrightError(f"expected a type with a rank, but got {value.type}")
    return value.type.get_shape()


def lanes_of(value: SSAValue) -> tuple[int, ...]:
    return value.type.get_shape() if isinstance(value.type, SHAPED) else ()


def element_of(value: SSAValue) -> Attribute:
    has_elements = isinstance(value.type, (*SHAPED, UnrankedMemRefType, UnrankedTensorType))
    return value.type.element_type if has_elements else value.type  # type: ignore[attr-defined]


def agree(first: Sequence[int], second: Sequence[int]) -> bool:
    return len(first) == len(second) and all(a == b or DYNAMIC_INDEX in (a, b) for a, b in zip(first, second))


def check_same_elements(first: SSAValue, second: SSAValue) -> None:
    need(element_of(first) == element_of(second), "{} and {} differ in their element type", first.type, second.type)


def check_dynamic_count(static: Iterable[int], values: Sequence[SSAValue], what: str) -> None:
    count = list(static).count(DYNAMIC_INDEX)
    need(len(values) == count, "expected {} dynamic {}, but got {}", count, what, len(values))


def checked_block(
    region: Region, arguments: Iterable[Attribute], terminator: str, yielded: Iterable[Attribute]
) -> Block:
    block = region.first_block
    if block is None or block is not region.last_block or block.last_op is None or block.last_op.name != terminator:
        raise NetwrightError(f"a region must be one block that ends in {terminator}")
    for verb, types, wanted in (("take", block.arg_types, arguments), ("give", block.last_op.operand_types, yielded)):
        if list(types) != (wanted := list(wanted)):
            texts = (", ".join(map(str, each)) for each in (wanted, types))
            raise NetwrightError("a region must {} ({}), not ({})".format(verb, *texts))
    return block


def check_lanewise(op: Operation) -> None:
    values = (*op.operands[op.name == "arith.select" :], *op.results)
    if any(isinstance(value.type, SHAPED) for value in values):
        forms = {(type(value.type), lanes_of(value)) for value in values}
        need(len(forms) == 1, "the operands and the result differ in shape")


def check_cast(op: Any) -> None:
    source, target = op.operands[0], op.results[0]
    check_same_elements(source, target)
    if isinstance(source.type, SHAPED) and isinstance(target.type, SHAPED):
        need(agree(shape_of(source), shape_of(target)), "{} and {} differ in shape", source.type, target.type)


def check_reshape(op: Any) -> None:
    check_same_elements(op.src, op.result)
    coarse, fine = shape_of(op.result), shape_of(op.src)
    if op.name.endswith("expand_shape"):
        coarse, fine, stated = fine, coarse, op.static_output_shape.get_values()
        need(agree(stated, fine), "output_shape does not fit {}", op.result.type)
        check_dynamic_count(stated, op.operands[1:], "sizes")
    groups = [[axis.value.data for axis in group] for group in op.reassociation]
    axes = [axis for group in groups for axis in group]
    is_partition = axes == list(range(len(fine))) and all(groups) if groups else set(fine) <= {1}
    need(is_partition and len(groups) == len(coarse), "the groups {} do not fit the ranks", groups)
    for group, size in zip(groups, coarse):
        if DYNAMIC_INDEX not in (parts := [fine[axis] for axis in group]):
            need(agree([size], [prod(parts)]), "the sizes {} do not make {}", parts, size)


def check_slice(op: Any) -> None:
    whole, part = (op.dest, op.source) if op.name == "tensor.insert_slice" else (op.source, op.result)
    check_same_elements(whole, part)
    is_cast = op.name == "memref.reinterpret_cast"
    rank, sizes = len(shape_of(part if is_cast else whole)), op.static_sizes.get_values()
    for name in ("offsets", "sizes", "strides"):
        static, count = getattr(op, f"static_{name}").get_values(), 1 if is_cast and name == "offsets" else rank
        need(len(static) == count, "expected {} {}, but got {}", count, name, len(static))
        check_dynamic_count(static, getattr(op, name), name)
    need(all(size >= 0 or size == DYNAMIC_INDEX for size in sizes), "a size is negative")
    # A part of lower rank has dropped axes of size 1.
    need(len(shape_of(part)) < rank or agree(sizes, shape_of(part)), "the sizes do not fit {}", part.type)
    need(part is op.result or op.result.type == whole.type, "the result must have the type of the destination")


def check_dim(op: Any) -> None:
    if getattr(op.index.owner, "name", None) == "arith.constant" and isinstance(op.source.type, SHAPED):
        axis = op.index.owner.value.value.data
        need(0 <= axis < len(shape_of(op.source)), "{} has no axis {}", op.source.type, axis)


def check_load(op: Any) -> None:
    need(len(op.indices) == len(shape_of(op.operands[0])), "it needs one index for each axis")
    need(op.results[0].type == element_of(op.operands[0]), "the result must have the element type")


def check_comparison(op: Any) -> None:
    need(0 <= op.predicate.value.data < (10 if op.name.endswith("cmpi") else 16), "there is no such predicate")
    need(op.lhs.type == op.rhs.type and element_of(op.result) == i1, "it compares values of one type, and gives i1")
    need(isinstance(element_of(op.lhs), AnyFloat) == op.name.endswith("f"), "it cannot compare {}", op.lhs.type)
    check_lanewise(op)
