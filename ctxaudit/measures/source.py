"""What only the files show."""

from functools import cached_property

from ctxaudit import tokens
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call
from ctxaudit.trace.rendering import Habit, Sign

CHARACTERS_A_TOKEN = 4  # of prose, to size a repeated line


class DivisionFacts(HitFacts):
    divisor: float
    counter: str  # what would count the model's tokens


class CapFacts(HitFacts):
    cap: int  # tokens of input that the code allows
    window: int
    room: int  # what that leaves for the reply


class SourceMeasures(MeasureGroup):
    """Templates, code and instruction files under `review`. In a log, none of these has hits."""

    def _signs(self, habit: Habit) -> list[tuple[Call, Sign]]:
        call = self._calls[0]
        return (
            [(call, s) for s in call.rendering.signs if s.habit is habit] if call.rendering else []
        )

    def _shown_by(self, habit: Habit) -> Hits:
        return self._hits(Hit(call, 0, _places(call, sign)) for call, sign in self._signs(habit))

    @cached_property
    def rendered(self) -> bool:
        """Whether the calls were rendered from files, and never sent."""
        return self._calls[0].rendering is not None

    def length_estimates(self, harmless: bool = False) -> Hits[DivisionFacts]:
        """Lines that take a text's length over 3 to 4.5 for its tokens. With `harmless`, those
        that do it only when no tokenizer is at hand, or only to print the figure.
        """
        hits = []
        for call, sign in self._signs(Habit.LENGTH_ESTIMATE):
            counter = tokens.choice.exact_counter(self._model(call).tokenizer, call.model)
            facts = DivisionFacts(sign.size, counter)
            hits += [Hit(call, 0, _places(call, sign), facts)] * (sign.harmless == harmless)
        return self._hits(hits)

    @cached_property
    def growing_history(self) -> Hits:
        """Lists that take in each of the user's turns, are sent whole, and are never cut."""
        return self._shown_by(Habit.GROWING_HISTORY)

    @cached_property
    def whole_tool_list(self) -> Hits:
        """Calls that send every tool that a server lists, however many that is."""
        return self._shown_by(Habit.WHOLE_TOOL_LIST)

    @cached_property
    def unformatted(self) -> Hits:
        """Strings that are sent with a variable of their function in braces, and not its value."""
        return self._shown_by(Habit.UNFORMATTED)

    def full_window(self, reply_tokens: float) -> Hits[CapFacts]:
        """Lines that let the input grow so near the model's window that less is left than the
        call's output limit or, where it sets none, than `reply_tokens`.
        """
        hits = []
        for call, sign in self._signs(Habit.INPUT_CAP):
            window, cap = self._log.catalog.window(call), round(sign.size)
            # A window of 8,192 is often written as 8,000, and one of 128,000 as 131,072.
            if (
                window
                and window - (call.options.output_limit or reply_tokens) < cap <= 1.05 * window
            ):
                facts = CapFacts(cap, window, max(0, window - cap))
                hits.append(Hit(call, cap, (*_places(call, sign), Place(call)), facts))
        return self._hits(hits)

    @cached_property
    def said_twice(self) -> Hits:
        """Lines that an agent's instruction files hold more than once. Tokens are estimated."""
        signs = self._signs(Habit.SAID_TWICE)
        return self._hits(
            Hit(c, round(s.size / CHARACTERS_A_TOKEN), _places(c, s)) for c, s in signs
        )


def _places(call: Call, sign: Sign) -> tuple[Place, ...]:
    return tuple(
        Place(call._replace(file=file, line=n), note=note) for file, n, note in sign.origins
    )
