"""Keeps the history that is in the cache as it was sent."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxaudit.analysis.cache.misses import NOISE_TOKENS
from ctxaudit.changes.cache.markers import place_markers
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Block, Call, Chain, Kind

# History grows to this multiple of what the application sends, for at least this many calls.
GROWTH = 1.5
CALLS_BETWEEN_CUTS = 5
FULL_WINDOW = 0.85


class _Sent(NamedTuple):
    call: Call
    since_cut: int  # calls


def append_only(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Resend history exactly as it was sent, and make the same cuts in occasional batches."""
    done: dict[int | None, _Sent] = {}
    unmarked = editor.rewriter(lambda link: [editor.marked(link.block, None)], keep_markers=False)

    def appended(call: Call) -> _Sent:
        messages, asked = call.messages, call.messages.answered
        if call.previous not in done or not asked:
            return _Sent(call, 0)
        before, since_cut = done[call.previous]
        history = unmarked(before.messages)
        if messages.shared_with(history).depth == history.depth:
            return _Sent(call, since_cut + 1)
        exchange = [link.block for link in messages.since(asked.depth)]
        if before.system.digest != call.system.digest or _is_aside(history, exchange[0], asked):
            return _Sent(call, since_cut + 1)
        whole = editor.edit(call, messages=editor.chain(exchange, history))
        if whole.messages.tokens > messages.tokens + NOISE_TOKENS:
            editor.note("cut")
        window = editor.catalog.window(call)
        is_full = window and whole.input_tokens > FULL_WINDOW * window
        is_large = whole.messages.tokens > GROWTH * messages.tokens
        if is_full or (is_large and since_cut >= CALLS_BETWEEN_CUTS):
            return _Sent(call, 0)
        if "withheld" not in editor.notes and _has_news(asked, history):
            editor.note("withheld")
        return _Sent(whole, since_cut + 1)

    result = []
    for call in calls:
        done[call.number] = appended(call)
        result.append(done[call.number].call)
    return result if result == list(calls) else place_markers(result, editor)


def _is_aside(history: Chain, reply: Block, asked: Chain) -> bool:
    """Whether the earlier call had the latest reply already, as one that asks for a title has."""
    earlier = history.answered
    return (
        bool(earlier)
        and earlier.block.meaning == asked.block.meaning
        and history.cut(earlier.depth + 1).block.meaning == reply.meaning
    )


def _has_news(edited: Chain, history: Chain) -> bool:
    """Whether an edit added text. What stands for a tool's result says no more than the result."""
    depth = edited.shared_with(history).depth
    old = [link.block for link in history.since(depth)]
    meanings, results = {b.meaning for b in old}, {b.ref for b in old if b.kind is Kind.TOOL_RESULT}
    new = (link.block for link in edited.since(depth) if link.block.meaning not in meanings)
    return any(
        not (block.length and any(block.text in kept.text for kept in old))
        for block in new
        if block.kind is not Kind.TOOL_RESULT or block.ref not in results
    )
