"""Write the benchmark CNNs, with their batch norms kept, into a folder. Needs torch and transformers."""

import argparse
from pathlib import Path

import torch
import transformers


class Logits(torch.nn.Module):
    def __init__(self, classifier):
        super().__init__()
        self.classifier = classifier

    def forward(self, pixel_values):
        return self.classifier(pixel_values).logits


def resnet50():
    return transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50")


def mobilenetv2():
    """Seeded weights. One training step gives the batch norms statistics that keep activations in range."""
    config = transformers.MobileNetV2Config(num_labels=1000, tf_padding=False)
    classifier = transformers.MobileNetV2ForImageClassification(config).train()
    for layer in classifier.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.uniform_(0.5, 1.5)
            layer.bias.normal_(std=0.2)
        elif isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    classifier(torch.randn(4, 3, 224, 224))
    return classifier


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for build in (resnet50, mobilenetv2):
        torch.manual_seed(0)
        torch.onnx.export(
            Logits(build()).eval(),
            (torch.randn(1, 3, 224, 224),),
            folder / f"{build.__name__}.bn.onnx",
            input_names=["pixel_values"],
            output_names=["logits"],
            dynamo=False,
            opset_version=17,
            do_constant_folding=False,
        )


if __name__ == "__main__":
    main()
