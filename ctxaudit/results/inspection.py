"""The JSON of `ctxaudit inspect`: each attribute is a key, and every text is safe to print."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ctxaudit.analysis.anatomy import PromptPiece, breaks_of, pieces_of
from ctxaudit.analysis.budget.fit import Fit, fit, size_error
from ctxaudit.analysis.cache.misses import Miss, reuse_of
from ctxaudit.analysis.hits import Hit
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.retrieval.retrievals import Retrievals
from ctxaudit.analysis.tools.results import tool_of
from ctxaudit.apis import path_of
from ctxaudit.audit import Location
from ctxaudit.excerpts import clean, safe_skips, snippet
from ctxaudit.replay import dollars
from ctxaudit.results.causes import exact_cause
from ctxaudit.results.spend import session_name
from ctxaudit.trace import Call, Chain, Gap, Kind


class Inspection:
    """It is number `call` of the `calls` in the file, or on the line, that was asked for."""

    def __init__(self, calls: Sequence[Call], position: int, log: Log, excerpts: bool) -> None:
        call = calls[position]
        pieces, chunks = pieces_of(call, log), _chunks(call, log, excerpts)
        time = None if call.time is None else datetime.fromtimestamp(call.time, UTC)
        error = call.reply.error if call.reply else None
        self.file, self.line = clean(call.file), call.line
        self.call, self.calls = position + 1, len(calls)
        self.model, self.api = clean(call.model), call.api
        self.timestamp = time.isoformat(timespec="seconds") if time else None
        self.session, self.prompt = session_name(call.session, log), clean(call.prompt)
        # A provider's message may quote the prompt.
        self.error = None if error is None else snippet(error, 200) if excerpts else ""
        self.method = "logged" if call.usage and call.usage.input else clean(call.counted.method)
        self.estimated = size_error(call, log) > 0
        self.input_tokens, self.output_tokens = call.input_tokens, call.output_tokens
        self.cost_usd = dollars(log.replay.costs[call.number])
        self.zones = call.zones._asdict()
        self.window = WindowView(found) if (found := fit(call, log)) else None
        self.cache = CacheView(call, log, pieces, excerpts)
        self.not_shown = [gap.value for gap in Gap if gap in call.gaps]
        self.blocks = [BlockView(call, each, chunks[each.link], excerpts) for each in pieces]
        self.skipped = safe_skips(log.trace.skipped)


class WindowView:
    """`room` is what the input and the output limit leave: negative where they do not fit."""

    def __init__(self, found: Fit) -> None:
        self.size, self.output_limit = found.window, found.limit or None
        self.room = min(found.max_input, found.window - found.limit) - found.input


class CacheView:
    """`readable_tokens` is what an earlier call had sent. With no known cache, no minimum."""

    def __init__(self, call: Call, log: Log, pieces: Sequence[PromptPiece], excerpts: bool) -> None:
        billed, reuse = log.replay.billed[call.number], reuse_of(call, log)
        terms = log.catalog.of(call).cache
        self.logged = bool(call.usage and call.usage.read is not None)
        self.read_tokens, self.write_tokens = billed.read, billed.write
        self.readable_tokens = max(billed.read, reuse.readable if reuse else 0)
        self.minimum_tokens = terms.minimum if terms else None
        self.misses = [MissView(*each, pieces, excerpts) for each in breaks_of(call, log)]


class MissView:
    """`block` is the index of the block that the first location is in."""

    def __init__(self, miss: Miss, hit: Hit, pieces: Sequence[PromptPiece], excerpts: bool) -> None:
        first = hit.places[0]
        indexes = {(piece.section, piece.link): index for index, piece in enumerate(pieces)}
        self.cause, self.tokens = miss.cause.value, miss.tokens
        self.message = exact_cause(miss.cause, hit)
        self.block = indexes.get((first.section, first.link)) if first.call is hit.call else None
        self.locations = [Location.of(place).shown(excerpts) for place in hit.places]


@dataclass(frozen=True)
class ChunkView:
    """`score` and `rank` are None where there is nothing to score by."""

    tokens: int
    score: float | None
    basis: str | None
    rank: int | None
    excerpt: str | None


class BlockView:
    """The sections `framing` and `unseen` hold what no block of the log does, and have no path."""

    def __init__(
        self, call: Call, piece: PromptPiece, chunks: list[ChunkView], excerpts: bool
    ) -> None:
        self.section, self.tokens = piece.section, piece.tokens
        self.cache_read_tokens, self.cache_write_tokens = piece.read, piece.write
        self.zones, self.stripped, self.chunks = piece.zones, piece.stripped, chunks
        self.zone_evidence = ""  # why its retrieved text or memory is taken for such
        self.path = self.kind = self.role = self.name = ""
        self.deferred, self.marker_seconds, self.excerpt = False, None, None
        if link := piece.link:
            block = link.block
            is_last = link is call.messages and Gap.MARKERS not in call.gaps
            self.path = clean(path_of(call, piece.section, link))
            self.kind = block.media.type if block.media else block.kind.value
            self.role, self.name = clean(block.role), clean(_name(link, excerpts))
            self.deferred = block.deferred
            self.zone_evidence = block.layout.evidence.value if block.layout else ""
            self.marker_seconds = block.marker or (call.options.auto_marker if is_last else None)
            self.excerpt = snippet(block.text) if excerpts else None


def _chunks(call: Call, log: Log, excerpts: bool) -> dict[Chain | None, list[ChunkView]]:
    chunks: dict[Chain | None, list[ChunkView]] = defaultdict(list)
    for retrieval in Retrievals(
        log.prompts[call.prompt], log.catalog.settings.reranker
    ).with_history(call):
        basis = retrieval.basis.value if retrieval.basis else None
        ranks = {position: rank for rank, position in enumerate(retrieval.ranking, 1) if basis}
        for at, (sent, body) in enumerate(zip(retrieval.chunks, retrieval.bodies(), strict=True)):
            size, excerpt = call.scaled(sent.tokens), snippet(body) if excerpts else None
            chunks[sent.link].append(ChunkView(size, sent.score, basis, ranks.get(at), excerpt))
    return chunks


def _name(link: Chain, excerpts: bool) -> str:
    block = link.block
    if block.kind is Kind.TOOL_RESULT:
        return block.name or tool_of(link)
    # A document's title and a speaker's name are prompt text.
    return block.name if excerpts or block.kind not in (Kind.DOCUMENT, Kind.TEXT) else ""
