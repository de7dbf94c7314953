"""The functions that `import netwright as nw` gives."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.compiler.factory import ModelFactory
from netwright.compiler.model import CompiledModel
from netwright.compiler.plugins import entry_point
from netwright.compiler.specialization import with_fixed_inputs
from netwright.dialects.kept import has_kept_nodes, is_for_export
from netwright.dialects.nn.opaque import is_left_to_the_run
from netwright.formats.loading import (
    as_module,
    forget_names_of_fixed_sizes,
    format_of,
    frozen,
    raised_copy,
    read_file,
    with_functions,
    with_standard_ops,
)
from netwright.ir.equality import first_difference
from netwright.ir.verify import verify
from netwright.rewrite import pass_manager
from netwright.rewrite.partial_pipeline import without
from netwright.rewrite.pass_manager import run_quickly
from netwright.support.errors import NetwrightError
from netwright.text.printer import module_text, save_module
from netwright.transforms import parse_pipeline
from netwright.transforms.optimize import Optimize
from netwright.transforms.split.expand_kept_nodes import ExpandKeptNodes

if TYPE_CHECKING:
    from onnx import ModelProto

    from netwright.formats.onnx.importer.model import OnnxModel

__all__ = ["difference", "equal", "load", "optimize", "run_passes", "save", "to_text"]

Source: TypeAlias = "str | os.PathLike[str] | ModelProto | OnnxModel | ModuleOp"


def _read(source: Source, freeze_initializers: bool = False) -> "ModuleOp | OnnxModel":
    if isinstance(source, str | os.PathLike):
        source = read_file(Path(source))
    elif isinstance(source, ModuleOp):
        source = raised_copy(source)
    else:
        from netwright.formats.onnx.importer.model import OnnxModel

        source = source if isinstance(source, OnnxModel) else OnnxModel(source)
    return frozen(source) if freeze_initializers else source


@entry_point
def load(
    source: Source, *, freeze_initializers: bool = False, keep_nodes: bool = True, keep_functions: bool = False
) -> ModuleOp:
    """The verified module of a path (.onnx, .onnxtxt, .mlir) or an `onnx.ModelProto`. A module is returned as it is.

    An ONNX initializer that is also an input is that input's default, unless `freeze_initializers`.
    An ONNX node that imports as several ops is wrapped in a `kept.node`, so that `save` can write it back unchanged.
    With `keep_nodes=False`, or after the pass `expand-kept-nodes`, passes see those ops.
    An ONNX model's own functions are inlined, unless `keep_functions`.
    """
    model = _read(source, freeze_initializers)
    module = as_module(with_functions(model) if keep_functions else model, keep_nodes)
    verify(module)
    return module


@entry_point
def optimize(
    module: Source,
    *,
    inference: bool = False,
    dims: Mapping[str, int] | None = None,
    skip: Iterable[str] = (),
    keep_nodes: bool = True,
    standard_ops: bool = False,
) -> ModuleOp:
    """A new module, after the pipeline `optimize`. The argument is unchanged.

    `inference` removes asserts. `dims` fixes named sizes. `skip` names passes to leave out.
    Unless `keep_nodes=False`, an ONNX model's nodes are preserved as in `load`, and `fuse-epilogues` does not run.
    With `standard_ops`, the nodes that ONNX does not define, such as those of `com.microsoft`, are not preserved.
    """
    source = with_fixed_inputs(_read(module), None, dims, {}) if dims else module
    source = with_standard_ops(_read(source)) if standard_ops else source
    optimized = load(source, keep_nodes=keep_nodes)
    optimized = optimized.clone() if optimized is module else optimized
    skipped = [skip] if isinstance(skip, str) else list(skip)
    if keep_nodes and is_for_export(optimized):
        # Export would only take epilogues apart again, without their names.
        skipped.append("fuse-epilogues")
    expansion = [] if keep_nodes else [ExpandKeptNodes()]
    run_quickly(optimized, without([*expansion, Optimize(inference)], skipped))
    if dims:
        forget_names_of_fixed_sizes(optimized, dims)
    return optimized


@entry_point
def run_passes(source: Source, passes: str | Iterable[ModulePass]) -> ModuleOp:
    """A new module, after a pipeline such as "fuse-fc,dce", verified after each pass. The argument is unchanged."""
    steps = parse_pipeline(passes) if isinstance(passes, str) else passes
    module = load(source, keep_nodes=False)
    pass_manager.run_passes(module := module.clone() if module is source else module, steps)
    return module


@entry_point
def to_text(source: Source) -> str:
    """The IR, as `netwright-opt` prints it."""
    return module_text(load(source, keep_nodes=False))


@entry_point
def save(module: Source, path: str | os.PathLike[str], opset: int | None = None) -> None:
    """Write a .onnx or .onnxtxt file, or a .mlir file with the weights beside it in a .safetensors file.

    An ONNX file keeps the model's opset, but gets at least 13. `opset` raises it.
    """
    if not isinstance(path, str | os.PathLike):
        raise NetwrightError(f"expected the path to write, not {type(path).__name__}")
    path = Path(path)
    if format_of(path) == "mlir":
        if opset is not None:
            raise NetwrightError("only an ONNX file has an opset", str(path))
        return save_module(load(module), path)
    from netwright.formats.onnx.exporter import export, write_onnx

    write_onnx(export(load(module), opset), path)


def build_model(
    source: Source,
    builder: ModelFactory,
    freeze_initializers: bool,
    dims: Mapping[str, int],
    constants: Mapping[str, ArrayLike],
) -> CompiledModel:
    """What `nw.compile` does with all but a folder."""
    model = _read(source, freeze_initializers)
    if dims or constants:
        model = with_fixed_inputs(model, builder.entry, dims, constants)
    if isinstance(model, ModuleOp) and not is_left_to_the_run(model):
        return builder.build(model)
    from netwright.compiler.staged_model import imported_or_staged

    imported = imported_or_staged(model, builder)
    del model  # It would hold on to the weights that get packed.
    return builder.build(imported) if isinstance(imported, ModuleOp) else imported


@entry_point
def difference(a: Source, b: Source) -> str | None:
    """The first difference between two modules as graphs, or None if they are equal."""
    sources = _read(a), _read(b)
    # Not every kept node can be expanded, so an ONNX model is imported as the other side was.
    keep_nodes = any(isinstance(source, ModuleOp) and has_kept_nodes(source) for source in sources)
    modules = [load(source, keep_nodes=keep_nodes) for source in sources]
    if keep_nodes:
        modules = [module.clone() for module in modules]
        for module in modules:
            run_quickly(module, [ExpandKeptNodes()])
    return first_difference(*modules)


def equal(a: Source, b: Source) -> bool:
    """Whether two modules are the same graphs, whatever their op order and value names."""
    return difference(a, b) is None
