"""The oracle, and which ops it can run, so that the generator asks for no others."""

import functools

import numpy as np
import onnx
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

from tests import oracle


def in_onnx_runtime(model):
    session = oracle.session(model, reuse_buffers=False)
    return lambda inputs: dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs)))


@functools.cache
def _kernels(kind, opset):
    version = onnx.defs.get_schema(kind, opset).since_version
    ranges = ((kernel, *kernel.version_range) for kernel in _standard_kernels() if kernel.op_name == kind)
    # A kernel without a last version serves only its first.
    return [kernel for kernel, first, last in ranges if first == version or first < version <= last < 2**31 - 1]


@functools.cache
def _standard_kernels():
    return [kernel for kernel in get_all_opkernel_def() if not kernel.domain]


def _type_name(dtype):
    return f"tensor({onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))).lower()})"


@functools.cache
def has_kernel(kind, opset, dtype):
    """Whether ONNX allows the op on this type, and ONNX Runtime runs it. That computes f16 in f32 if it must."""
    if not onnx.defs.has(kind, opset):
        return False
    schema = onnx.defs.get_schema(kind, opset)
    operand = schema.inputs[kind == "Where"]
    if _type_name(dtype) not in operand.types:
        return False
    computed = _type_name(np.float32 if dtype == np.float16 else dtype)
    if kernels := _kernels(kind, opset):
        return any(computed in kernel.type_constraints.get(operand.type_str, [computed]) for kernel in kernels)
    return computed == "tensor(float)" and (schema.has_function or schema.has_context_dependent_function)


def loses_kernel(kind, old, new):
    """ONNX Runtime would then refuse the op, or expand it to a function that may overflow."""
    if kind == "Swish":  # It has no kernel, and ONNX Runtime expands it only in opset 24.
        return new > 24
    return bool(_kernels(kind, old)) and not _kernels(kind, new)
