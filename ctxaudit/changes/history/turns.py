"""Where a conversation can be cut, and dropping what lies before the cut."""

from functools import cache

from ctxaudit.changes.editor import Editor
from ctxaudit.trace import EMPTY, Call, Chain, folding


def before_turns(messages: Chain, kept: int) -> Chain:
    """What precedes the current turn and the `kept` before it."""
    cut = messages.turn
    for _ in range(min(kept, cut.turns)):
        cut = cut.turn
    return cut


def ends_turn(cut: Chain, messages: Chain) -> bool:
    """Whether the user speaks next after this prefix of the messages."""
    return messages.cut(cut.depth + 1).turns > cut.turns


def kept_in_batches(count: int, least: int) -> int:
    """How many of `count` are left by growing to twice `least`, then cutting back to it."""
    return min(count, least + (count - least) % max(least, 1))


class Trimmer:
    """Drops the oldest part of conversations. Use one for all the calls of a change."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._opening = editor, folding(_opening, EMPTY)
        self._head = cache(self._make_head)

    def drop_turns(self, call: Call, count: int) -> Call:
        """The call without its oldest `count` turns. The current turn always stays."""
        kept = max(0, call.messages.turns - 1 - count)
        return self.drop(call, before_turns(call.messages, kept))

    def drop_tokens(self, call: Call, tokens: int) -> Call:
        """The call without as few of its oldest turns as free that many tokens, or without all."""
        needed = self._opening(call.messages).tokens + tokens / call.counted.scale
        cut = call.messages.turn
        while cut.turns and cut.turn.tokens >= needed:
            cut = cut.turn
        return self.drop(call, cut) if tokens > 0 else call

    def drop(self, call: Call, cut: Chain, instead: Chain = EMPTY) -> Call:
        """The call without `cut`, a prefix of its messages that ends before a turn or a step.

        Opening instructions stay, and so does the request that a cut step was working on.
        """
        if not cut.turns:
            return call
        editor, messages = self._editor, call.messages
        head = self._head(cut, instead, ends_turn(cut, messages))
        if head.digest == cut.digest:
            return call
        kept = editor.spliced(messages, cut, head)
        if messages.block.marker:
            kept = editor.mark_end(kept, messages.block.marker)
        return _without_hidden(editor.edit(call, messages=kept), call)

    def _make_head(self, cut: Chain, instead: Chain, is_between_turns: bool) -> Chain:
        asked = () if is_between_turns else (link.block for link in cut.user_turn())
        return self._editor.chain([*instead, *asked], self._opening(cut))


def _opening(opening: Chain, link: Chain) -> Chain:
    """The instructions and tools that some APIs put among the first messages."""
    return link if opening is link.parent and link.block.role in ("system", "") else opening


def _without_hidden(trimmed: Call, call: Call) -> Call:
    """Tokens that the log does not show, such as sealed reasoning, go with their blocks."""
    count, hiding = trimmed.counted, call.messages.tally.unseen
    if not (count.unseen_tail and hiding):
        return trimmed
    left = count.unseen_tail * trimmed.messages.tally.unseen // hiding
    return trimmed._replace(counted=count._replace(unseen_tail=left))
