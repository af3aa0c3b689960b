"""Messages and tools, in whichever SDK's or file's shape they come."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ctxaudit.review.draft import DraftMessage
from ctxaudit.review.source.sdks import fields_of, is_template
from ctxaudit.review.tracing import formats, handlebars, jinja, strings
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import TracedList, TracedMap, TracedText, Unknown, Value, known, plain
from ctxaudit.trace.rendering import FileLine

ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
ROLES |= {"assistant": "assistant", "ai": "assistant", "model": "assistant"}
_CLASSES = {"SystemMessage": "system", "HumanMessage": "user", "UserMessage": "user"}
_CLASSES |= {"AIMessage": "assistant"}
_MARKERS = {"cache_control", "cacheControl", "providerOptions", "cachePoint"}
_SCHEMAS = "parameters", "input_schema", "inputSchema"


def role_and_content(item: Value) -> tuple[str | None, Value]:
    """The role is None for what is not seen to be a message."""
    if isinstance(item, TracedList) and len(item.values) == 2:
        return ROLES.get(known(item.values[0]) or ""), item.values[1]
    fields = fields_of(item)
    content = fields.get("content", fields.get("parts"))
    if isinstance(item, Unknown):
        role = next((role for name, role in _CLASSES.items() if name in item.path), None)
        if role:
            return role, content or next(iter(item.arguments), fields.get("template"))
    named = fields.get("role")
    role = named.last.lower() if isinstance(named, Unknown) else known(named)
    return ROLES.get(role or ""), content


def messages_in(tracer: Tracer, value: Value, role: str, at: FileLine) -> list[DraftMessage]:
    """`role` is for what is only text. A list that is not known, such as a history, is left out."""
    items = value.values if isinstance(value, TracedList) else [value]
    found: list[DraftMessage] = []
    for item in items:
        own_role, content = role_and_content(item)
        is_text = isinstance(item, TracedText) or "text" in fields_of(item) or item is value
        if own_role or (is_text and item is not None):
            place = getattr(item, "lines", {}).get("content", at)
            parts = _parts(
                tracer, content if own_role else fields_of(item).get("parts", item), place
            )
            is_marked = not _MARKERS.isdisjoint(fields_of(item))
            found += (DraftMessage(own_role or role, w, m or is_marked) for w, m in parts)
    return [message for message in found if message.words.fragments]


def _parts(tracer: Tracer, content: Value, at: FileLine) -> Iterator[tuple[TracedText, bool]]:
    for part in content.values if isinstance(content, TracedList) else [content]:
        fields = fields_of(part)
        text = fields.get("text", part)
        if isinstance(text, TracedText | Unknown):
            yield strings.as_words(tracer, text, at), not _MARKERS.isdisjoint(fields)


def from_template(
    tracer: Tracer, template: Unknown, given: Value, at: FileLine
) -> list[DraftMessage]:
    """A LangChain template's messages, with their slots filled."""
    fields = fields_of(template)
    first = fields.get("template") or fields.get("messages") or next(iter(template.arguments), None)
    if isinstance(first, TracedMap):
        first = first.values.get("template")
    variables = given if isinstance(given, TracedMap) else TracedMap()
    variables = replace(
        variables, values={**variables.values, **fields_of(fields.get("partial_variables"))}
    )
    syntax = known(fields.get("template_format") or fields.get("templateFormat"))
    fill = {"jinja2": jinja.render, "mustache": handlebars.render}.get(syntax or "", formats.braces)
    found = []
    for item in first.values if isinstance(first, TracedList) else [first]:
        is_final = isinstance(item, Unknown) and not is_template(item)  # a message, not a template
        role = "system" if "SystemMessage" in template.path else "user"
        for message in messages_in(tracer, TracedList((item,)), role, at):
            words = message.words if is_final else fill(tracer, message.words, variables)
            found.append(message._replace(words=words))
    return found


def tools_in(value: Value) -> list[Any] | None:
    """As {name, description, parameters}. None unless each of them is at least named."""
    if isinstance(value, TracedMap):
        inside = value.values.get("result", value)  # MCP's `tools/list` reply
        for key in "tools", "function_declarations", "functionDeclarations":
            if key in fields_of(inside):
                return tools_in(fields_of(inside)[key])
        tools = [_tool(each, name) for name, each in value.values.items()]
    elif isinstance(value, TracedList):
        tools = []
        for each in value.values:
            fields = fields_of(each)
            group = fields.get("function_declarations", fields.get("functionDeclarations"))
            tools += tools_in(group) or [None] if group else [_tool(each)]
    else:
        return None
    return None if None in tools else tools


def _tool(value: Value, name: str | None = None) -> dict[str, Any] | None:
    fields = dict(fields_of(value))
    if name and isinstance(value, Unknown) and value.arguments:  # Vercel's tool({...})
        fields |= fields_of(value.arguments[0])
    fields |= fields_of(fields.get("function") or fields.get("toolSpec"))
    name = known(fields.get("name")) or name
    if not name or not fields:
        return None
    schema = next((plain(fields[key]) for key in _SCHEMAS if key in fields), None)
    tool = {"name": name, "description": str(plain(fields.get("description")) or "")}
    deferred = {"defer_loading": True} if fields.get("defer_loading") is True else {}
    return tool | {"parameters": schema if isinstance(schema, dict) else {}} | deferred
