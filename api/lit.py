"""What `netwright.lit` gives."""

import atexit
import os
import shlex
import shutil
import sys
import sysconfig
import tempfile
from importlib import import_module
from typing import Any

from netwright.runtime.cpus import this_target


def configure(config: Any, lit_config: Any, name: str = "netwright", plugins: str | None = None) -> None:
    """Run .mlir, .onnxtxt and .test files outside `Inputs`, with `%check-numbers`, `%here` and `%python`.

    `plugins` is the value of NETWRIGHT_PLUGINS in the tests, by default the one that lit itself was given.
    What the tests write goes to the folder `-Dscratch=`, or else to one that is removed at the end.
    """
    python = shlex.quote(sys.executable)
    config.name = name
    config.test_format = import_module("lit.formats").ShTest()
    config.suffixes = [".mlir", ".onnxtxt", ".test"]
    config.excludes = ["Inputs"]
    config.test_exec_root = lit_config.params.get("scratch") or _scratch_folder()
    config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    config.environment["NETWRIGHT_PLUGINS"] = os.environ.get("NETWRIGHT_PLUGINS", "") if plugins is None else plugins
    config.substitutions += [
        ("%check-numbers", f"{python} -m netwright.tools.check_numbers"),
        ("%here", this_target()),
        ("%python", python),
    ]


def _scratch_folder() -> str:
    folder = tempfile.mkdtemp(prefix="netwright-lit-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
