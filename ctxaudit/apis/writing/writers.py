"""How each format spells what an edit adds. Nothing here changes what it is given."""

import re
from typing import Any

from ctxaudit.apis.api import Json, Sections
from ctxaudit.apis.formats import anthropic, bedrock, chat, gemini, interactions, responses
from ctxaudit.apis.parts import BREAKPOINT_LIFETIMES
from ctxaudit.apis.writing.values import with_field
from ctxaudit.trace import FIVE_MINUTES, HALF_HOUR, ONE_HOUR, TWELVE_HOURS, Call

_OPENAI_MODEL = re.compile(r"gpt-(?!oss)|o\d")


class Writer:
    """What most formats do."""

    search_tool: Json | None = None  # needed as soon as a tool is deferred
    mixed_messages = True  # a user's message may hold tool results
    single_system = False  # the system prompt is one item, however many parts it has
    lists_functions = False  # one tool entry declares them all

    def text(self, text: str, role: str) -> Json:
        return {"type": "text", "text": text}

    def message(self, text: str, role: str) -> Json:
        return {"role": role, "content": text}

    def system(self, text: str) -> Json:
        return self.text(text, "system")

    def tool(self, neutral: Json) -> Json:
        raise NotImplementedError

    def marker(self, lifetime: int) -> Json:
        return {"cache_control": {"type": "ephemeral"} | _ttl(lifetime)}

    def editable(self, item: Any, section: str) -> Any:
        """An item in the one shape that edits are made on."""
        return item

    def sendable(self, item: Any) -> Any:
        return item

    def place(self, body: Json, section: str, items: Sections, call: Call) -> Json:
        return with_field(body, section, getattr(items, section) or None)

    def limit_key(self, body: Json, call: Call) -> str:
        return "max_tokens"

    def settings(self, body: Json, call: Call) -> dict[str, Json]:
        """For each option that can be written, the fields that give it the call's value."""
        options = call.options
        marker = self.marker(options.auto_marker) if options.auto_marker else {}
        return {
            "output_limit": {self.limit_key(body, call): options.output_limit},
            "auto_marker": {"cache_control": marker.get("cache_control")},
        }


def _ttl(lifetime: int) -> Json:
    return {"ttl": "1h"} if lifetime >= ONE_HOUR else {}


class _Anthropic(Writer):
    search_tool = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}  # noqa: RUF012

    def tool(self, neutral: Json) -> Json:
        return {"input_schema" if key == "parameters" else key: v for key, v in neutral.items()}

    def place(self, body: Json, section: str, items: Sections, call: Call) -> Json:
        if section != "system" or not items.system:
            return super().place(body, section, items, call)
        blocks = [self.system(item) if isinstance(item, str) else item for item in items.system]
        is_string = len(blocks) == 1 and isinstance(items.system[0], str)
        return body | {"system": items.system[0] if is_string else blocks}


class _Chat(Writer):
    mixed_messages = False

    def system(self, text: str) -> Json:
        return self.message(text, "system")

    def tool(self, neutral: Json) -> Json:
        return {"type": "function", "function": neutral}

    def marker(self, lifetime: int) -> Json:
        ttl = next((ttl for ttl, asked in BREAKPOINT_LIFETIMES.items() if asked == lifetime), None)
        if ttl or lifetime == HALF_HOUR:
            return {"prompt_cache_breakpoint": with_field({"mode": "explicit"}, "ttl", ttl)}
        return super().marker(lifetime)

    def place(self, body: Json, section: str, items: Sections, call: Call) -> Json:
        if section != "tools":
            return body | {"messages": [*items.system, *items.messages]}
        if body.get("functions") and not body.get("tools"):
            return with_field(
                body, "functions", [t.get("function", t) for t in items.tools] or None
            )
        return super().place(body, section, items, call)

    def limit_key(self, body: Json, call: Call) -> str:
        """OpenAI's newer models reject `max_tokens`; many other hosts know nothing else."""
        if call.host.endswith("/api/chat") or call.options.window:  # Ollama's own API
            return "options.num_predict"
        given = [key for key in ("max_completion_tokens", "max_tokens") if body.get(key)]
        is_openai = call.host.endswith(("openai.com", "azure.com")) or _OPENAI_MODEL.match(
            call.model
        )
        return given[0] if given else "max_completion_tokens" if is_openai else "max_tokens"

    def settings(self, body: Json, call: Call) -> dict[str, Json]:
        options = call.options
        lifetime = options.cache_lifetime
        key = "cache_salt" if "cache_salt" in body else "prompt_cache_key"  # vLLM reads only that
        return super().settings(body, call) | {
            "cache_key": {key: options.cache_key},
            "explicit_cache": {
                "prompt_cache_options.mode": "explicit" if options.explicit_cache else None
            },
            "cache_lifetime": {
                "prompt_cache_options.ttl": "12h" if lifetime == TWELVE_HOURS else None,
                "prompt_cache_retention": "in_memory" if lifetime == FIVE_MINUTES else None,
            },
        }


