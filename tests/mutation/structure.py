"""Changes to a module in memory. Its generic form always parses, so these reach the verifier and what lies behind."""

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    TensorType,
    VectorType,
    f32,
    f64,
    i1,
    i8,
    i64,
)
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from tests.mutation.text import NUMBERS, rearranged


def mutate(module, rng):
    for _ in range(rng.choice([1, 1, 2])):
        # Each kind of op gets as many turns as the arithmetic on indices does.
        ops = list(module.walk())[1:]
        name = rng.choice(sorted({op.name for op in ops}))
        op = rng.choice([op for op in ops if op.name == name])
        rng.choice([_operand, _operand, _type, _attribute, _attribute, _place])(op, ops, rng)
    for function in module.ops:
        if isinstance(function, FuncOp) and function.body.blocks and function.get_return_op():
            function.update_function_type()


def _visible(op):
    while op.parent:
        yield from op.parent.args
        earlier = op
        while earlier := earlier.prev_op:
            yield from earlier.results
        op = op.parent_op()


def _operand(op, ops, rng):
    values = list(_visible(op))
    if not op.operands or not values:
        return _attribute(op, ops, rng)
    at = rng.randrange(len(op.operands))
    alike = [x for x in values if x.type == op.operands[at].type or (rng.random() < 0.2 and x is not op.operands[at])]
    op.operands[at] = rng.choice(alike or values)


def _type(op, ops, rng):
    values = [*op.results, *(x for region in op.regions for block in region.blocks for x in block.args)]
    if values := values or list(op.operands):
        value = rng.choice(values)
        Rewriter.replace_value_with_new_type(value, _another_type(value.type, rng))


def _another_type(type, rng):
    element = rng.choice([f32, f64, i1, i8, i64, IndexType()])
    if not isinstance(type, TensorType | MemRefType | VectorType):
        return rng.choice([element, element, VectorType(f32, [8]), MemRefType(f32, [])])
    shape = list(type.get_shape())
    if shape and rng.random() < 0.6:
        shape[rng.randrange(len(shape))] = rng.choice([0, 1, 2, 7, *[DYNAMIC_INDEX] * (type.name != "vector") * 2])
    elif rng.random() < 0.5:
        shape = rearranged(shape, rng)
    else:
        return type.__class__(element, shape)
    return type.__class__(type.element_type, shape)


def _attribute(op, ops, rng):
    tables = [table for table in (op.properties, op.attributes) if table]
    if not tables:
        return _type(op, ops, rng)
    name = rng.choice(sorted(table := rng.choice(tables)))
    others = [x for each in ops for key, x in (each.properties | each.attributes).items() if key == name]
    table[name] = _another_attribute(table[name], others, rng)
    if table is op.attributes and rng.random() < 0.2:
        del table[name]


def _another_attribute(old, others, rng):
    if isinstance(old, IntegerAttr):
        return IntegerAttr(rng.choice(NUMBERS), old.type, truncate_bits=True)
    if isinstance(old, DenseArrayBase) and old.elt_type == i64 and len(old):
        items = list(old.get_values())
        items[rng.randrange(len(items))] = rng.choice(NUMBERS)
        return DenseArrayBase.from_list(i64, items if rng.random() < 0.8 else rearranged(items, rng))
    if isinstance(old, ArrayAttr):
        return ArrayAttr(rearranged(old, rng))
    if isinstance(old, DictionaryAttr) and old.data:
        key = rng.choice(sorted(old.data))
        return DictionaryAttr({**old.data, key: _another_attribute(old.data[key], list(old.data.values()), rng)})
    return rng.choice(others)


def _place(op, ops, rng):
    """Drop the op, or repeat it, here or before another."""
    if op.next_op and not any(result.first_use for result in op.results) and rng.random() < 0.5:
        Rewriter.erase_op(op)
    elif not isinstance(op, FuncOp):
        other = rng.choice([op, rng.choice(ops)])
        other.parent.insert_op_before(op.clone(), other)
