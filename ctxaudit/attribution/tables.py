"""Adds up calls, or the parts of calls, by the values of some keys."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache
from operator import add, itemgetter
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.assembly.keys import KEYS, check_key, key_reader, time_zone
from ctxaudit.attribution.causes import causes_of
from ctxaudit.attribution.charges import Charge, Labels, charges_of
from ctxaudit.attribution.layout import CallLayouts
from ctxaudit.replay import Bill, Tokens
from ctxaudit.trace import Call

PART_KEYS = "zone", "tool", "cause"  # these split a call
_NO_PART = None, None, None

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
    # Calls, and parts of calls, that are alike in every key are added up once for all the tables.
    parts: dict[Values, dict[Labels, Sums]] = defaultdict(lambda: defaultdict(Sums))
    alike: dict[tuple[Values, frozenset[Labels]], list[BilledCall]] = defaultdict(list)
    for each, charges in _charged(billed, asked, log):
        own = parts[values := tuple([read(each.logged) for read in readers])]
        for labels, kind, tokens, cost in charges:
            sums = own[labels]
            sums.tokens[kind] += tokens
            sums.cost += cost
        alike[values, frozenset(map(itemgetter(0), charges))].append(each)
    wholes = {group: _whole(same) for group, same in alike.items()}
    return {keys: _table(keys, names, parts, wholes) for keys in breakdowns}


def _table(
    keys: Keys,
    names: Sequence[str],
    parts: Mapping[Values, Mapping[Labels, Sums]],
    wholes: Mapping[tuple[Values, frozenset[Labels]], tuple[Sums, set[str]]],
) -> Table:
    """`names` are the keys of the given values. A call counts once in a row, for all its parts."""
    places = [[*names, *PART_KEYS].index(key) for key in keys]
    splits = any(key in PART_KEYS for key in keys)
    table: Table = defaultdict(Sums)
    sessions: dict[Values, set[str]] = defaultdict(set)

    @cache
    def row_of(values: Values, labels: Labels) -> Values:
        return tuple((*values, *labels)[at] for at in places)

    for values, own in parts.items() if splits else ():
        add_table(table, ((row_of(values, labels), sums) for labels, sums in own.items()))
    for (values, labelled), (sums, their_sessions) in wholes.items():
        rows = {row_of(values, labels) for labels in labelled} if splits else None
        counted = replace(sums, tokens=[0] * 4, cost=0) if rows else sums
        for row in rows or [row_of(values, _NO_PART)]:
            table[row].add(counted)
            sessions[row] |= their_sessions
    return {row: replace(sums, sessions=len(sessions[row])) for row, sums in table.items()}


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
        if call.left_out:
            continue
        charges = []
        if not keys.isdisjoint(PART_KEYS):
            causes = causes_of(call, tokens, log) if "cause" in keys else ()
            rates = log.catalog.rates(call, min(tokens.input, call.input_tokens) or tokens.input)
            charges = charges_of(tokens, cost or 0, rates, segments, causes)
        yield each, charges
