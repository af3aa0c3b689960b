"""Ways to keep tool results from filling a conversation."""

from collections.abc import Callable, Sequence

from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.tools.results import is_result, tool_of
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.history.turns import kept_in_batches
from ctxaudit.changes.side_calls import condensing, sized
from ctxaudit.trace import Block, Call, Chain

CLEARED = "[Old result cleared. Call the tool again if it is needed.]"
SMALL_RESULT = 100  # tokens; cutting these would gain next to nothing


def shortened(text: str, tokens: int, count: Callable[[str], int]) -> str:
    """The start and the end of a text, within about that many tokens."""
    short, half = text, len(text) // 2
    while half and (size := count(short)) > tokens:
        half = max(0, min(half - 1, int(half * 0.98 * tokens / size)))
        end = len(text) - half
        short = f"{text[:half]}\n[{end - half:,} characters cut]\n{text[end:]}"
    return short


def cap(calls: Sequence[Call], editor: Editor, tokens: int) -> list[Call]:
    """Cut the middle out of every tool result that is over a size."""

    def capped(call: Call, link: Chain) -> Block:
        block = link.block
        if block.tokens <= max(tokens, SMALL_RESULT) or not is_result(link):
            return block
        part, counter = block.part, editor.counter(call)
        text = shortened(part.text, tokens, lambda text: counter.part(part._replace(text=text)))
        smaller = editor.block(call, part._replace(text=text))
        editor.note("tool", tool_of(link))
        return smaller if smaller.tokens < block.tokens else block

    return list(editor.revised(calls, capped))


def clear(calls: Sequence[Call], editor: Editor, keep: int) -> list[Call]:
    """Clear the tool results of all but the latest steps, a batch at a time."""
    steps, changed = Steps(), []

    def cleared(link: Chain) -> list[Block]:
        is_worth_it = link.block.tokens > SMALL_RESULT and is_result(link)
        return [editor.reworded(call, link.block, CLEARED) if is_worth_it else link.block]

    rewrite = editor.rewriter(cleared)
    for call in calls:
        messages = call.messages
        old = steps.before(messages, max(1, kept_in_batches(steps.latest(messages).number, keep)))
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
        return sized(editor, call, block.rewritten(f"[Report {block.digest:x}]"), size)

    for call in editor.revised(calls, reported):
        changed += [call]  # after the sub-agents' calls that revising it adds
    return changed
