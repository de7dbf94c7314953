"""An indexing map is a strided view: the operand, seen with one axis for each loop of the nest."""

from collections.abc import Sequence

from netwright.codegen.python import helpers
from netwright.codegen.python.writer import Extent, PythonWriter, product_text, tuple_text
from netwright.loops.nests import Access, Nest, shape_of


def loop_extents(writer: PythonWriter, nest: Nest) -> list[Extent]:
    return [writer.extent(*nest.extent_source(loop)) for loop in nest.loops]


def loop_view(writer: PythonWriter, access: Access, loops: Sequence[int], extents: Sequence[Extent]) -> str:
    """Axis i of the view follows `loops[i]`, and has size 1 where that loop does not move the access."""
    text, moving = writer[access.value], access.loops
    if not access.is_direct:
        shape = [extents[loop] if loop in moving else 1 for loop in loops]
        starts = [subscript.offset for subscript in access.subscripts]
        steps = [{loops.index(loop): step for loop, step in s.steps if loop in loops} for s in access.subscripts]
        arguments = f"{text}, {tuple_text(shape)}, {tuple_text(starts)}, {tuple_text(steps)}"
        return f"{writer.helper(helpers.windows)}({arguments})"
    order = [moving.index(loop) for loop in loops if loop in moving]
    axes = [subscript.loop for subscript in access.subscripts]
    if axes == [loop if loop in moving else None for loop in loops] and all(
        size == 1 for size, loop in zip(shape_of(access.value), axes) if loop is None
    ):
        return text
    if not access.is_permutation:
        # The ellipsis keeps a view where NumPy would give a scalar.
        text += f"[{', '.join(':' if s.steps else str(s.offset) for s in access.subscripts)}, ...]"
    if order != sorted(order):
        text += f".transpose{tuple_text(order)}"
    if len(order) < len(loops):
        text += f"[{', '.join(':' if loop in moving else 'None' for loop in loops)}]"
    return text


def grouped_view(
    writer: PythonWriter, access: Access, groups: Sequence[Sequence[int]], extents: Sequence[Extent]
) -> str:
    """One axis for each group of loops. NumPy copies if the strides do not allow a view."""
    text = loop_view(writer, access, [loop for group in groups for loop in group], extents)
    if all(len(group) == 1 for group in groups):
        return text
    shape = (product_text(extents[loop] for loop in group if loop in access.loops) for group in groups)
    return f"{text}.reshape{tuple_text(shape)}"
