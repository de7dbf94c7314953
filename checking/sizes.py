"""Values for a graph's named sizes that its ops accept."""

from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from netwright.dialects import kept
from netwright.dialects.nn.control import ControlOp
from netwright.dialects.nn.windows import WindowOp
from netwright.ir.semantics import (
    is_graph_op,
    needed_sizes,
)
from netwright.ir.sizes import Size, substitute, symbols_in
from netwright.ir.specialize import literal_twin
from netwright.ir.types import spec_of, symbols_of
from netwright.support.errors import NetwrightError

_USUAL = (*range(1, 65), 80, 96, 112, 128, 160, 192, 224, 227, 256, 299, 320, 384, 416, 448, 512, 518, 640, 1024, 3000)
_MOST_REPAIRS = 40
_MOST_TRIALS = 2000


def _window_counts(function: FuncOp) -> set[Size]:
    """How many places each window has along each axis, where that depends on a named size."""
    windows = (op for op in function.walk() if isinstance(op, WindowOp))
    axes = (spec_of(op).shape[1:-1] if op.layout == "NHWC" else spec_of(op).shape[2:] for op in windows)
    return {size for shape in axes for size in shape if symbols_in(size)}


def room_for_windows(function: FuncOp) -> dict[str, int]:
    """What to add to the sizes of images, so that every window has several places, and not only padding, to see."""
    counts = _window_counts(function)
    names = {name for count in counts for name in symbols_in(count)}
    for room in (0, *(2**power for power in range(2, 13))):
        try:
            places = [substitute(count, dict.fromkeys(names, room + 2)) for count in counts]
        except NetwrightError:
            continue
        if all(not isinstance(count, int) or count >= 2 for count in places):
            return dict.fromkeys(names, room)
    return dict.fromkeys(names, 0)


def accepted_sizes(
    function: FuncOp, wanted: Mapping[str, int], free: Sequence[Sequence[str]], in_branches: bool = False
) -> dict[str, int] | None:
    """Sizes near `wanted` that no op refuses. Each op that does refuse is mended in turn, and must stay so.

    `free` lists the sizes that may change, in groups that change together."""
    ops = [op for op in _ops(function, in_branches) if (names := _names(op)) and names <= wanted.keys()]
    images = set(room_for_windows(function))
    sizes, mended, tries = dict(wanted), list[Operation](), iter(range(_MOST_TRIALS))
    while len(mended) < _MOST_REPAIRS:
        if (refusing := next((op for op in ops if not _accepts(op, sizes)), None)) is None:
            return sizes
        mended.insert(0, refusing)
        names = _names(refusing)
        trials = zip(_trials(refusing, sizes, [group for group in free if not names.isdisjoint(group)], images), tries)
        if (found := next((trial for trial, _ in trials if all(_accepts(op, trial) for op in mended)), None)) is None:
            return None
        sizes = found
    return None


def _ops(parent: Operation, in_branches: bool) -> Iterator[Operation]:
    """Those in a branch or loop may never run."""
    for op in (op for region in parent.regions for op in region.ops):
        if op.regions and (in_branches or not isinstance(op, ControlOp) or isinstance(op, kept.KeptNodeOp)):
            yield from _ops(op, in_branches)
        elif is_graph_op(op) and not op.regions and all(isinstance(x, TensorType) for x in op.operand_types):
            yield op


def _names(op: Operation) -> set[str]:
    return symbols_of(op.operand_types) | needed_sizes(op)


def _accepts(op: Operation, sizes: Mapping[str, int]) -> bool:
    try:
        sizes = {name: sizes[name] for name in _names(op)}
        specs = (spec.with_shape(substitute(size, sizes) for size in spec.shape) for spec in map(spec_of, op.operands))
        literal_twin(op, list(specs), sizes)
    except NetwrightError:
        return False
    return True


def _trials(
    op: Operation, sizes: dict[str, int], free: Sequence[Sequence[str]], images: set[str]
) -> Iterator[dict[str, int]]:
    """Larger sizes come first: a size of 1 mends much, by broadcasting, and shows little."""
    every = tuple(name for group in free for name in group)
    pixels = tuple(name for group in free if images.intersection(group) for name in group)
    groups = dict.fromkeys([pixels, *map(tuple, free), every])
    specs = [spec_of(value) for value in (*op.operands, *op.results) if isinstance(value.type, TensorType)]
    literals = {size for spec in specs for size in (*spec.shape, spec.count) if isinstance(size, int)}
    values = sorted({*_USUAL, *literals} - {0})
    changes = [(value, group) for value in values for group in groups if group]
    for value, group in sorted(changes, key=lambda change: change[0] < max(sizes[name] for name in change[1])):
        yield sizes | dict.fromkeys(group, value)
    ones = sizes | dict.fromkeys(every, 1)
    yield from (ones | dict.fromkeys(group, value) for group in free for value in sorted(literals - {0}))
