"""The commands, from their argument parsers. argparse's own layout varies with the terminal and with Python."""

import argparse
from collections import Counter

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
    yield "This page has what `--help` prints. [usage.md](../usage.md) introduces the commands."
    yield table(["command", "does"], [(entry_link(p.prog), escaped(p.description.splitlines()[0])) for p in parsers])
    rows = {
        parser: [(f"`{spelling(a, a.option_strings)}`", meaning(a)) for a in arguments(parser)] for parser in parsers
    }
    counts = Counter(row for own in rows.values() for row in own if row[0].startswith("`-"))
    common = [row for row, count in counts.items() if count > 2]
    yield "## Common options"
    yield table(["option", "meaning"], common)
    for parser, own in rows.items():
        yield f"## `{parser.prog}`"
        yield fenced("text", [synopsis(parser)])
        yield escaped(parser.description.strip())
        yield table(["argument", "meaning"], [row for row in own if row not in common])
        if shared := [f"`{row[0].strip('`').split()[0]}`" for row in own if row in common]:
            yield f"[Common options](#common-options): {', '.join(shared)}."
