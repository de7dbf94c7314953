"""The history of an op, as `netwright-opt --history` prints it."""

import subprocess
import sys

import pytest
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.extend import converting, nn
from netwright.rewrite.driver import watching
from netwright.rewrite.pass_manager import run_passes
from netwright.tools.viewer.history import Stories
from tests.helpers import netwright_opt, parse
from tests.viewer.models import CLASSIFIER, encoder


def history(passes, *names, source="-", stdin=""):
    outcome = netwright_opt(source, "-p", passes, *(f"--history={name}" for name in names), stdin=stdin)
    assert outcome.status == 0, outcome.err
    return [line.strip() for line in outcome.err.splitlines()]


def function(body):
    return f"!t = tensor<4xf32>\nfunc.func @main(%x: !t) -> !t {{\n{body}\nreturn %y : !t\n}}"


def test_an_op_is_followed_through_patterns_and_conversions():
    passes = "fold-batch-norm,fuse-epilogues,convert-nn-to-linalg,bufferize"
    lines = history(passes, "edges", "active", source=CLASSIFIER)
    conv = lines[: lines.index("node 'active': history of nn.relu")]
    assert conv[:3] == [
        "node 'edges': history of nn.conv",
        "fold-batch-norm: 'batch_norm_rescales_filters' replaced nn.conv, nn.batch_norm by nn.conv",
        "fuse-epilogues: 'curve_is_an_activation' replaced nn.conv, nn.relu by nn.conv",
    ]
    assert conv[-2].startswith("convert-nn-to-linalg: replaced nn.conv by 2 x linalg.fill, tensor.insert_slice, ")
    assert conv[-2].endswith("; linalg.generic (addf) gives the value")
    assert conv[-1] == "bufferize: replaced linalg.generic (mulf addf) by linalg.generic (mulf addf)"
    assert lines[-1] == "bufferize: replaced linalg.generic (maximumf) by linalg.generic (maximumf)"


def test_a_merged_op_goes_on_as_its_twin_and_a_dead_one_ends():
    text = function("%a = nn.exp %x\n%b = nn.exp %x\n%dead = nn.sin %x\n%y = nn.add %a, %b")
    assert history("cse,dce,select-kernels", "%b", "5", stdin=text) == [
        "<stdin>:4:1: history of nn.exp",
        "cse: removed nn.exp; the existing nn.exp gives the value",
        "select-kernels: changed nw.place of nn.exp",
        "<stdin>:5:1: history of nn.sin",
        "dce: removed nn.sin",
    ]


def test_every_op_of_a_near_match_has_its_reason_once():
    lines = history("fuse-gelu,fuse-gelu", "nn.erf", "nn.sin", stdin=encoder(1).replace("1.4142135", "1.5"))
    assert lines[1].startswith("fuse-gelu: 'erf_gate_is_gelu' declined nn.mul: ") and "sqrt" in lines[1]
    assert len(set(lines)) == len(lines)
    assert lines[-1] == "no pass touched it"


def test_the_ops_of_a_callee_go_on_in_their_copies():
    callee = "func.func private @f(%a: !t) -> !t { %e = nn.exp %a  %s = nn.sin %e  return %s : !t }"
    text = function("%y = func.call @f(%x) : (!t) -> !t") + callee
    assert history("inline", "%y", "%e", stdin=text)[1::2] == [
        "inline: replaced func.call (@f) by nn.exp, nn.sin; nn.sin gives the value",
        "inline: replaced nn.exp by nn.exp",
    ]


def test_a_long_cascade_has_a_short_history():
    chain = "\n".join(f"%v{n + 1} = nn.neg %v{n}" for n in range(40))
    text = function(f"%v0 = nn.constant 1.0 : tensor<f32>\n%first = nn.exp %x\n{chain}\n%y = nn.add %x, %v40")
    lines = history("fold-constants", "5", stdin=text)
    assert (len(lines), lines[2]) == (7, "fold-constants: ...")


def test_bad_requests_and_a_failed_pass():
    assert "unknown op 'edgs'; did you mean 'edges'?" in netwright_opt(CLASSIFIER, "-p", "cse", "--history=edgs").err
    assert "needs a pipeline" in netwright_opt(CLASSIFIER, "--history=edges").err
    failed = netwright_opt(CLASSIFIER, "-p", "fuse-gelu,bufferize", "--history=curve")
    assert failed.status == 1 and "fuse-gelu: 'erf_gate_is_gelu' replaced" in failed.err


def _replacement(op):
    """Of sin(exp(x))."""
    inner = nn.NegOp(op.x.owner.x)
    return [inner, nn.TanhOp(inner)]


def by_rewriter(module, op):
    Rewriter.replace_op(op, _replacement(op))


def by_values(module, op):
    Rewriter.insert_op(new := _replacement(op), InsertPoint.before(op))
    op.result.replace_all_uses_with(value=new[-1].result)
    Rewriter.erase_op(op)


def by_operands(module, op):
    Rewriter.insert_op(new := _replacement(op), InsertPoint.before(op))
    op.next_op.operands = [new[-1].result]
    Rewriter.erase_op(op)


def by_converting(module, op):
    with converting(op):
        by_operands(module, op)


class SinIsTanh(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, nn.SinOp):
            rewriter.replace(op, _replacement(op))


def by_walker(module, op):
    PatternRewriteWalker(GreedyRewritePatternApplier([SinIsTanh()], dce_enabled=False)).rewrite_module(module)


def by_nothing_but_locations(module, op):
    block, new = op.parent, _replacement(op)
    end = type(block.last_op)(new[-1])
    for each in new:
        each.location = op.location
    block.erase_op(block.last_op)
    block.erase_op(op)
    block.add_ops([*new, end])


BOTH = "replaced nn.exp, nn.sin by nn.neg, nn.tanh"


@pytest.mark.parametrize(
    ("rewrite", "note"),
    [
        (by_rewriter, f"{BOTH}; nn.tanh gives the value"),
        (by_values, f"{BOTH}; nn.tanh gives the value"),
        (by_walker, f"'SinIsTanh' {BOTH}; nn.tanh gives the value"),
        (by_operands, "replaced nn.exp, nn.sin by nn.tanh"),
        (by_converting, BOTH),
        (by_nothing_but_locations, "replaced nn.sin by nn.neg, nn.tanh, going by locations"),
    ],
)
def test_a_plain_xdsl_pass_is_followed(rewrite, note):
    class Plain(ModulePass):
        name = "plain"

        def apply(self, ctx, module):
            exp, sin = (op for op in module.walk() if isinstance(op, nn.ExpOp | nn.SinOp))
            rewrite(module, sin)
            if exp.parent:
                Rewriter.erase_op(exp)

    module = parse(function("%e = nn.exp %x\n%y = nn.sin %e"))
    stories = Stories(module, ["nn.sin"])
    with watching(stories), stories.recording():
        run_passes(module, [Plain()], observers=[stories])
    assert list(stories.lines())[1:] == [f"  plain: {note}"]
    ((heir,),) = [{event.heir for event in stories.chapters[0].events.values() if note in event.notes}]
    assert stories.ops[heir][0] == "nn.tanh"


def test_nothing_is_recorded_or_wrapped_unless_it_is_asked_for():
    program = f"""
import sys
from xdsl.ir import Operation
from netwright.tools.opt import main
main([{str(CLASSIFIER)!r}, "-p", "fuse-gelu,convert-nn-to-linalg,bufferize"])
assert "netwright.rewrite.recording" not in sys.modules and not hasattr(Operation.__init__, "__wrapped__")
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
