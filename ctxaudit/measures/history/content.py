"""Text that tells the model nothing: encoded data, and copies."""

from itertools import islice

from ctxaudit.analysis.content.binary import base64_in, base64_size
from ctxaudit.analysis.content.repeats import Repeats
from ctxaudit.analysis.hits import HitFacts, Hits, Place
from ctxaudit.analysis.resent import NAMED, resent
from ctxaudit.analysis.tools.results import tool_of
from ctxaudit.layout.spans import glimpse
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Chain


class Base64Facts(HitFacts):
    blocks: int  # how many hold base64; the other facts are of the costliest
    characters: int
    size: int
    sends: int
    tool: str | None  # that returned it


class RepeatFacts(HitFacts):
    share: float  # of the input
    tool: str | None  # that returned the latest copy


class ContentMeasures(MeasureGroup):
    """Text that takes tokens and adds nothing."""

    def base64(self, tokens: int) -> Hits[Base64Facts]:
        """Calls with a text that holds at least that many tokens of base64."""

        def weigh(link: Chain) -> int:
            block = link.block
            is_large = min(block.tokens, block.length) >= max(tokens, 1)
            size = self._log.shared(base64_size, block)[1] if is_large else 0
            return size if size >= tokens else 0

        sizes, blocks = resent(self._with_prompts, weigh)
        if not blocks:
            return Hits()
        link, _, size, sends = blocks[0]
        facts = Base64Facts(len(blocks), base64_size(link.block)[0], size, sends, _tool(link))
        places = (b.first._replace(span=glimpse(base64_in(b.link.block)[0])) for b in blocks)
        return self._alike(sizes, facts, *islice(places, NAMED))

    def repeated(self, tokens: int, share: float = 0) -> Hits[RepeatFacts]:
        """Calls in which exact copies of earlier text take at least that many tokens and that
        share of the input.
        """
        repeats = self._log.shared(Repeats)
        sizes = [
            (call, size)
            for call in self._with_prompts
            if call.system.tokens + call.messages.tokens >= 2 * tokens / call.counted.scale
            if (size := repeats.tokens(call)) >= max(1, tokens, share * call.input_tokens)
        ]
        if not sizes:
            return Hits()
        worst, size = max(sizes, key=lambda entry: entry[1])
        copy, section, first_section = repeats.latest(worst)
        places = [Place(worst, section, copy.link, glimpse(copy.spans[0]), "sent again here")]
        if copy.original is not copy.link:
            places.append(Place(worst, first_section, copy.original, note="first sent here"))
        return self._alike(sizes, RepeatFacts(size / worst.input_tokens, _tool(copy.link)), *places)


def _tool(link: Chain) -> str | None:
    return tool_of(link) if link.block.role == "tool" else None
