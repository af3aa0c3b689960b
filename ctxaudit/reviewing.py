"""A review from end to end: the files to a trace, and that through the scan's own pipeline."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.excerpts import clean, safe_skips
from ctxaudit.pipeline import Report, scan_trace
from ctxaudit.results.model import SourceLine
from ctxaudit.review.budgeting import budgets
from ctxaudit.review.comments import inline_suppressions
from ctxaudit.review.draft import Draft
from ctxaudit.review.drafting import drafts_in
from ctxaudit.review.locating import Locator
from ctxaudit.review.rendering import Renderer
from ctxaudit.review.repository import Repository, Revision
from ctxaudit.review.samples import Samples
from ctxaudit.scoring.baseline import Snapshot


def review_files(
    paths: Sequence[str],
    settings: Settings,
    samples: Samples,
    against: str | None,
    *,
    is_baseline_named: bool,
) -> Report:
    repository, baseline = Repository(paths), None
    if against is None and not is_baseline_named and _is_of_logs(settings.baseline):
        settings = settings.without_baseline()
    if against is not None:
        if is_baseline_named:
            raise UsageError("--against and --baseline each give a baseline: use one.")
        alone = replace(settings.without_baseline(), strict=False)
        with closing(Revision(paths, against)) as before:
            baseline = Snapshot.model_validate(_review(before, alone, samples).scan)
    return _review(repository, settings, samples, baseline)


def source_finder(folder: str) -> Callable[[Report], Report]:
    """Gives each finding of a scan its line in that folder. Make it before the log is read."""
    repository = Repository([folder])

    def add_sources(report: Report) -> Report:
        locator, findings = Locator(repository, report.result.log), []
        for finding, diagnosis in zip(report.scan.findings, report.result.findings, strict=True):
            at = locator.find(diagnosis)
            source = at and SourceLine(clean(repository.shown(at.file)), at.line)
            findings.append(replace(finding, source=source))
        return replace(report, scan=replace(report.scan, findings=tuple(findings)))

    return add_sources


def _is_of_logs(baseline: Path | None) -> bool:
    """One configuration serves both commands, and a scan's baseline says nothing of files."""
    try:
        return baseline is not None and json.loads(baseline.read_bytes()).get("budgets") is None
    except (OSError, ValueError, AttributeError):
        return False  # reading it as a baseline will say what is wrong


def _review(
    repository: Repository, settings: Settings, samples: Samples, baseline: Snapshot | None = None
) -> Report:
    drafts = drafts_in(repository, samples)
    if settings.strict and repository.skipped:
        lines = (f"  {s.file}:{s.line}: {s.reason}" for s in safe_skips(sorted(repository.skipped)))
        raise UsageError("\n".join(["--strict forbids skipping input", *lines]))
    files = {file for draft in drafts for file in draft.sources}
    comments = inline_suppressions(repository, drafts)
    settings = replace(settings, suppressions=(*settings.suppressions, *comments))
    renderer = Renderer(repository, drafts)
    report = scan_trace(renderer.trace, settings, baseline)
    shown = {file: repository.shown(file) for file in files}
    scan = replace(
        report.scan,
        files=len(files),
        budgets=tuple(budgets(drafts, report.result.log, shown)),
        notes=tuple(map(clean, _notes(drafts, renderer.assumed, settings))),
    )
    return replace(report, scan=scan)


def _notes(drafts: Sequence[Draft], assumed: set[str], settings: Settings) -> Iterator[str]:
    """In place of a scan's, which are about what a log lacks."""
    if any(draft.messages for draft in drafts):
        yield "Each prompt is priced as one call to a warm cache, without its reply."
    if assumed:
        yield f"Where no model is named, {' or '.join(sorted(assumed))} is assumed: pass --model."
    unfilled = [slot for draft in drafts for slot in draft.slots if slot.text is None]
    if any(slot.provenance.by_name for slot in unfilled):
        yield "Slots with no value are judged by their names, and sizes are a floor: pass --vars."
    elif unfilled:
        yield "Slots have no values, so sizes are a floor: pass --vars."
    if settings.price_date:
        yield f"Every call is priced as on {settings.price_date}."
