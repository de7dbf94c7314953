import gc
import os

# No test may depend on what is installed. The commands that tests start inherit this.
os.environ["NETWRIGHT_PLUGINS"] = "none"
# The workers fill the cores, so idle threads of BLAS must sleep and not spin.
os.environ["OPENBLAS_THREAD_TIMEOUT"] = "4"


def pytest_collection_finish():
    """As in the commands. Each full collection would walk all of ONNX's node tests and all of pytest's items."""
    gc.freeze()
    gc.set_threshold(100_000)
