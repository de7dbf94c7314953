"""`%check-numbers FILE PIPELINE...`: each pipeline must keep the results of every function in FILE."""

import sys

import netwright as nw
from netwright.dialects import new_context
from netwright.ir.parser import parse_module
from netwright.ir.printer import module_text
from netwright.testing import assert_same_numbers
from netwright.transforms.manager import run_passes
from netwright.transforms.registry import parse_pipeline

file, first, *others = sys.argv[1:]
before = nw.load(file)
for pipeline in (first, *others):
    after = before.clone()
    run_passes(after, parse_pipeline(pipeline))
    # Through the text, so that this also shows that the level prints and parses back.
    assert_same_numbers(before, parse_module(new_context(), module_text(after)))
