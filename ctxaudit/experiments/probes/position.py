"""Does it matter where the answering chunk is?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ctxaudit.analysis.retrieval.lexical import searchable, terms
from ctxaudit.experiments.grading.interface import question_text
from ctxaudit.experiments.grading.matching import holds, uncited
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.probes.arranging import (
    Marksheet,
    Question,
    marked,
    questions,
    reference_replies,
)
from ctxaudit.experiments.statistics import Interval

PLACES, CHUNKS = (1, 3, 5, 7, 10), 10
SMALL_GAP, LARGE_GAP = 0.05, 0.10
LEAST_BEST = 0.25  # a model that misses the answer wherever it is shows no gap
_RESTS_ON = 0.5  # the share of a reply's own terms that its chunk must hold


@dataclass(frozen=True)
class PositionCurve:
    sheet: Marksheet
    places: Sequence[int]
    chunks: int

    @cached_property
    def scores(self) -> dict[int, Interval]:
        return {place: self.sheet.score(str(place)) for place in self.places}

    @property
    def best(self) -> int:
        return max(self.places, key=lambda place: self.scores[place].mean)

    @property
    def worst(self) -> int:
        return min(reversed(self.places), key=lambda place: self.scores[place].mean)

    @cached_property
    def gap(self) -> Interval:
        return self.sheet.difference(str(self.best), str(self.worst))

    @property
    def is_too_hard(self) -> bool:
        return self.scores[self.best].mean < LEAST_BEST

    @property
    def order_matters(self) -> bool | None:
        gap = round(self.gap.mean, 6)
        if gap > LARGE_GAP:
            return True
        return False if gap < SMALL_GAP and not self.is_too_hard else None

    @property
    def is_settled(self) -> bool:
        """Whether the interval bears that out, so that chance is an unlikely cause."""
        if self.order_matters is None:
            return False
        return self.gap.low > 0 if self.order_matters else self.gap.high <= LARGE_GAP


def position(lab: Lab) -> PositionCurve:
    found = questions(lab)
    sizes = Counter(min(CHUNKS, len(each.retrieval.chunks)) for each in found)
    count = max(sizes, key=lambda size: (sizes[size], size))
    places = sorted({1 + round((place - 1) * (count - 1) / (CHUNKS - 1)) for place in PLACES})
    sample = [each for each in found if _is_usable(lab, each, count)][: lab.sampling.size]
    references = reference_replies(lab, [call for call, _ in sample if not call.expected])
    orders: dict[int, dict[str, list[int]]] = {}
    for call, retrieval in sample:
        reply = references.get(call.number)
        holders = _holders(Question(call, retrieval), reply.said if reply else "")
        holders = holders or retrieval.ranking[: int(lab.is_dry)]
        if not holders:
            lab.leave_out(call, "their reply rests on no one chunk")
            continue
        others = [each for each in retrieval.ranking if each not in holders][: count - 1]
        if len(others) < count - 1:
            lab.leave_out(call, "several of their chunks hold the answer")
            continue
        orders[call.number] = {
            str(place): [*others[: place - 1], holders[0], *others[place - 1 :]] for place in places
        }
    if not orders:
        raise lab.nothing_to_send("no call has one chunk that holds its answer.")
    sample = [each for each in sample if each.call.number in orders]
    sheet = marked(lab, sample, lambda each: orders[each.call.number], references)
    return PositionCurve(sheet, places, count)


def _is_usable(lab: Lab, question: Question, count: int) -> bool:
    call, retrieval = question
    holders = len(_holders(question, ""))
    if len(retrieval.chunks) < count:
        lab.leave_out(call, f"they send under {count} chunks")
    elif call.expected and not holders:
        lab.leave_out(call, "none of their chunks holds the expected answer")
    elif len(retrieval.chunks) - holders < count - 1:
        lab.leave_out(call, "several of their chunks hold the answer")
    else:
        return True
    return False


def _holders(question: Question, reply: str) -> list[int]:
    """The chunks with the expected answer, or else those that the reply rests on. Best first."""
    call, retrieval = question
    texts = retrieval.bodies()
    if call.expected:
        return [each for each in retrieval.ranking if holds(texts[each], call.expected)]
    own = set(terms(uncited(reply))) - set(terms(question_text(call)))
    shared = [sum(term in text for term in own) for text in map(searchable, texts)]
    most = max(shared)
    is_grounded = most and most >= _RESTS_ON * len(own)
    return [each for each in retrieval.ranking if shared[each] == most] if is_grounded else []
