"""Sends each request once: from the replies file if it is there, and else with retries."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Event, Lock
from typing import Any, TypeVar

from ctxaudit import apis
from ctxaudit.catalog import PICODOLLARS, Catalog
from ctxaudit.errors import UsageError
from ctxaudit.excerpts import snippet
from ctxaudit.experiments.extras import extra
from ctxaudit.experiments.sending.answer import Answer, Fate
from ctxaudit.experiments.sending.budget import Allowance, Stopped
from ctxaudit.experiments.sending.endpoint import Endpoint
from ctxaudit.experiments.sending.outgoing import Outgoing
from ctxaudit.experiments.sending.replies import KeptReply, Replies
from ctxaudit.experiments.sending.sdks import Dropped, Sdks, Unreached
from ctxaudit.experiments.statistics import check_installed
from ctxaudit.trace import Usage

T = TypeVar("T")
R = TypeVar("R")
Advance = Callable[[int, int, int], None]  # items done, of how many, and picodollars spent

ATTEMPTS = 7
FIRST_WAIT, LONGEST_WAIT = 0.5, 60  # seconds
# With no reply to any of this many requests in a row, the endpoint is taken to be of no use.
ERROR_WIDTH = 400  # columns
MOST_FAILURES, MOST_REJECTIONS = 4, 10
_ABOUT_THE_REQUEST = 400, 413, 422
_USUAL_REPLY = 200  # tokens, for a dry run of a call whose reply is not logged


@dataclass(frozen=True)
class SendOptions:
    """The flags that `verify` and the probes share."""

    endpoint: Endpoint
    replies: Path
    max_cost: float  # dollars
    concurrency: int
    dry_run: bool = False
    model: str | None = None  # takes the place of the log's


class _Busy(Exception):
    def __init__(self, reason: str, retry_after: str = "") -> None:
        super().__init__(reason)
        self.seconds = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else None


class Sender:
    """In a dry run it only notes each request, and makes up an answer to go on with."""

    def __init__(
        self, sending: SendOptions, catalog: Catalog, advance: Advance | None = None
    ) -> None:
        self.sending, self._catalog, self._advance = sending, catalog, advance
        self.budget = Allowance(round(sending.max_cost * PICODOLLARS), catalog)
        self.replies = Replies(sending.replies, sending.endpoint.url)
        self.sent: list[Outgoing] = []
        self.reused = 0
        self.unpriced: set[str] = set()
        self.stop_reason: str | None = None
        self._answers: dict[str, Answer] = {}
        self._locks: dict[str, Lock] = defaultdict(Lock)
        self._lock, self._halted = Lock(), Event()
        self._failures = self._rejections = 0
        self.has_worked = False

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """`work` on the items, concurrently. Those that the budget cut short are left out."""
        with ThreadPoolExecutor(self.sending.concurrency) as pool:
            futures = [pool.submit(work, item) for item in items]
            try:
                for done, future in enumerate(as_completed(futures), 1):
                    if not isinstance(future.exception(), Stopped):
                        future.result()
                    if self._advance:
                        self._advance(done, len(items), self.budget.spent)
            except BaseException:  # Ctrl-C too. Replies on their way are paid for: wait for them.
                self._halt()
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures if not future.exception()]

    def ask(self, request: Outgoing) -> Answer:
        """Raises `Stopped` once the budget has run out."""
        with self._lock:
            lock = self._locks[request.key]
        with lock:
            if request.key not in self._answers:
                self._answers[request.key] = self._answer(request)
            return self._answers[request.key]

    def close(self) -> None:
        if "_sdks" in vars(self):
            self._sdks.close()

    def expected_cost(self, request: Outgoing) -> int | None:
        """With no cache, and a reply as long as the logged one."""
        call = request.call
        output = min(call.reply_tokens or _USUAL_REPLY, call.options.output_limit or 0)
        return self.budget.price(call, Usage(call.input_tokens, output))

    def _answer(self, request: Outgoing) -> Answer:
        if (kept := self.replies.get(request.key)) and (answer := self._read(request, kept)):
            with self._lock:
                self.reused += 1
                self.has_worked = True
            return answer
        self._check_price(request)
        if self.sending.dry_run:
            self.sent.append(request)
            return Answer(f"Reply {request.key[:12]}.")
        answer = self._with_retries(request)
        self.sent.append(request)
        self._watch(answer)
        return answer

    def _check_price(self, request: Outgoing) -> None:
        model = request.call.model
        if self.expected_cost(request) is not None:
            return
        self.unpriced.add(model)
        if not (self.sending.endpoint.is_local or self.sending.dry_run):
            raise UsageError(
                f"--max-cost cannot be kept, since the price of {model} is unknown. "
                f"Add to ctxaudit.yaml:\n\n{self._catalog.describe_hint(model)}"
            )

    @cached_property
    def _sdks(self) -> Sdks:
        check_installed()
        sdks = Sdks(self.sending.endpoint)
        self.replies.open()
        return sdks

    def _with_retries(self, request: Outgoing) -> Answer:
        with extra():
            import tenacity

        backoff = tenacity.wait_random_exponential(FIRST_WAIT, LONGEST_WAIT)

        def wait(state: Any) -> float:
            asked = state.outcome.exception().seconds
            return float(backoff(state) if asked is None else min(asked, LONGEST_WAIT))

        with self._lock:
            self._sdks.ready(request.call.api)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Busy),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=wait,
            sleep=self._pause,
            reraise=True,
        )
        try:
            answer: Answer = retrying(self._attempt, request)
        except _Busy as busy:
            return Answer(fate=Fate.FAILED, error=str(busy))
        return answer

    def _pause(self, seconds: float) -> None:
        self._halted.wait(seconds)

    def _attempt(self, request: Outgoing) -> Answer:
        call, url = request.call, self.sending.endpoint.url
        cost = reserved = self.budget.reserve(call)
        try:
            started = time.perf_counter()
            status, text, retry_after = self._sdks.post(call.api, call.model, request.body)
            seconds = round(time.perf_counter() - started, 3)
            if status >= 300:
                cost = 0
                return self._refusal(request, status, text, retry_after)
            kept = KeptReply(endpoint=url, key=request.key, seconds=seconds, body=text)
            if not (answer := self._read(request, kept)):
                return Answer(fate=Fate.FAILED, error="what came back is not a model's reply")
            self.replies.add(request.key, seconds, text)
            self.budget.learn(call, answer.usage)
            cost, self.has_worked = answer.cost or 0, True
            return answer
        except Unreached as error:
            cost = 0
            if not self.has_worked:
                self._halt()
                raise UsageError(f"cannot reach {url}: {error}.") from None
            raise _Busy(f"no connection: {error}") from None
        except Dropped as error:
            raise _Busy(f"the connection broke: {error}") from None
        finally:
            self.budget.settle(reserved, cost)

    def _refusal(self, request: Outgoing, status: int, text: str, retry_after: str) -> Answer:
        response = apis.read_response(apis.APIS[request.call.api], text, max(400, status))
        error = re.sub(r": HTTP \d+$", "", f"HTTP {status}: {response and response.error}")
        # A server's complaint may quote the request.
        error = snippet(error, ERROR_WIDTH) if self._catalog.settings.excerpts else f"HTTP {status}"
        if status in (408, 409, 429) or status >= 500:
            raise _Busy(error, retry_after)
        if status < 400 or status in (401, 402, 403):
            self._halt()
            hint = "Redirects are not followed." if status < 400 else "See --api-key-env."
            raise UsageError(f"{self.sending.endpoint.url} answered {error}\n{hint}")
        return Answer(
            fate=Fate.REJECTED if status in _ABOUT_THE_REQUEST else Fate.FAILED, error=error
        )

    def _read(self, request: Outgoing, kept: KeptReply) -> Answer | None:
        try:
            response = apis.read_response(apis.APIS[request.call.api], kept.body, 200)
        except apis.Unreadable:
            return None
        # Bare text, such as a proxy's page, would otherwise pass for what the model said.
        if not response or response.error or not (response.stop or response.usage or response.id):
            return None
        return Answer.of(response, kept.seconds, self.budget.price(request.call, response.usage))

    def _watch(self, answer: Answer) -> None:
        with self._lock:
            self._failures = self._failures + 1 if answer.fate is Fate.FAILED else 0
            self._rejections += answer.fate is Fate.REJECTED
            is_useless = self._rejections >= MOST_REJECTIONS and not self.has_worked
            if is_useless or self._failures >= MOST_FAILURES + self.sending.concurrency:
                self.stop_reason = f"the endpoint keeps failing ({answer.error})"
                self._halt()

    def _halt(self) -> None:
        self._halted.set()
        self.budget.close()
