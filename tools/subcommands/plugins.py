"""List the plugins, and what each adds or why it is broken."""

import argparse

from netwright.tools.plugin_options import list_plugins


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has only `--load`, as every command does."""


def main(args: argparse.Namespace) -> int:
    return list_plugins()
