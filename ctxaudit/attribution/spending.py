"""An audit's bill in tables, before and after its remedies, in a form that adds up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.projection import times_of
from ctxaudit.attribution.tables import BilledCall, Keys, Table, Values, add_table, tabulate
from ctxaudit.engine import Edit, Variant, evaluate

Falls = dict[Values, float]  # by how much each row gets cheaper


@dataclass
class Breakdown:
    table: Table
    falls: Falls  # with all the remedies
    safe_falls: Falls


@dataclass
class Spending:
    breakdowns: dict[Keys, Breakdown]
    times: list[float]  # the first and the last, if there are any

    def add(self, other: "Spending", prompts: Mapping[str, str]) -> None:
        """Takes in a partition's, whose `prompts` may go by other ids here."""
        self.times = _ends(sorted(self.times + other.times))
        for keys, theirs in other.breakdowns.items():
            known = partial(_renamed, prompts, keys)
            mine = self.breakdowns.setdefault(keys, Breakdown({}, {}, {}))
            add_table(mine.table, ((known(values), row) for values, row in theirs.table.items()))
            for falls, more in (mine.safe_falls, theirs.safe_falls), (mine.falls, theirs.falls):
                for values, fall in more.items():
                    falls[known(values)] = falls.get(known(values), 0) + fall

    def without_remedies(self) -> "Spending":
        tables = {keys: Breakdown(each.table, {}, {}) for keys, each in self.breakdowns.items()}
        return Spending(tables, self.times)


def spending_of(
    log: Log, breakdowns: Sequence[Keys], edits: tuple[Edit, ...], safe_edits: tuple[Edit, ...]
) -> Spending:
    """Only the sessions that the edits touch are added up again after them."""
    if not breakdowns:
        return Spending({}, [])
    replay = log.replay
    logged = list(map(BilledCall, log.trace.calls, log.trace.calls, replay.billed, replay.costs))
    mended = {made: _mended(log, made) for made in {edits, safe_edits} - {()}}
    touched = {session for billed in mended.values() for session in _touched(logged, billed)}

    def tables(billed: Sequence[BilledCall], is_touched: bool) -> dict[Keys, Table]:
        own = [each for each in billed if (each.logged.session in touched) is is_touched]
        return tabulate(breakdowns, log, own)

    whole, before = tables(logged, False), tables(logged, True)
    after = {(): before} | {made: tables(billed, True) for made, billed in mended.items()}
    found = {}
    for keys, table in whole.items():
        add_table(table, before[keys].items())
        falls = (_falls(before[keys], after[made][keys]) for made in (edits, safe_edits))
        found[keys] = Breakdown(table, *falls)
    return Spending(found, _ends(times_of(log.trace.reported)))


def _mended(log: Log, edits: tuple[Edit, ...]) -> list[BilledCall]:
    """A call that a remedy adds has the keys of the call that it precedes."""
    mended, logged = evaluate(log, Variant(edits)), []
    number = len(log.trace.calls) - 1
    for call in reversed(mended.calls):
        number = call.number if call.number >= 0 else number
        logged.append(log.trace.calls[number])
    return list(map(BilledCall, mended.calls, reversed(logged), mended.tokens, mended.costs))


def _touched(logged: Sequence[BilledCall], mended: Sequence[BilledCall]) -> Iterator[str]:
    kept = {each.call.number for each in mended}
    for each in mended:
        if each != logged[each.logged.number]:
            yield each.logged.session
    for each in logged:
        if each.call.number not in kept and not each.call.left_out:
            yield each.call.session


def _falls(before: Table, after: Table) -> Falls:
    falls = {values: row.cost for values, row in before.items()}
    for values, row in after.items():
        falls[values] = falls.get(values, 0) - row.cost
    return falls


def _renamed(prompts: Mapping[str, str], keys: Keys, values: Values) -> Values:
    pairs = zip(keys, values, strict=True)
    return tuple(prompts.get(v, v) if v and key == "prompt" else v for key, v in pairs)


def _ends(times: list[float]) -> list[float]:
    return times[:1] + times[-1:]
