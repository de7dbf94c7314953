"""Running a module of any level so that two runs can be compared."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from copy import copy
from dataclasses import dataclass
from io import StringIO

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr, ModuleOp, i64
from xdsl.dialects.func import CallOp
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.ir import Block, Operation, Region

from netwright.checking.budget import Budget, TooCostly
from netwright.checking.differences import arrays_in
from netwright.checking.stand_ins import Call, Replayed, StandIns, needs_stand_in
from netwright.compiler.factory import isolate
from netwright.compiler.model import CompiledModel, Options
from netwright.dialects import nn
from netwright.dialects.nn.cost import Cost, cost_of
from netwright.interpret.interpreter import Interpreter
from netwright.ir.functions import KEYWORDS, declared_kernels, entry_function, native_functions, signature_of
from netwright.ir.keywords import read_keywords
from netwright.ir.levels import has_only_graph_ops, needs_lowering
from netwright.ir.placement import native_target
from netwright.loops.native.native_nest import NativeNest, Packed
from netwright.lowering.rules.targets import KERNEL_PASSES
from netwright.lowering.targets import TARGETS, targets_in
from netwright.rewrite.pass_manager import run_passes
from netwright.runtime.arrays import Array, Held
from netwright.runtime.kernels.random import draw
from netwright.runtime.kernels.sequences import unshared
from netwright.support.errors import NetwrightError
from netwright.text.diff import snapshot
from netwright.transforms import parse_pipeline
from netwright.transforms.lower.lower import NORMALIZING_PASSES

MOST_ITERATIONS = 10_000


@dataclass(frozen=True)
class Results:
    values: Sequence[Held]
    """The outputs, and then the operands of the ops that were stood in for."""
    printed: Counter[str]
    """The messages. The values behind them may round differently, and prints without an edge may change places."""

    @property
    def outputs(self) -> list[Array]:
        """All arrays in the values."""
        return [array for value in self.values for array in arrays_in(value)]

    @property
    def places(self) -> list[tuple[int, str]]:
        """For each of those: the position of its value, and the words that tell it from the others there."""
        return [
            (position, f"item {index} of " * isinstance(value, list))
            for position, value in enumerate(self.values)
            for index in range(len(arrays_in(value)))
        ]


class Bounded(Interpreter):
    """Made-up inputs, or a wrong pass, may keep an `nn.while` from ever ending."""

    limit: float = MOST_ITERATIONS
    iterations = 0
    budget: Budget | None = None
    stand_ins: StandIns | None = None

    def __init__(self) -> None:
        super().__init__()
        self.blocks_run: set[Block] = set()

    def spend_steps(self, steps: int) -> None:
        if self.budget:
            self.budget.spend(Cost(0, 0, steps))

    def run_op(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        if self.stand_ins and isinstance(op, nn.OpaqueOp) and needs_stand_in(op):
            self.spend_steps(1)
            return self.stand_ins.results(op, operands, self.sizes)
        return super().run_op(op, operands)

    def evaluate(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        if self.budget:
            self.budget.spend(cost_of(op, operands))
        return super().evaluate(op, operands)

    def __call__(self, region: Region, *arguments: Array) -> list[Array]:
        self.spend_steps(1)
        self.blocks_run.add(region.block)
        self.iterations += isinstance(region.parent, nn.WhileOp)
        if self.iterations > self.limit:
            raise NetwrightError(f"the loop has not ended after {self.limit} iterations")
        return super().__call__(region, *arguments)


class CheckedProgram:
    """A copy of one function of a module. A graph runs by its ops' meanings, and lowered IR on NumPy."""

    def __init__(self, module: ModuleOp, entry: str | None = None, stands_in: bool = False) -> None:
        self.module = isolate(module, entry, must_run=not stands_in)
        self._calls: Sequence[Call] | None = None
        _seed_random_ops(self.module)
        self.function = entry_function(self.module)
        self.signature = signature_of(self.function)
        self.tolerance = max(
            (TARGETS[name].tolerance for name in targets_in(self.module) if name in TARGETS), default=0
        )
        self.is_graph = needs_lowering(self.function) or has_only_graph_ops(self.function)
        controls = (op for op in self.function.walk() if isinstance(op, nn.IfOp | nn.LoopOp | nn.WhileOp))
        self._regions = [region for op in controls for region in op.regions]
        self.region_count = len(self._regions)
        self.borrowed: list[str] = []
        """The passes that had to change the IR before it could run."""
        self._compiled = None if self.is_graph else self._compile()

    def _compile(self) -> CompiledModel | None:
        from netwright.codegen.python.source import generate
        from netwright.compiler.generated_model import GeneratedModel

        self.borrowed += borrow_passes(self.module)
        source = generate(entry_function(self.module))
        return GeneratedModel(self.signature, Options(), source.program(None), source.weights, None)

    def replaying(self, calls: Sequence[Call]) -> "CheckedProgram":
        """With the stand-ins of another run."""
        program = copy(self)
        program._calls = calls
        return program

    def regions_run(self, interpreter: Bounded) -> set[int]:
        """The branches and loop bodies, by their numbers."""
        return {number for number, region in enumerate(self._regions) if region.block in interpreter.blocks_run}

    def _interpret(self, inputs: Mapping[str, Held], interpreter: Bounded) -> Sequence[Held]:
        # A copy, since a view of a weight would keep the model in memory.
        return list(map(unshared, interpreter(self.function.body, *self.signature.bind(inputs)[0])))

    def run(self, inputs: Mapping[str, Held], interpreter: Bounded | None = None) -> Results:
        interpreter = interpreter or Bounded()
        if self._calls is not None:
            interpreter.stand_ins = Replayed(self._calls)
        with redirect_stdout(StringIO()) as text:
            try:
                values = self._compiled.run(inputs).values() if self._compiled else self._interpret(inputs, interpreter)
            except MemoryError as error:
                raise TooCostly(f"the model needs more memory than there is: {error}") from None
        operands = interpreter.stand_ins.operands() if interpreter.stand_ins else []
        lines = text.getvalue().splitlines()
        return Results([*values, *operands], Counter(line.partition(":")[0] for line in lines if line[:1].isalpha()))


