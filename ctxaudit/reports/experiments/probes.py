"""The reports of `ctxaudit probe`."""

from statistics import fmean
from typing import Any

from ctxaudit.excerpts import clean, snippet
from ctxaudit.experiments.probes import citations, needle, needles, order, position
from ctxaudit.experiments.probes.arranging import Marksheet
from ctxaudit.experiments.statistics import Interval
from ctxaudit.replay import dollars
from ctxaudit.reports.experiments.document import (
    Curve,
    Grid,
    Headline,
    Listing,
    Remarks,
    Section,
    Toned,
)
from ctxaudit.reports.experiments.run import EXCERPT, Findings, interval_data, place, points
from ctxaudit.reports.figures import money, plural, tokens

EXAMPLES = 3  # of each kind of failure


def position_findings(curve: position.PositionCurve) -> Findings:
    calls, gap = len(curve.sheet.marks), curve.gap
    lines = [f"Place {curve.best} against place {curve.worst}: {points(gap)}."]
    if curve.is_too_hard:
        lines.append("The model misses most answers wherever they are, so the curve says little.")
    elif curve.order_matters is None:
        lines.append("Under 5 points order does not matter, and over 10 it does.")
    elif not curve.is_settled:
        meaning = "matters" if curve.order_matters else "does not matter"
        lines.append(
            f"That would mean that order {meaning}, but on {plural(calls, 'call')} it may be"
            " chance. More would tell: see --sample."
        )
    elif curve.order_matters:
        lines.append(f"Put the best chunk at place {curve.best}.")
    word = {
        True: Toned("order matters", "error"),
        False: Toned("order does not matter", "good"),
        None: Toned("not settled", "warning"),
    }[curve.order_matters if curve.is_settled else None]
    scores = curve.scores.items()
    data = {
        "positions": [{"position": at, **_score_data(score)} for at, score in scores],
        "gap": round(gap.mean, 6),
        "gap_interval": interval_data(gap),
        "order_matters": curve.order_matters,
        "settled": curve.is_settled,
        "chunks": curve.chunks,
        "calls": calls,
    }
    title = f"By the place of the answering chunk among {curve.chunks}"
    drawn = Curve(title, [(f"place {at}", score) for at, score in scores])
    return Findings(_subject(curve.sheet), data, [Headline(word, "", lines), drawn])


def order_findings(result: order.OrderScores) -> Findings:
    sheet, base = result.overall, order.BEST_FIRST
    names = [name for name in order.ORDERS if sheet.calls(name)]
    against = {name: sheet.difference(name, base) for name in names if name != base}
    lines = [f"{name.capitalize()} against {base}: {points(d)}." for name, d in against.items()]
    winner = max(against, key=lambda name: against[name].low)
    if against[winner].low > 0:
        headline = Headline(Toned(winner, "good"), f"beats {base}", lines)
    elif losers := [name for name in against if against[name].high < 0]:
        headline = Headline(Toned(base, "good"), f"beats {' and '.join(losers)}", lines)
    else:
        headline = Headline(Toned("no order is clearly better", "warning"), "", lines)
    rows = [
        (
            f"{kind} ({len(part.marks):,})",
            [part.score(name).mean if part.calls(name) else None for name in names],
        )
        for kind, part in result.by_kind.items()
    ]
    data = {
        "orders": _orders_data(sheet),
        "kinds": [{"kind": k, "orders": _orders_data(part)} for k, part in result.by_kind.items()],
    }
    curve = Curve("By order", [(name, sheet.score(name)) for name in names], is_joined=False)
    grid = Grid("By kind of question", ["", *names], rows)
    return Findings(_subject(sheet), data, [headline, curve, grid])


