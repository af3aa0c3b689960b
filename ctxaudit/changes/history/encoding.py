"""Writing text in no more tokens than it needs."""

from collections.abc import Sequence

from ctxaudit.analysis.content.encoding import plainly
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Block, Call, Chain


def encode_plainly(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Send characters in place of their escapes, and JSON once encoded and not deeply indented."""

    def rewritten(call: Call, link: Chain) -> Block:
        block, plain = link.block, plainly(link.block)
        smaller = editor.reworded(call, block, plain.text) if plain else block
        if not plain or smaller.tokens > (1 - plain.least_gain) * block.tokens:
            return block
        for waste in sorted(plain.wastes):
            editor.note("wastes", waste)
        return smaller

    return list(editor.revised(calls, rewritten))
