"""For each cause of a cache miss, the exact place and what changed there."""

import json
import re
from collections.abc import Callable, Iterator

from ctxaudit.analysis.cache.differences import (
    Cause,
    first_difference,
    loaded_tools,
    marks_messages,
)
from ctxaudit.analysis.cache.markers import MarkerFacts, cached_history, last_marker
from ctxaudit.analysis.cache.misses import ASSUMED, NOISE_TOKENS, Miss
from ctxaudit.analysis.cache.sources import SHARED_TOKENS, seconds_between
from ctxaudit.analysis.hits import Hit, HitFacts, Place
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.templates.shapes import Run
from ctxaudit.analysis.templates.template import Template
from ctxaudit.apis.settings import setting_path
from ctxaudit.trace import Call, Kind, Span, common_length

_BREAK = "the cache breaks here"
_IN_WORD = r'[^\s",\u3000-\u9fff\uff00-\uffef]*'  # Chinese and Japanese have no spaces to stop at
_WORD_START, _WORD_END = re.compile(f"{_IN_WORD}$"), re.compile(_IN_WORD)
_ORDERS = re.compile(r"\b(?:must|never|always|do not|don't|refuse|may not|not allowed)\b", re.I)
_KINDS_OF_FILLING = {
    "a clock": re.compile(r"\d:\d\d|\d[\u65f6\u6642]\d|\b1\d{9}"),
    "an id": re.compile(r"(?=[a-f-]*\d)[0-9a-f-]{12,}|\bid\b|_id\b|cch=", re.IGNORECASE),
    "a date": re.compile(r"\d{4}-\d\d-\d\d"),
}


class PrefixFacts(HitFacts):
    kind: str  # of span: a clock, an id, a date, memory, retrieved text or text
    section: str
    stranded: int  # the tokens behind it
    in_history: bool
    instructs: bool = False  # whether it gives the model orders, by a few English words


class ToolChangeFacts(HitFacts):
    change: str  # order, key order, set or definition
    hides_prefix: bool  # whether the system prompt behind the tools changes too


class HistoryChangeFacts(HitFacts):
    change: str  # window, result, thinking, key order, last turn or edit


class SettingFacts(HitFacts):
    setting: str


class HostFacts(HitFacts):
    host: str
    before: str  # that of the call before


class UnmarkedFacts(HitFacts):
    in_history: bool


class ExpiryFacts(HitFacts):
    gap: float  # seconds
    head_only: bool  # whether only the marker on the system prompt needs the longer lifetime


def differing_spans(mine: str, theirs: str) -> tuple[Span, Span]:
    """In each text, the whole words between what both begin with and what both end with."""
    start = common_length(mine, theirs)
    end = common_length(mine[start:][::-1], theirs[start:][::-1])
    word = _WORD_START.search(mine, max(0, start - 60), start)
    start = word.start() if word else start

    def span(text: str) -> Span:
        rest = _WORD_END.match(text, len(text) - end, len(text) - end + 60)
        return Span(start, rest.end() if rest else len(text) - end)

    return span(mine), span(theirs)


def _versions(call: Call, before: Call, section: str, note: str) -> tuple[Place, ...]:
    """The first difference, as the earlier call had it and as this one has."""
    mine, theirs = first_difference(getattr(call, section), getattr(before, section))
    texts = [link.block.text if link else "" for link in (mine, theirs)]
    spans = differing_spans(*texts)
    here = Place(call, section, mine, spans[0], _BREAK) if mine else Place(call, note=_BREAK)
    return (here, Place(before, section, theirs, spans[1], note)) if theirs else (here,)


def kind_of_filling(run: Run) -> str:
    block = run.link.block
    for kind, spans in (
        ("memory", block.layout.memory if block.layout else ()),
        ("retrieved text", block.layout.retrieved if block.layout else ()),
    ):
        if any(span.start < run.span.end and run.span.start < span.end for span in spans):
            return kind
    text = block.text[slice(*run.span)]
    kinds = (kind for kind, pattern in _KINDS_OF_FILLING.items() if pattern.search(text))
    return next(kinds, "text") if len(text) < 300 else "text"


