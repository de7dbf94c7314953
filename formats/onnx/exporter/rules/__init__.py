"""The export rules, by family."""

from netwright.formats.onnx.exporter.rules import (  # noqa: F401 (importing a rule registers it)
    attention,
    control,
    elementwise,
    embedded_nodes,
    indexing,
    library,
    movement,
    normalization,
    products,
    sequences,
    slices,
    windows,
)
