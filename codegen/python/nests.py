"""A linalg op as whole-array statements.

A sum of products is a `matmul` or an `einsum`, a reduction over whole axes a `ufunc.reduce`, and a parallel nest
a chain of ufuncs. Any other reduction, such as one over a window, runs that chain once for each of its steps.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from string import ascii_letters

from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.ops import FillOp
from xdsl.dialects.memref import LoadOp
from xdsl.ir import Operation, SSAValue

from netwright.codegen.python import helpers, scalars
from netwright.codegen.python.bodies import ArrayExpression, Chain
from netwright.codegen.python.views import grouped_view, loop_extents, loop_view
from netwright.codegen.python.writer import Extent, PythonWriter, dtype_of_value, dtype_text, product_text, tuple_text
from netwright.ir.locations import where
from netwright.loops.nests import Access, Contraction, Nest, are_apart, buffer_of, orders_zeros
from netwright.runtime.arrays import BOOL, F32, F64, I64
from netwright.runtime.kernels.parts import WORK_FOR_A_THREAD, in_parts
from netwright.support.errors import NetwrightError

_REDUCERS = {"np.add", "np.multiply", "np.maximum", "np.minimum", "np.bitwise_and", "np.bitwise_or"}
_FEWEST_ROWS = 64
"""In one call of BLAS, which may copy the matrix for each."""
_COSTLY = 5


def emit_nest(writer: PythonWriter, op: LinalgStructuredOperation) -> None:
    if op.results:
        raise NetwrightError(f"the numpy back end needs buffers, but '{op.name}' is on tensors; run bufferize")
    if isinstance(op.next_op, LinalgStructuredOperation) and _merged_fill(Nest(op.next_op)) is op:
        return
    nest = Nest(op)
    emitter, fill = _NestEmitter(writer, nest), _merged_fill(nest)
    if writer.is_guarded:
        _guard_overlaps(writer, nest)
        _guard_sizes(writer, nest, emitter.extents)
    if nest.contraction and nest.long_windows and fill is not None:
        emitter.window_product(nest.contraction, nest.long_windows)
    elif nest.contraction:
        emitter.matrix_product(nest.contraction, overwrite=fill is not None)
    elif fill is not None and _multiplies_rows(nest):
        emitter.sum_of_rows()
    elif fill is not None:
        emitter.axis_reduction(initial=writer[fill.inputs[0]])
    else:
        emitter.steps()


def _guard_sizes(writer: PythonWriter, nest: Nest, extents: list[Extent]) -> None:
    for access in nest.accesses:
        own = [writer.extent(access.value, axis) for axis in range(len(access.subscripts))]
        wanted = [size if x.loop is None else extents[x.loop] for size, x in zip(own, access.subscripts)]
        if own != wanted:
            writer.guard_shape(nest.op, access.value, wanted)


def _guard_overlaps(writer: PythonWriter, nest: Nest) -> None:
    """Whole-array statements do not keep the order of the loops, which shows if operands share memory."""
    for index, output in enumerate(nest.outputs):
        others = [x.value for x in (*nest.inputs, *nest.outputs[:index]) if isinstance(x.value.type, MemRefType)]
        is_in_place = output in nest.inputs and all(x.value is not output.value for x in nest.outputs[:index])
        unsure = [x for x in others if not are_apart(x, output.value) and not (is_in_place and x is output.value)]
        unsure += [
            op.memref for op in nest.body.ops if isinstance(op, LoadOp) and not are_apart(op.memref, output.value)
        ]
        if texts := [writer[x] for x in dict.fromkeys(unsure)]:
            arguments = ", ".join([repr(where(nest.op)), writer[output.value], *texts])
            writer.line(f"{writer.helper(helpers.require_apart)}({arguments})")


def _merged_fill(nest: Nest) -> FillOp | None:
    """The fill just before a reduction, if the reduction's own statement can do its work."""
    if (fill := nest.fill) is None or nest.accumulation is None:
        return None
    output = nest.outputs[0]
    if not output.is_permutation or _shares_memory(nest, output):
        return None
    if (product := nest.contraction) or _multiplies_rows(nest):
        is_contiguous = isinstance(output.value.type, MemRefType) and isinstance(output.value.type.layout, NoneAttr)
        # Only a contiguous output is sure to merge its axes without a copy.
        is_viewed = is_contiguous or (product and len(product.rows) <= 1 and len(product.columns) <= 1)
        return fill if is_viewed and scalars.constant_value(fill.inputs[0].owner) == 0 else None
    over_axes = all(access.is_direct for access in nest.inputs) and not _has_short_rows(nest)
    return fill if over_axes and _reducer(nest.accumulation[0]) in _REDUCERS else None


