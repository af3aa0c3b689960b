"""Which rows of a long request are worth a line of their own."""

from collections.abc import Container, Iterator, Sequence
from heapq import nlargest
from itertools import groupby

from ctxaudit.results.inspection import BlockView, ChunkView, Inspection

SHORT = 12  # a list of this many is shown whole
FIRST, LAST, LARGEST = 2, 4, 3


def cache_state(blocks: Sequence[BlockView]) -> str:
    """Block sizes are shares of a total, so a sliver on the far side of an edge is ignored."""
    size = sum(block.tokens for block in blocks)
    read = sum(block.cache_read_tokens for block in blocks)
    written = sum(block.cache_write_tokens for block in blocks)
    if size <= 0:
        return ""
    if 0.05 * size < read < 0.95 * size:
        return f"{read / size:.0%} read"
    return "read" if read > size / 2 else "written" if written > size / 2 else ""


def notable_blocks(inspection: Inspection) -> set[int]:
    """The ends and the largest of each section, the question, and where the cache acts."""
    blocks = inspection.blocks
    kept = {miss.block for miss in inspection.cache.misses if miss.block is not None}
    state = None
    for index, block in enumerate(blocks):
        before, state = state, cache_state([block]) if block.tokens else state
        if block.marker_seconds or state != before or any(map(_is_among_best, block.chunks)):
            kept.add(index)
    kept.update([index for index, block in enumerate(blocks) if "query" in block.zones][-FIRST:])
    for section, run in groupby(range(len(blocks)), lambda index: blocks[index].section):
        indexes = list(run)
        kept.update(nlargest(LARGEST, indexes, key=lambda index: blocks[index].tokens))
        if len(indexes) <= SHORT:
            kept.update(indexes)
        elif section != "tools":
            kept.update(indexes[:FIRST], indexes[-LAST:])
    return kept


def notable_chunks(block: BlockView) -> set[int]:
    indexes = range(len(block.chunks))
    if len(indexes) <= SHORT:
        return set(indexes)
    best = (i for i in indexes if _is_among_best(block.chunks[i]))
    return {*indexes[:FIRST], *best, *indexes[-FIRST:]}


def _is_among_best(chunk: ChunkView) -> bool:
    return chunk.rank is not None and chunk.rank <= LARGEST


def runs(count: int, kept: Container[int]) -> Iterator[list[int]]:
    """Each kept index alone, and those between them together."""
    for is_kept, run in groupby(range(count), kept.__contains__):
        indexes = list(run)
        yield from ([index] for index in indexes) if is_kept else [indexes]
