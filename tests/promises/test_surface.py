"""A program that was written for one release works with every later one."""

import re
from pathlib import Path

import pytest

from tests.promises.surface import PUBLIC_MODULES, call_facts, facts, pinned

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def present():
    return facts()


def test_all_that_was_promised_holds(present):
    assert sorted(pinned() - present) == []


def test_all_that_is_public_is_promised(present):
    assert sorted(present - pinned()) == [], "if these are to stay for good, run python -m tests.promises.surface"


@pytest.mark.parametrize(
    ("later", "is_compatible"),
    [
        (lambda a, b=1, more=None, *, c=2, d=3: 0, True),
        (lambda a, b=1, *, c=2, d: 0, False),
        (lambda a, more=None, b=1, *, c=2: 0, False),
        (lambda a, b=5, *, c=2: 0, False),
        (lambda x, b=1, *, c=2: 0, False),
        (lambda a, b=1: 0, False),
    ],
)
def test_the_facts_of_a_function_hold_only_while_its_callers_work(later, is_compatible):
    assert ({*call_facts("f", lambda a, b=1, *, c=2: 0)} <= {*call_facts("f", later)}) == is_compatible


def test_the_manual_and_the_examples_import_only_what_is_promised(present):
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.py")]
    used = set()
    for text in (file.read_text(encoding="utf-8") for file in files if "build" not in file.parts):
        for module, names in re.findall(r"from (netwright[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
            used.update(f"{module}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names))
    assert len(used) > 20
    assert sorted(used - present - set(PUBLIC_MODULES)) == []