def _has_short_rows(nest: Nest) -> bool:
    """`reduce` would start its loop anew for each. A pass over each column is several times as fast."""
    extents = [nest.extent(loop) for loop in nest.reductions]
    along_rows = any({*nest.moving_loops(x)[-1:]} & {*nest.reductions} for x in nest.inputs)
    rows = [nest.extent(loop) for loop in nest.outputs[0].loops]
    return (
        along_rows
        and min(extents) > 0
        and math.prod(extents) <= 8
        and (min(rows, default=0) < 0 or math.prod(rows) > 512)
    )


def _reducer(combine: Operation) -> str | None:
    return scalars.ZERO_ORDERS.get(combine.name) or scalars.ufunc_of(combine)


def _multiplies_rows(nest: Nest) -> bool:
    """Whether both factors run along the output's last axis. Only then is `einsum` fast."""
    if nest.factors is None or dtype_of_value(nest.outputs[0].value) not in (F32, F64):
        return False
    ends = [nest.moving_loops(access)[-1:] for access in (*nest.factors, nest.outputs[0])]
    covers = {*nest.moving_loops(nest.outputs[0])} <= {*nest.factors[0].loops, *nest.factors[1].loops}
    return covers and ends[0] == ends[1] == ends[2] != []


def _is_tall(nest: Nest, product: Contraction) -> bool:
    """Whether many rows, such as the pixels of an image, meet a small matrix."""
    sizes = [nest.extent(loop) for loop in (*product.depth, *product.columns)]
    if product.batch or min(sizes) < 1 or dtype_of_value(nest.outputs[0].value) != F32:
        return False
    rows, at_once = (
        math.prod(max(nest.extent(loop), 1) for loop in product.rows),
        helpers.SMALL_PRODUCT // math.prod(sizes),
    )
    return _FEWEST_ROWS <= at_once <= rows // 2


def _interleaves(nest: Nest) -> bool:
    """Whether the nest puts a few planes into the last axis, as for an image. One at a time is much faster."""
    if not nest.is_map or len(nest.body.ops) > 2 or not nest.inputs or len(nest.loops) < 3:
        return False
    last = nest.loops[-1]
    return 1 < nest.extent(last) <= 4 and all(last in read.loops[:-1] and read.is_direct for read in nest.inputs)


def _passes(nest: Nest) -> int:
    """Roughly the cost of an element, in additions. Reaching its memory counts too, and more so through windows."""
    steps = [op for op in nest.body.ops if not isinstance(op, ConstantOp)]
    return sum(3 if op.name.startswith("math.") else 1 for op in steps) + 2 * sum(not x.is_direct for x in nest.inputs)


def _shares_memory(nest: Nest, output: Access) -> list[Access]:
    return [read for read in nest.inputs if buffer_of(read.value) is buffer_of(output.value)]


