"""The spans of Langfuse's SDK, which its server turns into observations."""

from ctxaudit.readers.producers.langfuse import generation
from ctxaudit.readers.producers.spans.envelopes import Span, under
from ctxaudit.readers.record import Record

_ATTRIBUTES = {
    "model": "model.name",
    "model_parameters": "model.parameters",
    "prompt_name": "prompt.name",
    **{key: key for key in ("input", "output", "usage_details", "level", "status_message")},
}


def call(line: int, span: Span) -> Record | None:
    fields = {
        field: under(span.attributes, f"langfuse.observation.{key}")
        for field, key in _ATTRIBUTES.items()
    }
    return generation(line, fields)
