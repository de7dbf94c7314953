"""map(f, map(g, x)) = map(f . g, x), for linalg ops on tensors.

An op that only transposes or broadcasts costs nothing to repeat, and becomes its user's subscripts.
Ops at different places stay apart; `any` agrees with every precision or layout.
"""

from xdsl.dialects.arith import AddfOp, ExtFOp, MulfOp
from xdsl.dialects.linalg.ops import GenericOp, YieldOp
from xdsl.ir import Block, BlockArgument, SSAValue

from netwright.ir.placement import native_target, place_of, set_place
from netwright.loops.nests import Access, Nest, element_type_of, generic
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern
from netwright.runtime.places import Place
from netwright.support.errors import NetwrightError

LONGEST_BODY = 64
"""Ops in one body. The limit keeps the pass linear on long chains."""

LONGEST_DOT = 16384
"""A dot product adds in sequence, so a long one is less accurate than a sum, which adds in pairs."""


def _can_absorb(consumer: Nest, read: Access) -> bool:
    if not isinstance(read.value.owner, GenericOp) or not read.is_direct:
        return False
    producer = Nest(read.value.owner)
    if not producer.is_map or producer.reads_counters or _loses_an_extent(producer, consumer, read):
        return False
    if len(producer.body.ops) == 1 and len(producer.inputs) == 1 and producer.inputs[0].is_direct:
        # A product of a broadcast would do its work again for each copy.
        return _reads_each_element_once(producer) or not consumer.reductions
    if native_target(consumer.op) and consumer.factors and _widens_an_argument(producer):
        return read in consumer.factors
    computed_once = set(consumer.loops) <= set(read.loops) | consumer.unit_loops
    only_read_here = all(use.operation is consumer.op for use in read.value.uses) and all(
        other == read for other in consumer.accesses if other.value is read.value
    )
    is_short = len(producer.body.ops) + len(consumer.body.ops) <= LONGEST_BODY
    # NumPy would make the array anyway. A long sum of plain products is less accurate than another.
    saves_a_pass = native_target(consumer.op) and len(consumer.inputs) == 1 and not _is_a_product(producer)
    may_move = not consumer.reductions or saves_a_pass or _makes_dot_products(producer, consumer, read)
    return may_move and computed_once and only_read_here and is_short


def _reads_each_element_once(producer: Nest) -> bool:
    """Of its only input."""
    reads = producer.inputs
    return len(reads) == 1 and reads[0].is_permutation and len(reads[0].loops) == len(producer.loops)


def _loses_an_extent(producer: Nest, consumer: Nest, read: Access) -> bool:
    """A reduction takes its extents from its inputs, so none of the axes that it runs along may vanish."""
    sized = {subscript.loop for x in producer.inputs for subscript in x.subscripts}
    return any(s.loop in consumer.reductions and axis not in sized for axis, s in enumerate(read.subscripts))


def _widens_an_argument(producer: Nest) -> bool:
    """Such as a weight of f16. A native product does that in its registers."""
    first, *others = producer.body.ops
    is_whole_argument = _reads_each_element_once(producer) and isinstance(producer.inputs[0].value, BlockArgument)
    return is_whole_argument and isinstance(first, ExtFOp) and len(others) == 1


def _is_a_product(producer: Nest) -> bool:
    first, *others = producer.body.ops
    return isinstance(first, MulfOp) and len(others) == 1 and set(first.operands) <= set(producer.body.args)


def _makes_dot_products(producer: Nest, consumer: Nest, read: Access) -> bool:
    """Whether the producer only multiplies rows, and the consumer only sums them."""
    accumulation = consumer.accumulation
    same_shapes = all(x.subscripts == producer.outputs[0].subscripts for x in producer.inputs)
    sums = accumulation is not None and isinstance(accumulation[0], AddfOp) and len(consumer.body.ops) == 2
    is_row = consumer.reductions == read.loops[-1:] and 0 < consumer.extent(read.loops[-1]) <= LONGEST_DOT
    return _is_a_product(producer) and same_shapes and sums and is_row


def _place_of_producer(read: Access) -> Place:
    return (isinstance(read.value.owner, GenericOp) and place_of(read.value.owner)) or Place()


def _fuse(consumer: Nest, absorbed: list[Access]) -> GenericOp:
    block = Block()
    arguments: dict[Access, SSAValue] = {}

    def argument(access: Access) -> SSAValue:
        if access not in arguments:
            arguments[access] = block.insert_arg(element_type_of(access.value), len(arguments))
        return arguments[access]

    def inline(nest: Nest, values: list[SSAValue]) -> SSAValue:
        copies: dict[SSAValue, SSAValue] = dict(zip(nest.body.args, values))
        block.add_ops([op.clone(copies) for op in list(nest.body.ops)[:-1]])
        return copies.get(nest.yielded[0], nest.yielded[0])

    def produce(read: Access) -> SSAValue:
        assert isinstance(read.value.owner, GenericOp)
        producer = Nest(read.value.owner)
        seen = (Access(a.value, tuple(s.substitute(read.subscripts) for s in a.subscripts)) for a in producer.inputs)
        return inline(producer, list(map(argument, seen)))

    elements = {read: produce(read) if read in absorbed else argument(read) for read in dict.fromkeys(consumer.inputs)}
    output = block.insert_arg(consumer.body.args[-1].type, len(arguments))
    block.add_op(YieldOp(inline(consumer, [*(elements[read] for read in consumer.inputs), output])))
    return generic(list(arguments), consumer.outputs[0], block, len(consumer.loops), consumer.reductions)


@pattern
def producer_moves_into_its_user(op: GenericOp) -> Replacement:
    ensure(len(op.results) == 1, "the nest does not give one tensor")
    try:
        consumer = Nest(op)
        absorbed, place = [], place_of(op) or Place()
        for read in consumer.inputs:
            if _can_absorb(consumer, read) and (shared := place.meet(_place_of_producer(read))):
                absorbed.append(read)
                place = shared
    except NetwrightError as error:
        raise Decline(error.message) from None
    ensure(consumer.outputs[0].is_permutation, "the nest does not write its whole output")
    ensure(absorbed, "no operand comes from a nest that can move here without being computed twice")
    fused = _fuse(consumer, absorbed)
    fused.attributes.update(op.attributes)
    set_place(fused, place if place_of(op) or place != Place() else None)
    return fused


@pattern
def copy_in_the_same_order_is_its_source(op: GenericOp) -> Replacement:
    """As is left of a transpose and its inverse."""
    body, maps = op.body.block, op.get_indexing_maps().data
    ensure(len(op.inputs) == len(op.results) == 1 and op.inputs[0].type == op.results[0].type, "the nest is no copy")
    is_plain = len(body.ops) == 1 and body.last_op and body.last_op.operands[0] is body.args[0]
    ensure(is_plain and maps[0] == maps[1] and maps[0].data.is_minor_identity(), "the nest computes or rearranges")
    return op.inputs[0]


@define_pass("fuse-elementwise")
class FuseElementwise(PatternPass):
    """Merge element-wise linalg ops, and fold transposes into the subscripts of their users."""

    def patterns(self) -> list[Pattern]:
        return [producer_moves_into_its_user, copy_in_the_same_order_is_its_source]
