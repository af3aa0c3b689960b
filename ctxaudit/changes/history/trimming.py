"""Ways to keep a conversation short.

A session in which one turn runs for more than `turns` steps is an agent's loop: there, steps are
counted in place of turns, and the task stays.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import starmap

from ctxaudit.analysis.history.examples import Examples
from ctxaudit.analysis.history.steps import Steps
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.history.turns import Trimmer, before_turns, ends_turn, kept_in_batches
from ctxaudit.changes.side_calls import Brief, authored, condensing, sized
from ctxaudit.trace import EMPTY, Block, Call, Chain, Kind, Part, folding

FILLER_TOKENS = 80  # in a whole turn: a longer answer to "ok" has something to say
_SUMMARIZE = (
    "Summarize this conversation for the assistant who will carry it on. Keep the facts, names,"
    " numbers, decisions, preferences and open tasks."
)
_FILLER = re.compile(
    r"(\W*\b(ok(ay)?|thanks?( you)?|thx|a lot|so much|great|cool|nice|perfect|got it|i see"
    r"|makes sense|sounds good|hi|hello|hey)\b)+\W*",
    re.IGNORECASE,
)
_LASTING = re.compile(
    r"^no[,.!]|\b(actually|correction|i meant|instead|that'?s (wrong|not)|not what i|from now on"
    r"|(i|we)('d| would)? (prefer|rather)|always|never|do not|don'?t|remember|call me|my name)\b",
    re.IGNORECASE,
)


def window(calls: Sequence[Call], editor: Editor, turns: int) -> list[Call]:
    """Keep only the latest turns, dropping the oldest on every call."""
    return list(starmap(Trimmer(editor).drop, _cuts(calls, editor, turns, min)))


def batch(calls: Sequence[Call], editor: Editor, turns: int) -> list[Call]:
    """Let history grow to twice the turns to keep, then cut it back in one step."""
    return list(starmap(Trimmer(editor).drop, _cuts(calls, editor, turns, kept_in_batches)))


def summary(
    calls: Sequence[Call],
    editor: Editor,
    turns: int,
    model: str | None = None,
    ratio: float = 10,
    summary_tokens: int | None = None,
) -> list[Call]:
    """Replace older turns, a batch at a time, with a running summary that a model writes."""
    trimmer, changed = Trimmer(editor), []
    latest: dict[str, tuple[Chain, Chain]] = {}  # by session: what is summarized, and the summary
    for call, cut in _cuts(calls, editor, turns, kept_in_batches):
        covered, written = latest.get(call.session, (EMPTY, EMPTY))
        if cut.turns and cut.digest != covered.digest:
            carries_on = cut.cut(covered.depth).digest == covered.digest
            read = cut.tokens - (covered.tokens - written.tokens if carries_on else 0)
            size = summary_tokens or max(1, round(read / ratio))
            source = partial(_since, cut, *((covered, written) if carries_on else (EMPTY, EMPTY)))
            said = authored(editor, Brief(call, _SUMMARIZE, source, size, model), f"{cut.digest:x}")
            text = Part(Kind.TEXT, "user", f"[Summary of the conversation: {said}]", opens=True)
            written = editor.chain([sized(editor, call, text, size)])
            latest[call.session] = cut, written
            changed.append(condensing(editor, call, model, read, size))
        changed.append(trimmer.drop(call, cut, written))
    return changed


def _since(cut: Chain, covered: Chain, written: Chain) -> list[Block]:
    """The last summary, and what has been said after the turns that it covers."""
    return [*written, *(link.block for link in cut.since(covered.depth))]


def selective(calls: Sequence[Call], editor: Editor, turns: int) -> list[Call]:
    """Drop filler, and of older turns keep only the user's corrections and preferences."""

    def without_filler(done: Chain, link: Chain) -> Chain:
        if link.turns > link.parent.turns and _ends_in_filler(link.parent):
            done = done.turn
        return link if done is link.parent else editor.chain([link.block], done)

    def lasting(kept: Chain, link: Chain) -> Chain:
        block = link.block
        is_own = block.role == "user" and block.kind is Kind.TEXT and not block.layout
        if is_own and _LASTING.search(block.text):
            return editor.chain([editor.marked(block, None)], kept)
        return kept

    sifted, remembered = folding(without_filler, EMPTY), folding(lasting, EMPTY)
    tidied = [editor.edit(call, messages=sifted(call.messages)) for call in calls]
    trimmer = Trimmer(editor)
    return [
        trimmer.drop(call, cut, remembered(cut if ends_turn(cut, call.messages) else cut.turn))
        for call, cut in _cuts(tidied, editor, turns, min)
    ]


def _ends_in_filler(messages: Chain) -> bool:
    if not messages.turns or messages.tokens - messages.turn.tokens > FILLER_TOKENS:
        return False
    said, *rest = (link.block for link in messages.since(messages.turn.depth))
    only_answered = all(block.kind is Kind.TEXT and block.role == "assistant" for block in rest)
    return only_answered and bool(_FILLER.fullmatch(said.text))


def _cuts(
    calls: Sequence[Call], editor: Editor, turns: int, kept: Callable[[int, int], int]
) -> Iterator[tuple[Call, Chain]]:
    """Each call with the prefix to drop, given how many earlier turns are kept of how many."""
    steps = editor.analysis(calls, Steps)
    loops = {call.session for call in calls if steps.latest(call.messages).in_turn > max(turns, 1)}
    examples = Examples(calls)
    editor.note("unit", "step" if loops else "turn")
    if any(call.continues for call in calls):
        editor.note("chained")
    for call in calls:
        messages = call.messages
        has_just_spoken = messages.asked is messages
        if examples.precede(call):
            yield call, EMPTY
        elif call.session in loops and (turns or not has_just_spoken):
            count = steps.latest(messages).number
            keep = max(1, kept(count, turns))
            yield call, steps.before(messages, keep) if keep < count else EMPTY
        else:
            yield call, before_turns(messages, kept(max(0, messages.turns - 1), turns))
