"""The `onnx.backend.base` API: `prepare(model, backend="numpy").run(inputs)`."""

from netwright.api.onnx_backend import (
    Backend,
    PreparedModel,
    is_compatible,
    prepare,
    run_model,
    run_node,
    supports_device,
)

__all__ = ["Backend", "PreparedModel", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]
