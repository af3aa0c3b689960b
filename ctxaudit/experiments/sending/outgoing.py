"""A logged request, made fit to send again: it runs no tool and leaves nothing behind."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from ctxaudit.apis import Json
from ctxaudit.apis.formats import gemini
from ctxaudit.apis.writing.values import with_field
from ctxaudit.apis.writing.writers import WRITERS
from ctxaudit.experiments.sending.endpoint import Endpoint
from ctxaudit.trace import Call

_DELIVERY = "stream", "stream_options", "n", "background", "store", "metadata", "anthropic_version"
# Arguments of a client, which some logs keep beside those of the request.
_CLIENT = (
    *("api_key", "api_base", "base_url", "headers", "extra_headers", "extra_query", "extra_body"),
    *("timeout", "max_retries", "betas"),
)
_HOSTED = (
    *("mcp_servers", "container", "web_search_options", "search_parameters", "plugins"),
    *("data_sources", "enable_search"),
)
_ABOUT_TOOLS = "tool_choice", "parallel_tool_calls", "max_tool_calls"
# The tools that the application runs. Any other is taken to be the provider's.
_OWN_TOOL = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|computer\w*|(bash|text_editor|memory)_\d+"
)
_ADDS_TOOLS = "additional_tools", "tool_search_output"
_DECLARATIONS = "functionDeclarations", "function_declarations"


@dataclass(frozen=True, eq=False)
class Outgoing:
    call: Call  # what the body stands for: its API, model, size and output limit
    body: Json
    run: int = 0  # another number asks for another reply to the same body

    @cached_property
    def key(self) -> str:
        named = [self.call.api, self.call.model, self.run, self.body]
        return sha256(json.dumps(named).encode()).hexdigest()


def prepared(body: Json, call: Call, endpoint: Endpoint) -> Json:
    """With the call's model and output limit, for one whole reply."""
    extra = body.get("extra_body")
    body = without_hosted_tools(body | extra if isinstance(extra, dict) else body, call.api)
    body = {k: v for k, v in body.items() if v is not None and k not in (*_DELIVERY, *_CLIENT)}
    body["model"] = call.model
    if call.api == "openai-responses" or (call.api == "openai-chat" and endpoint.is_openai):
        body["store"] = False  # other servers store nothing unasked, and may reject the field
    if call.api == "gemini":
        config = gemini.path_to(body, "generationConfig")
        for key in "candidateCount", "httpOptions":
            body = with_field(body, f"{config}.{gemini.spelled(body.get(config) or {}, key)}", None)
    body = with_field(body, WRITERS[call.api].limit_key(body, call), call.options.output_limit)
    # A lone surrogate has no UTF-8.
    sendable: Json = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
    return sendable


def without_hosted_tools(body: Json, api: str) -> Json:
    """Equal to the body if it has none."""
    body = {key: value for key, value in body.items() if not (key in _HOSTED and value is not None)}
    if api == "gemini" and (config := gemini.sdk_config(body)):
        return body | {"config": without_hosted_tools(config, api)}
    if isinstance(items := body.get("input"), list):  # Responses may add tools midway
        body["input"] = [_with_own_tools(item, api) for item in items]
    tools = body.get("tools") or []
    tools = tools if isinstance(tools, list) else [tools]
    own = list(filter(None, (_own_part(tool, api) for tool in tools)))
    if own == tools:
        return body
    if not own:
        dropped = "tools", "toolConfig", "tool_config", *_ABOUT_TOOLS
        return {key: value for key, value in body.items() if key not in dropped}
    choice = body.get("tool_choice")  # an object may name a tool that has gone
    return with_field(body | {"tools": own}, "tool_choice", choice if type(choice) is str else None)


def _with_own_tools(item: Any, api: str) -> Any:
    if not (isinstance(item, dict) and item.get("type") in _ADDS_TOOLS):
        return item
    return item | {"tools": [tool for tool in item.get("tools") or () if _own_part(tool, api)]}


def _own_part(tool: Any, api: str) -> Json | None:
    if not isinstance(tool, dict):
        return None
    if api == "gemini":
        return {key: value for key, value in tool.items() if key in _DECLARATIONS or value is None}
    return tool if _OWN_TOOL.fullmatch(str(tool.get("type") or "function")) else None


def asking(text: str, api: str) -> Json:
    """The body of one message from the user."""
    key = {"gemini": "contents", "openai-responses": "input"}.get(api, "messages")
    return {key: [WRITERS[api].message(text, "user")]}
