"""The text of a pipeline, `name,name{option=value ...},func.func(name,...),...`, and the passes that it makes."""

import re
from collections.abc import Iterator
from functools import lru_cache

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec
from xdsl.utils.arg_spec import parse_pipeline as parse_specs
from xdsl.utils.exceptions import ArgSpecParseError, ParseError

from netwright.rewrite.nested_pass import ANY_OP
from netwright.support.errors import NetwrightError

_PART = re.compile(r'\s*(?P<anchor>[\w.]+)\s*\(|[,()]|(?:\{(?:"[^"]*"|[^}])*+\}|[^,()])++')


@lru_cache(maxsize=32)
def pass_specs(text: str) -> tuple[tuple[tuple[str, ...], ArgSpec], ...]:
    """Each pass, with the names of the ops that it is nested in. As in MLIR, the outermost may name the module."""
    try:
        return tuple(
            (anchors[anchors[:1] in (("builtin.module",), (ANY_OP,)) :], spec)
            for anchors, part in _nested_parts(text)
            for spec in parse_specs(_as_xdsl_spells_it(part))
        )
    except (ArgSpecParseError, ParseError, ValueError) as error:
        cause = str(error).splitlines()[-1].strip()
        raise NetwrightError(f"cannot read the pipeline {text.strip()!r}: {cause}") from None


def _nested_parts(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    anchors: list[str] = []
    for match in _PART.finditer(text):
        if match["anchor"]:
            anchors.append(match["anchor"])
        elif match[0] == ")" and anchors:
            anchors.pop()
        elif match[0] in "()" or (match[0] == "," and text[: match.start()].rstrip()[-1:] in ",("):
            raise ValueError(f"unexpected {match[0]!r}")
        elif match[0] != ",":
            yield tuple(anchors), match[0].strip()
    if anchors:
        raise ValueError(f"expected ')' to close '{anchors[-1]}('")


def _as_xdsl_spells_it(text: str) -> str:
    """It allows no space beside a comma or a brace, reads 1e-5 as a word, and needs quotes around a place or a path."""
    text = re.sub(r'("[^"]*")|\s*([,{}])\s*', lambda match: match[1] or match[2], text)
    text = re.sub(r'("[^"]*")|([=,][-+]?\d+)(?=[eE][-+]?\d+[ ,}])', lambda m: m[1] or f"{m[2]}.0", text)
    return re.sub(r'("[^"]*")|(?<=[=,])[\w.-]*(/|\.[A-Za-z]{2})[\w./-]*', lambda m: m[1] or f'"{m[0]}"', text)


def with_options(cls: type[ModulePass], spec: ArgSpec) -> ModulePass:
    try:
        # `from_spec` resolves type hints, which takes longer than most passes do on a small graph.
        return cls.from_spec(spec) if spec.parameters or cls.required_fields() else cls()
    except ValueError as error:
        raise NetwrightError(f"bad options for the pass {spec.name!r}: {error}") from None
