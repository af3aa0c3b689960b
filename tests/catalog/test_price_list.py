"""Newer prices, from a server on loopback."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import ctxaudit
from ctxaudit.catalog import AS_OF
from tests.tokens.bodies import chat

USAGE = {"usage": {"prompt_tokens": 10, "completion_tokens": 1000}}


def published(output=99):
    prices = {"input_mtok": 0, "output_mtok": output}
    models = [
        {"id": name, "match": {"equals": name}, "prices": prices} for name in ("gpt-4o", "gpt-9")
    ]
    openai = {"id": "openai", "name": "OpenAI", "api_pattern": "", "models": models}
    return {"units": {}, "providers": [openai]}


def call(model="gpt-4o", day=AS_OF):
    sent = {"url": "https://api.openai.com/v1/chat/completions", "request": chat(model=model)}
    return {"timestamp": f"{day}T12:00:00Z", **sent, "response": USAGE}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.listed).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def fetch(cli):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def run(listed, status=200, file="prices.json"):
        server.listed, server.status = listed, status
        return cli("prices", file, "--from", f"http://127.0.0.1:{server.server_port}/prices")

    yield run
    server.shutdown()
    server.server_close()


@pytest.fixture
def cost(cli, log):
    def run(*flags, model="gpt-4o"):
        report = cli("scan", log([call(model)]), "--format", "json", *flags).json
        return report["totals"]["cost_usd"]

    return run


def test_a_fetched_list_is_used_only_where_it_is_named(fetch, cost):
    listed = cost()
    assert "Models: 2." in fetch(published()).out
    assert (cost(), cost("--prices", "prices.json")) == (listed, 0.099)
    assert (cost(model="gpt-9"), cost("--prices", "prices.json", model="gpt-9")) == (None, 0.099)
    assert cost("--prices", "prices.json", model="gpt-4o-mini") == cost(model="gpt-4o-mini") > 0
    assert ctxaudit.scan(call(), prices="prices.json").totals.cost_usd == 0.099
    Path("ctxaudit.yaml").write_text("prices: prices.json")
    assert cost() == 0.099


def test_a_baseline_is_priced_alike_or_refused(cli, log, fetch, cost):
    fetch(published())
    fetch(published(5), file="other.json")
    listed, path = cost(), log([call()])
    cli("scan", path, "-o", "old.json")
    cli("scan", path, "-o", "new.json", "--prices", "prices.json")
    assert cost("--baseline", "old.json", "--prices", "prices.json") == listed
    assert cost("--baseline", "new.json", "--prices", "prices.json") == 0.099
    for flags in (), ("--prices", "other.json"):
        ran = cli("scan", path, "--baseline", "new.json", *flags)
        assert (ran.status, "must be priced alike" in ran.err) == (2, True)
    assert "different lists" in " ".join(cli("diff", "old.json", "new.json").out.split())


@pytest.mark.parametrize(
    ("listed", "status", "said"),
    [
        (published(), 503, "HTTP 503"),
        ("<html>", 200, "no list of providers"),
        ([], 200, "it lists no model"),
        ([{"id": "openai", "models": [{"id": "x"}]}], 200, "not a list of genai-prices"),
        (published(-1), 200, "not a list of genai-prices"),
    ],
)
def test_a_failed_fetch_leaves_the_file_as_it_was(fetch, listed, status, said):
    fetch(published())
    before, ran = Path("prices.json").read_text(), fetch(listed, status)
    assert (ran.status, said in ran.err) == (2, True)
    assert Path("prices.json").read_text() == before


def test_only_a_price_file_is_replaced(log, fetch):
    assert "is not a price file" in fetch(published(), file=log([call()])).err


@pytest.mark.parametrize(
    ("change", "said"),
    [({"version": 2}, "Upgrade"), ({"kind": "x"}, "not a price file"), ({"date": 3}, "damaged")],
)
def test_a_price_file_that_cannot_be_used_is_named(cli, log, change, said):
    Path("copy.json").write_text(json.dumps(published()))
    cli("prices", "prices.json", "--from", "copy.json")
    Path("prices.json").write_text(json.dumps(json.loads(Path("prices.json").read_text()) | change))
    ran = cli("scan", log([call()]), "--prices", "prices.json")
    assert (ran.status, "prices.json" in ran.err, said in ran.err) == (2, True, True)


@pytest.mark.parametrize(("days", "is_old"), [(60, False), (61, True)])
def test_a_report_says_when_the_list_is_old(cli, log, days, is_old):
    report = cli("scan", log([call(day=AS_OF + timedelta(days))]), "--format", "json").json
    assert any(f"{days} days before the latest call" in n for n in report["notes"]) == is_old
