"""What `ctxaudit probe` measured."""

from functools import cached_property

from ctxaudit.analysis.hits import Hit, HitFacts, Hits
from ctxaudit.analysis.measured.lookup import curve_for, length_for
from ctxaudit.measures.group import MeasureGroup


class EffectiveLengthFacts(HitFacts):
    model: str
    length: int  # its effective length
    input: int


class ProbeMeasures(MeasureGroup):
    """Results that `ctxaudit probe --save` kept, where `--results` names them."""

    @cached_property
    def order_matters(self) -> bool | None:
        """What `probe position` settled for this prompt and model; none if it settled nothing."""
        curve = curve_for(self._calls, self._log)
        return curve.order_matters if curve else None

    @cached_property
    def position_curve(self) -> str:
        """Its scores in words, or nothing."""
        if not (curve := curve_for(self._calls, self._log)):
            return ""
        scores = ", ".join(f"{score:.0%} at {place}" for place, score in curve.scores.items())
        scores = scores.replace(" at ", " at place ", 1)
        return f"{scores} of {curve.chunks}, on {curve.calls:,} calls"

    @cached_property
    def past_effective_length(self) -> Hits[EffectiveLengthFacts]:
        """Calls longer than their model's effective length, if `probe needle` saw it fall off."""
        hits = []
        for call in self._calls if self._log.catalog.settings.results else ():
            found, size = length_for(call, self._log), call.input_tokens
            if found and found.falls_off and (length := found.effective_length) and size > length:
                facts = EffectiveLengthFacts(call.model, length, size)
                hits.append(Hit(call, size - length, facts=facts))
        return self._hits(hits)
