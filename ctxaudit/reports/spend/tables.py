"""A breakdown cut down to a table that a person will read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from pathlib import PureWindowsPath
from typing import NamedTuple

from ctxaudit.assembly.keys import PERIODS
from ctxaudit.attribution import PART_KEYS, Keys, Share
from ctxaudit.pipeline import Report
from ctxaudit.reports.figures import money, percent, tokens
from ctxaudit.results.spend import folder_name, session_notes
from ctxaudit.trace import grouped

COLUMNS = "Cost", "Avoidable", "Calls", "Tokens", "Cached"
_REST = {"tool": "(not a tool)", "zone": "(no tokens)", "cause": "(unknown)"}
_WORDS = {
    ("subagent", "yes"): "sub-agents",
    ("subagent", "no"): "main thread",
    ("zone", "tool_results"): "tool results",
    ("zone", "unseen_start"): "unseen: session start",
    ("zone", "unseen"): "unseen: the rest",
}
_UUID = re.compile(r"([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class SpendRow(NamedTuple):
    labels: Sequence[str]
    shares: Sequence[Share]  # several where it stands for the rows that are not shown
    calls: int | None
    is_rest: bool = False

    def total(self, key: str) -> float:
        return sum(getattr(share.totals, key) or 0 for share in self.shares)

    @property
    def size(self) -> float:
        return self.total("input_tokens") + self.total("output_tokens")

    @property
    def cells(self) -> list[str]:
        """Under `COLUMNS`. A plus marks a cost that leaves out unpriced calls."""
        is_priced = any(share.totals.cost_usd is not None for share in self.shares)
        more = "+" * bool(is_priced and self.total("unpriced_calls"))
        saved, read = self.total("saving_usd"), self.total("input_tokens")
        return [
            money(self.total("cost_usd") if is_priced else None) + more,
            money(saved) if abs(saved) > 0.001 * self.total("cost_usd") else "",
            "" if self.calls is None else f"{self.calls:,}",
            tokens(self.size),
            percent(self.total("cache_read_tokens") / read) if read else "",
        ]


class SpendTable:
    """The costliest rows, or the latest periods, and one row for the others."""

    def __init__(
        self, keys: Keys, shares: Sequence[Share], report: Report, limit: int | None
    ) -> None:
        self.keys = keys
        self.is_priced = any(share.totals.cost_usd for share in shares)
        rows = [
            SpendRow(labels, [share], share.totals.calls, share.values[-1] is None)
            for share, labels in zip(shares, _labels(keys, shares, report), strict=True)
        ]
        self.rows = rows if limit is None or len(rows) <= limit + 1 else self._cut(rows, limit)
        self.longest = max(map(self.length, self.rows)) or 1

    def length(self, row: SpendRow) -> float:
        """Of its bar. The rest has none, since it would dwarf the rows that matter."""
        return 0 if row.is_rest else self._weight(row)

    def _weight(self, row: SpendRow) -> float:
        return row.total("cost_usd") if self.is_priced else row.size

    def avoidable(self, row: SpendRow) -> float:
        """The part of its bar that is."""
        return min(self.length(row), max(0, row.total("saving_usd")))

    def _cut(self, rows: list[SpendRow], limit: int) -> list[SpendRow]:
        in_time, places = set(self.keys) <= PERIODS.keys(), range(len(rows))
        kept = set(nlargest(limit, places, None if in_time else lambda at: self._weight(rows[at])))
        shares = [share for at in places if at not in kept for share in rows[at].shares]
        # A call has parts in several rows, so their calls do not add up.
        calls = None if set(self.keys) & set(PART_KEYS) else sum(s.totals.calls for s in shares)
        label = f"{len(shares):,} {'earlier' if in_time else 'others'}"
        others = SpendRow([label, *[""] * len(self.keys[1:])], shares, calls, is_rest=True)
        shown = [rows[at] for at in sorted(kept)]
        at = 0 if in_time else len(shown) - (len(self.keys) == 1 and shown[-1].is_rest)
        return [*shown[:at], others, *shown[at:]]


def label(key: str, value: str | None) -> str:
    return _REST.get(key, "(none)") if value is None else _WORDS.get((key, value), value)


def _labels(keys: Keys, shares: Sequence[Share], report: Report) -> Iterator[tuple[str, ...]]:
    columns = []
    for key, values in zip(
        keys, zip(*(share.values for share in shares), strict=True), strict=True
    ):
        names = _names(key, set(values) - {None}, report)
        columns.append([names.get(value) or label(key, value) for value in values])
    return zip(*columns, strict=True)


def _names(key: str, values: set[str], report: Report) -> dict[str, str]:
    """Shorter or more telling than the values. Where two would be alike, the value stays."""
    if key == "prompt":
        return {p.id: f'{p.id} "{p.title}"' for p in report.scan.prompts if p.title}
    if key == "project":
        return _folder_names(values)
    if key == "session":
        short = _distinct({value: _UUID.sub(r"\1", value) for value in values})
        notes = session_notes(report.result.log)
        return {value: f"{short.get(value, value)} {notes[value]}".strip() for value in values}
    return {}


def _folder_names(projects: set[str]) -> dict[str, str]:
    """Each path's last folder, with the nearest one above that tells it from its namesakes."""
    names = {}
    for name, alike in grouped(projects, folder_name).items():
        above = {each: PureWindowsPath(each).parts[-2::-1] for each in alike}
        level = next(
            (at for at, row in enumerate(zip(*above.values(), strict=False)) if len(set(row)) > 1),
            None,
        )
        for each, folders in above.items():
            names[each] = name if level is None else f"{name} ({folders[level]})"
    return _distinct(names)


def _distinct(names: dict[str, str]) -> dict[str, str]:
    uses = Counter(names.values())
    return {value: name for value, name in names.items() if uses[name] == 1}
