"""ONNX Runtime with its optimiser off: the source of the right values."""

import onnx
import onnxruntime

from netwright.testing import assert_close


def session(model, reuse_buffers=True):
    """`model` is a path or a ModelProto.

    ONNX Runtime reuses a buffer for a value whose sizes have the same names, and fails if they then differ.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse = reuse_buffers
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options)


def assert_agrees(compiled, oracle, inputs, tolerance=None):
    actual = compiled.run(inputs)
    assert list(actual) == [output.name for output in oracle.get_outputs()]
    for (name, got), wanted in zip(actual.items(), oracle.run(None, inputs)):
        assert_same(got, wanted, name, tolerance)


def assert_same(got, wanted, name="the result", tolerance=None):
    """For tensors, sequences and optionals."""
    assert isinstance(got, type(wanted)), name
    if isinstance(wanted, list):
        for pair in zip(got, wanted, strict=True):
            assert_close(*pair, name, tolerance)
    elif wanted is not None:
        assert_close(got, wanted, name, tolerance)
