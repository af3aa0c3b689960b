"""What is known of a model. `None` is unknown, never zero."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

PICODOLLARS = 10**12  # in a dollar; money is whole picodollars, so that sums never drift


class Rates(NamedTuple):
    """Picodollars a token. Where a class has no price of its own, it has the input's."""

    input: int
    output: int
    read: int
    write: int
    long_write: int


Tariff = tuple[tuple[int, Rates], ...]  # the rates from each input size up, largest size first


@dataclass(frozen=True)
class CacheTerms:
    """How a model's prompt cache works on one host."""

    family: str
    minimum: int  # tokens under which nothing is cached
    lifetime: int  # seconds, renewed by each use
    long_lifetime: int | None = None  # the longer one that can be asked for
    step: int = 1  # reads are rounded down to a multiple of this
    holdback: int = 0  # tokens of the last request not read until the next adds as many
    # Where a read can end: anywhere, at the end of an earlier request or message, or at a marker.
    matching: Literal["prefix", "requests", "messages", "markers"] = "prefix"
    max_markers: int = 0
    look_back: int = 0  # positions before a marker at which an entry is still found
    marks: Sequence[str] = ()  # what can hold a marker: `tools`, and the roles
    marker_api: str | None = None  # whose words for markers a gateway passes through
    short_only: Sequence[str] = ()  # APIs that have no word for the longer lifetime
    # The settings whose change loses the cache, and the first section lost, the earliest first.
    settings: Mapping[str, str] = field(default_factory=dict)
    maximum: int | None = None  # tokens past which nothing is cached
    default_effort: str | None = None  # naming it is the same as leaving it out
    routes_by_key: bool = False  # a steady cache key helps calls to reach one machine
    minds_images: bool = False  # the first image loses the messages
    minds_thinking: bool = False  # so does thinking, once the model drops it
    unknown: Sequence[str] = ()  # the terms that have no source, and are only assumed
    source: Sequence[str] = ()

    @property
    def needs_markers(self) -> bool:
        """Then each marker has a lifetime of its own. Otherwise the request has one."""
        return self.matching == "markers"

    def longest_lifetime(self, api: str) -> int:
        return self.lifetime if api in self.short_only else self.long_lifetime or self.lifetime


@dataclass(frozen=True, eq=False)
class Model:
    name: str  # the catalog's name, or the logged one for a model that it does not know
    known: bool = False
    vendor: str | None = None
    host: str = ""  # by the URL or the name; empty for the vendor's own API
    api: str = "openai-chat"  # its vendor's own
    pinned: bool = False  # to a region, by its host or its name
    window: int | None = None
    max_input: int | None = None
    max_output: int | None = None
    default_output: int | None = None  # where replies stop when the request sets no limit
    clamps_output: bool = False  # input + limit over the window is accepted, not rejected
    refuses_large_limit: bool = False  # a limit over `max_output` is known to be rejected
    cuts_input: bool = False  # an input over the window is cut in silence, not rejected
    tokenizer: str | None = None
    cache: CacheTerms | None = None
    may_cache: bool = False  # nothing says whether it has a cache
    own_prices: bool = False  # the user gave them
    price_step: int | None = None  # input size above which the whole call costs more
    reasons: bool = True  # false only where it is known never to
    keeps_thinking: bool = True  # earlier turns' thinking is billed as input
    binds_thinking: bool = False  # a signed block is rejected once what precedes it changes
    caches_instructions: bool = True
    defers_tools: bool = False
    cheaper: str | None = None  # the vendor's small model, for summaries and the like
    source: Sequence[str] = ()

    @property
    def cache_family(self) -> str | None:
        return self.cache.family if self.cache else None

    @property
    def takes_markers(self) -> bool:
        """Such a cache charges for writes."""
        return self.cache is not None and self.cache.max_markers > 0

    @property
    def needs_markers(self) -> bool:
        return self.cache is not None and self.cache.needs_markers
