"""Ways to keep tool results from filling a conversation."""

from collections.abc import Callable, Sequence

from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.tools.results import is_result
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.history.turns import kept_in_batches
from ctxaudit.changes.side_calls import condensing, sized
from ctxaudit.changes.splicer import Splicer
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
        return smaller if smaller.tokens < block.tokens else block

    return list(map(Splicer(editor, capped).edit, calls))


def clear(calls: Sequence[Call], editor: Editor, keep: int) -> list[Call]:
    """Clear the tool results of all but the latest steps, a batch at a time."""

    def cleared(call: Call, link: Chain) -> Block:
        block = link.block
        if block.tokens <= SMALL_RESULT or not is_result(link):
            return block
        return editor.block(call, block.rewritten(CLEARED))

    steps, clearer, splicer = Steps(), Splicer(editor, cleared), Splicer(editor)

    def edit(call: Call) -> Call:
        messages = call.messages
        kept = max(1, kept_in_batches(steps.latest(messages).number, keep))
        old = steps.before(messages, kept)
        head = clearer.spliced(call, old)
        if head is old:
            return call
        return editor.edit(call, messages=splicer.spliced(call, messages, old, head))

    return list(map(edit, calls))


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

    splicer = Splicer(editor, reported)
    for call in calls:
        changed.append(splicer.edit(call))  # after the sub-agents' calls that editing it adds
    return changed
