"""MLflow's span attributes, each of which is JSON."""

import json
from typing import Any

from ctxaudit.readers.interface import Record
from ctxaudit.readers.producers.shared.observed import observed
from ctxaudit.readers.producers.shared.usage import usage_in
from ctxaudit.readers.producers.spans.envelopes import OtelSpan
from ctxaudit.readers.values import first, mapping, name, present


def attribute(span: OtelSpan, key: str) -> Any:
    value = span.attributes.get(key)
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def call(span: OtelSpan) -> Record:
    settings = mapping(attribute(span, "invocation_params"))
    settings |= present({"tools": attribute(span, "mlflow.chat.tools")})
    inputs, outputs = attribute(span, "mlflow.spanInputs"), attribute(span, "mlflow.spanOutputs")
    usage = usage_in(attribute(span, "mlflow.chat.tokenUsage"), cache_included=True)
    record = observed(inputs, outputs, settings, usage, span.error)
    named = first(inputs, "model") or first(settings, "model", "model_name")
    record.model = name(attribute(span, "mlflow.llm.model") or named)
    return record
