"""Getting at the values inside an op, which the gradients of its parts need."""

from collections.abc import Sequence

from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import ctrl, kept, nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import Value, as_values, detached_ops
from netwright.ir.semantics import (
    decompose,
    rebuilt,
    widens,
)
from netwright.ir.types import spec_of


def in_wide_floats(op: Operation) -> Operation:
    """`op`, or a new one like it on f32 in the place of narrower floats."""
    operands = [Term(operand).widened().value for operand in op.operands]
    return op if operands == list(op.operands) else rebuilt(op, *operands)


def _meaning(node: kept.KeptNodeOp) -> tuple[list[Operation], Sequence[Value]]:
    body = node.meaning.block
    for argument, operand in zip(body.args, node.operands):
        argument.replace_all_uses_with(operand)
    *ops, end = body.ops
    for op in ops:
        op.detach()
    if node.new_sizes:
        inner = [size for value in end.operands for size in spec_of(value).shape]
        values = nn.SizesOp(values=[inner[node.shapes.index(size)] for size in node.new_sizes])
        ops += [values, nn.ReadSizesOp(values, sizes=node.new_sizes)]
    return ops, [Term(new).reshape(*spec_of(old).shape) for new, old in zip(end.operands, node.results)]


def _decomposition(op: Operation) -> tuple[list[Operation], Sequence[Value]] | None:
    parts = decompose(in_wide_floats(op) if widens(op) else op)
    if parts is None:
        return None
    pairs = zip(as_values(parts), map(spec_of, op.results), strict=True)
    return [], [Term(new).cast(spec.dtype).broadcast(*spec.shape) for new, spec in pairs]


def open_up(op: Operation, is_ordered: bool) -> tuple[list[Operation], list[SSAValue]] | None:
    """Put the parts of a composite op or a kept node in its place. Gives them, and its new results."""
    parts = _meaning(op) if isinstance(op, kept.KeptNodeOp) else _decomposition(op)
    if parts is None:
        return None
    ops, results = detached_ops([*parts[0], *parts[1]]), as_values(parts[1])
    for part in ops:
        part.location = op.location
    if is_ordered:
        # A control edge may rely on each result coming after every operand.
        node = ctrl.NodeOp(regions=[Region(Block([*ops, ctrl.NodeYieldOp(*results, *op.operands)]))])
        ops, results = [node], list(node.values[: len(results)])
    Rewriter.replace_op(op, ops, results)
    return ops, results


def compute_as(op: Operation, result: Value) -> None:
    """Let the forward pass compute the one result of `op` by new ops, whose values a rule would otherwise redo."""
    if op.parent is not None and spec_of(result) == spec_of(op):
        parts = detached_ops([result])
        for part in parts:
            part.location = op.location
        Rewriter.replace_op(op, parts, as_values(result))


def yield_what_is_read_outside(node: ctrl.NodeOp) -> None:
    """Make it valid that later ops use values from inside `node`."""
    inside = (result for op in node.body.ops for result in op.results)
    outside = [(value, use) for value in inside for use in value.uses if not node.is_ancestor(use.operation)]
    if not outside:
        return
    yielded = list(node.yielded.operands)
    yielded += [value for value in dict.fromkeys(value for value, _ in outside) if value not in yielded]
    node.yielded.operands = yielded
    wider = ctrl.NodeOp(*node.after, regions=[node.detach_region(node.body)])
    wider.location = node.location
    wider.attributes.update(node.attributes)
    Rewriter.insert_op(wider, InsertPoint.before(node))
    Rewriter.replace_op(node, [], wider.results[: len(node.results)])
    for value, use in outside:
        use.operation.operands[use.index] = wider.values[yielded.index(value)]
