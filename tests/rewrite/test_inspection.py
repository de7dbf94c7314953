"""`--explain`, `--stats` and `--print-ir-after-change`."""

import re

from netwright.dialects import nn
from netwright.rewrite.explain import declined
from netwright.rewrite.patterns import ensure, pattern, private_producer, scalar
from netwright.text.printer import module_text
from tests.helpers import netwright_opt, parse


def function(body):
    return f"!t = tensor<4xf32>\nfunc.func @main(%x: !t) -> !t {{\n{body}\nfunc.return %y : !t\n}}"


def gelu(half=0.5, root=1.4142135):
    return function(f"""%half = nn.constant {half} : tensor<f32>
%root = nn.constant {root} : tensor<f32>
%one = nn.constant 1.0 : tensor<f32>
%a = nn.div %x, %root
%e = nn.erf %a
%g = nn.add %e, %one
%p = nn.mul %x, %g
%h = nn.mul %p, %half
%square = nn.mul %x, %x
%y = nn.add %square, %h""")


def remarks(text, name="fuse-gelu"):
    outcome = netwright_opt("-p", "fuse", "--explain", name, stdin=text)
    assert outcome.status == 0 and outcome.out == netwright_opt("-p", "fuse", stdin=text).out
    return [line for line in outcome.err.splitlines() if "remark: fuse-gelu" in line]


def test_only_near_matches_are_explained():
    assert remarks(gelu()) == []
    found = remarks(gelu(root=1.5), "fuse")
    assert any(
        re.match(r"<stdin>:10:1: .*'erf_gate_is_gelu' declined 'nn.mul': .*not x / sqrt", line) for line in found
    )
    assert not any(":11:" in line or "tanh_gate" in line for line in found)


def test_each_condition_gives_its_own_reason():
    assert any(line.startswith("<stdin>:10:") and "(1 + erf) / 2" in line for line in remarks(gelu(half=0.6)))


@pattern
def halved_sum(product: nn.MulOp):
    total = private_producer(product.lhs, nn.AddOp)
    ensure(scalar(product.rhs) == 0.5, "the factor is no half")
    return nn.MulOp(nn.AddOp(total.rhs, total.lhs), total.result)


def test_a_trial_leaves_no_trace_in_the_graph_or_in_the_next_trial():
    body = "%c = nn.constant 2.0 : tensor<f32>\n%s = nn.add %x, %x\n%m = nn.mul %s, %c\n%y = nn.mul %m, %c"
    module = parse(function(body))
    before = module_text(module)
    found = [(each.reason, each.is_near) for each in declined(module, [halved_sum, halved_sum])]
    assert found == [("the factor is no half", True)] * 2 + [("an operand does not come from nn.add", False)] * 2
    assert module_text(module) == before


def test_explain_needs_a_pass_of_the_pipeline():
    outcome = netwright_opt("-p", "cse", "--explain", "fuse-gelu", stdin=gelu())
    assert outcome.status == 1 and "needs a pass of the pipeline" in outcome.err
    outcome = netwright_opt("--explain", "fuse-gelu", stdin=gelu())
    assert outcome.status == 2 and "-p fuse-gelu" in outcome.err


def test_stats_count_each_pattern():
    table = netwright_opt("-p", "fuse-gelu,cse", "--stats", stdin=gelu()).err
    assert re.search(r"\nfuse-gelu +[\d.]+\n  erf_gate_is_gelu +\d+ +1 +[\d.]+\n", table)
    assert re.search(r"tanh_gate_is_gelu +[1-9]\d* +0 .*\ncse ", table, re.DOTALL)


def test_a_diff_shows_only_what_changed():
    chain = "\n".join(f"%{n + 1} = nn.tanh %{n}" for n in range(1, 30))
    text = function(f"%0 = nn.exp %x\n%1 = nn.reshape %0 {{shape = [4]}}\n%dead = nn.sin %x\n{chain}\n%y = nn.neg %30")
    lines = netwright_opt("-p", "cse,dce,canonicalize", "--print-ir-after-change", stdin=text).err.splitlines()
    assert [line for line in lines if line.startswith("//")] == [
        "// IR changed by dce:",
        "// IR changed by canonicalize:",
    ]
    changed = [re.match(r"(.) *\S+ = (\S+)", line).groups() for line in lines if line[0] in "+-"]
    assert changed == [("-", "nn.sin"), ("-", "nn.reshape"), ("-", "nn.tanh"), ("+", "nn.tanh")]
