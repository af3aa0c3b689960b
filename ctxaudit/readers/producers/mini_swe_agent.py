"""mini-swe-agent trajectories: one history, in which each reply is a call."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from ctxaudit.apis import Json
from ctxaudit.readers.producer import Entry, Producer
from ctxaudit.readers.producers.shared.fields import first, mapping, mappings, name
from ctxaudit.readers.producers.shared.observed import sent
from ctxaudit.readers.record import Record, Thread
from ctxaudit.trace import Gap


def recognises(value: Json) -> bool:
    return "trajectory_format" in value and "messages" in value


def read(entries: Iterable[Entry]) -> Iterator[Record]:
    for entry in entries:
        yield from _calls(entry)


def _calls(entry: Entry) -> Iterator[Record]:
    run = entry.value
    config = mapping(first(run, "info/config/model"))
    messages = [message for message in mappings(run["messages"]) if message.get("role") != "exit"]
    system = list(takewhile(lambda message: message.get("role") == "system", messages))
    responses = any(message.get("object") == "response" for message in messages)
    request = sent(mapping(config.get("model_kwargs")))
    request["input" if responses else "messages"] = list(map(_without_extra, system))
    gaps = _gaps(run, config)
    thread = session = None
    for message in messages[len(system) :]:
        if reply := _reply(message):
            session = session or name(reply.get("id"))
            yield Record(
                entry.line_of(message),
                request,
                reply,
                api="openai-responses" if responses else "openai-chat",
                thread=thread,
                model=name(reply.get("model") or config.get("model_name")),
                gaps=gaps,
                session=session and f"{run.get('instance_id', 'run')}/{session}",
            )
        for item in mappings(message.get("output")) if reply is message else [message]:
            thread = Thread(thread, _without_extra(item))


def _reply(message: Json) -> Json:
    """A reply that the agent could not parse is kept only on the complaint that follows it."""
    if message.get("object") == "response":
        return message
    logged = mapping(first(message, "extra/response"))
    if logged or message.get("role") != "assistant":
        return logged
    return {"choices": [{"message": _without_extra(message)}]}


def _without_extra(message: Json) -> Json:
    return {key: value for key, value in message.items() if key != "extra"}


def _gaps(run: Json, config: Json) -> frozenset[Gap]:
    """The shell tool and the cache markers are added as each request is sent."""
    hidden = {
        Gap.TOOLS: run["trajectory_format"] != "mini-swe-agent-1",
        Gap.MARKERS: config.get("set_cache_control", "unknown"),
        Gap.LIMIT: "model_kwargs" not in config,
        Gap.OPTIONS: "model_kwargs" not in config,
    }
    return frozenset(gap for gap, applies in hidden.items() if applies)


PRODUCER = Producer("mini-swe-agent", recognises, read)
