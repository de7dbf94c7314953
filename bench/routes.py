"""The ways to run an `.mlir` file. Each takes its path, and gives a function from named inputs to a list of outputs."""

import tempfile
from functools import partial
from pathlib import Path

import netwright as nw


def _compiled(backend, source):
    model = nw.compile(source, backend)
    return lambda inputs: list(model.run(inputs).values())


def _exported(path):
    """In ONNX Runtime, with its optimiser off."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.log_severity_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL, 4
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        nw.save(nw.optimize(path), exported := Path(folder, "model.onnx"))
        return partial(onnxruntime.InferenceSession(exported, options).run, None)


ROUTES = {
    **{backend: partial(_compiled, backend) for backend in ("numpy", "native", "reference")},
    "onnx": _exported,
    "loops": lambda path: _compiled("numpy", nw.run_passes(path, "lower")),
}
