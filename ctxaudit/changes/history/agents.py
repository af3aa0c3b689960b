"""What the owner of a coding agent can set: when it compacts, and what it starts with."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.session_starts import start_size
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.history.turns import Trimmer
from ctxaudit.changes.side_calls import sized
from ctxaudit.trace import Call, Chain, Kind, Part, Reply, by_session


class _Compaction(NamedTuple):
    cut: Chain  # what is summarized
    summary: Chain
    unseen: int  # the tokens that went with it, and that the log does not show


def compact_at(
    calls: Sequence[Call], editor: Editor, tokens: int, summary_tokens: int = 10_000
) -> list[Call]:
    """Replace all but the latest step with a summary whenever the input passes a size.

    The conversation's own model writes it, and reads the history from the cache to do so.
    """
    trimmer, steps, changed = Trimmer(editor), editor.analysis(calls, Steps), []
    latest: dict[str, _Compaction] = {}  # by session

    def compacted(call: Call, done: _Compaction) -> Call:
        """As it is where the log shows a compaction of its own since."""
        cut = call.messages.cut(done.cut.depth)
        if cut.digest != done.cut.digest:
            return call
        short = trimmer.drop(call, cut, done.summary)
        unseen = min(short.counted.unseen_tail, max(0, call.counted.unseen_tail - done.unseen))
        return short._replace(counted=short.counted._replace(unseen_tail=unseen))

    for call in calls:
        short = compacted(call, latest[call.session]) if call.session in latest else call
        if short.input_tokens > tokens and not call.rejected:
            cut = steps.before(call.messages, 1)
            text = Part(Kind.TEXT, "user", f"[Summary {cut.digest:x}]", opens=True)
            summary = editor.chain([sized(editor, call, text, summary_tokens)])
            again = _Compaction(cut, summary, call.counted.unseen_tail)
            shorter = compacted(call, again)
            if cut.turns and shorter.input_tokens < short.input_tokens - summary_tokens:
                written = Reply(tokens=summary_tokens)
                changed.append(short._replace(number=-1, usage=None, reply=written))
                latest[call.session], short = again, shorter
        changed.append(short)
    return changed


def shrink_start(
    calls: Sequence[Call], editor: Editor, tokens: int, down_to: int = 0
) -> list[Call]:
    """Take that many tokens out of each session's unseen start, and leave at least `down_to`."""
    spare = {name: start_size(own[0]) - down_to for name, own in by_session(calls).items()}

    def shrunk(call: Call) -> Call:
        count = call.counted
        if (removed := min(tokens, count.unseen_head, spare[call.session])) <= 0:
            return call
        editor.note("removed", removed)
        return call._replace(counted=count._replace(unseen_head=count.unseen_head - removed))

    return list(map(shrunk, calls))