def _instructs(run: Run) -> bool:
    is_own = kind_of_filling(run) not in ("memory", "retrieved text")
    return is_own and bool(_ORDERS.search(run.link.block.text, *run.span))


def _prefix(call: Call, miss: Miss) -> Hit:
    template = miss.template
    in_system = call.system.digest != miss.before.system.digest
    section = "system" if in_system else "messages"
    shape = template.system(call) if in_system else template.turn(call)
    filling = next(iter(shape.filled), None)
    places = _versions(call, miss.before, section, "the call before")
    is_shuffled = template.in_usual_order(call.system) is template.in_usual_order(
        miss.before.system
    )
    resent = call.messages.shared_with(miss.before.messages).tokens if in_system else 0
    unfilled = "the order of the text" if in_system and is_shuffled else "text"
    facts = PrefixFacts(
        kind=kind_of_filling(filling) if filling else unfilled,
        section=section,
        stranded=min(miss.tokens, miss.difference.readable - miss.difference.intact),
        in_history=call.previous == miss.before.number or resent >= SHARED_TOKENS,
        instructs=in_system and any(map(_instructs, shape.filled)),
    )
    return Hit(call, miss.tokens, places, facts)


def foreseen(call: Call, template: Template, log: Log) -> Iterator[Hit[PrefixFacts]]:
    """The break that a clock or an id will cause, where no later call shows it yet."""
    model, scale = log.catalog.of(call), call.counted.scale
    minimum = (model.cache or ASSUMED).minimum
    if call.input_tokens < minimum or not template.is_snapshot:
        return
    system, turn, history = template.system(call), template.turn(call), cached_history(call, model)
    section, shape = ("system", system) if system.is_filled else ("messages", turn)
    stranded = round((shape.fixed_tokens - shape.lead_tokens + history) * scale)
    fixed = call.tools.tokens + system.fixed_tokens + turn.fixed_tokens + history
    is_alone = len(log.prompts[call.prompt]) == 1
    if (shape if is_alone else system).is_filled and fixed * scale >= minimum:
        run = shape.filled[0]
        place = Place(call, section, run.link, run.span, "looks different on every call")
        facts = PrefixFacts(kind_of_filling(run), section, stranded, in_history=history > 0)
        yield Hit(call, stranded, (place,), facts)


def _tools(call: Call, miss: Miss) -> Hit:
    mine, theirs = loaded_tools(call), loaded_tools(miss.before)
    if {tool.name for tool in mine} != {tool.name for tool in theirs}:
        change = "set"
    elif {tool.meaning for tool in mine} != {tool.meaning for tool in theirs}:
        change = "definition"
    else:
        same_order = [tool.name for tool in mine] == [tool.name for tool in theirs]
        change = "key order" if same_order else "order"
    places = _versions(call, miss.before, "tools", "the call before")
    hides = call.system.digest != miss.before.system.digest and miss.template.system(call).is_filled
    return Hit(call, miss.tokens, places, ToolChangeFacts(change, hides))


def _is_same_json(mine: str, theirs: str) -> bool:
    try:
        return mine != theirs and bool(json.loads(mine) == json.loads(theirs))
    except (ValueError, RecursionError):
        return False


def _history(call: Call, miss: Miss) -> Hit:
    mine, theirs = first_difference(call.messages, miss.before.messages)
    assert mine and theirs
    now, then = mine.block, theirs.block
    if now.meaning == then.meaning or _is_same_json(now.text, then.text):
        change = "key order"
    elif then.kind is Kind.THINKING and now.kind is not Kind.THINKING:
        change = "thinking"
    elif then.kind is Kind.TOOL_RESULT and now.ref == then.ref:
        change = "result"
    elif (
        then.role == "user"
        and theirs.depth > miss.before.messages.turn.depth
        and (theirs.turns > 1 or now.text in then.text or then.layout)
    ):
        change = "last turn"
    else:
        later = miss.before.messages.since(theirs.depth)
        change = "window" if any(link.block.meaning == now.meaning for link in later) else "edit"
    places = _versions(call, miss.before, "messages", "as it was cached")
    return Hit(call, miss.tokens, places, HistoryChangeFacts(change))


