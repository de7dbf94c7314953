"""The inputs, weights and outputs of a graph by name, and changes to them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, NameLoc, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.traits import IsolatedFromAbove

from netwright.autodiff.cotangents import holds_floats
from netwright.dialects import kept, nn
from netwright.ir import functions
from netwright.ir.calls import reachable
from netwright.ir.constants import ArgumentData, Constant
from netwright.ir.levels import is_lowered
from netwright.ir.locations import name_hint
from netwright.ir.op import require
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError, unknown_name


def matching(patterns: Iterable[str], names: Iterable[str], defaults: Sequence[str], kind: str) -> list[str]:
    """Each pattern is one of `names`, or picks from `defaults`, with `*` for any text."""
    known, chosen = dict.fromkeys(names), []
    for pattern in patterns:
        expression = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL)
        found = [pattern] if pattern in known else list(filter(expression.fullmatch, defaults))
        if not found:
            raise unknown_name(kind, pattern, known)
        chosen += found
    return list(dict.fromkeys(chosen))


def _is_read_as_data(value: SSAValue) -> bool:
    """Whether anything computes with `value`, other than as a statistic of batch norm."""
    for use in value.uses:
        op = use.operation
        if isinstance(op, kept.KeptNodeOp):
            is_statistic = use.index >= 3 and any(isinstance(inner, nn.BatchNormOp) for inner in op.walk())
            if not is_statistic and _is_read_as_data(op.meaning.block.args[use.index]):
                return True
        elif not (isinstance(op, nn.BatchNormOp) and use.index >= 3):
            return True
    return False


def _is_parameter_of_a_layer(value: SSAValue) -> bool:
    layers = nn.EpilogueOp | nn.MatMulOp | nn.ConvTransposeOp | nn.LayerNormOp | nn.RmsNormOp | nn.BatchNormOp
    return any(isinstance(use.operation, layers) and use.index > 0 for use in value.uses)


def _constants_in(parent: Operation) -> Iterator[nn.ConstantOp]:
    """Those in an isolated region, such as the meaning of a kept node, belong to its op."""
    for op in (op for region in parent.regions for block in region.blocks for op in block.ops):
        if isinstance(op, nn.ConstantOp):
            yield op
        elif not op.has_trait(IsolatedFromAbove):
            yield from _constants_in(op)


class NamedGraph:
    def __init__(self, function: FuncOp) -> None:
        is_graph = not is_lowered(function) and isinstance(function.body.block.last_op, ReturnOp)
        require(is_graph, "only a graph of `nn` has weights and gradients, not lowered IR")
        self.function, self.block = function, function.body.block
        self._open_tags: list[functions.Tags] | None = None
        signature = functions.signature_of(function)
        self.inputs = {input.name: argument for input, argument in zip(signature.inputs, function.args)}
        self.defaults = {input.name: input.default for input in signature.inputs if input.default is not None}
        self.constants: dict[str, nn.ConstantOp] = {}
        """The named constants of floats, in callees too. Where several share a name, the later get #2, #3, ...."""
        for op in (op for each in reversed(reachable(function)) for op in _constants_in(each)):
            stem = op.location.desc.data if isinstance(op.location, NameLoc) else op.result.name_hint
            if stem and holds_floats(op.result):
                name, number = stem, 1
                while name in self.constants or name in self.inputs:
                    name, number = f"{stem}#{number + 1}", number + 1
                self.constants[name] = op

    @property
    def end(self) -> Operation:
        assert self.block.last_op is not None
        return self.block.last_op

    @property
    def outputs(self) -> dict[str, SSAValue]:
        return dict(zip(functions.output_names(self.function), self.end.operands))

    def stored(self) -> dict[str, Array]:
        """The values of the named constants, and the defaults of inputs."""
        return self.defaults | {name: op.data.array for name, op in self.constants.items()}

    def weights(self) -> dict[str, Array]:
        """What is stored and looks trainable: no scalar, no mask with infinities, and no statistic of batch norm."""
        values: dict[str, SSAValue] = dict(self.inputs)
        listed = (self.function.parent_op() or self.function).attributes.get(functions.INITIALIZERS)
        initializers = {name.data for name in listed} if isinstance(listed, ArrayAttr) else self.constants
        for name, op in self.constants.items():
            # What a node made may be a scale or a mask, but also the weight that folding has left to a layer.
            if name in initializers or _is_parameter_of_a_layer(op.result):
                values[name] = op.result
        return {
            name: array
            for name, array in self.stored().items()
            if name in values
            if holds_floats(values[name]) and array.ndim and _is_read_as_data(values[name]) and np.isfinite(array).all()
        }

    @contextmanager
    def changing_inputs(self) -> Iterator[list[functions.Tags]]:
        """The inputs' tags. The signature is written when the outermost such block ends, not once for each input."""
        if self._open_tags is not None:
            yield self._open_tags
            return
        tags = self._open_tags = functions.argument_tags(self.function)
        try:
            yield tags
        finally:
            self._open_tags, self.function.arg_attrs = None, functions.tags_attr(tags)
            self.function.update_function_type()

    def add_input(self, name: str, spec: TensorSpec, default: Array | None = None) -> BlockArgument:
        require(name not in self.inputs, f"the model has an input called {name!r} already")
        with self.changing_inputs() as tags:
            self.inputs[name] = argument = self.block.insert_arg(spec.type, len(self.block.args))
            argument.name_hint = name_hint(name)
            tags.append({functions.NAME: StringAttr(name)})
        if default is not None:
            self.store(name, default)
        return argument

    def store(self, name: str, array: Array) -> None:
        """Give a constant another value, or an input a default."""
        if name in self.inputs:
            with self.changing_inputs() as tags:
                index, self.defaults[name] = self.inputs[name].index, array
                tags[index] = {**tags[index], functions.DEFAULT: ArgumentData(Constant(array))}
        else:
            self.constants[name].properties.update(nn.constant(array).properties)

    def as_input(self, name: str) -> BlockArgument:
        """The input of this name. A constant becomes one, with its value for a default."""
        if op := self.constants.pop(name, None):
            Rewriter.replace_op(op, [], [self.add_input(name, op.data.spec, op.data.array)])
        return self.inputs[name]

    def set_outputs(self, outputs: Mapping[str, SSAValue]) -> None:
        tags: list[dict[str, Attribute]] = [{functions.NAME: StringAttr(name)} for name in outputs]
        self.end.operands = list(outputs.values())
        self.function.res_attrs = functions.tags_attr(tags)
        self.function.update_function_type()

    def add_outputs(self, outputs: Mapping[str, SSAValue]) -> None:
        if taken := outputs.keys() & {*self.outputs, *self.inputs}:
            raise NetwrightError(f"the model has an input or output called {min(taken)!r} already")
        self.set_outputs({**self.outputs, **outputs})
