"""What a template left in a prompt in place of a value."""

from functools import cached_property

from ctxaudit.analysis.content.placeholders import Leftover
from ctxaudit.analysis.content.unfilled import Unfilled, UnfilledSlots
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.catalog import profile_of
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.readers.producers import text


class UnfilledFacts(HitFacts):
    part: str  # `system prompt` or `user's message`
    is_syntax: bool  # the slot itself was sent, and not a word such as `None`
    is_filled_elsewhere: bool  # other calls of the prompt have a value there
    is_input: bool  # it is named as the context, the question, the user or the time is


class SlotMeasures(MeasureGroup):
    """The places of a prompt that its application fills in."""

    @cached_property
    def unfilled(self) -> Hits[UnfilledFacts]:
        """Calls whose system prompt or latest turn has a slot that is unfilled, or is filled with
        a program's word for nothing. A template that was never sent has none, and a coding
        agent's prompts are not read.
        """
        calls = self._with_prompts
        if calls[0].rendering or calls[0].producer == text.NAME or profile_of(calls[0]).agent:
            return Hits()
        slots, hits = UnfilledSlots(calls), []
        for call in calls:
            if found := slots.of(call):
                worst = max(found, key=_weight)
                is_system = worst.link.block.role == "system"
                section = "system" if worst.link in call.system.back() else "messages"
                facts = UnfilledFacts(
                    "system prompt" if is_system else "user's message",
                    worst.leftover in (Leftover.SLOT, Leftover.MAYBE_SLOT),
                    worst.is_filled_elsewhere,
                    worst.is_input,
                )
                place = Place(call, section, worst.link, worst.span, "no value was put here")
                hits.append(Hit(call, places=(place,), facts=facts))
        hits.sort(key=lambda hit: not (hit.facts and hit.facts.is_input))
        return self._hits(hits, len(calls))


def _weight(slot: Unfilled) -> tuple[bool, bool]:
    return slot.is_input, slot.is_filled_elsewhere
