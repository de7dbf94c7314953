"""The state of an import: what all graphs of a model share, and the names and the block of each."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

import onnx
from xdsl.ir import Block, Operation, SSAValue

from netwright.dialects import nn
from netwright.formats.onnx.external_data import DataFolder
from netwright.formats.onnx.functions import FunctionKey
from netwright.formats.onnx.importer.guessed_types import Guess
from netwright.formats.onnx.importer.kept_functions import InlinedCall
from netwright.formats.onnx.importer.known_values import KnownValues
from netwright.formats.onnx.importer.size_limits import OpLimit
from netwright.ir.locations import node_location
from netwright.ir.op import Value, as_values, detached_ops
from netwright.ir.sizes import SizeExpr, symbol
from netwright.support import limits


@dataclass
class Shared:
    """What all graphs of one model have in common."""

    folder: DataFolder | None
    local_functions: Mapping[FunctionKey, onnx.FunctionProto]
    may_bind: bool
    """Whether the model is about to run, so that the caller can answer a NeedsBinding."""
    opset: int
    keeps_nodes: bool
    """Whether the import is for export; see `kept_nodes`."""
    op_limit: OpLimit
    between_layers: Collection[str]
    """The results of nodes that stand after one layer of the model, and before another."""
    guess: Guess | None = None
    only_standard: bool = False
    """Whether the nodes that the standard lacks are expanded even for export."""
    verbatim: list[onnx.NodeProto] = field(default_factory=list)
    """The nodes that export will write as they are."""
    input_symbols: set[str] = field(default_factory=set)
    known: KnownValues = field(default_factory=KnownValues)
    new_symbols: list[str] = field(default_factory=list)
    """The names given to sizes so far, oldest first."""
    built_once: dict[Hashable, list[SSAValue]] = field(default_factory=dict)
    """See `Node.once`."""
    calls: list[InlinedCall] = field(default_factory=list)
    """Of the model's own functions."""
    unknown_ops: list[str] = field(default_factory=list)
    work: int = 0
    """The ops made so far, or else the nodes that made none. Those of an attempt that was dropped count too."""
    has_failed_attempts: bool = False
    """Whether a rule gave up, and so may have left ops outside the graph that still use its values."""
    _counts: Counter[str] = field(default_factory=Counter)

    def count_work(self, amount: int) -> None:
        self.work += amount
        self.op_limit.check(self.work)

    def fresh_size(self, hint: str) -> SizeExpr:
        while True:
            name = f"{hint}{self._counts[hint]}"
            self._counts[hint] += 1
            if name not in self.input_symbols:
                self.new_symbols.append(name)
                return symbol(name)


@dataclass
class ImportScope:
    """The names of one graph or function, and the block that its ops go to."""

    shared: Shared
    block: Block
    opsets: Mapping[str, int]
    names: ChainMap[str, SSAValue | Callable[[], SSAValue] | None] = field(default_factory=ChainMap)
    """An initializer is read when it is first used. None is an optional input that a call left out."""
    annotations: ChainMap[str, onnx.TypeProto] = field(default_factory=ChainMap)
    caller: str | None = None
    """The node that the ops of a function body of the standard are named after."""
    depth: int = 0

    def nested(self, block: Block) -> ImportScope:
        limits.CALL_NESTING.check(self.depth + 1)
        return replace(
            self,
            block=block,
            names=self.names.new_child(),
            annotations=self.annotations.new_child(),
            depth=self.depth + 1,
        )

    def emit(self, values: Value | Sequence[Value], name: str) -> list[SSAValue]:
        """Add the new ops behind `values` to the block."""
        results = as_values(values)
        for op in detached_ops(values):
            op.location = node_location(self.caller or name)
            self.block.add_op(op)
            self.shared.count_work(1)
            self.shared.known.learn(op)
        return results

    def value(self, name: str) -> SSAValue | None:
        entry = self.names[name] if name else None
        return entry() if callable(entry) else entry

    def ops_after(self, last: Operation | None) -> list[Operation]:
        return list(takewhile(lambda op: op is not last, reversed(self.block.ops)))[::-1]

    def erase_after(self, last: Operation | None) -> None:
        """Take back what a rule added before it gave up."""
        for op in reversed(self.ops_after(last)):
            if isinstance(op, nn.ReadSizesOp):
                self.shared.known.pop(op.x, None)
            self.block.erase_op(op, safe_erase=False)
        self.shared.has_failed_attempts = True
