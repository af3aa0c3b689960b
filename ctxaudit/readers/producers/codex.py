"""Codex CLI rollouts: the items of one conversation, with running totals of its usage."""

import re
from dataclasses import dataclass, field

from msgspec.structs import replace

from ctxaudit.apis import tier_of
from ctxaudit.readers.interface import Gap, Json, MessageThread, Producer, Record, Transcript, Usage
from ctxaudit.readers.producers.shared.usage import usage_in
from ctxaudit.readers.values import (
    epoch_seconds,
    first,
    mapping,
    mappings,
    name,
    present,
    whole_number,
)

_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_GAPS = frozenset(Gap) - {Gap.PROMPT, Gap.CONTENT, Gap.SYSTEM}
_TOTALS = "input_tokens", "cached_input_tokens", "output_tokens"
# A version 7 UUID begins with the millisecond at which it was made.
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
# Codex logs a result whole, and sends it cut to a fifth over its limit, at four bytes to a token.
_BYTES_SENT = {"tokens": 4 * 1.2, "bytes": 1.2}


@dataclass
class _Exchange:
    """A call whose reply is being read. Some versions log its usage first, and some last."""

    line: int
    thread: MessageThread | None
    time: float | None
    output: list[Json] = field(default_factory=list)
    end: MessageThread | None = None  # of its output, unless a result came in between
    counted: bool = False


