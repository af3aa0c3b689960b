"""Conversations that are written out as a transcript in one message."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ctxaudit.trace import Call, by_session

MIN_CALLS = 5
_SPEAKS = re.compile(r"^(?:human|user): ", re.IGNORECASE | re.MULTILINE)


def written_turns(call: Call) -> int:
    return len(_SPEAKS.findall(call.messages.block.text))


def growing_transcripts(calls: Sequence[Call]) -> dict[str, tuple[Call, Call]]:
    """By session, the first and last calls of a transcript that only grows. Where one shrinks,
    the application trims them all.
    """
    flat = [call for call in calls if call.messages.items == 1]
    counts = Counter(call.session for call in flat)
    runs = by_session(call for call in flat if counts[call.session] >= MIN_CALLS)
    found = {
        name: (run[0], run[-1])
        for name, run in runs.items()
        if run[-1].messages.tokens > run[0].messages.tokens and not _shrinks(run)
        if written_turns(run[-1]) > written_turns(run[0])
    }
    is_trimmed = found and any(_shrinks(run) and written_turns(run[-1]) for run in runs.values())
    return {} if is_trimmed else found


def _shrinks(run: list[Call]) -> bool:
    return any(earlier.messages.tokens > later.messages.tokens for earlier, later in pairwise(run))
