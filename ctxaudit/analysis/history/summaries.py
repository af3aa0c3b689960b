"""Calls that only condense a conversation or its sources, and a cheaper model for them."""

import re
from bisect import bisect
from collections import Counter
from functools import lru_cache

from ctxaudit.analysis.history.cuts import DISTINCT_LINE, Cut, Cuts
from ctxaudit.analysis.log import Log
from ctxaudit.catalog import Catalog
from ctxaudit.layout.spans import both_ends
from ctxaudit.trace import Block, Call, Chain, Kind, unvisited

NEARBY = 50  # summaries before a cut among which its own is looked for
SAMPLE = 8  # summaries that are looked for in the calls after them
_QUOTE = 80  # characters by which a summary is known again
_ENDS = 400  # characters at each end of a text, where an instruction would be
_CONDENSE = re.compile(
    r"(?:^|[.:>\n]\s*|please |task is to |job is to |progressively |tasked with |you )"
    r"(?:summari[sz](?:e|ing)|condense|compact|compress|distill"
    r"|(?:create|write|produce|provide|generate) an? (?:\w+,? ){0,3}summary (?:of|about))"
    r" (?:\w+ ){0,4}(?:conversations?|chat|dialog(?:ue)?|history(?! of)|(?:earlier|older) messages"
    r"|tool (?:output|result)s?|retrieved \w+)\b"
    r"|following conversation,? and (?:create|write|produce) an? (?:\w+ ){0,2}summary"
    r"|context checkpoint compaction|relevant context from the conversation history"
    r"|extract any part of the context \W?as is\W? that is relevant"
)
_HINTS = "summar", "condense", "compact", "compress", "distill", "extract "


def condenses(call: Call) -> bool:
    """Whether its latest message, or the system prompt of a one-turn call, asks for that."""
    messages = call.messages
    if not messages.depth or messages.block.role != "user":
        return False
    is_only_job = messages.turns == 1 and call.system.depth and not call.tools.depth
    return _asks(messages.block) or bool(is_only_job and _asks(call.system.block))


@lru_cache(256)
def _asks(block: Block) -> bool:
    text = block.text if block.kind is Kind.TEXT else ""
    text = both_ends(text, _ENDS).lower()
    return any(map(text.__contains__, _HINTS)) and bool(_CONDENSE.search(text))


def on_cheaper_model(call: Call, catalog: Catalog) -> Call:
    """The same call where the vendor has no small model, or the prompt would not fit it."""
    name = catalog.of(call).cheaper
    window = catalog.model(name, call.host).window if name else None
    if not (name and window) or call.input_tokens + call.reply_tokens > window:
        return call
    return call._replace(model=name)


def summary_cost(cut: Cut, log: Log) -> int:
    """Of the call that wrote the summary which took the place of what was cut."""
    call, summaries = cut.after, log.derived(_summaries)
    links = [*call.system.back(), *call.messages.since(cut.shared.depth)] if summaries else []
    text = "\n".join(link.block.text for link in links if link.block.kind is Kind.TEXT)
    end = bisect(summaries, (call.number, ""))
    for number, quote in reversed(summaries[max(0, end - NEARBY) : end]):
        if number >= cut.before.number and quote in text:
            return log.replay.costs[number] or 0
    return 0


def saved_by_cuts(calls: list[Call], cuts: Cuts, log: Log) -> int | None:
    """What resending the cut history would have cost. None if it would not have fitted."""
    freed = saved = 0
    for call in calls:
        if cut := cuts.get(call.number):
            added = cut.before.reply_tokens + call.messages.block.tokens
            freed += max(0, cut.before.input_tokens + added - call.input_tokens)
        whole, window = call.input_tokens + freed, log.catalog.window(call)
        rates = log.catalog.rates(call, whole)
        if not (rates and window) or whole > window / 2:
            return None
        cache = log.catalog.of(call).cache
        cached = cache and whole >= cache.minimum and (call.is_marked or not cache.needs_markers)
        saved += freed * (rates.read if cached else rates.input)
    return saved


def main_models(log: Log) -> set[str]:
    """Those whose work the summaries serve. Where none does, summarizing is the product."""
    calls = log.trace.calls
    lead: Counter[str] = Counter()  # of calls with something to condense, over those that do it
    for call in calls:
        has_context = call.messages.items > 1 or call.messages.tally.retrieved
        lead[call.model] += -1 if condenses(call) else bool(has_context)
    models = {model for model, count in lead.items() if count > 0}
    # Sources may be condensed one by one, in more calls than use them.
    summaries = log.derived(_summaries)
    for number, quote in summaries[:: 1 + len(summaries) // SAMPLE]:
        visited: set[Chain] = set()
        for call in calls[number + 1 : number + NEARBY] if len(quote) >= DISTINCT_LINE else ():
            if call.model not in models and not condenses(call):
                links = unvisited(call.system, visited) + unvisited(call.messages, visited)
                if any(quote in link.block.text for link in links):
                    models.add(call.model)
    return models


def _summaries(log: Log) -> list[tuple[int, str]]:
    """Each summarizing call's number, and the last words of what it wrote."""
    return [
        (call.number, quote)
        for call in log.trace.calls
        if call.reply and call.reply.blocks and condenses(call)
        if (quote := call.reply.blocks[-1].text[-2 * _QUOTE :][:_QUOTE].strip())
    ]
