"""What a report's figures rest on, and what they leave out."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ctxaudit.reports.excerpts import clean
from ctxaudit.reports.figures import percent, plural
from ctxaudit.reports.model import Scan
from ctxaudit.reports.wording import some
from ctxaudit.trace import Skipped

FEW = 3


def caveats(scan: Scan, verbose: bool) -> dict[str, list[str]]:
    """Paragraphs, by heading. One of several lines is configuration to copy."""
    limit = None if verbose else FEW
    found = {
        "Skipped": _skipped(scan, limit),
        "Unpriced": _unpriced(scan, limit),
        "Unchecked": _unchecked(scan, verbose),
        "Hidden": _hidden(scan),
        "Accuracy": _accuracy(scan, verbose),
        "Assumed": _assumed(scan, verbose),
    }
    return {heading: said for heading, lines in found.items() if (said := list(lines))}


def _skipped(scan: Scan, limit: int | None) -> Iterator[str]:
    alike: dict[object, list[Skipped]] = defaultdict(list)
    for skip in scan.skipped:
        alike[skip.reason if limit else skip].append(skip)
    groups = sorted(alike.values(), key=len, reverse=True)
    for first, *others in groups[:limit]:
        more = f" and {len(others):,} more" if others else ""
        yield f"{first.file}:{first.line}{more}: {first.reason}"
    if rest := sum(map(len, groups[limit:] if limit else ())):
        yield f"and {rest:,} for other reasons"


def _unpriced(scan: Scan, limit: int | None) -> Iterator[str]:
    if scan.unpriced:
        models = (
            f"{each.model or 'no model'} ({plural(each.calls, 'call')})" for each in scan.unpriced
        )
        yield f"{some(models, limit)}. To price a model, add to ctxaudit.yaml:"
        yield from (each.hint for each in scan.unpriced[: 1 if limit else None])


def _unchecked(scan: Scan, verbose: bool) -> Iterator[str]:
    """In brief, a whole category stands for its rules, with what most of them need."""
    needing: dict[str, list[str]] = defaultdict(list)
    whole = [name for name, score in scan.categories.items() if score is None and not verbose]
    for category in whole:
        needs = Counter(each.needs for each in scan.unchecked if each.category == category)
        for need, _ in needs.most_common(1):
            needing[need].append(category)
    for each in scan.unchecked:
        if each.category not in whole:
            needing[each.needs].append(each.rule)
    lacks = [
        f"{some(names, None if verbose else 2)} {'need' if names[1:] else 'needs'} {need}"
        for need, names in needing.items()
    ]
    yield from lacks if verbose or not lacks else [some(lacks, FEW, "; ")]


def _hidden(scan: Scan) -> Iterator[str]:
    if scan.suppressed:
        yield f"{plural(scan.suppressed, 'finding')} suppressed by the configuration"
    for stale in scan.stale_suppressions:
        fields = (f"{key}: {value}" for key, value in vars(stale).items() if value)
        yield f"A stale suppression hides nothing ({', '.join(fields)})"


def _accuracy(scan: Scan, verbose: bool) -> Iterator[str]:
    counting, sentences = scan.counting, []
    fits = sorted(counting.calibrations, key=lambda fit: -fit.calls)
    if fits:
        errors = (
            f"{percent(fit.error)} for {fit.model}"
            + f" ({fit.method}, {plural(fit.calls, 'call')})" * verbose
            for fit in fits
        )
        listed = some(errors, None if verbose else 2)
        sentences.append(f"Our counts are off the logged usage by a median {listed}.")
    if rates := scan.hit_rates:
        sentences.append(
            f"The simulated cache reads {percent(rates.simulated)} of the input,"
            f" the logged one {percent(rates.logged)}."
        )
    sentences += counting.advice[: None if verbose else 1]
    yield from _paragraphs(sentences, verbose)


def _assumed(scan: Scan, verbose: bool) -> Iterator[str]:
    projection, sentences = scan.projection, list(scan.notes)
    if projection.cost_usd and projection.unit == "month":
        sentences.append(f"A month is 30 days, projected from {projection.basis}.")
    elif projection.cost_usd and (projection.saving_usd or verbose):
        sentences.append(f"For monthly figures, pass --calls-per-day: {projection.basis}.")
    sentences += map(clean, scan.comparison.notes if scan.comparison else ())
    yield from _paragraphs(sentences, verbose)


def _paragraphs(sentences: list[str], verbose: bool) -> list[str]:
    return sentences if verbose or not sentences else [" ".join(sentences)]
