"""Below graphs, weights are a function's last arguments. A caller takes its callees' too, and passes them on."""

from collections.abc import Sequence
from typing import TypeAlias

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, SSAValue

from netwright.ir.calls import calls_in, reachable
from netwright.ir.functions import WEIGHT, argument_tags, tags_attr
from netwright.ir.long_lists import pending_argument, set_arguments

_Weight: TypeAlias = tuple[Attribute, Attribute]
"""Its data and its type."""


def weights_of(function: FuncOp) -> dict[SSAValue, _Weight]:
    pairs = zip(function.args, argument_tags(function))
    return {argument: (tags[WEIGHT], argument.type) for argument, tags in pairs if WEIGHT in tags}


def hand_down_weights(functions: Sequence[FuncOp]) -> None:
    """After the weights of some of `functions` have changed. Those that nothing reads any longer go."""
    calls = [(caller, call, callee) for caller in functions for call, callee in calls_in(caller)]
    for _, call, callee in calls:
        call.operands = call.operands[: len(callee.args) - len(weights_of(callee))]
    own = {f: [weight for x, weight in weights_of(f).items() if x.first_use] for f in reachable(*functions)}
    arguments = {f: _set_weights(f, [weight for each in reachable(f)[::-1] for weight in own[each]]) for f in functions}
    for caller, call, callee in calls:
        call.operands = [*call.operands, *(arguments[caller][weight] for weight in weights_of(callee).values())]


def _set_weights(function: FuncOp, wanted: Sequence[_Weight]) -> dict[_Weight, SSAValue]:
    block, tags = function.body.block, dict(zip(function.args, argument_tags(function)))
    found = {weight: argument for argument, weight in weights_of(function).items()}
    needed = set(wanted)
    arguments = [x for x in block.args if WEIGHT not in tags[x] or (tags[x][WEIGHT], x.type) in needed]
    for data, type in wanted:
        if (data, type) not in found:
            found[data, type] = new = pending_argument(block, type)
            new.name_hint, tags[new] = "weight", {WEIGHT: data}
            arguments.append(new)
    set_arguments(block, arguments)
    function.arg_attrs = tags_attr([tags[argument] for argument in block.args])
    function.update_function_type()
    return found