class _NestEmitter:
    def __init__(self, writer: PythonWriter, nest: Nest) -> None:
        self.writer, self.nest = writer, nest
        self.extents = loop_extents(writer, nest)
        self.ops = list(nest.body.ops)[:-1]
        for output in nest.outputs:
            if not set(nest.loops) - nest.unit_loops <= {*output.loops, *nest.reductions} or not output.is_direct:
                raise NetwrightError("the numpy back end needs an axis of the output for each parallel loop")
            if any(read != output or nest.reductions for read in _shares_memory(nest, output)):
                raise NetwrightError("the numpy back end cannot run a nest that reads what it has written")

    def matrix_product(self, product: Contraction, overwrite: bool) -> None:
        if dtype_of_value(self.nest.outputs[0].value) == BOOL:
            raise NetwrightError("the numpy back end cannot run 'arith.addi' on i1")
        is_tall = overwrite and _is_tall(self.nest, product)
        batch, output = [[loop] for loop in product.batch], self.nest.outputs[0]
        lhs = grouped_view(self.writer, product.lhs, [*batch, product.rows, product.depth], self.extents)
        rhs = grouped_view(self.writer, product.rhs, [*batch, product.depth, product.columns], self.extents)
        if overwrite:
            out = grouped_view(self.writer, output, [*batch, product.rows, product.columns], self.extents)
            function = self.writer.helper(helpers.multiply_rows) if is_tall else "np.matmul"
            self.writer.line(f"{function}({lhs}, {rhs}, out={out})")
        else:
            out = self.writer[output.value]
            shape = tuple_text(
                self.extents[loop] if loop in {*product.lhs.loops, *product.rhs.loops} else 1 for loop in output.loops
            )
            self.writer.line(f"{out} += np.matmul({lhs}, {rhs}).reshape({shape})")

    def window_product(self, product: Contraction, windows: Access) -> None:
        sides = (product.lhs, product.rows), (product.rhs, product.columns)
        (weight, filters), (_, positions) = sides if windows is product.rhs else sides[::-1]
        *outer, last = sorted(positions, key=lambda loop: loop not in self.nest.unit_loops)
        batch = [[loop] for loop in (*product.batch, *outer)]
        layouts = (
            (weight, [*batch, filters, product.depth]),
            (windows, [*batch, *([loop] for loop in product.depth), [last]]),
            (self.nest.outputs[0], [*batch, filters, [last]]),
        )
        views = (grouped_view(self.writer, access, groups, self.extents) for access, groups in layouts)
        self.writer.line(f"{self.writer.helper(helpers.multiply_windows)}({', '.join(views)})")

    def sum_of_rows(self) -> None:
        assert self.nest.factors is not None
        nest, factors, output = self.nest, self.nest.factors, self.nest.outputs[0]
        # Left to itself, `einsum` puts a loop over taps between the two loops of a row.
        row = nest.moving_loops(output)[-2:]
        row = row if all(factor.steps_by_one(row[0]) for factor in factors) else row[-1:]
        views, labels = [], []
        for access in (*factors, output):
            outer = [loop for loop in sorted(nest.moving_loops(access)) if loop not in row]
            last = [*row, *(loop for loop in access.loops if loop in nest.unit_loops)]
            views.append(grouped_view(self.writer, access, [*([loop] for loop in outer), last], self.extents))
            labels.append("".join(ascii_letters[loop] for loop in (*outer, row[-1])))
        statement = f"np.einsum({'{},{}->{}'.format(*labels)!r}, {{}}, {{}}, out={{}})"
        passes, kept = math.prod(max(nest.extent(loop), 1) for loop in nest.reductions), labels[2][:-1]
        cut = [index for index in (2, 0, 1) if {*kept} & {*labels[index]}]
        if not (cut and all(labels[index].startswith(kept) for index in cut) and self.is_long(passes)):
            return self.writer.line(statement.format(*views))
        names = {index: self.writer.fresh("p") for index in cut}
        with self.in_parts(", ".join(names.values()), passes, ", ".join(views[index] for index in cut)):
            self.writer.line(statement.format(*(names.get(index, view) for index, view in enumerate(views))))

    def axis_reduction(self, initial: str) -> None:
        assert self.nest.accumulation is not None
        combine, value = self.nest.accumulation
        chain = self.chain({})
        (term,) = chain.run([op for op in self.ops if op is not combine], [value])
        source = term.text
        if term.loops != self.moving(self.nest.loops) or not term.loops:
            source = f"np.broadcast_to({source}, {tuple_text(self.extents)})"
        out = chain.terms[self.nest.body.args[-1]]
        ufunc, axes = _reducer(combine), self.nest.reductions
        if ufunc == "np.add" and initial == scalars.literal_text(0, F32):
            self.writer.line(f"{self.writer.helper(helpers.sum_axes)}({source}, {tuple_text(axes)}, {out.text})")
        else:
            options = f"{dtype_text(out.dtype)}, out={out.text}, keepdims=True, initial={initial}"
            self.writer.line(f"{ufunc}.reduce({source}, {tuple_text(axes)}, {options})")
        if orders_zeros(combine):
            arguments = f"{source}, {tuple_text(axes)}, {initial}, {ufunc == 'np.minimum'}, {out.text}"
            self.writer.line(f"{self.writer.helper(helpers.sign_zero_extremes)}({arguments})")
        chain.release()

    def steps(self) -> None:
        stepped = [self.nest.loops[-1]] if _interleaves(self.nest) else self.nest.reductions
        if not stepped:
            return self.step(self.chain({}))
        counters = {loop: self.writer.fresh("i") for loop in stepped}
        chain = self.chain(counters)
        shape = tuple_text(self.extents[loop] for loop in stepped)
        with self.writer.block(f"for {tuple_text(counters.values())} in np.ndindex{shape}"):
            self.step(chain)

    def step(self, chain: Chain) -> None:
        """One pass over the parallel loops, in parts if it is long, and in blocks if it has large temporaries."""
        mark = len(self.writer.lines)
        trial = Chain(self.writer, dict(chain.terms), chain.counters)
        self.statements(trial)
        has_blocks, passes = trial.makes_arrays and not self.is_small(), _passes(self.nest)
        has_parts = self.is_long(passes)
        if len(self.nest.outputs) > 1 or not (has_blocks or has_parts):
            return
        del self.writer.lines[mark:]
        if not has_parts:
            return self.in_blocks(chain)
        part, names, wholes = self.pieces(chain, "p")
        with self.in_parts(names, passes, wholes):
            (self.in_blocks if has_blocks else self.statements)(part)

    def pieces(self, chain: Chain, prefix: str) -> tuple[Chain, str, str]:
        """The chain on a piece of each array, the names of the pieces, and the arrays, with the output first."""
        output = chain.terms[self.nest.body.args[-1]]
        counters = chain.counters if self.nest.reads_counters else ()
        arrays = dict.fromkeys(term for term in (output, *chain.terms.values(), *counters) if term.loops)
        pieces = {term: replace(term, text=self.writer.fresh(prefix)) for term in arrays}
        names, wholes = (", ".join(term.text for term in terms) for terms in (pieces.values(), pieces))
        terms = {value: pieces.get(term, term) for value, term in chain.terms.items()}
        return Chain(self.writer, terms, [pieces.get(term, term) for term in chain.counters]), names, wholes

    def in_blocks(self, chain: Chain) -> None:
        block, names, wholes = self.pieces(chain, "b")
        with self.writer.block(f"for [{names}] in {self.writer.helper(helpers.in_blocks)}({wholes})"):
            self.statements(block)

    @contextmanager
    def in_parts(self, names: str, passes: int, wholes: str) -> Iterator[None]:
        with self.writer.block(f"def {(step := self.writer.fresh('step'))}({names})"):
            yield
        self.writer.line(f"{self.writer.helper(in_parts)}({step}, {passes}, {wholes})")

    def is_long(self, passes: int) -> bool:
        """Whether there may be work for two threads. Only a costly nest is offered for sizes that are unknown."""
        extents, guess = map(self.nest.extent, self.nest.outputs[0].loops), 256 if passes >= _COSTLY else 1
        return math.prod(guess if extent < 0 else extent for extent in extents) * passes >= 2 * WORK_FOR_A_THREAD

    def is_small(self) -> bool:
        count = product_text(self.extents[loop] for loop in self.nest.outputs[0].loops)
        return isinstance(count, int) and count <= helpers.BLOCK

    def statements(self, chain: Chain) -> None:
        nest = self.nest
        outputs = [chain.terms[argument] for argument in nest.body.args[len(nest.inputs) :]]
        if len(outputs) == 1:
            in_output = [
                argument for argument, access in zip(nest.body.args, nest.accesses) if access == nest.outputs[0]
            ]
            values = [term.text for term in chain.run(self.ops, nest.yielded, outputs[0], in_output)]
        else:
            # One output may be what another is set to, so all are read before any is written.
            values = [self.writer.assign(f"np.array({term.text})") for term in chain.run(self.ops, nest.yielded)]
        for output, value in zip(outputs, values, strict=True):
            if value != output.text:
                self.writer.line(f"{output.text}[...] = {value}")
        chain.release()

    def moving(self, loops: range | list[int], fixed: dict[int, str] | None = None) -> frozenset[int]:
        return frozenset(loops) - self.nest.unit_loops - set(fixed or ())

    def term(self, access: Access, fixed: dict[int, str]) -> ArrayExpression:
        """The access as an array over all loops, at one step of those that are `fixed`."""
        dtype, text = dtype_of_value(access.value), self.writer[access.value]
        if not isinstance(access.value.type, MemRefType):
            return ArrayExpression(text, frozenset(), dtype)
        text = loop_view(self.writer, access, self.nest.loops, self.extents)
        if not text.isidentifier():
            text = self.writer.assign(text)
        if fixed.keys() & set(access.loops):
            picks = (f"{fixed[n]}, None" if n in fixed and n in access.loops else ":" for n in self.nest.loops)
            text += f"[{', '.join(picks)}]"
        return ArrayExpression(text, self.moving(access.loops, fixed), dtype)

    def counter(self, loop: int, fixed: dict[int, str]) -> ArrayExpression:
        if loop in fixed:
            return ArrayExpression(f"np.int64({fixed[loop]})", frozenset(), I64)
        axes = ", ".join(":" if other == loop else "None" for other in self.nest.loops)
        return ArrayExpression(f"np.arange({self.extents[loop]})[{axes}]", self.moving([loop]), I64)

    def chain(self, fixed: dict[int, str]) -> Chain:
        nest = self.nest
        pairs = zip(nest.body.args, nest.accesses)
        needed = [(argument, access) for argument, access in pairs if argument.first_use or access in nest.outputs]
        views = {access: self.term(access, fixed) for access in dict.fromkeys(access for _, access in needed)}
        terms: dict[SSAValue, ArrayExpression] = {argument: views[access] for argument, access in needed}
        return Chain(self.writer, terms, [self.counter(loop, fixed) for loop in nest.loops])
