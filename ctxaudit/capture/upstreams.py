"""Where the SDKs would send their calls, and the environment that sends them to us instead."""

import os
import re
from collections.abc import Mapping
from urllib.request import getproxies

from httpx2 import URL, InvalidURL

from ctxaudit.errors import UsageError

LOOPBACK = "127.0.0.1"
TOOL_SEARCH = "ENABLE_TOOL_SEARCH"

# The official SDK's variable: its default, and the other names that frameworks know it by.
_VARIABLES = {
    "OPENAI_BASE_URL": ("https://api.openai.com/v1", ["OPENAI_API_BASE"]),
    "ANTHROPIC_BASE_URL": (
        "https://api.anthropic.com",
        ["ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"],
    ),
    "GOOGLE_GEMINI_BASE_URL": ("https://generativelanguage.googleapis.com", []),
}


def configured_upstreams() -> dict[str, URL]:
    """The real base URL for each variable that is to be redirected."""
    upstreams: dict[str, URL] = {}
    for official, (default, aliases) in _VARIABLES.items():
        given = {name: _base_url(name) for name in (official, *aliases) if os.environ.get(name)}
        # A framework may prefer the official variable once we set it. It must then lead to the
        # alias's gateway, or the gateway's key would go to the provider.
        upstreams |= {official: next(iter(given.values()), URL(default)), **given}
    return upstreams


def upstream_path(upstream: URL, path: str) -> str:
    """Vercel's SDK adds Anthropic's `/v1` only to the default address, which it no longer sees."""
    is_default = _is_anthropic(upstream)
    return f"/v1{path}" if is_default and re.match(r"/(messages|files|skills)\b", path) else path


def kept_behaviour(upstreams: Mapping[str, URL]) -> dict[str, str]:
    """Claude Code loads every tool up front once its address is not Anthropic's."""
    was_on = _is_anthropic(upstreams["ANTHROPIC_BASE_URL"]) and TOOL_SEARCH not in os.environ
    return {TOOL_SEARCH: "true"} if was_on else {}


def _is_anthropic(upstream: URL) -> bool:
    return str(upstream).rstrip("/") == _VARIABLES["ANTHROPIC_BASE_URL"][0]


def stand_in(upstream: URL, port: int) -> str:
    """Only the origin changes, so each SDK builds the paths that it would have built."""
    return str(upstream.copy_with(scheme="http", host=LOOPBACK, port=port))


def proxy_exemption() -> dict[str, str]:
    """Keeps the command from asking the user's HTTP proxy for our loopback address."""
    proxies = getproxies()
    if not proxies or proxies.get("no") == "*":
        return {}
    hosts = ",".join(filter(None, [proxies.get("no"), LOOPBACK]))
    return {"NO_PROXY": hosts, "no_proxy": hosts}


def _base_url(variable: str) -> URL:
    try:
        url = URL(os.environ[variable])
        if url.scheme in ("http", "https") and url.host:
            return url
    except InvalidURL:
        pass
    raise UsageError(f"{variable} is not an http:// or https:// URL.")
