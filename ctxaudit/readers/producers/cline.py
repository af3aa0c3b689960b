"""A task of Cline or Roo Code: its history in one file, and the usage of its calls in another.

The two are joined once every file is read.
"""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ctxaudit.readers.identity import TASK_HISTORY, TASK_USAGE
from ctxaudit.readers.interface import Json, Producer, Record, Skip, Transcript, Usage
from ctxaudit.readers.producers.shared.conversation import Conversation
from ctxaudit.readers.producers.shared.observed import failure
from ctxaudit.readers.producers.shared.usage import billed
from ctxaudit.readers.values import epoch_seconds, first, mapping, mappings, name, whole_number

_DETAILS = "<environment_details>"
_MODEL = re.compile(r"<model>([^<\n]+)</model>")
_FOLDER = re.compile(r"# Current Work\w+ Directory \((.+?)\) Files")
_RESULT = re.compile(r"\[(\w+)[^\n]*\] Result:")
_CACHE_ALWAYS_INCLUDED = 1_761_955_200  # November 2025, in Roo Code


class _Task(Transcript):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._chat = Conversation(identity=TASK_HISTORY)
        self._task = opening
        self._shown = Record(None, identity=TASK_USAGE, session=name(opening.get("ts")))
        self._summed: list[Skip] = []

    def add(self, line: int, item: Json) -> None:
        if item.get("isSummary"):
            self._chat.restart(*[self._task] * (item["role"] != "user"), item, unlogged=True)
        elif item.get("role") == "assistant":
            model, time = name(first(item, "modelInfo/modelId")), epoch_seconds(item.get("ts"))
            self.records.append(
                self._chat.call(line, item, _repeated(item), model=model, time=time)
            )
        elif "role" in item:
            self._hear(item)
        elif item.get("say") == "api_req_started":
            self._request(line, item, mapping(item.get("text")))
        elif item.get("say") == "deleted_api_reqs":
            self._summed.append(Skip(line, "calls that a restored checkpoint removed from the log"))

    def finish(self) -> Iterator[Record | Skip]:
        yield from self.records
        yield from self._summed

    def _hear(self, message: Json) -> None:
        blocks = mappings(message["content"])
        text = "\n\n".join(block["text"] for block in blocks if block.get("type") == "text")
        _note(self._chat.about, text)
        if result := _RESULT.match(text):  # of a tool that was called in XML
            content = [block for block in blocks if block.get("type") != "tool_result"]
            self._chat.hear_named_result(result[1], content)
        else:
            self._chat.hear(message)

    def _request(self, line: int, item: Json, counts: Json) -> None:
        _note(self._shown, str(counts.get("request")))
        time = epoch_seconds(item["ts"])
        usage, error = _usage(counts, time), counts.get("streamingFailedMessage")
        if usage or error:
            model = name(first(item, "modelInfo/modelId")) or self._shown.model
            record = replace(self._shown, line=line, time=time, usage=usage, model=model)
            self.records.append(record if usage else replace(record, response=failure(error)))


def _note(about: Record, text: str) -> None:
    """What the extension tells the model of its surroundings."""
    details = text.rpartition(_DETAILS)[2] if _DETAILS in text else ""
    model, folder = _MODEL.search(details), _FOLDER.search(details)
    about.model = model[1] if model else about.model
    about.project = about.project or (folder and folder[1])


def _usage(counts: Json, time: float | None) -> Usage | None:
    """Only Roo Code names the protocol. Otherwise `tokensIn` leaves out the cache."""
    prompt, read, write = map(
        whole_number, map(counts.get, ("tokensIn", "cacheReads", "cacheWrites"))
    )
    protocol = counts.get("apiProtocol")
    included = protocol == "openai" or (protocol and (time or 0) >= _CACHE_ALWAYS_INCLUDED)
    if prompt is not None and not included:
        prompt += (read or 0) + (write or 0)
    return billed(prompt, counts.get("tokensOut"), read=read, write=write)


def _repeated(message: Json) -> Usage | None:
    """Newer histories repeat the usage, but do not tell cache reads from writes."""
    tokens = mapping(first(message, "metrics/tokens"))
    prompt = sum(whole_number(tokens.get(key)) or 0 for key in ("prompt", "cached"))
    return billed(prompt, tokens.get("completion"))


def recognises(value: Json) -> bool:
    if "role" not in value:
        return "ts" in value and value.get("type") in ("say", "ask")
    texts = (str(block.get("text")) for block in mappings(value.get("content")))
    return value["role"] == "user" and any(_DETAILS in text for text in texts)


PRODUCER = Producer("cline", recognises, _Task, whole_file=True)
