"""Just enough of protobuf's wire format to move weights between files and arrays, past the library's copies."""

GRAPH, INITIALIZER, RAW_DATA = 7, 5, 9
"""The numbers of these fields in a model, a graph and a tensor."""
_SIZED = 2


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field_header(number: int, length: int) -> bytes:
    """What comes before the `length` bytes of a string or message."""
    return _varint(number << 3 | _SIZED) + _varint(length)
