"""Text that tells the model nothing: encoded data, and copies."""

from functools import cache

from ctxaudit.analysis.content.binary import base64_in
from ctxaudit.analysis.content.repeats import Repeats, Repetition
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.resent import SHOWN, resent
from ctxaudit.analysis.tools.results import tool_of
from ctxaudit.layout.spans import glimpse
from ctxaudit.measures.group import Shown
from ctxaudit.trace import Block, Call, Chain, Span

# Prose and code take a token for every three to five characters, base64 for fewer than two.
_TEXT_CHARACTERS = 4


class Content(Shown):
    """Text that takes tokens and adds nothing."""

    def base64(self, tokens: int) -> Hits:
        """Calls with a text that holds at least that many tokens of base64. Facts: `blocks` (how
        many), and the costliest one's `size`, `characters`, `sends` and `tool` (or none).
        """

        @cache
        def size(block: Block) -> int:
            encoded = _length(base64_in(block))
            rest = (block.length - encoded) // _TEXT_CHARACTERS
            found = min(encoded, max(block.tokens - rest, block.tokens * encoded // block.length))
            return found if found >= tokens else 0

        def weigh(link: Chain) -> int:
            block = link.block
            return size(block) if min(block.tokens, block.length) >= max(tokens, 1) else 0

        carrying, loads = resent(self._shown, weigh)
        if not loads:
            return self._hits([])
        link = loads[0].link
        facts = {
            "blocks": len(loads),
            "size": loads[0].tokens,
            "characters": _length(base64_in(link.block)),
            "sends": loads[0].sends,
            "tool": tool_of(link) if link.block.role == "tool" else None,
        }
        places = tuple(
            Place(load.call, load.section, load.link, glimpse(base64_in(load.link.block)[0]))
            for load in loads[:SHOWN]
        )
        return self._hits(Hit(call, size, places, facts) for call, size in carrying)

    def repeated(self, tokens: int, share: float = 0) -> Hits:
        """Calls in which exact copies of earlier text take at least that many tokens and that
        share of the input. Facts: `share`, and `tool` (or none) for the latest copy.
        """
        repeats, found = self._log.derived(_repeats), []
        for call in self._shown:
            if call.system.tokens + call.messages.tokens < 2 * tokens / call.counted.scale:
                continue
            copied = repeats.seen(call.system).copied + repeats.seen(call.messages).copied
            copied += sum(copy.tokens for copy in repeats.of_system(call))
            size = call.scaled(copied)
            if size and size >= tokens and size >= share * call.input_tokens:
                found.append((call, size))
        if not found:
            return self._hits([])
        worst, size = max(found, key=lambda entry: entry[1])
        copy, places = _latest_copy(worst, repeats)
        tool = tool_of(copy.link) if copy.link.block.role == "tool" else None
        facts = {"share": size / worst.input_tokens, "tool": tool}
        return self._hits(Hit(call, size, places, facts) for call, size in found)


def _repeats(_: object) -> Repeats:
    return Repeats()


def _latest_copy(call: Call, repeats: Repeats) -> tuple[Repetition, tuple[Place, ...]]:
    if copy := repeats.seen(call.messages).latest:
        sections = "messages", "messages"
    elif copy := repeats.seen(call.system).latest:
        sections = "system", "system"
    else:
        copy, sections = repeats.of_system(call)[0], ("messages", "system")
    again = Place(call, sections[0], copy.link, glimpse(copy.spans[0]), "sent again here")
    first = Place(call, sections[1], copy.original, note="first sent here")
    return copy, (again,) if copy.original is copy.link else (again, first)


def _length(spans: list[Span]) -> int:
    return sum(end - start for start, end in spans)
