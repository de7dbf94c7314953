"""The `__init__.py` of a compiled folder: `run`, and as much of the runtime as this model needs."""

import re
from typing import Any

from netwright.codegen.python.embedding import GeneratedModule
from netwright.runtime.allocators import ArenaCache, HeapAllocator
from netwright.runtime.arrays import Container, is_numpy_type, numpy_dtype
from netwright.runtime.folder import CODE, GRAPH, MANIFEST, Folder
from netwright.runtime.input_checks import bind_inputs, take_any, take_tensor
from netwright.runtime.program import call_main, guard_errors
from netwright.runtime.signature import Input
from netwright.runtime.standalone import load_code, load_native, load_weights
from netwright.runtime.weights import verify_parities
from netwright.runtime.workers import use_threads
from netwright.support.errors import memory_errors
from netwright.support.locks import ForkGate

_USES_ARENA = re.compile(r"\ballocator\.allocate\(")
_MAY_CALL_BLAS = re.compile(r"matmul|dot\(|linalg| @ |\bplugin\d+_")

_DOCSTRING = "A model compiled by Netwright. Import this folder, and call `run`. Netwright need not be installed."
_PACKAGE = '''\
_folder = pathlib.Path(__file__).absolute().parent
{loading}
context = SimpleNamespace(host={host}(), device={device}())
signature = SimpleNamespace(outputs={signature.outputs!r}, size_names={signature.size_names!r})
signature.inputs = (
{inputs})


{verify}


def run(inputs):
    """From a dict of arrays by name to a dict of new arrays by name. Threads may call it at once."""
    {steps}
    return dict(zip(signature.outputs, outputs, strict=True))'''
_VERIFY = '''\
@functools.cache
def verify():
    """Raise an error if the weights are not as they were saved. The first run does so too."""
    {verify_parities}(_tensors, _manifest["tensors"], _folder / "weights.safetensors")'''
_NOTHING_TO_VERIFY = '''\
def verify():
    """This model has no weights."""'''


def package_text(model: Folder, manifest: dict[str, Any]) -> str:
    module, signature, has_tensors = GeneratedModule(), model.signature, bool(manifest["tensors"])
    embed, has_containers = module.embed, any(input.container for input in signature.inputs)
    module.imports |= {"import pathlib", "from types import SimpleNamespace"}

    def input_text(input: Input, entry: dict[str, Any]) -> str:
        fields = [
            f"name={input.name!r}",
            f"dtype={'np.dtype' if is_numpy_type(input.dtype) else embed(numpy_dtype)}({input.dtype.name!r})",
            f"shape={input.shape!r}, sizes={input.sizes!r}",
            f"default=_tensors[{entry['default']!r}]" if entry["default"] else "default=None",
            *([f"container={embed(Container)}({input.container.value})"] if has_containers else []),
        ]
        return f"    SimpleNamespace({', '.join(fields)}),\n"

    files = [MANIFEST, *([GRAPH] if GRAPH in manifest["files"] else []), CODE]
    loading = [f"_code = {embed(load_code)}(_folder, {files!r}, {manifest['id']!r})"]
    if "native" in manifest:
        loading.append(f"_code['native'] = {embed(load_native)}(_folder, {manifest['native']!r})")
    if "in_parts" in model.program.names:
        loading.append(f"{embed(use_threads)}(_code)")
    if has_tensors:
        module.imports.add("import functools")
        loading.append(f"_manifest, _tensors, _weights = {embed(load_weights)}(_folder, {manifest['checksum']!r})")
    scopes = [f"{embed(memory_errors)}()"]
    if _MAY_CALL_BLAS.search(model.program.text):
        loading.append(f"_fork_gate = {embed(ForkGate)}()  # A fork would hang on the threads of BLAS.")
        scopes.append("_fork_gate")
    take = embed(take_any if has_containers else take_tensor)
    steps = [*["verify()"] * has_tensors, f"with {', '.join(scopes)}:"]
    steps.append(f"    arrays, sizes = {embed(bind_inputs)}(signature.inputs, inputs, {take})")
    call = f"    outputs = {embed(call_main)}(_code, arrays, {'_weights' if has_tensors else '()'}, context)"
    steps += [f"    with {embed(guard_errors)}(_code, sizes):", f"    {call}"] if model.program.has_guards else [call]
    heap = "_code['HeapAllocator']" if "HeapAllocator" in model.program.names else embed(HeapAllocator)
    code = _PACKAGE.format(
        loading="\n".join(loading),
        host=heap,
        device=embed(ArenaCache) if _USES_ARENA.search(model.program.text) else heap,
        signature=signature,
        inputs="".join(map(input_text, signature.inputs, manifest["inputs"])),
        verify=_VERIFY.format(verify_parities=embed(verify_parities)) if has_tensors else _NOTHING_TO_VERIFY,
        steps="\n    ".join(steps),
    )
    return module.text(_DOCSTRING, code)
