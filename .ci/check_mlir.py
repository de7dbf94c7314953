"""MLIR's own mlir-opt must accept every level below `nn`. xDSL accepts much that it does not.

What is on buffers, it must also be able to lower to LLVM.
"""

import subprocess
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

import netwright as nw
from netwright.ir.functions import defined_functions
from netwright.ir.levels import needs_lowering
from netwright.rewrite.pass_manager import run_passes
from netwright.text.printer import module_text
from netwright.transforms import parse_pipeline

ROOT = Path(__file__).parent.parent
STAGES = ["convert-nn-to-linalg", "lower", "lower-to-loops", "lower{places=x86,host cpu=avx2}"]
TO_LLVM = "convert-linalg-to-loops expand-strided-metadata lower-affine arith-expand convert-scf-to-cf convert-to-llvm"


def models():
    """MiniLM, the examples, and every graph whose numbers a lit test checks without a plugin."""
    yield hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    yield from sorted((ROOT / "examples").glob("*.onnxtxt"))
    for path in sorted((ROOT / "tests/lit").rglob("*.mlir")):
        text = path.read_text(encoding="utf-8")
        if "%check-numbers %s" in text and "--load" not in text:
            yield path


def main():
    accepted, failures = 0, []
    for path in models():
        graph = nw.load(path, keep_nodes=False)
        for stage in STAGES if any(map(needs_lowering, defined_functions(graph))) else []:
            module = graph.clone()
            run_passes(module, parse_pipeline(stage), check=None)
            # MLIR does not know the ops of `simd`, nor sequences and optionals.
            text = module_text(module)
            is_foreign = "x86" in stage or "!nn.sequence" in text or "!nn.optional" in text
            command = ["mlir-opt-19", *["--allow-unregistered-dialect"] * is_foreign, "-o", "/dev/null"]
            command += [f"--{name}" for name in TO_LLVM.split() if stage == "lower" and not is_foreign]
            verdict = subprocess.run(command, input=text, capture_output=True, text=True)
            accepted += not verdict.returncode
            if verdict.returncode:
                failures.append(f"{path} after {stage}:\n{verdict.stderr[:2000]}")
    print(f"mlir-opt accepts {accepted} lowered modules.")
    return "\n".join(failures) or not accepted


if __name__ == "__main__":
    sys.exit(main())
