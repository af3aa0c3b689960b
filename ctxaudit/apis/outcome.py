"""How a reply ended, when, and at which tier, in any format's words."""

from ctxaudit.apis.api import Json
from ctxaudit.apis.fields import number, word
from ctxaudit.trace import Stop

_STOPS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "eos", "completed"), Stop.END),
    **dict.fromkeys(("tool_calls", "function_call", "tool_use"), Stop.TOOL),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), Stop.LIMIT),
    **dict.fromkeys(("model_context_window_exceeded", "model_length"), Stop.WINDOW),
}
STANDARD = "standard"
_TIERS = ("batch", "flex", "priority", "fast", "ultrafast")
# From 2020 to 2100. Mocks and scrubbed recordings hold 0, 1234567890 and the like.
_BELIEVABLE = range(1_577_836_800, 4_102_444_800)


def stop_of(reason: str | None, *, calls_tools: bool = False) -> Stop | None:
    stop = _STOPS.get(reason.lower(), Stop.OTHER) if reason else None
    return Stop.TOOL if stop is Stop.END and calls_tools else stop


def tier_of(node: Json, *keys: str) -> str | None:
    """None is the standard tier."""
    for key in keys:
        if (tier := (word(node, key) or "").lower().removeprefix("on_demand_")) in _TIERS:
            return tier
    return None


def served_tier(node: Json, *keys: str) -> str | None:
    """A reply's, where None is unsaid: a request for another tier may be served on STANDARD."""
    said = {(word(node, key) or "").lower() for key in keys}
    return tier_of(node, *keys) or (STANDARD if said & {STANDARD, "default"} else None)


def time_of(body: Json) -> float | None:
    created = number(body, "created", "created_at")
    return float(created) if created and created in _BELIEVABLE else None
