"""The Agent Trajectory Interchange Format, which Harbor writes."""

from collections.abc import Iterator

from ctxaudit.readers.interface import Json, Producer, Record, Transcript, Usage
from ctxaudit.readers.producers.shared.conversation import Conversation
from ctxaudit.readers.producers.shared.totals import share_out
from ctxaudit.readers.producers.shared.usage import billed, writes_included
from ctxaudit.readers.values import first, mapping, mappings, name, whole_number

_WRITES = ("cache_creation_input_tokens", "cache_write_tokens", "cache_write_input_tokens")


class _Steps(Transcript):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._top = opening
        self._chat = Conversation()

    def add(self, line: int, item: Json) -> None:
        if "steps" in item:
            self._open(item)
        elif item["source"] == "agent":
            self._act(line, item)
        elif first(item, "extra/context_management/boundary") == "replace":
            self._chat.restart([result.get("content") for result in _results(item)])
        else:
            said = {"role": item["source"], "content": item.get("message")}
            self._chat.hear(said, item.get("timestamp"))

    def finish(self) -> list[Record]:
        """The final sum may cover earlier files too, so it serves only where no step has usage."""
        if not any(record.usage for record in self.records):
            share_out(self.records, _usage(mapping(self._top.get("final_metrics")), "total_"))
        return self.records

    def _open(self, trajectory: Json) -> None:
        agent, subagent = mapping(trajectory.get("agent")), trajectory is not self._top
        session = name(trajectory.get("session_id"))
        if subagent:
            session = f"{self._top.get('session_id')}/{trajectory.get('trajectory_id') or session}"
        self._chat = Conversation(
            agent.get("tool_definitions"),
            session=session,
            subagent=subagent,
            model=name(agent.get("model_name")),
            fields={"agent": agent.get("name")},
        )

    def _act(self, line: int, step: Json) -> None:
        calls = [c | {"name": c.get("function_name")} for c in mappings(step.get("tool_calls"))]
        reply = {"role": "assistant", "content": step.get("message") or "", "tool_calls": calls}
        count = whole_number(step.get("llm_call_count"))
        if step.get("is_copied_context") or count == 0:
            self._chat.hear(reply)
        else:
            usage = _usage(mapping(step.get("metrics")))
            record = self._chat.call(line, reply, usage, model=name(step.get("model_name")))
            self.records += [record, *(share_out([record], usage, count) if count else ())]
        for result in _results(step):
            self._chat.hear_result(result.get("content"), result.get("source_call_id"))
        self._chat.hear(None, step.get("timestamp"))


def _results(step: Json) -> list[Json]:
    return mappings(first(step, "observation/results"))


def _usage(metrics: Json, prefix: str = "") -> Usage | None:
    prompt, output, read = (
        metrics.get(f"{prefix}{kind}_tokens") for kind in ("prompt", "completion", "cached")
    )
    write = first(metrics.get("extra"), *(prefix + key for key in _WRITES))
    return billed(writes_included(prompt, read, write), output, read=read, write=write)


def recognises(value: Json) -> bool:
    return "steps" in value and str(value.get("schema_version")).startswith("ATIF")


def _items(trajectory: Json) -> Iterator[Json]:
    yield trajectory
    yield from trajectory["steps"]
    for inner in mappings(trajectory.get("subagent_trajectories")):
        yield from _items(inner)


PRODUCER = Producer("atif", recognises, _Steps, _items)
