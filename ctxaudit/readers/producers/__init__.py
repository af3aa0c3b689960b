"""A file per producer. To add one, write its `PRODUCER` and list it here."""

from dataclasses import replace

from ctxaudit.readers.producer import Producer
from ctxaudit.readers.producers import (
    batch,
    bedrock,
    claude_code,
    claude_trace,
    cloud_batch,
    codex,
    har,
    helicone,
    langfuse,
    langsmith,
    litellm,
    mini_swe_agent,
    mlflow,
    openhands,
    otel,
    records,
    usage_only,
    vcr,
)

# The first that recognises an entry reads it, so the loosest shapes come last.
PRODUCERS: list[Producer] = [
    claude_trace.PRODUCER,
    cloud_batch.PRODUCER,
    # A record's other keys are the user's own, however much they look like another format's.
    replace(records.PRODUCER, recognises=lambda value: value.get("request") is not None),
    claude_code.PRODUCER,
    codex.PRODUCER,
    mini_swe_agent.PRODUCER,
    openhands.PRODUCER,
    har.PRODUCER,
    vcr.PRODUCER,
    batch.PRODUCER,
    bedrock.PRODUCER,
    litellm.PRODUCER,
    helicone.PRODUCER,
    langsmith.PRODUCER,
    langfuse.PRODUCER,
    mlflow.PRODUCER,
    otel.PRODUCER,
    usage_only.PRODUCER,
    records.PRODUCER,
]
