"""Where the text of each zone lies in a call."""

from collections.abc import Iterator
from time import process_time
from typing import Literal, NamedTuple, get_args

from ctxaudit.layout.spans import own_spans
from ctxaudit.trace import EMPTY, Block, Call, Chain, Gap, Span, folding

Zone = Literal["system", "tools", "memory", "retrieved", "history", "tool_results", "query"]
HIDDEN_BY = {"system": Gap.SYSTEM, "tools": Gap.TOOLS}


class ZoneText(NamedTuple):
    """In a chain past its first `after` blocks, the text of one sort."""

    section: str
    chain: Chain
    sort: str  # memory, retrieved, or else the role whose own text it is
    after: int = 0


def zone_texts(call: Call, zone: Zone) -> list[ZoneText]:
    """They follow `Call.zones`: what was retrieved for earlier turns is history by now."""
    system, messages, earlier = call.system, call.messages, call.messages.turn
    match zone:
        case "tools":
            return [ZoneText("tools", call.tools, "")]
        case "system" | "memory":
            return [ZoneText("system", system, zone), ZoneText("messages", messages, zone)]
        case "retrieved":
            return [
                ZoneText("system", system, zone),
                ZoneText("messages", messages, zone, earlier.depth),
            ]
        case "tool_results":
            return [ZoneText("messages", messages, "tool")]
        case "query":
            return [ZoneText("messages", messages, "user", earlier.depth)]
        case "history":
            said = [ZoneText("messages", earlier, sort) for sort in ("user", "retrieved")]
            return [*said, ZoneText("messages", messages, "assistant")]
    raise ValueError(f"there is no zone '{zone}'")


def spans(block: Block, sort: str) -> list[Span]:
    layout = block.layout
    if sort in ("memory", "retrieved"):
        return list(getattr(layout, sort)) if layout else []
    return own_spans(block) if block.role == sort and not block.deferred else []


def zone_sizes(call: Call) -> Iterator[tuple[Zone, int, int]]:
    """The text of each zone, in characters and in our own count."""
    for zone in get_args(Zone):
        found = [
            (span.end - span.start, link.block.tokens_in(span))
            for _, chain, sort, after in zone_texts(call, zone)
            for link in chain.since(after)
            for span in spans(link.block, sort)
        ]
        yield zone, sum(length for length, _ in found), sum(tokens for _, tokens in found)


# A pattern may take this long, and more for each character that it searches.
PATTERN_SECONDS, SECONDS_A_CHARACTER = 2.0, 1e-5


class PatternSearch:
    """One pattern over one sort of text. Each distinct block is searched once."""

    def __init__(self, pattern: str, sort: str) -> None:
        import regex  # unlike `re`, it can be stopped

        self._pattern, self._sort = regex.compile(pattern), sort
        self._seconds_left = PATTERN_SECONDS
        self._found: dict[tuple[int, Span], Span | None] = {}
        self.last = folding(lambda last, link: link if self.within(link.block) else last, EMPTY)

    def _search(self, text: str) -> Span | None:
        self._seconds_left += SECONDS_A_CHARACTER * len(text)
        began = process_time()
        try:
            found = self._pattern.search(text, timeout=max(self._seconds_left, 0.001))
        except TimeoutError:
            raise ValueError(
                f"the pattern {self._pattern.pattern!r} is too slow. Look for a repeat"
                " within a repeat, as in (a+)+"
            ) from None
        self._seconds_left = min(PATTERN_SECONDS, self._seconds_left - process_time() + began)
        return Span(*found.span()) if found else None

    def within(self, block: Block) -> Span | None:
        for start, end in spans(block, self._sort):
            key = block.digest, Span(start, end)
            if key not in self._found:
                found = self._search(block.text[start:end])
                self._found[key] = found and Span(start + found.start, start + found.end)
            if self._found[key]:
                return self._found[key]
        return None
