"""A graph with its inputs, and the .onnxtxt file that holds both."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnx

_RUN = "# run: "


@dataclass(frozen=True, eq=False)
class Case:
    model: onnx.ModelProto
    samples: list
    """The inputs of each run."""
    export_opset: int | None = None
    keep_nodes: bool = False
    """Whether the graph is optimised for export as `netwright optimize` does it."""
    kinds: frozenset = frozenset()
    """What the graph tries, for the summary."""
    origin: str = ""

    @cached_property
    def digest(self):
        return hashlib.sha256(self.model.SerializeToString()).hexdigest()[:12]

    @property
    def node_count(self):
        return _node_count(self.model.graph)

    def text(self, heading):
        """An .onnxtxt file, with the inputs in comments."""
        options = {"export_opset": self.export_opset, "keep_nodes": self.keep_nodes}
        runs = (options | {"inputs": sample} for sample in self.samples)
        comments = [f"# {line}" for line in f"{heading}\n{self.origin}".strip().splitlines()]
        return "\n".join(
            [
                *comments,
                onnx.printer.to_text(self.model),
                *(_RUN + json.dumps(run, default=_written) for run in runs),
                "",
            ]
        )

    @staticmethod
    def parse(text):
        model = onnx.parser.parse_model(text)
        runs = [
            json.loads(line.removeprefix(_RUN), object_hook=_read)
            for line in text.splitlines()
            if line.startswith(_RUN)
        ]
        if not runs:
            raise ValueError(f"the file has no inputs: no line starts with {_RUN!r}")
        return Case(model, [run["inputs"] for run in runs], runs[0]["export_opset"], runs[0]["keep_nodes"])


def _written(array):
    return {"type": array.dtype.name, "shape": array.shape, "elements": array.ravel().tolist()}


def _read(fields):
    return np.array(fields["elements"], fields["type"]).reshape(fields["shape"]) if "elements" in fields else fields


def tensor_type(type):
    """That inside any sequence or optional."""
    inner = getattr(type, type.WhichOneof("value"))
    return inner if type.HasField("tensor_type") else tensor_type(inner.elem_type)


def _node_count(graph):
    return sum(1 + sum(_node_count(attribute.g) for attribute in node.attribute) for node in graph.node)
