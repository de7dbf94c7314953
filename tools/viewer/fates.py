"""What one pass made of each op, read from its journal."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Attribute, Operation, SSAValue

from netwright.ir.journal import Rewrite
from netwright.tools.viewer.cards import Family, family_of, op_label
from netwright.tools.viewer.graph import is_minor

_BY_WORK: tuple[Family, ...] = ("movement", "map", "other", "reduction", "product", "control")
MOST_NOTES = 6


class State(NamedTuple):
    """Of an op between passes."""

    settings: dict[str, object]
    operands: tuple[SSAValue, ...]

    @classmethod
    def of(cls, op: Operation) -> "State":
        return cls({**op.properties, **op.attributes, "the type": op.result_types}, tuple(op.operands))


@dataclass(frozen=True)
class Fate:
    notes: tuple[str, ...] = ()
    """A sentence for each rewrite on the way to the heir."""
    heir: Operation | None = None
    """The op to follow from here."""
    made: tuple[Operation, ...] = ()
    """All that stands for the op after the pass."""
    giver: Operation | None = None
    """The op that gives its value now."""
    parts: Mapping[str, "Fate"] = field(default_factory=dict)
    """Where the op fell apart, the fates of its parts by their kinds. A relu that was fused into it goes on there."""


def _work(op: Operation) -> int:
    return -1 if is_minor(op) else _BY_WORK.index(family_of(op, list(op.walk())[1:]))


def _listed(ops: Collection[Operation]) -> str:
    counts = Counter(map(op_label, [op for op in ops if not is_minor(op)] or ops))
    return ", ".join(f"{count} x {label}" if count > 1 else label for label, count in counts.items())


def _sentence(rewrite: Rewrite, olds: Sequence[Operation], news: Sequence[Operation]) -> str:
    old, new, giver = map(_listed, (olds, news, _owners([rewrite.value])))
    if rewrite.value is None and not news:
        return _by(rewrite, f"removed {old}") if rewrite.pattern else f"needs no op for {old}"
    text = f"replaced {old} by {new}" if news else f"removed {old}"
    if rewrite.value is not None and not (news and new == giver):
        text += f"; {'the existing ' * (not news) + giver if giver else 'an argument'} gives the value"
    return _by(rewrite, text)


def _by(rewrite: Rewrite, text: str) -> str:
    return f"'{rewrite.pattern}' {text}" if rewrite.pattern else text


def _joined(note: str, later: tuple[str, ...]) -> tuple[str, ...]:
    return (note, *later) if len(later) < MOST_NOTES else (note, "...", *later[2 - MOST_NOTES :])


def _owners(values: Iterable[SSAValue | None]) -> list[Operation]:
    return [value.owner for value in values if value is not None and isinstance(value.owner, Operation)]


class Fates(dict[Operation, Fate]):
    """For each op that the pass changed or removed."""

    def __init__(
        self, rewrites: Sequence[Rewrite], before: Mapping[Operation, State], after: Mapping[Operation, State]
    ) -> None:
        self._before, self._after = before, after
        self._replaced = {rewrite.op for rewrite in rewrites if rewrite.replaces}
        rewired = self._rewired()
        self._replaced.update(rewrite.op for rewrite in rewired)
        # A rewrite makes ops that only later ones can change, so their fates are known by its turn.
        for rewrite in reversed([*rewrites, *rewired]):
            if rewrite.op not in after:
                if rewrite.op not in self and (rewrite.replaces or (rewrite.is_copy and self._standing(rewrite.made))):
                    self._went(rewrite)
            elif not rewrite.is_copy:
                self._stayed(rewrite)
        self._unrecorded()

    def _of(self, op: Operation) -> Fate:
        return self.get(op) or (Fate((), op, (op,), op) if op in self._after else Fate())

    def _standing(self, ops: Iterable[Operation]) -> list[Operation]:
        """Those that are left or have heirs, without the ones inside another."""
        standing = dict.fromkeys(op for op in ops if self._of(op).heir)
        return [op for op in standing if op.parent_op() not in standing]

    def _rewired(self) -> list[Rewrite]:
        """For the ops whose users were given other operands one by one."""
        values = {
            old.owner: new
            for op, state in self._after.items()
            if op in self._before and len(state.operands) == len(self._before[op].operands)
            for old, new in zip(self._before[op].operands, state.operands)
            if old.owner in self._before and old.owner not in self._after and old.owner not in self._replaced
        }
        return [
            Rewrite(op, made=[each for each in _owners([new]) if each not in self._before], value=new)
            for op, new in values.items()
            if isinstance(op, Operation)
        ]

    def _stayed(self, rewrite: Rewrite) -> None:
        op, news = rewrite.op, self._standing(rewrite.made)
        if news:
            text = f"added {_listed(news)} for {op_label(op)}"
        elif rewrite.value is not None:
            text = f"gave the users of {op_label(op)} another value"
        elif rewrite.pattern:
            text = f"changed {op_label(op)}"
        else:
            return
        fate = self._of(op)
        made = dict.fromkeys([*fate.made, *(each for new in news for each in self._of(new).made)])
        self[op] = replace(fate, notes=_joined(_by(rewrite, text), fate.notes), made=tuple(made))

    def _went(self, rewrite: Rewrite) -> None:
        """The ops that were left without users share the fate of the one that was replaced."""
        olds = {rewrite.op: None}
        for op in (pending := [rewrite.op]):
            for each in () if rewrite.is_copy else _owners(op.operands):
                if not any(each in known for known in (olds, self, self._after, self._replaced)):
                    olds[each] = None
                    pending.append(each)
        givers = _owners([rewrite.value])
        news = self._standing(rewrite.made) or [giver for giver in givers if giver in rewrite.made]
        note = _sentence(rewrite, pending[::-1], news)
        made = tuple(dict.fromkeys(each for new in [*rewrite.made, *givers] for each in self._of(new).made))
        giver = self._of(givers[0]).giver if givers else None
        parts = {kind: part for new in news for kind, part in self._of(new).parts.items()}
        parts |= {new.name: self._of(new) for new in news if len(news) > 1 and not is_minor(new)}
        for old in olds:
            main = self._main(old, news, givers)
            then = self._of(main) if main else Fate()
            self[old] = Fate(
                _joined(note, then.notes if news else ()),
                then.heir,
                made,
                giver if old is rewrite.op else None,
                {kind: Fate(_joined(note, x.notes), x.heir) for kind, x in parts.items() if kind != old.name},
            )

    def _main(self, old: Operation, news: Sequence[Operation], givers: Sequence[Operation]) -> Operation | None:
        """One of the kind of `old`, or else the one that does most: a loop nest, and not the reshape after it."""
        if givers and (not news or (is_minor(old) and is_minor(givers[0]) and old.name != "nn.constant")):
            return givers[0]

        def likeness(new: Operation) -> tuple[int, ...]:
            return new.name == old.name, _work(new), new in givers, new.result_types == old.result_types

        return max(reversed(news), key=likeness, default=None)

    def _unrecorded(self) -> None:
        """A pass that builds new IR and tells nobody leaves only locations to go by, and the note says so."""
        accounted = {each for op, fate in self.items() if op in self._before for each in fate.made}
        located = defaultdict[Attribute, list[Operation]](list)
        for op in self._after:
            if op not in self._before and op not in accounted and not isinstance(op.location, UnknownLoc):
                located[op.location].append(op)
        for op, state in self._before.items():
            if op in self._after:
                old, new = state.settings, self._after[op].settings
                if old != new and op not in self:
                    changed = ", ".join(name for name in old | new if old.get(name) != new.get(name))
                    self[op] = Fate((f"changed {changed} of {op_label(op)}",), op, (op,), op)
            elif op not in self:
                news = self._standing(located.get(op.location, ()))
                guess = f"replaced {op_label(op)} by {_listed(news)}, going by locations"
                note = guess if news else f"removed {op_label(op)}"
                self[op] = Fate((note,), self._main(op, news, []), tuple(news))
