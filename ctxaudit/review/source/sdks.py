"""Which calls go to a model, and where each SDK takes the parts of a request."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ctxaudit.review.values import TracedList, TracedMap, TracedText, Unknown, Value, known

MIN_INSTRUCTIONS = 200  # characters, for an argument to be a prompt by its name alone

_SDKS = {
    r"(completions|ChatCompletion)\.a?(create|parse|stream)": "openai-chat",
    r"responses\.(create|parse|stream)": "openai-responses",
    r"messages\.(create|parse|stream)": "anthropic",
    r"generate_?[cC]ontent\w*|(chats\.create|start_?[cC]hat)\(\)\.send_?[mM]essage\w*": "gemini",
    r"(litellm|[rR]outer\S*)\.a?completion": "openai-chat",
    r"ai\.(generate|stream)(Text|Object)|converse(_stream)?|ollama\S*\.chat": None,
}
_CALLS = {re.compile(rf"(^|\.)({call})\(\)$"): api for call, api in _SDKS.items()}
_SENDS = re.compile("a?create|a?parse|stream|generate|send|a?completion|converse|chat")
_CHAT_MODEL = re.compile(
    r"(Azure)?Chat(?!Prompt|Message|Completion)[A-Z]\w+|init_?[cC]hat_?[mM]odel"
)
_INVOKES = "invoke", "ainvoke", "stream", "astream", "format", "format_messages", "formatMessages"
_ONLY_KEEPS = re.compile(
    r"append|extend|push|add\w*|print|log|debug|info|warn\w*|error|len|dumps?|write\w*|save\w*"
    r"|assert\w*|expect|to[A-Z]\w+|isinstance|set[A-Z]\w*|\w*[cC]ount\w*|emit|zip|reversed"
)
SYSTEM: tuple[str, ...] = "system", "system_instruction", "systemInstruction"
SYSTEM += "instructions", "system_prompt", "systemPrompt"
MESSAGES = "messages", "input", "contents", "prompt", "message"
LIMITS = "max_tokens", "max_completion_tokens", "max_output_tokens", "maxTokens", "maxOutputTokens"
MODELS = "model", "model_name", "modelName", "modelId", "deployment_name", "azure_deployment"
_NESTED = "config", "generation_config", "generationConfig", "inferenceConfig", "json", "body"


class Sending(NamedTuple):
    """A call that sends a prompt, with all its settings in one table."""

    settings: TracedMap
    api: str | None = None
    is_certain: bool = True  # false where a prompt is only handed to something unknown
    template: Unknown | None = None  # LangChain's, which `variables` fill
    variables: Value = None

    def first(self, *names: str) -> Value:
        given = (self.settings.values.get(name) for name in names)
        return next((value for value in given if value is not None), None)


def sending(call: Unknown, options: TracedMap) -> Sending | None:
    if call.last in _INVOKES and (chain := _langchain(call)):
        return chain
    for pattern, api in _CALLS.items() if _SENDS.match(call.last) else ():
        if pattern.search(call.path):
            found = Sending(_settings(call, options, from_makers=api == "gemini"), api)
            if api == "gemini" and call.arguments and not found.first(*MESSAGES):
                found.settings.values["contents"] = call.arguments[0]
            if call.last.endswith("completion"):
                found.settings.values |= zip(("model", "messages"), call.arguments, strict=False)
            # Other SDKs have a `messages.create` too.
            return found if found.first("model", *MESSAGES) or "nthropic" in call.path else None
    if is_template(call):
        return Sending(TracedMap(is_open=True), is_certain=False, template=call)
    return None if _ONLY_KEEPS.fullmatch(call.last) else _handed_over(call, options)


def is_template(value: Value) -> bool:
    makers = "PromptTemplate", "from_messages", "fromMessages", "from_template", "fromTemplate"
    is_call = isinstance(value, Unknown) and value.path.endswith("()")
    return is_call and "PromptTemplate" in value.path and value.last.endswith(makers)


def fields_of(value: Value) -> Mapping[str, Value]:
    """Of a dictionary, or of a library's class that was given them by name."""
    if isinstance(value, Unknown):
        first = value.arguments[0] if value.arguments and value.last[:1].isupper() else None
        return {**fields_of(first), **value.options}
    return value.values if isinstance(value, TracedMap) else {}


