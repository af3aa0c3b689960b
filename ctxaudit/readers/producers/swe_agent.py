"""SWE-agent trajectories: one history, and usage only for the whole run."""

from ctxaudit.apis.fields import dumps
from ctxaudit.readers.interface import Json, Producer, Record, Transcript
from ctxaudit.readers.producers.shared.conversation import Conversation
from ctxaudit.readers.producers.shared.totals import share_out
from ctxaudit.readers.producers.shared.usage import billed
from ctxaudit.readers.values import first, mapping, mappings, name, whole_number
from ctxaudit.trace import digest


class _Attempt(Transcript):
    def __init__(self, run: Json) -> None:
        super().__init__(run)
        self._totals = mapping(first(run, "info/model_stats"))
        self._steps = iter(mappings(run["trajectory"]))
        self._chat = Conversation(
            session=f"{digest(dumps(run['history'])):016x}",  # runs of one task begin alike
            model=name(first(run, "replay_config/agent/model/name")),
            model_in_path=True,
        )
        self._acted = False

    def add(self, line: int, message: Json) -> None:
        if message["role"] != "assistant" or message.get("is_demo"):
            self._hear(message)
            return
        if sent := mappings(next(self._steps, {}).get("query")):  # old results may be shortened
            self._chat.restart()
            self._chat.system, self._acted = [], False
            for earlier in sent:
                self._hear(earlier)
        self.records.append(self._chat.call(line, message, None))
        self._acted = True

    def finish(self) -> list[Record]:
        totals = self._totals
        usage = billed(totals.get("tokens_sent"), totals.get("tokens_received"))
        return self.records + share_out(self.records, usage, whole_number(totals.get("api_calls")))

    def _hear(self, message: Json) -> None:
        """Once the agent has acted, what comes in the user's name is its tools' output."""
        if message["role"] == "tool" or (message["role"] == "user" and self._acted):
            call_id = next(iter(message.get("tool_call_ids") or ()), None)
            self._chat.hear_result(message["content"], call_id)
        else:
            self._chat.hear(message)
            self._acted |= message["role"] == "assistant" and not message.get("is_demo")


def recognises(value: Json) -> bool:
    return "trajectory" in value and isinstance(value.get("history"), list)


PRODUCER = Producer("swe-agent", recognises, _Attempt, lambda run: run["history"])
