"""Each call's tokens, for people and for programs."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median

from ctxaudit.excerpts import clean, safe_skips
from ctxaudit.reports.plain import WIDTH, table, wrapped
from ctxaudit.reports.skips import skip_lines
from ctxaudit.results import SCHEMA_VERSION
from ctxaudit.results.counts import Row, logged_input
from ctxaudit.trace import Skipped, Zones

Columns = dict[str, list[str]]

_FIGURES = {"input_tokens": "Input", "cache_read_tokens": "Read", "cache_write_tokens": "Write"}
_ZONES = {zone: zone.removeprefix("tool_").title() for zone in Zones._fields if zone != "unseen"}


def counts_json(rows: Iterable[Row], skipped: Sequence[Skipped]) -> Iterator[str]:
    """One object, with a line for each call so that no log is too long to print."""
    skips = json.dumps(safe_skips(skipped), default=vars)
    yield f'{{"schema_version": {SCHEMA_VERSION}, "skipped": {skips}, "calls": ['
    for number, row in enumerate(rows):
        yield f"{',' if number else ''}\n{json.dumps(row)}"
    yield "\n]}\n"


def counts_text(
    rows: Iterable[Row], advice: Mapping[str, str | None], skipped: Sequence[Skipped]
) -> Iterator[str]:
    """`advice` is by model."""
    advice = {clean(model): said for model, said in advice.items()}
    groups = defaultdict(list)
    for row in rows:
        groups[row["file"], row["model"], row["method"]].append(row)
    for (file, model, method), group in groups.items():
        yield f"{file}: {model}, counted by {clean(method)}\n\n"
        for section in (*_tables(group), _comparison(group), _notes(group, advice.get(model))):
            yield f"{section}\n\n" if section else ""
    for line in skip_lines(skipped):
        yield wrapped(line, "Skipped ") + "\n"
    every = [row for group in groups.values() for row in group]
    if shown := [t for key, t in _FIGURES.items() if t != "Input" and any(r[key] for r in every)]:
        verb = "are" if shown[1:] else "is"
        yield f"{' and '.join(shown)} {verb} a simulation of the cache, starting cold.\n"


def _tables(rows: Sequence[Row]) -> list[str]:
    """One table where it fits. A column with nothing in it is left out."""

    def columns(titles: Mapping[str, str], within: str = "") -> Columns:
        found = {}
        for key, title in titles.items():
            values = [((row[within] or {}) if within else row).get(key) for row in rows]
            if any(values) or title == "Input":
                total = [sum(filter(None, values))] if rows[1:] else []
                found[title] = ["-" if value is None else f"{value:,}" for value in values + total]
        return found

    lines = {"Line": [str(row["line"]) for row in rows] + (["Total"] if rows[1:] else [])}
    zones = columns(_ZONES, "zones")
    logged = {"input_tokens": "Logged", "cache_read_tokens": "Logged read"}
    totals = columns(_FIGURES) | columns(logged, "logged")
    whole = _table(lines | zones | totals)
    return (
        [whole] if whole.index("\n") <= WIDTH else [_table(lines | zones), _table(lines | totals)]
    )


def _comparison(rows: Sequence[Row]) -> str:
    compared = [row for row in rows if row.get("compare") and row["input_tokens"]]
    logged = [row for row in compared if logged_input(row)]
    if not compared:
        return ""
    errors: Columns = {"Counter": [], "Tokens": [], "Median error": []}
    if logged:
        total = sum(row["logged"]["input_tokens"] for row in logged)
        errors = {"Counter": ["logged"], "Tokens": [f"{total:,}"], "Median error": [""]}
    for name in compared[0]["compare"]:
        counts = [row["compare"][name] for row in logged or compared]
        error = median(count["error"] for count in counts)
        errors["Counter"].append(name)
        errors["Tokens"].append(f"{sum(count['input_tokens'] for count in counts):,}")
        errors["Median error"].append(f"{error:+.1%}" if logged or name != "ctxaudit" else "")
    return _table(errors)


def _notes(rows: Sequence[Row], advice: str | None) -> str:
    notes = []
    if not all(row["exact"] for row in rows if row["complete"]):
        notes += ["These counts are estimates.", clean(advice or "")]
    if errors := [abs(r["input_tokens"] / size - 1) for r in rows if (size := logged_input(r))]:
        notes.append(f"The median distance from the logged input is {median(errors):.1%}.")
    if partial := sum(not row["complete"] for row in rows):
        notes.append(f"The log shows only part of the input in {partial:,} of {len(rows):,} calls.")
    return wrapped(" ".join(filter(None, notes)))


def _table(columns: Columns) -> str:
    return table([list(columns), *zip(*columns.values(), strict=True)])
