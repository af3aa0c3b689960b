"""How replies end."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from ctxaudit.analysis.budget.fit import shows_limit
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import NotShown
from ctxaudit.apis import APIS
from ctxaudit.catalog import Catalog
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Kind, Span, Stop

# Instructions stand at either end of a text; the middle is material.
_ENDS = 300
_LONG_FORM = re.compile(
    r"\b(?:(?:write|draft|compose) (?:me )?an? (?:[\w,-]+ ){0,2}?"
    r"(?<!short )(?<!brief )(?<!sentence )(?<!line )(?<!-word )(?<!for )(?<!the )(?<!this )"
    r"(?:essay|article|report|blog post|chapter|tutorial|guide)\b(?! (?:title|head|outline|name))"
    r"|(?:write|give|provide|produce) (?:me )?(?:an? )?"
    r"(?:long|detailed|comprehensive|in-depth|thorough),? \w+"
    r"|(?:explain|describe|answer)\b[^.\n]{0,60} "
    r"(?:in (?:great |full )?(?:detail|depth)|thoroughly)"
    r"|(?:at least|write an?) (?:[3-9]\d\d|\d,?\d{3})[- ]words?)\b",
    re.IGNORECASE,
)
_SHORT_FORM = re.compile(
    r"\b(?:(?:in|at most|under|within|up to|than|(?:reply|answer|respond) (?:only )?with)"
    r" (?:only |exactly |just )?"
    r"(?:(?:a single|one|two|three|[1-5]) (?:short )?(?:word|sentence|line)s?|\d\d? words)"
    r"|yes or no|only (?:with )?the (?:label|category|score))\b",
    re.IGNORECASE,
)


def is_cut(call: Call) -> bool:
    """Some frameworks mislabel the stop, so a reply exactly as long as its limit counts too."""
    if call.reply and call.reply.stop in (Stop.LIMIT, Stop.WINDOW):
        return True
    most = (call.options.output_limit or 0) * call.options.choices
    return bool(most and call.usage and call.usage.output == most)


class Replies(MeasureGroup):
    """The replies, and the output limits that they were given."""

    @cached_property
    def count(self) -> int:
        """How many calls the log shows an answer to."""
        return sum(bool(call.reply or call.usage) and not call.rejected for call in self._calls)

    @cached_property
    def longest(self) -> int:
        """The longest reply's tokens, reasoning included. 0 where the log has none."""
        return max(call.reply_tokens for call in self._calls)

    @cached_property
    def need(self) -> int:
        """The longest reply that the input should leave room for. That is not one which finished
        though it took most of the window, nor one which was cut with nearly all of it.
        """
        return max(needs(self._calls, self._log.catalog).values(), default=0)

    def cut(self, min_limit: float = 1, unusable: bool = False) -> Hits:
        """Replies that stopped at their limit or at the window's end. A limit under `min_limit`
        is taken as meant. With `unusable`, only those that lost a tool call, structured output or
        the whole answer. Facts: `limit` (none if unset), `output`, `lost` and `cause`: `limit`,
        `default` (the provider's own limit), `window`, or `unknown` where limits are not logged.
        """
        if not self.count:
            raise NotShown("replies")
        hits = [
            hit
            for hit in self._stopped
            if (hit.facts["limit"] is None or hit.facts["limit"] >= min_limit)
            and (hit.facts["lost"] or not unusable)
        ]
        return self._hits(hits, self.count)

    def cramped(self, limit: float, min_limit: float = 1) -> Hits:
        """Calls that ask for long-form text under an output limit smaller than that, unless the
        reply needed under half of it or is asked to be short. A limit under `min_limit` is taken as
        meant. The test is by English wording. Fact: `limit`.
        """
        if not any(map(shows_limit, self._calls)):
            raise NotShown("output limits")
        hits = []
        for call in self._calls:
            given = call.options.output_limit or 0
            if max(1, min_limit) <= given < limit and 2 * (call.reply_tokens or given) >= given:
                asks = _says(call, _LONG_FORM)
                if asks and not _says(call, _SHORT_FORM):
                    place = asks._replace(note="asks for a long reply")
                    hits.append(Hit(call, 0, (place,), {"limit": given}))
        return self._hits(hits)

    @cached_property
    def _stopped(self) -> list[Hit]:
        return [self._cut(call) for call in self._calls if is_cut(call)]

    def _cut(self, call: Call) -> Hit:
        limit, output = call.options.output_limit, call.reply_tokens
        window = self._log.catalog.window(call)
        filled = window and 0.99 * window <= call.input_tokens + output <= 1.01 * window
        if (filled and output != limit) or (call.reply and call.reply.stop is Stop.WINDOW):
            cause = "window"
        else:
            cause = "limit" if limit else "default" if shows_limit(call) else "unknown"
        facts = {"limit": limit, "output": output, "cause": cause, "lost": _lost(call)}
        place = Place(call, APIS[call.api].terms.limit if cause == "limit" else "")
        return Hit(call, output, (place,), facts)


def _lost(call: Call) -> str | None:
    reply, usage = call.reply, call.usage
    if not reply or reply.stop not in (Stop.LIMIT, Stop.WINDOW):
        return None
    said = [block for block in reply.blocks if block.kind is not Kind.THINKING and block.length]
    if said and said[-1].kind is Kind.TOOL_CALL:
        return "a tool call"
    if said:
        return "structured output" if "json" in (call.options.output_format or "") else None
    thought = reply.blocks or (usage and usage.reasoning)
    return "the whole answer" if thought else None


def _says(call: Call, wording: re.Pattern[str]) -> Place | None:
    for section, link in ("messages", call.messages.asked), ("system", call.system):
        text = link.block.text if link else ""
        found = wording.search(text, 0, _ENDS) or wording.search(text, max(0, len(text) - _ENDS))
        if found:
            return Place(call, section, link, Span(*found.span()))
    return None


def needs(calls: Iterable[Call], catalog: Catalog) -> Counter[str]:
    """`Replies.need` by model, since one model's replies say nothing of another's."""
    longest: Counter[str] = Counter()
    for call in calls:
        if (size := call.reply_tokens) > longest[call.model]:
            window = catalog.window(call)
            if not window or size <= window * (0.9 if is_cut(call) else 0.5):
                longest[call.model] = size
    return longest
