"""What is known of a model. `None` is unknown, never zero."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

PICODOLLARS = 10**12  # in a dollar; money is whole picodollars, so that sums never drift

CacheFamily = Literal["claude", "gpt-markers", "gpt", "gemini", "deepseek", "vllm"]


class Rates(NamedTuple):
    """Picodollars a token. Where a class has no price of its own, it has the input's."""

    input: int
    output: int
    read: int
    write: int
    long_write: int


Tariff = tuple[tuple[int, Rates], ...]  # the rates from each input size up, largest size first


@dataclass(frozen=True)
class Cache:
    family: CacheFamily
    minimum: int  # tokens under which nothing is cached
    lifetime: int  # seconds, renewed by each use
    long_lifetime: int | None = None  # the longer one that can be asked for
    step: int = 1  # reads are rounded down to a multiple of this
    holdback: int = 0  # tokens of the last request not read until the next adds as many


@dataclass(frozen=True, eq=False)
class Model:
    name: str  # the catalog's name, or the logged one for a model that it does not know
    known: bool = False
    vendor: str | None = None
    host: str = ""  # by the URL or the name; empty for the vendor's own API
    pinned: bool = False  # to a region, by its host or its name
    window: int | None = None
    max_input: int | None = None
    max_output: int | None = None
    default_output: int | None = None  # where replies stop when the request sets no limit
    clamps_output: bool = False  # input + limit over the window is accepted, not rejected
    tokenizer: str | None = None
    cache: Cache | None = None
    price_step: int | None = None  # input size above which the whole call costs more
    reasons: bool = True  # false only where it is known never to
    keeps_thinking: bool = True  # earlier turns' thinking is billed as input
    binds_thinking: bool = False  # a signed block is rejected once what precedes it changes
    caches_instructions: bool = True
    defers_tools: bool = False
    cheaper: str | None = None  # the vendor's small model, for summaries and the like

    @property
    def cache_family(self) -> CacheFamily | None:
        return self.cache.family if self.cache else None
