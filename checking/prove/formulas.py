"""Formulas over reals and bit-vectors, and the questions about them in SMT-LIB."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, permutations
from math import isfinite
from weakref import WeakValueDictionary

REAL = "Real"


class Inexpressible(Exception):
    """There is no formula, for the reason given."""


def bits(width: int) -> str:
    return f"(_ BitVec {width})"


@dataclass(frozen=True, eq=False)
class Formula:
    """`text` has a field for each argument, and is empty for an unknown. `formula` makes equal ones one object."""

    text: str
    sort: str
    arguments: tuple["Formula", ...] = ()
    number: float | None = None

    def __bool__(self) -> bool:
        raise Inexpressible("a branch or a check depends on the input")


_FORMULAS: WeakValueDictionary[object, Formula] = WeakValueDictionary()


def formula(text: str, sort: str, *arguments: Formula, number: float | None = None) -> Formula:
    if (known := _FORMULAS.get(key := (text, sort, arguments))) is None:
        known = _FORMULAS[key] = Formula(text, sort, arguments, number)
    return known


def real(number: float) -> Formula:
    """An infinity or a NaN can be moved around, but no question can hold it."""
    if not isfinite(number):
        return formula(str(number), REAL, number=number)
    size = Fraction(abs(number))
    text = f"(/ {size.numerator}.0 {size.denominator}.0)"
    return formula(f"(- {text})" if number < 0 else text, REAL, number=number)


def integer(number: int, width: int) -> Formula:
    return formula(f"(_ bv{number % 2**width} {width})", bits(width), number=number % 2**width)


def application(name: str, *arguments: Formula) -> Formula:
    """Of a real function that the solver knows only by its name and its identities."""
    return formula(f"(math.{name}{' {}' * len(arguments)})", REAL, *arguments)


def _operands_first(*roots: Formula) -> Iterator[Formula]:
    seen, pending = set(), [(root, False) for root in roots]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            yield node
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *((argument, False) for argument in node.arguments)]


class Question:
    """Can `a` and `b` differ? Terms are numbered as they occur, so the elements of a tensor mostly share one text."""

    def __init__(self, a: Formula, b: Formula) -> None:
        self.names = {node: f"t{number}" for number, node in enumerate(_operands_first(a, b))}
        self._applied: dict[tuple[str, int], list[str]] = {}
        unknowns = "".join(f"(declare-const {name} {x.sort})" for x, name in self.names.items() if not x.text)
        terms = [f"(let (({name} {self._term(x)}))\n" for x, name in self.names.items() if x.text]
        functions = dict.fromkeys([("math.exp", 1), ("math.log", 1), ("times", 2), ("over", 2), *self._applied])
        declared = "".join(f"(declare-fun {name} ({' Real' * arity}) Real)" for name, arity in functions)
        self._start, self._end = f"{declared}{unknowns}(assert {''.join(terms)}", ")" * (len(terms) + 1)
        x, y = self.names[a], self.names[b]
        minus = "-" if a.sort == REAL else "bvsub"
        self._differ = f"(distinct ({minus} {x} {y}) ({minus} {x} {x}))"  # In a difference, polynomials cancel.

    def _term(self, node: Formula) -> str:
        if node.number is not None and not isfinite(node.number):
            raise Inexpressible("a constant is infinite or NaN")
        arguments = [self.names[argument] for argument in node.arguments]
        if node.text.startswith("(math."):
            self._applied.setdefault((node.text[1:].split()[0], len(arguments)), []).append(arguments[0])
        return node.text.format(*arguments)

    def texts(self) -> Iterator[str]:
        """Each knows more than the last, and takes longer: first of exp and the like, then of products of unknowns."""
        yield (text := f"{self._start}{self._differ}{self._end}")
        if identities := " ".join(self._identities()):
            yield (text := f"{self._start}(and {self._differ} {identities}){self._end}")
        if (complete := text.replace("(times ", "(* ").replace("(over ", "(/ ")) != text:
            yield complete

    def _identities(self) -> list[str]:
        """What holds of the functions, at the arguments that occur."""
        facts = []
        for (name, _), arguments in self._applied.items():
            for count, table in ((1, _OF_ONE), (2, _OF_TWO)):
                chosen = combinations(arguments if count == 1 else arguments[:_MOST_RELATED], count)
                laws = [law for names, law in table.items() if name.removeprefix("math.") in names.split()]
                facts += [law.format(*each, f=name) for each in chosen for law in laws]
        if len(powers := self._applied.get(("math.exp", 1), [])) <= 3:
            facts += [_OF_THREE_POWERS.format(*each) for each in permutations(powers, 3)]
        return facts


_MOST_RELATED = 6
_OF_ONE = {
    "exp": "(and (> ({f} {0}) 0) (> ({f} {0}) {0}) (= (<= {0} 0) (<= ({f} {0}) 1)) (= (math.log ({f} {0})) {0}))",
    "log": "(=> (> {0} 0) (= (math.exp ({f} {0})) {0}))",
    "expm1": "(= ({f} {0}) (- (math.exp {0}) 1))",
    "log1p": "(= ({f} {0}) (math.log (+ 1 {0})))",
    "sqrt": "(=> (>= {0} 0) (and (>= ({f} {0}) 0) (= (times ({f} {0}) ({f} {0})) {0})))",
    "tanh erf": "(< (- 1) ({f} {0}) 1)",
    "tanh erf atan": "(and (= (< {0} 0) (< ({f} {0}) 0)) (= (= {0} 0) (= ({f} {0}) 0)))",
    "sin cos": "(<= (- 1) ({f} {0}) 1)",
}
_OF_TWO = {
    "exp tanh erf atan": "(and (= (< {0} {1}) (< ({f} {0}) ({f} {1}))) (= (> {0} {1}) (> ({f} {0}) ({f} {1}))))",
    "log sqrt": "(=> (and (> {0} 0) (> {1} 0)) (= (< {0} {1}) (< ({f} {0}) ({f} {1}))))",
    "tanh erf atan sin": "(=> (= {0} (- {1})) (= ({f} {0}) (- ({f} {1}))))",
    "cos": "(=> (= {0} (- {1})) (= ({f} {0}) ({f} {1})))",
    "exp": "(=> (= {0} (- {1})) (= (times ({f} {0}) ({f} {1})) 1))",
}
_OF_THREE_POWERS = "(=> (= (+ {0} {1}) {2}) (= (times (math.exp {0}) (math.exp {1})) (math.exp {2})))"
