"""A graph with inputs for it, and the cutting of it into smaller ones that are still valid."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator

from netwright.checking.programs import Bounded, CheckedProgram
from netwright.dialects import ctrl, nn
from netwright.ir import functions
from netwright.ir.constants import ArgumentData
from netwright.ir.op import require
from netwright.ir.semantics import (
    defined_sizes,
    is_graph_op,
    needed_sizes,
)
from netwright.ir.sizes import Size, substitute, symbol, symbol_name, symbols_in
from netwright.ir.specialize import specialize
from netwright.ir.types import TensorSpec, spec_of, symbols_of
from netwright.ir.verify import verify
from netwright.runtime.arrays import Array
from netwright.runtime.samples import DEFAULT_SIZE


class _Tracing(Bounded):
    def __init__(self) -> None:
        super().__init__()
        self.first_values: dict[SSAValue, Array] = {}

    def _define(self, values: Sequence[SSAValue], arrays: Sequence[Array], definer: Operation | None) -> None:
        super()._define(values, arrays, definer)
        for value, array in zip(values, arrays):
            self.first_values.setdefault(value, array)


@dataclass(frozen=True, eq=False)
class Case:
    """`module` has one function, and is never changed. A case for a crash needs no `arrays`."""

    module: ModuleOp
    arrays: Sequence[Array] | None = None
    """One for each argument."""

    @property
    def function(self) -> FuncOp:
        return functions.entry_function(self.module)

    @cached_property
    def ops(self) -> list[Operation]:
        return ops_of(self.function)

    @property
    def inputs(self) -> dict[str, Array]:
        inputs = functions.signature_of(self.function).inputs
        return {input.name: array for input, array in zip(inputs, self.arrays or ())}

    @cached_property
    def trace(self) -> tuple[dict[SSAValue, Array], dict[str, int]]:
        """What each value first held when the graph ran, and what each size last was."""
        if self.arrays is None:
            return {}, {}
        program, tracing = CheckedProgram(self.module), _Tracing()
        program.run(self.inputs, tracing)
        twins = zip(_values(self.function), _values(program.function))
        return {
            value: tracing.first_values[twin] for value, twin in twins if twin in tracing.first_values
        }, tracing.sizes

    def without(self, ops: Iterable[Operation]) -> "Case":
        """What `ops` gave becomes inputs, and what they took becomes outputs."""
        draft = CaseDraft(self)
        draft.cut([draft.twins[op] for op in ops])
        return draft.finish()


def ops_of(function: FuncOp) -> list[Operation]:
    return [op for op in function.body.walk() if not op.has_trait(IsTerminator)]


def _values(function: FuncOp) -> list[SSAValue]:
    blocks = (block for op in function.walk() for region in op.regions for block in region.blocks)
    return [*(x for block in blocks for x in block.args), *(x for op in function.walk() for x in op.results)]


@dataclass
class CaseDraft:
    """A copy of a case, to edit. `finish` infers the types again, and raises NetwrightError if it is not valid."""

    case: Case
    sizes: dict[str, int] = field(default_factory=dict)
    """The named sizes that are to become literal."""

    def __post_init__(self) -> None:
        self.module = self.case.module.clone()
        self.module.attributes.clear()  # They describe the whole model.
        self.function = functions.entry_function(self.module)
        self.block = self.function.body.block
        self.twins = dict(zip(self.case.function.walk(), self.function.walk()))
        known, self.known_sizes = self.case.trace
        pairs = zip(_values(self.case.function), _values(self.function))
        self.arrays = {twin: known[value] for value, twin in pairs if value in known}
        tags = zip(self.block.args, functions.argument_tags(self.function))
        self.defaults: dict[SSAValue, ArgumentData] = {
            x: data for x, each in tags if isinstance(data := each.get(functions.DEFAULT), ArgumentData)
        }
        *_, self.end = self.block.ops

    def cut(self, ops: Collection[Operation]) -> None:
        gone = {inner for op in ops for inner in op.walk()}
        outermost = [op for op in ops if op.parent_op() not in gone]
        read = [x for op in outermost for x in ctrl.data_inputs(op)]
        self.set_outputs(x for x in (*self.end.operands, *read) if x.owner not in gone)
        for op in outermost:
            op.detach()
            op.drop_all_references()
        for op in outermost:
            for result in op.results:
                self.feed(result)

    def set_outputs(self, values: Iterable[SSAValue]) -> None:
        """Inputs, constants and values inside regions are left out."""
        owners = ((value, value.owner) for value in values if not isinstance(value.type, ctrl.TokenType))
        computed = (x for x, op in owners if op.parent is self.block and not isinstance(op, nn.ConstantOp))
        self.end.operands = list(dict.fromkeys(computed))

    def feed(self, value: SSAValue) -> None:
        """Let the users of `value` read a new input instead, which holds what it held."""
        if isinstance(value.type, ctrl.TokenType):
            for user in [use.operation for use in value.uses]:
                user.operands = [token for token in user.operands if token is not value]
        elif value.first_use:
            spec = spec_of(value)
            argument = self.block.insert_arg(spec.with_shape(map(self._plain, spec.shape)).type, len(self.block.args))
            # A value in a branch that did not run held nothing.
            shape = [self._value_of(size) for size in spec.shape]
            self.arrays[argument] = self.arrays.get(value, np.broadcast_to(np.ones((), spec.dtype), shape))
            value.replace_all_uses_with(argument)

    def retype(self, argument: SSAValue, spec: TensorSpec) -> None:
        new = Rewriter.replace_value_with_new_type(argument, spec.type)
        if argument in self.arrays:
            self.arrays[new] = self.arrays[argument]
        if argument in self.defaults:
            self.defaults[new] = self.defaults[argument]

    def _value_of(self, size: Size) -> int:
        value = substitute(size, {name: self.known_sizes.get(name, DEFAULT_SIZE) for name in symbols_in(size)})
        assert isinstance(value, int)
        return value

    def _plain(self, size: Size) -> Size:
        """The size of an input is a number or a name, and no op may define that name."""
        if symbols_in(size) & self._defined_sizes():
            return self._value_of(size)
        if isinstance(size, int) or symbol_name(size):
            return size
        name = "".join(letter if letter.isalnum() else "_" for letter in f"size_{size}")
        self.known_sizes = self.known_sizes | {name: self._value_of(size)}
        return symbol(name)

    def _defined_sizes(self) -> set[str]:
        return {name for op in self.function.walk() if is_graph_op(op) for name in defined_sizes(op)}

    def finish(self) -> Case:
        for op in list(self.function.walk()):
            if isinstance(op, nn.ConstantOp) and op.result.first_use is None:
                Rewriter.erase_op(op)
        ops = [op for op in self.function.walk() if is_graph_op(op)]
        require(ops, "nothing is left")
        needed = {name for op in ops for name in needed_sizes(op) | symbols_of(_types_in(op))} - self._defined_sizes()
        for argument in [x for x in self.block.args if x.first_use is None]:
            self.block.erase_arg(argument)
        unbound = needed - symbols_of(self.block.arg_types)
        arrays = None if self.case.arrays is None else [self.arrays[argument] for argument in self.block.args]
        tags = [{functions.DEFAULT: self.defaults[x]} if x in self.defaults else {} for x in self.block.args]
        self.function.arg_attrs, self.function.res_attrs = functions.tags_attr(tags), None
        for value in _values(self.function):
            value.name_hint = None
        specialize(self.function, {name: self._value_of(symbol(name)) for name in unbound} | self.sizes)
        verify(self.module)
        return Case(self.module, arrays)


def _types_in(op: Operation) -> list[TensorType]:
    types = [*op.result_types, *(type for region in op.regions for type in region.block.arg_types)]
    return [type for type in types if isinstance(type, TensorType)]
