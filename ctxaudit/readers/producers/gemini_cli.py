"""Gemini CLI chats: one JSON document, or a line for each change to it."""

from collections.abc import Iterator

from ctxaudit.readers.interface import Json, MessageThread, Producer, Record, Transcript, Usage
from ctxaudit.readers.producers.shared.conversation import Conversation
from ctxaudit.readers.producers.shared.usage import billed
from ctxaudit.readers.values import first, mapping, mappings, name, whole_number

_RESULTS = ("functionResponse/response/output", "functionResponse/response")


class _ChatFile(Transcript):
    """A message is written again as it grows, so the changes are replayed once all are known."""

    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._changes: list[tuple[int, Json]] = []
        self._messages: dict[str, Json] = {}
        self._chat = Conversation()
        self._before: dict[str, MessageThread | None] = {}  # by message id
        self._answered: set[str] = set()  # tool calls, whose results may be logged twice

    def add(self, line: int, item: Json) -> None:
        if "id" in item and (known := self._messages.get(item["id"])):
            known |= {key: value for key, value in item.items() if value}
            return
        if "id" in item:
            item = self._messages[item["id"]] = dict(item)
        self._changes.append((line, item))

    def finish(self) -> list[Record]:
        for line, change in self._changes:
            if recognises(change):
                self._open(change)
            elif "$rewindTo" in change:
                self._chat.thread = self._before.get(str(change["$rewindTo"]))
            elif (history := first(change, "$set/messages")) is not None:
                self._chat.restart()
                for message in mappings(history):
                    self._message(line, message)
            else:
                self._message(line, change)
        return self.records

    def _open(self, header: Json) -> None:
        subagent = header.get("kind") == "subagent"
        session = str(header["sessionId"]) + f"/{header.get('startTime')}" * subagent
        if session != self._chat.about.session:  # a resumed chat repeats its header
            project = name(next(iter(header.get("directories") or ()), None))
            project = project or str(header["projectHash"])[:12]
            self._chat = Conversation(session=session, project=project, subagent=subagent)

    def _message(self, line: int, message: Json) -> None:
        chat, key, time = self._chat, str(message.get("id")), message.get("timestamp")
        is_new, self._before[key] = key not in self._before, chat.thread
        content, calls = message.get("content"), mappings(message.get("toolCalls"))
        if message.get("type") == "user":
            parts = content if isinstance(content, list) else [content]
            chat.hear({"role": "user", "content": list(filter(self._is_news, parts))}, time)
        elif message.get("type") == "gemini" or message.get("tokens"):
            reply = {"role": "assistant", "content": content, "toolCalls": calls}
            if is_new and (tokens := mapping(message.get("tokens"))):
                usage = _usage(tokens)
                model, identity = name(message.get("model")), f"gemini-cli {key} {time}"
                self.records.append(chat.call(line, reply, usage, model=model, identity=identity))
            else:
                chat.hear(reply)
            for call in (call for call in calls if call.get("result")):
                parts = mappings(call["result"])
                result = [first(part, *_RESULTS) or part for part in parts] or [call["result"]]
                chat.hear_result(result[0], call.get("id"), call.get("timestamp"))
                chat.hear({"role": "user", "content": result[1:]})  # such as an image that was read
                self._answered.add(str(call.get("id")))

    def _is_news(self, part: object) -> bool:
        return name(first(part, "functionResponse/id")) not in self._answered


def _usage(tokens: Json) -> Usage | None:
    output, thoughts = (whole_number(tokens.get(key)) or 0 for key in ("output", "thoughts"))
    prompt, read = tokens.get("input"), tokens.get("cached")
    return billed(prompt, output + thoughts, read=read, reasoning=thoughts)


def recognises(value: Json) -> bool:
    return "projectHash" in value and "sessionId" in value


def _items(value: Json) -> Iterator[Json]:
    yield value
    yield from mappings(value.get("messages"))


PRODUCER = Producer("gemini-cli", recognises, _ChatFile, _items, whole_file=True)
