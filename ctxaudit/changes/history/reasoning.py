"""Keeping reasoning out of the history."""

from collections.abc import Sequence

from ctxaudit.analysis.content.reasoning import Reasoning
from ctxaudit.changes.editor import Editor
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import Block, Call, Chain


def strip_reasoning(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Take reasoning that is stored as text out of the replies of earlier turns."""
    reasoning, changed = Reasoning(calls), []

    def answer_only(link: Chain) -> Block | None:
        if not (spans := reasoning.within(link)):
            return link.block
        answer = replaced(link.block.text, spans, lambda _: "").strip()
        return editor.reworded(call, link.block, answer) if answer else None

    rewrite = editor.pruner(answer_only)
    for call in calls:
        earlier = call.messages.turn
        messages = editor.spliced(call.messages, earlier, rewrite(earlier))
        changed.append(
            call if rewrite(earlier) is earlier else editor.edit(call, messages=messages)
        )
    return changed
