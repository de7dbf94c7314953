"""How an op gets to loops: its lowering, and the choice among its kernels. Those of `nn` are in `rules/`."""
