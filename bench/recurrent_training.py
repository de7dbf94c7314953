"""Training steps of recurrent networks beside PyTorch eager, in one run. Needs torch.

Each is a bidirectional layer over packed sequences, or one direction over full ones, and a squared error, in f32.
The ONNX node has the weights as initializers. A step is the forward pass, the gradients and an update by SGD.
"""

import argparse
import sys

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

import netwright as nw
from netwright.tools.timing import ROUNDS, take_turns

TOLERANCE, RATE = 1e-4, 1e-2
GATES = {"RNN": [0], "GRU": [1, 0, 2], "LSTM": [0, 3, 1, 2]}
"""PyTorch's gates in ONNX's order."""


def in_onnx_layout(kind, layer, array_of):
    def stacked(name):
        arrays = [array_of(getattr(layer, f"{name}_l0{end}")) for end in ["", "_reverse"][: 1 + layer.bidirectional]]
        return np.stack([np.concatenate([np.split(x, len(GATES[kind]))[i] for i in GATES[kind]]) for x in arrays])

    biases = np.concatenate([stacked("bias_ih"), stacked("bias_hh")], 1)
    return {"W": stacked("weight_ih"), "R": stacked("weight_hh"), "B": biases}


def with_loss(kind, layer):
    weights, size = in_onnx_layout(kind, layer, lambda x: x.detach().numpy()), layer.hidden_size
    inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["steps", "batch", layer.input_size])]
    options = {"linear_before_reset": 1} if kind == "GRU" else {}
    if layer.bidirectional:
        inputs.append(helper.make_tensor_value_info("lengths", onnx.TensorProto.INT32, ["batch"]))
        options["direction"] = "bidirectional"
    node = helper.make_node(kind, ["x", *weights, *(x.name for x in inputs[1:])], ["y"], hidden_size=size, **options)
    output = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None] * 4)
    graph = helper.make_graph(
        [node], kind, inputs, [output], [numpy_helper.from_array(x, n) for n, x in weights.items()]
    )
    model = nw.load(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]))
    return nw.training.with_loss(model, lambda tensors: nw.ops.reduce_mean((tensors["y"] - 1) ** 2, axes=range(4)))


def backward(layer, batch):
    x, rnn = torch.from_numpy(batch["x"]), torch.nn.utils.rnn
    layer.zero_grad()
    if layer.bidirectional:
        y = rnn.pad_packed_sequence(layer(rnn.pack_padded_sequence(x, batch["lengths"].tolist()))[0])[0]
    else:
        y = layer(x)[0]
    ((y - 1) ** 2).mean().backward()


def measure(kind, bidirectional, args):
    """Print a row of the table, and give the largest error in a gradient, as a fraction of its largest element."""
    layer, rng = getattr(torch.nn, kind)(args.size, args.size, bidirectional=bidirectional), np.random.default_rng(0)
    batch = {"x": rng.standard_normal((args.steps, args.batch, args.size), np.float32)}
    if bidirectional:
        batch["lengths"] = np.linspace(args.steps, args.steps // 2, args.batch).astype(np.int32)
    module, optimizer = with_loss(kind, layer), torch.optim.SGD(layer.parameters(), RATE)
    backward(layer, batch)
    expected, errors = in_onnx_layout(kind, layer, lambda x: x.grad.numpy()), []
    steps = [lambda: (backward(layer, batch), optimizer.step())]
    for backend in args.backends:
        found = nw.compile(nw.grad(module, expected), backend).run(batch)
        errors += [np.abs(found[f"{name}.grad"] - x).max() / np.abs(x).max() for name, x in expected.items()]
        trainer = nw.training.Trainer(module, nw.training.sgd(), RATE, backend=backend, threads=args.threads)
        steps.append(lambda trainer=trainer: trainer.run(batch))
    theirs, *ours = take_turns(*steps, rounds=args.rounds)
    cells = [f"{theirs * 1e3:.0f}", *(f"{time / theirs:.2f}" for time in ours), f"{np.max(errors):.0e}"]
    print(f"| {kind}{', bidirectional with lengths' * bidirectional} | {' | '.join(cells)} |", flush=True)
    return np.max(errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backends", nargs="+", default=["numpy", "native"])
    parser.add_argument("--kinds", nargs="+", choices=GATES, default=list(GATES))
    for name, default in {"steps": 64, "batch": 32, "size": 128, "threads": 1, "rounds": ROUNDS}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(args.threads)
    print(f"| layer | PyTorch, ms | {' | '.join(args.backends)} | error |\n" + "|---" * (len(args.backends) + 3) + "|")
    errors = [measure(kind, bidirectional, args) for kind in args.kinds for bidirectional in (False, True)]
    return None if all(error <= TOLERANCE for error in errors) else f"An error is above {TOLERANCE}."


if __name__ == "__main__":
    sys.exit(main())