def _setting(call: Call, miss: Miss) -> Hit:
    path = setting_path(call.api, miss.difference.setting)
    places = (
        Place(call, path, note="differs here"),
        Place(miss.before, path, note="the call before"),
    )
    return Hit(call, miss.tokens, places, SettingFacts(path))


def _host(call: Call, miss: Miss) -> Hit:
    before = miss.before
    is_routed = (call.host, call.model) == (before.host, before.model)
    field = "upstream" if is_routed else "host" if call.host != before.host else "model"
    places = Place(call, note="on another host"), Place(before, note="the call before")
    facts = HostFacts(getattr(call, field), getattr(before, field))
    return Hit(call, miss.tokens, places, facts)


def _end_of_shared(call: Call, miss: Miss) -> Place:
    before, template = miss.before, miss.template
    note = "what calls share ends here"
    lead = template.system(call).lead
    shared = call.messages.shared_with(before.messages)
    if call.system.digest == before.system.digest:
        lead = template.turn(call).lead or ([] if shared else lead)
        if not lead and shared:
            return Place(call, "messages", shared, note=note)
    if not lead:
        return Place(call, "tools", call.tools, note=note) if call.tools else Place(call)
    link, end = lead[-1].link, lead[-1].span.end
    section = (
        "system"
        if link.depth <= call.system.depth and call.system.cut(link.depth) is link
        else "messages"
    )
    return Place(call, section, link, Span(max(0, end - 24), end), note)


def _no_marker(call: Call, miss: Miss) -> Hit:
    place = _end_of_shared(call, miss)
    return Hit(call, miss.tokens, (place,), UnmarkedFacts(call.previous == miss.before.number))


def _misplaced(call: Call, miss: Miss) -> Hit:
    before = miss.before
    mine, theirs = last_marker(call), last_marker(before)
    shared = call.messages.shared_with(before.messages)
    fault = "changing"
    if mine and theirs:
        same_head = call.system.digest == before.system.digest
        was_kept = same_head and (theirs[0] != "messages" or theirs[1].depth <= shared.depth)
        if mine[0] == theirs[0] and mine[1].digest == theirs[1].digest:
            fault = "stuck" if mine[0] == "messages" else "early"
        elif was_kept:
            is_far = mine[1].depth - theirs[1].depth >= miss.cache.look_back
            fault = "look-back" if is_far else "stuck"
    marker = [Place(call, *mine, note="the last marker")] if mine else []
    places = *marker, _end_of_shared(call, miss)
    return Hit(call, miss.tokens, places, MarkerFacts(fault))


def _late(call: Call, miss: Miss) -> Hit:
    gap = seconds_between(miss.before, call)
    places = (
        Place(call, note="this call"),
        Place(miss.before, note=f"{gap / 60:,.1f} min before it"),
    )
    head = call.scaled(call.counted.head + call.tools.tokens + call.system.tokens)
    has_both = call.system.is_marked and marks_messages(call)
    head_only = bool(has_both) and miss.difference.readable <= head + NOISE_TOKENS
    return Hit(call, miss.tokens, places, ExpiryFacts(gap, head_only))


EXPLAIN: dict[Cause, Callable[[Call, Miss], Hit]] = {
    Cause.PREFIX: _prefix,
    Cause.TOOLS: _tools,
    Cause.HISTORY: _history,
    Cause.SETTING: _setting,
    Cause.HOST: _host,
    Cause.NO_MARKER: _no_marker,
    Cause.MISPLACED_MARKER: _misplaced,
    Cause.EXPIRED: _late,
}