class _Responses(_Chat):
    search_tool = {"type": "tool_search"}  # noqa: RUF012

    def text(self, text: str, role: str) -> Json:
        return {"type": "output_text" if role == "assistant" else "input_text", "text": text}

    def message(self, text: str, role: str) -> Json:
        return super().message(text, "developer" if role == "system" else role)

    def tool(self, neutral: Json) -> Json:
        return {"type": "function"} | neutral

    def place(self, body: Json, section: str, items: Sections, call: Call) -> Json:
        if section == "tools":
            return super().place(body, section, items, call)
        system, instructions = list(items.system), None
        if call.options.instructions and system and isinstance(system[0], str):
            instructions = system.pop(0)
        system = [] if call.continues else system  # the first call of the chain stored them
        if instructions or body.get("instructions"):
            body = with_field(body, "instructions", instructions)
        if not system and len(items.messages) == 1 and isinstance(items.messages[0], str):
            return body | {"input": items.messages[0]}
        return body | {"input": self._items(system, "system") + self._items(items.messages, "user")}

    def _items(self, items: Any, role: str) -> list[Json]:
        return [self.message(item, role) if isinstance(item, str) else item for item in items]

    def limit_key(self, body: Json, call: Call) -> str:
        return "max_output_tokens"


class _Gemini(Writer):
    single_system = lists_functions = True

    def text(self, text: str, role: str) -> Json:
        return {"text": text}

    def message(self, text: str, role: str) -> Json:
        return {"role": "model" if role == "assistant" else role, "parts": [{"text": text}]}

    def system(self, text: str) -> Json:
        return {"parts": [{"text": text}]}

    def tool(self, neutral: Json) -> Json:
        return {"functionDeclarations": [{key: v for key, v in neutral.items() if v}]}

    def marker(self, lifetime: int) -> Json:
        return {}

    def editable(self, item: Any, section: str) -> Any:
        if section == "tools":
            key = gemini.spelled(item, "functionDeclarations")
            return {"functionDeclarations" if k == key else k: value for k, value in item.items()}
        content = next(iter(item.values())) if section == "system" else item
        if isinstance(content, dict) and "text" not in content:
            return content
        pieces = content if isinstance(content, list) else [content]
        return {"parts": [{"text": one} if isinstance(one, str) else one for one in pieces]}

    def place(self, body: Json, section: str, items: Sections, call: Call) -> Json:
        if section == "system":
            key = gemini.path_to(body, "systemInstruction")
            content = items.system[0] if items.system else {}
            return with_field(body, key, content.get(key, content) or None)
        if section == "tools" and not items.tools:  # it is rejected in a request with no tools
            body = with_field(body, gemini.path_to(body, "toolConfig"), None)
        key = "contents" if section == "messages" else gemini.path_to(body, section)
        return with_field(body, key, getattr(items, section) or None)

    def limit_key(self, body: Json, call: Call) -> str:
        config = gemini.path_to(body, "generationConfig")
        return f"{config}.{gemini.spelled(body.get(config) or {}, 'maxOutputTokens')}"


class _Interactions(Writer):
    mixed_messages = False

    def message(self, text: str, role: str) -> Json:
        kind = "model_output" if role == "assistant" else "user_input"
        return {"type": kind, "content": [self.text(text, role)]}

    def tool(self, neutral: Json) -> Json:
        return {"type": "function"} | neutral

    def marker(self, lifetime: int) -> Json:
        return {}

    def editable(self, item: Any, section: str) -> Any:
        return interactions.as_step(item) if section == "messages" else item

    def place(self, body: Json, section: str, items: Sections, call: Call) -> Json:
        if section == "system":
            texts = (item if isinstance(item, str) else item["text"] for item in items.system)
            return with_field(body, "system_instruction", "\n\n".join(texts) or None)
        if section == "messages":
            return body | {"input": list(map(interactions.as_step, items.messages))}
        return super().place(body, section, items, call)

    def limit_key(self, body: Json, call: Call) -> str:
        return interactions.terms.limit


class _Bedrock(Writer):
    def text(self, text: str, role: str) -> Json:
        return {"text": text}

    def message(self, text: str, role: str) -> Json:
        return {"role": role, "content": [{"text": text}]}

    def tool(self, neutral: Json) -> Json:
        spec = {key: value for key, value in neutral.items() if value and key != "parameters"}
        return {"toolSpec": spec | {"inputSchema": {"json": neutral["parameters"]}}}

    def marker(self, lifetime: int) -> Json:
        return {"cachePoint": {"type": "default"} | _ttl(lifetime)}

    def editable(self, item: Any, section: str) -> Any:
        has_blocks = section == "messages" and isinstance(item.get("content"), list)
        return item | {"content": bedrock.folded(item["content"])} if has_blocks else item

    def sendable(self, item: Any) -> Any:
        has_blocks = isinstance(item, dict) and isinstance(item.get("content"), list)
        return item | {"content": _unfolded(item["content"])} if has_blocks else item

    def place(self, body: Json, section: str, items: Sections, call: Call) -> Json:
        if section == "tools":
            path = "toolConfig.tools" if items.tools else "toolConfig"
            return with_field(body, path, _unfolded(items.tools) or None)
        return with_field(body, section, _unfolded(getattr(items, section)) or None)

    def limit_key(self, body: Json, call: Call) -> str:
        is_nova = "max_new_tokens" in (body.get("inferenceConfig") or {})
        return f"inferenceConfig.{'max_new_tokens' if is_nova else 'maxTokens'}"


def _unfolded(nodes: Any) -> list[Any]:
    result = []
    for node in nodes:
        if isinstance(node, dict) and "cachePoint" in node and len(node) > 1:
            result += [with_field(node, "cachePoint", None), {"cachePoint": node["cachePoint"]}]
        else:
            result.append(node)
    return result


WRITERS: dict[str, Writer] = {
    chat.name: _Chat(),
    responses.name: _Responses(),
    anthropic.name: _Anthropic(),
    gemini.name: _Gemini(),
    bedrock.name: _Bedrock(),
    interactions.name: _Interactions(),
}
