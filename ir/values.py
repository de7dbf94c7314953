"""What may stand for an SSA value when ops are built."""

from xdsl.ir import Operation, SSAValue


class ValueWrapper:
    """The base of a notation, such as `Term`. Whatever takes a value takes one of these too."""

    value: SSAValue


def as_value(value: SSAValue | Operation | ValueWrapper) -> SSAValue:
    return value.value if isinstance(value, ValueWrapper) else SSAValue.get(value)
