"""What Netwright refuses for its size alone, so that no small file can exhaust the stack, the memory or the day.

docs/limits.md lists each limit beside what real models need.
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
# The importer may need three attempts at the body of a loop, at each level.
LOOP_NESTING = Limit(6, "loops inside each other")
CALL_NESTING = Limit(32, "ONNX subgraphs and function calls inside each other")
REGION_NESTING = Limit(40, "regions inside each other")
BRACKET_NESTING = Limit(80, "brackets inside each other")
SIZE_NESTING = Limit(32, "functions inside each other in a size")
AFFINE_NESTING = Limit(64, "operators inside each other in an affine map")
# Python's compiler takes no more.
PYTHON_LOOP_NESTING = Limit(20, "loops inside each other in generated Python")

# NumPy iterates over no more axes, and `einsum` has no more letters.
RANK = Limit(32, "axes in a tensor")
NEST_LOOPS = Limit(52, "loops in a linalg op")
LANES = Limit(256, "elements in a vector, or rows in a tile")

OPS = Limit(1_000_000, "graph ops in a model")
OPS_PER_BYTE = Rate(8, "graph ops for each byte of a model's ONNX nodes", free=10_000)
PARTS = Limit(10_000, "parts that one node is unrolled into")
SIZE_TERMS = Limit(1024, "terms in a size, once it is multiplied out")
SIZE_FACTORS = Limit(64, "factors in one term of a size")
SIZE_LENGTH = Limit(65_536, "characters in a size, once it is multiplied out")
SIZE_BITS = Limit(256, "bits in a number within a size")
ALIAS_LENGTH = Limit(65_536, "characters that an alias takes from other aliases")
FILLED_BYTES = Limit(2**28, "bytes of constants that one text writes out or fills with one value")

CHECKED_ARRAY = Rate(2048, "elements in one array of a check for each element of the weights and inputs", free=2**23)
CHECKED_ELEMENTS = Rate(32_768, "elements computed in a check for each element of the weights and inputs", free=2**28)
CHECKED_STEPS = Rate(100, "ops and taps evaluated in a check for each op or 100 weights", free=50_000)
