"""From graded pairs to a verdict. `safe` has to survive every way in which it could be false."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from ctxaudit.experiments.sending.answer import Answer, Fate
from ctxaudit.experiments.statistics import Interval, Observation, Summary, Verdict
from ctxaudit.experiments.trials import ArmRun, ReplyPair
from ctxaudit.trace import grouped

WORST_PAIRS = 3
TURNS = (1, 5), (6, 10), (11, 20), (21, 50)  # the lengths of conversation that are told apart


class Billed(NamedTuple):
    """For a call, by the endpoint's own figures. Latency is the median, and the rest are means."""

    input: float | None
    output: float | None
    cost: float | None  # picodollars
    seconds: float | None

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> "Billed":
        usages = [answer.usage for answer in answers if answer.usage]
        costs = [answer.cost for answer in answers if answer.usage and answer.cost is not None]
        return cls(
            fmean(usage.input for usage in usages) if usages else None,
            fmean(usage.output or 0 for usage in usages) if usages else None,
            fmean(costs) if costs else None,
            median(answer.seconds for answer in answers) if answers else None,
        )


@dataclass(frozen=True)
class Conclusion:
    """About an arm's pairs, or about those of one prompt or one length of conversation."""

    trial: ArmRun
    pairs: Sequence[ReplyPair]
    margin: float
    name: str = ""  # of the part

    @cached_property
    def graded(self) -> list[tuple[ReplyPair, float, float]]:
        return [(pair, *pair.scores) for pair in self.pairs if pair.scores]

    @cached_property
    def summary(self) -> Summary:
        return Summary.of(Observation(p.call.session, new - old) for p, old, new in self.graded)

    @property
    def difference(self) -> Interval:
        return self.summary.difference

    @property
    def scores(self) -> tuple[float, float] | None:
        """Unchanged, and changed."""
        graded = self.graded
        return (fmean(g[1] for g in graded), fmean(g[2] for g in graded)) if graded else None

    @property
    def bar(self) -> float:
        """The margin, narrowed for noise: a model that agrees with itself half of the time shows
        only half of any loss.
        """
        scores = self.scores
        return self.margin * (scores[0] if scores and self.trial.grader.is_relative else 1)

    @cached_property
    def verdict(self) -> Verdict:
        measured = self.summary.verdict(self.bar)
        return "inconclusive" if measured == "safe" and self.doubts else measured

    @property
    def calls_needed(self) -> int | None:
        """None where there is a verdict, or where more calls would not give one."""
        is_open = self.summary.verdict(self.bar) == "inconclusive" and not self.doubts
        return self.summary.calls_to_settle(self.bar) if is_open else None

    @cached_property
    def doubts(self) -> list[str]:
        """Reasons to withhold `safe`, whatever the interval."""
        return list(self._doubts())

    @property
    def rejections(self) -> list[Answer]:
        return [pair.reply for pair in self.pairs if pair.reply.fate is Fate.REJECTED]

    @property
    def problems(self) -> Counter[str]:
        return Counter(pair.problem for pair in self.pairs if pair.problem)

    @cached_property
    def billed(self) -> tuple[Billed, Billed]:
        pairs = [pair for pair in self.pairs if pair.reply.is_answered]
        return Billed.of([p.control.reply for p in pairs]), Billed.of([p.reply for p in pairs])

    @property
    def worst(self) -> list[ReplyPair]:
        losses = sorted((g for g in self.graded if g[2] < g[1]), key=lambda g: g[2] - g[1])
        return [pair for pair, _, _ in losses[:WORST_PAIRS]]

    @cached_property
    def by_prompt(self) -> list["Conclusion"]:
        return self.parts(lambda pair: pair.call.prompt)

    @cached_property
    def by_length(self) -> list["Conclusion"]:
        parts = self.parts(lambda pair: _length(pair.call.messages.turns))
        return sorted(parts, key=lambda part: part.pairs[0].call.messages.turns)

    def parts(self, name_of: Callable[[ReplyPair], str]) -> list["Conclusion"]:
        parts = grouped(self.pairs, name_of).items()
        return [Conclusion(self.trial, pairs, self.margin, name) for name, pairs in parts]

    def _doubts(self) -> Iterator[str]:
        trial = self.trial
        if not self.pairs:
            yield "No call that it changes was sent." if trial.touched else "It changes no request."
            return
        if rejections := self.rejections:
            count = f"{len(rejections):,} of {len(self.pairs):,}"
            yield f"The endpoint rejected {count} changed requests ({rejections[0].error})."
        # The most that a safe verdict would leave open, as a share of the calls.
        unseen = min(self.margin, max(0, -self.difference.low))
        missing = self.problems.total()
        if missing and (not self.graded or missing / len(self.pairs) > self._slack):
            yield (
                f"{missing:,} of {len(self.pairs):,} pairs have no grade, which is enough to hide"
                f" a loss: {self.problems.most_common(1)[0][0]}."
            )
        elif not self.graded:
            yield "No reply holds anything of the kind that this grader reads."
        elif self._sensitivity <= 2 * unseen:
            yield (
                "The grader could not show a loss here: replies that are sure to be wrong lose"
                f" {100 * max(0, self._sensitivity):.0f} points. The unchanged replies fail"
                " it too, or are all alike, or it passes anything."
            )
        if trial.removed:
            yield f"It does away with {trial.removed:,} calls, and what that costs is not measured."
        for part in () if self.name else (*self.by_prompt, *self.by_length):
            if len(part.pairs) < len(self.pairs) and part.summary.difference.high < 0:
                loss = f"{100 * -part.difference.mean:.0f} points"
                yield f"The calls of {part.name} lose {loss}, which the others hide."

    @property
    def _slack(self) -> float:
        """The share of pairs that could be losses without moving a verdict."""
        spare = self.difference.low + self.bar
        return spare if spare >= 0 else self.bar

    @property
    def _sensitivity(self) -> float:
        """A part whose unchanged replies all fail cannot lose, however the other parts do."""
        return min(self.trial.sensitivity, self.scores[0] if self.scores else 0)


def conclude(trial: ArmRun, margin: float) -> Conclusion:
    return Conclusion(trial, trial.pairs, margin)


def _length(turns: int) -> str:
    for first, last in TURNS:
        if turns <= last:
            return f"{first} to {last} turns"
    return f"over {TURNS[-1][1]} turns"
