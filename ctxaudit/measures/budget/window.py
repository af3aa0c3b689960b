"""How calls fit the context window."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ctxaudit.analysis.budget.fit import Fit, fit, is_refused, shows_limit, size_error
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import NotShown
from ctxaudit.apis import APIS
from ctxaudit.measures.budget.replies import is_cut, needs
from ctxaudit.measures.group import MeasureGroup


class Window(MeasureGroup):
    """The context window. Unless a measure says otherwise, its hits have the facts `model`,
    `window`, `max_input`, `input`, `limit` (0 where none is set), `use`, `room` (what the input
    leaves), `cause` (`input` or `limit`: which is too large), `excess` (the tokens that do not
    fit), `estimated`, `refused` and `largest` (the largest zone).
    """

    @cached_property
    def _fits(self) -> list[Fit]:
        fits = (
            fit(call, self._log) for call in self._calls if not call.rejected or is_refused(call)
        )
        return [each for each in fits if each]

    @property
    def _known(self) -> list[Fit]:
        if not self._fits:
            raise NotShown("the model's window")
        return self._fits

    @cached_property
    def _over(self) -> list[Fit]:
        return [each for each in self._known if each.call.rejected or each.use > 1]

    @cached_property
    def _unlimited(self) -> list[Fit]:
        if not any(map(shows_limit, self._calls)):
            raise NotShown("output limits")
        unset = (each for each in self._known if each.call.options.output_limit is None)
        return [f for f in unset if shows_limit(f.call) and f.use <= 1 and not f.call.rejected]

    @cached_property
    def size(self) -> int:
        """The smallest window among the calls' models."""
        return min(each.window for each in self._known)

    @cached_property
    def use(self) -> float:
        """The fullest call's input and output limit, as a share of its window."""
        return max(each.use for each in self._known)

    def fuller_than(self, share: float) -> Hits:
        """Calls whose input and output limit take more than that share of the window."""
        return self._found(each for each in self._known if each.use > share)

    @cached_property
    def overflows(self) -> Hits:
        """Calls that were refused for their length, or that have no reply and are sure to be.

        Where nothing tells the window, their only fact is `refused`.
        """
        sized = {each.call.number for each in self._fits}
        refused = [call for call in self._calls if is_refused(call) and call.number not in sized]
        unsized = self._hits(Hit(call, facts={"refused": True}) for call in refused)
        if unsized and not self._fits:
            return unsized
        return self._found(filter(self._fails, self._over)) + unsized

    @cached_property
    def squeezed(self) -> Hits:
        """Calls whose input and output limit exceed the window, and that may not fail for it:
        they were answered, the provider lowers the limit, or our count is an estimate.
        """
        return self._found(each for each in self._over if not self._fails(each))

    def unreserved(self, reply_tokens: float, margin: float, cut: bool = False) -> Hits:
        """Calls with no output limit, where the input and a `margin` (a share of the window)
        leave under the fact `need`: `reply_tokens`, or `replies.need` on their model if that is
        more. `excess` is the input that must go. With `cut`, only those whose reply was cut.
        """
        hits, longest = [], needs(self._calls, self._log.catalog)
        for each in self._unlimited:
            need = max(reply_tokens, longest[each.call.model])
            excess = round(each.input + need - (1 - margin) * each.window)
            if excess > 0 and (not cut or is_cut(each.call)):
                hits.append(_hit(each, excess=excess, need=need))
        return self._hits(hits)

    def unlimited(self, share: float) -> Hits:
        """Calls with no output limit that take at most that share of the window, and were not
        cut. They have no facts.
        """
        roomy = (f.call for f in self._unlimited if f.use <= share and not is_cut(f.call))
        return self._hits(map(Hit, roomy))

    def past_price_step(self, share: float | None = None) -> Hits:
        """Calls billed at a long-context price, and at most that share over the size where it
        starts. Its own facts: `model`, `step`, `input`, `excess`, `estimated`, and `factor` (the
        input price over the usual one).
        """
        hits, catalog = [], self._log.catalog
        for call in self._calls:
            step = catalog.of(call).price_step
            if not step or (excess := call.input_tokens - step) <= 0 or call.rejected:
                continue
            usual, paid = catalog.rates(call, step), catalog.rates(call, call.input_tokens)
            if (
                usual
                and paid
                and paid.input > usual.input > 0
                and (share is None or excess <= share * step)
            ):
                facts = {
                    "model": call.model,
                    "step": step,
                    "input": call.input_tokens,
                    "excess": excess,
                    "estimated": size_error(call, self._log) > 0,
                    "factor": paid.input / usual.input,
                }
                hits.append(Hit(call, excess, facts=facts))
        return self._hits(hits)

    def _fails(self, over: Fit) -> bool:
        return over.fails(self._model(over.call))

    def _found(self, fits: Iterable[Fit]) -> Hits:
        return self._hits(map(_hit, fits))


def _hit(found: Fit, **more: Any) -> Hit:
    call, zones = found.call, found.call.zones._asdict()
    room = found.window - found.input
    is_limit = found.input <= found.max_input and 0 < room < found.limit
    facts = {
        "model": call.model,
        "window": found.window,
        "max_input": found.max_input,
        "input": found.input,
        "limit": found.limit,
        "use": found.use,
        "room": max(0, room),
        "cause": "limit" if is_limit else "input",
        "excess": max(0, found.input - found.max_input, found.limit - room),
        "estimated": found.error > 0,
        "largest": max(zones, key=zones.__getitem__).replace("_", " "),
        "refused": call.rejected,
    }
    terms = APIS[call.api].terms
    place = Place(call, terms.limit if is_limit else terms.messages)
    return Hit(call, found.input + found.limit, (place,), facts | more)
