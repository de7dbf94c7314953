"""ONNX's own node tests, judged with the suite's own tolerances.

`python -m tests.node_suite.suite [REGEX] [--backend B]` prints what does not pass, and why.
"""

import argparse
import re
import warnings
from collections import Counter
from functools import cache

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.runner import Runner

import netwright as nw
import netwright.onnx_backend
from netwright.formats.onnx.nodes import all_nodes

_RANDOM_OPS = {"Bernoulli", "RandomUniformLike", "RandomNormalLike", "RandomUniform", "RandomNormal", "Multinomial"}


@cache
def cases():
    """By name. Tests of random ops have no right value, and are left out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = collect_testcases()
    return {c.name: c for c in found if not any(node.op_type in _RANDOM_OPS for node in all_nodes(c.model.graph.node))}


def _traits(model):
    """Each op with its operands, their types and ranks, and the strings and signs of its attributes."""
    tensors = {x.name: x.type.tensor_type for x in model.graph.input}
    for node in all_nodes(model.graph.node):
        op = node.op_type, model.opset_import[0].version
        yield op, tuple(map(bool, node.input)), tuple(map(bool, node.output))
        for index, name in enumerate(node.input):
            if name in tensors:
                yield op, index, tensors[name].elem_type, len(tensors[name].shape.dim)
        for attribute in node.attribute:
            yield op, attribute.name, attribute.s, np.sign(attribute.i)


def without_repeats(names):
    """The tests that have a trait which those before them lack. Those that spell out a function op come last."""
    chosen, seen = [], set()
    for name in sorted(names, key=lambda name: ("expanded" in name, name)):
        if new := set(_traits(cases()[name].model)) - seen:
            chosen.append(name)
            seen |= new
    return chosen


def _arrays(values):
    return [onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value for value in values]


def run(case, backend="numpy"):
    """Raises NetwrightError for a refusal, and AssertionError for a wrong value."""
    model = netwright.onnx_backend.prepare(case.model, backend=backend)
    for inputs, expected in case.data_sets:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            outputs = model.run(_arrays(inputs))
        with np.errstate(all="ignore"):
            for got, wanted in zip(outputs, _arrays(expected), strict=True):
                assert isinstance(got, list) == isinstance(wanted, list)
                got, wanted = (got, wanted) if isinstance(got, list) else ([got], [np.asarray(wanted)])
                Runner.assert_similar_outputs(wanted, got, case.rtol, case.atol)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--backend", default="numpy")
    args = parser.parse_args()
    tally = Counter()
    for name in filter(re.compile(args.pattern).search, cases()):
        try:
            run(cases()[name], args.backend)
            tally["passed"] += 1
        except Exception as error:
            verdicts = {nw.NetwrightError: "refused", AssertionError: "WRONG"}
            verdict = next((word for kind, word in verdicts.items() if isinstance(error, kind)), "CRASHED")
            tally[verdict] += 1
            print(verdict, name, f"{type(error).__name__}:", " ".join(str(error).split())[:250], flush=True)
    print(dict(tally))


if __name__ == "__main__":
    main()
