"""The event stream of OpenHands 0.x: actions and observations, some with the model's reply."""

from collections.abc import Iterator

from ctxaudit.readers.interface import Gap, Json, Producer, Record, Transcript
from ctxaudit.readers.producers.shared.conversation import Conversation
from ctxaudit.readers.producers.shared.messages import chat_tools
from ctxaudit.readers.producers.shared.usage import billed, response_in
from ctxaudit.readers.values import first, mapping, mappings, name, whole_number

_SUMS = ("prompt_tokens", "completion_tokens", "cache_read_tokens", "cache_write_tokens")


class _Stream(Transcript):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._seen: set[str] = set()  # a reply is repeated on each of its actions and observations
        self._open(opening)

    def _open(self, start: Json) -> None:
        session = first(start, "instance_id", "timestamp")
        self._chat = Conversation(
            session=name(session), model=name(first(start, "metadata/llm_config/model"))
        )
        self._task: Json | None = None
        self._sums = [0] * len(_SUMS)

    def add(self, line: int, event: Json) -> None:
        action, time, chat = event.get("action"), event.get("timestamp"), self._chat
        reply = mapping(first(event, "tool_call_metadata/model_response"))
        said = first(event, "args/content", "message")
        spent = self._spent(mapping(first(event, "llm_metrics/accumulated_token_usage")))
        if reply and str(reply["id"]) not in self._seen:
            self._seen.add(str(reply["id"]))
            chat.about.model = name(reply.get("model")) or chat.about.model
            record = chat.call(line, reply["choices"][0]["message"], None, response=reply)
            record.identity = f"openhands {reply['id']} {reply.get('created')}"
            self.records.append(record)
        if "history" in event:
            self._open(event)
        elif reply and "observation" in event:
            chat.hear_result(
                event.get("content"), first(event, "tool_call_metadata/tool_call_id"), time
            )
        elif action == "system":
            chat.hear({"role": "system", "content": said})
            chat.tools = chat_tools(first(event, "args/tools"))
        elif action == "message" and event.get("source") == "user":
            self._task = self._task or {"role": "user", "content": said}
            chat.hear({"role": "user", "content": said}, time)
        elif action == "message" and not reply:
            usage = billed(spent[0], spent[1], read=spent[2], write=spent[3])
            record = chat.call(
                line, {"content": said}, usage, identity=time and f"openhands {time}"
            )
            self.records.append(record)
        elif action == "condensation":  # the events that it keeps after its summary are left out
            chat.restart(self._task, first(event, "args/summary"), unlogged=True)
            chat.about.gaps = frozenset({Gap.CONTENT})

    def _spent(self, totals: Json) -> list[int]:
        """Since the last event that had running totals."""
        before = self._sums
        self._sums = [whole_number(totals.get(key)) or 0 for key in _SUMS] if totals else before
        return [now - earlier for now, earlier in zip(self._sums, before, strict=True)]

    def finish(self) -> list[Record]:
        """Some versions leave cache writes out of every `prompt_tokens`. One call may show it."""
        logged = [(r, mapping(first(r.response, "usage"))) for r in self.records]
        if any(_cached(usage) > _prompt(usage) for _, usage in logged):
            for record, usage in logged:
                if found := response_in(record.response).usage:
                    record.usage = found._replace(input=_prompt(usage) + (found.write or 0))
        model = next((record.model for record in self.records if record.model), None)
        for record in self.records:
            record.model = record.model or model
        return self.records


def _prompt(usage: Json) -> int:
    return whole_number(usage.get("prompt_tokens")) or 0


def _cached(usage: Json) -> int:
    read = first(usage, "cache_read_input_tokens", "prompt_tokens_details/cached_tokens")
    return sum(whole_number(n) or 0 for n in (read, usage.get("cache_creation_input_tokens")))


def _is_event(value: Json) -> bool:
    if value.get("source") not in ("user", "agent", "environment"):
        return False
    return ("action" in value and "args" in value) or ("observation" in value and "extras" in value)


def recognises(value: Json) -> bool:
    if "history" in value:
        return any(map(_is_event, _items(value)))
    return "source" in value and _is_event(value)


def _items(value: Json) -> Iterator[Json]:
    """An evaluation's row lists its events, or pairs of them."""
    yield value
    for events in value.get("history") or ():
        yield from mappings(events if isinstance(events, list) else [events])


PRODUCER = Producer("openhands-events", recognises, _Stream, _items, whole_file=True)
