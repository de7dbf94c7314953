from collections.abc import Iterable, Iterator
from itertools import chain

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Operation, ParametrizedAttribute
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.ir.functions import is_private, symbol_of
from netwright.rewrite.pass_registry import define_pass


def _names_in(attribute: Attribute) -> Iterator[str]:
    if isinstance(attribute, SymbolRefAttr):
        yield attribute.root_reference.data
    elif isinstance(attribute, DictionaryAttr):
        yield from _names_in_all(attribute.data.values())
    elif isinstance(attribute, ArrayAttr):
        yield from _names_in_all(attribute)
    elif isinstance(attribute, ParametrizedAttribute):
        yield from _names_in_all(attribute.parameters)


def _names_in_all(attributes: Iterable[Attribute]) -> Iterator[str]:
    return chain.from_iterable(map(_names_in, attributes))


def _references(root: Operation) -> Iterator[str]:
    return _names_in_all(each for op in root.walk() for each in (*op.properties.values(), *op.attributes.values()))


@define_pass("symbol-dce")
class SymbolDce(ModulePass):
    """Remove the private functions, and other private symbols, that no public one leads to."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        unused = {symbol_of(each): each for each in op.ops if is_private(each)}
        live = [each for each in op.ops if not is_private(each)]
        for each in live:
            live += (unused.pop(name) for name in _references(each) if name in unused)
        for each in unused.values():
            Rewriter.erase_op(each)
