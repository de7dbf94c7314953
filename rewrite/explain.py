"""`--explain`: why patterns declined the ops that they nearly match.

A pattern declines most ops of its root's type, and few of those are of interest. To find these, it runs again on a
copy of the graph, and its failed conditions are overlooked. If it then gets through, only they stood in the way.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from netwright.dialects import nn
from netwright.ir.journal import Journal
from netwright.ir.locations import where
from netwright.ir.structure import ops_inside
from netwright.rewrite.driver import CUTS_AN_ORDERING, Watcher, pattern_name
from netwright.rewrite.patterns import PROBE, Decline, NoSuchProducer, Pattern
from netwright.rewrite.recording import recording

MOST_OVERLOOKED = 2
_MOST_ELEMENTS = 2**24


@dataclass(frozen=True)
class Declined:
    pattern: str
    op: str
    where: str | None
    reason: str
    is_near: bool
    matched: Sequence[Operation] = ()
    """The op, and those before it that the pattern found."""


@dataclass
class _Trial:
    """One run of a pattern. Conditions are known by their number in it."""

    overlooked: Collection[int]
    conditions: int = 0
    held: int = 0
    producers: set[SSAValue] = field(default_factory=set)
    constants: int = 0
    last_failure: tuple[int, str] | None = None

    def found(self, value: SSAValue) -> None:
        if isinstance(value.owner, nn.ConstantOp):
            self.constants += 1
        else:
            self.producers.add(value)

    def overlooks(self, holds: bool, reason: str) -> bool:
        self.conditions += 1
        self.held += holds
        if not holds and self.conditions not in self.overlooked:
            self.last_failure = self.conditions, reason
        return self.conditions in self.overlooked

    def run(self, pattern: Pattern, op: Operation) -> Exception | None:
        token, journal = PROBE.set(self), Journal()
        try:
            with recording(journal):
                pattern.rewrite(op)
        except Exception as error:  # Past a failed condition, anything may go wrong.
            return error
        finally:
            PROBE.reset(token)
            # A replacement that was built and not used would count as a user in later trials.
            for new in journal.unclaimed:
                new.operands = []
        return None


def _is_huge(op: Operation) -> bool:
    """The condition that failed may be the one that keeps a folder from filling the memory."""
    types = (type for type in op.result_types if isinstance(type, TensorType) and type.has_static_shape())
    return any(type.element_count() > _MOST_ELEMENTS for type in types)


def _judge(pattern: Pattern, op: Operation) -> tuple[str, bool, set[SSAValue]]:
    """The reason, whether the match is near, and the values that the pattern found."""
    overlooked: dict[int, str] = {}
    while True:
        outcome = (trial := _Trial(overlooked)).run(pattern, op)
        failure = trial.last_failure
        if not (isinstance(outcome, Decline) and failure and failure[1] == str(outcome)):
            break
        if len(overlooked) == MOST_OVERLOOKED or _is_huge(op):
            break
        overlooked[failure[0]] = failure[1]
    reasons = list(dict.fromkeys(overlooked.values()))
    if outcome is None:
        found = trial.constants + 2 * len(trial.producers)
        # A first condition mostly sorts out the ops of another kind, for which the others hold by chance.
        evidence = found if 1 in overlooked else found + trial.held
        return ", and ".join(reasons) or CUTS_AN_ORDERING, evidence >= 2 * len(overlooked), trial.producers
    # It cannot get through, so all that speaks for the match is how much of the graph was found.
    needed = 1 + isinstance(outcome, NoSuchProducer) + 2 * len(overlooked)
    return reasons[0] if reasons else str(outcome), len(trial.producers) >= needed, trial.producers


def declined(root: Operation, patterns: Sequence[RewritePattern]) -> Iterator[Declined]:
    """For each op that is left once `patterns` have been applied, and each pattern that was tried on it."""
    ours, ops = [pattern for pattern in patterns if isinstance(pattern, Pattern)], ops_inside(root, [])
    fitting = {kind: [each for each in ours if issubclass(kind, each.root)] for kind in set(map(type, ops))}
    if not any(fitting.values()):
        return
    copy = root.clone()
    originals = dict(zip(ops_inside(copy, []), ops))
    for twin, op in originals.items():
        for pattern in fitting[type(op)]:
            reason, is_near, found = _judge(pattern, twin)
            matched = [op, *(originals[x.owner] for x in found if isinstance(x, OpResult) and x.owner in originals)]
            yield Declined(pattern.name, op.name, where(op), reason, is_near, matched)
    copy.drop_all_references()


class Explainer(Watcher):
    """Both a watcher of the driver and an observer of passes. It explains the passes called `names`."""

    def __init__(self, steps: Sequence[ModulePass], names: Collection[str]) -> None:
        self._upcoming, self._names = [step.name for step in steps], names
        self.found: dict[str, list[Declined]] = {}
        """By pass, from its last run."""
        self.silent: dict[str, set[str]] = {}
        """By pass, the plain xDSL patterns, which give no reasons."""

    def finished(self, root: Operation, patterns: Sequence[RewritePattern]) -> None:
        name, *later = self._upcoming
        if name in self._names and name not in later:
            self.found.setdefault(name, []).extend(declined(root, patterns))
            self.silent.setdefault(name, set()).update(pattern_name(p) for p in patterns if not isinstance(p, Pattern))

    def declined(self, name: str, op: Operation, reason: str) -> None:
        if (step := self._upcoming[0]) in self._names:
            self.found.setdefault(step, []).append(Declined(name, op.name, where(op), reason, is_near=True))

    def __call__(self, step: ModulePass, module: ModuleOp, seconds: float) -> None:
        self._upcoming.pop(0)

    def lines(self) -> Iterator[str]:
        for name in self._names:
            if name not in self.found:
                yield f"note: {name} tried no patterns"
                continue
            near = [each for each in self.found[name] if each.is_near]
            for each in near:
                remark = f"remark: {name}: '{each.pattern}' declined '{each.op}': {each.reason}"
                yield f"{each.where}: {remark}" if each.where else remark
            others = Counter(each.reason for each in self.found[name] if not each.is_near)
            commonest = "; ".join(f"{reason} ({count})" for reason, count in others.most_common(3))
            rest = f", and {others.total()} far from it, such as: {commonest}" if others else ""
            yield f"note: {name}: {len(near)} near match{'es' * (len(near) != 1)}{rest}"
            for pattern in sorted(self.silent.get(name, ())):
                yield f"note: {name}: '{pattern}' is a plain xDSL pattern, which gives no reasons"
