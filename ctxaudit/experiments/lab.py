"""What every experiment works with: a log, its requests, and an endpoint to send them to."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.apis import Json
from ctxaudit.engine.evaluate import editor_for
from ctxaudit.errors import UsageError
from ctxaudit.experiments.grading.interface import Control, Grader
from ctxaudit.experiments.sampling import shuffled
from ctxaudit.experiments.sending.answer import Answer
from ctxaudit.experiments.sending.outgoing import Outgoing, asking, prepared, without_hosted_tools
from ctxaudit.experiments.sending.sdks import SENDABLE_APIS
from ctxaudit.experiments.sending.sender import Sender
from ctxaudit.fixing import Requests
from ctxaudit.trace import Call, Gap, Kind, Options, Part, Reply

# A request with no output limit is given one, or its cost would have no bound.
LEAST_LIMIT, TIMES_THE_LOGGED_REPLY = 1024, 4
REASONING_TOKENS = 8192
_SEARCHES = re.compile(r"-search-(preview|api)|deep-research|:online$|(^|/)(sonar|compound)")


class Bodies(NamedTuple):
    changed: Call
    before: Json
    after: Json


@dataclass(frozen=True)
class Draw:
    size: int
    seed: int = 0


class Lab:
    def __init__(self, log: Log, requests: Requests, sender: Sender, sampling: Draw) -> None:
        self.log, self.requests, self.sender, self.sampling = log, requests, sender, sampling
        self.editor, self.is_dry = editor_for(log), sender.sending.dry_run
        self._left_out: dict[str, set[int]] = {}
        self._notes: dict[str, None] = {}
        self._lock = Lock()

    @cached_property
    def calls(self) -> list[Call]:
        """Those that can be sent again, in the order in which they are sampled."""
        usable = []
        for call in self.log.trace.reported:
            if reason := self._obstacle(call):
                self.leave_out(call, reason)
            else:
                usable.append(call)
        if not usable:
            raise self.nothing_to_send("no call of this log can be sent again.")
        calls = shuffled(usable, self.sampling.seed)
        for number in {call.number for call in usable} - {call.number for call in calls}:
            self.leave_out(self.log.trace.calls[number], "they repeat another call's request")
        return calls

    def leave_out(self, call: Call, reason: str) -> None:
        self._left_out.setdefault(reason, set()).add(call.number)

    @property
    def left_out(self) -> Counter[str]:
        return Counter({reason: len(calls) for reason, calls in self._left_out.items()})

    def note(self, text: str) -> None:
        self._notes[text] = None

    @property
    def notes(self) -> list[str]:
        return sorted(self._notes)

    def nothing_to_send(self, why: str) -> UsageError:
        counts = (f"\n  {count:,} left out: {reason}" for reason, count in self.left_out.items())
        return UsageError(why + "".join(counts))

    def nothing_came_back(self) -> UsageError:
        sender = self.sender
        if sender.budget.ran_out:
            return UsageError("--max-cost was reached before any result. The replies are kept.")
        return self.nothing_to_send(f"no result: {sender.stop_reason or 'no call was graded'}.")

    def bodies(self, changed: Sequence[Call]) -> dict[int, Bodies]:
        """By number, the requests of changed calls as they were and as they would be."""
        calls, found = {call.number: call for call in changed}, {}
        for request in self.requests.rewritten(changed) if changed else ():
            number = request.call.number
            if request.problem:
                self.leave_out(request.call, request.problem)
            else:
                found[number] = Bodies(calls[number], request.before, request.after)
        return found

    def control(self, call: Call, body: Json, grader: Grader) -> Control | None:
        """None where the unchanged request gets no reply: there is then nothing to compare."""
        runs = []
        for run in range(2 if grader.needs_second_run(call) else 1):
            runs.append(reply := self.send(call, body, run=run))
            if not reply.is_answered:
                self.leave_out(call, f"the unchanged request got no reply ({reply.error})")
                return None
        return Control(call, body, *runs)

    def send(self, call: Call, body: Json, *, run: int = 0, model: str | None = None) -> Answer:
        """`model` is one that the user named for this request, and wins over --endpoint-model."""
        aimed, endpoint = self._aimed(call, model), self.sender.sending.endpoint
        if _SEARCHES.search(aimed.model):
            raise UsageError(f"{aimed.model} searches the web by itself, so it is not called.")
        if not model and aimed.model != call.model:
            self.note(
                f"{aimed.model} answered in place of the log's model: the result is its alone."
            )
        if without_hosted_tools(body, call.api) != body:
            self.note("Hosted tools were taken out of every request, so that none is run.")
        answer = self.sender.ask(Outgoing(aimed, prepared(body, aimed, endpoint), run))
        if answer.is_cut and not call.options.output_limit:
            self.note("Some replies were cut by the output limit that was added to bound the cost.")
        return answer

    def ask(self, like: Call, text: str, tokens: int, model: str | None = None) -> Answer:
        """A message of our own, in the API of a logged call, for a reply of about that size."""
        with self._lock:
            messages = self.editor.chain([self.editor.block(like, Part(Kind.TEXT, "user", text))])
        call = Call(like.file, like.line, like.api, like.model, like.host, messages=messages)
        limit = tokens + self._reasoning_room(self._aimed(call, model))
        call = call._replace(options=Options(output_limit=limit), reply=Reply(tokens=tokens // 3))
        return self.send(call, asking(text, like.api), model=model)

    def model_for(self, call: Call) -> str:
        return self.sender.sending.model or call.model

    def _aimed(self, call: Call, model: str | None) -> Call:
        """As it is billed now: by the endpoint, today, outside a batch, and for one reply."""
        endpoint, options = self.sender.sending.endpoint, call.options
        aimed = call._replace(
            model=model or self.model_for(call),
            host=call.host if endpoint.is_local else endpoint.host,
            time=None,
            usage=None,
            reply=Reply(tokens=call.reply_tokens),
        )
        limit = options.output_limit or self._limit(aimed)
        tier = None if options.tier == "batch" else options.tier
        return aimed._replace(options=options._replace(output_limit=limit, tier=tier, choices=1))

    def _limit(self, call: Call) -> int:
        model = self.log.catalog.of(call)
        wanted = max(LEAST_LIMIT, TIMES_THE_LOGGED_REPLY * call.reply_tokens)
        wanted += self._reasoning_room(call)
        room = max(1, model.window - call.input_tokens) if model.window else None
        return min(filter(None, (wanted, model.max_output, room)))

    def _reasoning_room(self, call: Call) -> int:
        model = self.log.catalog.of(call)
        return REASONING_TOKENS if model.known and model.reasons else 0

    def _obstacle(self, call: Call) -> str | None:
        blocks = call.reply.blocks if call.reply else ()
        uses_tools = call.messages.tally.results or any(b.kind is Kind.TOOL_CALL for b in blocks)
        if call.options.server_state or call.continues:
            return "part of their prompt is stored at the provider"
        if call.number not in self.requests.held or Gap.CONTENT in call.gaps:
            return "the log does not hold their whole request"
        if Gap.TOOLS in call.gaps and uses_tools:
            return "the log does not hold their tool definitions"
        if call.api not in SENDABLE_APIS:
            return f"they are in the {call.api} format, which cannot be sent"
        if not (call.model or self.sender.sending.model):
            return "they name no model: pass --endpoint-model"
        if Gap.EXACT_TEXT in call.gaps:
            self.note("Some requests are rebuilt from a trace, and may differ from what was sent.")
        return None
