"""Native functions as LLVM IR, and running them. All else in a model runs on the NumPy back end."""

from netwright.support.errors import NetwrightError

try:
    import llvmlite  # noqa: F401
except ImportError:
    raise NetwrightError('native code needs llvmlite: in a clone of Netwright, pip install ".[native]"') from None
