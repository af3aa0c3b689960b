"""A copy of some text, and the ways by which the two can reach a prompt."""

import json
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ctxaudit.analysis.tools.definitions import is_loaded
from ctxaudit.analysis.tools.results import tool_of
from ctxaudit.trace import Chain, Span

MIN_TOKENS = 150  # a shorter text is a status or a deliberate reminder
_DESCRIPTION = 100  # characters; a shorter one may be there to say when to use the tool


class Repetition(NamedTuple):
    link: Chain
    original: Chain
    spans: tuple[Span, ...]
    # Or "route" where it came another way too, "data" for JSON beside the same as text, "tools"
    # for their descriptions in the system prompt, "history" for an answer that is there twice.
    form: str = "exact"

    @property
    def tokens(self) -> int:
        return self.link.block.tokens_in(*self.spans)


def route_of(link: Chain) -> tuple[str, ...]:
    block = link.block
    return ("tool", tool_of(link)) if link.is_result else (block.role, block.kind)


def described_again(tools: Chain, system: Chain) -> list[Repetition]:
    """Some frameworks write each tool's description into the system prompt as well."""
    copies = []
    for link in system.since(0):
        text = link.block.text if link.block.tokens >= MIN_TOKENS else ""
        found = {
            Span(start, start + len(said)): tool
            for tool, said in (_descriptions(tools) if text else ())
            if (start := text.find(said)) >= 0
        }
        spans = sorted(found)
        if spans and all(a.end <= b.start for a, b in pairwise(spans)):
            copies.append(Repetition(link, found[spans[0]], tuple(spans), "tools"))
    return copies


@lru_cache(64)
def _descriptions(tools: Chain) -> list[tuple[Chain, str]]:
    loaded = (link for link in tools.since(0) if is_loaded(link.block))
    said = ((link, json.loads(link.block.text)["description"].strip()) for link in loaded)
    return [(link, text) for link, text in said if len(text) >= _DESCRIPTION]
