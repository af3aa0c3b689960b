"""A draft to the body of a request."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from ctxaudit.review.draft import Draft, DraftMessage
from ctxaudit.review.slots import Filler, Fragment, PromptSlot, Verbatim
from ctxaudit.trace.rendering import FileLine

# What a slot with no value holds: in the call that warms the cache, and in the one that counts.
_STAND_INS = {
    Filler.CLOCK: ("2026-01-05 09:14:07", "2026-01-05 09:14:52"),
    Filler.ID: ("9b1f4c7e-52d0-4a86-b3e9-0c7d21f8a654", "3e8a60d2-c417-4f5b-8a2c-71e9b04d6f13"),
    Filler.DATE: ("2026-01-05",) * 2,
}
_MARKER = {"cache_control": {"type": "ephemeral"}}


class RenderedMessage(NamedTuple):
    """One message, rendered."""

    role: str
    text: str
    is_marked: bool
    lines: list[tuple[int, FileLine]]


def value_of(slot: PromptSlot, is_warm_up: bool = False) -> str:
    filler = slot.provenance.filler
    if slot.text is not None and not (is_warm_up and filler.changes):
        return slot.text
    name = " ".join(re.findall(r"[^\W_]+", slot.name)[-3:])
    before, now = _STAND_INS.get(filler, (f"(earlier {name})", f"({name})"))
    return (before if is_warm_up and filler.changes else now) + " " * (before == slot.text)


def rendered(draft: Draft, is_warm_up: bool) -> list[RenderedMessage]:
    return [_rendered(message, is_warm_up) for message in draft.messages]


def _rendered(message: DraftMessage, is_warm_up: bool) -> RenderedMessage:
    fragments = message.words.fragments
    texts = [f.text if isinstance(f, Verbatim) else value_of(f, is_warm_up) for f in fragments]
    offsets = accumulate(map(len, texts), initial=0)
    lines = list(zip(offsets, map(_origin, fragments), strict=False))
    return RenderedMessage(message.role, "".join(texts), message.is_marked, lines)


def _origin(fragment: Fragment) -> FileLine:
    if isinstance(fragment, Verbatim) or not fragment.provenance.filler.changes:
        return fragment.at
    filler, by_name = fragment.provenance.filler, fragment.provenance.by_name
    verdict = f"is taken, by its name, for {filler}" if by_name else f"is {filler}"
    return fragment.at._replace(note=f"`{fragment.name}` {verdict}")


def body(
    api: str, said: Sequence[RenderedMessage], tools: Sequence[Any], limit: int | None
) -> dict[str, Any]:
    system = list(takewhile(lambda message: message.role == "system", said))
    rest = said[len(system) :]
    if api == "anthropic":
        fields = _anthropic(system, rest, tools) | {"max_tokens": limit}
    elif api == "gemini":
        fields = _gemini(system, rest, tools, limit)
    elif api == "openai-responses":
        fields = {"input": [{"role": p.role, "content": p.text} for p in said]}
        fields |= {"tools": [{"type": "function", **t} for t in tools], "max_output_tokens": limit}
    else:
        messages = [
            {"role": p.role, "content": [_text(p)] if p.is_marked else p.text} for p in said
        ]
        functions = [{"type": "function", "function": tool} for tool in tools]
        fields = {"messages": messages, "tools": functions, "max_tokens": limit}
    return {key: value for key, value in fields.items() if value or key in ("messages", "contents")}


def _text(message: RenderedMessage) -> dict[str, Any]:
    return {"type": "text", "text": message.text} | (_MARKER if message.is_marked else {})


def _anthropic(
    system: Sequence[RenderedMessage],
    rest: Sequence[RenderedMessage],
    tools: Sequence[Mapping[str, Any]],
) -> dict[str, Any]:
    names = {"parameters": "input_schema"}
    roles = ("assistant" if message.role == "assistant" else "user" for message in rest)
    return {
        "system": list(map(_text, system)),
        "messages": [{"role": r, "content": [_text(p)]} for r, p in zip(roles, rest, strict=True)],
        "tools": [{names.get(key, key): value for key, value in tool.items()} for tool in tools],
    }


def _gemini(
    system: Sequence[RenderedMessage],
    rest: Sequence[RenderedMessage],
    tools: Sequence[Any],
    limit: int | None,
) -> dict[str, Any]:
    roles = ("model" if message.role == "assistant" else "user" for message in rest)
    return {
        "systemInstruction": system and {"parts": [{"text": p.text} for p in system]},
        "contents": [
            {"role": r, "parts": [{"text": p.text}]} for r, p in zip(roles, rest, strict=True)
        ],
        "tools": tools and [{"functionDeclarations": tools}],
        "generationConfig": limit and {"maxOutputTokens": limit},
    }
