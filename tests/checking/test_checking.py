"""The comparison of results: its inputs, what it lets pass, and what it does not."""

import gc
import weakref

import numpy as np
import pytest

import netwright as nw
from netwright.checking import Baseline, NothingCompared, ResultsDiffer, Tolerances
from netwright.checking.reducer import reduce
from netwright.dialects import nn
from netwright.extend import PatternPass, pattern
from netwright.runtime.arrays import owner_of
from tests.helpers import after, netwright, normal, onnx_model, parse


def model(*arguments, **constants):
    return nw.load(onnx_model(*arguments, **constants))


def drawn(module, name, **options):
    return np.concatenate([sample.inputs[name].ravel() for sample in Baseline(module, **options).samples])


def test_indices_range_over_the_smallest_table_that_they_reach():
    nodes = "j = Add(i, two) u = Unsqueeze(j, zero) a = Gather(small, u) b = Gather(large, i) y = Add(a, b)"
    lookup = model("int64[N] i", nodes, two=2, zero=[0], small=normal(12), large=normal(50))
    assert set(drawn(lookup, "i", dims={"N": 300})) == set(range(10))


def test_indices_follow_a_table_of_symbolic_size():
    baseline = Baseline(model("float[N] x, int64[40] i", "y = Gather(x, i)"))
    assert [sample.inputs["i"].max() for sample in baseline.samples] == [0, 1, 4]


def test_a_mask_has_holes_and_no_empty_row():
    masked = model("int64[4, 6] m", "f = Cast<to=1>(m) y = Sub(one, f)", one=1.0)
    for sample in Baseline(masked).samples:
        assert set(sample.inputs["m"].flat) == {0, 1} and sample.inputs["m"].any(axis=1).all()


def test_a_length_lies_within_its_axis():
    cut = model("int64[200, 1] n", "r = Range(zero, six, one) y = Less(r, n)", zero=0, six=6, one=1)
    assert set(drawn(cut, "n")) == set(range(1, 7))


def test_a_large_model_runs_on_fewer_and_smaller_inputs(monkeypatch):
    monkeypatch.setattr("netwright.checking.inputs._MUCH_WORK", 100)
    samples = Baseline(model("float[N, 200] x", "y = Neg(x)")).samples
    assert [sample.sizes for sample in samples] == [{"N": 1}, {"N": 2}]


def test_divisors_are_not_zero_and_roots_are_real():
    both = model("int32[200] a, int32[200] b, float[200] x", "q = Div(a, b) y = Sqrt(x)", "q, y")
    assert 0 in drawn(both, "a") and 0 not in drawn(both, "b") and drawn(both, "b").min() < -1
    assert drawn(both, "x").min() > 0


def test_a_condition_takes_both_values():
    assert set(drawn(model("bool c, float[3] x", "n = Neg(x) y = Where(c, x, n)"), "c")) == {False, True}


IMAGE = onnx_model("float[N, C, H, W] x", "y = Conv<strides=[4, 4]>(x, w)", w=normal(2, 3, 7, 7))


def test_images_get_sizes_that_their_windows_fit():
    samples = Baseline(nw.load(IMAGE)).samples
    assert len(samples) == 4
    assert all(sample.inputs["x"].shape[1] == 3 and min(sample.expected.outputs[0].shape[2:]) > 1 for sample in samples)


def test_the_command_run_makes_valid_inputs_too(tmp_path):
    (tmp_path / "image.onnx").write_bytes(IMAGE.SerializeToString())
    assert netwright("run", tmp_path / "image.onnx").status == 0
    lookup = onnx_model("int64[50] i", "y = Gather(table, i)", table=np.arange(1000))
    (tmp_path / "lookup.onnx").write_bytes(lookup.SerializeToString())
    assert netwright("run", tmp_path / "lookup.onnx", "-o", tmp_path / "y.npz").status == 0
    assert np.load(tmp_path / "y.npz")["y"].max() > 500


def test_a_size_that_one_op_dictates_is_found():
    fixed = model("float[N, M] x", "y = Reshape(x, shape)", shape=[7, 11])
    assert {sample.inputs["x"].size for sample in Baseline(fixed).samples} == {77}


def function(body):
    return parse(f"func.func @main(%x: tensor<6xf32>) -> tensor<6xf32> {{\n{body}\nfunc.return %y : tensor<6xf32>\n}}")


