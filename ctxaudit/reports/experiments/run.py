"""What every experiment reports of its run: what was sent, what it cost and what was left out."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ctxaudit.engine.verified import signed_points
from ctxaudit.excerpts import clean, safe_skips
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.sending.sender import Advance
from ctxaudit.experiments.statistics import Interval
from ctxaudit.replay import dollars
from ctxaudit.reports.experiments.document import Headline, Remarks, Section, Toned, Writeup
from ctxaudit.reports.figures import money, plural, tokens
from ctxaudit.reports.skips import skip_lines
from ctxaudit.reports.style import console
from ctxaudit.trace import Call

MOST_REASONS = 8
EXCERPT = 280  # columns of a reply


class Findings(NamedTuple):
    """An experiment's own part of its report."""

    subject: str
    data: dict[str, Any]
    sections: list[Section]


def points(interval: Interval) -> str:
    mean, low, high = map(signed_points, interval)
    return f"{mean} points ({low} to {high})"


def interval_data(interval: Interval) -> dict[str, float]:
    return {name: round(value, 6) + 0.0 for name, value in interval._asdict().items()}


def place(call: Call) -> str:
    return clean(f"{call.file}:{call.line}")


def reported(title: str, lab: Lab, findings: Findings) -> tuple[dict[str, Any], Writeup]:
    sender = lab.sender
    spent = None if sender.unpriced else dollars(sender.budget.spent)
    data = findings.data | {"requests": len(sender.sent), "reused": sender.reused}
    data |= {"cost_usd": spent, "stopped": _stop(lab), **_remarks_data(lab)}
    cost = "" if spent is None or not sender.sent else f" for {money(spent)}"
    kept = f", {sender.reused:,} taken from {sender.replies.path}" if sender.reused else ""
    subtitle = clean(f"{findings.subject}; {plural(len(sender.sent), 'request')} sent{cost}{kept}")
    sections = [*findings.sections, *_remarks(lab)]
    if stop := _stop(lab):
        rest = "This is what came back until then. The replies are kept: run it again to go on."
        sections.insert(0, Headline(Toned("stopped", "warning"), stop, [rest]))
    return data, Writeup(title, subtitle, sections)


def planned(title: str, lab: Lab) -> tuple[dict[str, Any], Writeup]:
    sender, budget = lab.sender, lab.sender.budget
    costs = list(map(sender.expected_cost, sender.sent))
    cost = None if None in costs else sum(filter(None, costs))
    most = None if cost is None else sum(budget.most(each.call) for each in sender.sent)
    size = sum(each.call.input_tokens for each in sender.sent)
    data = {"dry_run": True, "requests": len(costs), "reused": sender.reused, "input_tokens": size}
    lines = [f"About {tokens(size)} input tokens."]
    if cost is not None:
        lines += [f"About {money(dollars(cost))} with no cache; at most {money(dollars(most))}."]
    if cost and cost > budget.limit:
        lines += [f"That is over --max-cost: a run would stop at {money(dollars(budget.limit))}."]
    if sender.reused:
        lines += [clean(f"{sender.reused:,} more have their replies in {sender.replies.path}.")]
    subject = clean(f"{plural(len(costs), 'request')} would go to {sender.sending.endpoint.url}")
    sections = [Headline(Toned("dry run", "warning"), subject, lines), *_remarks(lab)]
    money_data = {"cost_usd": dollars(cost), "max_cost_usd": dollars(most)}
    return data | money_data | _remarks_data(lab), Writeup(title, "Nothing was sent", sections)


@contextmanager
def sending_progress() -> Iterator[Advance | None]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (
        "Sending",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        "{task.description}",
    )
    bar = Progress(*columns, console=console(sys.stderr), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=None)

    def advance(done: int, total: int, spent: int) -> None:
        bar.start()
        bar.update(
            task, completed=done, total=total, description=money(dollars(spent)) * bool(spent)
        )

    try:
        yield advance
    finally:
        bar.stop()


def _stop(lab: Lab) -> str | None:
    budget, reason = lab.sender.budget, lab.sender.stop_reason
    if budget.ran_out:
        return f"the next request could have passed --max-cost, {money(dollars(budget.limit))}"
    return reason and clean(reason)


def _notes(lab: Lab) -> list[str]:
    sender, notes = lab.sender, lab.notes
    for model in sorted(sender.unpriced):
        notes.append(f"The price of {model} is unknown, so --max-cost cannot count its requests.")
    if damaged := sender.replies.damaged:
        notes.append(f"{plural(damaged, 'line')} of {sender.replies.path} could not be read.")
    return list(map(clean, notes))


def _remarks(lab: Lab) -> list[Section]:
    reasons = lab.left_out.most_common()
    left_out = [clean(f"{plural(count, 'call')}: {why}") for why, count in reasons[:MOST_REASONS]]
    if others := sum(count for _, count in reasons[MOST_REASONS:]):
        left_out.append(f"{plural(others, 'call')} for other reasons, which the JSON lists")
    skipped = Remarks("Skipped", list(skip_lines(lab.log.trace.skipped)))
    return [Remarks("Left out", left_out), Remarks("Notes", _notes(lab)), skipped]


def _remarks_data(lab: Lab) -> dict[str, Any]:
    return {
        "left_out": [{"reason": clean(why), "calls": n} for why, n in lab.left_out.most_common()],
        "notes": _notes(lab),
        "skipped": safe_skips(lab.log.trace.skipped),
    }
