"""The report of `ctxaudit whatif`."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.excerpts import clean, safe_skips
from ctxaudit.planning.whatif import WhatIf
from ctxaudit.replay import dollars
from ctxaudit.reports.figures import money, plural
from ctxaudit.reports.planning.bills import bills
from ctxaudit.reports.planning.blocks import bullets, heading, paragraph
from ctxaudit.reports.planning.data import comparison_data
from ctxaudit.reports.planning.reasons import explanations, verdicts
from ctxaudit.reports.skips import skip_lines
from ctxaudit.reports.style import hanging


def whatif_data(result: WhatIf) -> dict[str, Any]:
    graded = result.graded
    return {
        **comparison_data(result.comparison, _sessions(result)),
        "graded": graded
        and {
            "answers": graded.answers,
            "correct": graded.correct,
            "cost_per_correct_usd": dollars(graded.cost_per_correct),
        },
        "warnings": list(map(clean, result.warnings)),
        "notes": list(map(clean, result.comparison.notes)),
        "skipped": safe_skips(result.trace.skipped),
    }


def whatif_text(result: WhatIf) -> Iterator[RenderableType]:
    comparison = result.comparison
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
    yield from (hanging(Text("warning: ", "bold yellow"), clean(w)) for w in result.warnings)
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
        volume = f"For monthly figures, pass --calls-per-day: {projection.basis}."
    yield from bullets("Notes", [*comparison.notes, volume])
    yield from bullets("Skipped", skip_lines(result.trace.skipped))


def _sessions(result: WhatIf) -> int:
    return len({call.session for call in result.trace.reported})
