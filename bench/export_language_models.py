"""Write SmolLM2-135M into a folder, in the forms that decoding.py takes.

    smollm2.onnx                    from PyTorch's exporter: standard ops, with a key-value cache
    smollm2.fp32/, smollm2.int4/    from ONNX Runtime GenAI's builder, with com.microsoft ops
    smollm2.f32.gguf                for llama.cpp's benchmark, without a vocabulary

Needs torch, transformers, onnxscript, onnxruntime-genai and gguf.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Step(torch.nn.Module):
    """One step of a language model, with its cache as plain tensors."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask, position_ids, past):
        cache = transformers.DynamicCache(config=self.model.config)
        for layer, (key, value) in enumerate(zip(past[::2], past[1::2])):
            cache.update(key, value, layer)
        out = self.model(input_ids, attention_mask, position_ids, cache, use_cache=True, logits_to_keep=1)
        return out.logits, *(x for layer in out.past_key_values.layers for x in (layer.keys, layer.values))


def smollm2():
    return transformers.AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32).eval()


def export_step(path):
    config = (model := smollm2()).config
    names = [f"{layer}.{kind}" for layer in range(config.num_hidden_layers) for kind in ("key", "value")]
    past = [torch.randn(1, config.num_key_value_heads, 5, config.head_dim) for _ in names]
    torch.onnx.export(
        Step(model).eval(),
        (torch.randint(0, 1000, (1, 3)), torch.ones(1, 8, dtype=torch.long), torch.arange(5, 8)[None], past),
        path,
        opset_version=18,
        input_names=["input_ids", "attention_mask", "position_ids", *(f"past_key_values.{name}" for name in names)],
        output_names=["logits", *(f"present.{name}" for name in names)],
        dynamic_shapes=({1: "sequence"}, {1: "total"}, {1: "sequence"}, [{2: "past"}] * len(names)),
    )


def build_with_genai(precision, folder):
    with TemporaryDirectory() as cache:
        options = ["-m", SMOLLM2, "-o", folder, "-p", precision, "-e", "cpu", "-c", cache]
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
        subprocess.run([*builder, *options, "--extra_options", "hf_token=false"], check=True)


def write_gguf(path):
    """For timing alone: llama.cpp's rotary embedding pairs other features, and the weights are not permuted for it."""
    import gguf

    config, writer = (model := smollm2()).config, gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.named_parameters():
        writer.add_tensor(names.get_name(name, [".weight"]), weight.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


FILES = {
    "smollm2.onnx": export_step,
    "smollm2.fp32": partial(build_with_genai, "fp32"),
    "smollm2.int4": partial(build_with_genai, "int4"),
    "smollm2.f32.gguf": write_gguf,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=FILES, default=list(FILES))
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        FILES[name](args.folder / name)


if __name__ == "__main__":
    main()
