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
        runs = (options | {"inputs": {name: x.tolist() for name, x in sample.items()}} for sample in self.samples)
        comments = [f"# {line}" for line in f"{heading}\n{self.origin}".strip().splitlines()]
        return "\n".join([*comments, onnx.printer.to_text(self.model), *(_RUN + json.dumps(run) for run in runs), ""])

    @staticmethod
    def parse(text):
        model = onnx.parser.parse_model(text)
        types = {x.name: onnx.helper.tensor_dtype_to_np_dtype(x.type.tensor_type.elem_type) for x in model.graph.input}
        runs = [json.loads(line.removeprefix(_RUN)) for line in text.splitlines() if line.startswith(_RUN)]
        if not runs:
            raise ValueError(f"the file has no inputs: no line starts with {_RUN!r}")
        samples = [{name: np.array(values, types[name]) for name, values in run["inputs"].items()} for run in runs]
        return Case(model, samples, runs[0]["export_opset"], runs[0].get("keep_nodes", False))


def _node_count(graph):
    return sum(1 + sum(_node_count(attribute.g) for attribute in node.attribute) for node in graph.node)
