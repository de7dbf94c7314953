"""What Netwright refuses for its size alone, so that a small file cannot exhaust the stack, the memory or the CPU.

"Real models" are 21 exports, among them ResNet, ViT, DETR, T5, Whisper, GPT-2, wav2vec 2.0, Piper and Kokoro.
"""

from dataclasses import dataclass

from netwright.support.errors import NetwrightError


class LimitExceeded(NetwrightError):
    pass


@dataclass
class Limit:
    most: int
    what: str

    def check(self, amount: int, where: str | None = None) -> None:
        if amount > self.most:
            raise self.exceeded(where)

    def exceeded(self, where: str | None = None) -> NetwrightError:
        return LimitExceeded(f"Netwright allows at most {self.most:,} {self.what}", where)


@dataclass
class Rate(Limit):
    """A limit that grows with the model: `most` for each unit of it, after the first `free`."""

    free: int

    def allowance(self, units: int) -> int:
        return self.free + self.most * units

    def exceeded(self, where: str | None = None) -> NetwrightError:
        return NetwrightError(f"{super().exceeded().message}, after the first {self.free:,}", where)


CONTROL_NESTING = Limit(16, "branches and loops inside each other")
"""Real models need 1."""
LOOP_NESTING = Limit(6, "loops inside each other")
"""The importer may need three attempts at each level. LSTM, GRU and RNN count as loops. Real models need 1."""
CALL_NESTING = Limit(32, "ONNX subgraphs and function calls inside each other")
"""A function that calls itself is refused."""
CALL_DEPTH = Limit(64, "calls inside each other in a run")
REGION_NESTING = Limit(40, "regions inside each other")
BRACKET_NESTING = Limit(80, "brackets inside each other")
"""In `.mlir` and `.onnxtxt`. An alias counts as if it were written out."""
SIZE_NESTING = Limit(32, "functions inside each other in a size")
"""Real models need 5."""
AFFINE_NESTING = Limit(64, "operators inside each other in an affine map")
PYTHON_LOOP_NESTING = Limit(20, "loops inside each other in generated Python")
"""This is Python's own limit. Only `lower-to-loops` or hand-written IR reaches it."""

RANK = Limit(32, "axes in a tensor")
"""NumPy iterates over no more. It holds inside ops too: Tile needs twice its rank. Real models need 6."""
NEST_LOOPS = Limit(52, "loops in a linalg op")
"""`einsum` has no more letters."""
LANES = Limit(256, "elements in a vector, or rows in a tile")

OPS = Limit(1_000_000, "graph ops in a model")
"""With every function inlined. Real models need 7,191."""
OPS_PER_BYTE = Rate(8, "graph ops for each byte of a model's ONNX nodes", free=10_000)
PARTS = Limit(10_000, "parts that one node is unrolled into")
"""Such as the overlapping taps of a Col2Im or ConvTranspose."""
SIZE_TERMS = Limit(1024, "terms in a size, once it is multiplied out")
"""Real models need 4. Past a limit on sizes, shapes are computed at run time; `--dim` avoids that."""
SIZE_FACTORS = Limit(64, "factors in one term of a size")
SIZE_LENGTH = Limit(65_536, "characters in a size, once it is multiplied out")
"""Real models need 392."""
SIZE_BITS = Limit(256, "bits in a number within a size")
"""A size itself, and the bytes of a tensor, must be below 2^63."""
ALIAS_LENGTH = Limit(65_536, "characters that an alias takes from other aliases")
FILLED_BYTES = Limit(2**28, "bytes of constants that one text writes out or fills with one value")
"""Stored and hexadecimal weights do not count, and `nn.broadcast` can fill a tensor of any size."""

CHECKED_ARRAY = Rate(2048, "elements in one array of a check for each element of the weights and inputs", free=2**23)
"""The limits on checks apply to generated inputs only. Past one, `netwright optimize` writes the model unchanged."""
CHECKED_ELEMENTS = Rate(32_768, "elements computed in a check for each element of the weights and inputs", free=2**28)
CHECKED_STEPS = Rate(100, "ops and taps evaluated in a check for each op or 100 weights", free=50_000)
