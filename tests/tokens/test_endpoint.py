"""`--tokenizer api`, through the real SDK and a server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ctxaudit.tokens import endpoint
from tests.tokens.bodies import CLAUDE_TOOL, QUESTION, chat, claude, say

pytest.importorskip("anthropic")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked.append((self.path, body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(b'{"input_tokens": 777}')

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.asked, served.statuses = [], []
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{served.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
        monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        endpoint.client.cache_clear()
        yield served
        served.shutdown()
    endpoint.client.cache_clear()


def test_an_answer_is_used_and_remembered(count, server, tmp_path):
    for _ in range(2):
        [row] = count(claude(tools=[CLAUDE_TOOL], stream=True), tokenizer="api")
        assert (row["input_tokens"], row["method"], row["exact"]) == (777, "api", True)
    request = {"model": "claude-sonnet-4-5", "messages": [QUESTION], "tools": [CLAUDE_TOOL]}
    assert server.asked == [("/v1/messages/count_tokens", request)]
    assert [path.read_text() for path in tmp_path.glob("**/counts-v1/*")] == ["777"]


def test_it_is_asked_only_when_told_to_and_only_about_claude(count, server):
    count(claude(), tokenizer="auto")
    count(chat(), tokenizer="api")
    assert server.asked == []


def test_a_rate_limit_is_waited_out(sizes, server):
    server.statuses += [429, 429]
    assert sizes(claude(say("user", "\ud800")), tokenizer="api") == [777]
    assert len(server.asked) == 3


def test_a_cloud_name_is_translated(count, server):
    count(claude(model="claude-haiku-4-5@20251001"), tokenizer="api")
    assert server.asked[0][1]["model"] == "claude-haiku-4-5"


def test_a_request_that_cannot_be_counted_is_estimated(count, server):
    server.statuses.append(404)
    assert count(claude(), tokenizer="api")[0]["method"] == "claude estimate"


def test_a_refused_key_is_an_error_that_does_not_show_it(cli, log, server):
    server.statuses.append(401)
    ran = cli("count", log([claude()]), "--tokenizer", "api")
    assert ran.status == 2
    assert "401" in ran.err
    assert "test-key" not in ran.err


def test_a_missing_key_is_an_error(cli, log, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    ran = cli("count", log([claude()]), "--tokenizer", "api")
    assert (ran.status, server.asked) == (2, [])
    assert "ANTHROPIC_API_KEY" in ran.err
