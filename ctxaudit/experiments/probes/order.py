"""Which order of the chunks gives the best answers, and for which kind of question?"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from ctxaudit.experiments.grading.interface import question_text
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.probes.arranging import (
    Marksheet,
    Question,
    marked,
    questions,
    reference_replies,
)
from ctxaudit.experiments.sampling import lot
from ctxaudit.trace import Call, grouped

BEST_FIRST, BOTH_ENDS, CHRONOLOGICAL, RANDOM = ORDERS = (
    *("best first", "best at both ends"),
    *("chronological", "random"),
)
ONE_FACT, COMPARISON, SEQUENCE = KINDS = "one fact", "comparison", "sequence of events"

_SEQUENCE = re.compile(
    r"\b(timeline|chronolog\w+|sequence|over time|in (what|which) order|what happened|led (up )?to"
    r"|(came|happened|occurred) (first|last|next|before|after)|before or after|earlier or later"
    r"|(how|was there|has) .{1,60}\b(evolv\w+|changed?)|subsequent\w*|followed by)\b",
    re.IGNORECASE,
)
_COMPARISON = re.compile(
    r"\b(compar\w+|differ\w*|versus|vs|(?<!other )(?<!rather )than|similar\w*|contrast\w*|whereas"
    r"|in common|the same as|(which|who) .{1,80}\bor|(do|does|are|did) .{0,200}\b(both|while))\b",
    re.IGNORECASE,
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_DATE = re.compile(
    r"\b(?P<year>(?:1[5-9]|20)\d\d)[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?:[T ](?P<time>\d\d:\d\d))?"
    rf"|\b(?:(?P<before>\d\d?) )?(?P<name>{_MONTHS.replace(' ', '|')})[a-z]*\.? "
    r"(?:(?P<after>\d\d?),? )?(?P<named_year>\d{4})\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class OrderScores:
    overall: Marksheet
    by_kind: Mapping[str, Marksheet]


def order(lab: Lab) -> OrderScores:
    sample = questions(lab)[: lab.sampling.size]
    references = reference_replies(lab, [call for call, _ in sample if not call.expected])
    if references:
        lab.note("With no `expected`, the order that was logged sets the answer, and is favoured.")
    if not all(each.retrieval.is_ranked for each in sample):
        lab.note("Where chunks have no scores, the order that was sent is taken for best first.")
    sample = [each for each in sample if each.call.expected or each.call.number in references]
    sheet = marked(lab, sample, lambda each: _orders(each, lab.sampling.seed), references)
    if sheet.calls(CHRONOLOGICAL) < len(sheet.marks):
        lab.note("The chronological order is sent only where every chunk has a date.")
    kinds = grouped(sheet.marks, lambda marks: kind_of(marks.call))
    return OrderScores(sheet, {kind: Marksheet(kinds[kind]) for kind in KINDS if kind in kinds})


def kind_of(call: Call) -> str:
    """By the record's `question_type` where it has one, and else by the question's words."""
    named = dict(call.fields).get("question_type", "").lower()
    if named:
        is_sequence = re.search("tempor|sequen|chrono", named)
        return SEQUENCE if is_sequence else COMPARISON if "compar" in named else ONE_FACT
    text = question_text(call)
    return (
        SEQUENCE if _SEQUENCE.search(text) else COMPARISON if _COMPARISON.search(text) else ONE_FACT
    )


def _orders(question: Question, seed: int) -> dict[str, list[int]]:
    call, retrieval = question
    ranking = retrieval.ranking
    orders = {
        BEST_FIRST: ranking,
        BOTH_ENDS: ranking[::2] + ranking[1::2][::-1],
        RANDOM: Random(lot(call, seed)).sample(ranking, len(ranking)),
    }
    dates = [_date(f"{header}\n{footer}\n{body}") for header, body, footer in retrieval.pieces()]
    if all(dates):
        orders[CHRONOLOGICAL] = sorted(ranking, key=dates.__getitem__)
    return orders


def _date(text: str) -> str:
    """The first in the text, in a form that sorts; empty if there is none."""
    if not (found := _DATE.search(text)):
        return ""
    if found["year"]:
        return f"{found['year']}-{found['month']}-{found['day']} {found['time'] or ''}"
    month = _MONTHS.split().index(found["name"].lower()) + 1
    return f"{found['named_year']}-{month:02}-{int(found['before'] or found['after'] or 0):02} "
