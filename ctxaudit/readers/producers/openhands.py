"""OpenHands completion logs: one call a file."""

from ctxaudit.readers.interface import Gap, Json, Producer, Record
from ctxaudit.readers.producers.shared.observed import failure, sent
from ctxaudit.readers.producers.shared.usage import response_in
from ctxaudit.readers.values import (
    epoch_seconds,
    first,
    mapping,
    mappings,
    name,
    number,
    whole_number,
)

_PROMPT = ("messages", "instructions", "input")


def recognises(value: Json) -> bool:
    return (
        "kwargs" in value
        and ("messages" in value or "input" in value)
        and ("response" in value or "error" in value)
    )


def read(value: Json) -> Record:
    reply = first(value, "raw_response", "response") or failure(value.get("error"))
    prompt = {key: value[key] for key in _PROMPT if key in value}
    request = sent(mapping(value["kwargs"]) | prompt)
    gaps = set()
    # With emulated tools, their definitions are already in the prompt's text.
    if value.get("tools") and "tools" not in request and "raw_messages" not in value:
        if tools := _wire_tools(value["tools"]) or _wire_tools(first(reply, "tools")):
            request["tools"] = tools
        else:
            gaps.add(Gap.TOOLS)
    ended = epoch_seconds(value.get("timestamp"))
    return Record(
        request,
        reply,
        api="openai-chat" if "messages" in value else "openai-responses",
        time=ended and ended - (number(value.get("latency_sec")) or 0),
        usage=response_in(value.get("response")).usage,  # `raw_response` may have none
        gaps=frozenset(gaps),
        session=name(first(request, "metadata/session_id")),
        window=whole_number(value.get("context_window")),
    )


def _wire_tools(tools: object) -> list[Json]:
    """The log may list the agent's own tool objects, which are not what was sent."""
    return [tool for tool in mappings(tools) if "type" in tool]


PRODUCER = Producer("openhands", recognises, read)
