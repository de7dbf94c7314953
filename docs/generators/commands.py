"""The commands, from their argument parsers. argparse's own layout varies with the terminal and with Python."""

import argparse

from generators.markdown import entry_link, escaped, fenced, table
from netwright.tools import cli, opt


def commands(parser):
    verbs = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    return [verb for action in verbs for verb in action.choices.values()] or [parser]


def value_of(action):
    if action.nargs == 0:
        return ""
    name = action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper())
    return {"?": f"[{name}]", "*": f"[{name}...]", "+": f"{name}..."}.get(action.nargs, name)


def spelling(action, flags):
    return f"{', '.join(flags)} {value_of(action)}".strip()


def synopsis(parser):
    positional = [value_of(action) for action in parser._actions if not action.option_strings]
    required = [spelling(a, a.option_strings[:1]) for a in parser._actions if a.option_strings and a.required]
    has_options = any(action.option_strings and not action.required for action in arguments(parser))
    return " ".join([parser.prog, *positional, *required, *["[OPTION...]"] * has_options])


def arguments(parser):
    return [action for action in parser._actions if action.dest != "help" and action.help != argparse.SUPPRESS]


def meaning(action):
    if isinstance(action, argparse._VersionAction):
        return "print the version"
    return escaped((action.help or "") % vars(action))


def paragraphs():
    parsers = [opt._argument_parser(), *commands(cli._argument_parser())]
    yield "# Commands"
    yield "What `--help` says. [usage.md](../usage.md) has what the commands share, and the Python API."
    yield table(["command", "does"], [(entry_link(p.prog), escaped(p.description.splitlines()[0])) for p in parsers])
    for parser in parsers:
        yield f"## `{parser.prog}`"
        yield fenced("text", [synopsis(parser)])
        yield escaped(parser.description.strip())
        rows = [(f"`{spelling(action, action.option_strings)}`", meaning(action)) for action in arguments(parser)]
        yield table(["argument", "meaning"], rows)
