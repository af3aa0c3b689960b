"""How calls fit the context window."""

from functools import cached_property
from math import inf

from ctxaudit.analysis.budget.fit import (
    Fit,
    exceeded_maximum,
    fit,
    is_refused,
    shows_limit,
    size_error,
)
from ctxaudit.analysis.budget.replies import is_cut, needs
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.apis import APIS
from ctxaudit.measures.group import MeasureGroup

_NO_WINDOW = "the model's window"


class WindowFacts(HitFacts):
    model: str
    window: int
    max_input: int
    input: int
    limit: int  # 0 where none is set
    use: float  # of the window
    room: int  # what the input leaves
    cause: str  # input or limit: which is too large
    excess: int  # the tokens that must go
    estimated: bool
    largest: str  # the largest zone
    refused: bool
    need: float | None  # for `unreserved`: what the reply needs


class RefusalFacts(HitFacts):
    refused: bool = True


class MaximumFacts(HitFacts):
    model: str
    limit: int | None
    maximum: int
    refused: bool


class PriceStepFacts(HitFacts):
    model: str
    step: int  # the size at which the higher price starts
    input: int
    excess: int
    estimated: bool
    factor: float  # the input price over the usual one


class WindowMeasures(MeasureGroup):
    """The context window."""

    @cached_property
    def _fits(self) -> list[Fit]:
        calls = (call for call in self._calls if not call.rejected or is_refused(call))
        return [each for call in calls if (each := fit(call, self._log))]

    @property
    def _known(self) -> list[Fit]:
        return needed(self._fits, _NO_WINDOW)

    @cached_property
    def _most_use(self) -> float:
        """No call takes more of its window. Most logs are far from it, and need no more work."""
        limit = max(options.output_limit or 0 for options in self._survey.options)
        return (self._survey.largest + limit) / self._survey.smallest_window

    def _if_any_over(self, share: float) -> list[Fit]:
        """All the fits, unless it is sure that none takes over that share of its window."""
        if self._most_use > share or self._survey.rejected:  # a refusal gives its own numbers
            return self._known
        needed(any(fit(call, self._log) for call in self._calls), _NO_WINDOW)
        return []

    @cached_property
    def _over(self) -> list[Fit]:
        return [each for each in self._if_any_over(1) if each.call.rejected or each.use > 1]

    @cached_property
    def _unlimited(self) -> list[Fit]:
        needed(any(map(shows_limit, self._calls)), "output limits")
        is_ever_unset = any(options.output_limit is None for options in self._survey.options)
        fits = self._known if is_ever_unset else self._if_any_over(inf)
        unset = (each for each in fits if each.call.options.output_limit is None)
        return [f for f in unset if shows_limit(f.call) and f.use <= 1 and not f.call.rejected]

    @cached_property
    def size(self) -> int:
        """The smallest window among the calls' models."""
        return min(each.window for each in self._known)

    @cached_property
    def use(self) -> float:
        """The fullest call's input and output limit, as a share of its window."""
        return max(each.use for each in self._known)

    def fuller_than(self, share: float) -> Hits[WindowFacts]:
        """Calls whose input and output limit take more than that share of the window."""
        return self._hits(_hit(each) for each in self._if_any_over(share) if each.use > share)

    @cached_property
    def overflows(self) -> Hits[WindowFacts]:
        """Calls that were refused for their length, or that have no reply and are sure to be.

        Where nothing tells the window, their only fact is `refused`.
        """
        refused = [c for c in self._survey.rejected if is_refused(c) and not fit(c, self._log)]
        unsized: Hits = self._hits(Hit(call, facts=RefusalFacts()) for call in refused)
        if unsized and not self._fits:
            return unsized
        return self._hits(_hit(f) for f in self._over if f.fails(self._model(f.call))) + unsized

    @cached_property
    def over_maximum(self) -> Hits[MaximumFacts]:
        """Calls whose output limit is over the most that the model writes, and that fail for it."""
        hits = []
        for call in (call for call in self._calls if not call.reply or call.reply.error):
            if most := exceeded_maximum(call, self._model(call)):
                facts = MaximumFacts(call.model, call.options.output_limit, most, call.rejected)
                hits.append(Hit(call, 0, (Place(call, APIS[call.api].terms.limit),), facts))
        return self._hits(hits)

    @cached_property
    def cuts(self) -> bool:
        """Whether the host cuts an input that is over the window, and does not reject it."""
        return any(self._model(call).cuts_input for call in self._calls)

    @cached_property
    def squeezed(self) -> Hits[WindowFacts]:
        """Calls whose input and output limit exceed the window, and that may not fail for it:
        they were answered, the provider lowers the limit, or our count is an estimate.
        """
        return self._hits(_hit(f) for f in self._over if not f.fails(self._model(f.call)))

    def unreserved(
        self, reply_tokens: float, margin: float, cut: bool = False
    ) -> Hits[WindowFacts]:
        """Calls with no output limit, where the input and a `margin` (a share of the window)
        leave under the fact `need`: `reply_tokens`, or `replies.need` on their model if that is
        more. `excess` is the input that must go. With `cut`, only those whose reply was cut.
        """
        hits, longest = [], needs(self._calls if self._unlimited else (), self._log.catalog)
        for each in self._unlimited:
            need = max(reply_tokens, longest[each.call.model])
            excess = round(each.input + need - (1 - margin) * each.window)
            if excess > 0 and (not cut or is_cut(each.call)):
                hits.append(_hit(each, excess, need))
        return self._hits(hits)

    def unlimited(self, share: float) -> Hits:
        """Calls with no output limit that take at most that share of the window, and were not
        cut.
        """
        roomy = (f.call for f in self._unlimited if f.use <= share and not is_cut(f.call))
        return self._hits(map(Hit, roomy))

    def past_price_step(self, share: float | None = None) -> Hits[PriceStepFacts]:
        """Calls billed at a long-context price, at most that share over where it starts."""
        hits, catalog = [], self._log.catalog
        largest = self._survey.largest
        for call in self._to_models(lambda model: largest > (model.price_step or largest)):
            step, size = catalog.of(call).price_step, call.input_tokens
            if not step or (excess := size - step) <= 0 or call.rejected:
                continue
            usual, paid = catalog.rates(call, step), catalog.rates(call, size)
            is_near = share is None or excess <= share * step
            if is_near and usual and paid and paid.input > usual.input > 0:
                estimated, factor = size_error(call, self._log) > 0, paid.input / usual.input
                facts = PriceStepFacts(call.model, step, size, excess, estimated, factor)
                hits.append(Hit(call, excess, facts=facts))
        return self._hits(hits)


def _hit(found: Fit, excess: int = 0, need: float | None = None) -> Hit[WindowFacts]:
    call, zones, room = found.call, found.call.zones._asdict(), found.window - found.input
    is_limit = found.input <= found.max_input and 0 < room < found.limit
    facts = WindowFacts(
        model=call.model,
        window=found.window,
        max_input=found.max_input,
        input=found.input,
        limit=found.limit,
        use=found.use,
        room=max(0, room),
        cause="limit" if is_limit else "input",
        excess=excess or max(0, found.input - found.max_input, found.limit - room),
        estimated=found.error > 0,
        largest=max(zones, key=zones.__getitem__).replace("_", " "),
        refused=call.rejected,
        need=need,
    )
    terms = APIS[call.api].terms
    place = Place(call, terms.limit if is_limit else terms.messages)
    return Hit(call, found.input + found.limit, (place,), facts)
