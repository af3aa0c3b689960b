"""A traced call to a model, to a draft."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxaudit.review.draft import Draft, DraftMessage
from ctxaudit.review.messages import from_template, messages_in, role_and_content, tools_in
from ctxaudit.review.slots import Filler, PromptSlot, Rounds
from ctxaudit.review.source import sdks
from ctxaudit.review.source.sdks import Sending
from ctxaudit.review.source.unformatted import unformatted
from ctxaudit.review.syntax.nodes import FunctionDefinition
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import TracedList, TracedMap, TracedText, Unknown, Value
from ctxaudit.trace.rendering import FileLine, Habit, Sign

_LISTS_TOOLS = re.compile(r"(list_?[tT]ools|get_?[tT]ools|load_mcp_tools|\.tools)\(\)")
_COUNTS_TOKENS = re.compile(r"(?!.*(max|limit|output|budget)).*(token|encode)", re.IGNORECASE)
MIN_CAP = 2000  # tokens: a smaller limit is of a part of the input


@dataclass
class Capture:
    draft: Draft
    site: FileLine  # of the call to the SDK
    stack: Sequence[FunctionDefinition]
    rounds: Rounds
    is_certain: bool
    is_hollow: bool  # its prompt is an argument, so that its callers know more
    history: TracedList | None
    history_at: FileLine


def capture(tracer: Tracer, sending: Sending, at: FileLine) -> Capture:
    given, lines = sending.first(*sdks.MESSAGES), sending.settings.lines
    key = next((key for key in sdks.MESSAGES if key in lines), "")
    system = sending.first(*sdks.SYSTEM)
    system_at = next((lines[key] for key in sdks.SYSTEM if key in lines), at)
    messages = messages_in(tracer, system, "system", system_at)
    if sending.template:
        messages += from_template(tracer, sending.template, sending.variables, at)
    else:
        messages += messages_in(tracer, given, "user", lines.get(key, at))
    # What is merely set up at the top of a module is not sent from there.
    rounds = tracer.rounds if tracer.rounds or sending.is_certain else (0,)
    is_template_only = sending.template is not None and sending.variables is None
    messages = [m if is_template_only else _settled(m, rounds) for m in messages]

    limit, tools = sending.first(*sdks.LIMITS), sending.first("tools")
    is_open = sending.settings.is_open
    draft = Draft("", at, "code", messages, api=sending.api, files=set(tracer.used))
    draft.model = sdks.model_name(sending.first(*sdks.MODELS))
    draft.tools = [] if tools is None and not is_open else tools_in(tools)
    draft.limit = limit if isinstance(limit, int) and limit > 0 else None
    draft.shows_options = not is_open and (limit is None or draft.limit is not None)
    if sending.first("cache_control") and messages:
        messages[-1] = messages[-1]._replace(is_marked=True)
    if tools is not None and draft.tools is None:
        draft.left_out.append("its tools")
        if _is_every_tool(tools):
            draft.signs.append(Sign(Habit.WHOLE_TOOL_LIST, (lines.get("tools", at),)))
    if sending.is_certain and not sending.template:
        draft.signs += unformatted(draft, tracer.local_names)
    items = given.values if isinstance(given, TracedList) else [given]
    unseen = [each for each in items if isinstance(each, Unknown) and not role_and_content(each)[0]]
    if unseen and isinstance(given, TracedList):
        draft.left_out.append("its history")
    is_hollow = _is_hollow(draft, unseen if isinstance(given, TracedList) else []) or (
        is_open and not messages
    )
    history = given if isinstance(given, TracedList) and sending.is_certain else None
    stack = tuple(tracer.stack)
    return Capture(
        draft, at, stack, tracer.rounds, sending.is_certain, is_hollow, history, lines.get(key, at)
    )


def _is_hollow(draft: Draft, unseen: Sequence[Unknown]) -> bool:
    is_short = draft.fixed_length < sdks.MIN_INSTRUCTIONS
    ahead = (m for m in draft.messages if is_short or m.role == "system")
    parts = [slot.provenance for message in ahead for slot in message.words.slots]
    return any(each.is_argument for each in (*parts, *(item.provenance for item in unseen)))


def _settled(message: DraftMessage, rounds: Rounds) -> DraftMessage:
    """What was made before this request began is the same in the next one."""

    def settle(slot: PromptSlot) -> PromptSlot:
        made_in = slot.provenance.made_in
        if made_in is None or made_in[:1] == rounds[:1] or not slot.provenance.filler.changes:
            return slot
        return slot._replace(
            provenance=slot.provenance._replace(filler=Filler.STEADY, by_name=False)
        )

    fragments = (settle(f) if isinstance(f, PromptSlot) else f for f in message.words.fragments)
    return message._replace(words=TracedText(fragments))


def _is_every_tool(tools: Value) -> bool:
    items = tools.values if isinstance(tools, TracedList) else [tools]
    return any(isinstance(each, Unknown) and _LISTS_TOOLS.search(each.path) for each in items)


def growing_history(found: Capture, cut_names: set[str]) -> Iterator[Sign]:
    """A list that outlasts a user's turn, takes each one in, is sent whole, and is never cut."""
    lists, seen = [found.history] if found.history else [], set()
    for items in lists:
        if items.is_cut or id(items) in seen:
            continue
        seen.add(id(items))
        lists += items.includes
        for item, name, at in items.appends:
            role, content = role_and_content(item)
            turns = {round for made_in in _from_outside(content, 3) for round in made_in}
            outlasts = (turns & set(found.rounds)) - set(items.made_in)
            if role == "user" and outlasts and name.rpartition(".")[2] not in cut_names:
                origins = (
                    found.history_at._replace(note="all of it is sent here"),
                    (at or found.site)._replace(note="it grows here"),
                    found.site,
                )
                yield Sign(Habit.GROWING_HISTORY, origins)
                return


def _from_outside(content: Value, depth: int) -> Iterator[Rounds]:
    """When each part of it that the user gave was given."""
    if isinstance(content, TracedText | Unknown):
        parts = content.slots if isinstance(content, TracedText) else [content]
        yield from (p.provenance.made_in or () for p in parts if p.provenance.is_outside)
    elif isinstance(content, TracedList) and depth:
        for part in content.values:
            yield from _from_outside(part, depth - 1)
    elif isinstance(content, TracedMap) and depth:
        yield from _from_outside(content.values.get("text"), depth - 1)


def input_cap(comparisons: Sequence[tuple[str, float, FileLine]]) -> Iterator[Sign]:
    """The size that the code lets its input reach."""
    caps = [
        (cap, at) for name, cap, at in comparisons if cap >= MIN_CAP and _COUNTS_TOKENS.match(name)
    ]
    if caps:
        cap, at = min(caps)
        yield Sign(Habit.INPUT_CAP, (at._replace(note="the input may grow to this"),), cap)
