"""A short, fixed series of generated graphs on every stage. `make fuzz` checks many more."""

import os
import signal

import numpy as np
import onnx
import pytest

from tests.fuzz import graphs
from tests.fuzz.campaign import main
from tests.fuzz.case import Case
from tests.fuzz.graphs import generate
from tests.fuzz.shrink import shrink
from tests.fuzz.stages import STAGES, check, stages_of
from tests.fuzz.worker import Died, Worker

GRAPHS = 50
SEED = 0


@pytest.fixture(scope="module")
def cases():
    return generate(SEED, GRAPHS)


def test_every_stage_agrees_with_onnx_runtime(cases):
    verdicts = [check(case, stages_of(case)) for case in cases]
    for case, verdict in zip(cases, verdicts):
        if verdict.fault:
            small, fault = shrink(case, verdict.fault)
            pytest.fail(small.text(fault), pytrace=False)
    assert sum(verdict.refusal is None for verdict in verdicts) >= 0.95 * GRAPHS
    assert any(verdict.hits for verdict in verdicts)


def test_a_seed_gives_the_same_graphs(cases):
    assert [case.text("") for case in generate(SEED, 10)] == [case.text("") for case in cases[:10]]


def test_a_saved_graph_reads_back_exactly(cases):
    def weights(case):
        return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in case.model.graph.initializer}

    for case in cases:
        again = Case.parse(case.text("a heading\nof two lines"))
        assert (again.node_count, again.export_opset) == (case.node_count, case.export_opset)
        np.testing.assert_equal([weights(again), again.samples], [weights(case), case.samples])


@pytest.fixture
def small_graphs(monkeypatch):
    monkeypatch.setattr(graphs, "WARM_UP", 0)


def test_the_command_checks_new_and_saved_graphs(cases, small_graphs, tmp_path, capsys):
    assert main(["--graphs", "3", "--jobs", "0", "--motif", "slices", "--out", str(tmp_path)]) == 0
    assert "3 graphs checked, 3 distinct" in capsys.readouterr().out
    (path := tmp_path / "saved.onnxtxt").write_text(cases[0].text("saved"))
    assert main([str(path)]) == 0


def test_the_command_goes_on_after_a_fault_and_saves_each(small_graphs, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(STAGES, "exported", lambda subject: lambda inputs: {})
    assert main(["--graphs", "3", "--jobs", "0", "--shrink", "0", "--out", str(tmp_path)]) == 1
    assert "3 failed" in capsys.readouterr().out
    assert len(saved := list(tmp_path.iterdir())) == 3
    assert main([str(saved[0])]) == 1


def test_an_interrupt_ends_with_the_summary(small_graphs, tmp_path, capsys, monkeypatch):
    def interrupted(subject):
        os.kill(os.getpid(), signal.SIGINT)
        raise ValueError("a refusal")

    monkeypatch.setitem(STAGES, "exported", interrupted)
    assert main(["--graphs", "30", "--jobs", "0", "--shrink", "0", "--out", str(tmp_path)]) == 1
    summary, saved = capsys.readouterr().out, len(list(tmp_path.iterdir()))
    assert f"{saved} graphs checked, {saved} distinct, {saved} failed" in summary
    assert "Interrupted before 30 graphs" in summary


def test_a_worker_goes_on_after_its_process_dies():
    with Worker() as worker:
        with pytest.raises(Died):
            worker.call(os._exit, 1)
        assert worker.call(abs, -2)[0] == 2
