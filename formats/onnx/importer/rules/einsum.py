"""Einsum as transposes, sums and matrix products, taking first the pair of operands that is cheapest."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.positions import fitted
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Shape, broadcast_shapes, product
from netwright.ir.types import spec_of
from netwright.runtime.arrays import widened

_TERM = r"[A-Za-z]*(?:\.\.\.)?[A-Za-z]*"
GUESSED_SIZE = 256
"""For one that is symbolic."""
SEARCHED_OPERANDS = 32
"""More would make the search cubic."""


@dataclass(frozen=True)
class _Labelled:
    """A tensor with a label for each axis."""

    value: Value
    labels: Sequence[str]

    def sizes(self, labels: Sequence[str]) -> Shape:
        return tuple(spec_of(self.value).shape[self.labels.index(label)] for label in labels)

    def permuted(self, perm: list[int]) -> Value:
        return self.value if perm == sorted(perm) else nn.TransposeOp(self.value, perm=perm)

    def arranged(self, labels: Sequence[str]) -> Value:
        return self.permuted([self.labels.index(label) for label in labels])


def _diagonal(term: _Labelled) -> _Labelled:
    """`term` with each label once."""
    for label in dict.fromkeys(term.labels):
        if (count := term.labels.count(label)) > 1:
            others = [axis for axis, other in enumerate(term.labels) if other != label]
            x = term.permuted([axis for axis in range(len(term.labels)) if axis not in others] + others)
            shape = spec_of(x).shape
            x = fitted(f"the operand that repeats {label!r}", x, shape[:1] * count + shape[count:])
            diagonal = nn.GatherNdOp(x, *[nn.IotaOp(shape=shape[:1])] * count)
            term = _Labelled(diagonal, [label, *(term.labels[axis] for axis in others)])
    return term


def _summed(term: _Labelled, kept: Collection[str]) -> _Labelled:
    axes = [axis for axis, label in enumerate(term.labels) if label not in kept]
    labels = [label for label in term.labels if label in kept]
    return _Labelled(nn.ReduceSumOp(term.value, axes=axes), labels) if axes else term


def _contracted(a: _Labelled, b: _Labelled, kept: Collection[str]) -> _Labelled:
    """The product of two terms, summed over the labels that are not `kept`."""
    a, b = _summed(a, {*kept, *b.labels}), _summed(b, {*kept, *a.labels})
    batch = [label for label in a.labels if label in b.labels and label in kept]
    inner = [label for label in a.labels if label not in kept]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    depth = broadcast_shapes(a.sizes(inner), b.sizes(inner))
    lhs = Term(a.arranged(batch + rows + inner)).broadcast(*(a.sizes(batch + rows) + depth))
    rhs = Term(b.arranged(batch + inner + columns)).broadcast(*(b.sizes(batch) + depth + b.sizes(columns)))
    matrices = (nn.MatMulOp if inner else nn.MulOp)(
        lhs.reshape(*a.sizes(batch), product(a.sizes(rows)), product(depth)),
        rhs.reshape(*b.sizes(batch), product(depth), product(b.sizes(columns))),
    )
    shape = spec_of(matrices).shape[:-2] + a.sizes(rows) + b.sizes(columns)
    return _Labelled(Term(matrices).reshape(*shape), batch + rows + columns)


def _product(terms: list[_Labelled], output: Sequence[str]) -> _Labelled:
    """Each step takes the pair that leaves the fewest elements, and of equal ones that with the least work."""
    sizes: dict[str, int] = {}
    for term in terms:
        for label, size in zip(term.labels, term.sizes(term.labels)):
            sizes[label] = max(sizes.get(label, 0), size if isinstance(size, int) else GUESSED_SIZE)

    def count(labels: Iterable[str]) -> int:
        return math.prod(sizes[label] for label in labels)

    def kept(a: _Labelled, b: _Labelled) -> list[str]:
        return [label for label in {*a.labels, *b.labels} if uses[label] > (label in a.labels) + (label in b.labels)]

    def cost(pair: tuple[_Labelled, _Labelled]) -> tuple[int, int]:
        a, b = pair
        return count(kept(a, b)) - count(a.labels) - count(b.labels), count({*a.labels, *b.labels})

    while len(terms) > 1:
        uses = Counter(chain(output, *(term.labels for term in terms)))
        a, b = min(combinations(terms[:SEARCHED_OPERANDS], 2), key=cost)
        terms = [_contracted(a, b, kept(a, b)), *(term for term in terms if term is not a and term is not b)]
    return terms[0]


def _labels(text: str, ellipsis_rank: int) -> list[str]:
    """The axes of an ellipsis are numbered from its end, as they broadcast."""
    before, ellipsis, after = text.partition("...")
    return [*before, *(str(axis) for axis in range(-ellipsis_rank, 0) if ellipsis), *after]


@onnx_import("Einsum")
def einsum(node: Node) -> Value:
    equation, dtype = node.attribute("equation").replace(" ", ""), node.spec().dtype
    require(re.fullmatch(rf"{_TERM}(,{_TERM})*(->{_TERM})?", equation), f"the equation {equation!r} is not valid")
    left, arrow, right = equation.partition("->")
    texts = left.split(",")
    require(len(texts) == len(node.operands), f"there are {len(texts)} terms for {len(node.operands)} operands")
    terms, ellipsis_rank = [], 0
    for text, x in zip(texts, node.operands):
        spec = spec_of(x)
        unnamed = spec.rank - len(text.replace("...", ""))
        labels, ellipsis_rank = _labels(text, unnamed), max(ellipsis_rank, unnamed)
        require(len(labels) == spec.rank, f"the term {text!r} does not fit an operand of rank {spec.rank}")
        require(spec.dtype == dtype, "the operands differ in their element types")
        terms.append(_diagonal(_Labelled(Term(x).cast(widened(dtype)), labels)))

    if not arrow:
        right = "..." + "".join(sorted(letter for letter in left if letter.isalpha() and left.count(letter) == 1))
    output = _labels(right, ellipsis_rank)
    require(len(set(output)) == len(output), "the output repeats a label")
    require(set(right) <= {".", *left}, "the output has a label that no operand has")
    return Term(_summed(_product(terms, output), output).arranged(output)).cast(dtype)
