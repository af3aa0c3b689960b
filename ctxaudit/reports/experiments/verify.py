"""The report of `ctxaudit verify`."""

from collections.abc import Iterator, Sequence
from math import ceil

from ctxaudit.analysis.projection import project
from ctxaudit.excerpts import clean, snippet
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.statistics import Interval
from ctxaudit.experiments.verdict import Billed, Conclusion
from ctxaudit.experiments.verify import Verification
from ctxaudit.replay import dollars
from ctxaudit.reports.experiments.document import (
    Contrast,
    Dot,
    Headline,
    Listing,
    Scatter,
    Section,
    SideBySide,
    Tone,
    Toned,
)
from ctxaudit.reports.experiments.run import Findings, place, points
from ctxaudit.reports.experiments.verify_data import shown, verification_data
from ctxaudit.reports.figures import money, per, percent, plural, tokens

_TONES: dict[str, Tone] = {"safe": "good", "harmful": "error", "inconclusive": "warning"}


def verify_findings(lab: Lab, result: Verification) -> Findings:
    arms, sections = result.arms, list[Section]()
    if result.tried is not None and not (arms and arms[0].verdict == "safe"):
        sections.append(Headline(Toned("no safe plan", "warning"), "", [_why_no_plan(result)]))
    sections += [_headline(lab, arm, result) for arm in arms]
    if result.tried:
        sections.append(_search(result.tried))
    if graded := [arm for arm in arms if arm.graded]:
        sections.append(_billed(graded))
    compared = [each for each, _ in result.tried] if result.tried else arms
    if len(dots := _dots(compared)) > 2:
        across = "cost" if compared[0].trial.evaluation.saving is not None else "input tokens"
        sections.append(Scatter("Cost against quality", across, dots, result.margin))
    for arm in graded:
        sections += _details(lab, arm)
    if caveat := result.grader.caveat:
        lab.note(caveat)
    subject = f"Scores are {result.grader.measures}, with 95% intervals"
    return Findings(subject, verification_data(lab, result), sections)


def _why_no_plan(result: Verification) -> str:
    if result.arms:
        return "What the search found was not confirmed on the calls held back."
    if result.tried:
        return "No plan passed the search."
    return "None of the changes that --best tries would save enough to be worth a risk."


def _headline(lab: Lab, arm: Conclusion, result: Verification) -> Headline:
    summary, lines = arm.summary, []
    if scores := arm.scores:
        sample = plural(summary.calls, "call")
        sample += f" in {plural(summary.sessions, 'session')}" * (summary.sessions < summary.calls)
        sample += " that the search did not use" * (result.tried is not None)
        change = f"{scores[0]:.1%} unchanged, {scores[1]:.1%} changed"
        lines.append(f"{points(arm.difference)} on {sample}: {change}.")
    lines += [*_meaning(arm), *map(clean, arm.doubts), _saving(lab, arm)]
    return Headline(Toned(arm.verdict, _TONES[arm.verdict]), clean(arm.trial.arm.label), lines)


def _meaning(arm: Conclusion) -> Iterator[str]:
    margin, summary = f"{round(100 * arm.bar, 1):g} points", arm.summary
    if arm.scores and arm.bar < arm.margin and arm.verdict != "harmful" and not arm.doubts:
        yield f"Unchanged runs differ too, which hides part of any loss: the margin is {margin}."
    if arm.verdict == "safe":
        yield f"A loss of more than {margin} is ruled out."
    elif arm.verdict == "harmful" and arm.difference.low >= -arm.bar:
        yield f"The loss is real, though under {margin}."
    elif needed := arm.calls_needed:
        sessions = f" in {summary.sessions_in(needed):,} sessions" * (
            summary.sessions < summary.calls
        )
        sample, touched = ceil(needed * len(arm.pairs) / summary.calls), len(arm.trial.touched)
        if sample <= touched and not sessions:
            how = f"pass --sample {sample}"
        else:
            held = plural(len({call.session for call in arm.trial.touched}), "session")
            how = f"the change touches {touched:,} here" + f", in {held}" * bool(sessions)
        yield (
            f"A loss of more than {margin} is neither shown nor ruled out."
            f" About {needed:,} calls{sessions} would settle it: {how}."
        )
    if arm.problems and not arm.doubts:
        problem, _ = arm.problems.most_common(1)[0]
        yield clean(f"Not graded: {plural(arm.problems.total(), 'pair')}, since {problem}.")


