"""Taking base64 out of text."""

from collections.abc import Sequence

from ctxaudit.analysis.content.binary import base64_in
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.splicer import Splicer
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import Block, Call, Chain

REMOVED = "[binary data removed]"


def strip(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Put a short note in place of base64 that is sent as text."""

    def stripped(call: Call, link: Chain) -> Block:
        spans = base64_in(link.block)
        if not spans:
            return link.block
        text = replaced(link.block.text, spans, lambda _: REMOVED)
        return editor.block(call, link.block.part._replace(text=text))

    return list(map(Splicer(editor, stripped).edit, calls))
