"""The report as a job summary or a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ctxaudit.excerpts import clean, shorten
from ctxaudit.pipeline import Report
from ctxaudit.reports import diff, wording
from ctxaudit.reports.budget import budget_lines
from ctxaudit.reports.caveats import caveats
from ctxaudit.reports.figures import percent
from ctxaudit.reports.skips import skip_lines
from ctxaudit.reports.text_changes import text_causes
from ctxaudit.reports.wording import FindingGroup
from ctxaudit.results.model import ScanResult
from ctxaudit.scoring.comparison import Comparison
from ctxaudit.trace import Skipped

IN_FULL = 10  # entries: GitHub takes 65,536 characters in a comment
LONGEST = 600  # columns of one sentence

_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|~&#!$]")
# GitHub finds mentions, issues, emoji and bare links even in escaped text, but not in code.
_LINKED = re.compile(r"(\S*(?:@|://|www\.|#\d|:\w+:)\S*)", re.IGNORECASE)


def render(report: Report, verbose: bool) -> str:
    return document(_blocks(report.scan, verbose))


def render_diff(comparison: Comparison, skipped: Sequence[Skipped], verbose: bool) -> str:
    causes = _changes(comparison, ("new", "worse", "gone"), verbose)
    skips = (f"Skipped {line}" for line in skip_lines(skipped, verbose))
    notes = _list(escaped(clean(note)) for note in (*skips, *comparison.notes))
    return document([f"## ctxaudit: {escaped(diff.headline(comparison))}", *causes, notes])


def _blocks(scan: ScanResult, verbose: bool) -> Iterator[str]:
    lead = diff.headline(scan.comparison) if scan.comparison else f"Spend is {wording.spend(scan)}"
    yield f"## ctxaudit: {escaped(lead)}"
    if scan.alert:
        yield f"> **{escaped(scan.alert)}**"
    yield _list(
        f"**{'Passed' if gate.passed else 'Failed'}** {escaped(wording.verdict(gate, scan))}"
        for gate in scan.gates
    )
    if scan.comparison:
        yield from _changes(scan.comparison, ("gone",), verbose)
    yield _summary(scan)
    entries = wording.entries(scan, fold=not verbose)
    if step := wording.first_step(wording.entries(scan)):
        yield f"**Do first** ({_code(step[0].worst.rule)}): {escaped(step[1])}"
    pressing = sum(entry.is_pressing for entry in entries)
    count = len(entries) if verbose else min(pressing, IN_FULL)
    entries.sort(key=lambda entry: not entry.is_pressing)
    for entry in entries[:count]:
        yield from _entry(entry, verbose)
    if rest := entries[count:]:
        yield "### Other findings"
        yield _list(f"{_heading(e)}: {escaped(e.worst.message)} ({escaped(e.reach)})" for e in rest)
    if budgets := budget_lines(scan, verbose):
        yield "### Budget"
        yield _list(escaped("; ".join([heading, *facts])) for heading, facts in budgets)
    yield from caveat_blocks(caveats(scan, verbose))


def caveat_blocks(found: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for heading, paragraphs in found.items():
        first, *others = (_fenced(p) if "\n" in p else escaped(p) for p in paragraphs)
        yield "\n\n".join([f"**{heading}:** {first}", *(_bulleted(other) for other in others)])


def _summary(scan: ScanResult) -> str:
    scores = (f"{name} {'n/a' if s is None else s}" for name, s in scan.categories.items())
    zones = (f"{z.replace('_', ' ')} {percent(s)}" for z, s in wording.zone_shares(scan).items())
    facts = {
        "Read": wording.what_was_read(scan),
        "Spend": wording.spend(scan),
        "Avoidable": "; ".join(wording.avoidable(scan)),
        "Tokens": wording.volume(scan),
        "Zones": ", ".join(zones),
    }
    heading = f"Score {scan.score}/100", ", ".join(scores)
    return table([heading, *(fact for fact in facts.items() if fact[1])], ":--")


def _changes(comparison: Comparison, statuses: tuple[str, ...], verbose: bool) -> Iterator[str]:
    yield table([("", "Before", "After", "Change"), *diff.rows(comparison)], "--:")
    causes = [*diff.finding_causes(comparison, statuses), *diff.prompt_causes(comparison, verbose)]
    yield _list(f"**{escaped(head)}** {escaped(sentence)}" for head, sentence in causes)
    if passages := list(text_causes(comparison, verbose)):
        yield "### Fixed text and tools"
        yield _list(f"**{status}** {escaped(sentence)}" for status, sentence in passages)


def _heading(entry: FindingGroup) -> str:
    worst = entry.worst
    return f"{worst.status or ''} {worst.severity} {_code(worst.rule)}".strip().capitalize()


def _entry(entry: FindingGroup, verbose: bool) -> Iterator[str]:
    worst = entry.worst
    yield f"### {_heading(entry)}"
    yield f"**Found:** {escaped(worst.message)}"
    evidence = []
    for location in worst.locations if verbose else wording.telling(worst.locations):
        note = f" ({location.note})" if location.note else ""
        evidence.append(shorten(wording.place(location) + note, LONGEST))
        evidence += [f"    {location.excerpt}"] if location.excerpt else []
    evidence += (shorten(detail, LONGEST) for detail in worst.details[: None if verbose else 4])
    yield _fenced("\n".join(evidence))
    facts = {
        "Source": wording.source(worst),
        "Fix": worst.fix,
        "Effect": entry.saving,
        "Risk": worst.risk,
        "Seen": f"{entry.reach}; {worst.confidence} confidence",
    }
    yield labelled(facts.items())


def labelled(facts: Iterable[tuple[str, str | None]]) -> str:
    return _list(f"**{label}:** {escaped(fact)}" for label, fact in facts if fact)


def escaped(text: str) -> str:
    pieces = _LINKED.split(shorten(text, LONGEST))
    return "".join(
        _code(piece) if number % 2 else _PUNCTUATION.sub(r"\\\g<0>", piece)
        for number, piece in enumerate(pieces)
    )


def _code(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _fenced(text: str) -> str:
    return f"{_fence(text, 3)}\n{text}\n{_fence(text, 3)}" if text else ""


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _bulleted(block: str) -> str:
    """Never at the start of a line, where a dash or a number would begin a list."""
    return block if "\n" in block else f"· {block}"


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def table(rows: Sequence[Sequence[str]], alignment: str, labels: int = 1) -> str:
    heading, *body = ([escaped(cell) for cell in row] for row in rows)
    rule = [":--"] * labels + [alignment] * (len(heading) - labels)
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body))


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