def _saving(lab: Lab, arm: Conclusion) -> str:
    saving, before = arm.trial.evaluation.saving, lab.log.replay.bill
    if saving is None or not before.cost:
        share = 1 - _cost_share(arm)
        change = f"{percent(abs(share))} {'fewer' if share >= 0 else 'more'}"
        return f"It sends {change} input tokens. The saving is unknown, for want of a price."
    if not saving:
        return "It leaves the bill as it is."
    projection = project(lab.log.replay)
    amount = f"{money(dollars(projection.of(abs(saving))))} {per(projection.unit)}"
    part = percent(abs(saving) / before.cost)
    return f"It {'saves' if saving > 0 else 'adds'} {amount}, {part} of the bill."


def _cost_share(arm: Conclusion) -> float:
    evaluation = arm.trial.evaluation
    assert evaluation.before
    if evaluation.saving is not None and evaluation.before.cost:
        return 1 - evaluation.saving / evaluation.before.cost
    return evaluation.bill.input / max(1, evaluation.before.input)


def _dots(arms: Sequence[Conclusion]) -> list[Dot]:
    dots = [Dot(Toned("unchanged", "quiet"), 1, Interval(0, 0, 0))]
    for arm in filter(lambda arm: arm.graded, arms):
        label = Toned(clean(arm.trial.arm.label), _TONES[arm.verdict])
        dots.append(Dot(label, _cost_share(arm), arm.difference))
    return dots


def _search(tried: Sequence[tuple[Conclusion, bool]]) -> Listing:
    rows: list[list[str | Toned]] = [
        [
            clean(each.trial.arm.label),
            f"{each.summary.calls:,}",
            f"{100 * each.difference.mean:+.1f}",
            percent(1 - _cost_share(each)),
            Toned("kept", "good") if is_kept else Toned("dropped", "quiet"),
        ]
        for each, is_kept in tried
    ]
    return Listing("The search", ["plan", "calls", "points", "saves", ""], rows)


def _billed(arms: Sequence[Conclusion]) -> Listing:
    def row(label: str, billed: Billed) -> list[str | Toned]:
        latency = "unknown" if billed.seconds is None else f"{billed.seconds:.2f} s"
        cost = money(dollars(billed.cost))
        return [label, tokens(billed.input), tokens(billed.output), cost, latency]

    rows, control = [], None
    for arm in arms:
        if arm.billed[0] != control:  # an arm that touches other calls has its own
            rows.append(row("unchanged", control := arm.billed[0]))
        rows.append(row(clean(arm.trial.arm.label), arm.billed[1]))
    return Listing("A call, as billed", ["", "input", "output", "cost", "latency"], rows)


def _details(lab: Lab, arm: Conclusion) -> Iterator[Section]:
    label, excerpts = clean(arm.trial.arm.label), lab.log.catalog.settings.excerpts
    for by, parts in ("prompt", arm.by_prompt), ("length of conversation", arm.by_length):
        rows: list[list[str | Toned]] = [
            [
                clean(part.name),
                f"{part.summary.calls:,}",
                *(f"{score:.0%}" for score in part.scores),
                Toned(points(part.difference).replace(" points", ""), _TONES[part.verdict]),
            ]
            for part in parts
            if part.scores
        ]
        if len(rows) > 1:
            yield Listing(
                f"{label}, by {by}", ["", "calls", "unchanged", "changed", "points"], rows
            )
    contrasts = []
    for pair in arm.worst if excerpts else ():
        caption = f"{place(pair.call)}  {snippet(pair.control.question, 120)}"
        if pair.call.expected:
            caption += f"  Expected: {snippet(' or '.join(pair.call.expected))}"
        contrasts.append(Contrast(caption, shown(pair.control.reply), shown(pair.reply)))
    if contrasts:
        yield SideBySide(f"{label}, at its worst", ("unchanged", "changed"), contrasts)
