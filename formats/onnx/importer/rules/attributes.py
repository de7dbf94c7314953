"""For the ops of which ONNX has no schema. A rule would ignore an attribute that it does not know."""

from collections.abc import Callable
from typing import Any

import onnx

from netwright.formats.onnx.functions import check_attributes, schema_of
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node, Rule
from netwright.support.errors import NetwrightError, Unsupported


def takes(**kinds: str) -> Callable[[Rule], Callable[[Node], Any]]:
    """The op's attributes, each with ONNX's name for its type."""
    types = {name: onnx.AttributeProto.AttributeType.Value(kind) for name, kind in kinds.items()}

    def checked(rule: Rule) -> Rule:
        def apply(node: Node) -> Any:
            if schema_of(node.proto, node.opset):
                return rule(node)
            try:
                check_attributes(node.proto, types, node.opset)
                return rule(node)
            except NeedsBinding:
                raise
            except NetwrightError as error:
                # Without a schema, nothing says that a form which the rule refuses is invalid.
                raise Unsupported(str(error)) from error

        return apply

    return checked
