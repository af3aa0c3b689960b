"""A call to an `Inspection`. Here text from the log is made safe."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from ctxaudit import audit
from ctxaudit.analysis.anatomy import PromptPiece, breaks_of, pieces_of
from ctxaudit.analysis.budget.fit import fit, size_error
from ctxaudit.analysis.cache.misses import reuse_of
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.retrieval.retrievals import Retrievals
from ctxaudit.analysis.tools.results import tool_of
from ctxaudit.apis import path_of
from ctxaudit.excerpts import clean, safe_skips, snippet
from ctxaudit.replay import dollars
from ctxaudit.reports.causes import exact_cause
from ctxaudit.reports.inspection import model
from ctxaudit.trace import Call, Chain, Gap, Kind


def describe(calls: Sequence[Call], position: int, log: Log, excerpts: bool) -> model.Inspection:
    call = calls[position]
    pieces, chunks = pieces_of(call, log), _chunks(call, log, excerpts)
    time = None if call.time is None else datetime.fromtimestamp(call.time, UTC)
    error = call.reply.error if call.reply else None
    return model.Inspection(
        file=clean(call.file),
        line=call.line,
        call=position + 1,
        calls=len(calls),
        model=clean(call.model),
        api=call.api,
        timestamp=time.isoformat(timespec="seconds") if time else None,
        session=clean(call.session),
        prompt=clean(call.prompt),
        # A provider's message may quote the prompt.
        error=None if error is None else snippet(error, 200) if excerpts else "",
        method="logged" if call.usage and call.usage.input else clean(call.counted.method),
        estimated=size_error(call, log) > 0,
        input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
        cost_usd=dollars(log.replay.costs[call.number]),
        zones=call.zones._asdict(),
        window=_window(call, log),
        cache=_cache(call, log, pieces, excerpts),
        not_shown=tuple(gap.value for gap in Gap if gap in call.gaps),
        blocks=tuple(_block(call, piece, chunks, excerpts) for piece in pieces),
        skipped=safe_skips(log.trace.skipped),
    )


def _window(call: Call, log: Log) -> model.Window | None:
    if not (found := fit(call, log)):
        return None
    room = min(found.max_input, found.window - found.limit) - found.input
    return model.Window(found.window, found.limit or None, room)


def _cache(call: Call, log: Log, pieces: Sequence[PromptPiece], excerpts: bool) -> model.Cache:
    billed, reuse = log.replay.billed[call.number], reuse_of(call, log)
    terms = log.catalog.of(call).cache
    return model.Cache(
        logged=bool(call.usage and call.usage.read is not None),
        read_tokens=billed.read,
        write_tokens=billed.write,
        readable_tokens=max(billed.read, reuse.readable if reuse else 0),
        minimum_tokens=terms.minimum if terms else None,
        misses=tuple(_misses(call, log, pieces, excerpts)),
    )


def _misses(
    call: Call, log: Log, pieces: Sequence[PromptPiece], excerpts: bool
) -> Iterator[model.Miss]:
    indexes = {(piece.section, piece.link): index for index, piece in enumerate(pieces)}
    for miss, hit in breaks_of(call, log):
        first = hit.places[0]
        yield model.Miss(
            cause=miss.cause.value,
            tokens=miss.tokens,
            message=exact_cause(miss.cause, hit),
            block=indexes.get((first.section, first.link)) if first.call is call else None,
            locations=tuple(audit.Location.of(place).shown(excerpts) for place in hit.places),
        )


def _chunks(call: Call, log: Log, excerpts: bool) -> dict[Chain, list[model.Chunk]]:
    chunks = defaultdict(list)
    for retrieval in Retrievals(log.prompts[call.prompt]).with_history(call):
        basis = retrieval.basis.value if retrieval.basis else None
        ranks = {position: rank for rank, position in enumerate(retrieval.ranking, 1) if basis}
        for position, (sent, body) in enumerate(
            zip(retrieval.chunks, retrieval.bodies(), strict=True)
        ):
            tokens = call.scaled(sent.tokens)
            excerpt = snippet(body) if excerpts else None
            chunks[sent.link].append(
                model.Chunk(tokens, sent.score, basis, ranks.get(position), excerpt)
            )
    return dict(chunks)


def _block(
    call: Call, piece: PromptPiece, chunks: dict[Chain, list[model.Chunk]], excerpts: bool
) -> model.Block:
    sized = model.Block(piece.section, piece.tokens, piece.read, piece.write, piece.zones)
    if not (link := piece.link):
        return sized
    block = link.block
    is_automatic = link is call.messages and Gap.MARKERS not in call.gaps
    return replace(
        sized,
        path=clean(path_of(call, piece.section, link)),
        kind=block.media.type if block.media else block.kind.value,
        role=clean(block.role),
        name=clean(_name(link, excerpts)),
        deferred=block.deferred,
        stripped=piece.stripped,
        marker_seconds=block.marker or (call.options.auto_marker if is_automatic else None),
        excerpt=snippet(block.text) if excerpts else None,
        chunks=tuple(chunks.get(link, ())),
    )


def _name(link: Chain, excerpts: bool) -> str:
    block = link.block
    if block.kind is Kind.TOOL_RESULT:
        return block.name or tool_of(link)
    # A document's title and a speaker's name are prompt text.
    return block.name if excerpts or block.kind not in (Kind.DOCUMENT, Kind.TEXT) else ""
