# ruff: noqa: F821 (lit defines `config` and `lit_config`)
from netwright.lit import configure

configure(config, lit_config, plugins="none")

if warm := lit_config.params.get("warm"):  # See tests/warm.py.
    config.environment["PATH"] = f"{warm}:{config.environment['PATH']}"
    config.substitutions.insert(0, ("%check-numbers", "check-numbers"))
