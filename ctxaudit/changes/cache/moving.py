"""Giving fixed text a place that does not move."""

from collections.abc import Sequence

from ctxaudit.analysis.cache.moving import moving_text
from ctxaudit.changes.cache.markers import place_markers
from ctxaudit.changes.editor import Editor
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import Block, Call, Chain, Kind, Part, Span


def pin_context(calls: Sequence[Call], editor: Editor, tokens: int = 500) -> list[Call]:
    """Send the fixed text that follows the newest message at the end of the system prompt."""
    found = {text.call.number: text.spans for text in moving_text(calls, tokens)}
    changed = []

    def rest(link: Chain) -> Block | None:
        if link not in spans:
            return link.block
        text = replaced(link.block.text, spans[link], lambda _: "").strip()
        return editor.reworded(call, link.block, text) if text else None

    rewrite = editor.pruner(rest)
    for call in calls:
        spans = found.get(call.number, {})
        changed.append(_pinned(call, rewrite(call.messages), spans, editor) if spans else call)
    if not (found and editor.catalog.of(calls[0]).needs_markers):
        return changed
    editor.note("remarked")
    return place_markers(changed, editor)


def _pinned(call: Call, messages: Chain, spans: dict[Chain, list[Span]], editor: Editor) -> Call:
    text = "\n\n".join(link.block.text[slice(*span)] for link in spans for span in spans[link])
    block = editor.block(call, Part(Kind.TEXT, "system", text, opens=True))
    return editor.edit(call, system=editor.chain([block], call.system), messages=messages)
