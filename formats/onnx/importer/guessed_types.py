"""Types for the results of unknown ops where the model states none, so that a check can run the nodes after them.

No pass builds on a guess. A wrong one only makes those nodes refuse it.
"""

from dataclasses import dataclass

import onnx


@dataclass(frozen=True)
class Guess:
    """What is not given here is as in the op's first operand."""

    free_axes: int | None = 0
    """How many of the last axes have sizes of their own. None for all."""
    rank: int | None = None
    element: int | None = None

    def complete(self, stated: onnx.TypeProto.Tensor, first: onnx.TypeProto.Tensor) -> None:
        stated.elem_type = stated.elem_type or self.element or first.elem_type or onnx.TensorProto.FLOAT
        if not stated.HasField("shape"):
            rank = len(first.shape.dim) if self.rank is None else self.rank
            kept = first.shape.dim[: max(rank - self.free_axes, 0)] if self.free_axes is not None else []
            stated.shape.SetInParent()
            stated.shape.dim.extend([*kept, *[onnx.TensorShapeProto.Dimension()] * (rank - len(kept))])


GUESSES = [
    Guess(),
    Guess(free_axes=1),
    Guess(free_axes=None),
    *(
        Guess(None, rank, element)
        for element in (onnx.TensorProto.FLOAT, onnx.TensorProto.INT64)
        for rank in (3, 2, 4, 1)
    ),
]
