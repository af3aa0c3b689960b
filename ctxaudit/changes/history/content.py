"""Taking out of the text what the model has no use for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ctxaudit.analysis.content.binary import base64_in
from ctxaudit.analysis.content.repeats import Repeats
from ctxaudit.analysis.content.routes import Repetition
from ctxaudit.catalog import profile_of
from ctxaudit.changes.editor import Editor, in_groups
from ctxaudit.changes.tools.results import shortened
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import Block, Call, Chain, Span

REMOVED = "[binary data removed]"


def strip_binary(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Put a short note in place of base64 that is sent as text."""

    def stripped(call: Call, link: Chain) -> Block:
        if not (spans := base64_in(block := link.block)):
            return block
        return editor.reworded(call, block, replaced(block.text, spans, lambda _: REMOVED))

    return list(editor.revised(calls, stripped))


def cap_memory(calls: Sequence[Call], editor: Editor, tokens: int) -> list[Call]:
    """Cut the middle out of every memory or scratchpad that is over a size."""

    def capped(call: Call, link: Chain) -> Block:
        block = link.block
        if not (block.layout and block.layout.memory) or block.tokens <= tokens:
            return block
        shorten = partial(shortened, tokens=tokens, count=editor.counter(call).text)
        smaller = editor.reworded(call, block, replaced(block.text, block.layout.memory, shorten))
        return smaller if smaller.tokens < block.tokens else block

    return list(editor.revised(calls, capped))


def drop_repeats(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Send a text once, and point to it in place of each later copy."""
    repeats = editor.analysis(calls, Repeats, profile_of(calls[0]).injects)

    def in_head(call: Call) -> tuple[tuple[int, tuple[Span, ...], str], ...]:
        return tuple((copy.link.digest, copy.spans, copy.form) for copy in repeats.of_head(call))

    def once(of_head: Mapping[int, Repetition], call: Call, link: Chain) -> Block:
        block, latest = link.block, repeats.seen(link).latest
        if copy := of_head.get(link.digest):
            pointer = (
                "[See its definition.]" if copy.form == "tools" else "[Repeats the system prompt.]"
            )
            text = replaced(block.text, copy.spans, lambda _: pointer)
        elif latest and latest.link is link:
            copy, text = latest, _with_pointers(latest)
        else:
            return block
        is_plain = copy.form in ("exact", "route")
        editor.note(("result" if link.is_result else "text") if is_plain else copy.form)
        if copy.form != "exact":
            editor.note("reshaped")
        return editor.reworded(call, block, text)

    def edited(alike: list[Call]) -> Iterator[Call]:
        of_head = {copy.link.digest: copy for copy in repeats.of_head(alike[0])}
        return editor.revised(alike, partial(once, of_head))

    return in_groups(calls, in_head, edited)


def _with_pointers(copy: Repetition) -> str:
    original, block = copy.original.block, copy.link.block
    if copy.form != "exact":
        # Neither of these needs escaping, where the copy lies inside a JSON string.
        pointer = "{}" if copy.form == "data" else "[Repeats text that was sent above.]"
        return replaced(block.text, copy.spans, lambda _: pointer)
    if original.role == "tool" and original.ref and original.length == block.length:
        return f"[Identical to the result of tool call {original.ref} above.]"
    return replaced(
        block.text, copy.spans, lambda text: f'[Repeats the text above that begins "{text[:60]}".]'
    )
