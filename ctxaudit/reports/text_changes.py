"""Changes to a prompt's fixed text and tools, in words."""

from collections.abc import Iterator

from ctxaudit.excerpts import clean, shorten
from ctxaudit.reports.figures import money, per, plural
from ctxaudit.scoring.comparison import Comparison
from ctxaudit.scoring.text_changes import TextChange
from ctxaudit.trace import common_length

FEW = 8  # passages
QUOTED, QUOTED_IN_FULL = 160, 4000  # columns
LEAD = 30  # characters, ahead of the first that differs


def text_causes(comparison: Comparison, verbose: bool) -> Iterator[tuple[str, str]]:
    """Each passage's status, and a sentence on it. What was removed comes first."""
    changes = [c for c in comparison.fixed_text.changes if verbose or c.status != "unsure"]
    shown = changes if verbose else changes[:FEW]
    for change in shown:
        where = clean(f"{change.part} of {change.prompt}")
        quoted = _quoted(change, QUOTED_IN_FULL if verbose else QUOTED)
        yield change.status, f"{where} ({_size(change, comparison.unit)}){quoted}"
    if rest := len(changes) - len(shown):
        yield "and", f"{plural(rest, 'more passage')}: see --verbose"


def text_lines(comparison: Comparison | None) -> list[str]:
    """For the formats that have no layout."""
    causes = text_causes(comparison, verbose=True) if comparison else ()
    return [f"Fixed text {status}: {sentence}" for status, sentence in causes]


def _size(change: TextChange, unit: str) -> str:
    grown, price = change.tokens_after - change.tokens_before, change.projected_change_usd
    if not grown:
        return "the same size"
    sign = "+" if grown > 0 else "-"
    cost = "" if price is None else f", {sign}{money(abs(price))} {per(unit)}"
    return f"about {sign}{plural(abs(grown), 'token')}{cost}"


def _quoted(change: TextChange, width: int) -> str:
    texts = [text for text in (change.before, change.after) if text]
    if len(texts) == 2 and max(map(len, texts)) > width:
        start = texts[0].rfind(" ", 0, max(0, common_length(*texts) - LEAD)) + 1
        texts = ["…" * bool(start) + text[start:] for text in texts]
    # A baseline saved without excerpts cannot say what stood there.
    lead = ": now " if change.tokens_before and not change.before else ": "
    return lead * bool(texts) + " → ".join(f'"{shorten(text, width)}"' for text in texts)
