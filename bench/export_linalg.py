"""Write PyTorch programs as torch-mlir's linalg, with their inputs and PyTorch's results, for `bench/linalg.py`.

ResNet-18 and MiniLM are written as ONNX too. Needs torch, transformers and torch-mlir.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import transformers
from export_models import resnet18
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves
from torch_mlir import fx
from torch_programs import DYNAMIC, PROGRAMS


class Flattened(torch.nn.Module):
    def __init__(self, function, count=None):
        super().__init__()
        self.function, self.count = function, count

    def forward(self, *inputs):
        return tuple(tree_leaves(self.function(*inputs)))[: self.count]


def models():
    torch.manual_seed(0)
    yield "ResNet-18", resnet18(), [torch.randn(1, 3, 224, 224)]
    tokens, mask = torch.randint(30_000, (1, 128)), (torch.arange(128) < 100).long()[None]
    yield "MiniLM", transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"), [tokens, mask]


def write(path, module, inputs, is_dynamic=False):
    for part in module.modules():
        part._non_persistent_buffers_set.clear()  # torch-mlir finds only those of the state dict.
    sizes = (tuple(dict.fromkeys(range(x.ndim), torch.export.Dim.AUTO) for x in inputs),) if is_dynamic else None
    linalg = fx.export_and_import(module, *inputs, output_type="linalg-on-tensors", dynamic_shapes=sizes)
    path.with_suffix(".mlir").write_text(str(linalg))
    arrays = {
        f"{kind}{n}": x.numpy() for kind, xs in (("arg", inputs), ("output", module(*inputs))) for n, x in enumerate(xs)
    }
    np.savez(path.with_suffix(".npz"), **arrays)


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    (folder / "programs").mkdir(parents=True, exist_ok=True)
    for name, model, inputs in models():
        write(folder / name, module := Flattened(model, 1).eval(), inputs)
        names = [f"arg{n}" for n in range(len(inputs))]
        torch.onnx.export(
            module, tuple(inputs), folder / f"{name}.onnx", input_names=names, dynamo=False, opset_version=17
        )
    for name, (function, *inputs) in PROGRAMS.items():
        module = Flattened(make_fx(function)(*inputs) if name.startswith("grad") else function).eval()
        for is_dynamic in {False, name in DYNAMIC}:
            try:
                write(folder / "programs" / (name + "_dynamic" * is_dynamic), module, inputs, is_dynamic)
            except Exception as error:
                print(f"torch-mlir cannot export {name}: {type(error).__name__}")


if __name__ == "__main__":
    main()
