"""How the application counts tokens, as far as its log gives that away."""

from functools import cached_property
from typing import Any

from ctxaudit.analysis.budget.fit import count_error, fit, is_refused, size_error
from ctxaudit.analysis.budget.lengths import TOLERANCE, distance, plateaus, quarters, tracked
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.analysis.zone_text import zone_sizes
from ctxaudit.apis import APIS
from ctxaudit.assembly.calibration import is_fully_shown
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.tokens import exact_counter
from ctxaudit.trace import Call

MIN_TOKENS = 100  # in smaller calls, the framing alone makes any estimate look wrong
MIN_ZONE = 20  # tokens
MIN_SIZES = 3  # fewer can match length / 4 by chance
USUAL_SHARE = 0.8
PLATEAU_SAMPLE = 500


class EstimateFacts(HitFacts):
    estimate: int
    real: int
    error: float  # as a share; negative where the estimate is low
    model: str
    counter: str  # what counts exactly for it
    at_risk: int | None  # the estimate above which such a request overflows
    window: int | None
    refused: bool
    method: str | None  # for `off`: what the estimates track, `length / 4` or a tokenizer's name
    budget: int | None  # for `levelled`


class EstimateMeasures(MeasureGroup):
    """How the application counts tokens."""

    @cached_property
    def logged(self) -> bool:
        """Whether any call has `estimated_tokens`."""
        return any(call.estimate is not None for call in self._calls)

    def off(self, error: float) -> Hits[EstimateFacts]:
        """Calls whose `estimated_tokens` is off by over that share, and by more than our count
        could be.
        """
        needed(self.logged, "estimated_tokens")
        logged = [(call, call.estimate) for call in self._countable if call.estimate]
        wrong = [
            (call, size)
            for call, size in logged
            if _error(size, call.input_tokens) > max(error, size_error(call, self._log))
            and self._fits(call, size)  # else it overflows whatever the estimate's error
        ]
        method = tracked(wrong, self._log) if wrong else None
        hits = (self._hit(call, size, call.input_tokens, method=method) for call, size in wrong)
        return self._hits(hits, len(logged))

    def guessed_usage(self, error: float) -> Hits[EstimateFacts]:
        """Calls whose logged usage is length / 4, and over that share from our count. It takes
        four in five of the calls that have usage, and three lengths unless our count is exact.
        """
        logged = [(call, call.usage.input) for call in self._countable if call.usage]
        guessed = [
            (call, size)
            for call, size in logged
            if size
            and _error(size, call.own_tokens) > error
            and _error(size, call.own_tokens) > count_error(call, self._log)
            and distance(size, call, self._log.shared(quarters)) <= TOLERANCE / 4
        ]
        lengths = {self._quarter(call) for call, _ in guessed}
        is_sure = len(lengths) >= MIN_SIZES or all(
            call.counted.exact and size < call.own_tokens for call, size in guessed
        )
        if not is_sure or len(guessed) < USUAL_SHARE * len(logged):
            return Hits()
        return self._hits(self._hit(call, size, call.own_tokens) for call, size in guessed)

    def let_through(self, error: float) -> Hits[EstimateFacts]:
        """Calls that overflow, though length / 4 fits and is over that share too low. A logged
        estimate of any other kind rules a call out.
        """
        hits, size = [], self._log.shared(quarters)
        for call in self._countable:
            is_open = is_refused(call) if call.reply else not call.usage
            found = fit(call, self._log) if is_open else None
            if not found or found.use <= 1 or not found.fails(self._model(call)):
                continue
            if found.input > 2 * call.input_tokens:  # the log does not hold what was refused
                continue
            guess = self._quarter(call)
            is_possible = not call.estimate or distance(call.estimate, call, size) <= TOLERANCE
            if is_possible and found.input > guess * (1 + error) and self._fits(call, guess):
                hits.append(self._hit(call, guess, found.input))
        return self._hits(hits)

    def levelled(self, calls: float, error: float) -> Hits[EstimateFacts]:
        """At least that many different calls that stop at one length, near 4 times a round number
        of tokens and over that share from their real count.
        """
        # Of one model, or their tokens would vary with the tokenizer.
        alike = [c for c in self._countable if c.model == self._countable[-1].model and c.messages]
        sample = alike[:: 1 + len(alike) // PLATEAU_SAMPLE]
        if not alike or len(alike) < calls or not any(plateaus(sample, self._log)):
            return Hits()
        for budget, level in plateaus(alike, self._log):
            hits = [
                self._hit(call, round(length), call.scaled(tokens), budget=budget)
                for call, length, tokens in level
                if self._fits(call, call.input_tokens)
            ]
            different = {hit.call.messages.block.digest for hit in hits}
            if len(different) >= calls and any(
                h.facts and abs(h.facts.error) > error for h in hits
            ):
                return self._hits(hits)
        return Hits()

    def low(self, error: float, tokens: float) -> Hits[EstimateFacts]:
        """The largest call, if it fits, has at least that many tokens of text, and length / 4 is
        over that share too low for them.
        """
        call = max(self._countable, key=lambda call: call.own_tokens, default=None)
        if call is None or call.own_tokens < tokens or not self._fits(call, call.input_tokens):
            return Hits()
        real = call.scaled(sum(chain.tokens for chain in call.chains))
        guess = self._quarter(call)
        is_low = real >= tokens and guess < real * (1 - error)
        return self._hits([self._hit(call, guess, real)] if is_low else [])

    def by_zone(self, hits: Hits) -> list[dict[str, Any]]:
        """For the worst of these hits, each zone's `name`, `estimate` (length / 4) and `real`."""
        if not hits:
            return []
        call = next(iter(hits)).call
        scale = 1 if hits.worst["real"] == call.own_tokens else call.counted.scale
        rows: list[dict[str, Any]] = [
            {"name": zone, "estimate": length // 4, "real": round(tokens * scale)}
            for zone, length, tokens in zone_sizes(call)
        ]
        return [row for row in rows if row["real"] >= MIN_ZONE]

    @cached_property
    def _countable(self) -> list[Call]:
        """Calls whose whole input is text that the log shows."""
        calls = self._with_prompts_if(self._survey.most_text >= MIN_TOKENS)
        sizable = (call for call in calls if call.own_tokens >= MIN_TOKENS)
        return [call for call in sizable if is_fully_shown(call) and not call.messages.tally.media]

    def _quarter(self, call: Call) -> int:
        return int(sum(map(self._log.shared(quarters), call.chains)))

    def _fits(self, call: Call, size: int) -> bool:
        found = fit(call, self._log)
        return found._replace(input=size).use <= 1 if found else not is_refused(call)

    def _hit(
        self,
        call: Call,
        guess: int,
        real: int,
        method: str | None = None,
        budget: int | None = None,
    ) -> Hit[EstimateFacts]:
        found = fit(call, self._log)
        room = min(found.max_input, found.window - found.limit) if found else 0
        facts = EstimateFacts(
            estimate=guess,
            real=real,
            error=guess / real - 1,
            model=call.model,
            counter=exact_counter(self._model(call).tokenizer, call.model),
            at_risk=room * guess // real if room > 0 and guess < real else None,
            window=found.max_input if found else None,
            refused=call.rejected,
            method=method,
            budget=budget,
        )
        return Hit(call, abs(real - guess), (Place(call, APIS[call.api].terms.messages),), facts)


def _error(estimate: int, real: int) -> float:
    return abs(estimate - real) / max(1, real)
