"""Time and peak memory of the commands on a model of 2.5 GB with external data. ONNX Runtime checks each result."""

import argparse
import os
import subprocess
import sysconfig
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from graphs import Builder
from scale import apart, peak_bytes

from netwright.testing import assert_close

WIDTH, HIDDEN = 2048, 8192


class FileBuilder(Builder):
    """Weights go straight to a file, so that the model is never in memory."""

    def __init__(self, file):
        super().__init__(width=WIDTH)
        self.file = file

    def weight(self, *shape):
        array = (self.rng.random(shape, np.float32) - 0.5) * np.float32(3 / shape[0] ** 0.5)
        tensor = onnx.TensorProto(name=self.fresh_name(), dims=shape, data_type=onnx.TensorProto.FLOAT)
        tensor.data_location = tensor.EXTERNAL
        for key, value in {"location": "model.data", "offset": self.file.tell(), "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        array.tofile(self.file)
        self.weights.append(tensor)
        return tensor.name


def write_model(folder, gigabytes):
    """Residual blocks, in each of which a scale folds into one of the two weights."""
    with open(folder / "model.data", "wb") as file:
        g, y = FileBuilder(file), "x"
        while file.tell() < gigabytes * 1e9:
            hidden = g.Relu(g.Add(g.MatMul(g.Tanh(y), g.weight(WIDTH, HIDDEN)), g.weight(HIDDEN)))
            y = g.Add(y, g.Mul(g.MatMul(hidden, g.weight(HIDDEN, WIDTH)), 0.3))
    onnx.save(g.model(y), folder / "model.onnx")
    np.save(folder / "x.npy", g.rng.standard_normal((4, WIDTH), np.float32))


def run_oracle(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(path, options).run(None, {"x": np.load(path.with_name("x.npy"))})[0]


def netwright(folder, command):
    start, program = time.perf_counter(), Path(sysconfig.get_path("scripts")) / "netwright"
    process = subprocess.Popen([program, *command.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    seconds = f"{usage.ru_utime + usage.ru_stime:.0f} | {time.perf_counter() - start:.0f}"
    print(f"| `{command.partition(' --input')[0]}` | {seconds} | {peak_bytes(usage) / 1e9:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2.5, help="the temporary folder needs three times as much")
    gigabytes = parser.parse_args().gigabytes
    with TemporaryDirectory() as name:
        apart(write_model, folder := Path(name), gigabytes)
        expected = apart(run_oracle, folder / "model.onnx")
        print(f"{(folder / 'model.data').stat().st_size / 1e9:.2f} GB of weights\n")
        print("| `netwright` | CPU seconds | seconds | peak memory, GB |\n|---|---|---|---|")
        netwright(folder, "optimize model.onnx -o out.onnx")
        assert_close(apart(run_oracle, folder / "out.onnx"), expected, "out.onnx")
        netwright(folder, "optimize model.onnx -o out.mlir")
        for run in ["out.mlir", *(f"model.onnx --backend {backend}" for backend in ("reference", "numpy", "native"))]:
            netwright(folder, f"run {run} --input x=x.npy -o y.npz")
            with np.load(folder / "y.npz") as outputs:
                assert_close(outputs[outputs.files[0]], expected, run)


if __name__ == "__main__":
    main()
