"""Tells the fixed text of a prompt from what is filled in on each call."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property

from ctxaudit.analysis.templates.shapes import Shape
from ctxaudit.analysis.templates.versions import Versions, pieces_of
from ctxaudit.trace import Call, Chain

# A user's turn shorter than this holds no template worth caching.
TURN_TOKENS = 256
# Nor does a lone one longer than this: it is a document.
PASTED_TOKENS = 200_000

_CLOCK = re.compile(r"\d:\d\d(?P<seconds>:\d\d)?")


class Template:
    """Of one prompt's calls.

    One call shows no versions, so there a clock or a request id is taken to be filled in.
    """

    def __init__(self, calls: Sequence[Call], wide: "Template | None" = None) -> None:
        self._calls, self._wide = calls, wide
        self._shapes: dict[tuple[bool, Chain], Shape] = {}
        self._orders: dict[int, Chain] = {}

    @cached_property
    def narrow(self) -> "Template":
        """Takes for fixed, too, the text of a call's variant: its tenant's, or its document."""
        has_variants = self._system.variants or self._turn.variants
        return Template(self._calls, self) if has_variants and not self._wide else self

    def variant(self, call: Call) -> Hashable:
        """The same for the calls of one variant, and None for a call that is in none."""
        if self.narrow is self:
            return None
        system = self._system.variants.get(call.system.digest)
        turn = self._turn.variants.get(call.messages.asked.digest)
        return (system, turn) if system or turn else None

    def between(self, call: Call, other: Call) -> "Template":
        """The one whose fixed text both calls have."""
        variant = self.variant(call)
        return self.narrow if variant and variant == self.variant(other) else self

    def system(self, call: Call) -> Shape:
        key = True, call.system
        if key not in self._shapes:
            versions = self._among(self._system, call.system)
            self._shapes[key] = versions.shape(call.system.since(0))
        return self._shapes[key]

    def turn(self, call: Call) -> Shape:
        """Of the user's turn that opens a conversation."""
        key = False, call.messages.asked
        if key not in self._shapes:
            if not _opens_at_length(call):
                return Shape()
            versions = self._among(self._turn, call.messages.asked)
            if not versions.has_fixed_text:
                return Shape()
            self._shapes[key] = versions.shape(call.messages.user_turn())
        return self._shapes[key]

    def in_usual_order(self, system: Chain) -> Chain:
        """The first system prompt asked about that has the same sentences, in whatever order."""
        key = hash(tuple(sorted(piece.strip() for block in system for piece in pieces_of(block))))
        return self._orders.setdefault(key, system)

    @cached_property
    def is_snapshot(self) -> bool:
        """One call, or calls with one system prompt made too quickly for its clock to tick."""
        calls = self._calls
        if len(calls) < 2 or calls[0].time is None or calls[-1].time is None:
            return len(calls) == 1
        seconds = calls[-1].time - calls[0].time
        if seconds >= 60 or any(call.system.digest != calls[0].system.digest for call in calls):
            return False
        clock = _CLOCK.search("\n".join(block.text for block in calls[0].system))
        return clock is not None and (seconds < 1 or not clock["seconds"])

    def _among(self, versions: Versions, text: Chain) -> Versions:
        return versions.variants.get(text.digest, versions) if self._wide else versions

    @cached_property
    def _system(self) -> Versions:
        if self._wide:
            return self._wide._system
        chains = {call.system.digest: call.system for call in self._calls}
        versions = {key: chain.since(0) for key, chain in chains.items()}
        return Versions(versions, self.is_snapshot, [call.system.digest for call in self._calls])

    @cached_property
    def _turn(self) -> Versions:
        if self._wide:
            return self._wide._turn
        openers = filter(_opens_at_length, self._calls)
        turns = {call.messages.asked.digest: call.messages.user_turn() for call in openers}
        alone = len(self._calls) == 1
        # Under a system prompt, one call's message is as likely to be pasted text as a template.
        first = self._calls[0]
        could_be = first.system.tokens < TURN_TOKENS and first.messages.tokens < PASTED_TOKENS
        is_template = could_be if alone else len(turns) > 1
        return Versions(turns if is_template else {}, alone)


def _opens_at_length(call: Call) -> bool:
    messages = call.messages
    is_long = messages.asked.tokens - messages.turn.tokens >= TURN_TOKENS
    return is_long and (call.previous is None or not messages.answered)
