"""The hard stop. A request starts only once the most that it could cost has been set aside."""

from threading import Condition

from ctxaudit.catalog import Catalog
from ctxaudit.replay import Tokens, cost_of
from ctxaudit.replay.simulate import as_billed
from ctxaudit.trace import Call, Usage

# How far the endpoint's count of the input may exceed ours, until it shows a larger excess.
HEADROOM = 1.5
HIDDEN_TOKENS = 500


class Stopped(Exception):
    """The run is over, and this request was not sent."""


class Allowance:
    def __init__(self, limit: int, catalog: Catalog) -> None:
        self.limit, self._catalog = limit, catalog
        self.spent = 0  # picodollars
        self.ran_out = False
        self._reserved, self._running, self._headroom = 0, 0, HEADROOM
        self._has_bill = self._is_closed = False
        self._changed = Condition()

    def price(self, call: Call, usage: Usage | None) -> int | None:
        """Of a reply. Where the endpoint gives no usage, our count and the whole limit stand in."""
        tokens = Tokens(call.input_tokens, call.options.output_limit or 0)
        if usage and usage.input:
            tokens = as_billed(call._replace(usage=usage), tokens)
        return cost_of(call, tokens, self._catalog)

    def most(self, call: Call) -> int:
        """With nothing read from a cache, all of it written there, and the longest reply."""
        size = round(call.input_tokens * self._headroom) + HIDDEN_TOKENS
        if not (rates := self._catalog.rates(call, size)):
            return 0
        rate = max(rates.input, rates.write, rates.long_write if call.lifetime else 0)
        return size * rate + (call.options.output_limit or 0) * rates.output

    def reserve(self, call: Call) -> int:
        """Waits while running requests may yet leave room. Until a first bill, one runs alone."""

        def fits() -> bool:
            return self.spent + self._reserved + self.most(call) <= self.limit

        with self._changed:
            self._changed.wait_for(
                lambda: self._is_closed or not self._running or (self._has_bill and fits())
            )
            if not self._is_closed and not fits():
                self.ran_out = True
                self.close()
            if self._is_closed:
                raise Stopped
            self._running += 1
            self._reserved += (reserved := self.most(call))
            return reserved

    def learn(self, call: Call, usage: Usage | None) -> None:
        with self._changed:
            self._has_bill = True
            excess = (usage.input - HIDDEN_TOKENS) / max(1, call.input_tokens) if usage else 0
            self._headroom = max(self._headroom, excess * HEADROOM if excess > 1 else 0)

    def settle(self, reserved: int, cost: int) -> None:
        with self._changed:
            self._running -= 1
            self._reserved -= reserved
            self.spent += cost
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
