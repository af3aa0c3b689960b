"""How each call of a conversation divides its window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ctxaudit.catalog import Catalog
from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.planning.plans.scenario import Scenario
from ctxaudit.trace import Call, Kind, Zones


class BudgetLine(NamedTuple):
    """One call. What depends on the window is None where that is unknown."""

    turn: int  # the turns before it
    step: int  # the tool calls before it in its turn
    zones: Zones
    input: int
    overflows: bool | None = None
    left_to_answer: int | None = None  # the window less the input
    free: int | None = None  # less the reply's reservation and the margin, too
    retrieval_room: int | None = None  # what would be free with no chunks
    chunks_that_fit: int | None = None


@dataclass(frozen=True)
class Budget:
    window: int | None
    reserved: int
    margin: int
    chunks: int  # that a call asks for
    lines: Sequence[BudgetLine]

    @property
    def overflow(self) -> BudgetLine | None:
        return self._first(lambda line: bool(line.overflows))

    @property
    def starvation(self) -> BudgetLine | None:
        """The first call without room for all the chunks."""
        return self._first(lambda line: line.chunks_that_fit in range(self.chunks))

    @property
    def fullest(self) -> BudgetLine:
        return max(self.lines, key=lambda line: line.input)

    def _first(self, holds: Callable[[BudgetLine], bool]) -> BudgetLine | None:
        return next(filter(holds, self.lines), None)


def budget(outcome: Evaluation, scenario: Scenario) -> Budget:
    calls, catalog = outcome.own_calls, outcome.catalog
    first = calls[0]
    window, reserved = catalog.window(first), first.options.output_limit or 0
    margin = int((window or 0) * scenario.margin)
    sent = sum(block.kind is Kind.DOCUMENT for block in first.messages)
    # What was dropped to fit the window was still wanted.
    is_fitted = outcome.variant.has("fit-chunks", "retrieval-floor")
    chunks = scenario.retrieval.chunks if is_fitted else sent
    size = Fraction(first.zones.retrieved, sent) if sent else scenario.retrieval.chunk_tokens
    lines = []
    for index, call in enumerate(calls):
        line = BudgetLine(*divmod(index, scenario.agent.steps + 1), call.zones, call.input_tokens)
        if window:
            free = _room(call, window, catalog) - margin
            room = free + line.zones.retrieved
            fitting = max(0, room) // size if chunks else None
            line = BudgetLine(
                *line[:4], free + margin < 0, window - line.input, free, room, fitting
            )
        lines.append(line)
    return Budget(window, reserved, margin, chunks, lines)


def overflows(calls: Sequence[Call], catalog: Catalog) -> int | None:
    """How many calls have no room for their reply. None where no window is known."""
    windows = ((call, catalog.window(call)) for call in calls)
    over = [_room(call, window, catalog) < 0 for call, window in windows if window]
    return sum(over) if over else None


def _room(call: Call, window: int, catalog: Catalog) -> int:
    """Tokens that the input could grow by."""
    most = min(window - (call.options.output_limit or 0), catalog.of(call).max_input or window)
    return most - call.input_tokens
