"""Strings that name a variable in braces, and reach the model as they are: a missing `f`."""

import re
from collections.abc import Collection, Iterator

from ctxaudit.analysis.content.placeholders import is_announced, is_code, is_mentioned, suspects_in
from ctxaudit.review.draft import Draft
from ctxaudit.trace.rendering import FileLine, Habit, Sign


def unformatted(draft: Draft, local_names: Collection[tuple[FileLine, str]]) -> Iterator[Sign]:
    """Only where the string's own function has that variable, and no slot sends it."""
    for message in draft.messages:
        for at, name in message.words.braced_names:
            if (at, name) not in local_names or any(name in _words(s.name) for s in draft.slots):
                continue
            text = "".join(each.text or "(slot)" for each in message.words.fragments)
            if not _is_meant(name, text):
                yield Sign(Habit.UNFORMATTED, (at._replace(note=f"`{name}` is never put in"),))


def _words(expression: str) -> list[str]:
    return re.findall(r"\w+", expression)


def _is_meant(name: str, text: str) -> bool:
    return all(
        is_code(each, text) or is_mentioned(each, text) or is_announced(each, text)
        for each in suspects_in(text)
        if _words(each.text)[:1] == [name]
    )
