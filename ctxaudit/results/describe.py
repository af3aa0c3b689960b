"""An audit to a `ScanResult`. Here, once for every format, text from the log is made safe."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime
from math import inf

from ctxaudit import audit, tokens
from ctxaudit.analysis.gauges import distributions
from ctxaudit.analysis.notes import worded
from ctxaudit.analysis.totals import TotalsWithSavings
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.excerpts import clean, safe_skips, snippet
from ctxaudit.replay import dollars
from ctxaudit.results import SCHEMA_VERSION, model
from ctxaudit.results.summary import PromptSums, ScanSummary, summarise
from ctxaudit.scoring.score import score
from ctxaudit.trace import Zones

# Half of what a trace keeps, so that enough is seen of any key in it to mask it.
TITLE_WIDTH = 40
_PARTLY_PRICED = "Most of these calls have no price, and the saving leaves them out."


def describe(result: audit.Result, settings: Settings) -> model.ScanResult:
    return describe_summary(result, summarise(result, settings), result.log.catalog, settings)


def describe_summary(
    result: audit.Conclusions, summary: ScanSummary, catalog: Catalog, settings: Settings
) -> model.ScanResult:
    """Before any gate or baseline is applied."""
    prompts = [_prompt(name, each, settings.excerpts) for name, each in summary.prompts.items()]
    categories = {rule.id: rule.category for rule in result.rules}
    scores = score(result)
    return model.ScanResult(
        schema_version=SCHEMA_VERSION,
        passed=True,
        alert=_alert(summary.caveats.counts["rejected"], summary.caveats.counts["calls"]),
        score=scores.overall,
        categories=scores.categories,
        files=summary.files,
        totals=TotalsWithSavings(
            **vars(summary.sums.totals),
            saving_usd=dollars(result.saving),
            safe_saving_usd=dollars(result.safe_saving),
        ),
        zones={zone: sum(prompt.zones[zone] for prompt in prompts) for zone in Zones._fields},
        unseen=model.UnseenInput(summary.unseen["start"], summary.unseen["growth"]),
        projection=_projection(result),
        rules=tuple(sorted(categories)),
        findings=tuple(_finding(finding, settings.excerpts) for finding in result.findings),
        gates=(),
        comparison=None,
        prompts=tuple(sorted(prompts, key=lambda p: (-(p.totals.cost_usd or 0), p.id))),
        gauges=distributions(summary.gauges),
        counting=_counting(summary, catalog),
        price_date=str(settings.price_date or _last_day(summary.last_time, catalog)),
        price_list=catalog.price_list_id,
        hit_rates=_hit_rates(summary.agreement),
        notes=tuple(map(clean, worded(summary.caveats, catalog))),
        unpriced=tuple(
            model.Unpriced(clean(name), calls, _hint(catalog, name))
            for name, calls in sorted(summary.unpriced.items(), key=lambda n: (-n[1], n[0]))
        ),
        unchecked=tuple(
            model.Unchecked(rule, categories[rule], clean(needs))
            for rule, needs in sorted(result.unchecked.items())
        ),
        suppressed=len(result.suppressed),
        stale_suppressions=tuple(
            replace(s, **{key: text and clean(text) for key, text in vars(s).items()})
            for s in result.stale_suppressions
        ),
        skipped=safe_skips(summary.skipped),
    )


def _alert(rejected: int, calls: int) -> str | None:
    if 2 * rejected <= calls:
        return None
    return (
        f"{'Most calls' if rejected < calls else 'Every call'} failed: the provider rejected"
        f" {rejected:,} of {calls:,}, so the score and the spend say little."
    )


def _hit_rates(tokens: Counter[str]) -> model.HitRates | None:
    size, logged, simulated = tokens["input"], tokens["logged"], tokens["simulated"]
    return model.HitRates(logged / size, simulated / size) if size and logged + simulated else None


def _projection(result: audit.Conclusions) -> model.ProjectedSpend:
    projection = result.projection

    def saving(total: int | None, findings: list[audit.Diagnosis]) -> float | None:
        # A lone payload's findings project what repeats of it would save, which is far more.
        alone = [finding.projected or 0 for finding in findings]
        return None if total is None else dollars(max([projection.of(total) or 0, *alone]))

    raised = [finding for finding in result.findings if finding.severity != "info"]
    return model.ProjectedSpend(
        unit=projection.unit,
        calls=projection.calls,
        basis=projection.basis,
        cost_usd=dollars(projection.of(result.cost)),
        saving_usd=saving(result.saving, raised),
        safe_saving_usd=saving(result.safe_saving, [f for f in raised if not f.risk]),
    )


def _finding(finding: audit.Diagnosis, excerpts: bool) -> model.Finding:
    caveats = [_PARTLY_PRICED] if finding.saving and finding.is_unpriced else []
    return model.Finding(
        rule=finding.rule,
        category=finding.category,
        prompt=clean(finding.prompt),
        part=clean(finding.part.label(excerpts)) or None if finding.part else None,
        fingerprint=finding.fingerprint,
        severity=finding.severity,
        costly=finding.costly,
        confidence=finding.confidence,
        calls=finding.calls,
        message=clean(finding.message),
        details=tuple(clean(detail.strip()) for detail in (*finding.details, *caveats)),
        fix=clean(finding.fix),
        risk=clean(finding.risk) if finding.risk else None,
        remedy=finding.remedy.change.name if finding.remedy else None,
        saving_usd=dollars(finding.saving),
        projected_saving_usd=dollars(finding.projected),
        locations=tuple(place.shown(excerpts) for place in finding.locations),
    )


def _prompt(name: str, each: PromptSums, excerpts: bool) -> model.PromptSummary:
    known = each.prompt
    return model.PromptSummary(
        id=clean(name),
        title=snippet(known.title, TITLE_WIDTH) if excerpts and known.title else None,
        models=tuple(map(clean, sorted(each.models))),
        totals=each.sums.totals,
        zones=each.zones._asdict(),
        sketch=known.sketch,
        fixed_text=each.text.fixed,
    )


def _counting(summary: ScanSummary, catalog: Catalog) -> model.Counting:
    tokenizer = summary.tokenizer
    calls: Counter[tuple[str, bool]] = Counter()
    unlogged: Counter[tuple[str, bool]] = Counter()
    advice = set()
    for (method, exact, is_unlogged, name, host), count in summary.counted.items():
        calls[method, exact] += count
        unlogged[method, exact] += count * is_unlogged
        if is_unlogged and not exact:
            advice.add(tokens.advice(catalog.model(name, host), tokenizer))
    # What `auto` means depends on the machine, so it is recorded only where it made a difference.
    is_plain = tokenizer == "auto" and not any(name.startswith("hf:") for name, _ in calls)
    return model.Counting(
        tokenizer="estimate" if is_plain else tokenizer,
        methods=tuple(model.Method(*key, calls[key], unlogged[key]) for key in sorted(calls)),
        calibrations=tuple(replace(each, model=clean(each.model)) for each in summary.calibrations),
        advice=tuple(map(clean, sorted(filter(None, advice)))),
    )


def _hint(catalog: Catalog, name: str) -> str:
    return "\n".join(map(clean, catalog.describe_hint(name).split("\n")))


def _last_day(time: float, catalog: Catalog) -> date:
    """The day whose prices a later comparison will use."""
    return catalog.listed_on if time == inf else datetime.fromtimestamp(time, UTC).date()
