"""Reverse-mode differentiation. `registry` says how to write an op's rule, and ours are in `rules/`."""

PASSES = {"differentiate": "differentiate:Differentiate"}
