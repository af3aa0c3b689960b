"""Keeping a memory or a scratchpad to a size."""

from collections.abc import Sequence

from ctxaudit.changes.editor import Editor
from ctxaudit.changes.splicer import Splicer
from ctxaudit.changes.tools.results import shortened
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import Block, Call, Chain


def cap(calls: Sequence[Call], editor: Editor, tokens: int) -> list[Call]:
    """Cut the middle out of every memory or scratchpad that is over a size."""

    def capped(call: Call, link: Chain) -> Block:
        block = link.block
        spans = block.layout.memory if block.layout else ()
        if not spans or block.tokens <= tokens:
            return block
        count = editor.counter(call).text
        text = replaced(block.text, spans, lambda memory: shortened(memory, tokens, count))
        smaller = editor.block(call, block.part._replace(text=text))
        return smaller if smaller.tokens < block.tokens else block

    return list(map(Splicer(editor, capped).edit, calls))
