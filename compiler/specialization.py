"""Fixing named sizes and the values of inputs before a model is compiled."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from netwright.ir.functions import entry_function, signature_of
from netwright.ir.levels import needs_lowering
from netwright.ir.specialize import specialize
from netwright.ir.verify import verify
from netwright.runtime.signature import Signature, declared_name
from netwright.support.errors import NetwrightError, unknown_name
from netwright.transforms.convert_linalg_to_nn import raise_linalg

if TYPE_CHECKING:
    from netwright.formats.onnx.importer.model import OnnxModel


def with_fixed_inputs(
    source: "ModuleOp | OnnxModel", entry: str | None, dims: Mapping[str, int], constants: Mapping[str, ArrayLike]
) -> "ModuleOp | OnnxModel":
    """A copy of `source` that takes only these sizes, and no longer takes the inputs that are `constants`."""
    if not isinstance(source, ModuleOp):
        return _with_fixed_onnx_inputs(source, dims, constants)
    if constants:
        raise NetwrightError("only the inputs of an ONNX model can be made constants")
    verify(source)
    raise_linalg(module := source.clone())
    function = entry_function(module, entry)
    if not needs_lowering(function):
        raise NetwrightError("this IR is lowered already, so its sizes can no longer be fixed")
    signature = signature_of(function)
    specialize(function, signature.symbols(_checked(dims, signature)))
    return module


def _checked(dims: Mapping[str, int], signature: Signature) -> dict[str, int]:
    for name, size in dims.items():
        if name not in signature.size_names:
            raise unknown_name("size", name, signature.size_names)
        if not isinstance(size, Integral) or not 0 <= int(size) < 2**63:
            raise NetwrightError(f"the size {name!r} must be a whole number below 2**63, not {size!r}")
    return {name: int(size) for name, size in dims.items()}


def _with_fixed_onnx_inputs(
    source: "OnnxModel", dims: Mapping[str, int], constants: Mapping[str, ArrayLike]
) -> "OnnxModel":
    import onnx

    signature = source.signature()
    inputs, sizes = {input.name: input for input in signature.inputs}, _checked(dims, signature)
    for name in constants.keys() - inputs.keys():
        raise unknown_name("input", name, inputs)
    arrays, seen = Signature(tuple(inputs[name] for name in constants), ()).bind(constants)
    for symbol, size in seen.items():
        if sizes.get(name := declared_name(symbol), size) != size:
            raise NetwrightError(f"the size {name!r} is set to {sizes[name]}, but the constants make it {size}")
    proto = onnx.ModelProto()
    proto.CopyFrom(source.proto)
    graph = proto.graph
    for info in graph.input:
        shape = inputs[info.name].shape if info.name in inputs else None
        for dim, named in zip(info.type.tensor_type.shape.dim, shape or ()):
            if isinstance(named, str) and named in sizes:
                dim.dim_value = sizes[named]
    lists: list[Any] = [graph.input, graph.initializer]
    for entries in lists:
        for index in reversed([index for index, entry in enumerate(entries) if entry.name in constants]):
            del entries[index]
    graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in zip(constants, arrays))
    return replace(
        source, proto=proto, weights={name: x for name, x in source.weights.items() if name not in constants}
    )
