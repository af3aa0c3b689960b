"""What the probes of position and order share: a call's chunks, sent in several orders."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ctxaudit.analysis.retrieval.retrieval import Retrieval
from ctxaudit.analysis.retrieval.retrievals import Retrievals
from ctxaudit.changes.retrieval.chunk_editor import ChunkEditor, Placed, placed
from ctxaudit.experiments.grading.choice import automatic
from ctxaudit.experiments.grading.interface import question_text
from ctxaudit.experiments.grading.matching import agrees, is_right
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.sending.answer import Answer
from ctxaudit.experiments.statistics import Interval, Observation, Summary
from ctxaudit.trace import Call

FEWEST_CHUNKS = 3


class Question(NamedTuple):
    """A call, and the chunks that were retrieved for it."""

    call: Call
    retrieval: Retrieval


class Marks(NamedTuple):
    """One call's score in each order."""

    call: Call
    scores: Mapping[str, float]


@dataclass(frozen=True)
class Marksheet:
    marks: Sequence[Marks]

    def calls(self, order: str) -> int:
        return sum(order in scores for _, scores in self.marks)

    def score(self, order: str) -> Interval:
        marks = (Observation(c.session, s[order]) for c, s in self.marks if order in s)
        return Summary.of(marks).score

    def difference(self, order: str, base: str) -> Interval:
        """On the calls that were sent in both."""
        marks = ((call, s) for call, s in self.marks if order in s and base in s)
        return Summary.of(Observation(c.session, s[order] - s[base]) for c, s in marks).difference

    @property
    def measures(self) -> str:
        return automatic([call for call, _ in self.marks]).measures


def questions(lab: Lab, fewest: int = FEWEST_CHUNKS) -> list[Question]:
    """Each call with its largest retrieval."""
    of_prompt, found = cache(lambda prompt: Retrievals(lab.log.prompts[prompt])), []
    for call in lab.calls:
        retrievals = of_prompt(call.prompt).of(call)
        largest = max(retrievals, key=lambda each: len(each.chunks), default=None)
        if largest and len(largest.chunks) >= fewest:
            found.append(Question(call, largest))
        else:
            lab.leave_out(
                call, f"they send under {fewest} chunks" if largest else "they send no chunks"
            )
    if not found:
        raise lab.nothing_to_send("this probe needs calls with retrieved chunks.")
    return found


def reference_replies(lab: Lab, calls: Sequence[Call]) -> dict[int, Answer]:
    """By number, the endpoint's reply to each call as it was logged."""
    bodies, grader = lab.bodies(calls), automatic(())
    controls = lab.sender.each(lambda c: lab.control(c, bodies[c.number].before, grader), calls)
    return {control.call.number: control.reply for control in controls if control}


def marked(
    lab: Lab,
    sample: Sequence[Question],
    orders_of: Callable[[Question], Mapping[str, Sequence[int]]],
    references: Mapping[int, Answer],
) -> Marksheet:
    """Sends each call in each of its orders. A call counts only if all of them are answered."""
    changed: dict[str, list[Call]] = {}
    for question in sample:
        for name, order in orders_of(question).items():
            changed.setdefault(name, []).append(_in_order(lab, question, order))
    bodies = {name: lab.bodies(calls) for name, calls in changed.items()}

    def marks(question: Question) -> Marks:
        call, scores = question.call, {}
        for name, found in bodies.items():
            if request := found.get(call.number):
                # Another run, or the order that was logged would be given the reference itself.
                reply = lab.send(request.changed, request.after, run=int(not call.expected))
                if not reply.is_answered:
                    lab.leave_out(call, f"a request got no reply ({reply.error})")
                    return Marks(call, {})
                scores[name] = _score(call, reply, references)
        return Marks(call, scores)

    if not (done := [each for each in lab.sender.each(marks, sample) if each.scores]):
        raise lab.nothing_came_back()
    return Marksheet(done)


def _score(call: Call, reply: Answer, references: Mapping[int, Answer]) -> float:
    if call.expected:
        return is_right(reply, call.expected)
    return agrees(references[call.number], reply, question_text(call))


def _in_order(lab: Lab, question: Question, order: Sequence[int]) -> Call:
    call, retrieval = question
    chunks = placed(retrieval, order)
    labels = [sent.chunk.label or "" for sent in retrieval.chunks]
    if all(map(str.isdecimal, labels)) and labels == sorted(labels, key=int):
        # An application numbers its chunks as it sends them. Old numbers would betray the rank.
        chunks = [_relabelled(chunk, label) for chunk, label in zip(chunks, labels, strict=False)]
    editor = ChunkEditor(lab.editor)
    editor.plan(call, retrieval, chunks)
    return editor.edit(call)


def _relabelled(chunk: Placed, label: str) -> Placed:
    old = rf"(?<![\d.]){chunk.sent.chunk.label}(?!\.?\d)"
    header = re.sub(old, label, chunk.piece.header, count=1)
    return chunk._replace(piece=chunk.piece._replace(header=header))
