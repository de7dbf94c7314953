"""Code reaches its constants by 32-bit offsets, so they must be close whatever else the process has mapped."""

import pickle
import subprocess
import sys

import pytest

import netwright as nw
from tests.helpers import onnx_model

# It leaves only gaps of one page, 5 GB apart. The addresses are reserved, and take no memory.
PROGRAM = """
import ctypes, mmap, pickle, sys
import numpy as np

data, x = sys.stdin.buffer.read(), np.linspace(-2, 2, 50, dtype=np.float32)
pickle.loads(data)
libc = ctypes.CDLL(None)
libc.mmap.restype, libc.mmap.argtypes = ctypes.c_size_t, [ctypes.c_size_t] * 2 + [ctypes.c_int] * 3 + [ctypes.c_long]

def reserve(size):
    return libc.mmap(0, size, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)

starts = [reserve(5 << 30) for _ in range(8)]
while reserve(mmap.PAGESIZE) > starts[-1]:
    pass
for start in starts:
    libc.munmap(ctypes.c_size_t(start), ctypes.c_size_t(mmap.PAGESIZE))
for model in [pickle.loads(data) for _ in range(3)]:
    np.testing.assert_allclose(model.run({"x": x})["y"], np.tanh(x), atol=1e-6)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it relies on Linux's order of addresses")
def test_code_loads_into_a_fragmented_address_space():
    model = nw.compile(onnx_model("float[N] x", "y = Tanh(x)"), "native", threads=1)
    subprocess.run([sys.executable, "-c", PROGRAM], input=pickle.dumps(model), check=True)
