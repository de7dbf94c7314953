"""Random steps from a graph to one near it. They know kinds of parameters, and no particular op."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice, product
from random import Random
from types import CodeType
from typing import Any, TypeGuard, TypeVar

import numpy as np
from xdsl.ir import Operation

from netwright.checking.prove.sketches import Applied, Leaf, Ref, Sketch
from netwright.dialects import nn
from netwright.ir import params
from netwright.ir.op import GraphOp
from netwright.ir.sizes import Shape, Size, SizeExpr, static_shape, symbol, symbol_name
from netwright.ir.types import TensorSpec, dtype_named
from netwright.runtime.arrays import BOOL, Array, DType, extremes, is_float
from netwright.support.errors import NetwrightError

_Item = TypeVar("_Item")

_TYPES = ("f32", "f32", "f64", "f16", "f16", "bf16", "i1", "i8", "i16", "i32", "i32", "i64", "ui8", "ui32")
_NUMBERS = (0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 0.1, 1.5, 4, 6, 7, 8, 31, 100, -100, 255, 1e-3, 1e4, -1e4)
_SIZES = (0, 1, 1, 1, 2, 2, 3, 4)
_CORNERS: Shape = (0, 1, symbol("N"))
_REPAIRS = 8


class _DoesNotApply(Exception):
    """The graph has nothing for this edit to change."""


def _is_kind(kind: object) -> TypeGuard[type[GraphOp]]:
    is_op = isinstance(kind, type) and issubclass(kind, nn.TensorOp) and not issubclass(kind, nn.KernelOp)
    return is_op and hasattr(kind, "name")


@cache
def _kinds_by_operands() -> dict[int, list[type[GraphOp]]]:
    kinds: dict[int, list[type[GraphOp]]] = {}
    for kind in filter(_is_kind, vars(nn).values()):
        kinds.setdefault(len(kind.operand_definitions()), []).append(kind)
    return kinds


def _params_of(kind: type) -> dict[str, params.Param[Any]]:
    return getattr(kind, "PARAMS", {})


def _converted(values: Any, dtype: DType) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(np.float64).astype(dtype)


def _reshaped(leaf: Leaf, shape: Iterable[Size]) -> Leaf:
    """A constant repeats its elements, and has 2 in the place of a symbolic size."""
    if leaf.array is None:
        sizes = (max(size, 0) if isinstance(size, int) else size if symbol_name(size) else 2 for size in shape)
        return Leaf(leaf.spec.with_shape(sizes))
    literal = [max(size, 0) if isinstance(size, int) else 2 for size in shape]
    return Leaf(leaf.spec.with_shape(literal), np.resize(leaf.array, literal))


def _retyped(leaf: Leaf, dtype: DType) -> Leaf:
    return Leaf(leaf.spec.with_dtype(dtype), None if leaf.array is None else _converted(leaf.array, dtype))


def _spliced(items: Sequence[_Item], place: int, *new: _Item, drop: int = 1) -> tuple[_Item, ...]:
    return (*items[:place], *new, *items[place + drop :])


def _replaced(old: Size, new: Size, size: Size) -> Size:
    return new if size == old else size


def with_reciprocals(sketch: Sketch) -> Sketch:
    """Also returns 1 / y for each result y, which tells -0.0 from 0.0."""
    for output, spec in [(x, sketch.specs[x]) for x in sketch.outputs if x in sketch.specs]:
        if nn.FLOATS.accepts(spec.dtype):
            sketch, one = sketch.adding(Leaf(spec.with_shape(()), np.ones((), spec.dtype)))
            sketch, reciprocal = sketch.adding(Applied(nn.DivOp, (one, output)))
            sketch = Sketch(sketch.nodes, (*sketch.outputs, reciprocal))
    return sketch


class Editor:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.edits: dict[Callable[[Sketch], Sketch], int] = {
            self.change_parameter: 12,
            self.change_constant: 9,
            self.reshape_leaf: 8,
            self.raise_rank: 2,
            self.resize_everywhere: 5,
            self.equalize_sizes: 2,
            self.add_axis: 3,
            self.drop_axis: 1,
            self.retype: 5,
            self.rewire: 7,
            self.change_kind: 7,
            self.swap_kinds: 1,
            self.change_operand_count: 2,
            self.swap_input_and_constant: 2,
            self.insert_op: 2,
            self.add_user: 2,
        }
        self.repairs: list[Callable[[Sketch, int], Sketch]] = [
            self.change_parameter,
            self.reset_lists,
            self.enlarge_producer,
            self.reshape_leaf,
            self.fit_leaf,
            self.fit_leaf,
        ]
        self.numbers: list[float] = []
        self.kinds: list[type[GraphOp]] = []
        self._learnt: set[CodeType] = set()

    def learn(self, functions: Mapping[CodeType, Mapping[str, Any]]) -> None:
        """The numbers and the ops that a pattern's code names are where its cases part."""
        for code in [code for code in functions if code not in self._learnt]:
            self._learnt.add(code)
            named = [functions[code].get(name, getattr(nn, name, None)) for name in code.co_names]
            values = [x for each in (*code.co_consts, *named) for x in (each if isinstance(each, tuple) else [each])]
            self.numbers += [x for x in values if type(x) in (int, float) and 1 != abs(x) < 1e300 and x]
            self.kinds += filter(_is_kind, values)

    def neighbour(self, sketch: Sketch) -> Sketch | None:
        """A valid graph a few edits away, if these lead to one."""
        with suppress(_DoesNotApply, NetwrightError):
            for _ in range(self.pick([1, 1, 1, 2, 2, 3])):
                (edit,) = self.rng.choices(list(self.edits), list(self.edits.values()))
                sketch = self.repaired(edit(sketch))
            return sketch
        return None

    def repaired(self, sketch: Sketch) -> Sketch:
        """One change often needs another, as more groups need a thinner weight."""
        for _ in range(_REPAIRS):
            if (misfit := sketch.misfit) is None:
                return sketch
            with suppress(_DoesNotApply, NetwrightError):
                mended = self.pick(self.repairs)(sketch, misfit)
                sketch = mended if len(mended.specs) > len(sketch.specs) else sketch
        raise _DoesNotApply

    def pick(self, items: Iterable[_Item]) -> _Item:
        if not (listed := list(items)):
            raise _DoesNotApply
        return self.rng.choice(listed)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def size(self, sketch: Sketch, old: Size) -> Size:
        present = [size for spec in sketch.specs.values() for size in spec.shape]
        if self.chance(0.08):
            return symbol(self.pick("NM"))
        families: list[Sequence[Size]] = [present or [1], [old + 1, old - 1, old * 2, old // 2], _SIZES]
        return self.pick(self.pick(families))

    def dtype(self) -> DType:
        return dtype_named(self.pick(_TYPES))

    def number(self, sketch: Sketch, old: float, dtype: DType) -> float:
        present = [float(x.array.flat[0]) for x in sketch.leaves.values() if x.array is not None and x.array.size]
        related = [-old, -old, old + 1, old - 1, old * 2, old / 2, old * 1.01, old * 0.999, 1 / (old or 1), *present]
        ends = [*extremes(dtype), *([np.nan, 1e30, -1e30, 1e-30, -1e9] if is_float(dtype) else [])]
        named = [x for bound in self.numbers for x in (bound, -bound, bound + 1, bound - 1)] or related
        families: list[Sequence[float]] = [related, related, _NUMBERS, _NUMBERS, _NUMBERS, named, ends]
        return float(self.pick(self.pick(families)))

    def leaf_of(self, sketch: Sketch, user: int | None) -> tuple[int, Leaf]:
        """With a `user`, mostly one of its operands."""
        if user is None:
            return self.pick(sketch.leaves.items())
        operands = sketch.nodes[user].operands
        near = [x for x, _ in operands if x in sketch.leaves and self.chance(0.8)]
        number = self.pick(near or (x for x in sketch.upstream(operands) if x in sketch.leaves))
        return number, sketch.leaves[number]

    def reshape_leaf(self, sketch: Sketch, user: int | None = None) -> Sketch:
        number, leaf = self.leaf_of(sketch, user)
        shape, other = leaf.spec.shape, self.pick(sketch.specs.values()).shape
        if shape and self.chance(0.5):
            axis = self.rng.randrange(len(shape))
            new = _spliced(shape, axis, self.size(sketch, shape[axis]))
        else:
            partly = tuple(size if self.chance(0.5) else 1 for size in other)
            suffix = partly[self.rng.randint(0, len(other)) :]
            shuffled = tuple(self.rng.sample(shape, len(shape)))
            new = self.pick([other, partly, partly, suffix, shuffled, (1, *shape), (*shape, 1), shape[1:], (2, *shape)])
        twins = [n for n, x in sketch.leaves.items() if x.spec == leaf.spec] if self.chance(0.25) else [number]
        changed = sketch.with_nodes({n: _reshaped(sketch.leaves[n], new) for n in twins})
        return self.scatter(changed, number) if leaf.array is not None and self.chance(0.6) else changed

    def raise_rank(self, sketch: Sketch) -> Sketch:
        """Of a leaf, above that of all else, as a constant of one element may have."""
        number, leaf = self.leaf_of(sketch, None)
        added = max(spec.rank for spec in sketch.specs.values()) + 1 - leaf.spec.rank
        return sketch.with_nodes({number: _reshaped(leaf, (1,) * added + leaf.spec.shape)})

    def fit_leaf(self, sketch: Sketch, user: int) -> Sketch:
        """Tries the element types of the other operands on a leaf, and their sizes and multiples on each axis."""
        number, leaf = self.leaf_of(sketch, user)
        others = [sketch.specs[x] for x in sketch.nodes[user].operands if x in sketch.specs and x[0] != number]
        shape, sizes = leaf.spec.shape, [size for other in others for size in other.shape]
        shapes = [
            _spliced(shape, axis, new)
            for axis, old in enumerate(shape)
            for new in dict.fromkeys([old // 2, old * 2, old // 3, old * 3, *sizes])
            if new not in (0, old)
        ]
        retyped = (_retyped(leaf, other.dtype) for other in others if other.dtype != leaf.spec.dtype)
        reshaped = (_reshaped(leaf, each) for each in self.rng.sample(shapes, min(len(shapes), 4)))
        candidates = (sketch.with_nodes({number: new}) for new in chain(retyped, reshaped))
        return next((each for each in candidates if len(each.specs) > len(sketch.specs)), sketch)

    def resized(self, sketch: Sketch, new: Callable[[Size], Size], share: float) -> Sketch:
        """All leaves, and that `share` of the parameters that list sizes."""
        changes: dict[int, Leaf | Applied] = {n: _reshaped(x, map(new, x.spec.shape)) for n, x in sketch.leaves.items()}
        for number, op in sketch.ops.items():
            lists = (name for name, _ in op.params if isinstance(_params_of(op.kind)[name], params.Sizes))
            sizes = {name: tuple(map(new, dict(op.params)[name])) for name in lists if self.chance(share)}
            changes[number] = op.with_params(**sizes)
        return sketch.with_nodes(changes)

    def resize_everywhere(self, sketch: Sketch) -> Sketch:
        old = self.pick(size for spec in sketch.specs.values() for size in spec.shape)
        new = self.size(sketch, old)
        return self.resized(sketch, partial(_replaced, old, new), self.pick([1, 1, 0.5]))

    def corners(self, sketch: Sketch) -> Iterator[Sketch]:
        """With each axis of the first input empty, of size 1 or symbolic, alone or else with those as long."""
        for number, leaf in [(n, leaf) for n, leaf in sketch.leaves.items() if leaf.array is None][:1]:
            for (axis, old), new in product(enumerate(leaf.spec.shape), _CORNERS):
                alone = sketch.with_nodes({number: _reshaped(leaf, _spliced(leaf.spec.shape, axis, new))})
                with suppress(NetwrightError):
                    together = self.resized(sketch, partial(_replaced, old, new), 1)
                    yield from islice((each for each in (alone, together) if each.misfit is None), 1)

    def equalize_sizes(self, sketch: Sketch) -> Sketch:
        """Where all sizes are equal, no type gives away a wrong axis."""
        new = self.pick([2, 2, 3])
        return self.resized(sketch, lambda size: size if size in (0, 1, -1) else new, self.pick([1, 1, 0]))

    def add_axis(self, sketch: Sketch) -> Sketch:
        widest = max((leaf.spec for leaf in sketch.leaves.values()), key=lambda spec: spec.rank, default=None)
        shape = widest.shape if widest else ()
        return self.with_axis(sketch, len(shape), self.rng.randint(0, len(shape)), self.pick([1, 2, *shape]))

    def drop_axis(self, sketch: Sketch) -> Sketch:
        rank = self.pick(leaf.spec.rank for leaf in sketch.leaves.values())
        return self.with_axis(sketch, rank, self.pick(range(rank)), None)

    def with_axis(self, sketch: Sketch, rank: int, axis: int, size: int | SizeExpr | None) -> Sketch:
        """Inserts `axis` into all that has this `rank`, or without a `size` removes it."""

        def listed(items: Shape, entry: Any) -> Shape:
            return _spliced(items, axis) if size is None else _spliced(items, axis, entry, drop=0)

        def shifted(old: int) -> int:
            return max(old - (old >= axis), 0) if size is None else old + (old >= axis)

        def adapted(param: params.Param[Any], value: Any, result: TensorSpec | None) -> Any:
            if isinstance(param, params.Axis):
                return shifted(value)
            if isinstance(param, params.Axes):
                kept = tuple(shifted(x) for x in value if size is not None or x != axis)
                return _spliced(kept, axis, axis, drop=0) if len(value) == rank and size is not None else kept
            if isinstance(param, params.Sizes) and result and value == result.shape:
                return listed(value, size) if len(value) == rank or axis == 0 else value
            if isinstance(param, params.Sizes | params.Ints) and len(value) == rank and value:
                return listed(value, int(isinstance(param, params.Ints)))
            return value

        changes: dict[int, Leaf | Applied] = {}
        for number, leaf in sketch.leaves.items():
            if leaf.spec.rank == rank and (rank or leaf.array is None):
                changes[number] = _reshaped(leaf, listed(leaf.spec.shape, size))
        for number, op in sketch.ops.items():
            result, kinds = sketch.specs.get((number, 0)), _params_of(op.kind)
            changes[number] = op.with_params(**{name: adapted(kinds[name], x, result) for name, x in op.params})
        return sketch.with_nodes(changes)

    def retype(self, sketch: Sketch) -> Sketch:
        number, leaf = self.leaf_of(sketch, None)
        old, new = leaf.spec.dtype, self.dtype()
        if self.chance(0.15):
            return sketch.with_nodes({number: _retyped(leaf, new)})
        changes: dict[int, Leaf | Applied] = {
            n: _retyped(x, new) for n, x in sketch.leaves.items() if x.spec.dtype == old
        }
        for n, op in sketch.ops.items() if self.chance(0.7) else ():
            changes[n] = op.with_params(**{name: new for name, x in op.params if isinstance(x, np.dtype) and x == old})
        return sketch.with_nodes(changes)

    def scatter(self, sketch: Sketch, number: int) -> Sketch:
        """Makes the elements of a constant differ."""
        spec = sketch.leaves[number].spec
        step, low = self.pick([0.25, 0.5]) if is_float(spec.dtype) else 1, self.pick([1, 1, -4, -2])
        values = [
            step * self.rng.randint(low, low + self.pick([2, 6])) for _ in range(np.prod(spec.static_shape, dtype=int))
        ]
        return sketch.with_nodes({number: Leaf(spec, _converted(values, spec.dtype).reshape(spec.static_shape))})

    def change_constant(self, sketch: Sketch) -> Sketch:
        constants = {n: x.array for n, x in sketch.leaves.items() if x.array is not None and x.array.size}
        number, array = self.pick(constants.items())
        if array.size > 1 and self.chance(0.25):
            return self.scatter(sketch, number)
        place, values = self.rng.randrange(array.size), array.astype(np.float64).reshape(-1)
        new = not values[place] if array.dtype == BOOL else self.number(sketch, float(values[place]), array.dtype)
        if array.size > 1 and self.chance(0.3):
            values = self.pick([-values, values[::-1], np.roll(values, 1), values + 1])
        else:
            values[place if self.chance(0.6) else slice(None)] = new
        leaf = Leaf(TensorSpec.of_array(array), _converted(values, array.dtype).reshape(array.shape))
        readers = [edge for edge in self.edges(sketch) if edge[2][0] == number]
        if len(readers) > 1 and self.chance(0.5):
            sketch, own = sketch.adding(leaf)
            return self.feeding(sketch, *self.pick(readers)[:2], own)
        twins = [n for n, x in sketch.leaves.items() if x.key == sketch.leaves[number].key]
        return sketch.with_nodes(dict.fromkeys(twins if self.chance(0.5) else [number], leaf))

    def swap_input_and_constant(self, sketch: Sketch) -> Sketch:
        number, leaf = self.pick((n, x) for n, x in sketch.leaves.items() if x.spec.is_static and not x.spec.container)
        return self.scatter(sketch, number) if leaf.array is None else sketch.with_nodes({number: Leaf(leaf.spec)})

    def change_parameter(self, sketch: Sketch, number: int | None = None) -> Sketch:
        """Of one op, or alike in all ops that agree on it."""
        choices = [(n, name) for n, op in sketch.ops.items() if number in (None, n) for name, _ in op.params]
        chosen, name = self.pick(choices)
        op = sketch.ops[chosen]
        old = dict(op.params)[name]
        new = self.parameter(sketch, op, _params_of(op.kind)[name], old)
        alike = [n for n, x in sketch.ops.items() if (name, old) in x.params]
        numbers = alike if number is None and self.chance(0.5) else [chosen]
        return sketch.with_nodes({n: sketch.ops[n].with_params(**{name: new}) for n in numbers})

    def enlarge_producer(self, sketch: Sketch, user: int) -> Sketch:
        """A step or a window may need more room, such as more padding before it."""
        producers = ((n, sketch.ops[n]) for n, _ in sketch.nodes[user].operands if n in sketch.ops)
        number, op = self.pick(producers)
        name, sizes = self.pick(x for x in op.params if isinstance(_params_of(op.kind)[x[0]], params.Sizes))
        added = self.pick([1, 2, 4])
        return sketch.with_nodes({number: op.with_params(**{name: tuple(size + added for size in sizes)})})

    def reset_lists(self, sketch: Sketch, number: int) -> Sketch:
        """A flag may rule out others, as a global pool does strides."""
        op = sketch.ops[number]
        lists = {name: () for name, value in op.params if _params_of(op.kind)[name].default == () and value}
        return sketch.with_nodes({number: op.with_params(**lists)}) if self.pick(lists) else sketch

    def parameter(self, sketch: Sketch, op: Applied, param: params.Param[Any], old: Any) -> Any:
        """`old` is None for a parameter that has no value yet."""
        shape = next((sketch.specs[x].shape for x in op.operands if x in sketch.specs), ())
        rank = len(shape)
        match param:
            case params.Flag():
                return not old
            case params.Choice():
                return self.pick(x for x in param.choices if x != old)
            case params.ElementType():
                return self.dtype()
            case params.Axis():
                return self.pick(x for x in range(rank) if x != old or rank == 1)
            case params.Axes():
                count = self.pick([rank, self.rng.randint(0, rank), min(len(old or shape), rank)])
                return tuple(self.rng.sample(range(rank), count))
            case params.Float():
                return self.number(sketch, old or 0.0, np.dtype(np.float32))
            case params.Int():
                return self.pick(
                    self.pick([[(old or 0) + 1], [(old or 0) - 1, 0, 1, 2, 3, -1], static_shape(shape) or [2]])
                )
            case params.Ints() | params.Sizes() if not isinstance(param, params.NewSizes):
                return self.entries(sketch, old or (), shape, isinstance(param, params.Sizes))
        raise _DoesNotApply

    def entries(self, sketch: Sketch, old: Shape, shape: Shape, are_sizes: bool) -> Shape:
        """A list like `old`, for an op whose first operand has this `shape`."""
        if not old:
            length = self.pick([len(shape), len(shape) - 2, *[2 * len(shape) - 4] * are_sizes])
            old = (1 - are_sizes,) * length
        axis = self.pick(range(len(old)))
        entry = self.size(sketch, old[axis]) if are_sizes else self.pick([old[axis] + 1, 1, 2, 2, 3, -1])
        choices = [_spliced(old, axis, entry)] * 5 + [(entry,) * len(old), tuple(self.rng.sample(old, len(old)))]
        if are_sizes:
            choices += [self.regrouped(self.pick([old, shape])), _spliced(old, axis, *shape[axis : axis + 1])]
        return self.pick(choices)

    def regrouped(self, shape: Shape) -> Shape:
        """Another shape of as many elements."""
        axis = self.rng.randint(0, len(shape))
        choices = [shape, tuple(self.rng.sample(shape, len(shape))), _spliced(shape, axis, 1, drop=0)]
        if axis + 1 < len(shape):
            choices += [_spliced(shape, axis, shape[axis] * shape[axis + 1], drop=2)] * 2
        if axis < len(shape) and shape[axis] // 2 * 2 == shape[axis]:
            choices += [_spliced(shape, axis, 2, shape[axis] // 2)] * 2
        return self.pick(choices)

    def edges(self, sketch: Sketch) -> list[tuple[int, int, Ref]]:
        """Each user, the place of an operand in it, and that operand."""
        edges = ((n, place, x) for n, op in sketch.ops.items() for place, x in enumerate(op.operands))
        return [edge for edge in edges if edge[2] in sketch.specs]

    def feeding(self, sketch: Sketch, user: int, place: int, *new: Ref, drop: int = 1) -> Sketch:
        node = sketch.nodes[user]
        return sketch.with_nodes({user: replace(node, operands=_spliced(node.operands, place, *new, drop=drop))})

    def rewire(self, sketch: Sketch) -> Sketch:
        """An operand becomes another value, a new input or a copy of its producer, or trades places."""
        user, place, old = self.pick(self.edges(sketch))
        operands = sketch.nodes[user].operands
        if len(operands) > 1 and self.chance(0.25):
            return self.feeding(sketch, user, 0, *self.rng.sample(operands, len(operands)), drop=len(operands))
        if self.chance(0.5):
            sketch, new = sketch.adding(self.pick([Leaf(sketch.specs[old]), sketch.nodes[old[0]]]))
            return self.feeding(sketch, user, place, new)
        earlier = [x for x in sketch.specs if x != old and user not in sketch.upstream([x])]
        alike = [x for x in earlier if sketch.specs[x] == sketch.specs[old] and self.chance(0.8)]
        return self.feeding(sketch, user, place, self.pick(alike or earlier))

    def change_operand_count(self, sketch: Sketch) -> Sketch:
        def is_open(op: Applied) -> bool:
            kind = op.kind
            return issubclass(kind, GraphOp) and any(
                type(x).__name__ != "OperandDef" for _, x in kind.operand_definitions()
            )

        user, op = self.pick((n, op) for n, op in sketch.ops.items() if op.operands and is_open(op))
        if self.chance(0.35):
            return self.feeding(sketch, user, len(op.operands) - 1)
        like = self.pick(sketch.specs[x] for x in (*op.operands, (user, 0)) if x in sketch.specs)
        shape = self.pick([like.shape, like.shape[-1:], like.shape[1:2]])
        sketch, new = sketch.adding(Leaf(like.with_shape(shape)))
        sketch = self.feeding(sketch, user, len(op.operands), self.pick([new, new, op.operands[-1]]), drop=0)
        return self.scatter(sketch, new[0]) if new[0] in sketch.leaves and static_shape(shape) else sketch

    def applied(self, sketch: Sketch, kind: type[Operation], like: Applied) -> Applied:
        """An op of this `kind`, with the operands of `like` and those of its parameters that fit."""
        op, values = Applied(kind, like.operands), {}
        for name, param in _params_of(kind).items():
            is_shared = type(_params_of(like.kind).get(name)) is type(param)
            default = dict(like.params).get(name, param.default) if is_shared else param.default
            values[name] = self.parameter(sketch, op, param, None) if default is params.REQUIRED else default
        return op.with_params(**values)

    def change_kind(self, sketch: Sketch) -> Sketch:
        """To a sibling: mostly an op with the same parameters. Ops of one kind may change together."""
        number, op = self.pick(sketch.ops.items())
        kinds = _kinds_by_operands().get(len(op.operands), [])
        siblings = [kind for kind in kinds if _params_of(kind).keys() == _params_of(op.kind).keys()]
        named = [
            kind for kind in self.kinds if kind is not op.kind and len(kind.operand_definitions()) == len(op.operands)
        ]
        family = [kind for kind in siblings if kind.__module__ == op.kind.__module__]
        kind = self.pick(self.pick(filter(None, [named, named, family, siblings, siblings, kinds])))
        alike = [n for n, x in sketch.ops.items() if x.kind is op.kind] if self.chance(0.4) else [number]
        return sketch.with_nodes({n: self.applied(sketch, kind, sketch.ops[n]) for n in alike})

    def swap_kinds(self, sketch: Sketch) -> Sketch:
        (m, a), (n, b) = (self.pick(sketch.ops.items()) for _ in range(2))
        return sketch.with_nodes({m: replace(b, operands=a.operands), n: replace(a, operands=b.operands)})

    def applied_to(self, sketch: Sketch, x: Ref) -> tuple[Sketch, Ref]:
        return sketch.adding(self.applied(sketch, self.pick(_kinds_by_operands()[1]), Applied(Operation, (x,))))

    def insert_op(self, sketch: Sketch) -> Sketch:
        user, place, old = self.pick(self.edges(sketch))
        sketch, new = self.applied_to(sketch, old)
        return self.feeding(sketch, user, place, new)

    def add_user(self, sketch: Sketch) -> Sketch:
        if self.chance(0.3):
            return with_reciprocals(sketch)
        used = self.pick(x for x in sketch.specs if x[0] in sketch.ops)
        if used in sketch.outputs or self.chance(0.3):
            sketch, used = self.applied_to(sketch, used)
        return Sketch(sketch.nodes, (*sketch.outputs, used))
