"""What may stand for an SSA value when ops are built."""

from xdsl.ir import Operation, OpResult, SSAValue


class ValueWrapper:
    """The base of a notation, such as `Term`. Whatever takes a value takes one of these too."""

    value: SSAValue


def as_value(value: SSAValue | Operation | ValueWrapper) -> SSAValue:
    if value.__class__ is OpResult:  # As in `spec_of`, for speed.
        return value
    return value.value if isinstance(value, ValueWrapper) else SSAValue.get(value)
