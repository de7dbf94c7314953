"""`netwright prove` accepts right patterns, and refutes each without its guard."""

import re
from functools import cache
from pathlib import Path

import pytest

from netwright import testing
from netwright.extend import pattern_pass
from tests.helpers import parse, unregistering

PLANTED = Path(__file__).parent / "planted"
SOURCE = (PLANTED / "planted.py").read_text()
SEEDS = {
    name: text for text, name in re.findall(r"(?ms)^(func\.func @(\w+).*?^})", (PLANTED / "planted.mlir").read_text())
}


@pytest.fixture(scope="module")
def planted():
    """Gives the pass of one pattern, with or without its guard."""
    head, _, patterns = SOURCE.partition("\n@pattern")
    shared = {"__name__": "planted"}

    @cache
    def pass_of(name, guarded):
        text = f"@pattern{patterns}"
        exec(text if guarded else re.sub(r".*# needed\n", "", text), scope := dict(shared))
        return pattern_pass(f"{name}-{guarded}", scope[name])()

    with unregistering():
        exec(head, shared)
        yield pass_of


@pytest.mark.parametrize("name", ["scale_through_relu", "transposes_cancel"])
def test_a_pattern_is_refuted_without_its_guard(planted, name):
    with pytest.raises(AssertionError, match=f"{name}: WRONG: result"):
        testing.prove(parse(SEEDS[name]), planted(name, guarded=False))
