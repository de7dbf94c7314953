"""Which opset to write, and how a node that is written as it came gets there from an older one."""

from collections.abc import Callable, MutableSequence, Sequence
from typing import Any

import numpy as np
import onnx

from netwright.frontends.onnx.functions import domain_of, schema_of, subgraphs
from netwright.frontends.onnx.importer import NEWEST_OPSET
from netwright.ir.op import require
from netwright.runtime.arrays import F32, I64, Array
from netwright.runtime.errors import NetwrightError

OLDEST_OPSET = 13
DEFAULT_OPSET = 18
"""For a graph that did not come from ONNX."""


def target_opset(source: int, wanted: int | None) -> int:
    require(source <= NEWEST_OPSET, f"opset {source} is not supported; the newest is {NEWEST_OPSET}")
    if wanted is None:
        return max(source, OLDEST_OPSET) if source else DEFAULT_OPSET
    is_known = isinstance(wanted, int) and OLDEST_OPSET <= wanted <= NEWEST_OPSET
    require(is_known, f"the opset must lie between {OLDEST_OPSET} and {NEWEST_OPSET}, but is {wanted!r}")
    require(wanted >= source, f"the model has opset {source}, which cannot be lowered to {wanted}")
    return wanted


class CannotRaise(NetwrightError):
    """The node would mean something else in the newer opset."""


class Raising:
    """A node on its way to a newer opset. Attributes that have become inputs gather in `constants`, by position."""

    def __init__(self, node: onnx.NodeProto, rank: int | None) -> None:
        self.node, self.rank = node, rank
        self.constants: dict[int, Array] = {}
        self.moved: dict[int, int] = {}
        """The new position of each input that has changed places."""

    def get(self, name: str, default: Any = None) -> Any:
        found = [onnx.helper.get_attribute_value(each) for each in self.node.attribute if each.name == name]
        return found[0] if found else default

    def pop(self, name: str, default: Any = None) -> Any:
        value = self.get(name, default)
        for attribute in [each for each in self.node.attribute if each.name == name]:
            self.node.attribute.remove(attribute)
        return value

    def set(self, **attributes: Any) -> None:
        for name, value in attributes.items():
            self.pop(name)
            self.node.attribute.append(onnx.helper.make_attribute(name, value))

    def to_input(self, name: str, position: int, dtype: Any = I64, default: Any = None) -> None:
        if (value := self.pop(name, default)) is not None:
            self.constants[position] = np.asarray(value, dtype)


def _resize_has_modes(r: Raising) -> bool:
    """Upsample, and Resize of opset 10, take the pixel below; but ONNX Runtime takes the one above as it shrinks."""
    is_nearest = r.get("mode", b"nearest") == b"nearest"
    enlarges, r.node.op_type = r.node.op_type == "Upsample", "Resize"
    r.set(coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    r.to_input("scales", 2, F32)
    r.moved[1] = 2
    return enlarges or not is_nearest


def _split_counts_outputs(r: Raising) -> bool:
    if not any(r.node.input[1:]) and 1 not in r.constants:
        r.set(num_outputs=len(r.node.output))
    return True


def _grid_sample_renames_modes(r: Raising) -> bool:
    r.set(mode=r.get("mode", b"linear").removeprefix(b"bi"))
    return True


def _softmax_has_one_axis(r: Raising) -> bool:
    axis = r.get("axis", 1)
    r.set(axis=axis)
    return bool(axis == -1 or axis + 1 == r.rank)


def _moves(*moves: tuple[Any, ...]) -> Callable[[Raising], bool]:
    def change(r: Raising) -> bool:
        for move in moves:
            r.to_input(*move)
        return True

    return change


def _renamed_scatter(r: Raising) -> bool:
    r.node.op_type = "ScatterElements"
    return True


def _roi_align_shifts(r: Raising) -> bool:
    r.set(coordinate_transformation_mode="output_half_pixel")
    return True


def _top_k_takes_k(r: Raising) -> bool:
    r.constants[1] = np.array([r.pop("k")], I64)
    return True


_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod SumSquare"
_CHANGES: dict[tuple[str, int], Callable[[Raising], bool]] = {
    (op_type, version): change
    for op_types, version, change in [
        ("Slice", 10, _moves(("starts", 1), ("ends", 2), ("axes", 3))),
        ("TopK", 10, _top_k_takes_k),
        ("Upsample Resize", 11, _resize_has_modes),
        ("Scatter", 11, _renamed_scatter),
        ("Pad", 11, lambda r: not r.pop("value", 0) and _moves(("pads", 1))(r)),
        ("Softmax LogSoftmax Hardmax", 13, _softmax_has_one_axis),
        ("Squeeze Unsqueeze ReduceSum", 13, _moves(("axes", 1))),
        ("Split", 13, _moves(("split", 1))),
        ("RoiAlign", 16, _roi_align_shifts),
        (" ".join(f"Reduce{name}" for name in _REDUCTIONS.split()), 18, _moves(("axes", 1))),
        ("Split", 18, _split_counts_outputs),
        ("DFT", 20, _moves(("axis", 2, I64, 1))),
        ("GridSample", 20, _grid_sample_renames_modes),
        ("BatchNormalization", 14, lambda r: not any(r.node.output[1:])),
        ("Dropout", 10, lambda r: not any(r.node.output[1:])),
        ("Scan", 9, lambda r: False),
        ("OneHot", 11, lambda r: False),
        ("GroupNormalization", 21, lambda r: False),
    ]
    for op_type in op_types.split()
}
"""The versions in which an op changed by more than new types, inputs and attributes. False if a node cannot follow."""


def raise_node(node: onnx.NodeProto, source: int, target: int, rank: int | None = None) -> Raising:
    """Change `node` and its subgraphs in place, apart from its inputs. `rank` is that of the first, if it is known."""
    require(source >= 0, f"there is no opset {source}")
    raising = Raising(node, rank)
    for graph in subgraphs(node):
        raise_nodes(graph.node, source, target)
    if domain_of(node) or source == target:
        return raising
    refusal = CannotRaise(f"{node.op_type} has changed between opsets {source} and {target}, and cannot be converted")
    for version in range(source + 1, target + 1):
        if (change := _CHANGES.get((node.op_type, version))) and not change(raising):
            raise refusal
    schema = schema_of(node, target)
    if schema is None or schema.deprecated or any(each.name not in schema.attributes for each in node.attribute):
        raise refusal
    return raising


def raised_inputs(raising: Raising, inputs: Sequence[Any], constant: Callable[[Array], Any], absent: Any) -> list[Any]:
    placed = {raising.moved.get(index, index): input for index, input in enumerate(inputs)}
    placed |= {index: constant(array) for index, array in raising.constants.items()}
    return [placed.get(index, absent) for index in range(max(placed, default=-1) + 1)]


def raise_nodes(nodes: MutableSequence[onnx.NodeProto], source: int, target: int) -> None:
    """The nodes of a subgraph or function."""
    constants: list[onnx.NodeProto] = []
    for node in nodes:

        def constant(array: Array, node: onnx.NodeProto = node) -> str:
            name = f"{next(filter(None, node.output), '')}/constant{len(constants)}"
            constants.append(onnx.helper.make_node("Constant", [], [name], value=onnx.numpy_helper.from_array(array)))
            return name

        node.input[:] = raised_inputs(raise_node(node, source, target), node.input, constant, "")
    for new in constants:
        nodes.insert(0, new)