def needle_findings(grid: needle.NeedleGrid) -> Findings:
    effective, lengths, depths = grid.effective_length, grid.lengths, grid.depths
    kept = f"{needle.KEPT_SHARE:.0%} of its score at {lengths[0]:,} tokens"
    if effective is None:
        word, line = Toned("unknown", "warning"), "It misses most needles in the shortest text."
    elif effective == lengths[-1]:
        word, line = Toned(f"{effective:,} tokens or more", "good"), f"Each length keeps {kept}."
    else:
        word, line = Toned(f"{effective:,} tokens", "warning"), f"Beyond it, it keeps under {kept}."
        line += "" if grid.falls_off else " That may be chance. More would tell: see --repeats."

    def share(length: int, depth: float | None = None, kind: str | None = None) -> float | None:
        searches = grid.at(length, depth, kind)
        return fmean(each.is_right for each in searches) if searches else None

    by_depth = [(f"{n:,}", [share(n, depth) for depth in depths]) for n in lengths]
    by_kind = [(f"{n:,}", [share(n, kind=kind) for kind in needles.KINDS]) for n in lengths]
    bills = {n: (grid.billed_tokens(n), dollars(grid.cost_of_right_answer(n))) for n in lengths}
    rows = [
        [f"{n:,}", tokens(billed), money(cost) if share(n) else "none was right"]
        for n, (billed, cost) in bills.items()
    ]
    sections: list[Section] = [
        Headline(word, clean(f"is the effective length of {grid.model}"), [line]),
        Curve("By length", [(f"{n:,} tokens", grid.score(n)) for n in lengths]),
        Grid("By length and depth", ["tokens", *(f"{depth:.0%} in" for depth in depths)], by_depth),
        Grid("By length and kind of needle", ["tokens", *needles.KINDS], by_kind),
        Listing("What it costs", ["tokens", "as billed", "a right answer"], rows),
    ]
    data = {
        "model": clean(grid.model),
        "effective_length": effective,
        "falls_off": grid.falls_off,
        "lengths": [
            {"length": n, **_score_data(grid.score(n))}
            | {"input_tokens": billed, "cost_per_right_answer_usd": cost}
            for n, (billed, cost) in bills.items()
        ],
        "cells": [
            {"length": n, "depth": depth, "kind": kind, "score": share(n, depth, kind)}
            for n in lengths
            for depth in depths
            for kind in needles.KINDS
        ],
    }
    return Findings(f"Scores are needles found, of {len(grid.searches):,}", data, sections)


def citation_findings(review: citations.CitationReview, excerpts: bool) -> Findings:
    fidelity, coverage = review.fidelity, review.coverage
    sections: list[Section] = [
        _aim(
            "fidelity", fidelity, citations.FIDELITY_AIM, "citations are borne out by their source"
        ),
        _aim("coverage", coverage, citations.COVERAGE_AIM, "claims have a citation"),
    ]
    failed = {f: [s for s in review.statements if s.failure == f] for f in citations.FAILURES}
    for failure, statements in failed.items():
        title = f"{failure.capitalize()}: {plural(len(statements), 'statement')}"
        sections.append(Remarks(title, [_example(s, excerpts) for s in statements[:EXAMPLES]]))
    opposed = review.contradictions
    lines = [clean(f"{place(call)}  sources {a} and {b}") for call, (a, b) in opposed[:EXAMPLES]]
    title = f"Chunks that contradict each other: {plural(len(opposed), 'pair')}"
    data = {
        "calls": review.calls,
        "fidelity": fidelity and interval_data(fidelity),
        "coverage": coverage and interval_data(coverage),
        "failures": [_failure_data(each, excerpts) for each in review.statements if each.failure],
        "contradictions": [
            {"file": clean(call.file), "line": call.line, "sources": list(map(clean, labels))}
            for call, labels in opposed
        ],
    }
    judged = f"{plural(len(review.statements), 'statement')} of {plural(review.calls, 'call')}"
    return Findings(f"{judged}, as a model judges them", data, [*sections, Remarks(title, lines)])


def _aim(name: str, share: Interval | None, aim: float, meaning: str) -> Headline:
    if share is None:
        return Headline(
            Toned(f"{name} unknown", "warning"), "", [f"No {meaning.split()[0]} were judged."]
        )
    word = Toned(f"{name} {share.mean:.2f}", "good" if share.low >= aim else "warning")
    word = word._replace(tone="error") if share.high < aim else word
    line = f"{share.mean:.0%} of {meaning} ({share.low:.0%} to {share.high:.0%})."
    return Headline(
        word, f"{'meets' if share.mean >= aim else 'is under'} the aim of {aim:.2f}", [line]
    )


def _example(statement: citations.Statement, excerpts: bool) -> str:
    cited, supporting = (", ".join(each) or "none" for each in statement[2:4])
    text = f": “{snippet(statement.text, EXCERPT // 2)}”" if excerpts else ""
    return clean(f"{place(statement.call)}  cites {cited}, supported by {supporting}") + text


def _failure_data(statement: citations.Statement, excerpts: bool) -> dict[str, Any]:
    return {
        "failure": statement.failure,
        "file": clean(statement.call.file),
        "line": statement.call.line,
        "statement": snippet(statement.text, EXCERPT) if excerpts else None,
        "cited": list(map(clean, statement.cited)),
        "supported_by": list(map(clean, statement.supporting)),
    }


def _subject(sheet: Marksheet) -> str:
    return f"Scores are {sheet.measures}, on {plural(len(sheet.marks), 'call')}"


def _score_data(score: Interval) -> dict[str, float]:
    data = interval_data(score)
    return {"score": data.pop("mean"), **data}


def _orders_data(sheet: Marksheet) -> list[dict[str, Any]]:
    return [
        {"order": name, "calls": sheet.calls(name), **_score_data(sheet.score(name))}
        | {"difference": interval_data(sheet.difference(name, order.BEST_FIRST))}
        for name in order.ORDERS
        if sheet.calls(name)
    ]
