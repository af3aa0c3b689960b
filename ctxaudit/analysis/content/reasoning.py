"""Reasoning that is sent back to the model as ordinary text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from ctxaudit.analysis.history.examples import Examples
from ctxaudit.trace import Block, Call, Chain, Kind, Span

MIN_LENGTH = 200  # characters
LATEST = 20  # replies to one and the same message that are looked for
_NAMES = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad)"
_TAGGED = re.compile(
    rf"<({_NAMES})\b[^>]*>.*?</\1>|<details type=.reasoning.*?</details>"
    r"|\[THINK\].*?\[/THINK\]|\u25c1think\u25b7.*?\u25c1/think\u25b7"
    r"|<\|channel\|>analysis<\|message\|>.*?<\|end\|>|<\|begin_of_thought\|>.*?<\|end_of_thought\|>"
    r"|\A(?:(?!<think>).)*?</think>",  # some chat templates write the opening tag themselves
    re.DOTALL | re.IGNORECASE,
)


class Reasoning:
    """Knows it by its tags, or because a logged reply gave the same text as its thinking."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._examples = cache(lambda: Examples(calls).links)
        self._thoughts: dict[int, list[Block]] = defaultdict(list)  # by the block that was answered
        for call in calls:
            for block in call.reply.blocks if call.reply and call.messages else ():
                if block.kind is Kind.THINKING and block.length >= MIN_LENGTH:
                    self._thoughts[call.messages.block.digest].append(block)

    def within(self, link: Chain) -> list[Span]:
        block = link.block
        is_said = block.role == "assistant" and block.kind is Kind.TEXT
        if not is_said or block.length < MIN_LENGTH:
            return []
        text = block.text
        has_tag = "</" in text or "<|" in text or "/THINK]" in text or "\u25b7" in text
        tagged = (Span(*found.span()) for found in _TAGGED.finditer(text)) if has_tag else ()
        spans = [span for span in tagged if span.end - span.start >= MIN_LENGTH]
        # A tag in a code block is being discussed.
        spans = [span for span in spans if text.count("```", 0, span.start) % 2 == 0]
        spans = spans or (self._as_replied(link, text) if self._thoughts else [])
        return [] if spans and link.digest in self._examples() else spans

    def _as_replied(self, link: Chain, text: str) -> list[Span]:
        asked = next((k.block for k in link.back() if k.block.role != "assistant"), None)
        for block in self._thoughts.get(asked.digest, [])[-LATEST:] if asked else ():
            if (start := text.find(thought := block.text.strip())) >= 0:
                return [Span(start, start + len(thought))]
        return []
