"""What a grader is given, and what it gives."""

from dataclasses import dataclass
from typing import NamedTuple

from ctxaudit.analysis.retrieval.question import question_of
from ctxaudit.apis import Json
from ctxaudit.experiments.sending.answer import Answer
from ctxaudit.trace import Call

NONSENSE = Answer("Purple kettles dream sideways.")


@dataclass(frozen=True)
class Control:
    """A call as it was, and the endpoint's replies to it."""

    call: Call
    request: Json
    reply: Answer
    second: Answer | None = None  # of another run, which shows the model's own noise

    @property
    def question(self) -> str:
        return question_text(self.call)


class Scores(NamedTuple):
    """From 0 to 1."""

    unchanged: float
    changed: float

    @property
    def difference(self) -> float:
        return self.changed - self.unchanged


class Ungraded(Exception):
    """The grader failed on this pair. The text says why."""


class Grader:
    name = ""
    measures = ""  # what a score is, in the report's words
    caveat: str | None = None
    needs = ""  # what a call must have for `suits`
    asks_model = False
    is_relative = False  # its scores are shares of the model's agreement with itself

    def suits(self, call: Call) -> bool:
        return True

    def needs_second_run(self, call: Call) -> bool:
        return False

    def grade(self, control: Control, reply: Answer) -> Scores | None:
        """None where there is nothing of its kind to grade."""
        raise NotImplementedError

    def grade_decoy(self, control: Control, stray: Answer) -> Scores | None:
        """Grades a reply that is sure to be wrong, to learn whether a loss would be noticed.

        `stray` is the reply to another call.
        """
        return self.grade(control, NONSENSE)


def question_text(call: Call) -> str:
    question = question_of(call)
    return question.text if question else ""
