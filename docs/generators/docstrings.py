"""The docstrings that stand after variables, which Python does not keep."""

import ast
from functools import cache
from inspect import getsource
from itertools import pairwise


def assignments(source):
    """The name, the value's syntax tree and the docstring of each documented variable of a module or a class."""
    for statement, after in pairwise(source.body):
        match statement, after:
            case (
                ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value),
                ast.Expr(ast.Constant(str(text))),
            ):
                yield name, value, " ".join(text.split())


@cache
def variable_docstrings(owner):
    tree = ast.parse(getsource(owner))
    return {name: text for name, _, text in assignments(tree.body[0] if isinstance(owner, type) else tree)}
