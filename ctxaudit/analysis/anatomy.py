"""One call laid out from its first token to its last."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.analysis.cache.breaks import EXPLAIN
from ctxaudit.analysis.cache.misses import Miss, reuse_of
from ctxaudit.analysis.hits import Hit, Place
from ctxaudit.analysis.log import Log
from ctxaudit.replay.caches.prefix import SECTIONS
from ctxaudit.trace import Call, Chain, Gap, Kind


class PromptPiece(NamedTuple):
    """A block, or with no link, tokens that the log's blocks do not hold: framing or unseen."""

    section: str
    link: Chain | None
    tokens: int
    zones: dict[str, int]  # the largest first
    read: int
    write: int
    stripped: bool  # earlier thinking that the provider takes out


def pieces_of(call: Call, log: Log) -> list[PromptPiece]:
    """Their tokens add up to the call's. A cache reads from the start, and writes what follows."""
    count, billed = call.counted, log.replay.billed[call.number]
    stripped = set() if log.catalog.of(call).keeps_thinking else _old_thinking(call)
    sizes: list[tuple[str, Chain | None, float]] = [
        ("unseen", None, count.unseen_head),
        ("framing", None, count.head * count.scale),
        *(
            (section, link, 0 if link in stripped else link.block.tokens * count.scale)
            for section in SECTIONS
            for link in getattr(call, section).since(0)
        ),
        ("framing", None, (count.tail + sum(k.block.tokens for k in stripped)) * count.scale),
        ("unseen", None, count.unseen_tail),
    ]
    pieces, position, start = [], 0.0, 0
    for section, link, size in sizes:
        position += size
        end = round(position)
        read, cached = (
            max(0, min(end, edge) - max(0, start)) for edge in (billed.read, billed.cached)
        )
        zones = _zones(call, section, link, end - start) if link else {}
        if link or end != start:
            tokens = end - start
            pieces.append(
                PromptPiece(section, link, tokens, zones, read, cached - read, link in stripped)
            )
        start = end
    return pieces


def misses_of(call: Call, log: Log) -> tuple[Miss, ...]:
    """With neither its prompt nor its reads in the log, a call is not known to have missed."""
    is_known = Gap.PROMPT not in call.gaps or (call.usage and call.usage.read is not None)
    reuse = reuse_of(call, log) if is_known else None
    return reuse.misses if reuse else ()


def breaks_of(call: Call, log: Log) -> Iterator[tuple[Miss, Hit]]:
    """Why the call read less than it could have, and where."""
    for miss in misses_of(call, log):
        if explain := EXPLAIN.get(miss.cause):
            yield miss, explain(call, miss)
        else:
            yield miss, Hit(call, miss.tokens, (Place(miss.before, note="the call before"),))


def _old_thinking(call: Call) -> set[Chain]:
    return {link for link in call.messages.turn.back() if link.block.kind is Kind.THINKING}


def _zones(call: Call, section: str, link: Chain, tokens: int) -> dict[str, int]:
    """As `Call.zones` counts them: what was retrieved for an earlier turn is history."""
    block, messages = link.block, call.messages
    is_earlier = section == "messages" and link.depth <= messages.turn.depth
    retrieved, memory = (
        tokens
        * (getattr(link.tally, zone) - getattr(link.parent.tally, zone))
        // (block.tokens or 1)
        for zone in ("retrieved", "memory")
    )
    if section != "messages":
        main = section
    elif link.is_result:
        main = "tool_results"
    else:
        main = "history" if is_earlier or link.depth > messages.asked.depth else "query"
    zones = {main: tokens - retrieved - memory, "memory": memory}
    aged = "history" if is_earlier else "retrieved"
    zones[aged] = zones.get(aged, 0) + retrieved
    ranked = sorted(zones.items(), key=lambda zone: -zone[1])
    return {zone: size for zone, size in ranked if size} or {main: 0}
