"""ONNX Runtime, to be measured beside Netwright. No result of the product comes from it."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec

from netwright.runtime.arrays import Array


def is_installed() -> bool:
    return find_spec("onnxruntime") is not None


def runner(path: str, threads: int | None, optimize: bool = True) -> Callable[[Mapping[str, Array]], list[Array]]:
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 4
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)
