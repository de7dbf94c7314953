"""Calls of library kernels."""

from pathlib import Path

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr
from xdsl.dialects.func import CallOp

from netwright.codegen.python import helpers
from netwright.codegen.python.embedding import python_literal
from netwright.codegen.python.writer import PythonWriter, dtype_of_value, dtype_text
from netwright.ir.functions import ALLOCATES, CPU, KERNEL, KEYWORDS, OPERAND_TYPES
from netwright.ir.keywords import read_keywords
from netwright.ir.locations import where
from netwright.ir.types import container_of, dtype_named
from netwright.loops.nests import shape_of
from netwright.runtime.arrays import DType
from netwright.runtime.kernels import LIBRARY
from netwright.runtime.kernels.indexing import lengthen
from netwright.support.errors import NetwrightError
from netwright.support.registry import is_ours, plugin_hint


def _kernel_arguments(writer: PythonWriter, op: CallOp) -> list[str]:
    texts = [writer[operand] for operand in op.operands]
    for index, (operand, dtype) in enumerate(zip(op.operands, _kernel_dtypes(op))):
        if dtype != dtype_of_value(operand):
            texts[index] += f".view({dtype_text(dtype)})"
    keywords = op.attributes.get(KEYWORDS)
    return [*texts, f"**{python_literal(read_keywords(keywords))}"] if isinstance(keywords, DictionaryAttr) else texts


def _kernel_dtypes(op: CallOp) -> list[DType]:
    """As the kernel sees its operands, and then its results."""
    names = op.attributes.get(OPERAND_TYPES)
    if isinstance(names, ArrayAttr):
        return [dtype_named(name.data) for name in names]
    return [dtype_of_value(value) for value in (*op.operands, *op.results)]


def emit_call(writer: PythonWriter, op: CallOp) -> None:
    if name := writer.callees.get(op.callee.string_value()):
        memory = "allocator" if writer.returned.isdisjoint(op.results) else "output_allocator"
        depth = "depth + 1" if writer.is_in_callee else "1"
        call = f"{name}({', '.join([*(writer[operand] for operand in op.operands), 'allocator', memory, depth])})"
        return writer.line(f"[{', '.join(writer.variables(op.results))}] = {call}" if op.results else call)
    callee = writer.functions.get(op.callee.string_value())
    if callee and CPU in callee.attributes:
        arguments = [repr(callee.sym_name.data), repr(where(op)), *(writer[operand] for operand in op.operands)]
        return writer.line(f"native({', '.join(arguments)})")
    tag = callee.attributes.get(KERNEL) if callee else None
    kernel = tag.data if isinstance(tag, StringAttr) else None
    if kernel is None:
        raise NetwrightError(f"{op.callee} has no body, and is no library kernel")
    if kernel not in LIBRARY:
        raise NetwrightError(f"unknown library kernel {kernel!r}; {plugin_hint()}")
    if LIBRARY[kernel] is lengthen and not writer.is_guarded:
        writer.lengthened[op.results[0]] = op.operands[0]
        call = f"{writer.helper(lengthen)}({', '.join(_kernel_arguments(writer, op))}, allocator=output_allocator)"
        return writer.define(op.results[0], call)
    is_trusted = is_ours(LIBRARY[kernel].__module__)
    check = [] if is_trusted or ALLOCATES in op.attributes else [writer.helper(helpers.fill)]
    code = LIBRARY[kernel].__code__
    origin = [] if is_trusted else [repr(f"{kernel} ({Path(code.co_filename).name}:{code.co_firstlineno})")]
    arguments = [repr(where(op)), *origin, *check, writer.helper(LIBRARY[kernel]), *_kernel_arguments(writer, op)]
    call = f"{writer.helper(helpers.call_kernel if is_trusted else helpers.call_plugin)}({', '.join(arguments)})"
    if not op.results:
        return writer.line(call)
    if container_of(op.results[0].type):
        return writer.define(op.results[0], call)
    results = list(zip(op.results, _kernel_dtypes(op)[len(op.operands) :], strict=True))
    types = (f"({dtype_text(dtype)}, {tuple(n if n >= 0 else None for n in shape_of(y))})" for y, dtype in results)
    checked = f"{writer.helper(helpers.kernel_results)}({call}, {where(op)!r}, {', '.join(types)})"
    if not is_trusted:
        # It may return an operand, or an array that it keeps, and later nests write over their inputs.
        checked = f"map(np.copy, {checked})"
    writer.line(f"[{', '.join(writer.variables(op.results))}] = {checked}")
    for result, dtype in results:
        if dtype != dtype_of_value(result):
            writer.line(f"{writer[result]} = {writer[result]}.view({dtype_text(dtype_of_value(result))})")
