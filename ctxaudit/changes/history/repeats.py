"""Sending a text once."""

from collections.abc import Sequence
from functools import cache

from ctxaudit.analysis.content.repeats import Repeats, Repetition
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.splicer import Splicer
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import Block, Call, Chain, Span


def drop(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Send a text once, and point to it in place of each later copy."""
    repeats = Repeats()

    @cache
    def splicer(of_system: tuple[tuple[int, tuple[Span, ...]], ...]) -> Splicer:
        def once(call: Call, link: Chain) -> Block:
            block, latest = link.block, repeats.seen(link).latest
            if spans := dict(of_system).get(link.digest):
                text = replaced(block.text, spans, lambda _: "[Repeats the system prompt.]")
            elif latest and latest.link is link:
                text = _with_pointers(latest)
            else:
                return block
            return editor.block(call, block.rewritten(text))

        return Splicer(editor, once)

    return [
        splicer(tuple((c.link.digest, c.spans) for c in repeats.of_system(call))).edit(call)
        for call in calls
    ]


def _with_pointers(copy: Repetition) -> str:
    original, block = copy.original.block, copy.link.block
    if original.role == "tool" and original.ref and original.length == block.length:
        return f"[Identical to the result of tool call {original.ref} above.]"
    return replaced(
        block.text, copy.spans, lambda text: f'[Repeats the text above that begins "{text[:60]}".]'
    )
