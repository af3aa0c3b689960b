"""The rows of a breakdown: what each cost, and what the audit's remedies would save of it."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from ctxaudit.analysis.totals import CallSums, TotalsWithSavings
from ctxaudit.assembly.keys import PERIODS
from ctxaudit.attribution.charges import PLAIN, READ, REPLIED, WRITTEN
from ctxaudit.attribution.spending import Breakdown, Falls
from ctxaudit.attribution.tables import PART_KEYS, Keys, Sums, Table, Values
from ctxaudit.audit import Conclusions
from ctxaudit.replay import dollars
from ctxaudit.trace import grouped


class Share(NamedTuple):
    """A row. A value is None for the calls, or the tokens, that have none: the rest."""

    values: Values
    totals: TotalsWithSavings


def shares_of(
    breakdown: Breakdown, keys: Keys, bill: CallSums, conclusions: Conclusions
) -> list[Share]:
    """They add up to the bill and to the savings, exactly."""
    table = breakdown.table
    saved = _saved(keys, table, breakdown.falls, conclusions.saving)
    safely = _saved(keys, table, breakdown.safe_falls, conclusions.safe_saving)
    return _in_order(keys, _shares(table, bill, saved, safely))


def _shares(table: Table, bill: CallSums, saved: list[int], safely: list[int]) -> list[Share]:
    rows = list(table.values())
    wholes = {READ: bill.read, WRITTEN: bill.write, REPLIED: bill.output}
    wholes[PLAIN] = bill.input - bill.read - bill.write
    tokens = {
        k: _apportioned(whole, [row.tokens[k] for row in rows]) for k, whole in wholes.items()
    }
    costs = _apportioned(bill.cost or 0, [row.cost for row in rows])

    def totals(at: int, row: Sums) -> TotalsWithSavings:
        served, is_known = row.calls - row.rejected, row.cost or not row.unpriced
        return TotalsWithSavings(
            calls=row.calls,
            sessions=row.sessions,
            rejected_calls=row.rejected,
            unpriced_calls=row.unpriced,
            input_tokens=sum(tokens[kind][at] for kind in (PLAIN, READ, WRITTEN)),
            cache_read_tokens=tokens[READ][at],
            cache_write_tokens=tokens[WRITTEN][at],
            output_tokens=tokens[REPLIED][at],
            cost_usd=dollars(costs[at] if is_known else None),
            cost_per_call_usd=dollars(costs[at] / served) if served and not row.unpriced else None,
            saving_usd=dollars(saved[at] if is_known else None),
            safe_saving_usd=dollars(safely[at] if is_known else None),
        )

    return [Share(values, totals(at, row)) for at, (values, row) in enumerate(table.items())]


def _saved(keys: Keys, before: Table, falls: Falls, total: int | None) -> list[int]:
    """A remedy moves money between the parts of a call, as from an expired cache to reads.

    So what some calls save in all is shared among those of their parts that got cheaper.
    """

    def of_calls(values: Values) -> Values:
        return tuple(v for key, v in zip(keys, values, strict=True) if key not in PART_KEYS)

    saved: dict[Values, float] = {}
    for alike in grouped(falls, of_calls).values():
        net = sum(falls[values] for values in alike)
        weights = {v: abs(falls[v]) for v in alike if v in before and falls[v] * net > 0}
        whole = sum(weights.values())
        saved |= {values: net * weight / whole for values, weight in weights.items()}
    return _apportioned(total or 0, [saved.get(values, 0) for values in before])


def _apportioned(whole: int, weights: Sequence[float]) -> list[int]:
    """Whole numbers in these proportions that add up to `whole` exactly."""
    if sum(weights) == whole and all(isinstance(weight, int) for weight in weights):
        return list(map(int, weights))
    running = list(accumulate(map(Fraction, weights if sum(weights) else [1] * len(weights))))
    edges = (round(whole * each / running[-1]) for each in [Fraction(0), *running])
    return [high - low for low, high in pairwise(edges)]


def _in_order(keys: Keys, shares: list[Share]) -> list[Share]:
    """Key by key: periods by date, other values the costliest first, and the rest last."""
    costs: Counter[Values] = Counter()
    sizes: Counter[Values] = Counter()
    for values, totals in shares:
        for depth in range(1, len(keys) + 1):
            costs[values[:depth]] += round(1e9 * (totals.cost_usd or 0))
            sizes[values[:depth]] += totals.input_tokens

    def rank(share: Share) -> list[tuple[object, ...]]:
        ranks: list[tuple[object, ...]] = []
        for depth, (key, value) in enumerate(zip(keys, share.values, strict=True), 1):
            group = share.values[:depth]
            weight = () if key in PERIODS else (-costs[group], -sizes[group])
            ranks.append((value is None, weight, value))
        return ranks

    return sorted(shares, key=rank)
