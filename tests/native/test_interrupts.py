"""Signals reach Python in the middle of a kernel. The long runs here would take minutes."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest

import netwright as nw
from tests.helpers import assert_same_bits, normal, onnx_model

SOURCE = onnx_model("float[1,1,H,W] x", "y = MaxPool<kernel_shape = [1000, 1000]>(x)")
SMALL, LARGE = {"x": normal(1, 1, 1002, 1003)}, {"x": np.zeros((1, 1, 3000, 3000), np.float32)}


@contextmanager
def signals_in_native_code(handler):
    """By the clock of the process's work, since a test runner may use that of the wall."""

    def handle(number, frame):
        if frame.f_code.co_qualname == "Team.call":
            handler()

    before = signal.signal(signal.SIGVTALRM, handle)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05, 0.05)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_kernel_goes_on_after_a_handler_and_ends_with_its_exception(threads):
    def handler():
        # A handler may even use the model. After the end of a kernel, Python would call it only once.
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        results.append(model.run(SMALL)["y"])
        if len(results) == 2:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05, 0.05)

    model, results = nw.compile(SOURCE, "native", threads), []
    with pytest.raises(KeyboardInterrupt), signals_in_native_code(handler):
        model.run(LARGE)
    expected = np.lib.stride_tricks.sliding_window_view(SMALL["x"], (1000, 1000), (2, 3)).max((4, 5))
    for y in (*results, model.run(SMALL)["y"]):
        assert_same_bits(y, expected)
