"""Keeping tool calls and their results together."""

from collections.abc import Sequence

from ctxaudit.analysis.tools.pairing import Pairing
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Call


def drop_orphans(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Leave out each tool result that has lost its call, and each call that has no result."""
    pairing = Pairing()

    def paired(call: Call) -> Call:
        if not (orphans := pairing.orphans(call)):
            return call
        for link in orphans:
            editor.note("results" if link.block.role == "tool" else "calls")
        messages = editor.pruner(lambda link: None if link in orphans else link.block)(
            call.messages
        )
        return editor.edit(call, messages=messages) if messages else call

    return list(map(paired, calls))
