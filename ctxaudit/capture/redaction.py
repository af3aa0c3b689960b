"""Takes credentials out of a record, and leaves the prompt as it was sent."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from httpx2 import Request

MASK = "[redacted]"

# Found by place, not by name alone: a tool's schema may well have a property called `headers`.
# Lists are passed through, `*` is any key, and case and underscores do not count.
_CREDENTIAL_FIELDS = [
    "api_key",
    "extra_headers",
    "headers",
    "data_sources.parameters.authentication",
    "mcp_servers.authorization_token",
    "tools.authorization",
    "tools.headers",
    "tools.*.api_key",
    "tools.*.network_policy.domain_secrets.value",
    "tools.mcp_servers.streamable_http_transport.headers",
    "tools.retrieval.external_api.api_auth",
    "tools.retrieval.external_api.auth_config",
]
_URL_FIELDS = [
    "mcp_servers.url",
    "tools.server_url",
    "tools.mcp_servers.streamable_http_transport.url",
]
# Tools are also loaded mid-conversation, and replies repeat them.
_ROOTS = ["request", "request.input", "response", "response.output", "response.response"]

_CREDENTIAL_NAME = re.compile("auth|key|token|secret|password|cookie", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/?#]*(?=@)|(?<=\?).+")
_KEY_SHAPED = r"\b(?:sk-|AIza)[\w*-]{4,}"  # with stars, as errors quote a part of the key
_KEY_IN_PATH = re.compile(f"(?<=[^/][/=]){_KEY_SHAPED}")

# Tests use keys like "test". Masking so short a word everywhere would rewrite the prompts.
_SHORTEST_ANYWHERE = 16
_SHORTEST_IN_ERRORS = 6


def credentials_of(request: Request) -> set[str]:
    """The values, less any `Bearer`, of the headers and parameters that are named like keys."""
    named = [*request.headers.multi_items(), *request.url.params.multi_items()]
    return {_bare(value) for name, value in named if _CREDENTIAL_NAME.search(name)}


def redacted(record: dict[str, Any], credentials: Iterable[str]) -> dict[str, Any]:
    """Masks the credential fields, in place, and then every copy of a known credential."""
    secrets = set(credentials)
    for holder, key in _places(record, _CREDENTIAL_FIELDS):
        secrets.update(_secrets_in(holder[key]))
        holder[key] = dict.fromkeys(holder[key], MASK) if isinstance(holder[key], dict) else MASK
    for holder, key in _places(record, _URL_FIELDS):
        if isinstance(holder[key], str):
            holder[key] = _URL_CREDENTIALS.sub(MASK, holder[key])
    if "url" in record:  # a gateway may take its key in the path
        record["url"] = _KEY_IN_PATH.sub(MASK, record["url"])

    longest_first = sorted(secrets, key=len, reverse=True)
    anywhere = [secret for secret in longest_first if len(secret) >= _SHORTEST_ANYWHERE]
    in_errors = [re.escape(s) for s in longest_first if len(s) >= _SHORTEST_IN_ERRORS]
    echoes = re.compile("|".join([*in_errors, _KEY_SHAPED]))

    def scrub(value: Any, in_error: bool) -> Any:
        if isinstance(value, dict):
            return {key: scrub(item, in_error) for key, item in value.items()}
        if isinstance(value, list):
            return [scrub(item, in_error) for item in value]
        if isinstance(value, str):
            for secret in anywhere:
                value = value.replace(secret, MASK)
            return echoes.sub(MASK, value) if in_error else value
        return value

    for holder, key in _at(record, ["response", "error"]):
        holder[key] = scrub(holder[key], True)
    failed = record.get("status", 200) >= 400
    return {key: scrub(value, failed and key == "response") for key, value in record.items()}


def _secrets_in(value: Any) -> Iterator[str]:
    """Of a map of headers, only some values are secret: `application/json` is not."""
    if isinstance(value, str):
        yield _bare(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            if _CREDENTIAL_NAME.search(key):
                yield from _secrets_in(item)


def _bare(credential: str) -> str:
    return credential.rpartition(" ")[2]


def _places(record: dict[str, Any], fields: list[str]) -> Iterator[tuple[dict[str, Any], str]]:
    for root in _ROOTS:
        for field in fields:
            yield from _at(record, _plain(f"{root}.{field}").split("."))


def _at(value: Any, path: Sequence[str]) -> Iterator[tuple[dict[str, Any], str]]:
    if isinstance(value, list):
        for item in value:
            yield from _at(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            if item and path[0] in ("*", _plain(key)):
                yield from _at(item, path[1:]) if path[1:] else [(value, key)]


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
