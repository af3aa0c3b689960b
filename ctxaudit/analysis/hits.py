"""Where in a log a measure found something."""

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from ctxaudit.trace import Call, Chain, Span


class Place(NamedTuple):
    """A spot in a request. Its text is read only if the report shows it."""

    call: Call
    section: str = ""  # tools, system, messages or response; with no link, any JSON path
    link: Chain | None = None
    span: Span | None = None  # in the block's text; none shows no text
    note: str = ""  # printed under the span; never text from the log


class Hit(NamedTuple):
    call: Call
    tokens: int = 0  # at stake in this call; the hit with the most is shown first
    places: tuple[Place, ...] = ()
    facts: Mapping[str, Any] = MappingProxyType({})  # for a rule's wording; never prompt text
    partner: Call | None = None  # another call that suffers from the same cause


class Hits:
    """True when there are any. Rules see `count`, `calls`, `share`, `tokens` and `worst`."""

    def __init__(self, hits: Iterable[Hit], among: int) -> None:
        self._hits = sorted(hits, key=lambda hit: -hit.tokens)
        self._among = among

    def __iter__(self) -> Iterator[Hit]:
        return iter(self._hits)

    def __len__(self) -> int:
        return len(self._hits)

    def __add__(self, other: "Hits") -> "Hits":
        return Hits([*self, *other], max(self._among, other._among))

    @property
    def count(self) -> int:
        """How many were found."""
        return len(self._hits)

    @property
    def calls(self) -> int:
        """In how many calls."""
        return len({hit.call.number for hit in self._hits})

    @property
    def share(self) -> float:
        """Those calls, as a share of the calls that could have had one."""
        return self.calls / self._among if self._among else 0.0

    @property
    def tokens(self) -> int:
        """The tokens at stake, over all of them."""
        return sum(hit.tokens for hit in self._hits)

    @property
    def worst(self) -> Mapping[str, Any]:
        """The facts of the one with the most tokens at stake, `tokens` among them."""
        if not self._hits:
            raise ValueError("there are no hits, so none is the worst")
        return {"tokens": self._hits[0].tokens, **self._hits[0].facts}
