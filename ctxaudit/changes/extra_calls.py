"""Not making the calls that need not be made."""

from collections.abc import Sequence

from ctxaudit.analysis.calls.retries import bursts
from ctxaudit.analysis.calls.side_calls import repeated_side_calls
from ctxaudit.analysis.history.loops import Attempt, Attempts
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Call


def send_once(calls: Sequence[Call], editor: Editor, seconds: float = 660) -> list[Call]:
    """Do not send a request again soon after it was sent and billed."""
    again = {call.number for burst in bursts(calls, seconds) for call in burst[1:]}
    return [call for call in calls if call.number not in again]


def thin_side_calls(calls: Sequence[Call], editor: Editor, turns: int | None = None) -> list[Call]:
    """Make a side call, as for a title or a summary, once or only every so many turns."""
    found = editor.log.derived(repeated_side_calls) if editor.log else {}
    dropped: set[int] = set()
    for run in found.get(calls[0].prompt, []):
        # Counting from the last, so that the end of the conversation is still read.
        kept = run[::-turns] if turns else run[:1]
        dropped |= {side.call.number for side in run} - {side.call.number for side in kept}
    return [call for call in calls if call.number not in dropped]


def stop_loops(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Stop an agent from taking a step for a third time, where the result was twice the same."""
    attempts = editor.analysis(calls, Attempts)
    latest = [(call, attempts.latest(call.messages)) for call in calls]
    # It is the call before that asked for the step.
    skipped = {call.previous for call, attempt in latest if attempt and attempt.times > 2}
    taken: set[Attempt] = set()
    for _, attempt in latest:
        while attempt and attempt not in taken:
            taken.add(attempt)
            attempt = attempt.earlier
    repeats = (attempt for attempt in taken if attempt.times > 2)
    futile = {link for attempt in repeats for link in attempt.end.since(attempt.start.depth)}
    if not futile:
        return list(calls)
    rewrite = editor.pruner(lambda link: None if link in futile else link.block)
    kept = (call for call in calls if call.number not in skipped)
    return [editor.edit(call, messages=rewrite(call.messages)) for call in kept]
