"""The links between the pages lead somewhere, and every page can be found."""

import re
import runpy
from collections import Counter

import pytest

from tests.docs.pages import FENCE, ROOT

PAGES = sorted(
    str(page.relative_to(ROOT))
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.md")]
)

anchor = runpy.run_path(str(ROOT / "docs/generators/markdown.py"))["anchor"]


def without_blocks(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    counts = Counter(map(anchor, re.findall(r"(?m)^#+ (.+)", without_blocks(page))))
    return {name + f"-{index}" * bool(index) for name, count in counts.items() for index in range(count)}


def links(page):
    """The file and the anchor of each link within the project."""
    for target in re.findall(r"\]\((?!https?:)(\S+?)\)", re.sub(r"`[^`]*`", "", without_blocks(page))):
        path, _, fragment = target.partition("#")
        yield (page.parent / path).resolve() if path else page, fragment


@pytest.mark.parametrize("page", PAGES)
def test_the_links_resolve(page):
    found = set(links(ROOT / page))
    assert [file for file, _ in found if not file.exists()] == []
    headings = {file: anchors(file) for file in {file for file, fragment in found if fragment}}
    assert [(file.name, fragment) for file, fragment in found if fragment and fragment not in headings[file]] == []


def test_the_readme_leads_to_every_page():
    assert set(ROOT.glob("docs/**/*.md")) - {file for file, _ in links(ROOT / "README.md")} == set()
