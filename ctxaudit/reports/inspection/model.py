"""The JSON of `ctxaudit inspect`, key for key. Every text in it is safe to print."""

from collections.abc import Mapping
from dataclasses import dataclass

from ctxaudit.audit import Location
from ctxaudit.trace import Skipped


@dataclass(frozen=True)
class Chunk:
    """`score` and `rank` are None where there is nothing to score by."""

    tokens: int
    score: float | None
    basis: str | None
    rank: int | None
    excerpt: str | None


@dataclass(frozen=True)
class Block:
    """The sections `framing` and `unseen` hold what no block of the log does, and have no path."""

    section: str
    tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    zones: Mapping[str, int]
    path: str = ""
    kind: str = ""
    role: str = ""
    name: str = ""
    deferred: bool = False
    stripped: bool = False
    marker_seconds: int | None = None
    excerpt: str | None = None
    chunks: tuple[Chunk, ...] = ()


@dataclass(frozen=True)
class Miss:
    """`block` is the index of the block that the first location is in."""

    cause: str
    tokens: int
    message: str
    block: int | None
    locations: tuple[Location, ...]


@dataclass(frozen=True)
class Cache:
    """`readable_tokens` is what an earlier call had sent. With no known cache, no minimum."""

    logged: bool
    read_tokens: int
    write_tokens: int
    readable_tokens: int
    minimum_tokens: int | None
    misses: tuple[Miss, ...]


@dataclass(frozen=True)
class Window:
    """`room` is what the input and the output limit leave: negative where they do not fit."""

    size: int
    output_limit: int | None
    room: int


@dataclass(frozen=True)
class Inspection:
    """It is number `call` of the `calls` in the file, or on the line, that was asked for."""

    file: str
    line: int
    call: int
    calls: int
    model: str
    api: str
    timestamp: str | None
    session: str
    prompt: str
    error: str | None
    method: str
    estimated: bool
    input_tokens: int
    output_tokens: int | None
    cost_usd: float | None
    zones: Mapping[str, int]
    window: Window | None
    cache: Cache
    not_shown: tuple[str, ...]
    blocks: tuple[Block, ...]
    skipped: tuple[Skipped, ...]
