# ruff: noqa: F821 (lit defines `config` and `lit_config`)
import os
import shlex
import sys
import sysconfig
import tempfile
from pathlib import Path

import lit.formats

from netwright.runtime.cpus import this_target

here = Path(__file__).parent
python = shlex.quote(sys.executable)

config.name = "netwright"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".onnxtxt", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = lit_config.params.get("scratch") or tempfile.mkdtemp(prefix="netwright-lit-")
config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
config.substitutions += [
    ("%check-numbers", f"{python} {shlex.quote(str(here / 'check_numbers.py'))}"),
    ("%here", this_target()),
    ("%python", python),
]
