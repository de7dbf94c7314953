"""The ways in which a pipeline can go wrong, so that a smaller graph can be asked whether it fails in the same way."""

import re
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from io import StringIO

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.checking.baseline import Baseline
from netwright.checking.blame import Rewrites, replayed
from netwright.checking.cases import Case
from netwright.checking.differences import Tolerances
from netwright.ir.verify import verify
from netwright.rewrite.pass_manager import run_passes
from netwright.support.errors import NetwrightError


class Failure:
    def shown_by(self, case: Case, steps: Sequence[ModulePass]) -> bool:
        """Whether the last of `steps`, and no earlier one, fails in this way."""
        try:
            with redirect_stdout(StringIO()):
                before = replayed(case.module, steps[:-1])
                verify(before)
                return self._shown(case, before, steps)
        except Exception:  # Another failure, in passes that are known to be faulty.
            return False

    def _shown(self, case: Case, before: ModuleOp, steps: Sequence[ModulePass]) -> bool:
        raise NotImplementedError


def _gist(message: str) -> str:
    """Without the names, types and numbers, which change as the graph shrinks."""
    return re.sub(r"(tensor|memref)<\S*>|%\w+|[\[(].*?[\])]|\d+", "", re.sub(r", #nn.sizes<.*?>", "", message))


@dataclass(frozen=True)
class Crash(Failure):
    """The pass raises an exception, reports an error or leaves invalid IR."""

    kind: type[Exception]
    origin: str

    @staticmethod
    def of(error: Exception) -> "Crash":
        if isinstance(error, NetwrightError):
            return Crash(NetwrightError, _gist(error.message.partition("\n")[0]))
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Crash(type(error), f"{frame.filename}:{frame.lineno}")

    def _shown(self, case: Case, before: ModuleOp, steps: Sequence[ModulePass]) -> bool:
        try:
            run_passes(before, steps[-1:])
        except Exception as error:
            return Crash.of(error) == self
        return False


@dataclass(frozen=True)
class WrongResult(Failure):
    pattern: str | None
    fails_to_run: bool
    tolerances: Tolerances = field(default_factory=Tolerances)

    def _shown(self, case: Case, before: ModuleOp, steps: Sequence[ModulePass]) -> bool:
        after = replayed(before, steps[-1:], rewrites := Rewrites())
        if self.pattern and all(rewrite.pattern != self.pattern for rewrite in rewrites.done):
            return False
        verify(after)
        baseline = Baseline(case.module, case.inputs, tolerances=self.tolerances)
        mismatch = baseline.mismatch(after)
        if mismatch is None or (mismatch.output is None) != self.fails_to_run:
            return False
        return len(steps) == 1 or baseline.mismatch(before) is None
