"""A `?` without a name. In a graph's argument it is a size of its own, and elsewhere it is what inference gives.

Loops know no names, so a function keeps its types as they are written unless it turns out to be a graph.
"""

from collections.abc import Iterable, Sequence
from itertools import count

from xdsl.dialects.builtin import DYNAMIC_INDEX, FunctionType, ModuleOp, NoneAttr, TensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from netwright.ir.calls import reachable
from netwright.ir.functions import defined_functions
from netwright.ir.levels import has_only_graph_ops, needs_lowering
from netwright.ir.locations import errors_in
from netwright.ir.op import GraphOp
from netwright.ir.semantics import is_graph_op, result_types_of
from netwright.ir.size_syntax import SizesAttr
from netwright.ir.sizes import SizeExpr, symbol, symbols_in


def is_bare(type: Attribute) -> bool:
    return isinstance(type, TensorType) and isinstance(type.encoding, NoneAttr) and DYNAMIC_INDEX in type.get_shape()


def _sizes(type: Attribute) -> Sequence[int | SizeExpr]:
    return type.encoding.data if isinstance(type, TensorType) and isinstance(type.encoding, SizesAttr) else ()


def _names(values: Iterable[SSAValue]) -> set[str]:
    return {name for value in values for size in _sizes(value.type) for name in symbols_in(size)}


def _fits(stated: Attribute, actual: Attribute) -> bool:
    """Whether `actual` has each number that `stated` has."""
    if not (isinstance(stated, TensorType) and isinstance(actual, TensorType)):
        return False
    is_alike = (stated.element_type, len(stated.shape)) == (actual.element_type, len(actual.shape))
    return is_alike and all(a in (b, DYNAMIC_INDEX) for a, b in zip(stated.get_shape(), actual.get_shape()))


class BareSizes:
    """Follows the parser. It changes types in place, since the parser holds the values by their names."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._open: set[SSAValue] = set()
        """The values whose sizes the text has left to us."""

    def accepts(self, stated: Attribute, value: SSAValue) -> bool:
        return is_bare(stated) and (value in self._open or bool(_sizes(value.type))) and _fits(stated, value.type)

    def _name(self, value: SSAValue) -> None:
        if not (isinstance(type := value.type, TensorType) and is_bare(type)):
            return
        stem, names = value.name_hint or "size", []
        if isinstance(value, BlockArgument):
            stem = value.name_hint or f"input{value.index}"
            self._taken |= _names(value.block.args)
        for axis in (axis for axis, size in enumerate(type.get_shape()) if size == DYNAMIC_INDEX):
            choices = (f"{stem}_{axis}" + f"_{number}" * (number > 1) for number in count(1))
            names.append(name := next(name for name in choices if name not in self._taken))
            self._taken.add(name)
        value._type = TensorType(type.element_type, type.shape, SizesAttr(tuple(map(symbol, names))))
        self._open.add(value)

    def prepare(self, op: Operation) -> None:
        """Name what the inference of a graph op reads. A size that a loop carries may change from turn to turn."""
        arguments = [x for region in op.regions for block in region.blocks for x in block.args]
        for value in (*op.operands, *arguments):
            self._name(value)
        carried = [size for x in arguments if x in self._open for size in _sizes(x.type)]
        if carried and isinstance(op, GraphOp) and "new_sizes" in op.PARAMS:
            sizes = dict.fromkeys([*op.params["new_sizes"], *carried])
            op.properties.update(op.PARAMS["new_sizes"].store(tuple(sizes)))

    def infer(self, op: Operation) -> None:
        """A stated type that contradicts inference stays, for the verifier to report."""
        self.prepare(op)
        for result in op.results:
            self._name(result)
        if self._open.intersection((*op.operands, *op.results)):
            for result, inferred in zip(op.results, result_types_of(op)):
                if result.type == inferred or (result in self._open and _fits(result.type, inferred)):
                    result._type = inferred
                    self._open.add(result)

    def end_function(self) -> None:
        self._taken = set()

    def complete(self, module: ModuleOp) -> None:
        """Only now are the callees known, and so which calls belong to graphs, and what they give."""
        for function in reachable(*defined_functions(module)):
            if needs_lowering(function) or has_only_graph_ops(function):
                self._complete(function)

    def _complete(self, function: FuncOp) -> None:
        ops = list(function.body.walk(region_first=True))
        self._taken = _names(result for op in ops for result in op.results)
        for argument in function.args:
            self._name(argument)
        for op in filter(is_graph_op, ops):
            with errors_in(op):
                self.infer(op)
        stated = function.function_type
        inputs = self._settled(stated.inputs.data, function.args)
        outputs = self._settled(stated.outputs.data, ops[-1].operands if ops and isinstance(ops[-1], ReturnOp) else ())
        function.function_type = FunctionType.from_lists(inputs, outputs)

    def _settled(self, types: Sequence[Attribute], values: Sequence[SSAValue]) -> list[Attribute]:
        return [x.type if self.accepts(type, x) else type for type, x in zip(types, values)] + [*types[len(values) :]]
