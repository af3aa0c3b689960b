"""The calls at which a conversation lost some of its history."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.trace import Block, Call, Chain, Kind

# A cut that leaves more than this share of the messages is a window sliding, not a compaction.
COMPACTED = 0.75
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
    return Cut(previous, call, shared) if carries_on else None


def is_summary(block: Block) -> bool:
    if block.kind is Kind.OTHER:
        return "compaction" in block.name
    return block.kind is Kind.TEXT and bool(_SUMMARY.search(block.text[:200]))


def cuts_in(calls: list[Call], log: Log) -> Iterator[Cut]:
    return (cut for call in calls if (cut := cut_at(call, log.previous(call))))


def compaction_ratio(call: Call, previous: Call | None) -> float | None:
    """The messages' size before a compaction over their size after it; None at other calls."""
    if previous is None or call.messages.tokens > COMPACTED * previous.messages.tokens:
        return None
    cut = cut_at(call, previous)
    return cut.ratio if cut else None
