"""How a reply ended, when, and at which tier, in any format's words."""

from collections.abc import Sequence

from ctxaudit.apis.api import Json, Response
from ctxaudit.apis.fields import get, number, word
from ctxaudit.apis.usage import read_usage
from ctxaudit.trace import Kind, Part, Stop

_STOPS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "eos", "completed"), Stop.END),
    **dict.fromkeys(("tool_calls", "function_call", "tool_use", "requires_action"), Stop.TOOL),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), Stop.LIMIT),
    **dict.fromkeys(("model_context_window_exceeded", "model_length"), Stop.WINDOW),
}
STANDARD = "standard"
BACKGROUND = "background-"  # then the completion window, which sets the price
_TIERS = ("batch", "flex", "priority", "fast", "ultrafast")
# From 2020 to 2100. Mocks and scrubbed recordings hold 0, 1234567890 and the like.
_BELIEVABLE = range(1_577_836_800, 4_102_444_800)


def answer(body: Json, said: Sequence[Part], reason: str | None) -> Response:
    """A reply, with the fields that most formats name alike."""
    stop = _STOPS.get(reason.lower(), Stop.OTHER) if reason else None
    for part in said if stop is Stop.END else ():
        if part.kind is Kind.TOOL_CALL:
            stop = Stop.TOOL
    created = number(body, "created", "created_at")
    return Response(
        parts=said,
        stop=stop,
        id=word(body, "id"),
        usage=read_usage(body.get("usage") or get(body, "x_groq", dict).get("usage")),
        model=word(body, "model"),
        time=float(created) if created and created in _BELIEVABLE else None,
        tier=served_tier(body, "service_tier"),
        upstream=word(body, "provider"),
    )


def tier_of(node: Json, *keys: str) -> str | None:
    """None is the standard tier."""
    for key in keys:
        if (tier := (word(node, key) or "").lower().removeprefix("on_demand_")) in _TIERS:
            return tier
    return None


def served_tier(node: Json, *keys: str) -> str | None:
    """A reply's, where None is unsaid: a request for another tier may be served on STANDARD."""
    if node.keys().isdisjoint(keys):
        return None
    said = {(word(node, key) or "").lower() for key in keys}
    return tier_of(node, *keys) or (STANDARD if said & {STANDARD, "default"} else None)
