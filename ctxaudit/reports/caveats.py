"""What a report's figures rest on, and what they leave out."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from ctxaudit.excerpts import clean
from ctxaudit.reports.figures import percent, plural
from ctxaudit.reports.skips import skip_lines
from ctxaudit.reports.wording import is_quiet, some, unchecked
from ctxaudit.results.model import ScanResult

FEW = 3


def caveats(scan: ScanResult, verbose: bool) -> dict[str, list[str]]:
    """Paragraphs, by heading. One of several lines is configuration to copy."""
    limit = None if verbose else FEW
    found = {
        "Skipped": skip_lines(scan.skipped, verbose),
        "Unpriced": _unpriced(scan, limit),
        "Unchecked": _unchecked(scan, verbose),
        "Hidden": _hidden(scan),
        "Accuracy": _accuracy(scan, verbose),
        "Assumed": _assumed(scan, verbose),
    }
    return {heading: said for heading, lines in found.items() if (said := list(lines))}


def about_the_bill(scan: ScanResult, verbose: bool) -> dict[str, list[str]]:
    found = caveats(scan, verbose).items()
    return {
        heading: said for heading, said in found if heading in ("Skipped", "Unpriced", "Assumed")
    }


def notices(scan: ScanResult) -> list[str]:
    """The caveats a line each, for formats that programs read."""
    return [f"{head}: {text}" for head, texts in caveats(scan, False).items() for text in texts]


def _unpriced(scan: ScanResult, limit: int | None) -> Iterator[str]:
    named = [each for each in scan.unpriced if each.model not in ("", "unknown")]
    if nameless := sum(each.calls for each in scan.unpriced if each not in named):
        yield f"The log names no model for {plural(nameless, 'call')}: pass --model."
    if named:
        models = (f"{each.model} ({plural(each.calls, 'call')})" for each in named)
        yield f"{some(models, limit)}. To price a model, add to ctxaudit.yaml:"
        yield from (each.hint for each in named[: 1 if limit else None])


def _unchecked(scan: ScanResult, verbose: bool) -> Iterator[str]:
    needing: dict[str, list[str]] = defaultdict(list)
    for each in scan.unchecked:
        needing[each.needs].append(each.rule)
    commonest = sorted(needing, key=lambda need: -len(needing[need]))
    if verbose:
        for need in commonest:
            yield f"{', '.join(needing[need])} {'need' if needing[need][1:] else 'needs'} {need}"
    elif commonest:
        lacks = "the log lacks" if scan.budgets is None else "files do not show"
        yield f"{unchecked(scan)}: {lacks} {some(commonest, 2)}"


def _hidden(scan: ScanResult) -> Iterator[str]:
    if scan.suppressed:
        by = "the configuration" + " or a comment" * (scan.budgets is not None)
        yield f"{plural(scan.suppressed, 'finding')} suppressed by {by}"
    for stale in scan.stale_suppressions:
        keys = "rule", "prompt", "path", "reason"
        fields = (f"{key}: {value}" for key in keys if (value := getattr(stale, key)))
        yield f"A stale suppression hides nothing ({', '.join(fields)})"


def _accuracy(scan: ScanResult, verbose: bool) -> Iterator[str]:
    fits = sorted(scan.counting.calibrations, key=lambda fit: -fit.calls)
    sentences: list[str] = []
    if verbose:
        sentences += (
            f"Counts of {fit.model} are a median {percent(fit.error)} off the log"
            f" ({fit.method}, {plural(fit.calls, 'call')})."
            for fit in fits
        )
    elif fits:
        error = fmean([fit.error for fit in fits], [fit.calls for fit in fits])
        among = f", on average over {len(fits):,} models" * (len(fits) > 1)
        sentences.append(f"Counts are {percent(error)} off the log{among}.")
    if rates := scan.hit_rates:
        simulated, logged = percent(rates.simulated), percent(rates.logged)
        sentences.append(f"Hit rate: {simulated} simulated, {logged} logged.")
    if verbose or not is_quiet(scan):
        sentences += scan.counting.advice[: None if verbose else 1]
    yield from _paragraphs(sentences, verbose)


def _assumed(scan: ScanResult, verbose: bool) -> Iterator[str]:
    projection, sentences = scan.projection, list(scan.notes)
    if projection.cost_usd and projection.unit == "month":
        sentences.append(f"A month is 30 days, projected from {projection.basis}.")
    elif scan.budgets is None and projection.cost_usd and (projection.saving_usd or verbose):
        sentences.append(f"For monthly figures, pass --calls-per-day: {projection.basis}.")
    sentences += map(clean, scan.comparison.notes if scan.comparison else ())
    yield from _paragraphs(sentences, verbose)


def _paragraphs(sentences: list[str], verbose: bool) -> list[str]:
    return sentences if verbose or not sentences else [" ".join(sentences)]
