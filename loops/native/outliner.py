"""Outlining ops into native functions."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.ir.functions import CPU
from netwright.ir.journal import converting
from netwright.ir.structure import structure


class Outliner:
    """Structurally equal functions are emitted once."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._taken = {op.sym_name.data for op in module.ops if isinstance(op, FuncOp)}
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
        self._names: dict[Hashable, str] = {}

    def outline(
        self, ops: Sequence[Operation], stem: str, cpu: str | None, is_copied: Callable[[Operation], bool]
    ) -> CallOp:
        """Move the detached `ops` into a function, and give its call. Producers that `is_copied` are cloned into it.

        Without a `cpu` the function is not native yet."""
        block, arguments, inner = Block(), list[SSAValue](), dict[SSAValue, SSAValue]()

        def inside(value: SSAValue) -> SSAValue:
            if value not in inner and isinstance(value.owner, Operation) and is_copied(value.owner):
                block.add_op(copy := value.owner.clone({x: inside(x) for x in value.owner.operands}))
                inner.update(zip(value.owner.results, copy.results))
            elif value not in inner:
                inner[value] = block.insert_arg(value.type, len(arguments))
                arguments.append(value)
            return inner[value]

        for op in ops:
            for each in op.walk():
                each.operands = [x if op.is_ancestor(x.owner) else inside(x) for x in each.operands]
            block.add_op(op)
            inner.update(zip(op.results, op.results))
        block.add_op(ReturnOp())
        function = FuncOp("", (block.arg_types, ()), Region(block), "private")
        function.attributes.update({CPU: StringAttr(cpu)} if cpu else {})
        if (key := structure(function)) not in self._names:
            names = (f"{stem}_{number}" for number in self._numbers[stem])
            self._names[key] = next(name for name in names if name not in self._taken)
            self._taken.add(self._names[key])
            function.sym_name = StringAttr(self._names[key])
            self._module.body.block.add_op(function)
        with converting(*ops):
            return CallOp(self._names[key], arguments, [])
