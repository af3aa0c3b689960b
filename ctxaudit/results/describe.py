"""An audit to a `ScanResult`. Here, once for every format, text from the log is made safe."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime

from ctxaudit import audit, tokens
from ctxaudit.analysis.gauges import distributions
from ctxaudit.analysis.notes import cache_agreement, notes, unpriced_models
from ctxaudit.analysis.totals import TotalsWithSavings, totals_of
from ctxaudit.catalog import AS_OF
from ctxaudit.config import Settings
from ctxaudit.excerpts import clean, safe_skips, snippet
from ctxaudit.replay import dollars
from ctxaudit.results import SCHEMA_VERSION, model
from ctxaudit.scoring.fingerprints import fixed_text_of
from ctxaudit.scoring.score import score
from ctxaudit.trace import Call, Gap, Zones

# Half of what a trace keeps, so that enough is seen of any key in it to mask it.
TITLE_WIDTH = 40


def describe(result: audit.Result, settings: Settings, *, gauges: bool = True) -> model.ScanResult:
    """Before any gate or baseline is applied."""
    trace, replay = result.trace, result.log.replay
    prompts = [_prompt(name, result, settings.excerpts) for name in result.log.reported]
    categories = {rule.id: rule.category for rule in result.rules}
    scores = score(result)
    return model.ScanResult(
        schema_version=SCHEMA_VERSION,
        passed=True,
        alert=_alert(trace.reported),
        score=scores.overall,
        categories=scores.categories,
        files=trace.files,
        totals=TotalsWithSavings(
            **vars(totals_of(trace.reported, replay)),
            saving_usd=dollars(result.saving),
            safe_saving_usd=dollars(result.safe_saving),
        ),
        zones={zone: sum(prompt.zones[zone] for prompt in prompts) for zone in Zones._fields},
        unseen=_unseen(trace.reported),
        projection=_projection(result),
        rules=tuple(sorted(categories)),
        findings=tuple(_finding(finding, settings.excerpts) for finding in result.findings),
        gates=(),
        comparison=None,
        prompts=tuple(sorted(prompts, key=lambda p: (-(p.totals.cost_usd or 0), p.id))),
        gauges=distributions(result.log) if gauges else {},
        counting=_counting(result),
        price_date=str(settings.price_date or _last_day(trace.reported)),
        hit_rates=model.HitRates(*rates) if (rates := cache_agreement(replay)) else None,
        notes=tuple(map(clean, notes(replay))),
        unpriced=tuple(
            model.Unpriced(clean(name), calls, _hint(result, name))
            for name, calls in sorted(unpriced_models(replay).items(), key=lambda n: (-n[1], n[0]))
        ),
        unchecked=tuple(
            model.Unchecked(rule, categories[rule], clean(needs))
            for rule, needs in sorted(result.unchecked.items())
        ),
        suppressed=result.suppressed,
        stale_suppressions=tuple(
            replace(s, **{key: text and clean(text) for key, text in vars(s).items()})
            for s in result.stale_suppressions
        ),
        skipped=safe_skips(trace.skipped),
    )


def _alert(calls: Sequence[Call]) -> str | None:
    rejected = sum(call.rejected for call in calls)
    if 2 * rejected <= len(calls):
        return None
    return (
        f"{'Most calls' if rejected < len(calls) else 'Every call'} failed: the provider rejected"
        f" {rejected:,} of {len(calls):,}, so the score and the spend say little."
    )


def _unseen(calls: Sequence[Call]) -> model.UnseenInput:
    counts = [call.counted for call in calls if not call.rejected]
    return model.UnseenInput(sum(c.unseen_head for c in counts), sum(c.unseen_tail for c in counts))


def _projection(result: audit.Result) -> model.ProjectedSpend:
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
        cost_usd=dollars(projection.of(result.bill.cost)),
        saving_usd=saving(result.saving, raised),
        safe_saving_usd=saving(result.safe_saving, [f for f in raised if not f.risk]),
    )


def _finding(finding: audit.Diagnosis, excerpts: bool) -> model.Finding:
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
        details=tuple(clean(detail.strip()) for detail in finding.details),
        fix=clean(finding.fix),
        risk=clean(finding.risk) if finding.risk else None,
        remedy=finding.remedy.change.name if finding.remedy else None,
        saving_usd=dollars(finding.saving),
        projected_saving_usd=dollars(finding.projected),
        locations=tuple(place.shown(excerpts) for place in finding.locations),
    )


def _prompt(name: str, result: audit.Result, excerpts: bool) -> model.PromptSummary:
    calls, known = result.log.reported[name], result.trace.prompts[name]
    zones = [0] * len(Zones._fields)
    for call in calls:
        if not call.rejected:
            zones = list(map(int.__add__, zones, call.zones))
    return model.PromptSummary(
        id=clean(name),
        title=snippet(known.title, TITLE_WIDTH) if excerpts and known.title else None,
        models=tuple(map(clean, sorted({call.model for call in calls}))),
        totals=totals_of(calls, result.log.replay),
        zones=dict(zip(Zones._fields, zones, strict=True)),
        sketch=known.sketch,
        fixed_text=fixed_text_of(name, result.log, excerpts),
    )


def _counting(result: audit.Result) -> model.Counting:
    trace = result.trace
    counted = Counter(
        (call.counted.method, call.counted.exact, call.usage is None, call.model, call.host)
        for call in trace.reported
        if not call.rejected and Gap.PROMPT not in call.gaps
    )
    calls: Counter[tuple[str, bool]] = Counter()
    unlogged: Counter[tuple[str, bool]] = Counter()
    advice = set()
    for (method, exact, is_unlogged, name, host), count in counted.items():
        calls[method, exact] += count
        unlogged[method, exact] += count * is_unlogged
        if is_unlogged and not exact:
            advice.add(tokens.advice(result.log.catalog.model(name, host), trace.tokenizer))
    # What `auto` means depends on the machine, so it is recorded only where it made a difference.
    is_plain = trace.tokenizer == "auto" and not any(name.startswith("hf:") for name, _ in calls)
    return model.Counting(
        tokenizer="estimate" if is_plain else trace.tokenizer,
        methods=tuple(model.Method(*key, calls[key], unlogged[key]) for key in sorted(calls)),
        calibrations=tuple(replace(each, model=clean(each.model)) for each in trace.calibrations),
        advice=tuple(map(clean, sorted(filter(None, advice)))),
    )


def _hint(result: audit.Result, name: str) -> str:
    return "\n".join(map(clean, result.log.catalog.describe_hint(name).split("\n")))


def _last_day(calls: Sequence[Call]) -> date:
    """The day whose prices a later comparison will use. Calls with no time come last."""
    time = calls[-1].time if calls else None
    return AS_OF if time is None else datetime.fromtimestamp(time, UTC).date()
