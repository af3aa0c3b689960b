"""Claude Code transcripts: a tree of lines, with each reply spread over several."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ctxaudit.apis import Unreadable
from ctxaudit.readers.identity import is_placeholder
from ctxaudit.readers.interface import Gap, Json, MessageThread, Producer, Record, Transcript
from ctxaudit.readers.values import epoch_seconds, first, mapping, name, whole_number
from ctxaudit.trace import grouped
from ctxaudit.trace.frozen import Frozen

_GAPS = frozenset(Gap) - {Gap.PROMPT, Gap.CONTENT}
_BOOKKEEPING = frozenset({"leafUuid", "isSnapshotUpdate"})
# Where attachments keep the text that the model is sent. Their other fields are for the screen.
_SENT = ("content", "text", "prompt", "snippet", "addedLines", "addedBlocks", "planContent")
_SENT_INSIDE = ("file", "skills", "memories")
_SHOWN_ONLY = ("hook_system_message",)
# The transcript does not say which of Claude's two windows was chosen.
USUAL_WINDOW, LONG_WINDOW = 200_000, 1_000_000


class _Place(Frozen, frozen=True):
    """A conversation as it stands after one line."""

    session: str
    thread: MessageThread | None = None
    time: float | None = None
    gaps: frozenset[Gap] = _GAPS
    compacted: bool = False  # since the last reply


@dataclass
class _Turn:
    """A reply and the results of its tools. Their lines interleave and branch."""

    reply: Json
    results: list[Json]
    end: MessageThread


class _SessionFile(Transcript):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._project: str | None = None  # where it began: the agent's shell may move on
        self._places: dict[str, _Place] = {}
        self._latest: dict[str, _Place] = {}  # by session
        self._turns: dict[tuple[str, str], _Turn] = {}
        self._askers: dict[str, _Turn] = {}  # by tool call

    def add(self, line: int, value: Json) -> None:
        if "uuid" not in value and value.get("type") == "assistant":
            raise Unreadable("a reply has no `uuid`, so its place in the conversation is unknown")
        if "uuid" not in value or value["uuid"] in self._places:
            return
        self._project = self._project or name(value.get("cwd"))
        if "data" in value and first(value, "data/type") == "agent_progress":
            self._add_nested(line, value)
        self._advance(line, value, self._before(value))

    def finish(self) -> list[Record]:
        """A model has the long window only if its name or one of its calls shows that."""
        for model, records in grouped(self.records, _model).items():
            if "claude" in model:
                is_long = "[1m]" in model or any(_input(each) > USUAL_WINDOW for each in records)
                for record in records:
                    record.window = LONG_WINDOW if is_long else USUAL_WINDOW
        return self.records

    def _add_nested(self, line: int, value: Json) -> None:
        """A sub-agent's line inside its parent's transcript, which shows only its tool traffic."""
        nested = value["data"]["message"]
        agent = value["data"].get("agentId") or value.get("parentToolUseID")
        session = f"{value.get('sessionId')}/{agent}"
        if nested["uuid"] not in self._places:
            start = _Place(session, gaps=_GAPS | {Gap.CONTENT})
            self._advance(line, nested, self._latest.get(session, start))

    def _before(self, value: Json) -> _Place:
        session, parent = str(value.get("sessionId")), value.get("parentUuid")
        place = self._places.get(parent or value.get("logicalParentUuid", ""))
        if value.get("isSidechain"):
            unnamed = (
                place.session if place and "/" in place.session else f"{session}/{value['uuid']}"
            )
            session = f"{session}/{value['agentId']}" if "agentId" in value else unnamed
        if parent is None:  # a new conversation, or a compacted one
            return _Place(session, compacted=value.get("subtype") == "compact_boundary")
        if place is None:
            place = self._latest.get(session, _Place(session))._replace(gaps=_GAPS | {Gap.CONTENT})
        return place if place.session == session else place._replace(session=session)

    def _advance(self, line: int, value: Json, place: _Place) -> None:
        kind, thread, compacted = value.get("type"), place.thread, place.compacted
        if kind == "assistant" and value["message"].get("model") != "<synthetic>":
            thread, compacted = self._reply(line, value, place), False
        elif kind == "user":
            thread = self._user(value["message"]["content"], thread)
        elif text := _reminder(value):
            thread = MessageThread(thread, {"role": "user", "content": text})
        time = max(place.time or 0, epoch_seconds(value.get("timestamp")) or 0) or None
        place = _Place(place.session, thread, time, place.gaps, compacted)
        self._places[value["uuid"]] = self._latest[place.session] = place

    def _reply(self, line: int, value: Json, place: _Place) -> MessageThread:
        message = value["message"]
        blocks = _blocks(message["content"])
        key = name(message.get("id")) or value["uuid"], str(value.get("requestId"))
        turn = self._turns.get(key)
        if turn is None:
            reply: Json = message | {"content": []}
            said = MessageThread(place.thread, {"role": "assistant", "content": reply["content"]})
            turn = self._turns[key] = _Turn(reply, [], said)
            proof = f" {value['uuid']}" if is_placeholder(key[0]) else ""
            self.records.append(
                Record(
                    {"model": message.get("model"), "messages": []},
                    reply,
                    api="anthropic",
                    line=line,
                    thread=place.thread,
                    said=said,
                    time=place.time or epoch_seconds(value.get("timestamp")),
                    gaps=place.gaps,
                    identity=f"claude-code {key[0]}{proof}",
                    session=place.session,
                    fields={"gitBranch": value.get("gitBranch"), "version": value.get("version")},
                    project=self._project,
                    subagent="/" in place.session,
                    after_unlogged=place.compacted,
                )
            )
        reply = turn.reply
        reply["content"] += [block for block in blocks if block not in reply["content"]]
        reply["stop_reason"] = message.get("stop_reason") or reply.get("stop_reason")
        if _output(message) >= _output(reply):
            reply["usage"] = message.get("usage") or reply.get("usage")
        for block in blocks:
            if block.get("type") == "tool_use":
                self._askers[block["id"]] = turn
        return turn.end

    def _user(self, content: Any, thread: MessageThread | None) -> MessageThread:
        blocks = _blocks(content)
        turn = self._askers.pop(blocks[0].get("tool_use_id", ""), None) if blocks else None
        if turn is None:
            return MessageThread(thread, {"role": "user", "content": content})
        if not turn.results:
            turn.end = MessageThread(turn.end, {"role": "user", "content": turn.results})
        turn.results += blocks
        return turn.end


def _blocks(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _output(message: Json) -> int:
    return int(mapping(message.get("usage")).get("output_tokens") or 0)


def _model(record: Record) -> str:
    return str(mapping(record.request).get("model"))


def _input(record: Record) -> int:
    usage = mapping(mapping(record.response).get("usage"))
    return sum(whole_number(n) or 0 for key, n in usage.items() if key.endswith("input_tokens"))


def _reminder(value: Json) -> str:
    """What Claude Code itself adds to the conversation."""
    if value.get("subtype") == "local_command":
        return str(value.get("content", ""))
    if not (attachment := mapping(value.get("attachment"))):
        return ""
    text = "" if attachment.get("type") in _SHOWN_ONLY else "\n".join(_sent_texts(attachment))
    return text and f"<system-reminder>\n{text}\n</system-reminder>"


def _sent_texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [value[key] for key in _SENT + _SENT_INSIDE if key in value]
    if isinstance(value, list):
        for item in value:
            yield from _sent_texts(item)
    elif value and isinstance(value, str):
        yield value


def recognises(value: Json) -> bool:
    if "sessionId" in value:
        return "parentUuid" in value and "uuid" in value
    return not _BOOKKEEPING.isdisjoint(value)


PRODUCER = Producer("claude-code", recognises, _SessionFile, whole_file=True)
