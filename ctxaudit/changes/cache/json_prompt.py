"""A prompt that is one JSON object: its fields are moved whole, so that it stays JSON."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from ctxaudit.apis.fields import as_object
from ctxaudit.trace import Span

_KEY = re.compile(r'\s*,?\s*("(?:[^"\\]|\\.)*")\s*:\s*')
_decode = json.JSONDecoder().raw_decode


class JsonPrompt(NamedTuple):
    text: str
    spans: Sequence[Span]
    steady: list[Span]
    changing: list[Span]

    def written(self, fields: Sequence[Span]) -> str:
        """An object of these fields, spaced as the original is."""
        text, spans = self.text, self.spans
        comma = text[spans[0].end : spans[1].start] if spans[1:] else ""
        inside = comma.join(text[start:end] for start, end in fields)
        return text[: spans[0].start] + inside + text[spans[-1].end :]


def json_prompt_of(text: str, fillings: Sequence[Span]) -> JsonPrompt | None:
    """None unless the text is a JSON object."""
    if not (text.lstrip().startswith("{") and as_object(text)):
        return None
    spans, at = [], text.index("{") + 1
    while key := _KEY.match(text, at):
        _, at = _decode(text, key.end())
        spans.append(Span(key.start(1), at))
    return JsonPrompt(
        text,
        spans,
        [span for span in spans if not _is_filled(span, fillings)],
        [span for span in spans if _is_filled(span, fillings)],
    )


def _is_filled(field: Span, fillings: Sequence[Span]) -> bool:
    overlaps = (min(field.end, end) - max(field.start, start) for start, end in fillings)
    return 2 * sum(max(0, overlap) for overlap in overlaps) > field.end - field.start
