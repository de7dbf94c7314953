"""Nothing outlives a model. bench/leaks.py looks at the whole process, over many more runs."""

import gc
import weakref

import pytest
from llvmlite.binding import ffi
from xdsl.ir import Operation

import netwright as nw
from bench import graphs
from tests.helpers import normal


def live_ops():
    gc.collect()
    return sum(Operation in type(each).__mro__ for each in gc.get_objects())


@pytest.mark.parametrize("backend", ["reference", "numpy", "native"])
def test_a_dropped_model_leaves_no_op_and_no_weight(backend):
    before, model = live_ops(), nw.compile(graphs.chain(1), backend)
    model.run({"x": normal(3, graphs.WIDTH)})
    parts = [weakref.ref(part) for part in (model, *(x.numpy() for x in model.scope.local.values()))]
    del model
    assert live_ops() <= before
    assert not any(part() is not None for part in parts)


def test_llvm_frees_each_of_its_pass_managers(monkeypatch):
    nw.compile(graphs.chain(1), "native")
    freed, free = [], ffi.lib.LLVMPY_DisposeNewModulePassManger
    monkeypatch.setitem(ffi.lib._fntab, "LLVMPY_DisposeNewModulePassManger", lambda x: freed.append(free(x)))
    nw.compile(graphs.chain(1), "native")
    gc.collect()
    assert len(freed) == 1
