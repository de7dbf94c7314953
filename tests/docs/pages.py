"""Following a page of the docs as a reader would, block by block, in the current folder.

| a block fenced as | is |
|---|---|
| `console` | commands after `$ `, each with all its output. The status is 0, unless it ends in `# exits with N`. |
| `sh` | commands whose output is not shown. Those of `pip`, `make` and `source` are CI's to run. |
| `python` | run, after the page's earlier Python |
| `text title="output"` | what the Python before it printed |
| `mlir` | parsed and verified, if it holds a function |
| `LANGUAGE title="FILE"` | written to that file |
| `diff title="FILE"` | applied to that file. A line of `@@` parts two changes. |

In output, a line of `...` stands for any lines, and `...` in a line for any text, such as digits that vary by CPU.
A line that starts with four spaces may also continue a long one.
"""

import io
import os
import re
import shlex
import subprocess
import sysconfig
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from netwright.tools import cli, opt
from tests.helpers import parse

ROOT = Path(__file__).resolve().parents[2]
IN_PROCESS = {"netwright": cli.main, "netwright-opt": opt.main}
"""Starting Python for each command would take most of the time."""

FENCE = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    title: str
    text: str
    line: int


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return [Block(*match.groups(""), text.count("\n", 0, match.start()) + 1) for match in FENCE.finditer(text)]


def shows(shown, actual):
    def pattern(line):
        return r"(?:.*\n)*?" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*?") + r"\n"

    expected = "".join(map(pattern, shown.splitlines())).replace(r"\n" + re.escape("    "), r"(?:\n    | )")
    return re.fullmatch(expected, "".join(f"{line.rstrip()}\n" for line in actual.splitlines())) is not None


def _shell(command, stdin=""):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    streams = {"input": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = subprocess.run(["bash", "-o", "pipefail", "-c", command], env=os.environ | {"PATH": path}, **streams)
    return process.returncode, process.stdout


def execute(command):
    """The exit status, and what a terminal would show."""
    first, pipe, rest = command.partition(" | ")
    program, *arguments = shlex.split(first, comments=True)
    if program not in IN_PROCESS or re.search(r"[<>;&$*]", first.partition("#")[0]):
        return _shell(command)
    terminal, piped = io.StringIO(), io.StringIO()
    with redirect_stdout(piped if pipe else terminal), redirect_stderr(terminal):
        try:
            status = IN_PROCESS[program](arguments)
        except SystemExit as exit:
            status = exit.code
    later_status, output = _shell(rest, piped.getvalue()) if pipe else (0, "")
    return later_status or status, terminal.getvalue() + output


def _check_command(command, shown=None):
    status, output = execute(command)
    announced = re.search(r"# exits with (\d+)$", command)
    assert status == (int(announced[1]) if announced else 0), f"{command}\nexited with {status}:\n{output}"
    assert shown is None or shows(shown, output), f"{command}\nprinted:\n{output}"


def _patch(file, diff):
    text = file.read_text(encoding="utf-8")
    for change in re.split(r"(?m)^@@.*\n", diff):
        lines = [line or " " for line in change.splitlines()]
        old, new = ("".join(f"{line[1:]}\n" for line in lines if line[0] in signs) for signs in (" -", " +"))
        assert text.count(old) == 1, f"{file} has this {text.count(old)} times:\n{old}"
        text = text.replace(old, new)
    file.write_text(text, encoding="utf-8")


class Reader:
    def __init__(self, page, shows=shows):
        """`shows` compares an `output` block with what was printed."""
        self.page, self.shows, self.names, self.printed = page, shows, {"__name__": __name__}, ""

    def follow(self, languages=None):
        """Gives the number of blocks in `languages`, by default all."""
        chosen = [block for block in blocks(self.page) if languages is None or block.language in languages]
        for block in chosen:
            try:
                self.take(block)
            except Exception as error:
                error.add_note(f"in the block at {self.page}:{block.line}")
                raise
        return len(chosen)

    def take(self, block):
        match block.language, block.title:
            case "console", "":
                for step in re.split(r"(?m)^\$ ", block.text.replace("\\\n", ""))[1:]:
                    _check_command(*step.split("\n", 1))
            case "sh", "":
                for command in block.text.replace("\\\n", "").splitlines():
                    if command.split()[0] not in ("pip", "make", "source"):
                        _check_command(command)
            case "python", "":
                with redirect_stdout(printed := io.StringIO()):
                    exec(compile("\n" * block.line + block.text, self.page, "exec"), self.names)
                self.printed = printed.getvalue()
            case "mlir", "" if "func.func" in block.text:
                parse(block.text)
            case _, "":
                pass
            case "text", "output":
                assert self.shows(block.text, self.printed), f"the code printed:\n{self.printed}"
            case "diff", file:
                _patch(Path(file), block.text)
            case _, file:
                Path(file).parent.mkdir(parents=True, exist_ok=True)
                Path(file).write_text(block.text, encoding="utf-8")
