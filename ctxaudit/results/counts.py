"""Each call's tokens, as `ctxaudit count` gives them."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ctxaudit.assembly.calibration import is_fully_shown
from ctxaudit.excerpts import clean
from ctxaudit.replay import Tokens
from ctxaudit.trace import Call, Gap

Row = dict[str, Any]

_clean = cache(clean)
_FIGURES = "input_tokens", "cache_read_tokens", "cache_write_tokens"


def count_row(call: Call, simulated: Tokens, naive: Mapping[str, int] | None = None) -> Row:
    """Where a log holds usage and no prompt, there is nothing to count."""
    usage, has_prompt = call.usage, Gap.PROMPT not in call.gaps
    zones = {zone: size for zone, size in call.zones._asdict().items() if zone != "unseen"}
    # All that is unseen here is an estimate: of earlier reasoning, or of a hidden prompt.
    zones["history" if zones["history"] else "system"] += call.counted.unseen_tail
    own = call.input_tokens, simulated.read, simulated.write
    billed = (usage.input, usage.read, usage.write) if usage else None
    row: Row = {
        "file": _clean(call.file),
        "line": call.line,
        "model": _clean(call.model),
        "method": call.counted.method,
        "exact": call.counted.exact,
        "complete": is_fully_shown(call),
        **dict(zip(_FIGURES, own if has_prompt else (None,) * 3, strict=True)),
        "zones": zones if has_prompt else None,
        "logged": dict(zip(_FIGURES, billed, strict=True)) if billed else None,
    }
    if naive is not None:
        row["compare"] = _compared(row, naive) if has_prompt else None
    return row


def _compared(row: Row, naive: Mapping[str, int]) -> dict[str, Row]:
    right = logged_input(row) or row["input_tokens"]
    return {
        name: {"input_tokens": tokens, "error": round(tokens / right - 1, 4) if right else None}
        for name, tokens in {"ctxaudit": row["input_tokens"], **naive}.items()
    }


def logged_input(row: Row) -> int | None:
    """Only where the log shows all that was billed can a count be held against it."""
    return row["logged"]["input_tokens"] if row["logged"] and row["complete"] else None
