"""Right patterns, each of which can be had without the guard that it needs."""

import re
from pathlib import Path

from netwright.checking.prove.campaign import VARIANTS, campaigns
from netwright.extend import pattern_pass
from tests.helpers import parse

FILE = Path(__file__).with_name("patterns.py")
SEEDS = {
    name: text for text, name in re.findall(r"(?ms)^(func\.func @(\w+).*?^})", FILE.with_suffix(".mlir").read_text())
}


def planted_passes():
    """Registers the op that one of them needs, and gives a function that makes the pass of a pattern."""
    head, decorator, rest = FILE.read_text().partition("\n@pattern")
    exec(head, shared := {"__name__": "planted"})
    scopes = {guarded: dict(shared) for guarded in (True, False)}
    exec(decorator + rest, scopes[True])
    exec(re.sub(r".*# needed\n", "", decorator + rest), scopes[False])
    return lambda name, guarded: pattern_pass(f"{name}-{guarded}", scopes[guarded][name])()


def is_refuted(name, step, seed=0):
    """Spends no time on making the counter-example small."""
    ((_, make),) = campaigns(parse(SEEDS[name]), step, seed)
    campaign = make()
    return any(campaign.crashed for _ in campaign.search(VARIANTS)) or bool(campaign.wrong)
