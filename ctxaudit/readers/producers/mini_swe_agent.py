"""mini-swe-agent trajectories: one history, in which each reply is a call."""

from ctxaudit.readers.interface import Gap, Json, MessageThread, Producer, Record, Transcript
from ctxaudit.readers.producers.shared.observed import sent
from ctxaudit.readers.values import first, mapping, mappings, name


def recognises(value: Json) -> bool:
    return "trajectory_format" in value and "messages" in value


class _Trajectory(Transcript):
    def __init__(self, run: Json) -> None:
        super().__init__(run)
        self._run, self._config = run, mapping(first(run, "info/config/model"))
        self._responses = any(m.get("object") == "response" for m in mappings(run["messages"]))
        self._system: list[Json] = []
        self._request = sent(mapping(self._config.get("model_kwargs")))
        self._request["input" if self._responses else "messages"] = self._system
        self._thread: MessageThread | None = None
        self._session: str | None = None

    def add(self, line: int, message: Json) -> None:
        if message.get("role") == "system" and self._thread is None:
            self._system.append(_without_extra(message))
        elif message.get("role") != "exit":
            if reply := _reply(message):
                self.records.append(self._record(line, reply))
            for item in mappings(message.get("output")) if reply is message else [message]:
                self._thread = MessageThread(self._thread, _without_extra(item))

    def _record(self, line: int, reply: Json) -> Record:
        self._session = self._session or name(reply.get("id"))
        return Record(
            self._request,
            reply,
            api="openai-responses" if self._responses else "openai-chat",
            line=line,
            thread=self._thread,
            model=name(reply.get("model") or self._config.get("model_name")),
            gaps=_gaps(self._run, self._config),
            session=self._session and f"{self._run.get('instance_id', 'run')}/{self._session}",
        )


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


PRODUCER = Producer("mini-swe-agent", recognises, _Trajectory, lambda run: run["messages"])
