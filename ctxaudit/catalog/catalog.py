"""Answers for every call of a log, each worked out once."""

import json
from dataclasses import fields
from datetime import UTC, date, datetime, time
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from ctxaudit.catalog.facts import check_descriptions, gather, is_public, table
from ctxaudit.catalog.model import CacheTerms, Model, Rates, Tariff
from ctxaudit.catalog.names import is_snapshot, spelling
from ctxaudit.config import Settings
from ctxaudit.errors import did_you_mean
from ctxaudit.trace import HALF_HOUR, Call

if TYPE_CHECKING:
    from ctxaudit.catalog.price_list import PriceList

AS_OF = date(2026, 12, 25)
FRESH_DAYS = 60  # after which a price list is called old

_MODEL_FIELDS = {field.name for field in fields(Model)}


class Catalog:
    def __init__(self, settings: Settings) -> None:
        check_descriptions(settings)
        self.settings = settings
        self._facts = cache(partial(gather, described=settings.models))
        self._models: dict[tuple[str, str], Model] = {}
        self._tariffs: dict[tuple[str, str, str | None, str | None, float | None], Tariff] = {}

    @cached_property
    def price_list(self) -> "PriceList | None":
        """The user's price file, which comes before the built-in list."""
        if not self.settings.prices:
            return None
        from ctxaudit.catalog.price_list import read_price_list  # genai-prices is slow to import

        return read_price_list(self.settings.prices)

    @property
    def price_list_id(self) -> str | None:
        return self.price_list.id if self.price_list else None

    @property
    def listed_on(self) -> date:
        return self.price_list.date if self.price_list else AS_OF

    @property
    def price_date(self) -> date:
        """On which a call with no time is priced."""
        return self.settings.price_date or self.listed_on

    def age_warning(self, day: date, what: str) -> str | None:
        """A sentence, if the price list was old by that day."""
        days = (day - self.listed_on).days
        if days <= FRESH_DAYS:
            return None
        return (
            f"The price list is of {self.listed_on}, {days:,} days before {what}."
            " For a newer one, run 'ctxaudit prices FILE' and pass --prices FILE."
        )

    def names(self) -> list[str]:
        """The models of the table, then those that the user added."""
        return list({**table("models")["models"], **self.settings.models})

    def model(self, name: str, host: str = "") -> Model:
        """The same object for the same name and host. Unknown names give `known=False`."""
        model = self._models.get((name, host))
        if model is None:
            facts = self._facts(name, host)
            given = {key: facts[key] for key in _MODEL_FIELDS & facts.keys()}
            given["cache"] = CacheTerms(**facts["cache"]) if facts.get("cache") else None
            model = self._models[name, host] = Model(**given)
        return model

    def of(self, call: Call) -> Model:
        return self._models.get((call.model, call.host)) or self.model(call.model, call.host)

    def window(self, call: Call) -> int | None:
        """As the log gives it, or else the model's."""
        return call.window or self.of(call).window

    def rates(self, call: Call, input_tokens: int) -> Rates | None:
        """The call's prices on its own date, tier and size; `None` where they are unknown."""
        # Some prices vary through the day, and they change on the half hour.
        slot = None if call.time is None or self.settings.price_date else call.time // HALF_HOUR
        key = call.model, call.host, call.options.tier, call.options.region, slot
        tariff = self._tariffs.get(key)
        if tariff is None:
            when = None if slot is None else datetime.fromtimestamp(slot * HALF_HOUR, UTC)
            tariff = self._tariffs[key] = self.tariff(*key[:4], when)
        for start, rates in tariff:
            if input_tokens >= start or not start:
                return rates
        return None

    def tariff(
        self,
        name: str,
        host: str = "",
        tier: str | None = None,
        region: str | None = None,
        when: datetime | None = None,
    ) -> Tariff:
        """The rates at every input size; empty where they are unknown."""
        from ctxaudit.catalog import listings, prices  # genai-prices is slow to import

        facts = self._facts(name, host)
        if "listing" not in facts:
            facts["listing"] = listings.find(facts, self.price_list)
        when = when or datetime.combine(self.price_date, time(12), UTC)
        return prices.tariff(facts, facts["listing"], when, tier, region)

    def was_rerouted(self, asked: str, served: str, host: str) -> bool:
        """Whether a reply names another model, on a host that is no test's mock."""
        if not is_public(host) or self.model(asked, host).name == self.model(served, host).name:
            return False
        # Azure's replies may name the family alone: gpt-4 for gpt-4-turbo.
        if is_snapshot(served, asked) or spelling(asked).startswith(f"{spelling(served)}-"):
            return False
        owners = [name.lower().split("/")[-2] for name in (asked, served) if "/" in name]
        is_other = len(set(owners)) == 2 or bool(self.tariff(served, host))
        return is_other and asked not in self.settings.models

    def has_peak_prices(self, name: str) -> bool:
        return "weekday_peaks_since" in self._facts(name, "")

    def complaint_about(self, name: str) -> str | None:
        """For a name that the user typed, if nothing at all is known of it."""
        if self.model(name).known or self.tariff(name):
            return None
        return (
            f"unknown model {name!r}.{did_you_mean(name, self.names())}\n"
            f"To describe it, add to ctxaudit.yaml:\n\n{self.describe_hint(name)}"
        )

    def describe_hint(self, name: str) -> str:
        """The lines of configuration that would describe an unknown model."""
        lines = ["models:", f"  {json.dumps(name)}:"]
        if not self.model(name).known:
            lines += ["    # like: gpt-4o  (if it is another name for a known model)"]
            lines += ["    window: 128000  # its own, in tokens"]
        return "\n".join(
            [*lines, "    prices: {input: 1.00, output: 4.00}  # its own, in USD a million tokens"]
        )