def model_name(value: Value) -> str | None:
    if isinstance(value, Unknown) and value.arguments:  # such as openai("gpt-4o")
        name = known(value.arguments[0])
        return name if name and re.search(r"[a-z].*\d", name) else None
    return known(value)


def _settings(call: Unknown, options: TracedMap, from_makers: bool = False) -> TracedMap:
    merged = TracedMap(dict(options.values), is_open=options.is_open, lines=dict(options.lines))
    first = call.arguments[0] if call.arguments else None
    if isinstance(first, TracedMap) and not first.kind:
        merged.values |= first.values
        merged.lines |= first.lines
        merged.is_open |= first.is_open
    for maker in call.lineage()[1:] if from_makers else ():
        merged.values = {**_made_with(maker), **merged.values}
    for name in _NESTED:
        inner = merged.values.get(name)
        merged.values |= fields_of(inner)
        is_opaque = isinstance(inner, Unknown) and not fields_of(inner)
        merged.is_open |= is_opaque or getattr(inner, "is_open", False)
    return merged


def _made_with(maker: Unknown) -> Mapping[str, Value]:
    first = maker.arguments[0] if maker.arguments else None
    if maker.last in ("bind_tools", "bindTools"):
        return {"tools": first}
    if isinstance(first, TracedText) and (
        maker.last == "GenerativeModel" or _CHAT_MODEL.match(maker.last)
    ):
        return {"model": first, **maker.options}
    return {**(first.values if isinstance(first, TracedMap) else {}), **maker.options}


def _stages(chain: Value, depth: int = 8) -> list[Unknown]:
    """What `prompt | model | parser` is made of."""
    if not isinstance(chain, Unknown) or not depth:
        return []
    if chain.path == "|" or chain.last == "pipe":
        before = chain.owner and chain.owner.owner
        return [s for each in (before, *chain.arguments) for s in _stages(each, depth - 1)]
    return [chain]


def _langchain(call: Unknown) -> Sending | None:
    stages = [stage.lineage() for stage in _stages(call.owner and call.owner.owner)]
    template = next((each for stage in stages for each in stage if is_template(each)), None)
    model = next((s for s in stages if any(_CHAT_MODEL.fullmatch(each.last) for each in s)), None)
    if not (template or model):
        return None
    settings = TracedMap(is_open=model is None)
    for maker in reversed(model or []):
        settings.values |= _made_with(maker)
    given = call.arguments[0] if call.arguments else call.options.get("input")
    given = TracedMap(dict(call.options)) if call.last.startswith("format") and not given else given
    if template is None:
        settings.values["messages"] = given
    return Sending(settings, None, model is not None, template, given)


def _handed_over(call: Unknown, options: TracedMap) -> Sending | None:
    given = (*call.arguments, *call.options.values())
    if not any(isinstance(each, TracedList | TracedMap | TracedText) for each in given):
        return None
    found = Sending(_settings(call, options), is_certain=False)
    found.settings.is_open = True
    listed = (
        each for each in (found.first("messages"), *call.arguments) if isinstance(each, TracedList)
    )
    for messages in listed:
        if any(map(_is_system_message, messages.values[:1])):
            found.settings.values["messages"] = messages
            return found._replace(is_certain=found.first("model") is not None)
    instructions = found.first(*SYSTEM)
    is_prompt = isinstance(instructions, TracedText) and instructions.size >= MIN_INSTRUCTIONS
    return found if is_prompt else None


def _is_system_message(value: Value) -> bool:
    is_named_so = isinstance(value, Unknown) and value.last == "SystemMessage"
    return is_named_so or known(fields_of(value).get("role")) in ("system", "developer")