ENDLESS = """%t = nn.constant true : tensor<i1>
%y = nn.while %t, %x body(%a: tensor<6xf32>) { nn.yield %t, %a }"""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%a = nn.exp %x\n%n = nn.neg %a\n%y = nn.log %n", "only NaNs"),
        ("%c = nn.less %x, %x\nnn.assert %c\n%y = nn.neg %x", "ran on none of the inputs: .* assertion failed"),
        (ENDLESS, "the loop has not ended"),
    ],
)
def test_a_check_that_compares_nothing_does_not_pass(body, reason, monkeypatch):
    monkeypatch.setattr("netwright.checking.programs.Bounded.limit", 20)
    with pytest.raises(NothingCompared, match=reason):
        Baseline(function(body))


def test_an_assert_gets_inputs_that_it_accepts():
    guarded = function("%z = nn.constant 0.0 : tensor<f32>\n%c = nn.less %z, %x\nnn.assert %c\n%y = nn.neg %x")
    assert "is " in str(Baseline(guarded).mismatch(function("%y = nn.abs %x")))


def test_unseeded_random_ops_agree_at_every_level():
    noisy = function('%r = nn.random %x {distribution = "normal"}\n%y = nn.add %x, %r')
    baseline = Baseline(noisy)
    assert baseline.mismatch(noisy) is None and baseline.mismatch(after("lower", noisy)) is None
    assert baseline.mismatch(function('%r = nn.random %x {distribution = "normal"}\n%y = nn.sub %x, %r'))


def test_prints_are_silent_and_counted(capsys):
    printing = function('nn.print %x {message = "seen"}\n%y = nn.neg %x')
    baseline = Baseline(printing)
    baseline.check(after("lower", printing))
    assert "prints 'seen' 0 times, not 1" in str(baseline.mismatch(function("%y = nn.neg %x")))
    assert capsys.readouterr().out == ""


def shifted(by):
    return model("float[4] x", "y = Add(x, c)", c=np.float32(by))


def test_a_mismatch_says_which_output_where_and_how_large():
    with pytest.raises(ResultsDiffer, match=r"output 'y' of @main is 1.5 at \[2\], not 1.0: an error of 0.5") as caught:
        Baseline(shifted([0, 0, 0, 0]), {"x": [1, 1, 1, 1]}).check(shifted([0, 0.25, 0.5, 0]))
    mismatch = caught.value.mismatch
    assert (mismatch.output, mismatch.index, mismatch.error) == ("y", (2,), 0.5)


def test_large_elements_do_not_hide_an_error_in_small_ones():
    assert Baseline(shifted([-1e9, -1e9, -1e9, 0])).mismatch(shifted([-1e9, -1e9, -1e9, 1e-3])).index == (3,)


def test_tolerances_can_be_set():
    assert Baseline(shifted(0)).mismatch(shifted(1e-3))
    assert not Baseline(shifted(0), tolerances=Tolerances({"f32": 1e-2})).mismatch(shifted(1e-3))
    assert not Baseline(shifted(0.5)).mismatch(shifted(0.500001))
    assert Baseline(shifted(0.5), tolerances=Tolerances({"f32": 0})).mismatch(shifted(0.500001))


def test_cancellation_is_no_fault():
    a, b = (model("float[50] x", f"s = Add(x, c) t = {t} y = Sub(t, x)", c=0.1) for t in ("Sub(s, c)", "Identity(x)"))
    baseline = Baseline(a)
    assert baseline.mismatch(b) is None and "rounding noise" in baseline.summary()


def quantised(scaling, bias=0.0):
    """Layers whose rounded activations feed the next, so that one value that tips changes all that follows."""
    layer = "m{n} = MatMul(h{p}, w) t{n} = Tanh(m{n}) s{n} = " + scaling + " r{n} = Round(s{n}) h{n} = Mul(r{n}, step) "
    nodes = "".join(layer.format(n=n, p=n - 1) for n in range(1, 5)) + "m = MatMul(h4, w) y = Add(m, bias)"
    constants = {"w": normal(64, 64) / 5, "step": 0.0013, "inverse": 1.0000003 / 0.0013, "bias": bias}
    return model("float[128, 64] h0", nodes, **constants)


