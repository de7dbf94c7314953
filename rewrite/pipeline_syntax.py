"""The text of a pipeline, `name,name{option=value ...},...`, and the passes that its parts make."""

import re
from functools import lru_cache

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec
from xdsl.utils.arg_spec import parse_pipeline as parse_specs
from xdsl.utils.exceptions import ArgSpecParseError, ParseError

from netwright.support.errors import NetwrightError


@lru_cache(maxsize=32)
def pass_specs(text: str) -> tuple[ArgSpec, ...]:
    # xDSL allows no space beside a comma, reads 1e-5 as a word, and needs quotes around a place.
    text = re.sub(r'("[^"]*")|\s*,\s*', lambda match: match[1] or ",", text.strip())
    text = re.sub(r'("[^"]*")|([=,][-+]?\d+)(?=[eE][-+]?\d+[ ,}])', lambda m: m[1] or f"{m[2]}.0", text)
    text = re.sub(r'("[^"]*")|(?<=[=,])\w+(/\w+)+', lambda match: match[1] or f'"{match[0]}"', text)
    try:
        return tuple(parse_specs(text))
    except (ArgSpecParseError, ParseError, ValueError) as error:
        raise NetwrightError(f"cannot read the pipeline {text!r}: {str(error).splitlines()[-1].strip()}") from None


def with_options(cls: type[ModulePass], spec: ArgSpec) -> ModulePass:
    try:
        # `from_spec` resolves type hints, which takes longer than most passes do on a small graph.
        return cls.from_spec(spec) if spec.parameters or cls.required_fields() else cls()
    except ValueError as error:
        raise NetwrightError(f"bad options for the pass {spec.name!r}: {error}") from None
