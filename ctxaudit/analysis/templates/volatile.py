"""Text that, by its look alone, is different on every call."""

import re
from collections.abc import Sequence

# More stamps than this in one text are data, such as a pasted log.
MAX_STAMPS = 3
# A stamp with no label is taken for a clock only on a short line, among a text's first.
OPENING_PIECES = 4
SHORT_LINE = 64

_LABEL = (
    r"current(?:[ _](?:local|utc|system|server))?[ _]?(?:date|time)\w*|timestamp|today is"
    r"|today's date|(?:the|local) time (?:right )?(?:now )?is|time now|it is (?:now|currently)"
    r"|now is|now(?=\W?[:=])|^\W*(?:date|time)(?=\W?[:=])"
)
_CLOCK = rf"(?:\b|^)(?:{_LABEL})\b[^\n]{{0,50}}?(?:\d:\d\d|\b1\d{{9}})"
_REQUEST_ID = (
    r"\b(?:(?:request|trace|correlation|run|call)[ _-]?id|nonce|^request|trace(?=[:=]))\b"
    r"\W{1,4}(?=[a-z_-]*\d)[\w-]{8,}"
)
_LABELLED = re.compile(f"{_CLOCK}|{_REQUEST_ID}", re.IGNORECASE)
_STAMP = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:(?!00(?!\.\d*[1-9]))\d\d")
_NOT_NOW = re.compile(
    r"\b(?:examples?|e\.g|like|such as|format\w*|if|before|after|between|until|since|effective"
    r"|updated|revised|modified|published|released?|built|version|expires?|deadline|cut-?off)\b",
    re.IGNORECASE,
)


def volatile(pieces: Sequence[str]) -> list[bool]:
    """For each piece of a text, whether it holds the current time or the request's id."""
    found = [_is_volatile(piece, index < OPENING_PIECES) for index, piece in enumerate(pieces)]
    return found if sum(found) <= MAX_STAMPS else [False] * len(found)


def _is_volatile(piece: str, opens: bool) -> bool:
    stamp = _LABELLED.search(piece) if len(piece) < 400 else None
    stamp = stamp or (_STAMP.search(piece) if opens and len(piece) <= SHORT_LINE else None)
    return stamp is not None and not _NOT_NOW.search(piece, 0, stamp.end())
