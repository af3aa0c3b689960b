"""The calls at which a conversation lost some of its history."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.tools.results import holds_result, is_result
from ctxaudit.trace import Block, Call, Chain, Kind, unvisited

# A cut that leaves more than this share of the messages is a window sliding, not a compaction.
COMPACTED = 0.75
DISTINCT_LINE = 24  # characters; shorter lines recur by chance
SAME = 0.8  # of a result's lines, for it to be what was cut
_SUMMARY = re.compile(
    r"continued from a previous conversation|produced a summary of its|^\W*summary\W*$"
    r"|summary of (?:the |our )?(?:\w+ )?(?:conversation|chat|messages|discussion)"
    r"|(?:conversation|chat|history|context)[ _]summary|(?:conversation|summary) so far\W*[:>]",
    re.IGNORECASE | re.MULTILINE,
)


class Cut(NamedTuple):
    before: Call
    after: Call
    shared: Chain  # what both begin with

    @property
    def ratio(self) -> float:
        return self.before.messages.tokens / max(1, self.after.messages.tokens)

    @property
    def removed(self) -> list[Block]:
        kept = {link.block.digest for link in self.after.messages.since(self.shared.depth)}
        links = self.before.messages.since(self.shared.depth)
        return [link.block for link in links if link.block.digest not in kept]


Cuts = dict[int, Cut]  # by the number of the call that follows


def cut_at(call: Call, previous: Call | None) -> Cut | None:
    """Rewinding to an earlier message, or starting afresh, is no cut."""
    if previous is None:
        return None
    old, new = previous.messages, call.messages
    if new.items > old.items and new.tokens > COMPACTED * old.tokens:
        return None
    shared = new.shared_with(old)
    if old.items - shared.items < 2:
        return None
    earlier = [link.block for link in old.since(shared.depth)]
    earlier += previous.reply.blocks if previous.reply else ()
    answers = {block.meaning for block in earlier if block.role in ("assistant", "tool")}
    blocks = [link.block for link in new.since(shared.depth)]
    carries_on = any(block.meaning in answers for block in blocks) or any(map(is_summary, blocks))
    return Cut(previous, call, shared) if carries_on or call.after_unlogged else None


def is_summary(block: Block) -> bool:
    if block.kind is Kind.OTHER:
        return "compaction" in block.name
    return block.kind is Kind.TEXT and bool(_SUMMARY.search(block.text[:200]))


def cuts_in(calls: Sequence[Call], log: Log) -> Cuts:
    later = (call for call in calls if call.previous is not None)
    return {call.number: cut for call in later if (cut := cut_at(call, log.previous(call)))}


def compaction_ratio(call: Call, previous: Call | None) -> float | None:
    """The messages' size before a compaction over their size after it; None at other calls."""
    if previous is None or call.messages.tokens > COMPACTED * previous.messages.tokens:
        return None
    cut = cut_at(call, previous)
    return cut.ratio if cut else None


def refetched(calls: list[Call], cuts: Cuts, steps: int) -> Iterator[tuple[Call, Chain]]:
    """In one session, the results that bring back what was cut at most that many steps before."""
    removed = {step: cuts[c.number].removed for step, c in enumerate(calls) if c.number in cuts}
    fetched = list(_results_after_cuts(calls, removed, steps))
    wanted = {line for _, _, lines in fetched for line in lines}
    lost: dict[str, int] = {}  # lines, by the step at which they were cut
    waiting = deque(removed)
    for step, link, lines in fetched:
        while waiting and waiting[0] <= step:
            for block in removed[earlier := waiting.popleft()]:
                lost.update(dict.fromkeys(wanted.intersection(_lines(block)), earlier))
        back = sum(0 < step - lost.pop(line) <= steps for line in lost.keys() & lines)
        if lines and back >= SAME * len(lines):
            yield calls[step], link


def _results_after_cuts(
    calls: list[Call], removed: dict[int, list[Block]], steps: int
) -> Iterator[tuple[int, Chain, set[str]]]:
    """Each new result that comes soon after a cut, with its step and its distinct lines."""
    last = -1  # step that is soon enough
    visited: set[Chain] = set()
    known: set[int] = set()
    for step, call in enumerate(calls):
        if step in removed:
            last = step + steps
            # With no call ids, a result comes back as it was.
            known.difference_update(block.digest for block in removed[step])
        for link in unvisited(call.messages, visited):
            if link.block.digest not in known and is_result(link):
                known.add(link.block.digest)
                if step <= last:
                    yield step, link, {x for x in _lines(link.block) if len(x) >= DISTINCT_LINE}


def _lines(block: Block) -> Iterator[str]:
    text = block.text if holds_result(block) else ""
    return map(str.strip, (text.replace("\\n", "\n") if "\\" in text else text).splitlines())
