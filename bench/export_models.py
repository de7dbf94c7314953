"""Write the benchmark models into a folder. The CNNs keep their batch norms. Needs torch and transformers."""

import argparse
from pathlib import Path

import torch
import transformers
from convolutional_models import Detector, UNet


class FirstOutput(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x, mask=None):
        y = self.model(x) if mask is None else self.model(x, attention_mask=mask, use_cache=False)
        return y if torch.is_tensor(y) else y[0]


def seeded(classifier, shift=0.0):
    """One training step gives the batch norms statistics that keep activations in range."""
    for layer in classifier.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.uniform_(0.5, 1.5)
            layer.bias.normal_(shift, std=0.2)
        elif isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    classifier.train()(torch.randn(4, 3, 224, 224))
    return classifier


def resnet18():
    sizes = {"depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512], "num_labels": 1000}
    return seeded(transformers.ResNetForImageClassification(transformers.ResNetConfig(layer_type="basic", **sizes)))


def resnet50():
    return transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50")


def mobilenetv2():
    config = transformers.MobileNetV2Config(num_labels=1000, tf_padding=False)
    return seeded(transformers.MobileNetV2ForImageClassification(config))


def vit():
    return transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")


def distilgpt2():
    return transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2")


def dinov2():
    return transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")


def t5_encoder():
    return transformers.T5EncoderModel.from_pretrained("google-t5/t5-small")


def detector():
    """With shifts around 0, so deep a chain of random layers would amplify rounding errors a thousandfold."""
    return seeded(Detector(), shift=1.0)


def segformer():
    return seeded(transformers.SegformerForSemanticSegmentation(transformers.SegformerConfig(num_labels=150)))


def whisper_encoder():
    return transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder


def wav2vec2():
    """Four of the twelve layers, so that the convolutions show."""
    return transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(num_hidden_layers=4))


def hifigan():
    sizes = {"upsample_initial_channel": 256, "upsample_rates": [8, 8, 2, 2], "upsample_kernel_sizes": [16, 16, 4, 4]}
    vocoder = transformers.SpeechT5HifiGan(transformers.SpeechT5HifiGanConfig(normalize_before=False, **sizes))
    for layer in vocoder.modules():
        if isinstance(layer, torch.nn.Conv1d | torch.nn.ConvTranspose1d):
            layer.reset_parameters()
    return vocoder


def images(count, size=224):
    return {"pixel_values": torch.zeros(count, 3, size, size)}


TOKENS = {name: torch.ones(1, 128, dtype=torch.int64) for name in ("input_ids", "attention_mask")}
FILES = {
    "resnet18.bn": (resnet18, images(1)),
    "resnet50.bn": (resnet50, images(1)),
    "resnet50.batch8.bn": (resnet50, images(8)),
    "mobilenetv2.bn": (mobilenetv2, images(1)),
    "vit": (vit, images(1)),
    "distilgpt2": (distilgpt2, TOKENS),
    "dinov2": (dinov2, images(1)),
    "t5": (t5_encoder, TOKENS),
    "detector": (detector, images(1, 640)),
    "unet": (UNet, images(1, 256)),
    "segformer": (segformer, images(1, 512)),
    "whisper": (whisper_encoder, {"spectrogram": torch.zeros(1, 80, 3000)}),
    "wav2vec2": (wav2vec2, {"samples": torch.zeros(1, 32000)}),
    "hifigan": (hifigan, {"spectrogram": torch.zeros(1, 64, 80)}),
}


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=FILES, default=list(FILES))
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        build, inputs = FILES[name]
        torch.manual_seed(0)
        torch.onnx.export(
            FirstOutput(build()).eval(),
            tuple(inputs.values()),
            args.folder / f"{name}.onnx",
            input_names=list(inputs),
            output_names=["logits"],
            dynamo=False,
            opset_version=17,
            do_constant_folding=not name.endswith(".bn"),
        )


if __name__ == "__main__":
    main()
