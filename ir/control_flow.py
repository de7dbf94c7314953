"""The graph of the blocks of a region."""

from collections.abc import Iterator, Sequence

from xdsl.ir import Block, Region


def successors(block: Block) -> Sequence[Block]:
    return block.last_op.successors if block.last_op else ()


def reachable_blocks(region: Region) -> list[Block]:
    """In reverse post-order: only the branch that closes a loop leads to an earlier block."""
    entry = region.blocks[0]
    seen, finished = {entry}, []
    path: list[tuple[Block, Iterator[Block]]] = [(entry, reversed(successors(entry)))]
    while path:
        if (block := next((block for block in path[-1][1] if block not in seen), None)) is None:
            finished.append(path.pop()[0])
        else:
            seen.add(block)
            path.append((block, reversed(successors(block))))
    return finished[::-1]


def dominators(region: Region) -> dict[Block, set[Block]]:
    """For each block that can be reached, those that every path to it passes, with the block itself."""
    entry, *others = reachable_blocks(region)
    found, has_changed = {entry: {entry}}, True
    while has_changed:
        has_changed = False
        for block in others:
            passed = {block} | set.intersection(*(found[before] for before in block.predecessors() if before in found))
            has_changed |= found.get(block) != passed
            found[block] = passed
    return found
