"""Input that was not read, told in one way by every command."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ctxaudit.excerpts import clean
from ctxaudit.trace import Skipped

REASONS = 3


def skip_lines(skipped: Iterable[Skipped], verbose: bool = False) -> Iterator[str]:
    """Every place, or else a line for each of the commonest reasons."""
    alike: dict[object, list[Skipped]] = defaultdict(list)
    for skip in skipped:
        alike[skip if verbose else skip.reason].append(skip)
    groups = sorted(alike.values(), key=len, reverse=True)
    shown = len(groups) if verbose else REASONS
    for first, *others in groups[:shown]:
        more = f" and {len(others):,} more" if others else ""
        yield clean(f"{first.file}:{first.line}{more}: {first.reason}")
    if rest := sum(map(len, groups[shown:])):
        yield f"and {rest:,} for other reasons"
