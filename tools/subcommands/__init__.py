"""The subcommands of `netwright`.

Each module has `add_options(parser)` and `main(args)`, and its docstring is its help.
"""
