"""`python -m tests.promises.freeze COMMIT` copies the programs of a release's docs to tests/fixtures/programs_COMMIT.

Of a page it keeps the blocks that run. It keeps each example, with the results that the release prints.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.docs.pages import ROOT, blocks

WHOLE_PAGES = ("README", "tutorial", "checking", "training")
PARTLY_RUN_PAGES = ("compiled", "export", "extending", "ir", "onnx", "tracing", "viewer")
"""Their `sh` blocks need files that only the reader has. The blocks of all other pages are fragments."""
NEEDS_A_DOWNLOAD = "generate_text"


def results_in(text):
    """The elements of the arrays of floats, the losses and the percentages, but for those in IR and generated code."""
    prose = "\n".join(line for line in text.splitlines() if not re.search(r"%\w| = ", line))
    results = re.findall(r"\[[-+\de., ]*\d\.[-+\de., ]*\]|(?<=loss )\S+|\d+%", prose)
    return [float(number) for result in results for number in re.findall(r"[-+\de.]+", result)]


def programs(page):
    """The page without its prose, its quotations of examples, and the messages and IR that its commands print."""
    lines = page.read_text(encoding="utf-8").splitlines()
    for language, title, text, line in blocks(page):
        if lines[line - 2].startswith("<!-- quotes") or (language == "sh" and page.stem in PARTLY_RUN_PAGES):
            continue
        if language == "console":
            commands = re.findall(r"(?m)^\$ (?!grep|cat)(.*)", re.sub(r" *\\\n *", " ", text))
            language, text = "sh", "".join(f"{command.partition(' | grep')[0]}\n" for command in commands)
        if language:
            heading = f'{language} title="{title}"' if title else language
            yield f"```{heading}\n{text}```\n"


def freeze(release, folder):
    shutil.copytree(release / "examples", folder / "examples", ignore=shutil.ignore_patterns("*.md"))
    for page in (release / "README.md", *release.glob("docs/*.md")):
        if page.stem in WHOLE_PAGES + PARTLY_RUN_PAGES:
            (folder / page.name).write_text("\n".join(programs(page)), encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": release / "src"}
    for example in folder.glob("examples/*.py"):
        if example.stem != NEEDS_A_DOWNLOAD:
            printed = subprocess.check_output([sys.executable, example], env=environment, text=True)
            example.with_suffix(".out").write_text(f"{results_in(printed)}\n")


if __name__ == "__main__":
    commit = sys.argv[1]
    with TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        freeze(Path(release), ROOT / f"tests/fixtures/programs_{commit}")
