"""The plain facts: how many calls, of what size, to which model, at what cost."""

from collections import Counter
from functools import cached_property
from typing import Any

from ctxaudit.analysis.log import NotShown, needed
from ctxaudit.analysis.terms import terms_of
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.replay import dollars
from ctxaudit.trace import Call


class CallMeasures(MeasureGroup):
    """The calls themselves."""

    @cached_property
    def _usual(self) -> Call:
        kinds = Counter((call.model, call.api) for call in self._calls)
        usual = kinds.most_common(1)[0][0]
        return next(call for call in self._calls if (call.model, call.api) == usual)

    @cached_property
    def count(self) -> int:
        """How many calls."""
        return len(self._calls)

    @cached_property
    def sessions(self) -> int:
        """How many conversations."""
        return len({call.session for call in self._calls})

    @cached_property
    def alone(self) -> bool:
        """Whether the log holds no other call of this prompt."""
        return len(self._log.prompts[self._calls[0].prompt]) == 1

    @cached_property
    def prompt(self) -> str:
        """The prompt's id."""
        return self._calls[0].prompt

    @cached_property
    def model(self) -> str:
        """The model that most of them use."""
        return self._usual.model

    @cached_property
    def producer(self) -> str:
        """The format of their log, such as `claude-code`, `codex` or `records`."""
        return self._usual.producer

    @cached_property
    def api(self) -> dict[str, Any]:
        """Their API and its own words: `name`, `title`, `tools`, `system`, `messages`, `limit`,
        `instructions` (where the system prompt goes, in words), `marker`, `long_lifetime` and
        `defer`. The last three are none where it has no such thing.
        """
        return terms_of(self._usual, self._log.catalog)

    @cached_property
    def input_tokens(self) -> int:
        """The largest call's input."""
        return max(call.input_tokens for call in self._calls)

    @cached_property
    def output_tokens(self) -> int:
        """The longest reply."""
        answered = [call for call in self._calls if call.output_tokens is not None]
        return max(call.reply_tokens for call in needed(answered, "replies"))

    @cached_property
    def cost_usd(self) -> float:
        """What they cost together."""
        cost = dollars(self._log.replay.bill_of(self._calls).cost)
        if cost is None:
            raise NotShown("a priced model")
        return cost
