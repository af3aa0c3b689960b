"""How the application counts tokens, as far as its log gives that away."""

from functools import cached_property
from typing import Any, get_args

from ctxaudit.analysis.budget.fit import count_error, fit, is_refused, size_error
from ctxaudit.analysis.budget.lengths import TOLERANCE, distance, plateaus, quarters, tracked
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import NotShown
from ctxaudit.analysis.zone_text import Zone, spans, zone_texts
from ctxaudit.apis import APIS
from ctxaudit.assembly.calibration import is_fully_shown
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.tokens import exact_counter
from ctxaudit.trace import Call, Gap

MIN_TOKENS = 100  # in smaller calls, the framing alone makes any estimate look wrong
MIN_ZONE = 20  # tokens
MIN_SIZES = 3  # fewer can match length / 4 by chance
USUAL_SHARE = 0.8
PLATEAU_SAMPLE = 500


class Estimates(MeasureGroup):
    """How the application counts tokens. These hits have the facts `estimate`, `real`, `error`
    (negative where the estimate is low), `model`, `counter` (what counts for it) and
    `at_risk`: the estimate above which such a request overflows, or none.
    """

    @cached_property
    def logged(self) -> bool:
        """Whether any call has `estimated_tokens`."""
        return any(call.estimate is not None for call in self._calls)

    def off(self, error: float) -> Hits:
        """Calls whose `estimated_tokens` is off by over that share, and by more than our count
        could be. One more fact, `method`, is what the estimates track: `length / 4`, another
        tokenizer's name, or none.
        """
        if not self.logged:
            raise NotShown("estimated_tokens")
        logged = [(call, call.estimate) for call in self._shown if call.estimate]
        wrong = [
            (call, size)
            for call, size in logged
            if _error(size, call.input_tokens) > max(error, size_error(call, self._log))
            and self._fits(call, size)  # else it overflows whatever the estimate's error
        ]
        method = tracked(wrong, self._log) if wrong else None
        hits = (self._hit(call, size, call.input_tokens, method=method) for call, size in wrong)
        return self._hits(hits, len(logged))

    def guessed_usage(self, error: float) -> Hits:
        """Calls whose logged usage is length / 4, and over that share from our count. It takes
        four in five of the calls that have usage, and three lengths unless our count is exact.
        """
        logged = [(call, call.usage.input) for call in self._shown if call.usage]
        guessed = [
            (call, size)
            for call, size in logged
            if size
            and _error(size, call.own_tokens) > error
            and _error(size, call.own_tokens) > count_error(call, self._log)
            and distance(size, call, self._log.derived(quarters)) <= TOLERANCE / 4
        ]
        lengths = {self._quarter(call) for call, _ in guessed}
        is_sure = len(lengths) >= MIN_SIZES or all(
            call.counted.exact and size < call.own_tokens for call, size in guessed
        )
        if not is_sure or len(guessed) < USUAL_SHARE * len(logged):
            return self._hits([])
        return self._hits(self._hit(call, size, call.own_tokens) for call, size in guessed)

    def let_through(self, error: float) -> Hits:
        """Calls that overflow, though length / 4 fits and is over that share too low. A logged
        estimate of any other kind rules a call out. More facts: `window` and `refused`.
        """
        hits, size = [], self._log.derived(quarters)
        for call in self._shown:
            is_open = is_refused(call) if call.reply else not call.usage
            found = fit(call, self._log) if is_open else None
            if not found or found.use <= 1 or not found.fails(self._model(call)):
                continue
            if found.input > 2 * call.input_tokens:  # the log does not hold what was refused
                continue
            guess = self._quarter(call)
            is_possible = not call.estimate or distance(call.estimate, call, size) <= TOLERANCE
            if is_possible and found.input > guess * (1 + error) and self._fits(call, guess):
                facts = {"window": found.max_input, "refused": call.rejected}
                hits.append(self._hit(call, guess, found.input, **facts))
        return self._hits(hits)

    def levelled(self, calls: float, error: float) -> Hits:
        """At least that many different calls that stop at one length, near 4 times a round number
        of tokens and over that share from their real count. One more fact: `budget`.
        """
        # Of one model, or their tokens would vary with the tokenizer.
        alike = [c for c in self._shown if c.model == self._shown[-1].model and c.messages]
        sample = alike[:: 1 + len(alike) // PLATEAU_SAMPLE]
        if not alike or len(alike) < calls or not any(plateaus(sample, self._log)):
            return self._hits([])
        for budget, level in plateaus(alike, self._log):
            hits = [
                self._hit(call, round(length), call.scaled(tokens), budget=budget)
                for call, length, tokens in level
                if self._fits(call, call.input_tokens)
            ]
            different = {hit.call.messages.block.digest for hit in hits}
            if len(different) >= calls and any(abs(hit.facts["error"]) > error for hit in hits):
                return self._hits(hits)
        return self._hits([])

    def low(self, error: float, tokens: float) -> Hits:
        """The largest call, if it fits, has at least that many tokens of text, and length / 4 is
        over that share too low for them.
        """
        call = max(self._shown, key=lambda call: call.own_tokens, default=None)
        if call is None or call.own_tokens < tokens or not self._fits(call, call.input_tokens):
            return self._hits([])
        real = call.scaled(sum(chain.tokens for chain in call.chains))
        guess = self._quarter(call)
        is_low = real >= tokens and guess < real * (1 - error)
        return self._hits([self._hit(call, guess, real)] if is_low else [])

    def by_zone(self, hits: Hits) -> list[dict[str, Any]]:
        """For the worst of these hits, each zone's `name`, `estimate` (length / 4) and `real`."""
        rows = []
        for hit in list(hits)[:1]:
            for zone in get_args(Zone):
                pieces = [
                    (link.block, span)
                    for _, chain, sort, after in zone_texts(hit.call, zone)
                    for link in chain.since(after)
                    for span in spans(link.block, sort)
                ]
                estimate = sum(span.end - span.start for _, span in pieces) // 4
                real = sum(block.tokens_in(span) for block, span in pieces)
                scale = 1 if hit.facts["real"] == hit.call.own_tokens else hit.call.counted.scale
                rows.append({"name": zone, "estimate": estimate, "real": round(real * scale)})
        return [row for row in rows if row["real"] >= MIN_ZONE]

    @cached_property
    def _shown(self) -> list[Call]:
        """Calls whose whole input is text that the log shows."""
        if all(Gap.PROMPT in call.gaps for call in self._calls):
            raise NotShown("prompts")
        sizable = (call for call in self._calls if call.own_tokens >= MIN_TOKENS)
        return [call for call in sizable if is_fully_shown(call) and not call.messages.tally.media]

    def _quarter(self, call: Call) -> int:
        return int(sum(map(self._log.derived(quarters), call.chains)))

    def _fits(self, call: Call, size: int) -> bool:
        found = fit(call, self._log)
        return found._replace(input=size).use <= 1 if found else not is_refused(call)

    def _hit(self, call: Call, estimate: int, real: int, **more: Any) -> Hit:
        found = fit(call, self._log)
        room = min(found.max_input, found.window - found.limit) if found else 0
        facts = {
            "estimate": estimate,
            "real": real,
            "error": estimate / real - 1,
            "model": call.model,
            "counter": exact_counter(self._model(call).tokenizer, call.model),
            "at_risk": room * estimate // real if room > 0 and estimate < real else None,
        }
        place = Place(call, APIS[call.api].terms.messages)
        return Hit(call, abs(real - estimate), (place,), facts | more)


def _error(estimate: int, real: int) -> float:
    return abs(estimate - real) / max(1, real)
