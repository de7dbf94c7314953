"""One step in the history of an op. `versions` has the kinds of change."""

from typing import Any, Protocol


class Change(Protocol):
    def upgrade(self, op: Any) -> None:
        """Make an op from before this change mean the same after it. New operands need no inserting."""


class Checkpoint:
    """One entry of an op's `CHECKPOINTS`: a note, and the changes that upgrade an older op."""

    def __init__(self, note: str, *changes: Change) -> None:
        self.note, self.changes = note, changes
