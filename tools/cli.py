"""`netwright`: the command for people with a model. Each module of `subcommands` is one of its verbs."""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

import netwright as nw
from netwright.tools import subcommands
from netwright.tools.commands import exit_status
from netwright.tools.options import add_load_option
from netwright.tools.plugin_options import with_plugins


def _argument_parser(first_word: str = "") -> argparse.ArgumentParser:
    """If `first_word` is a verb, the others are not even imported: `run FOLDER` needs no xDSL."""
    parser = argparse.ArgumentParser("netwright", description="Run and optimise neural networks.")
    parser.add_argument("--version", action="version", version=f"netwright {nw.__version__}")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")
    names = [found.name for found in pkgutil.iter_modules(subcommands.__path__)]
    for name in [first_word] if first_word in names else names:
        module = import_module(f"{subcommands.__name__}.{name}")
        verb = verbs.add_parser(name, help=str(module.__doc__).splitlines()[0], description=module.__doc__)
        verb.set_defaults(command=module.main)
        module.add_options(verb)
        add_load_option(verb)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = ["netwright", *(sys.argv[1:] if argv is None else argv)]
    args = _argument_parser(*words[1:2]).parse_args(words[1:])
    return exit_status(lambda: with_plugins(args.load, lambda: args.command(args)), words)
