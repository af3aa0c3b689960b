"""A file per producer. To add one, write its `PRODUCER` and name the file here."""

from importlib import import_module

from ctxaudit.readers.interface import Producer

# The first that recognises an entry reads it. A record's other keys are the user's own, however
# much they look like another format's, so only two formats that have a `request` precede it.
_WITH_A_REQUEST = ("claude_trace", "cloud_batch", "records")
_AGENTS = ("claude_code", "codex", "gemini_cli", "copilot_cli", "opencode", "cline")
_RUNS = ("mini_swe_agent", "swe_agent", "openhands", "openhands_events", "atif")
_EVALUATIONS = ("inspect_ai", "promptfoo", "tau_bench")
_TRAFFIC = ("har", "vcr", "batch", "bedrock", "litellm", "helicone")
_TRACES = ("langsmith", "langfuse", "mlflow", "otel")
_LOOSEST = ("usage_only", "bodies")

PRODUCERS: list[Producer] = [
    import_module(f"{__name__}.{name}").PRODUCER
    for name in _WITH_A_REQUEST + _AGENTS + _RUNS + _EVALUATIONS + _TRAFFIC + _TRACES + _LOOSEST
]
