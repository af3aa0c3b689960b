"""Text that tells the model nothing: encoded data, and copies."""

from collections.abc import Iterable, Sequence
from itertools import islice

from ctxaudit.analysis.cache.moving import moving_text
from ctxaudit.analysis.content.binary import base64_in, base64_size
from ctxaudit.analysis.content.encoding import (
    MIN_TOKENS,
    is_billed_as_shown,
    plainly,
    wasted_tokens,
)
from ctxaudit.analysis.content.reasoning import Reasoning
from ctxaudit.analysis.content.repeats import Repeats
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.resent import NAMED, resent
from ctxaudit.analysis.tools.results import tool_of
from ctxaudit.catalog import profile_of
from ctxaudit.layout.spans import glimpse
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.tokens import counter_for
from ctxaudit.trace import Call, Chain, Span, common_length, folding


class Base64Facts(HitFacts):
    blocks: int  # how many hold base64; the other facts are of the costliest
    characters: int
    size: int
    sends: int
    tool: str | None  # that returned it


class RepeatFacts(HitFacts):
    share: float  # of the input
    tool: str | None  # that returned the latest copy
    form: str  # exact, route (it came two ways), data (JSON beside text), tools or history


class EncodingFacts(HitFacts):
    share: float  # of the input
    wastes: list[str]  # in the costliest text, such as `JSON encoded twice`
    tool: str | None  # that returned it


class ReasoningFacts(HitFacts):
    share: float  # of the input


class ContentMeasures(MeasureGroup):
    """Text that takes tokens and adds nothing."""

    def base64(self, tokens: int) -> Hits[Base64Facts]:
        """Calls with a text that holds at least that many tokens of base64."""

        def weigh(link: Chain) -> int:
            block = link.block
            is_large = block.length >= max(tokens, 1)
            size = self._log.shared(base64_size, block)[1] if is_large else 0
            return size if size >= tokens else 0

        sizes, blocks = resent(self._with_text(tokens), weigh, max(tokens, 1))
        if not blocks:
            return Hits()
        link, _, size, sends = blocks[0]
        facts = Base64Facts(len(blocks), base64_size(link.block)[0], size, sends, _tool(link))
        places = (b.first._replace(span=glimpse(base64_in(b.link.block)[0])) for b in blocks)
        return self._alike(sizes, facts, *islice(places, NAMED))

    def repeated(self, tokens: int, share: float = 0) -> Hits[RepeatFacts]:
        """Calls in which copies of earlier text take at least that many tokens and that share of
        the input. A copy may differ in quoting, spacing or line numbers where it came another way.
        """
        repeats = self._log.shared(Repeats, profile_of(self._calls[0]).injects)
        sizes = [
            (call, size)
            for call in self._with_text(2 * tokens)
            if call.own_tokens >= 2 * tokens / call.counted.scale
            if (size := repeats.tokens(call)) >= max(1, tokens, share * call.input_tokens)
        ]
        if not sizes:
            return Hits()
        worst, size = max(sizes, key=lambda entry: entry[1])
        copy, section, first_section = repeats.latest(worst)
        places = [Place(worst, section, copy.link, glimpse(copy.spans[0]), "sent again here")]
        if copy.original is not copy.link:
            places.append(Place(worst, first_section, copy.original, note="first sent here"))
        facts = RepeatFacts(size / worst.input_tokens, _tool(copy.link), copy.form)
        return self._alike(sizes, facts, *places)

    def encoded(self, tokens: int, share: float = 0) -> Hits[EncodingFacts]:
        """Calls that spend that many tokens, and that share of the input, on escapes of non-ASCII
        characters, on JSON that is encoded twice, or on deep indentation.
        """
        calls = [c for c in self._with_text(tokens) if c.own_tokens >= tokens]
        calls = list(filter(is_billed_as_shown, calls))
        if not calls:
            return Hits()
        counter = counter_for(self._model(calls[0]), calls[0].api, self._log.trace.tokenizer)
        sizes, blocks = resent(calls, lambda link: wasted_tokens(link.block, counter), MIN_TOKENS)
        if not (sizes := _large(sizes, tokens, share)):
            return Hits()
        link, first, *_ = blocks[0]
        plain = plainly(link.block)
        assert plain
        start = common_length(link.block.text, plain.text)
        place = first._replace(span=glimpse(Span(start, link.block.length)))
        return self._alike(
            sizes, EncodingFacts(_share(sizes), sorted(plain.wastes), _tool(link)), place
        )

    def reasoning(self, tokens: int, share: float = 0) -> Hits[ReasoningFacts]:
        """Calls whose earlier turns hold that many tokens of reasoning as plain text, and that
        share of the input: between tags such as `<think>`, or as a logged reply gave it.
        """
        calls = [c for c in self._with_text(tokens / 2) if c.messages.turn.tokens >= tokens / 2]
        within = Reasoning(self._calls if calls else []).within
        total = folding(lambda size, link: size + link.block.tokens_in(*within(link)), 0)
        found = ((c, c.scaled(total(c.messages.turn))) for c in calls if is_billed_as_shown(c))
        if not (sizes := _large(found, tokens, share)):
            return Hits()
        worst, _ = max(sizes, key=lambda entry: entry[1])
        link = next(filter(within, worst.messages.turn.back()))
        place = Place(worst, "messages", link, glimpse(within(link)[0]), "reasoning")
        return self._alike(sizes, ReasoningFacts(_share(sizes)), place)

    def moving(self, tokens: int) -> Hits:
        """Calls in which at least that many tokens of fixed text were taken out of the history,
        and sent again with the newest message.
        """
        hits = []
        for text in moving_text(self._with_text(tokens), tokens):
            call, (link, spans) = text.call, next(iter(text.spans.items()))
            place = Place(call, "messages", link, glimpse(spans[0]), "moved here again")
            if text.moved:
                hits.append(
                    Hit(call, call.scaled(text.tokens), (place,), None, self._log.previous(call))
                )
        return self._hits(hits)

    def _with_text(self, tokens: float) -> Sequence[Call]:
        return self._with_prompts_if(self._survey.most_text >= tokens)


def _large(sizes: Iterable[tuple[Call, int]], tokens: int, share: float) -> list[tuple[Call, int]]:
    return [(call, n) for call, n in sizes if n >= max(1, tokens, share * call.input_tokens)]


def _share(sizes: list[tuple[Call, int]]) -> float:
    """Of the input, in the call with the most."""
    call, size = max(sizes, key=lambda entry: entry[1])
    return size / call.input_tokens


def _tool(link: Chain) -> str | None:
    return tool_of(link) if link.block.role == "tool" else None
