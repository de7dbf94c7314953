"""Generated code carries a plugin's kernel so that it means what it does in its own module, or refuses it."""

import sys
from textwrap import dedent

import numpy as np
import pytest

import netwright as nw
from netwright.extend import load_plugin
from tests.helpers import onnx_model

HEAD = "import numpy as np\nfrom netwright.extend import *\n"
REGISTER = "\nopaque_kernel('my.{kind}', infer=lambda x: x)({name})\n"
X = np.float32([1, 2, 3])


@pytest.fixture
def load(tmp_path):
    loaded = []

    def load(source, kind="A", name="kernel"):
        (file := tmp_path / f"{kind}.py").write_text(HEAD + dedent(source) + REGISTER.format(kind=kind, name=name))
        loaded.append(load_plugin(file))

    yield load
    for plugin in loaded:
        plugin.unload()


def compiled(nodes="y = my.A(x)", outputs="y", backend="numpy"):
    model = onnx_model("float[3] x", nodes, outputs)
    model.opset_import.add(domain="my", version=1)
    return nw.compile(model, backend)


def result(*arguments):
    return compiled(*arguments).run({"x": X})["y"].tolist()


@pytest.mark.parametrize("name", ["main", "weights", "v1", "view", "call_kernel", "erf"])
def test_a_name_that_generated_code_uses(load, name):
    load(f"def {name}(x): return x + 1", name=name)
    assert result("a = my.A(x) b = Erf(a) c = Round(b) y = Add(a, c)") == [3, 4, 5]


def test_two_plugins_with_the_same_helpers_and_constants(load):
    for kind, step in ("A", 1), ("B", 10):
        load(f"BLOCK = {step}\ndef helper(x): return x + BLOCK\ndef k{kind}(x): return helper(x)", kind, f"k{kind}")
    assert result("a = my.A(x) y = my.B(a)") == [12, 13, 14]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(x): return -x\ng = f\ndef f(x): return x * x\ndef kernel(x): return g(f(x))", [-1, -4, -9]),
        ("ORDER = [2, 1, 0]\ndef kernel(x): return x[ORDER]", [3, 2, 1]),
        ("def kernel(constant: Array):\n    result = constant * 2\n    return result", [2, 4, 6]),
        ("def kernel(x): return x + len('''a\nb''')", [4, 5, 6]),
        ("from functools import cache\n@cache\ndef two(): return 2\ndef kernel(x, by=two()): return x * by", [2, 4, 6]),
        ("def f(n): return n and 1 + g(n - 1)\ndef g(n): return f(n)\ndef kernel(x): return x + f(2)", [3, 4, 5]),
        ("import dataclasses as d\n@d.dataclass\nclass A: b: int\ndef kernel(x): return x + A(1).b", [2, 3, 4]),
        ("class Half:\n    by = 2\ndef kernel(x): return x / Half.by", [0.5, 1, 1.5]),
    ],
)
def test_what_a_kernel_may_read(load, source, expected):
    load(source)
    assert result() == expected


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("TABLE = np.ones(3)\ndef kernel(x): return x * TABLE", "TABLE holds a ndarray"),
        ("import netwright.extend as nx\ndef kernel(x): raise nx.KernelError()", "it reads the module nx"),
        ("def kernel(x): return spec_of(x)", "spec_of, which is part of the compiler"),
        ("f = lambda x: x\ndef kernel(x): return f(x)", "f is not made by `def`"),
        ("def by(n):\n    def f(x): return x * n\n    return f\nf = by(2)\ndef kernel(x): return f(x)", "around it"),
        ("def kernel(x):\n    global last\n    last = x", "it sets the global last"),
    ],
)
def test_what_cannot_be_carried_is_refused(load, source, reason):
    load(source)
    with pytest.raises(nw.NetwrightError, match=f"generated code cannot carry .*{reason}"):
        compiled()


def test_a_helper_from_another_module_of_the_package_is_carried(load, tmp_path, monkeypatch):
    (package := tmp_path / "my_package").mkdir()
    (package / "helpers.py").write_text("STEP = 5\ndef add(x): return x + STEP")
    (package / "kernels.py").write_text("from .helpers import add as f\nSTEP = 2\ndef kernel(x): return f(x) * STEP")
    monkeypatch.syspath_prepend(tmp_path)
    load("from my_package.kernels import kernel")
    monkeypatch.setitem(sys.modules, "my_package.helpers", None)
    assert result() == [12, 14, 16]


def test_a_kernel_refuses_data(load):
    load("def kernel(x): raise KernelError('too cold')")
    with pytest.raises(nw.NetwrightError, match=r"node 'y'.*too cold"):
        result()


def test_a_kernel_may_return_its_operand_or_an_array_that_it_keeps(load):
    load("from functools import cache\n@cache\ndef ones(): return np.ones(3, 'f')\ndef kernel(x): return ones()")
    load("def same(x): return x", "B", "same")
    model = compiled("a = my.A(x) b = my.B(a) c = Add(b, x) y = Mul(c, a)", "y, a")
    for _ in range(2):
        outputs = model.run({"x": X})
        assert outputs["y"].tolist() == [2, 3, 4]
        outputs["a"][:] = 0


def test_a_kernel_that_returns_what_it_should_fill_is_an_error(load):
    source = """
    @library_kernel
    def negated(x, out): return -x
    @lowering(place="host")
    def by_library(b, op: nn.NegOp, x): return b.call(negated, [x], x.spec)
    def kernel(x): ...
    """
    load(source)
    with pytest.raises(nw.NetwrightError, match="the kernel negated must fill the arrays after its inputs"):
        result("y = Neg(x)")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{}['oops']", r"the kernel kernel \(A.py:3\) of a plugin failed: KeyError"),
        ("raise KernelError('x is too short')", r"(?<!KernelError): x is too short"),
    ],
)
def test_a_fault_in_a_kernel_is_blamed_on_its_plugin(load, body, message):
    load(f"def kernel(x): {body}")
    with pytest.raises(nw.NetwrightError, match=message):
        result()