def borrow_passes(module: ModuleOp) -> Iterator[str]:
    """Run the passes that the code generator cannot do without, and name each that changes `module` or refuses it."""
    before = snapshot(module)
    for step in parse_pipeline(f"{NORMALIZING_PASSES}, bufferize, {_native_passes(module)}"):
        try:
            run_passes(module, [step], check=None)
        except (NetwrightError, LookupError, AssertionError) as error:  # Wrong IR may also trip up a pass.
            yield step.name
            if isinstance(error, NetwrightError):
                raise
            raise NetwrightError(f"pass '{step.name}' raised {error!r}") from error
        if before != (before := snapshot(module)):
            yield step.name


def _native_passes(module: ModuleOp) -> str:
    """NumPy runs a nest wherever it is placed, until it is packed or outlined. Then only machine code can."""
    if native_functions(module):
        return KERNEL_PASSES
    nests = (NativeNest(op) for op in module.walk() if native_target(op) and isinstance(op, GenericOp))
    is_packed = any(isinstance(access, Packed) for nest in nests for access in nest.accesses)
    return f"outline-kernels, {KERNEL_PASSES}" * is_packed


def _seed_random_ops(module: ModuleOp) -> None:
    """All get the same seed, because a pass may move or remove some of them."""
    draws = {symbol for symbol, kernel in declared_kernels(module).items() if kernel == draw.__name__}
    for op in module.walk():
        if isinstance(op, nn.RandomOp) and op.seed < 0:
            op.properties.update(op.PARAMS["seed"].store(0))
        elif isinstance(op, CallOp) and op.callee.string_value() in draws:
            keywords = op.attributes.get(KEYWORDS)
            if isinstance(keywords, DictionaryAttr) and read_keywords(keywords).get("seed", 0) < 0:
                op.attributes[KEYWORDS] = DictionaryAttr({**keywords.data, "seed": IntegerAttr(0, i64)})
