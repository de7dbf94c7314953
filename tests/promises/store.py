"""`python -m tests.promises.store NAME` saves models into the new folder tests/fixtures/NAME, with their results.

Run it for each new version of the format, and with `--new-ops` for those. The files hold every op and every level.
"""

import math
import sys
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp, StringAttr

import netwright as nw
from netwright.checking import Baseline, NothingCompared
from netwright.ir.calls import calls_in
from netwright.ir.functions import defined_functions
from netwright.ir.levels import needs_lowering

ROOT = Path(__file__).parents[2]
LIT = ROOT / "tests/lit"


def names_in(op):
    return {each.name for each in op.walk()}


def elements_taken(function):
    return sum(math.prod(max(size, 3) for size in type.get_shape()) for type in function.function_type.inputs)


def every_op(known=()):
    """The small functions of lit files that bring an op which those before them lack. Those that are run come first."""
    places = ("lowering/*", "transforms/lower/convert_nn_to_linalg", "transforms/split/*", "dialects/**/*")
    files = [file for place in places for file in sorted(LIT.glob(f"{place}.mlir"))]
    files = [file for file in files if "expected-error" not in file.read_text()]
    functions = [(file, function) for file in files for function in defined_functions(nw.load(file))]
    chosen, seen = [], set(known)
    for file, function in functions:
        stands_alone = needs_lowering(function) and not any(calls_in(function))
        if stands_alone and names_in(function) - seen and elements_taken(function) < 2000:
            seen |= names_in(function)
            chosen.append(function.clone())
            chosen[-1].sym_name = StringAttr(f"{file.stem}_{function.sym_name.data}")
    return ModuleOp(chosen)


def results(module):
    """Of the functions that are sure to give the same again, and whose arrays NumPy can store."""
    arrays = {}
    for function in defined_functions(module):
        name = function.sym_name.data
        try:
            sample = Baseline(module, entry=name, sizes=[3]).samples[0]
        except NothingCompared:
            continue
        outputs = dict(enumerate(sample.expected.outputs))
        own = {f"{name}/in/{key}": x for key, x in sample.inputs.items()}
        own |= {f"{name}/out/{index}": y for index, y in outputs.items()}
        if "nn.random" not in names_in(function) and all(array.dtype.isbuiltin == 1 for array in own.values()):
            arrays |= own
    return arrays


def store(folder, only_new_ops):
    earlier = folder.parent.glob("mlir_format_*/ops.mlir") if only_new_ops else ()
    known = {name for file in earlier for name in names_in(nw.load(file))}
    folder.mkdir()
    ops, network = every_op(known), nw.load(ROOT / "examples/classifier.onnxtxt")
    runnable = ModuleOp([each.clone() for each in defined_functions(ops) if "nn.opaque" not in names_in(each)])
    files = {
        "ops": ops,
        "ops.lowered": nw.run_passes(runnable, "convert-nn-to-linalg"),
        "network": network,
        "network.lowered": nw.run_passes(network, "expand-kept-nodes,optimize,lower"),
        "network.native": nw.run_passes(network, "expand-kept-nodes,optimize,lower{cpu=avx2}"),
    }
    files = {name: module for name, module in files.items() if name.startswith("ops") or not only_new_ops}
    for name, module in files.items():
        nw.save(module, folder / f"{name}.mlir")
    for name in files.keys() & {"ops", "network"}:
        np.savez_compressed(folder / f"{name}.npz", **results(files[name]))


if __name__ == "__main__":
    store(ROOT / "tests/fixtures" / sys.argv[1], "--new-ops" in sys.argv)
