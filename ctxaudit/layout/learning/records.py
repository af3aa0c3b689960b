"""Lists as JSON or Python writes them, whatever their keys are called."""

from collections.abc import Iterator
from itertools import chain, islice

from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.spans import trimmed
from ctxaudit.trace import Span

STRING = lazy(r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'""")
_TOKEN = lazy(rf"{STRING.pattern}|[\[\]{{}}(),]")
_LIST = lazy(r"""\[\s*(?=\{\s*["']|[\w.]*\([\w"']|["'])""")
_KEYED_LIST = lazy(r"""["']: ?\[""")
_MAP = lazy(r"""\{\s*(?=["'][^"'\n]*[\d./][^"'\n]*["']: ?["'])""")
_LISTS_TRIED = 8


def records_in(text: str) -> list[Span]:
    """The items of the list that is most of the text, or the passages of a map from their ids."""
    for opening in islice(chain(_LIST.finditer(text), _MAP.finditer(text)), _LISTS_TRIED):
        items = list(_items(text, opening.end()))
        if len(items) > 1 and 4 * (items[-1].end - items[0].start) > len(text):
            outside = text[: items[0].start] + text[items[-1].end :]
            # Bare strings may have their scores in a second list, which no change would follow.
            is_paired = text[items[0].start] in "\"'" and len(_KEYED_LIST.findall(outside)) > 1
            return [] if is_paired else items
    return []


def main_string(text: str) -> Span | None:
    """In a JSON object, the inside of the string that is most of it."""
    strings = STRING.finditer(text) if text.startswith(('{"', "{\n")) else ()
    found = next((each for each in strings if 2 * len(each[0]) > len(text)), None)
    return Span(found.start() + 1, found.end() - 1) if found else None


def _items(text: str, start: int) -> Iterator[Span]:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        sign = token[0][0]
        if depth == 0 and sign in ",]}":
            if (item := trimmed(text, start, token.start())).start < item.end:
                yield item
            if sign != ",":
                return
            start = token.end()
        depth += (sign in "[{(") - (sign in "]})")
