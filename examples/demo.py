"""Optimise, lower and run a small network, and show what each step does. `make demo` runs this."""

import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table

import netwright as nw
from netwright.extend import parse_pipeline
from netwright.testing import assert_close

console = Console(highlight=False, markup=False)


def op_counts(module):
    return Counter(op.name for op in module.body.block.first_op.body.ops)


def show_ops(module):
    lines = [line for line in nw.to_text(module).splitlines() if " = nn." in line and "nn.constant" not in line]
    for line in lines:
        console.print(line.partition(" loc(")[0].strip(), no_wrap=True, overflow="ellipsis")


def run_and_show(module, pipeline):
    table = Table("pass", "ops", "what changed", box=None, pad_edge=False)
    for step in parse_pipeline(pipeline)[0].passes():
        before, after = op_counts(module), op_counts(module := nw.run_passes(module, [step]))
        changes = sorted((after[name] - before[name], name) for name in before | after)
        if summary := ", ".join(f"{change:+} {name}" for change, name in changes if change):
            table.add_row(step.name, f"{before.total()} -> {after.total()}", summary)
    console.print(table)
    return module


module = graph = nw.load(Path(__file__).with_name("classifier.onnxtxt"), keep_nodes=False)
console.rule("1. examples/classifier.onnxtxt in the nn dialect, without its constants")
show_ops(module)

console.rule("2. optimize")
module = run_and_show(module, "optimize")
console.print()
show_ops(module)

console.rule("3. lower")
module = run_and_show(module, "lower")

console.rule("4. The Python that runs the convolution")
model = nw.compile(module)
convolution = model.source[model.source.rindex("    # 'edges'") : model.source.rindex("    # 'pooled'")]
console.print(Syntax(textwrap.dedent(convolution), "python", theme="ansi_dark", word_wrap=True))

console.rule("5. Compiled once, run at two sizes, compared with the first graph")
reference = nw.compile(graph, backend="reference")
for batch in (1, 3):
    inputs = {"image": np.random.default_rng(batch).standard_normal((batch, 1, 8, 8), np.float32)}
    got, expected = (each.run(inputs)["probabilities"] for each in (model, reference))
    assert_close(got, expected)
    console.print(f"batch {batch}, largest difference {abs(got - expected).max():.1e}:\n{got}")
