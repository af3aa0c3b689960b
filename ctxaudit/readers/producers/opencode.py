"""What `opencode export` writes: a session's messages, each with its parts."""

from ctxaudit.readers.interface import Json, Producer, Record, Skip, Transcript, Usage
from ctxaudit.readers.producers.shared.conversation import Conversation
from ctxaudit.readers.producers.shared.observed import failure
from ctxaudit.readers.values import epoch_seconds, first, mapping, mappings, name, whole_number

_COUNTS = ("input", "cache/read", "cache/write", "output", "reasoning", "total")
_PARTS = ("text", "file", "tool", "reasoning", "step-start", "step-finish", "compaction")
_BOOKKEEPING = ("snapshot", "patch", "agent", "retry", "subtask")


class _Export(Transcript):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        about = opening["info"]
        self._unread: list[Skip] = []
        self._chat = Conversation(
            session=about["id"],
            project=name(about.get("directory")),
            subagent=bool(about.get("parentID")),
            fields={"version": about.get("version")},
        )

    def add(self, line: int, message: Json) -> None:
        info, parts = message["info"], mappings(message.get("parts"))
        if any(part.get("type") not in _PARTS + _BOOKKEEPING for part in parts):
            self._unread.append(Skip(line, "only a part of this message: its type is unknown"))
        if info["role"] != "assistant":
            self._chat.hear({"role": "user", "content": _said(parts)}, first(info, "time/created"))
            return
        ends = [n + 1 for n, part in enumerate(parts) if part.get("type") == "step-finish"]
        for start, end in zip([0, *ends], ends or [len(parts)], strict=False):
            tokens = parts[end - 1].get("tokens") if ends else None
            self._step(line, info, parts[start:end], tokens or info.get("tokens"), start)
        if info.get("summary") is True and not info.get("error"):  # it answers a `compaction` part
            self._chat.restart({"role": "assistant", "content": _said(parts)})

    def finish(self) -> list[Record | Skip]:
        return [*self.records, *self._unread]

    def _step(self, line: int, info: Json, parts: list[Json], tokens: object, start: int) -> None:
        tools = [part for part in parts if part.get("type") == "tool"]
        calls = [
            {"id": t.get("callID"), "name": t.get("tool"), "input": first(t, "state/input")}
            for t in tools
        ]
        reply = {"role": "assistant", "content": _said(parts), "tool_calls": calls}
        model = name(info.get("modelID"))
        usage = _usage(mapping(tokens), model)
        refused = usage is None and first(info, "error/name") not in (None, "MessageAbortedError")
        if usage or refused:
            record = self._chat.call(
                line,
                reply,
                usage,
                model=model,
                time=None if start else epoch_seconds(first(info, "time/created")),
                identity=info.get("id") and f"opencode {info['id']} {start}",
                response=refused and failure(first(info, "error/data", "error/name")),
            )
            self.records.append(record)
        else:
            self._chat.hear(reply)
        for tool in tools:
            result = first(tool, "state/output", "state/error")
            self._chat.hear_result(result, tool.get("callID"), first(tool, "state/time/end"))


def _said(parts: list[Json]) -> list[object]:
    """A text file's content follows it as a part of its own."""
    images = [p for p in parts if p.get("type") == "file" and "image" in str(p.get("mime"))]
    texts = [p.get("text") for p in parts if p.get("type") == "text" and not p.get("ignored")]
    return [*texts, *({"type": "image", "url": image.get("url")} for image in images)]


def _usage(tokens: Json, model: str | None) -> Usage | None:
    """Reasoning is inside `output` in some versions and outside it in others."""
    fresh, read, write, output, reasoning, total = (
        whole_number(first(tokens, key)) or 0 for key in _COUNTS
    )
    prompt = fresh + read + write
    is_outside = total > prompt + output if total else reasoning > output or "gemini" in str(model)
    output += reasoning * is_outside
    return Usage(prompt, output, read, write, reasoning=reasoning) if prompt else None


def recognises(value: Json) -> bool:
    return "info" in value and "messages" in value and first(value, "info/id").startswith("ses_")


PRODUCER = Producer("opencode", recognises, _Export, lambda value: value["messages"])
