"""The report of `ctxaudit inspect` on a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.reports.figures import money, percent, plural
from ctxaudit.reports.inspection.folding import cache_state, notable_blocks, notable_chunks, runs
from ctxaudit.reports.skips import skip_lines
from ctxaudit.reports.style import ZONE_COLOURS, hanging, row
from ctxaudit.reports.terminal import evidence
from ctxaudit.results.inspection import BlockView, Inspection, MissView
from ctxaudit.trace import Gap

INDENT = " " * 35
CACHE_STYLES = {"read": "green", "written": "yellow"}
OUTSIDE_BLOCKS = {
    "framing": "the provider's framing",
    "unseen": "billed, but not shown in the log",
}
BASES = {
    "logged": "logged score",
    "headers": "score in its header",
    "BM25": "our BM25 score for the question",
    "reranker": "the reranker's score for the question",
}


def parts(inspection: Inspection, verbose: bool) -> Iterator[RenderableType]:
    yield from _summary(inspection)
    yield ""
    yield Text(f"{'Tokens':>9}  {'Zone':<14}{'Cache':<10}Block", "bold")
    blocks = inspection.blocks
    kept = range(len(blocks)) if verbose else notable_blocks(inspection)
    for run in runs(len(blocks), kept):
        if run[1:]:
            yield _folded([blocks[index] for index in run])
            continue
        yield from _block(blocks[run[0]], verbose)
        for miss in inspection.cache.misses:
            if miss.block == run[0]:
                yield _note(f"✗ {miss.locations[0].note}", "bold red")
    for miss in inspection.cache.misses:
        yield from ["", *_miss(miss)]
    notes = []
    if skips := list(skip_lines(inspection.skipped, verbose)):
        notes.append(row("Skipped", *skips, style="yellow"))
    if hidden := ", ".join(inspection.not_shown):
        notes.append(row("Notes", f"The log does not show: {hidden}.", style="dim"))
    yield from ["", *notes] if notes else ()


def _summary(it: Inspection) -> Iterator[RenderableType]:
    several = [f"number {it.call:,} of {it.calls:,}; FILE:LINE or --call N picks another"] * (
        it.calls > 1
    )
    yield row("Call", f"{it.file}:{it.line}", *several)
    time = f", {it.timestamp[:19].replace('T', ' ')} UTC" if it.timestamp else ""
    yield row("Model", f"{it.model or 'unknown'} ({it.api}){time}")
    ranked = sorted(it.zones.items(), key=lambda zone: -zone[1])
    zones = [Text(f"{_words(zone)} {size:,}", ZONE_COLOURS[zone]) for zone, size in ranked if size]
    lines = (Text(", ").join(zones[start : start + 3]) for start in range(0, len(zones), 3))
    size = f"{'about ' * it.estimated}{plural(it.input_tokens, 'token')} ({it.method})"
    yield row("Input", size, *lines)
    yield row("Cache", _cache(it))
    yield row("Room", _room(it))
    if it.error is not None:
        yield row("Rejected", it.error or "by the provider", style="bold red")
    else:
        output = it.output_tokens
        reply = (
            "for the input alone" if output is None else f"with {plural(output, 'output token')}"
        )
        about = "about " * (it.estimated and it.cost_usd is not None)
        yield row("Cost", f"{about}{money(it.cost_usd)}, {reply}")


def _cache(it: Inspection) -> str:
    cache = it.cache
    read, written = cache.read_tokens, cache.write_tokens
    if it.error is not None:
        return "a rejected call reads and writes nothing"
    if not (read or written):
        if cache.minimum_tokens is None:
            return "nothing is known of this model's cache"
        if it.input_tokens < cache.minimum_tokens:
            return f"none: the model caches nothing under {cache.minimum_tokens:,} tokens"
        if not cache.logged and Gap.PROMPT in it.not_shown:
            return "unknown: the log has no cache figures, and no prompt to replay"
    rest = max(0, it.input_tokens - read - written)
    source = "logged" if cache.logged else "simulated"
    return f"{read:,} read, {written:,} written, {rest:,} uncached ({source})"


def _room(it: Inspection) -> Text:
    if not (window := it.window):
        return Text("unknown")
    limit = f", with {window.output_limit:,} kept for the reply" if window.output_limit else ""
    if window.room < 0:
        return Text(f"{-window.room:,} too many for the window of {window.size:,}{limit}", "red")
    share = percent(window.room / window.size)
    return Text(f"{window.room:,} of {window.size:,} left ({share}){limit}")


def _columns(blocks: Sequence[BlockView], zone: str, *label: str | tuple[str, str]) -> Text:
    state = cache_state(blocks)
    return Text.assemble(
        f"{sum(block.tokens for block in blocks):>9,}  ",
        (f"{_words(zone):<14}", ZONE_COLOURS.get(zone, "")),
        (f"{state:<10}", CACHE_STYLES.get(state, "")),
        *label,
        no_wrap=True,
        overflow="ellipsis",
    )


def _note(text: str, style: str) -> Text:
    return Text.assemble(INDENT, (text, style), no_wrap=True, overflow="ellipsis")


def _folded(blocks: Sequence[BlockView]) -> Text:
    zones = {zone for block in blocks for zone in block.zones}
    noun = "tools" if zones == {"tools"} else "blocks"
    if deferred := sum(block.deferred for block in blocks):
        noun += f", {deferred:,} deferred"
    label = f"… {len(blocks):,} {noun} (--verbose shows them)", "dim"
    return _columns(blocks, "several" if len(zones) > 1 else zones.pop(), label)


def _block(block: BlockView, verbose: bool) -> Iterator[RenderableType]:
    if block.section in OUTSIDE_BLOCKS:
        zone = "unseen" if block.section == "unseen" else ""
        yield _columns([block], zone, (OUTSIDE_BLOCKS[block.section], "dim"))
        return
    yield _columns([block], next(iter(block.zones)), *_label(block))
    if len(block.zones) > 1:
        split = ", ".join(f"{_words(zone)} {size:,}" for zone, size in block.zones.items())
        yield hanging(INDENT, split)
    if block.excerpt and block.section != "tools":
        yield _note(block.excerpt, "dim")
    if block.zone_evidence:
        yield hanging(INDENT, Text(f"because {block.zone_evidence}", "green"))
    yield from _chunks(block, verbose)
    if seconds := block.marker_seconds:
        yield _note(f"◆ cache marker, {seconds // 60:,} min", "bold blue")


def _label(block: BlockView) -> Iterator[str | tuple[str, str]]:
    yield block.path.partition(".")[0], "bold"
    if block.kind == "text":
        what = block.role * (block.section == "messages")
    else:
        what = block.kind.removeprefix("tool").strip()
    states = "(deferred)" * block.deferred, "(stripped)" * block.stripped
    yield from (f" {word}" for word in (what, *states, block.name) if word)


def _chunks(block: BlockView, verbose: bool) -> Iterator[Text]:
    chunks = block.chunks
    if chunks[1:]:
        basis = BASES.get(chunks[0].basis or "", "no scores")
        yield _note(f"{len(chunks):,} chunks; {basis}:", "green")
    for run in runs(len(chunks), range(len(chunks)) if verbose else notable_chunks(block)):
        chunk, size = chunks[run[0]], sum(chunks[index].tokens for index in run)
        if run[1:]:
            score, text = "", f"… {len(run):,} chunks"
        else:
            score = f"#{chunk.rank} {chunk.score:.3g}" if chunk.rank else ""
            text = chunk.excerpt or ""
        cells = f"{'':11}{size:>7,}  ", (f"{score:<15}", "bold green" if chunk.rank == 1 else "")
        if chunks[1:] or score:
            yield Text.assemble(*cells, (text, "dim"), no_wrap=True, overflow="ellipsis")


def _miss(miss: MissView) -> Iterator[RenderableType]:
    yield row("Missed", f"{plural(miss.tokens, 'token')}: {miss.message}", style="bold red")
    for location in miss.locations:
        yield from evidence(location, "bold red")


def _words(zone: str) -> str:
    return zone.replace("_", " ")
