"""Open-weight models, counted by their own tokenizer and chat template."""

import json
import os
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ctxaudit.errors import UsageError
from ctxaudit.tokens.encodings import TextCounter, slices
from ctxaudit.tokens.framed import Framed
from ctxaudit.trace import Call, Count

INSTALL = "pip install '.[hf]' in a clone of ctxaudit"


def is_installed() -> bool:
    return find_spec("transformers") is not None


@cache
def is_local(name: str) -> bool:
    """Whether a tokenizer can be loaded with no download."""
    if not is_installed():
        return False
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # not a name on the hub
        files = "tokenizer.json", "tokenizer_config.json"
        if all(isinstance(try_to_load_from_cache(name, file), str) for file in files):
            return True
    return Path(name).is_dir()


@cache
def load(name: str) -> Any:
    if not is_installed():
        raise UsageError(f"the tokenizer hf:{name} needs transformers: {INSTALL}")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # it would warn that torch is missing
    from transformers import AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(
            name, local_files_only=is_local(name), trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise UsageError(f"cannot load the tokenizer hf:{name}: {reason}") from error


@cache
def text_counter(name: str) -> TextCounter:
    encode = load(name).encode
    return lambda text: sum(len(encode(piece, add_special_tokens=False)) for piece in slices(text))


class Templated(Framed):
    """Exact for a Chat Completions body that the template accepts; otherwise an estimate."""

    def call(self, call: Call, body: dict[str, Any] | None = None) -> Count:
        count = super().call(call)
        if body is None or call.api != "openai-chat" or call.messages.tally.media:
            return count
        tokenizer = load(self.method.removeprefix("hf:"))
        try:
            prompt = tokenizer.apply_chat_template(
                [_as_served(message) for message in body["messages"]],
                tools=body.get("tools") or None,
                add_generation_prompt=True,
                tokenize=False,
                **_switches(body),
            )
        except (
            Exception
        ):  # a template is a program, and may raise anything for a history it refuses
            return count
        missing = self.tokenize(prompt) - call._replace(counted=count).own_tokens
        return count._replace(exact=True, tail=count.tail + missing)


def _as_served(message: dict[str, Any]) -> dict[str, Any]:
    """Servers hand a template plain text, and a tool call's arguments as an object."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "\n".join(piece["text"] for piece in content)
    served: dict[str, Any] = {key: value for key, value in message.items() if value} | {
        "content": content
    }
    if "tool_calls" in served:
        served["tool_calls"] = [_parsed(call) for call in message["tool_calls"]]
    return served


def _parsed(call: dict[str, Any]) -> dict[str, Any]:
    given = call["function"].get("arguments") or {}
    arguments = json.loads(given) if isinstance(given, str) else given
    return call | {"function": call["function"] | {"arguments": arguments}}


def _switches(body: dict[str, Any]) -> dict[str, Any]:
    """A log may turn thinking on or off, but may not supply a template of its own."""
    given = body.get("chat_template_kwargs") or {}
    return {key: given[key] for key in ("enable_thinking", "thinking") if key in given}
