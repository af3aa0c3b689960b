"""How replies end, and how long they are asked to be."""

import re
from collections import Counter
from collections.abc import Iterable

from ctxaudit.analysis.budget.fit import shows_limit
from ctxaudit.analysis.hits import Hit, HitFacts, Place
from ctxaudit.apis import APIS
from ctxaudit.catalog import Catalog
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


class CutReplyFacts(HitFacts):
    limit: int | None
    output: int
    cause: str  # limit, default (the provider's own limit), window, or unknown (limits not logged)
    lost: str | None  # a tool call, structured output or the whole answer


def is_cut(call: Call) -> bool:
    """Some frameworks mislabel the stop, so a reply exactly as long as its limit counts too."""
    if call.reply and call.reply.stop in (Stop.LIMIT, Stop.WINDOW):
        return True
    most = (call.options.output_limit or 0) * call.options.choices
    return bool(most and call.usage and call.usage.output == most)


def cut_reply(call: Call, catalog: Catalog) -> Hit[CutReplyFacts]:
    limit, output, window = call.options.output_limit, call.reply_tokens, catalog.window(call)
    filled = window and 0.99 * window <= call.input_tokens + output <= 1.01 * window
    if (filled and output != limit) or (call.reply and call.reply.stop is Stop.WINDOW):
        cause = "window"
    else:
        cause = "limit" if limit else "default" if shows_limit(call) else "unknown"
    place = Place(call, APIS[call.api].terms.limit if cause == "limit" else "")
    return Hit(call, output, (place,), CutReplyFacts(limit, output, cause, lost_by_cut(call)))


def lost_by_cut(call: Call) -> str | None:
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


def asks_for_long_reply(call: Call) -> Place | None:
    asks = _says(call, _LONG_FORM)
    return asks if asks and not _says(call, _SHORT_FORM) else None


def _says(call: Call, wording: re.Pattern[str]) -> Place | None:
    for section, link in ("messages", call.messages.asked), ("system", call.system):
        text = link.block.text if link else ""
        found = wording.search(text, 0, _ENDS) or wording.search(text, max(0, len(text) - _ENDS))
        if found:
            return Place(call, section, link, Span(*found.span()), "asks for a long reply")
    return None


def needs(calls: Iterable[Call], catalog: Catalog) -> Counter[str]:
    """By model, the longest reply that the input should leave room for."""
    longest: Counter[str] = Counter()
    for call in calls:
        if (size := call.reply_tokens) > longest[call.model]:
            window = catalog.window(call)
            if not window or size <= window * (0.9 if is_cut(call) else 0.5):
                longest[call.model] = size
    return longest
