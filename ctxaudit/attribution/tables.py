"""Adds up calls, or the parts of calls, by the values of some keys."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import add

from ctxaudit.analysis.log import Log
from ctxaudit.assembly.keys import KEYS, KeyReader, key_reader, time_zone
from ctxaudit.attribution.causes import causes_of
from ctxaudit.attribution.charges import Charge, charges_of
from ctxaudit.attribution.layout import CallLayouts
from ctxaudit.config import Settings
from ctxaudit.replay import Tokens
from ctxaudit.trace import Call, Trace

PART_KEYS = "zone", "tool", "cause"  # these split a call

Keys = tuple[str, ...]
Values = tuple[str | None, ...]


@dataclass(slots=True)
class Sums:
    calls: int = 0
    rejected: int = 0
    unpriced: int = 0
    sessions: set[str] = field(default_factory=set)
    tokens: list[float] = field(default_factory=lambda: [0] * 4)  # by a part's kind
    cost: float = 0
    latest: Call | None = None

    def add_call(self, call: Call, tokens: Tokens, cost: int | None) -> None:
        self._count(call, cost is not None)
        sizes = tokens.input - tokens.cached, tokens.read, tokens.write, tokens.output
        self.tokens = list(map(add, self.tokens, sizes))
        self.cost += cost or 0

    def add_charge(self, call: Call, charge: Charge, is_priced: bool) -> None:
        self._count(call, is_priced)
        self.tokens[charge.kind] += charge.tokens
        self.cost += charge.cost

    def _count(self, call: Call, is_priced: bool) -> None:
        """Once, however many of the call's parts are in the row."""
        if call is not self.latest:
            self.latest = call
            self.calls += 1
            self.rejected += call.rejected
            self.unpriced += not is_priced
            self.sessions.add(call.session)


Table = dict[Values, Sums]


def key_readers(keys: Iterable[str], trace: Trace, settings: Settings) -> dict[str, KeyReader]:
    """For the keys that a whole call has. One that the log lacks is a `UsageError`."""
    zone, offered = time_zone(settings.timezone), (*KEYS, *PART_KEYS)
    return {k: key_reader(k, trace.calls, zone, offered) for k in keys if k not in PART_KEYS}


def tabulate(
    breakdowns: Sequence[Keys],
    log: Log,
    calls: Sequence[Call],
    billed: Sequence[Tokens],
    costs: Sequence[int | None],
) -> dict[Keys, Table]:
    """`calls` are the log's, or what remedies made of them. Keys are read from the log's."""
    asked = {key for keys in breakdowns for key in keys}
    readers = key_readers(sorted(asked), log.trace, log.catalog.settings)
    layouts = CallLayouts(calls, names_tools="tool" in asked) if asked & {"zone", "tool"} else None
    tables: dict[Keys, Table] = {keys: defaultdict(Sums) for keys in breakdowns}
    splits = {
        keys: [(at, PART_KEYS.index(key)) for at, key in enumerate(keys) if key in PART_KEYS]
        for keys in breakdowns
    }
    for call, logged, tokens, cost in zip(calls, _logged(calls, log), billed, costs, strict=True):
        segments = layouts.of(call) if layouts else ()
        if call.left_out:
            continue
        values, charges = {key: read(logged) for key, read in readers.items()}, list[Charge]()
        if len(readers) < len(asked):
            causes = causes_of(call, tokens, log) if "cause" in asked else ()
            rates = log.catalog.rates(call, min(tokens.input, call.input_tokens) or tokens.input)
            charges += charges_of(tokens, cost or 0, rates, segments, causes)
        for keys, table in tables.items():
            if charges and (split := splits[keys]):
                chosen = [values.get(key) for key in keys]
                for charge in charges:
                    for at, source in split:
                        chosen[at] = charge.labels[source]
                    table[tuple(chosen)].add_charge(call, charge, cost is not None)
            else:
                table[tuple(map(values.get, keys))].add_call(call, tokens, cost)
    return {keys: dict(table) for keys, table in tables.items()}


def _logged(calls: Sequence[Call], log: Log) -> Iterator[Call]:
    """Each call as the log has it. One that a remedy adds stands for the call that it precedes."""
    number, numbers = len(log.trace.calls) - 1, []
    for call in reversed(calls):
        numbers.append(number := call.number if call.number >= 0 else number)
    return (log.trace.calls[number] for number in reversed(numbers))
