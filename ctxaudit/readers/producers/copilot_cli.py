"""GitHub Copilot CLI's events. Input is logged only as a total for each model, at shutdown."""

from msgspec.structs import replace

from ctxaudit.readers.interface import Json, Producer, Record, Transcript, Usage
from ctxaudit.readers.producers.shared.conversation import Conversation
from ctxaudit.readers.producers.shared.totals import share_out
from ctxaudit.readers.producers.shared.usage import billed
from ctxaudit.readers.values import first, mapping, mappings, name, whole_number

_TOTALS = (
    *("requests/count", "usage/inputTokens", "usage/outputTokens"),
    *("usage/cacheReadTokens", "usage/cacheWriteTokens"),
)


class _Events(Transcript):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._main = Conversation()
        self._subagents: dict[str, Conversation] = {}
        self._untotalled: list[Record] = []
        self._totals: dict[str, list[int]] = {}  # by model, at the last shutdown

    def add(self, line: int, event: Json) -> None:
        kind, data, time = event["type"], mapping(event.get("data")), event.get("timestamp")
        chat = self._chat(name(event.get("agentId") or data.get("parentToolCallId")))
        if kind == "session.start":
            project = name(first(data, "context/cwd"))
            chat = self._main = Conversation(session=name(data["sessionId"]), project=project)
        if model := first(data, "newModel", "chosenModel", "selectedModel"):
            chat.about.model = name(model)
        elif kind == "system.message":
            chat.system = [{"role": "system", "content": data["content"]}]
        elif kind in ("user.message", "system.notification"):
            chat.hear(
                {"role": "user", "content": first(data, "transformedContent", "content")}, time
            )
        elif kind == "tool.execution_complete":
            result = first(data, "result/content", "error/message")
            chat.hear_result(result, data.get("toolCallId"), time)
        elif kind == "assistant.message":
            self._reply(line, chat, event, data)
        elif kind == "session.compaction_complete" and data.get("success", True):
            self._compact(line, chat, event, data)
        elif kind == "session.shutdown":
            self._total(mapping(data.get("modelMetrics")))

    def _chat(self, agent: str | None) -> Conversation:
        if agent and agent not in self._subagents:
            main, chat = self._main.about, self._subagents.setdefault(agent, Conversation())
            chat.about = replace(main, session=f"{main.session}/{agent}", subagent=True)
        return self._subagents[agent] if agent else self._main

    def _reply(self, line: int, chat: Conversation, event: Json, data: Json) -> None:
        calls = mappings(data.get("toolRequests"))
        reply = {"role": "assistant", "content": data.get("content") or "", "tool_calls": calls}
        output = whole_number(data.get("outputTokens"))
        if data.get("chunkIndex") and self.records:  # the rest of the reply before
            chat.hear(reply)
            if output:
                self.records[-1].usage = Usage(0, output)
            return
        usage = None if output is None else Usage(0, output)
        record = chat.call(line, reply, usage, model=name(data.get("model")), identity=_id(event))
        self.records.append(record)
        self._untotalled.append(record)

    def _compact(self, line: int, chat: Conversation, event: Json, data: Json) -> None:
        """Its call is in no total."""
        used = data.get("compactionTokensUsed")
        usage = billed(
            first(used, "inputTokens", "input"),
            first(used, "outputTokens", "output"),
            read=first(used, "cacheReadTokens", "cachedInput"),
            write=first(used, "cacheWriteTokens"),
        )
        summary = {"role": "user", "content": data.get("summaryContent") or ""}
        if usage:
            model = name(first(used, "model")) or (self.records[-1].model if self.records else None)
            self.records.append(chat.call(line, summary, usage, model=model, identity=_id(event)))
        chat.restart(summary, unlogged=not usage)

    def _total(self, by_model: Json) -> None:
        """After a resume, some versions go on counting and others start again."""
        waiting, self._untotalled = self._untotalled, []
        for model, metrics in by_model.items():
            # Older replies name no model, so the first takes those that match none.
            calls = [c for c in waiting if c.model == model or c.model not in by_model]
            now = [whole_number(first(metrics, key)) or 0 for key in _TOTALS]
            before, self._totals[model] = self._totals.get(model, [0] * len(now)), now
            since = [after - earlier for after, earlier in zip(now, before, strict=True)]
            goes_on = since[0] >= len(calls) and min(since) >= 0
            count, prompt, output, read, write = since if goes_on else now
            if not calls and count and self.records:  # made in the background
                bare = replace(self.records[-1], request=None, response=None, thread=None)
                calls = [replace(bare, usage=None, identity=None)]
                self.records += calls
            for call in calls:
                call.model = model
            self.records += share_out(calls, billed(prompt, output, read=read, write=write), count)


def _id(event: Json) -> str | None:
    return name(event.get("id")) and f"copilot {event['id']}"


def recognises(value: Json) -> bool:
    if "parentId" not in value or "data" not in value:
        return False
    return str(value.get("type")).startswith(("session.", "assistant.", "user.message"))


PRODUCER = Producer("copilot-cli", recognises, _Events, whole_file=True)
