"""Where each format keeps the options that are part of a cache's key."""

from ctxaudit.apis.api import Json
from ctxaudit.trace import Sampling

_OPENAI = {
    "cache_key": "prompt_cache_key",
    "tier": "service_tier",
    "parallel_tools": "parallel_tool_calls",
}
_PATHS = {
    "anthropic": {
        "tier": "speed",
        "parallel_tools": "tool_choice.disable_parallel_tool_use",
        "effort": "output_config.effort",
        "output_format": "output_config.format",
    },
    "bedrock": {
        "tier": "serviceTier",
        "tool_choice": "toolConfig.toolChoice",
        "thinking": "additionalModelRequestFields.thinking",
        "effort": "additionalModelRequestFields.output_config.effort",
        "output_format": "outputConfig.textFormat",
    },
    "gemini-interactions": {"effort": "generation_config.thinking_level"},
    "openai-chat": _OPENAI | {"effort": "reasoning_effort", "output_format": "response_format"},
    "openai-responses": _OPENAI
    | {"effort": "reasoning.effort", "output_format": "text.format", "verbosity": "text.verbosity"},
}
_GROUPED = "generationConfig", "generation_config", "config", "inferenceConfig", "options"
_TELLING, _UNSAID = frozenset({*_GROUPED, "temperature", "seed", "stream"}), Sampling()


def setting_path(api: str, option: str) -> str:
    """The dotted path of a field of `Options`."""
    return _PATHS.get(api, {}).get(option, option)


def sampling_of(body: Json) -> Sampling:
    """Every API has these at the top of a request, or in its one object of settings."""
    if _TELLING.isdisjoint(body):
        return _UNSAID
    for key in _GROUPED:
        if key in body and isinstance(body[key], dict):
            body = body[key] | body
    temperature, seed = body.get("temperature"), body.get("seed")
    if isinstance(temperature, str) and temperature.replace(".", "", 1).isdecimal():
        temperature = float(temperature)  # as some tracers store it
    return Sampling(
        temperature if isinstance(temperature, int | float) else None,
        seed if isinstance(seed, int | str) else None,
        bool(body.get("stream")),
    )
