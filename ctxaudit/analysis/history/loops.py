"""An agent that takes the same steps and gets the same results, over and over."""

import re
from functools import cached_property

from ctxaudit.analysis.history.steps import Steps
from ctxaudit.trace import Chain, Kind, digest

LONGEST_CYCLE = 8  # steps
# An agent with no tool API writes its command after its thoughts, which are new each time.
_COMMAND = re.compile(r"```.*|<(?:function|tool_call|execute)\b.*|^Action:.*", re.DOTALL | re.M)
# What differs between two runs of a command, though nothing has moved on.
_INCIDENTAL = re.compile(
    r"\d\d:\d\d:\d\d(?:[.,]\d+)?|\d+\.\d+ ?(?:s|ms|seconds)\b|\d+ ?ms\b"
    r"|(?:duration|latency|took)\w*\W+[\d.]+|(?:request|trace|chunk|call)[ _-]?id\W+[\w-]+",
    re.IGNORECASE,
)
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_CALL_ID = re.compile(
    r'"(?:(?:request|trace|call|correlation)[_-]?id|idempotency[_-]?key|nonce|uuid)":"?([\w-]{6,})',
    re.IGNORECASE,
)
_LEEWAY = 24  # characters by which two like steps may differ in length


class Attempt:
    """One step of a history, with what came back. It is futile if a recent one was the same."""

    def __init__(self, start: Chain, end: Chain, earlier: "Attempt | None") -> None:
        self.start, self.end, self.earlier = start, end, earlier
        links = end.since(start.depth)
        self.calls = [link for link in links if link.block.kind is Kind.TOOL_CALL]
        # Only steps of one outline have their texts read and compared.
        self._outline: object = [link.block.name for link in self.calls]
        self._length = sum([link.block.length for link in self.calls])
        if not self.calls:
            is_text_agent = end.is_result or not end.tally.results
            self._outline = end.block.length if is_text_agent else None
        twin, self.cycle = self._twin()
        self.times: int = twin.times + 1 if twin else 1
        self.futile: int = earlier.futile + 1 if twin and earlier else 0  # steps in a row
        self.wasted: int = earlier.wasted + end.tokens - start.tokens if twin and earlier else 0
        worst = earlier.worst if earlier else None
        is_worst = self.times > 2 and not (worst and worst.futile > self.futile)
        self.worst: Attempt | None = self if is_worst else worst  # so far in this history

    def _twin(self) -> tuple["Attempt | None", int]:
        other = self.earlier
        for distance in range(1, LONGEST_CYCLE + 1):
            if other is None or self._outline is None:
                break
            if -_LEEWAY <= self._length - other._length <= _LEEWAY and self._repeats(other):
                return other, distance
            other = other.earlier
        return None, 0

    def _repeats(self, other: "Attempt") -> bool:
        """From the quickest test to the slowest."""
        if self._outline != other._outline:
            return False
        mine, theirs = self.end.block.length, other.end.block.length
        if abs(mine - theirs) > _LEEWAY + mine // 10 or self._action != other._action:
            return False
        return self._outcome == other._outcome and self._given_ids == other._given_ids

    @cached_property
    def _action(self) -> int:
        if self.calls:
            return digest(*(_CALL_ID.sub("", text) for text in self._arguments))
        said = (link.block for link in self.end.since(self.start.depth))
        text = "".join(b.text for b in said if b.role == "assistant" and b.kind is Kind.TEXT)
        command = _COMMAND.search(text)
        return digest(command[0] if command else text)

    @cached_property
    def _arguments(self) -> list[str]:
        return ["".join(_ESCAPED_SPACE.sub("", link.block.text).split()) for link in self.calls]

    @cached_property
    def _given_ids(self) -> list[str]:
        """An id that the agent was told names a thing. One that it made up names only the call."""
        ids = (found for text in self._arguments for found in _CALL_ID.findall(text))
        told = (link.block for link in self.start.back() if link.block.role != "assistant")
        texts = [block.text for block in told] if (named := list(ids)) else []
        return [each for each in named if any(each in text for text in texts)]

    @cached_property
    def _outcome(self) -> int:
        blocks = (k.block for k in self.end.since(self.start.depth) if k.block.role != "assistant")
        return digest(*(str(block.media or _INCIDENTAL.sub("", block.text)) for block in blocks))

    def is_looping(self, steps: int) -> bool:
        """Whether it ends that many futile steps in a row, and is taken for a third time."""
        return self.futile >= steps and self.times > 2


def could_loop(messages: Chain) -> bool:
    """A quick test, which spares a chat the rest: there, the user's words would have to recur."""
    if messages.tally.results or messages.tally.retrieved:
        return True
    earlier = messages.turn
    for _ in range(min(LONGEST_CYCLE, earlier.turns)):
        if earlier.asked.block.opening == messages.block.opening:
            return True
        earlier = earlier.turn
    return False


class Attempts:
    """The steps of histories, each examined once."""

    def __init__(self) -> None:
        self._steps = Steps()
        self._known: dict[Chain, Attempt] = {}

    def latest(self, messages: Chain) -> Attempt | None:
        pending = []
        while messages not in self._known and (step := self._steps.latest(messages)).number:
            pending.append((step.start, messages))
            messages = step.start
        attempt = self._known.get(messages)
        for start, end in reversed(pending):
            attempt = self._known[end] = Attempt(start, end, attempt)
        return attempt
