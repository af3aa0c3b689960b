"""The report of `ctxaudit whatif`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.planning.whatif import WhatIf
from ctxaudit.replay import dollars
from ctxaudit.reports.figures import money, plural
from ctxaudit.reports.model import SCHEMA_VERSION
from ctxaudit.reports.planning.bills import bills
from ctxaudit.reports.planning.blocks import bullets, heading, paragraph
from ctxaudit.reports.planning.data import comparison_data
from ctxaudit.reports.planning.reasons import explanations, verdicts

SKIPS_SHOWN = 5


def whatif_data(result: WhatIf) -> dict[str, Any]:
    graded = result.graded
    return {
        "schema_version": SCHEMA_VERSION,
        **comparison_data(result.comparison, _sessions(result)),
        "graded": graded
        and {
            "answers": graded.answers,
            "correct": graded.correct,
            "cost_per_correct_usd": dollars(graded.cost_per_correct),
        },
        "notes": list(result.comparison.notes),
        "skipped": [asdict(skipped) for skipped in result.trace.skipped],
    }


def whatif_text(result: WhatIf) -> Iterator[RenderableType]:
    comparison, skipped = result.comparison, result.trace.skipped
    before, projection = comparison.before, comparison.projection
    unchanged = not any(
        each.outcome is not before or each.steps is not None for each in comparison.alternatives
    )
    calls, sessions = plural(before.bill.calls, "call"), plural(_sessions(result), "session")
    yield Text(f"{calls} in {sessions}, replayed\n", "dim")
    if unchanged:
        yield "Nothing is changed. Try --best, or see --help for the changes."
    else:
        yield from verdicts(comparison)
    yield ""
    yield from bills(comparison, "the log", unchanged=unchanged)
    yield from explanations(comparison)
    if graded := result.graded:
        cost = money(dollars(graded.cost_per_correct))
        each = f": {cost} for each" if graded.correct else ""
        yield heading("Correct answers, as logged")
        yield paragraph(
            f"{graded.correct:,} of {graded.answers:,}{each}."
            " A replay cannot tell how a change would move this."
        )
    volume = f"A month is projected from {projection.basis}."
    if projection.unit != "month":
        volume = f"As {projection.basis}, give --calls-per-day to see a month."
    yield from bullets("Notes", [*comparison.notes, volume])
    listed = [f"{skip.file}:{skip.line}: {skip.reason}" for skip in skipped[:SKIPS_SHOWN]]
    more = [f"and {len(skipped) - SKIPS_SHOWN:,} more"] * (len(skipped) > SKIPS_SHOWN)
    yield from bullets("Skipped", listed + more)


def _sessions(result: WhatIf) -> int:
    return len({call.session for call in result.trace.calls})
