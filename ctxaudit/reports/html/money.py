"""The page's breakdowns of the bill."""

from ctxaudit.analysis.projection import times_of
from ctxaudit.analysis.totals import CallSums
from ctxaudit.assembly.keys import PERIODS, every_period, time_zone
from ctxaudit.attribution import PART_KEYS, causes, spending_of
from ctxaudit.attribution.overview import CANDIDATES, grouping_fields, overview, period_for
from ctxaudit.pipeline import Report
from ctxaudit.reports.spend.tables import SpendTable, label
from ctxaudit.results.spend import breakdowns_of

FIELDS = 2  # of the log's own, such as a tenant
# The style sheet's class for each cause, in the order in which they are stacked.
_CAUSES = {
    causes.READ: "read",
    causes.NEW: "new",
    causes.OUTPUT: "output",
    causes.COMPACTION: "compaction",
    causes.EXPIRED: "written",
    causes.CHANGED: "changed",
    causes.UNMARKED: "unmarked",
    causes.UNEXPLAINED: "unexplained",
}


class Money:
    def __init__(self, report: Report, rows: int) -> None:
        trace, settings = report.result.trace, report.settings
        result, self.period = report.result, period_for(times_of(trace.reported))
        # A field's values may be people's names.
        fields = grouping_fields(trace.reported)[:FIELDS] if settings.excerpts else []
        over_time = [(self.period, "cause")] if self.period else []
        asked = [*over_time, *CANDIDATES, *((key,) for key in fields)]
        spending = spending_of(result.log, asked, result.edits, result.safe_edits)
        keys = [key for (key,) in overview(spending) if key not in PERIODS] + fields
        bill = CallSums.of(trace.reported, result.log.replay)
        found = breakdowns_of(spending, [*over_time, *((key,) for key in keys)], bill, result)
        tables = (SpendTable((key,), found[key,], report, rows) for key in keys)
        self.tables = sorted(tables, key=lambda table: table.keys[0] not in PART_KEYS)

        self.zone = time_zone(settings.timezone)
        names = every_period(self.period, trace.reported, self.zone) if self.period else []
        self.periods: dict[str, dict[str, float]] = {name: {} for name in names}
        for (period, cause), totals in found[over_time[0]] if over_time else ():
            if period in self.periods and totals.cost_usd:
                self.periods[period][label("cause", cause)] = totals.cost_usd
        self.peak = max((sum(costs.values()) for costs in self.periods.values()), default=0)
        seen = {cause for costs in self.periods.values() for cause in costs}
        self.causes = [cause for cause in _CAUSES if cause in seen] + sorted(seen - _CAUSES.keys())

    @staticmethod
    def colour(key: str, value: str | None) -> str:
        if key == "zone" and value:
            return value.removesuffix("_start")
        return _CAUSES.get(value or "", "rest") if key == "cause" else "paid"
