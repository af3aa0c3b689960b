"""Adds up calls, or the parts of calls, by the values of some keys."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache
from operator import add
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.assembly.keys import KEYS, check_key, key_reader, time_zone
from ctxaudit.attribution.causes import causes_of
from ctxaudit.attribution.charges import Charge, charges_of
from ctxaudit.attribution.layout import CallLayouts
from ctxaudit.replay import Bill, Tokens
from ctxaudit.trace import Call, grouped

PART_KEYS = "zone", "tool", "cause"  # these split a call
_NO_PART = (None,) * len(PART_KEYS)

Keys = tuple[str, ...]
Values = tuple[str | None, ...]


@dataclass(slots=True)
class Sums:
    """Those of calls that share no session add up."""

    calls: int = 0
    sessions: int = 0
    rejected: int = 0
    unpriced: int = 0
    tokens: list[float] = field(default_factory=lambda: [0] * 4)  # by a part's kind
    cost: float = 0

    def add(self, other: "Sums") -> None:
        self.calls += other.calls
        self.sessions += other.sessions
        self.rejected += other.rejected
        self.unpriced += other.unpriced
        self.tokens = list(map(add, self.tokens, other.tokens))
        self.cost += other.cost


Table = dict[Values, Sums]


class BilledCall(NamedTuple):
    call: Call  # the log's, or what remedies made of it
    logged: Call  # from which its keys are read
    tokens: Tokens
    cost: int | None


def check_keys(keys: Iterable[str], fields: Sequence[str]) -> None:
    for key in keys:
        check_key(key, fields, (*KEYS, *PART_KEYS))


def add_table(table: Table, other: Iterable[tuple[Values, Sums]]) -> None:
    for values, sums in other:
        table.setdefault(values, Sums()).add(sums)


def tabulate(
    breakdowns: Sequence[Keys], log: Log, billed: Sequence[BilledCall]
) -> dict[Keys, Table]:
    """Of whole sessions, in order."""
    asked = {key for keys in breakdowns for key in keys}
    zone = time_zone(log.catalog.settings.timezone)
    names = sorted(asked.difference(PART_KEYS))
    readers = [key_reader(name, zone) for name in names]
    shown = [each for each in billed if not each.call.left_out]
    # Calls that are alike in every key are added up once, for all the tables.
    alike = grouped(shown, lambda each: tuple([read(each.logged) for read in readers]))
    tables = {keys: _Rows(keys, names) for keys in breakdowns}
    for values, same in alike.items():
        whole = _whole(same)
        for rows in tables.values():
            if not rows.splits:
                rows.add_calls(values, *whole)
    if splitting := [rows for rows in tables.values() if rows.splits]:
        values_of = {id(each): values for values, same in alike.items() for each in same}
        for each, charges in _charged(billed, asked, log):
            for rows in splitting:
                rows.add_charges(values_of[id(each)], each, charges)
    return {keys: rows.table() for keys, rows in tables.items()}


def _whole(billed: Sequence[BilledCall]) -> tuple[Sums, set[str]]:
    calls, _, tokens, costs = zip(*billed, strict=True)
    bill, rejected = Bill.of(tokens, costs), sum(call.rejected for call in calls)
    sizes: list[float] = [bill.input - bill.read - bill.write, bill.read, bill.write, bill.output]
    sums = Sums(len(calls), 0, rejected, bill.unpriced, sizes, bill.cost or 0)
    return sums, {call.session for call in calls}


def _charged(
    billed: Sequence[BilledCall], keys: Set[str], log: Log
) -> Iterator[tuple[BilledCall, list[Charge]]]:
    calls = [each.call for each in billed]
    layouts = CallLayouts(calls, names_tools="tool" in keys) if keys & {"zone", "tool"} else None
    for each in billed:
        call, _, tokens, cost = each
        segments = layouts.of(call) if layouts else ()
        if not call.left_out:
            causes = causes_of(call, tokens, log) if "cause" in keys else ()
            rates = log.catalog.rates(call, min(tokens.input, call.input_tokens) or tokens.input)
            yield each, charges_of(tokens, cost or 0, rates, segments, causes)


class _Rows:
    """A table in the making. It is given the values of `names`, which whole calls have."""

    def __init__(self, keys: Keys, names: Sequence[str]) -> None:
        self.splits = any(key in PART_KEYS for key in keys)
        places = [[*names, *PART_KEYS].index(key) for key in keys]
        self._rows: dict[Values, tuple[Sums, set[str]]] = defaultdict(lambda: (Sums(), set()))
        self._row = cache(
            lambda values, labels: self._rows[tuple((*values, *labels)[at] for at in places)]
        )

    def add_calls(self, values: Values, sums: Sums, sessions: Set[str]) -> None:
        row, known = self._row(values, _NO_PART)
        row.add(sums)
        known |= sessions

    def add_charges(self, values: Values, billed: BilledCall, charges: Sequence[Charge]) -> None:
        if not charges:
            self.add_calls(values, *_whole([billed]))
        touched, find = {}, self._row
        for labels, kind, tokens, cost in charges:
            found = find(values, labels)
            touched[id(found)], row = found, found[0]
            row.tokens[kind] += tokens
            row.cost += cost
        call, is_rejected, is_unpriced = billed.call, billed.call.rejected, billed.cost is None
        for row, sessions in touched.values():
            row.calls += 1
            row.rejected += is_rejected
            row.unpriced += is_unpriced
            sessions.add(call.session)

    def table(self) -> Table:
        return {at: replace(row, sessions=len(own)) for at, (row, own) in self._rows.items()}
