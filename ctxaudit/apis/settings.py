"""Where each format keeps the options that are part of a cache's key."""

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


def setting_path(api: str, option: str) -> str:
    """The dotted path of a field of `Options`."""
    return _PATHS.get(api, {}).get(option, option)
