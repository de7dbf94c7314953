"""Write PyTorch programs as torch-mlir's linalg and StableHLO, with PyTorch's results, for `from_torch_mlir.py`.

ResNet-18 and MiniLM are written as ONNX too. Needs torch, transformers and torch-mlir.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import torch
import transformers
from export_models import resnet18
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves
from torch_mlir import fx
from torch_programs import DYNAMIC, PROGRAMS

FORMS = {"linalg": "linalg-on-tensors", "stablehlo": "stablehlo"}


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
    arrays = {
        f"{kind}{n}": x.numpy() for kind, xs in (("arg", inputs), ("output", module(*inputs))) for n, x in enumerate(xs)
    }
    np.savez(path.with_suffix(".npz"), **arrays)
    sizes = (tuple(dict.fromkeys(range(x.ndim), torch.export.Dim.AUTO) for x in inputs),) if is_dynamic else None
    for form, output_type in FORMS.items():
        try:
            text = str(fx.export_and_import(module, *inputs, output_type=output_type, dynamic_shapes=sizes))
        except Exception as error:
            print(f"torch-mlir cannot write {path.name} as {form}: {type(error).__name__}", flush=True)
        else:
            path.with_suffix(f".{form}.mlir").write_text(text)


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", nargs="?", const="", metavar="PATTERN", help="write the small programs instead")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    if args.programs is None:
        for name, model, inputs in models():
            write(args.folder / name, module := Flattened(model, 1).eval(), inputs)
            path, names = args.folder / f"{name}.onnx", [f"arg{n}" for n in range(len(inputs))]
            torch.onnx.export(module, tuple(inputs), path, input_names=names, dynamo=False, opset_version=17)
        return
    for name in filter(re.compile(args.programs).search, PROGRAMS):
        function, *inputs = PROGRAMS[name]
        module = Flattened(make_fx(function)(*inputs) if name.startswith("grad") else function).eval()
        for is_dynamic in {False, name in DYNAMIC}:
            write(args.folder / (name + "_dynamic" * is_dynamic), module, inputs, is_dynamic)


if __name__ == "__main__":
    main()
