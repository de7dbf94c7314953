# ruff: noqa: F821 (lit defines `config` and `lit_config`)
from netwright.lit import configure

configure(config, lit_config, plugins="none")
