"""The results of `promptfoo eval`: a row for each test, prompt and provider."""

import re

from ctxaudit.readers.interface import Json, Producer, Record
from ctxaudit.readers.producers.shared.observed import observed
from ctxaudit.readers.producers.shared.usage import billed, with_thinking
from ctxaudit.readers.values import first, mapping, mappings, name

_PROVIDER = re.compile(r"^[\w-]+:(?!//)((chat|messages|responses|completion|converse):)?")
_NO_MODEL = ("echo", "manual-input")


def recognises(value: Json) -> bool:
    if "results" not in value and "provider" not in value:
        return False
    return any(
        first(row, "prompt/raw") is not None and "provider" in row and "success" in row
        for row in _rows(value)[:1]
    )


def _rows(value: Json) -> list[Json]:
    return mappings(first(value, "results/results", "results")) if "results" in value else [value]


def read(row: Json) -> Record | None:
    response, provider = mapping(row.get("response")), str(first(row, "provider/id", "provider"))
    tokens = mapping(response.get("tokenUsage"))
    from_disk = response.get("cached") or (tokens.get("cached") and not tokens.get("prompt"))
    if from_disk or provider in _NO_MODEL or ":embedding" in provider:
        return None
    # A custom provider's id is a URL or a path, which may hold a key.
    model = None if "://" in provider else _PROVIDER.sub("", provider)
    usage = billed(
        tokens.get("prompt"),
        tokens.get("completion"),
        read=first(tokens, "completionDetails/cacheReadInputTokens")
        or tokens.get("cached")
        or None,
        write=first(tokens, "completionDetails/cacheCreationInputTokens"),
        reasoning=first(tokens, "completionDetails/reasoning"),
        total=tokens.get("total"),
    )
    usage = with_thinking(usage, tokens.get("total"), model)
    output = response.get("output")
    error = response.get("error") or (output is None and row.get("error"))  # not a failed assertion
    reply = None if output is None else {"role": "assistant", "content": output}
    record = observed(row["prompt"]["raw"], reply, {}, usage, error, response.get("finishReason"))
    record.model, record.prompt = model, str(row.get("promptId") or "")[:8]
    record.identity = name(row.get("id")) and f"promptfoo {row['id']}"
    record.fields = {"success": row["success"], "metadata": first(row, "testCase/metadata")}
    return record


PRODUCER = Producer("promptfoo", recognises, read, _rows)
