"""Ways to keep tool results from filling a conversation."""

from collections.abc import Callable, Sequence

from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.tools.results import is_result, is_returned_image, tool_of
from ctxaudit.apis.media import BLANK_IMAGE, media
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.history.turns import kept_in_batches
from ctxaudit.changes.side_calls import Brief, authored, condensing, sized
from ctxaudit.trace import Block, Call, Chain, Kind

_REPORT = "Report what this tool result says that bears on the user's request."
CLEARED = "[Old result cleared. Call the tool again if it is needed.]"
CLEARED_IMAGE = "[Old image cleared.]"
SMALL_RESULT = 100  # tokens; cutting these would gain next to nothing


def shortened(text: str, tokens: int, count: Callable[[str], int], size: int | None = None) -> str:
    """The start and the end of a text, within about that many tokens. Give its `size` if known."""
    short, half, size = text, len(text) // 2, size or count(text)
    while half and size > tokens:
        half = max(0, min(half - 1, int(half * 0.98 * tokens / size)))
        end = len(text) - half
        short = f"{text[:half]}\n[{end - half:,} characters cut]\n{text[end:]}"
        size = count(short)
    return short


def cap(calls: Sequence[Call], editor: Editor, tokens: int) -> list[Call]:
    """Cut the middle out of every tool result that is over a size."""

    def capped(call: Call, link: Chain) -> Block:
        block = link.block
        if block.tokens <= max(tokens, SMALL_RESULT) or not is_result(link):
            return block
        part, counter = block.part, editor.counter(call)
        text = shortened(
            part.text, tokens, lambda text: counter.part(part._replace(text=text)), block.tokens
        )
        smaller = editor.block(call, part._replace(text=text))
        editor.note("tool", tool_of(link))
        return smaller if smaller.tokens < block.tokens else block

    return list(editor.revised(calls, capped))


def clear(
    calls: Sequence[Call], editor: Editor, keep: int, images: int | None = None
) -> list[Call]:
    """Clear the tool results of all but the latest steps, a batch at a time.

    With `images`, clear only images: every `keep` steps, all but those of that many steps.
    """
    steps, changed = editor.analysis(calls, Steps), []

    def cleared(link: Chain) -> list[Block]:
        block = link.block
        if images is not None and is_returned_image(link):
            if block.slot == ".output":  # a `computer_call_output` must hold a screenshot
                blank = media("image", block.role, block.ref, BLANK_IMAGE).media
                return [editor.block(call, block.part._replace(media=blank, unseen=False))]
            kind = Kind.TOOL_RESULT if block.role == "tool" else Kind.TEXT
            note = block.part._replace(kind=kind, text=CLEARED_IMAGE, media=None, unseen=False)
            # Gemini takes no text among the images of a result.
            return [] if ".parts" in block.slot[1:] else [editor.block(call, note)]
        is_worth_it = images is None and block.tokens > SMALL_RESULT and is_result(link)
        return [editor.reworded(call, block, CLEARED) if is_worth_it else block]

    rewrite = editor.rewriter(cleared)
    for call in calls:
        messages, count = call.messages, steps.latest(call.messages).number
        left = kept_in_batches(count, keep)
        if images is not None:
            left = min(count, images + (count - images) % max(keep, 1))
        old = steps.before(messages, max(1, left))
        kept = messages if rewrite(old) is old else editor.spliced(messages, old, rewrite(old))
        changed.append(editor.edit(call, messages=kept))
    return changed


def delegate(
    calls: Sequence[Call],
    editor: Editor,
    tokens: int = 2000,
    ratio: float = 10,
    model: str | None = None,
) -> list[Call]:
    """Have a sub-agent read each tool result that is over a size, and return a short report."""
    changed: list[Call] = []
    paid: set[int] = set()

    def reported(call: Call, link: Chain) -> Block:
        block = link.block
        if block.tokens <= tokens or not is_result(link):
            return block
        size = min(tokens, max(1, round(block.tokens / ratio)))
        if block.digest not in paid:
            paid.add(block.digest)
            changed.append(condensing(editor, call, model, block.tokens, size))
        request = [each.block for each in link.user_turn()]
        brief = Brief(call, _REPORT, lambda: [*request, block], size, model)
        said = authored(editor, brief, f"{block.digest:x}")
        return sized(editor, call, block.rewritten(f"[Report {said}]"), size)

    for call in editor.revised(calls, reported):
        changed += [call]  # after the sub-agents' calls that revising it adds
    return changed
