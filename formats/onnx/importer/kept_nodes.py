"""In an import for export, a node that its rule expands goes into one `kept.node`, and so comes back as one node."""

from collections.abc import Sequence

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.dialects import kept, nn
from netwright.dialects.nn.normalization import LayerNormFamilyOp
from netwright.formats.onnx.embedded_nodes import anonymous
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import IMPORTS, Keep
from netwright.formats.onnx.metadata import message_text
from netwright.formats.onnx.nodes import node_name
from netwright.formats.onnx.schemas import RUNTIME_DOMAIN, RUNTIME_NORMS
from netwright.ir.locations import node_location
from netwright.ir.op import GraphOp
from netwright.ir.sizes import Size, symbols_in
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F64, bit_width
from netwright.support.registry import is_ours

_SPELLED_OUT_IN_F64 = nn.WindowOp | nn.ConvTransposeOp | nn.GeluOp | nn.HardSwishOp | LayerNormFamilyOp
"""ONNX Runtime lacks these in f64, so export would write several nodes for one."""


def _prepares_a_constant(op: Operation | Block, depth: int = 16) -> bool:
    if depth and isinstance(op, nn.ReshapeOp | nn.CastOp | nn.BroadcastOp):
        return not op.symbols and _prepares_a_constant(op.x.owner, depth - 1)
    return isinstance(op, nn.ConstantOp)


def _will_fold(node: Node) -> bool:
    """Quantised weights do not."""
    arrays = [nn.constant_array(value) for value in node.inputs if value]
    return bool(arrays) and all(x is not None and (x.size == 1 or not 1 < bit_width(x.dtype) <= 8) for x in arrays)


def has_ops(node: Node, ops: Sequence[Operation]) -> bool:
    """For the `keep` of a rule whose ops, however few, would not come back as the node."""
    return bool(ops)


def has_casts(node: Node, ops: Sequence[Operation]) -> bool:
    """For the `keep` of a rule whose ops export puts together again, unless they compute in a wider type."""
    return any(isinstance(op, nn.CastOp) for op in ops)


def _is_worth_keeping(node: Node, keep: Keep, ops: Sequence[Operation], results: Sequence[SSAValue]) -> bool:
    if isinstance(keep, bool):
        return keep
    if any(isinstance(op, nn.ReadSizesOp | nn.RandomOp) for op in ops):
        # Export would need several nodes to read sizes, and in another form a seed would give other numbers.
        return True
    if all(result in node.known for result in results) or _will_fold(node):
        return False
    if keep:
        return keep(node, ops)
    if node.schema is None and node.kind in RUNTIME_NORMS:
        # ONNX's checker refuses them, which does no harm to a model that only ONNX Runtime can run anyway.
        return RUNTIME_DOMAIN in node.scope.opsets
    if ops and node.proto.domain == RUNTIME_DOMAIN and is_ours(IMPORTS.module_of((RUNTIME_DOMAIN, node.proto.op_type))):
        # Even if it is one op here, the standard may need several nodes for that.
        return True
    lacks_kernel = any(isinstance(op, _SPELLED_OUT_IN_F64) and spec_of(op.operands[0]).dtype == F64 for op in ops)
    return lacks_kernel or sum(not _prepares_a_constant(op) for op in ops) > 1


def keep_if_useful(node: Node, keep: Keep, ops: Sequence[Operation], results: Sequence[SSAValue]) -> Sequence[SSAValue]:
    """The node's results, after `ops`, which compute them, have been wrapped if that is of use."""
    results = results[: len(node.proto.output)]
    if not _is_worth_keeping(node, keep, ops, results):
        return results
    operands = node.reads
    body, done = Block(), nn.YieldOp(*results)
    for op in ops:
        op.detach()
        if isinstance(op, nn.ReadSizesOp):
            node.known.pop(op.x, None)
    body.add_ops([*ops, done])
    _isolate(body, operands)

    inner = {name for op in ops if isinstance(op, GraphOp) for name in op.new_symbols}
    sizes = [size for result in results if isinstance(result.type, TensorType) for size in spec_of(result).shape]
    shapes: list[Size] = [node.fresh_size("size") if symbols_in(size) & inner else size for size in sizes]
    new_sizes = [new for new, old in zip(shapes, sizes) if new != old]
    wrapper = kept.KeptNodeOp(
        *operands,
        regions=[Region(body)],
        node=message_text(anonymous(node.proto, node.scope.shared.folder)),
        opset=node.scope.opsets.get("", 0),
        shapes=shapes if new_sizes else (),
        new_sizes=new_sizes,
    )
    wrapper.location = node_location(node_name(node.proto))
    node.scope.block.add_op(wrapper)
    node.scope.shared.verbatim.append(node.proto)
    for old, new in zip(results, wrapper.results):
        if old in node.known and node.known[old].dtype != object:
            node.known[new] = node.known[old]
        if old in node.known.contents:
            node.known.contents[new] = node.known.contents[old].outside(inner)
    return wrapper.results


def _isolate(body: Block, operands: list[SSAValue]) -> None:
    """Make `body` read its arguments in the place of outer values. Those not among `operands` yet are added."""
    arguments = {value: body.insert_arg(value.type, index) for index, value in enumerate(operands)}
    ops = [inner for op in body.ops for inner in op.walk()]
    own = {*ops, *(block for op in ops for region in op.regions for block in region.blocks)}
    for op in ops:
        for index, value in enumerate(op.operands):
            if value.owner not in own:
                if value not in arguments:
                    arguments[value] = body.insert_arg(value.type, len(operands))
                    operands.append(value)
                op.operands[index] = arguments[value]
