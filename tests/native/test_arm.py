"""Code for NEON, run by qemu-aarch64. Each call from the generated Python starts a process on a copy of its arrays."""

import subprocess

import numpy as np
import pytest

from netwright.codegen.llvm.jit import object_code
from netwright.codegen.llvm.scheduler import scheduler
from netwright.compiler.code_generation import compile_to_source
from netwright.compiler.model import Options
from netwright.runtime.context import Context
from netwright.runtime.program import Program
from tests.native.graphs import GRAPHS, assert_agrees_with_numpy, graph

IMAGE_ADDRESS, IMAGE_BYTES = 0x1000_0000, 1 << 26

# The image opens with the number of the entry, which the status replaces, and its words follow.
# The team has a worker that never comes, so tasks are claimed as they are among threads.
START = """
@image = global [{size} x i8] zeroinitializer, align 64
@team = internal global [64 x i64] zeroinitializer, section ".data"
@entries = constant [{count} x ptr] [{entries}]
{declarations}
declare void @parallel(ptr, ptr, ptr, i64)

define i32 @sched_yield() {{
  ret i32 0
}}

declare i64 @system(i64, i64, ptr, i64)

define void @_start() {{
  store {{ptr, i64}} {{ptr @parallel, i64 2}}, ptr @team
  %size = call i64 @system(i64 63, i64 0, ptr @image, i64 {size})
  %number = load i64, ptr @image
  %place = getelementptr ptr, ptr @entries, i64 %number
  %entry = load ptr, ptr %place
  %status = call i32 %entry(ptr @team, ptr getelementptr (i64, ptr @image, i64 1))
  store i32 %status, ptr @image
  call i64 @system(i64 64, i64 1, ptr @image, i64 %size)
  call i64 @system(i64 93, i64 0, ptr null, i64 0)
  unreachable
}}
"""
SYSTEM = ".global system; system: mov x8, x0; mov x0, x1; mov x1, x2; mov x2, x3; svc 0; ret\n"
"""A system call by its number: 63 reads, 64 writes and 93 exits."""


class Emulator:
    def __init__(self, translation, folder):
        self.entries, self.folder, self.calls = translation.entries, folder, 0
        symbols = [entry.symbol for entry in self.entries.values()]
        start = START.format(
            size=IMAGE_BYTES,
            count=len(symbols),
            entries=", ".join(f"ptr @{symbol}" for symbol in symbols),
            declarations="\n".join(f"declare i32 @{symbol}(ptr, ptr)" for symbol in symbols),
        )
        texts = {"start.o": start, "team.o": str(scheduler(translation.cpu))}
        for name, text in texts.items():
            (folder / name).write_bytes(object_code(text, translation.cpu))
        # The model's code is as a folder has it, from our own linker.
        (folder / "model.bin").write_bytes((model := translation.image()).code)
        names = "".join(f".global {name}; .set {name}, code + {offset}\n" for name, offset in model.exports)
        text = f'{SYSTEM}.balign 4096; code: .incbin "model.bin"\n{names}'
        subprocess.run(["aarch64-linux-gnu-as", "-o", "system.o"], input=text, text=True, cwd=folder, check=True)
        link = ["aarch64-linux-gnu-ld", f"-Tbss={IMAGE_ADDRESS:x}", "-o", "model", "system.o", *texts]
        subprocess.run(link, cwd=folder, check=True)

    def __call__(self, name, where, *arguments):
        pairs = list(zip(self.entries[name].parameters, arguments, strict=True))
        regions, size = [], 1 << 16
        for low, high in sorted(np.lib.array_utils.byte_bounds(x) for parameter, x in pairs if parameter):
            if not regions or low > regions[-1][1]:
                regions.append([low, high, size])
            regions[-1][1] = max(regions[-1][1], high)
            size = (regions[-1][2] + regions[-1][1] - regions[-1][0] + 63) // 64 * 64

        def in_image(image, x):
            low, _, start = next(region for region in regions if region[0] <= x.ctypes.data <= region[1])
            return np.ndarray(x.shape, x.dtype, image, start + x.ctypes.data - low, x.strides)

        image, words = np.zeros(size, np.uint8), [list(self.entries).index(name)]
        for parameter, x in pairs:
            if parameter:
                in_image(image, x)[...] = x
                address, *others = parameter.words(in_image(image, x))
            words += [address - image.ctypes.data + IMAGE_ADDRESS, *others] if parameter else [x]
        image.view(np.int64)[: len(words)] = words
        image.tofile(self.folder / "in")
        subprocess.run("qemu-aarch64 ./model <in >out", shell=True, cwd=self.folder, check=True)
        image = np.fromfile(self.folder / "out", np.uint8)
        assert image.view(np.int32)[0] == 0
        for x in (x for parameter, x in pairs if parameter and parameter.is_written):
            x[...] = in_image(image, x)
        self.calls += 1


@pytest.mark.parametrize(("name", "cpu"), [*((name, "neon") for name in GRAPHS), ("quantized", "neon-dot")])
def test_neon_agrees_with_numpy(name, cpu, tmp_path):
    source = compile_to_source(graph(name).clone(), Options(cpu=cpu))
    emulator = Emulator(source.native, tmp_path)
    program = Program(source.text, native=emulator)
    assert_agrees_with_numpy(name, lambda inputs: program.run([*inputs.values()], source.weights, Context()), 2)
    assert emulator.calls
