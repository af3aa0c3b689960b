"""MLflow's span attributes, each of which is JSON."""

import json
from typing import Any

from ctxaudit.readers.producers.shared.fields import first, mapping, name, present
from ctxaudit.readers.producers.shared.observed import observed
from ctxaudit.readers.producers.shared.usage import usage_in
from ctxaudit.readers.producers.spans.envelopes import Span
from ctxaudit.readers.record import Record


def attribute(span: Span, key: str) -> Any:
    value = span.attributes.get(key)
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def call(line: int, span: Span) -> Record:
    settings = mapping(attribute(span, "invocation_params"))
    settings |= present({"tools": attribute(span, "mlflow.chat.tools")})
    inputs = attribute(span, "mlflow.spanInputs")
    record = observed(
        line,
        inputs,
        attribute(span, "mlflow.spanOutputs"),
        settings=settings,
        usage=usage_in(attribute(span, "mlflow.chat.tokenUsage"), cache_included=True),
        error=span.error,
    )
    named = first(inputs, "model") or first(settings, "model", "model_name")
    record.model = name(attribute(span, "mlflow.llm.model") or named)
    return record
