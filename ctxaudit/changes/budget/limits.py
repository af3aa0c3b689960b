"""Keeping calls inside a limit: the window, or the size at which the price steps up."""

import re
from collections.abc import Callable, Iterator, Sequence

from ctxaudit.analysis.budget.fit import exceeded_maximum
from ctxaudit.analysis.history.steps import Steps
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.history.turns import Trimmer
from ctxaudit.trace import EMPTY, Call, Chain, Gap, grouped

MARGIN = 0.05  # of the window
USUAL_REPLY = 1024
USUAL_MAX_OUTPUT = 4096  # assumed of a model whose largest output limit is unknown
AMPLE_REPLY = 8192  # the most that is reserved where no reply shows a need for more
COMFORTABLE = 0.85  # of the window: a larger limit would trade one fault for another
KEPT = 0.75  # of a limit, after a cut: the rest is room to grow before the next
_THINKING_BUDGET = re.compile(r'budget\w*": ?(\d+)', re.IGNORECASE)


def reserve_output(
    calls: Sequence[Call], editor: Editor, min_tokens: int = USUAL_REPLY, margin: float = MARGIN
) -> list[Call]:
    """Set the output limit where there is none, or where it is too large for the window or model.

    The limit is never under `min_tokens` or the longest logged reply, so a call whose input leaves
    less than that stays as it is. The margin is kept where there is room for it.
    """
    replies = longest_replies(calls)

    def reserved(call: Call) -> Call:
        model = editor.catalog.of(call)
        if (maximum := exceeded_maximum(call, model)) and Gap.LIMIT not in call.gaps:
            editor.note("limit", maximum)
            call = call._replace(options=call.options._replace(output_limit=maximum))
        limit = call.options.output_limit
        window = editor.catalog.window(call)
        if not window or call.gaps & {Gap.LIMIT, Gap.PROMPT} or call.options.server_edits:
            return call
        room = window - call.input_tokens
        if limit is not None and limit <= room:
            return call
        longest = replies[call.model]
        most = model.max_output or max(USUAL_MAX_OUTPUT, longest)
        least = min(most, max(_thinking_budget(call) + min_tokens, longest))
        least = max(least, _thinking_budget(call) + 1)
        spare = room - round(margin * window)
        is_exact = call.counted.exact or call.usage
        if least > (room if is_exact else spare):
            return call
        wanted = min(limit or max(2 * longest, min(window // 8, AMPLE_REPLY)), most, spare)
        ample = int(COMFORTABLE * window) - call.input_tokens
        if ample >= max(2 * longest, USUAL_REPLY):
            wanted = min(wanted, ample)
        editor.note("limit", limit := max(least, wanted))
        return call._replace(options=call.options._replace(output_limit=limit))

    return list(map(reserved, calls))


def longest_replies(calls: Sequence[Call]) -> dict[str, int]:
    by_model = grouped(calls, lambda call: call.model)
    return {model: max(call.reply_tokens for call in own) for model, own in by_model.items()}


def stay_under_price_step(calls: Sequence[Call], editor: Editor, keep: float = KEPT) -> list[Call]:
    """Drop the oldest history of a call that would be billed at the long-context price.

    It is cut back to `keep` of the step. A call that cannot get under the step stays as it is.
    """

    def step(call: Call) -> int | None:
        size = None if call.rejected else editor.catalog.of(call).price_step
        if size and call.input_tokens > size:
            editor.note("step", size)
        return size

    pairs = zip(calls, trimmed_to(calls, editor, step, keep), strict=True)
    return [new if new.input_tokens <= (step(old) or 0) else old for old, new in pairs]


def trimmed_to(
    calls: Sequence[Call], editor: Editor, size: Callable[[Call], int | None], keep: float = KEPT
) -> Iterator[Call]:
    """A call over its size loses its oldest history, down to `keep` of that size if it can.

    The calls after it are cut at the same place, so that their cache holds.
    """
    trimmer, steps = Trimmer(editor), Steps()
    cuts: dict[str, Chain] = {}
    for call in calls:
        most, trimmed = size(call), call
        if most and call.input_tokens > most:
            cut = cuts.get(call.session, EMPTY)
            here = call.messages.cut(cut.depth)
            if here.digest == cut.digest and here is not call.messages:
                trimmed = trimmer.drop(call, here)
            if trimmed.input_tokens > most:
                cut = cuts[call.session] = _cut(call, call.input_tokens - keep * most, steps)
                trimmed = trimmer.drop(call, cut)
        yield trimmed


def _cut(call: Call, tokens: float, steps: Steps) -> Chain:
    """The shortest prefix of whole turns or steps with that many tokens, or else the longest."""
    messages = call.messages
    cuts = [step.start for step in steps.back(messages) if step.in_turn > 1]
    turn = messages.turn
    while turn.turns:
        cuts.append(turn)
        turn = turn.turn
    cuts.sort(key=lambda cut: cut.depth)
    enough = (cut for cut in cuts if cut.tokens * call.counted.scale >= tokens)
    return next(enough, cuts[-1] if cuts else EMPTY)


def _thinking_budget(call: Call) -> int:
    found = _THINKING_BUDGET.search(call.options.thinking or "")
    return int(found[1]) if found else 0
