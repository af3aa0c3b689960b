"""Clients that behave otherwise once their address is not Anthropic's own."""

import os
from pathlib import Path

import pytest

from ctxaudit.capture import upstreams
from tests.provider import Reply, answer

VERCEL = Path(__file__).with_name("vercel")
needs_vercel = pytest.mark.skipif(
    not (VERCEL / "node_modules").exists(), reason="run npm install in tests/capture/vercel"
)


@pytest.fixture
def default(provider, monkeypatch):
    """The mock takes the place of Anthropic's address, and like it serves nothing outside /v1."""
    monkeypatch.setitem(upstreams._VARIABLES, "ANTHROPIC_BASE_URL", (provider.url, []))
    del os.environ["ANTHROPIC_BASE_URL"]
    os.environ.pop("ENABLE_TOOL_SEARCH", None)
    provider.answer = lambda seen: answer(seen) if seen.path == "/v1/messages" else Reply({}, 404)
    return provider


@needs_vercel
@pytest.mark.parametrize("path", [None, "/v1"])
def test_vercels_anthropic_provider_is_recorded(cli, default, records, path):
    if path:
        os.environ["ANTHROPIC_BASE_URL"] = default.url + path
    run = cli("record", "--", "node", VERCEL / "application.mjs")
    assert (run.status, run.err) == (0, "ctxaudit: recorded 2 calls in calls.jsonl.\n")
    assert [call["url"] for call in records()] == [f"{default.url}/v1/messages"] * 2
    assert cli("scan", "calls.jsonl", "--format", "json").json["totals"]["output_tokens"] == 6


@pytest.mark.parametrize(
    ("given", "seen"),
    [
        ({}, "true"),
        ({"ENABLE_TOOL_SEARCH": "false"}, "false"),
        ({"ANTHROPIC_BASE_URL": "{}/gateway"}, ""),  # it was off there anyway
    ],
)
def test_claude_code_keeps_its_tool_search(cli, default, given, seen):
    os.environ.update({name: value.format(default.url) for name, value in given.items()})
    cli("record", "--", "sh", "-c", 'printf %s "$ENABLE_TOOL_SEARCH" > seen')
    assert Path("seen").read_text() == seen
