"""Where in a log a measure found something."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, dataclass_transform

from typing_extensions import TypeVar

from ctxaudit.trace import Call, Chain, Span
from ctxaudit.trace.frozen import Frozen


@dataclass_transform()
class HitFacts:
    """What a rule can say of a hit: never prompt text. Each subclass is a dataclass, and the
    manual lists its fields with their comments.
    """

    def __init_subclass__(cls) -> None:
        dataclass(cls, repr=False, eq=False)


F = TypeVar("F", default=Any)


class Place(Frozen, frozen=True):
    """A spot in a request. Its text is read only if the report shows it."""

    call: Call
    section: str = ""  # tools, system, messages or response; with no link, any JSON path
    link: Chain | None = None
    span: Span | None = None  # in the block's text; none shows no text
    note: str = ""  # printed under the span; never text from the log


class Hit(NamedTuple, Generic[F]):
    call: Call
    tokens: int = 0  # at stake in this call; the hit with the most is shown first
    places: tuple[Place, ...] = ()
    facts: F | None = None
    partner: Call | None = None  # another call that suffers from the same cause


class Hits(Generic[F]):
    """True when there are any. Rules see `count`, `calls`, `share`, `tokens` and `worst`."""

    def __init__(self, hits: Iterable[Hit[F]] = (), among: int = 0) -> None:
        self._hits = sorted(hits, key=lambda hit: -hit.tokens)
        self._among = among

    def __iter__(self) -> Iterator[Hit[F]]:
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
        tokens, facts = self._hits[0].tokens, self._hits[0].facts
        return {"tokens": tokens, **(vars(facts) if facts else {})}
