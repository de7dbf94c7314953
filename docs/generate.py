"""Write docs/reference/ from the registries, the docstrings, the argument parsers and the lit files."""

import argparse
import os
import sys
from difflib import unified_diff
from pathlib import Path

from generators import api, attributes, commands, limits, onnx_ops, ops, passes

FOLDER = Path(__file__).parent / "reference"
PAGES = {
    "api.md": api,
    "attributes.md": attributes,
    "commands.md": commands,
    "limits.md": limits,
    "onnx-ops.md": onnx_ops,
    "ops.md": ops,
    "passes.md": passes,
}
NOTICE = "<!-- `python docs/generate.py` writes this page. Edit the docstrings, the help and the lit files instead. -->"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is stale")
    check = parser.parse_args().check
    os.environ["NETWRIGHT_PLUGINS"] = "none"  # The pages are the same whichever plugins are installed.
    stale = []
    for name, generator in PAGES.items():
        path, text = FOLDER / name, "\n\n".join([NOTICE, *filter(None, generator.paragraphs())]) + "\n"
        if check:
            stale += unified_diff(path.read_text(encoding="utf-8").splitlines(True), text.splitlines(True), name, name)
        else:
            path.write_text(text, encoding="utf-8", newline="\n")
    if stale:
        sys.exit("".join(stale) + "run python docs/generate.py")


if __name__ == "__main__":
    main()
