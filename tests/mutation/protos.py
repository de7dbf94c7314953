"""Changes to an ONNX model that leave it a well-formed message."""

import numpy as np
import onnx
from google.protobuf.message import Message

from netwright.formats.onnx.importer import rules  # noqa: F401 (importing the rules registers them)
from netwright.formats.onnx.interfaces import IMPORTS
from netwright.formats.onnx.nodes import all_nodes
from netwright.formats.onnx.schemas import schema_of
from tests.mutation.text import FLOATS, NUMBERS, rearranged

_WORDS = ["", "x", "N", "SAME_UPPER", "VALID", "linear", "cubic", "reflect", "none", "max", "i,i", "...->", "a\n'\""]


def mutate(model, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        changes = [_field, _attribute, _numbers, _shape, _element_type, _wiring, _op_type, _opset]
        rng.choices(changes, [5, 6, 4, 4, 2, 2, 1, 1])[0](model, rng)


def _messages(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from _messages(child)


def _any(kind, model, rng):
    """Where the model has none, a loose one takes the change."""
    return rng.choice([message for message in _messages(model) if isinstance(message, kind)] or [kind()])


def _scalar(field, rng):
    if field.enum_type:
        return rng.choice(field.enum_type.values).number
    if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
        return rng.choice(_WORDS) if field.type == field.TYPE_STRING else rng.choice(_WORDS).encode()
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        return rng.choice(FLOATS)
    number = rng.choice(NUMBERS)
    return {field.TYPE_INT32: number % 32, field.TYPE_UINT64: abs(number)}.get(field.type, number)


def _change(message, field, rng):
    value = getattr(message, field.name)
    if isinstance(value, Message):
        value.SetInParent()
    elif isinstance(value, int | float | str | bytes):
        setattr(message, field.name, _scalar(field, rng))
    elif field.message_type and not value:
        value.add()
    elif field.message_type:
        _set(value, rearranged([type(item).FromString(item.SerializeToString()) for item in value], rng))
    elif not value:
        value.extend(_scalar(field, rng) for _ in range(rng.choice([1, 2, 2, 4])))
    elif rng.random() < 0.3:
        _set(value, rearranged(value, rng))
    else:
        value[rng.randrange(len(value))] = _scalar(field, rng)


def _set(repeated, items):
    del repeated[:]
    repeated.extend(items)


def _field(model, rng):
    kinds = {type(message).__name__: type(message) for message in _messages(model)}
    message = _any(rng.choice([*kinds.values(), onnx.NodeProto, onnx.AttributeProto]), model, rng)
    present = [field for field, _ in message.ListFields()]
    field = rng.choice(present if present and rng.random() < 0.7 else list(message.DESCRIPTOR.fields))
    message.ClearField(field.name) if rng.random() < 0.25 else _change(message, field, rng)


def _attribute(model, rng):
    """One that the op's schema has, whether or not the node does."""
    node = _any(onnx.NodeProto, model, rng)
    schema = schema_of(node, min(max((entry.version for entry in model.opset_import), default=1), 99) % 100)
    if not schema and node.attribute:
        attribute = rng.choice(node.attribute)
        attribute.CopyFrom(onnx.helper.make_attribute(attribute.name, rng.choice([1, 0.5, "a", [1], [0.5], ["a"]])))
    if not schema or not schema.attributes:
        return None if node.attribute else _shape(model, rng)
    name = rng.choice(sorted(schema.attributes))
    attribute = next((x for x in node.attribute if x.name == name), None)
    attribute = attribute or node.attribute.add(name=name, type=schema.attributes[name].type.value)
    fields = {"INT": "i", "FLOAT": "f", "STRING": "s", "INTS": "ints", "FLOATS": "floats", "STRINGS": "strings"}
    field = fields.get(schema.attributes[name].type.name, "t")
    _change(attribute, attribute.DESCRIPTOR.fields_by_name[field], rng)


def _array(tensor):
    try:
        return onnx.numpy_helper.to_array(tensor).copy()
    except Exception:  # An earlier change has broken it.
        return np.zeros(1)


def _numbers(model, rng):
    tensor = _any(onnx.TensorProto, model, rng)
    array = _array(tensor)
    if array.size and array.dtype.kind in "iuf" and rng.random() < 0.7:
        with np.errstate(all="ignore"):
            number = np.array(rng.choice(FLOATS if array.dtype.kind == "f" else NUMBERS)).astype(array.dtype)
        array.flat[rng.randrange(array.size)] = number
    else:
        array = np.resize(array, rng.choice([(), (0,), (1,), (array.size + 1,), (1, *array.shape), array.shape[1:]]))
    tensor.CopyFrom(onnx.numpy_helper.from_array(array, tensor.name))


def _shape(model, rng):
    if not model.graph.input:
        return _numbers(model, rng)
    shape = rng.choice(model.graph.input).type.tensor_type.shape
    sizes = [dim.dim_param or dim.dim_value for dim in shape.dim]
    if sizes and rng.random() < 0.7:
        sizes[rng.randrange(len(sizes))] = rng.choice([*"NNNMM", 0, 0, 1, 1, 2, 3, 10**9, 2**62])
    else:
        sizes = rng.choice([rearranged(sizes, rng), [], [1, *sizes], [1] * (32 - len(sizes)) + sizes])
    _set(shape.dim, onnx.helper.make_tensor_type_proto(1, sizes).tensor_type.shape.dim)


def _element_type(model, rng):
    """Of one input, or of all that have its type."""
    types = [info.type.tensor_type for info in model.graph.input] or [onnx.TypeProto().tensor_type]
    chosen, new = rng.choice(types), rng.choice([1, 2, 3, 6, 7, 9, 10, 11, 13, 16, rng.randrange(30)])
    for type in [x for x in types if x.elem_type == chosen.elem_type] if rng.random() < 0.6 else [chosen]:
        type.elem_type = new


def _wiring(model, rng):
    node = _any(onnx.NodeProto, model, rng)
    names = rng.choice([node.input, node.input, node.output])
    others = ["", "new", *(name for each in all_nodes(model.graph.node) for name in (*each.input, *each.output))]
    at = rng.randint(0, len(names))
    _set(names, [*names[:at], rng.choice(others), *names[at + 1 :]] if rng.random() < 0.6 else rearranged(names, rng))


def _op_type(model, rng):
    node = _any(onnx.NodeProto, model, rng)
    node.domain, node.op_type = rng.choice(sorted(IMPORTS))
    if node.domain:
        model.opset_import.add(domain=node.domain, version=1)
    if rng.random() < 0.7:
        del node.attribute[:]


def _opset(model, rng):
    _any(onnx.OperatorSetIdProto, model, rng).version = rng.randint(0, onnx.defs.onnx_opset_version())
