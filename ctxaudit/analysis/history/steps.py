"""The steps of a conversation: each is one reply of the model."""

from collections.abc import Iterator
from itertools import islice

from ctxaudit.trace import EMPTY, Chain, folding
from ctxaudit.trace.frozen import Frozen


class ModelStep(Frozen, frozen=True):
    """One reply of the model in a conversation's history."""

    number: int = 0  # from 1
    in_turn: int = 0  # its number since the user last spoke
    start: Chain = EMPTY  # what precedes it


class Steps:
    """Counts the replies in a history, visiting a shared link once."""

    def __init__(self) -> None:
        self.latest = folding(_next_step, ModelStep())

    def back(self, messages: Chain) -> Iterator[ModelStep]:
        step = self.latest(messages)
        while step.number:
            yield step
            step = self.latest(step.start)

    def before(self, messages: Chain, kept: int) -> Chain:
        """What precedes the latest `kept` steps."""
        steps = list(islice(self.back(messages), kept))
        return steps[-1].start if steps else messages


def _next_step(step: ModelStep, link: Chain) -> ModelStep:
    parent, block = link.parent, link.block
    if block.role != "assistant" or not block.opens:
        return step
    if parent.depth and parent.block.role == "assistant":
        return step
    same_turn = step.start.turns == link.turns
    return ModelStep(step.number + 1, step.in_turn + 1 if same_turn else 1, parent)
