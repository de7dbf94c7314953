"""Netwright's configuration of lit.

A `lit.cfg.py` beside the tests needs two lines:

from netwright.lit import configure
configure(config, lit_config)
"""

from netwright.api.lit import configure

__all__ = ["configure"]
