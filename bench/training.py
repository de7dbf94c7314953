"""A training step of MiniLM beside PyTorch eager, in one run. Needs torch and transformers; MiniLM is downloaded.

Both sides run one model: MiniLM without dropout, a mean over the tokens, a classifier and cross-entropy, in f32.
A step is the forward pass, the gradients of all weights, and their update. It starts from the last step's weights.
All take turns, so that a slow spell of the machine hits all. Each figure is a median.
"""

import argparse
import copy
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from threadpoolctl import threadpool_info

import netwright as nw
from netwright.tools.timing import ROUNDS, take_turns

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CLASSES, TOKENS = 4, 128
TOLERANCE = 1e-4
UPDATES = {
    "sgd": (1e-3, nw.training.sgd(), torch.optim.SGD),
    "adamw": (1e-5, nw.training.adam(weight_decay=0.01), torch.optim.AdamW),
}


class Classifier(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.bert = transformers.BertModel.from_pretrained(MINILM, add_pooling_layer=False)
        self.head = torch.nn.Linear(self.bert.config.hidden_size, CLASSES)

    def forward(self, input_ids, attention_mask, labels):
        tokens = self.bert(input_ids, attention_mask=attention_mask).last_hidden_state
        return torch.nn.functional.cross_entropy(self.head(tokens.mean(1)), labels)


def batch_of(size):
    """The last sentence ends in padding."""
    rng, mask = np.random.default_rng(0), np.ones((size, TOKENS), np.int64)
    mask[-1, -TOKENS // 4 :] = 0
    ids = rng.integers(1, 30_000, size=mask.shape)
    return {"input_ids": ids, "attention_mask": mask, "labels": rng.integers(CLASSES, size=size)}


def tensors(batch):
    return tuple(map(torch.from_numpy, batch.values()))


def export(model, path):
    """With symbolic sizes. Without folding, the weights keep their names and layouts."""
    batch = batch_of(2)
    axes = {name: dict(enumerate(["batch", "tokens"][: x.ndim])) for name, x in batch.items()}
    options = {"opset_version": 17, "dynamo": False, "do_constant_folding": False}
    torch.onnx.export(
        model, tensors(batch), path, input_names=list(batch), output_names=["loss"], dynamic_axes=axes, **options
    )


def gradient_error(model, module, backend):
    """The largest, as a fraction of the largest gradient of the same layer.

    A key's bias has no effect, so its own gradient is only rounding.
    """
    model, batch = copy.deepcopy(model), batch_of(2)
    model(*tensors(batch)).backward()
    expected = {name: weight.grad.numpy() for name, weight in model.named_parameters()}
    found = nw.compile(nw.grad(module, expected), backend).run(batch)
    scales = {name: np.abs(expected[name.rpartition(".")[0] + ".weight"]).max() for name in expected}
    return max(np.abs(found[f"{name}.grad"] - wanted).max() / scales[name] for name, wanted in expected.items())


class TorchTrainer:
    def __init__(self, model, update, batch):
        rate, _, optimizer = UPDATES[update]
        self.model, self.inputs = copy.deepcopy(model), tensors(batch)
        self.optimizer = optimizer(self.model.parameters(), lr=rate)

    def __call__(self):
        self.optimizer.zero_grad()
        loss = self.model(*self.inputs)
        loss.backward()
        self.optimizer.step()
        return loss.item()


def stepping(trainer, state, batch):
    trainer.state = state
    return lambda: trainer.run(batch)["loss"].item()


def measure(model, module, update, args):
    """Print a row of the table for each batch, and give the largest difference in the loss of a third step."""
    rate, rule, _ = UPDATES[update]
    trainer = partial(nw.training.Trainer, module, rule, rate, dict(model.named_parameters()))
    trainers = {n: [trainer(backend=backend, threads=n) for backend in args.backends] for n in args.threads}
    start, errors = trainers[args.threads[0]][0].state, []
    for size in args.batches:
        cells, differences, batch = [], [], batch_of(size)
        for count in args.threads:
            torch.set_num_threads(count)
            steps = [TorchTrainer(model, update, batch), *(stepping(each, start, batch) for each in trainers[count])]
            expected, *losses = ([step() for _ in range(3)][-1] for step in steps)
            differences += [abs(loss - expected) / expected for loss in losses]
            theirs, *ours = take_turns(*steps, rounds=args.rounds)
            cells += [f"{theirs * 1e3:.0f}", *(f"{time / theirs:.2f}" for time in ours)]
        errors.append(np.max(differences))
        print(f"| {update} | {size}x{TOKENS} | {' | '.join(cells)} | {errors[-1]:.0e} |", flush=True)
    return np.max(errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--backends", nargs="+", default=["numpy", "native"])
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--updates", nargs="+", choices=UPDATES, default=list(UPDATES))
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    args = parser.parse_args()
    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), {})
    print(f"NumPy {np.__version__} with {blas.get('internal_api')} ({blas.get('architecture')} kernels),", end=" ")
    print(f"PyTorch {torch.__version__}\n")
    torch.manual_seed(0)
    model = Classifier().eval()
    with tempfile.TemporaryDirectory() as folder:
        export(model, path := Path(folder) / "minilm.onnx")
        module = nw.load(path)
        errors = [gradient_error(model, module, backend) for backend in args.backends]
        for backend, error in zip(args.backends, errors):
            print(f"The gradients on {backend} are within {error:.0e} of PyTorch's.")
        columns = [f"{name} ({count})" for count in args.threads for name in ("PyTorch, ms", *args.backends)]
        print(f"\n| update | batch | {' | '.join(columns)} | error |\n" + "|---" * (len(columns) + 3) + "|")
        errors += [measure(model, module, update, args) for update in args.updates]
    return None if all(error <= TOLERANCE for error in errors) else f"An error is above {TOLERANCE}."


if __name__ == "__main__":
    sys.exit(main())
