"""`--verify-diagnostics`: the errors of a file must be exactly those that its comments announce.

// expected-error {{text}}          on this line; also @+N, @-N, @below and @above
// expected-error-re {{a {{.*}} b}} with regular expressions inside the inner braces

In ONNX text the comments start with `# `, and an error that names a node is at @unknown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from netwright.support.errors import NetwrightError

_MARK = re.compile(r"(?://|# ).*?\bexpected-(error|warning|remark|note)")
_DIRECTIVE = re.compile(r"(?P<re>-re)? *(?:@(?P<at>[+-]\d+|above|below|unknown))? *\{\{(?P<text>.*)\}\}\s*$")


@dataclass(frozen=True, eq=False)
class _Expectation:
    kind: str
    text: str
    pattern: re.Pattern[str]
    line: int | None
    written_at: str


def _read(text: str, name: str) -> Iterator[_Expectation]:
    lines = text.split("\n")
    plain = [number for number, line in enumerate(lines, 1) if not _MARK.search(line)]
    for number, line in enumerate(lines, 1):
        if not (mark := _MARK.search(line)):
            continue
        where = f"{name}:{number}:{mark.start() + 1}"
        directive = _DIRECTIVE.match(line, mark.end())
        if directive is None:
            raise NetwrightError("write an expectation as `expected-error @+1 {{text}}`", where)
        targets = {
            None: number,
            "unknown": None,
            "above": max((n for n in plain if n < number), default=0),
            "below": min((n for n in plain if n > number), default=0),
        }
        at, wanted = directive["at"], directive["text"]
        pieces = re.split(r"\{\{(.*?)\}\}", wanted) if directive["re"] else [wanted]
        try:
            pattern = re.compile("".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(pieces)))
        except re.error as error:
            raise NetwrightError(f"bad regular expression: {error}", where) from None
        yield _Expectation(mark[1], wanted, pattern, targets[at] if at in targets else number + int(at), where)


def mismatches(text: str, name: str, errors: Sequence[NetwrightError]) -> list[NetwrightError]:
    """One error for each of `errors` that `text` does not announce, and for each announced in vain."""
    open_expectations, problems = list(_read(text, name)), []
    for error in errors:
        position = re.fullmatch(rf"{re.escape(name)}:(\d+):\d+", error.where or "")
        line = int(position[1]) if position else None
        for expected in open_expectations:
            if expected.kind == "error" and expected.line == line and expected.pattern.search(error.message):
                open_expectations.remove(expected)
                break
        else:
            problems.append(NetwrightError(f"unexpected error: {error.message}", error.where))
    unmet = (NetwrightError(f'expected {e.kind} "{e.text}" was not produced', e.written_at) for e in open_expectations)
    return [*problems, *unmet]
