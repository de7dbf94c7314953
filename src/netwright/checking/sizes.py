"""Values for a graph's named sizes that its ops accept."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from netwright.dialects.nn.control import ControlOp
from netwright.dialects.nn.windows import WindowOp
from netwright.ir.op import GraphOp
from netwright.ir.sizes import Size, substitute, symbols_in
from netwright.ir.specialize import literal_twin
from netwright.ir.types import spec_of, symbols_of
from netwright.runtime.errors import NetwrightError

_USUAL = (*range(1, 65), 80, 96, 112, 128, 160, 192, 224, 227, 256, 299, 320, 384, 416, 448, 512, 518, 640, 1024, 3000)
_MOST_REPAIRS = 40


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


def accepted_sizes(function: FuncOp, wanted: Mapping[str, int], fixed: Collection[str]) -> dict[str, int] | None:
    """Sizes near `wanted` that no op refuses. Each op that does refuse is mended in turn, and must stay so."""
    ops = [op for op in _always_run(function) if (names := _names(op)) and names <= wanted.keys()]
    images = set(room_for_windows(function))
    sizes, mended = dict(wanted), list[GraphOp]()
    while len(mended) < _MOST_REPAIRS:
        if (refusing := next((op for op in ops if not _accepts(op, sizes)), None)) is None:
            return sizes
        mended.insert(0, refusing)
        free = [name for name in wanted if name in _names(refusing) and name not in fixed]
        trials = _trials(refusing, sizes, free, images)
        if (found := next((trial for trial in trials if all(_accepts(op, trial) for op in mended)), None)) is None:
            return None
        sizes = found
    return None


def _always_run(parent: Operation) -> Iterator[GraphOp]:
    for op in (op for region in parent.regions for op in region.ops if not isinstance(op, ControlOp)):
        if op.regions:
            yield from _always_run(op)
        elif isinstance(op, GraphOp) and all(isinstance(type, TensorType) for type in op.operand_types):
            yield op


def _names(op: GraphOp) -> set[str]:
    return symbols_of(op.operand_types) | op.symbols


def _accepts(op: GraphOp, sizes: Mapping[str, int]) -> bool:
    try:
        specs = (spec.with_shape(substitute(size, sizes) for size in spec.shape) for spec in map(spec_of, op.operands))
        literal_twin(op, list(specs), sizes)
    except NetwrightError:
        return False
    return True


def _trials(op: GraphOp, sizes: dict[str, int], free: Sequence[str], images: set[str]) -> Iterator[dict[str, int]]:
    """Larger sizes come first: a size of 1 mends much, by broadcasting, and shows little."""
    groups = dict.fromkeys([tuple(name for name in free if name in images), *((name,) for name in free), tuple(free)])
    specs = map(spec_of, (*op.operands, *op.results))
    literals = {size for spec in specs for size in (*spec.shape, spec.count) if isinstance(size, int)}
    values = sorted({*_USUAL, *literals} - {0})
    changes = [(value, group) for value in values for group in groups if group]
    for value, group in sorted(changes, key=lambda change: change[0] < max(sizes[name] for name in change[1])):
        yield sizes | dict.fromkeys(group, value)
    yield from (sizes | dict.fromkeys(free, 1) | {name: value} for name in free for value in sorted(literals - {0}))
