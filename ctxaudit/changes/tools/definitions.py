"""Taking the tools that are never called out of the prompt."""

import json
from collections.abc import Callable, Sequence

from ctxaudit.analysis.tools.definitions import can_defer, is_loaded, tools_called
from ctxaudit.apis.writing.writers import WRITERS
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Block, Call, Chain, Kind, Part


def defer(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Defer the tools that are never called behind a tool search, or drop them if there is none."""
    return _without_unused(calls, editor, lambda call: can_defer(call, editor.catalog.of(call)))


def drop_unused(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Stop sending the tools that are never called."""
    return _without_unused(calls, editor, lambda _: False)


def _without_unused(
    calls: Sequence[Call], editor: Editor, defers: Callable[[Call], bool]
) -> list[Call]:
    if not any(call.tools for call in calls):
        return list(calls)
    used = tools_called(calls)
    answered = bool(used) or any(call.reply and call.reply.blocks for call in calls)
    lists: dict[tuple[Chain, bool], Chain] = {}

    def edit(call: Call) -> Call:
        tools, deferring = key = call.tools, defers(call)
        if key not in lists:
            # With no replies, even in a history, nothing shows that a tool can be done without.
            unused = [b for b in tools if is_loaded(b) and b.name not in used]
            lists[key] = tools
            if unused and (deferring or answered):
                lists[key] = (_deferred if deferring else _dropped)(call, editor, set(unused))
        return editor.edit(call, tools=lists[key])

    return list(map(edit, calls))


def _deferred(call: Call, editor: Editor, unused: set[Block]) -> Chain:
    for block in unused:
        editor.note("deferred", block.name)
    blocks = [
        editor.block(call, block.part._replace(deferred=True)) if block in unused else block
        for block in call.tools
    ]
    if not any(b.kind is Kind.BUILTIN_TOOL and "tool_search" in b.name for b in blocks):
        entry = WRITERS[call.api].search_tool or {}
        name = entry.get("name") or entry["type"]
        search = Part(Kind.BUILTIN_TOOL, "", json.dumps(entry), name, opens=True, unseen=True)
        blocks.insert(0, editor.block(call, search))
    return editor.tool_list(blocks, call.tools)


def _dropped(call: Call, editor: Editor, unused: set[Block]) -> Chain:
    tools = list(call.tools)
    if all(b in unused or b.deferred or b.kind is Kind.OTHER for b in tools):
        # Options such as `tool_choice` are rejected in a request with no tools.
        unused = unused - {min(filter(is_loaded, tools), key=lambda block: block.tokens)}
    for block in unused:
        editor.note("dropped", block.name)
    left = {block.ref for block in tools if block.kind is Kind.TOOL and block not in unused}
    # A namespace's heading goes with the last of its tools.
    kept = [b for b in tools if b not in unused and (b.kind is not Kind.OTHER or b.ref in left)]
    return editor.tool_list(kept, call.tools) if unused else call.tools
