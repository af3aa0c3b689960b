"""What the server did with the calls: which it rejected or cut, and what it says that it billed."""

from collections import Counter
from functools import cached_property

from ctxaudit.analysis.budget.ceilings import MIN_TOKENS, truncations
from ctxaudit.analysis.budget.rejections import Rejection, recovered, rejection_of
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.apis import APIS
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Gap


class RejectionFacts(HitFacts):
    cause: str  # as in `causes`
    by_prompt: bool  # whether the request itself is at fault


class TruncationFacts(HitFacts):
    model: str
    sent: int  # by our count
    billed: int
    ceiling: int  # the most that was billed for a call that was cut
    settable: (
        bool  # whether the host is known to cut at a window that its user sets, as Ollama does
    )


class DoubtFacts(HitFacts):
    fault: (
        str  # cache doubled, cache added, cache left out, multiplied, running total, output short
    )
    counted: int  # our count of the text
    logged: int  # the input
    logged_cache: int  # reads and writes
    believed: int
    believed_cache: int
    logged_output: int | None
    believed_output: int | None


class ServiceMeasures(MeasureGroup):
    """What the server did with the calls."""

    @cached_property
    def _billed(self) -> list[Call]:
        return needed([call for call in self._calls if call.usage and call.usage.input], "usage")

    @cached_property
    def rejected(self) -> Hits[RejectionFacts]:
        """Calls that got an error. The worst is one that the request itself caused, if any is."""
        needed(any(call.reply or call.usage for call in self._calls), "replies")
        causes = [(call, rejection_of(call)) for call in self._survey.rejected]
        causes.sort(key=lambda each: list(Rejection).index(each[1]))
        return self._hits(
            Hit(call, 0, (Place(call, note=why.value),), RejectionFacts(why.value, why.by_prompt))
            for call, why in causes
        )

    @cached_property
    def lost(self) -> Hits[RejectionFacts]:
        """Rejected calls that no retry made good within ten minutes."""
        made_good = self._log.derived(recovered) if self.rejected else ()
        return self._hits(hit for hit in self.rejected if hit.call.number not in made_good)

    @cached_property
    def causes(self) -> dict[str, int]:
        """How many calls were rejected for each cause, those of the request itself first:
        `too long`, `output limit`, `unpaired tool message`, `content filter`, `invalid request`;
        then `quota`, `rate limit`, `access`, `server` and `unknown`.
        """
        return dict(Counter(hit.facts.cause for hit in self.rejected if hit.facts))

    @cached_property
    def truncated(self) -> Hits[TruncationFacts]:
        """Answered calls that were billed for far less than was sent, at a ceiling."""
        self._showing(Gap.PROMPT)
        found = self._log.derived(truncations) if self._survey.most_text >= MIN_TOKENS else {}
        hits = []
        billed = self._billed
        for call in billed if found else ():
            if cut := found.get(call.number):
                facts = TruncationFacts(call.model, *cut, self._model(call).cuts_input)
                place = Place(call, APIS[call.api].terms.messages)
                hits.append(Hit(call, cut.sent - cut.billed, (place,), facts))
        return self._hits(hits, among=len(billed))

    @cached_property
    def doubted(self) -> Hits[DoubtFacts]:
        """Calls whose usage contradicts itself or the text. The believed figures are billed."""
        hits = []
        for call in self._billed:
            if call.doubt and call.usage:
                logged, believed = call.doubt.logged, call.usage
                cached = [(each.read or 0) + (each.write or 0) for each in (logged, believed)]
                facts = DoubtFacts(
                    fault=call.doubt.fault,
                    counted=call.own_tokens,
                    logged=logged.input,
                    logged_cache=cached[0],
                    believed=believed.input,
                    believed_cache=cached[1],
                    logged_output=logged.output,
                    believed_output=believed.output,
                )
                error = max(abs(logged.input - believed.input), cached[0] - cached[1])
                hits.append(Hit(call, error, (Place(call, "usage"),), facts))
        return self._hits(hits, among=len(self._billed))
