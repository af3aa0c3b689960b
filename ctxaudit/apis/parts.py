"""The parts that all wire formats have in common."""

from typing import Any

from ctxaudit.apis.api import Json
from ctxaudit.apis.fields import dumps, get, required, sorted_dumps
from ctxaudit.trace import FIVE_MINUTES, HALF_HOUR, ONE_HOUR, TWELVE_HOURS, Kind, Part, digest

MARKER_KEYS = frozenset({"cache_control", "prompt_cache_breakpoint", "cachePoint"})
# A breakpoint of HALF_HOUR has its request's lifetime, so one that names "30m" is a second short.
BREAKPOINT_LIFETIMES: dict[str | None, int] = {"30m": HALF_HOUR - 1, "12h": TWELVE_HOURS}
# Not prompt text: credentials, and fields that differ between a reply and its copy in a request.
_LEFT_OUT = MARKER_KEYS | {"authorization", "headers", "defer_loading", "status", "caller"}
_OPAQUE = ("encrypted_", "bytes", "file_data")


def lifetime(control: Json) -> int:
    """Of a `cache_control` or a `cachePoint`."""
    return ONE_HOUR if control.get("ttl") == "1h" else FIVE_MINUTES


def marker_of(node: Json) -> int | None:
    if control := node.get("cache_control"):
        return lifetime(control)
    if "cachePoint" in node:
        return lifetime(get(node, "cachePoint", dict))
    if point := node.get("prompt_cache_breakpoint"):
        return BREAKPOINT_LIFETIMES.get(
            point.get("ttl") if type(point) is dict else None, HALF_HOUR
        )
    return None


def marked(parts: list[Part], node: Json) -> list[Part]:
    """A node's marker belongs to the last of its parts."""
    if parts and not MARKER_KEYS.isdisjoint(node) and (marker := marker_of(node)):
        parts[-1] = parts[-1]._replace(marker=marker)
    return parts


def text(content: str, role: str, ref: str = "", name: str = "") -> Part:
    return Part(Kind.TOOL_RESULT if role == "tool" else Kind.TEXT, role, content, name, ref)


def blank(slot: str, role: str, ref: str = "", name: str = "") -> list[Part]:
    """Stands for content that is missing or empty."""
    return [text("", role, ref, name)._replace(slot=slot)]


def function(node: Json, schema: Any) -> Part:
    """A tool definition, in the same words whatever the format."""
    name = required(node, "name", str)
    neutral = {
        "name": name,
        "description": get(node, "description", str),
        "parameters": schema or {},
    }
    extras = {k: node[k] for k in ("strict", "input_examples", "format") if node.get(k) is not None}
    deferred = bool(node.get("defer_loading"))
    return Part(Kind.TOOL, "", dumps(neutral | extras), name, deferred=deferred)


def builtin(node: Json, name: str) -> Part:
    deferred = bool(node.get("defer_loading"))
    return Part(Kind.BUILTIN_TOOL, "", dumps(_shown(node)), name, deferred=deferred, unseen=True)


def tool_call(name: str, arguments: Any, ref: str) -> Part:
    sent = arguments if isinstance(arguments, str) else dumps(arguments or {})
    return Part(Kind.TOOL_CALL, "assistant", sent, name, ref)


def thinking(content: str, seal: str = "", *, signed: bool = False, length: int = 0) -> Part:
    """The seal, a signature or ciphertext, stands for reasoning that the text may not show."""
    ref = f"{digest(seal):x}" if seal else ""
    part = Part(Kind.THINKING, "assistant", content, ref=ref)
    return part._replace(unseen=True, signed=signed, ciphertext=length) if seal else part


def other(node: Json, role: str, name: str, ref: str = "", *, unseen: bool = False) -> Part:
    shown = sorted_dumps(_shown(node))
    return Part(Kind.OTHER, role, shown, name, ref, unseen=unseen or '"opaque:' in shown)


def output_format(kind: str | None, node: Json) -> str | None:
    if kind in (None, "text"):
        return None
    given = {key: node[key] for key in ("name", "schema", "strict") if node.get(key)}
    return dumps({"type": kind} | given)


def _shown(node: Any) -> Any:
    """A node as the model may see it, with a digest in place of encoded data."""
    if isinstance(node, list):
        return [_shown(child) for child in node]
    if not isinstance(node, dict):
        return node
    return {
        key: f"opaque:{digest(value):x}" if _is_opaque(node, key) else _shown(value)
        for key, value in node.items()
        if value is not None and key not in _LEFT_OUT
    }


def _is_opaque(node: Json, key: str) -> bool:
    value = node[key]
    if not isinstance(value, str):
        return False
    encoded = key == "data" and node.get("type") != "text"
    image = key == "result" and node.get("type") == "image_generation_call"
    return encoded or image or key.startswith(_OPAQUE) or value.startswith("data:")