def test_steps_raise_no_false_alarm_and_hide_no_small_fault():
    original, right = quantised("Div(t{n}, step)"), quantised("Mul(t{n}, inverse)")
    baseline = Baseline(original)
    (sample,) = baseline.samples
    tipped = np.abs(nw.compile(right, "reference").run(sample.inputs)["y"] - sample.expected.outputs[0]).max()
    assert tipped > 1e-3
    assert baseline.mismatch(right) is None and baseline.mismatch(after("lower", right)) is None
    assert baseline.mismatch(quantised("Mul(t{n}, inverse)", bias=2e-4)).error == pytest.approx(2e-4, rel=0.01)


def test_an_argmax_may_tip_only_at_a_tie():
    def best(scale):
        return model("float[2, 2] x", "s = Mul(x, c) y = ArgMax<axis=1>(s)", c=np.float32([0.7, scale]))

    baseline = Baseline(best(0.7), {"x": np.float32([[0.3, 0.3], [0.3, 0.299]])})
    assert baseline.mismatch(best(0.7000001)) is None
    assert baseline.mismatch(best(0.71)).index is not None


def test_with_reload_the_original_is_freed():
    def load():
        return model("float[2, 64] x", "y = MatMul(x, w)", w=normal(64, 64))

    original = load()
    weight = weakref.ref(next(owner_of(op.data.array) for op in original.walk() if isinstance(op, nn.ConstantOp)))
    baseline = Baseline(original, reload=load)
    del original
    gc.collect()
    assert weight() is None
    assert baseline.mismatch(model("float[2, 64] x", "y = MatMul(x, w)", w=normal(64, 64, seed=1)))


def test_the_reducer_finds_a_fault_at_the_end_of_an_axis():
    @pattern
    def magnitude_is_itself(op: nn.AbsOp):
        return op.x

    class Wrong(PatternPass):
        name = "wrong"

        def patterns(self):
            return [magnitude_is_itself]

    x = np.float32([1, 2, 3, 4, 5, 6, 7, -8])
    assert reduce(nw.trace(lambda x: abs(x), x), [Wrong()], {"x": x}).case.arrays[0].tolist() == [7, -8]


def test_axes_of_one_name_are_equal_first_and_then_differ():
    joined = model("float[N] a, float[N] b", "y = Concat<axis = 0>(a, b)")
    lengths = [(len(sample.inputs["a"]), len(sample.inputs["b"])) for sample in Baseline(joined).samples]
    assert lengths == [(1, 1), (2, 2), (5, 5), (5, 6), (5, 1)]
    counts = [model("float[N] a, float[N] b", f"y = Shape({name})") for name in "ab"]
    assert "N=5, N'2=6" in str(Baseline(counts[0]).mismatch(counts[1]))


def test_many_unnamed_sizes_are_matched_by_axis():
    names = [f"x{index}" for index in range(30)]
    summed = model(", ".join(f"float[?, ?] {name}" for name in names), f"y = Sum({', '.join(names)})")
    assert (2, 5) in {sample.expected.outputs[0].shape for sample in Baseline(summed).samples}


def branching(condition):
    branches = "then_branch = t () => (float[N] p) { p = Neg(x) }, else_branch = e () => (float[N] q) { q = Abs(x) }"
    return model("float[N] x", f"s = Size(x) {condition} y = If(c)<{branches}>", n=77, half=0.5)


def test_inputs_are_sought_for_each_branch():
    assert [sample.sizes["N"] for sample in Baseline(branching("c = Equal(s, n)")).samples] == [1, 2, 5, 77]
    unreached = Baseline(branching("m = ReduceMax<keepdims = 0>(x) c = Equal(m, half)"))
    assert "no inputs were found that reach 1 of 2 branches" in unreached.summary()


def test_cancellation_of_huge_numbers_is_no_fault():
    a, b = (model("float[4] x", nodes, c=1e15) for nodes in ("s = Add(x, c) y = Sub(s, c)", "y = Identity(x)"))
    assert Baseline(a).mismatch(b) is None


def test_a_masked_row_is_not_noisy():
    nodes = "s = Add(x, mask) m = ReduceMax(s) d = Sub(s, m) y = Exp(d)"
    a, b = (model("float[4] x", nodes, mask=mask) for mask in (-1e9, -1e3))
    assert Baseline(a).mismatch(b)
