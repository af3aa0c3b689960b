"""What is known of each model: window, limits, tokenizer, cache behaviour and prices."""

from datetime import date

from ctxaudit.catalog.model import PICODOLLARS, Cache, Model, Rates
from ctxaudit.config import Settings
from ctxaudit.trace import Call

AS_OF = date(2026, 12, 25)


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def model(self, name: str, host: str = "") -> Model:
        """The same object for the same name and host. Unknown names give `known=False`."""
        raise NotImplementedError

    def of(self, call: Call) -> Model:
        return self.model(call.model, call.host)

    def rates(self, call: Call, input_tokens: int) -> Rates | None:
        """The call's prices on its own date, tier and size; `None` where they are unknown."""
        raise NotImplementedError

    def describe_hint(self, name: str) -> str:
        """The lines of configuration that would describe an unknown model."""
        raise NotImplementedError


__all__ = ["AS_OF", "PICODOLLARS", "Cache", "Catalog", "Model", "Rates"]