class _Rollout(Transcript):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._meta: Json = {}
        self._root: str | None = None  # the first of the sessions that this one was forked from
        self._settings: Json = {}
        self._common: Record | None = None  # what calls share while those two stay as they are
        self._most_sent = 0  # bytes of a result, or 0 for all
        self._thread: MessageThread | None = None
        self._turn_starts: list[MessageThread | None] = []
        self._exchange: _Exchange | None = None
        self._asked_at: float | None = None
        self._totals: object = None
        self._inherited = False
        self._compacted = False  # by the server, in a call that is not logged, since the last one

    def add(self, line: int, value: Json) -> None:
        kind, payload = value.get("type"), value.get("payload", {})
        stamp = value.get("timestamp")  # read only where it is needed
        event = payload.get("type") if kind == "event_msg" else kind
        if event == "response_item" and payload["type"] != "ghost_snapshot":
            self._add_item(line, payload, stamp)
        elif event == "session_meta":
            self._meta, self._common = self._meta or payload, None
            self._root = name(first(payload, "forked_from_id", "id"))
        elif event in ("turn_context", "task_started"):
            self._set(present(payload))
            self._inherited = self._predates_fork(str(payload.get("turn_id")))
        elif event == "thread_settings_applied":
            settings = payload["thread_settings"]
            self._set(present(settings) | {"service_tier": settings.get("service_tier")})
        elif event == "token_count" and payload.get("info"):
            self._count(line, payload["info"])
        elif event == "user_message" and self._thread:
            self._turn_starts.append(self._thread.parent)
        elif event == "thread_rolled_back":
            for _ in range(min(payload["num_turns"], len(self._turn_starts))):
                self._thread = self._turn_starts.pop()
        elif event == "compacted":
            self._compact(payload, epoch_seconds(stamp))

    def _set(self, settings: Json) -> None:
        self._settings |= settings
        policy = mapping(self._settings.get("truncation_policy"))
        unit = _BYTES_SENT.get(str(policy.get("mode")), 0)
        self._most_sent, self._common = int(unit * (whole_number(policy.get("limit")) or 0)), None

    def _predates_fork(self, turn: str) -> bool:
        """A fork begins with a copy of its parent's log, whose calls it did not make."""
        session = str(self._meta.get("id"))
        timed = _TIMED_ID.match(turn) and _TIMED_ID.match(session)
        return bool(self._meta.get("forked_from_id") and timed and turn[:13] < session[:13])

    def _add_item(self, line: int, item: Json, stamp: object) -> None:
        if item["type"].endswith("_output"):
            self._asked_at = epoch_seconds(stamp)
            item = item | {"output": _as_sent(item.get("output"), self._most_sent)}
        elif item.get("role", "assistant") != "assistant":
            self._asked_at, self._exchange = epoch_seconds(stamp), None
        else:
            exchange = self._exchange or _Exchange(line, self._thread, self._asked_at)
            follows = not exchange.output or (exchange.end and exchange.end is self._thread)
            self._thread, self._exchange = MessageThread(self._thread, item), exchange
            exchange.output.append(item)
            exchange.end = self._thread if follows else None
            return
        self._thread = MessageThread(self._thread, item)

    def _compact(self, payload: Json, time: float | None) -> None:
        summary = {"type": "message", "role": "user", "content": payload.get("message", "")}
        self._thread, self._exchange, self._asked_at, self._turn_starts = None, None, time, []
        self._compacted = not payload.get("message")
        for item in mappings(payload.get("replacement_history")) or [summary]:
            if item.get("type") != "ghost_snapshot":
                self._thread = MessageThread(self._thread, item)

    def _count(self, line: int, info: Json) -> None:
        """The totals are logged again whenever the rate limits are."""
        totals, last = info["total_token_usage"], info["last_token_usage"]
        changed, self._totals = totals != self._totals, totals
        if not (changed and (usage := usage_in(last))):
            return
        exchange = self._exchange
        if exchange is None or exchange.counted:
            exchange = _Exchange(line, self._thread, self._asked_at)
        exchange.counted = True
        self._exchange = None if exchange.output else exchange
        if not self._inherited:
            self.records.append(self._record(exchange, usage, info))
        self._compacted = False

    def _record(self, exchange: _Exchange, usage: Usage, info: Json) -> Record:
        common = self._common = self._common or self._in_common()
        asked = exchange.thread
        return replace(
            common,
            request={**(common.request or {}), "input": [asked.message]} if asked else None,
            response={"object": "response", "output": exchange.output},
            line=exchange.line,
            thread=asked and asked.parent,
            said=exchange.end,
            time=exchange.time,
            usage=usage,
            identity=self._root and f"codex {self._root} {_fingerprint(exchange, info)}",
            window=whole_number(info.get("model_context_window")),
            after_unlogged=self._compacted,
        )

    def _in_common(self) -> Record:
        instructions = first(self._meta, "base_instructions/text", "base_instructions")
        effort = self._settings.get("effort")
        return Record(
            present({"instructions": instructions, "reasoning": effort and {"effort": effort}}),
            api="openai-responses",
            model=name(self._settings.get("model")),
            tier=tier_of(self._settings, "service_tier"),
            gaps=_GAPS if instructions else _GAPS | {Gap.SYSTEM},
            session=name(self._meta.get("id")),
            fields={key: self._meta.get(key) for key in ("originator", "cli_version")},
            project=name(self._meta.get("cwd") or self._settings.get("cwd")),
            subagent=first(self._meta, "source/subagent") is not None,
        )


def _as_sent(output: object, most: int) -> object:
    if isinstance(output, list):
        return [
            part | {"text": _as_sent(part["text"], most)} if "text" in part else part
            for part in mappings(output)
        ]
    if not (most > 1 and isinstance(output, str)) or 4 * len(output) <= most:
        return output
    data, half = output.encode(errors="replace"), most // 2
    start, end = (side.decode(errors="ignore") for side in (data[:half], data[-half:]))
    return output if len(data) <= most else f"{start}…truncated…{end}"


def _fingerprint(exchange: _Exchange, info: Json) -> str:
    """Alike in a call and in a fork's copy of it, where ids do not tell when the fork began."""
    totals = map(mapping(info["total_token_usage"]).get, _TOTALS)
    return f"{[*totals]} {[item.get('call_id') for item in exchange.output]}"


def recognises(value: Json) -> bool:
    return "payload" in value and value.get("type") in _TYPES


PRODUCER = Producer("codex", recognises, _Rollout, whole_file=True)
