"""The limits on a model's depth and size."""

from generators.docstrings import variable_docstrings
from generators.markdown import escaped, prose, source_link, table
from netwright.support import limits


def row(name, limit):
    free = f", after the first {limit.free:,}" if isinstance(limit, limits.Rate) else ""
    return f"{limit.most:,}", limit.what + free, escaped(variable_docstrings(limits).get(name, ""))


def paragraphs():
    yield "# Limits"
    yield prose(limits)
    rows = [row(name, limit) for name, limit in vars(limits).items() if isinstance(limit, limits.Limit)]
    yield table(["at most", "of", "remarks"], rows)
    yield f"Source: {source_link(limits)}."
