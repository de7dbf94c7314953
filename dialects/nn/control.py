"""Branches and loops. Their regions may read any value from outside, and end in `nn.yield`."""

from collections.abc import Sequence
from itertools import islice, starmap

import numpy as np
from xdsl.ir import Attribute, Region
from xdsl.irdl import irdl_op_definition, region_def, traits_def, var_operand_def, var_result_def
from xdsl.traits import RecursiveMemoryEffect

from netwright.dialects.nn.base import require_length
from netwright.ir.definition import define_op, operand
from netwright.ir.op import require
from netwright.ir.params import NewSizes, Sizes
from netwright.ir.regions import RegionOp, RunRegion, TerminatorOp
from netwright.ir.sizes import never_equal, symbols_in
from netwright.ir.traits import ControlFlow, Repeats
from netwright.ir.types import OwnSpec, TensorSpec, spec_of
from netwright.runtime.arrays import BOOL, Array, Container, DType

_CONDITION = TensorSpec(BOOL, ())


@irdl_op_definition
class YieldOp(TerminatorOp):
    """Ends a region of `nn.if`, `nn.loop` or `nn.while`, and gives its results."""

    name = "nn.yield"


def yielded_specs(region: Region) -> list[TensorSpec]:
    last = region.block.last_op if len(region.blocks) == 1 else None
    require(isinstance(last, YieldOp), "each region must be one block that ends in nn.yield")
    return [spec_of(value) for value in (last.operands if last else ())]


def kind_of(spec: TensorSpec) -> tuple[DType, int, Container] | Attribute:
    """What must stay the same from branch to branch, and from one iteration to the next."""
    return spec.type if isinstance(spec, OwnSpec) else (spec.dtype, spec.rank, spec.container)


class ControlOp(RegionOp):
    """`new_sizes` names the sizes that differ between branches, or from one iteration to the next."""

    new_sizes = NewSizes(default=())
    values = var_result_def()
    traits = traits_def(RecursiveMemoryEffect())

    def require_fit(self, role: str, actual: Sequence[TensorSpec], declared: Sequence[TensorSpec]) -> None:
        require(len(actual) == len(declared), f"expected {len(declared)} {role}s, but got {len(actual)}")
        for index, (spec, wanted) in enumerate(zip(actual, declared)):
            fixed = [(size, other) for size, other in zip(spec.shape, wanted.shape) if other not in self.new_sizes]
            fits = kind_of(spec) == kind_of(wanted) and not any(starmap(never_equal, fixed))
            require(fits, f"{role} {index} is {spec}, which does not fit {wanted}")

    def require_homes(self, specs: Sequence[TensorSpec]) -> None:
        axes = [size for spec in specs for size in spec.shape]
        for size in self.new_sizes:
            mentions = [axis for axis in axes if symbols_in(size) & symbols_in(axis)]
            require(mentions == [size], f"the new size {size} must be the size of exactly one axis")


@define_op("nn.if")
class IfOp(ControlOp):
    """What `then` yields if the scalar `condition` is true, and otherwise what `otherwise` yields.

    `shapes` lists the sizes of all results, one after another. It defaults to those that `then` yields.
    """

    traits = traits_def(ControlFlow())
    condition = operand()
    shapes = Sizes(default=())
    then = region_def()
    otherwise = region_def()

    def infer(self, condition: TensorSpec) -> list[TensorSpec]:
        require(condition == _CONDITION, f"the condition must be {_CONDITION}, but is {condition}")
        results = yielded_specs(self.then)
        if self.shapes:
            require_length("shapes", self.shapes, sum(spec.rank for spec in results))
            sizes = iter(self.shapes)
            results = [spec.with_shape(islice(sizes, spec.rank)) for spec in results]
        for branch in self.regions:
            self.require_fit("result", yielded_specs(branch), results)
            require(not branch.block.args, "a branch takes no arguments")
        self.require_homes(results)
        return results

    def evaluate_regions(self, run: RunRegion, condition: Array) -> list[Array]:
        return run(self.then if condition else self.otherwise)


class CarryingOp(ControlOp):
    """The arguments of `body` are the carried values. They start as `initial`, and end as the first results."""

    body = region_def()

    def check_carried(self, initial: Sequence[TensorSpec], updated: Sequence[TensorSpec]) -> list[TensorSpec]:
        carried = [spec_of(argument) for argument in self.body.block.args]
        self.require_fit("initial value", initial, carried)
        self.require_fit("carried value", updated, carried)
        self.require_homes(carried)
        return carried


@define_op("nn.loop")
class LoopOp(CarryingOp):
    """Run `body` `trips` times. The size that `counter` names counts 0, 1, 2, ....

    The body yields the next carried values, and then any others, which are stacked along a new first axis.
    """

    traits = traits_def(Repeats())
    initial = var_operand_def()
    trips = Sizes()
    counter = NewSizes()

    def infer(self, *initial: TensorSpec) -> list[TensorSpec]:
        require_length("trips", self.trips, 1)
        require_length("counter", self.counter, 1)
        yielded = yielded_specs(self.body)
        stacked = yielded[len(initial) :]
        require(not any(spec.container for spec in stacked), "only tensors can be stacked")
        varying = {name for spec in stacked for size in spec.shape for name in symbols_in(size)} & self.new_symbols
        require(not varying, "a stacked value must have the same shape in every iteration")
        carried = self.check_carried(list(map(spec_of, self.initial)), yielded[: len(initial)])
        return [*carried, *(spec.with_shape(self.trips + spec.shape) for spec in stacked)]

    def evaluate_regions(self, run: RunRegion, *carried: Array) -> list[Array]:
        specs = map(spec_of, self.results[len(carried) :])
        stacks = [np.empty(run.literal(spec).static_shape, spec.dtype) for spec in specs]
        for step in range(run.literal(TensorSpec(BOOL, self.trips)).static_shape[0]):
            run.bind(self.counter[0], step)
            yielded = run(self.body, *carried)
            carried = tuple(yielded[: len(carried)])
            for stack, row in zip(stacks, yielded[len(carried) :]):
                require(row.shape == stack.shape[1:], "a stacked value must have the same shape in every iteration")
                stack[step] = row
        return [*carried, *stacks]


@define_op("nn.while")
class WhileOp(CarryingOp):
    """Run `body` while the scalar `condition` is true. It yields the next condition, and then the carried values."""

    traits = traits_def(Repeats())
    condition = operand()
    initial = var_operand_def()

    def infer(self, condition: TensorSpec, *initial: TensorSpec) -> list[TensorSpec]:
        yielded = yielded_specs(self.body)
        require([condition] == yielded[:1] == [_CONDITION], f"the condition, given and yielded, must be {_CONDITION}")
        return self.check_carried(list(map(spec_of, self.initial)), yielded[1:])

    def evaluate_regions(self, run: RunRegion, *operands: Array) -> list[Array]:
        condition, *carried = operands
        while condition:
            condition, *carried = run(self.body, *carried)
        return carried
