"""What we attach to the ops of xDSL's `linalg`."""

from typing import Any

from xdsl.dialects import linalg
from xdsl.dialects.builtin import (
    MemRefType,
    TensorType,
)
from xdsl.ir import Block
from xdsl.traits import Commutative

from netwright.dialects.upstream.checks import (
    SHAPED,
    agree,
    check_same_elements,
    checked_block,
    element_of,
    need,
    shape_of,
)
from netwright.dialects.upstream.linalg_ops import LinalgSoftmaxOp, TypeFnAttr
from netwright.ir.semantics import purity, verifier
from netwright.support import limits


def _has_its_own_body(op: Any, block: Block) -> bool:
    only_moves = len(op.operands) == 2 and [list(inner.operands) for inner in block.ops] == [[block.args[0]]]
    if op.name in ("linalg.transpose", "linalg.broadcast") or (
        only_moves and op.name in ("linalg.fill", "linalg.copy")
    ):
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
    """Each of these would change the op's meaning in MLIR, and be passed over here."""
    for name in op.attributes.keys() & {"cast", "indexing_maps", "permutation", "strides", "dilations"}:
        is_default = op.attributes[name] == TypeFnAttr("cast_signed")
        need(is_default, "the attribute {!r} is not supported here; write the op as a linalg.generic", name)
    if op.name == "linalg.transpose":
        axes = list(op.permutation.get_values())
        need(sorted(axes) == list(range(len(axes))), "{} is no permutation", axes)


def _nest(op: Any) -> None:
    need(op.outputs and all(isinstance(x.type, TensorType | MemRefType) for x in op.outputs), "it needs outputs")
    tensors = [x.type for x in op.outputs if isinstance(x.type, TensorType)]
    need(list(op.result_types) == tensors, "the results must have the types of the outputs that are tensors")
    kinds = {type(x.type) for x in op.operands if isinstance(x.type, SHAPED)}
    need(len(kinds) == 1, "the operands must be all tensors or all memrefs, apart from scalars")
    block = checked_block(op.body, map(element_of, op.operands), "linalg.yield", map(element_of, op.outputs))
    if op.name not in ("linalg.generic", "linalg.map", "linalg.reduce"):
        need(_has_its_own_body(op, block), "the body is not the one that the op's name stands for")
        _check_named(op)
    limits.NEST_LOOPS.check(loops := len(op.get_iterator_types()))
    for inner in block.ops:
        if inner.name == "linalg.index":
            need(0 <= inner.properties["dim"].value.data < loops, "linalg.index names no loop")


@verifier
def _softmax(op: LinalgSoftmaxOp) -> None:
    need(agree(shape_of(op.input), shape_of(op.output)), "the input and the output differ in shape")
    check_same_elements(op.input, op.output)
    need(op.result_types == (op.output.type,), "the result must have the type of the output")
    need(0 <= op.dimension.value.data < len(shape_of(op.input)), "there is no such axis")


# With results, a nest works on tensors and writes no memory.
purity.attach(lambda op: bool(op.results), *linalg.Linalg.operations)
verifier.attach(_nest, *(op for op in linalg.Linalg.operations if hasattr(op, "get_indexing_maps")))
