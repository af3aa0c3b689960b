"""Whether chunks are the parts of one document, in its own order."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ctxaudit.layout.patterns import lazy

_POSITION = lazy(
    r"(?:(?<![a-z])(?:pages?|pp?|chunk|section|part|para(?:graph)?|lines?|slide|offset|start)"
    r"""(?:[_ ](?:label|number|index|idx|id))?["'.:=_ -]*|\u00a7 ?|\.[a-z]{2,4}[#:]L?"""
    r"|(?<![\w:-])(?=\d\d?:\d\d))(\d+(?:[.:]\d+)*)",
    re.I,
)
# In any language, as in `Vertrag.pdf, Seite 4`.
_AFTER_FILE = lazy(r"\.[a-z]{2,4}\W{1,3}[^\W\d]+\.? ?(\d+)(?![.\d]*\.\d|\d*%)")
_FILE = lazy(r"[\w/.-]+\.[a-z]{2,4}\b")
_NAME = lazy(r"""(?:source|title|file\w*|url)["'*]*[:=>] *["']?([^\n,|#)\]"'<]+)""", re.I)
_IN_DOCUMENT = lazy(r"(.*\w)[#:/_.-]\D{0,10}(\d+)")
_NO_DOCUMENT = lazy(r"\w{1,3}|(?:document|source|passage|chunk|result|article|item)s?", re.I)
_OVERLAP = 30

DocumentPosition = tuple[str, tuple[int, ...]] | None  # a document, and a position in it


def place_in_header(header: str, label: str | None, position: int) -> DocumentPosition:
    """A label that only counts the chunks, as in `Chunk 2`, says nothing of their document."""
    if label in (str(position), str(position + 1)):
        header = header.replace(label, "", 1)
    if not (found := _POSITION.search(header) or _AFTER_FILE.search(header)):
        return None
    file, name = _FILE.search(header), _NAME.search(header)
    document = file[0] if file else _POSITION.sub("", name[1]) if name else ""
    return document, tuple(map(int, re.split("[.:]", found[1])))


def place_in_id(name: str | None) -> DocumentPosition:
    found = _IN_DOCUMENT.fullmatch(name or "")
    return (found[1], (int(found[2]),)) if found and not _NO_DOCUMENT.fullmatch(found[1]) else None


def ascends(places: Iterable[DocumentPosition]) -> bool:
    advances = False
    for first, second in pairwise(places):
        if not (first and second and first[0] == second[0] and first <= second):
            return False
        advances |= first < second
    return advances


def overlap(bodies: Sequence[str]) -> bool:
    """Splitters repeat the end of each chunk at the start of the next."""
    joins = [a.find(b[:_OVERLAP], len(a) // 2) >= 0 for a, b in pairwise(bodies)]
    return 2 * sum(joins) > len(joins)
