"""Audits a log, rewrites its requests, and goes round again until nothing more changes."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ctxaudit import apis
from ctxaudit.apis import Json, Unreadable
from ctxaudit.assembly import load
from ctxaudit.audit import audit, selected_rules
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.fixing.choice import Choice, Left, Made, choose, is_as_sent
from ctxaudit.fixing.entries import entry_for
from ctxaudit.readers import Record, Source, SourcedCall, outcomes
from ctxaudit.readers.producers import text as text_prompts
from ctxaudit.trace import Call, Gap, Skipped, Stored, Trace, store

# One fix can uncover a fault that it was hiding, but not for ever.
MAX_ROUNDS = 4


class Edit(NamedTuple):
    call: Call  # as it was logged
    before: Stored  # its request, as JSON
    after: Stored


@dataclass
class Fixed:
    calls: int
    cost: int | None  # picodollars, of the log as it was
    log: Path | None = None  # JSONL of every request that can be written, changed or not
    written: int = 0
    duplicates: int = 0  # records that were merged into a call, and are not written
    saving: int = 0
    made: list[Made] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    edits: dict[int, Edit] = field(default_factory=dict)  # by line of `log`
    gaps: dict[int, frozenset[Gap]] = field(default_factory=dict)  # likewise
    prompt: str | None = None  # the fixed text, where the input was one text prompt

    def lines(self, suffix: str) -> Iterator[str]:
        """The log for a file with that suffix: one request in `.json` is indented."""
        if not (self.log and self.written):
            raise UsageError("nothing to write: the log does not hold its requests as sent.")
        with self.log.open(encoding="utf-8", newline="\n") as log:
            if self.prompt is not None and suffix in text_prompts.SUFFIXES:
                yield self.prompt
            elif suffix == ".json" and self.written == 1:
                yield _dumped(json.loads(log.read()), indent=2) + "\n"
            else:
                yield from log


def fix(
    sources: Sequence[Source], settings: Settings, folder: Path, *, unsafe: bool, extract: bool
) -> Fixed:
    """Works in `folder`, and leaves the fixed log there."""
    rules = selected_rules(settings)
    result = audit(
        _with_missing_bodies(load(sources, settings), sources, settings), rules, settings
    )
    fixed = Fixed(len(result.trace.calls), result.bill.cost, skipped=list(result.trace.skipped))
    fixed.duplicates = result.trace.duplicates
    skipped = len(fixed.skipped)
    is_prompt = [call.producer for call in result.trace.calls[:2]] == [text_prompts.NAME]
    for turn in range(MAX_ROUNDS):
        choice = choose(result, unsafe=unsafe, extract=extract)
        fixed.left = choice.left
        if fixed.log and not choice.calls:
            break
        fixed.log = folder / f"{turn}.jsonl"
        with fixed.log.open("w", encoding="utf-8") as log:
            entries = _entries(sources, settings, result.trace, choice, fixed)
            log.writelines(f"{_dumped(entry)}\n" for entry in entries)
        fixed.made += [made for made in choice.made if made not in fixed.made]
        if not choice.calls or len(fixed.skipped) > skipped:
            break  # with an edit refused, the replayed saving is not the one made
        fixed.saving += choice.saving
        sources, tokenizer = [fixed.log], result.trace.tokenizer
        settings = replace(settings, input_format=None, fields={}, tokenizer=tokenizer)
        result = audit(_with_gaps(load(sources, settings), fixed.gaps), rules, settings)
    if is_prompt:
        fixed.prompt = "\n\n".join(b.text.rstrip() for b in result.trace.calls[0].system) + "\n"
    return fixed


def _with_missing_bodies(trace: Trace, sources: Sequence[Source], settings: Settings) -> Trace:
    """A transcript may show all of a call, and still hold no request to write it back into."""
    held = {call.number for _, _, call in _pairs(sources, settings, trace)}
    calls = [
        call if call.number in held else call._replace(gaps=call.gaps | {Gap.EXACT_TEXT})
        for call in trace.calls
    ]
    return replace(trace, calls=calls)


def _with_gaps(trace: Trace, gaps: Mapping[int, frozenset[Gap]]) -> Trace:
    """What the original log did not show is no better known in the rewritten one."""
    return replace(trace, calls=[c._replace(gaps=c.gaps | gaps[c.line]) for c in trace.calls])


def _dumped(value: Json, indent: int | None = None) -> str:
    """Readable where it can be; a lone surrogate has no UTF-8 and stays an escape."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace").decode()


def _place(call: Call) -> tuple[object, ...]:
    """Enough to tell apart the calls on one line."""
    last = call.messages.block.digest if call.messages else 0
    system = call.continues or call.system.digest  # a stored one is not in the entry
    return call.file, call.line, call.tools.digest, system, last


def _pairs(
    sources: Sequence[Source], settings: Settings, trace: Trace
) -> Iterator[tuple[SourcedCall, Json, Call]]:
    """Each entry that holds a request as sent, with that request and the trace's call for it."""
    waiting: dict[tuple[object, ...], list[Call]] = defaultdict(list)
    for call in filter(is_as_sent, trace.calls):
        waiting[_place(call)].append(call)
    for outcome in outcomes(sources, settings) if waiting else ():
        record, read = outcome.record, outcome.call
        if not (read and isinstance(record, Record) and record.request) or record.thread:
            continue
        if calls := waiting[_place(read)]:
            same = (n for n, c in enumerate(calls) if c.messages.digest == read.messages.digest)
            yield outcome, record.request, calls.pop(next(same, 0))


def _entries(
    sources: Sequence[Source], settings: Settings, trace: Trace, choice: Choice, fixed: Fixed
) -> Iterator[Json]:
    originals = apis.Originals()
    for _, request, call in _pairs(sources, settings, trace) if choice.calls else ():
        if call.number in choice.calls:
            originals.add(request, call)
    fixed.written = 0
    for outcome, request, call in _pairs(sources, settings, trace):
        fixed.written += 1
        fixed.gaps[fixed.written] = choice.calls.get(call.number, call).gaps
        try:
            edited = apis.write(request, call, choice.calls.get(call.number, call), originals)
        except Unreadable as error:
            fixed.skipped.append(Skipped(call.file, call.line, f"left as it was: {error}"))
            edited = request
        before, after = _dumped(request), _dumped(edited)
        if before != after:
            first = fixed.edits.get(fixed.written) or Edit(call, store(before), "")
            fixed.edits[fixed.written] = first._replace(after=store(after))
        # A call's cache reads depend on the calls around it, so they go stale together.
        yield entry_for(outcome, edited, stale_usage=call.number in choice.calls)
