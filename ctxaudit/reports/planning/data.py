"""Before and after, as JSON."""

from typing import Any

from ctxaudit.excerpts import clean
from ctxaudit.planning.comparison import Alternative, BeforeAndAfter, assumed_ratio
from ctxaudit.replay import dollars


def comparison_data(comparison: BeforeAndAfter, sessions: int) -> dict[str, Any]:
    before, projection = comparison.before, comparison.projection
    unchanged = Alternative(before, before.bill.cost, before.saving_over(before), None, None)
    everything = [unchanged, *comparison.alternatives]
    outcomes = [_outcome_data(each, comparison, sessions) for each in everything]
    return {
        "before": outcomes[0]["totals"],
        "after": outcomes[1]["totals"],
        "projection": {"unit": projection.unit, "basis": projection.basis},
        "outcomes": outcomes,
    }


def _outcome_data(each: Alternative, comparison: BeforeAndAfter, sessions: int) -> dict[str, Any]:
    outcome, bill, projected = each.outcome, each.outcome.bill, comparison.projected
    saved, premium = outcome.cache_money if each.cost is not None else (None, None)
    steps = [{"change": s.edit.label, "saving_usd": dollars(s.saving)} for s in each.steps or ()]
    return {
        "model": outcome.variant.model,
        "totals": {
            "calls": bill.calls,
            "sessions": sessions,
            "input_tokens": bill.input,
            "cache_read_tokens": bill.read,
            "cache_write_tokens": bill.write,
            "output_tokens": bill.output,
            "cost_usd": dollars(each.cost),
            "saving_usd": dollars(each.saving),
        },
        "hit_rate": outcome.bill.hit_rate,
        "cost_per_call_usd": dollars(outcome.per_call(each.cost)),
        "projected_cost_usd": projected(outcome, each.cost),
        "projected_saving_usd": projected(outcome, each.saving),
        "cache_read_saving_usd": dollars(saved),
        "cache_write_premium_usd": dollars(premium),
        "overflowing_calls": outcome.overflows,
        "added_cost_usd": dollars(outcome.added_cost),
        "added_return": each.payback,
        "unpriced_models": sorted(map(clean, outcome.unpriced)),
        "changes": [
            {
                "option": edit.label,
                "change": edit.name,
                "changed_calls": effect.changed,
                "added_calls": effect.added,
                "removed_tokens": effect.removed,
                "assumed_ratio": assumed_ratio(edit),
                "loses": effect.risk,
            }
            for edit, effect in outcome.by_label.items()
        ],
        "steps": None if each.steps is None else steps,
    }
