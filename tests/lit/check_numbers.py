"""`%check-numbers FILE PIPELINE...`: each pipeline must keep the results of every function in FILE."""

import sys
import tempfile
from pathlib import Path

import netwright as nw
from netwright.testing import assert_same_numbers
from netwright.transforms.manager import run_passes
from netwright.transforms.registry import parse_pipeline

file, first, *others = sys.argv[1:]
before = nw.load(file)
for pipeline in (first, *others):
    after = before.clone()
    run_passes(after, parse_pipeline(pipeline))
    # Through the text, so that this also shows that the level prints and parses back.
    with tempfile.TemporaryDirectory() as folder:
        nw.save(after, saved := Path(folder) / "after.mlir")
        assert_same_numbers(before, nw.load(saved))
