import json
import signal
import subprocess
import sys
import threading
import time
from itertools import count
from pathlib import Path

import pytest

from ctxaudit.errors import UsageError
from ctxaudit.experiments.sending.endpoint import Endpoint
from tests.lockers import chat, lockers, reader
from tests.provider import TEXT, Reply, answer

TOP = "--chunks", "top:3"
PROMPT = lockers(1)[0]["request"]["messages"][1]["content"]
OWN = {"name": "open_locker", "description": "Opens it."}
CHAT = {"model": "gpt-4o", "messages": [{"role": "user", "content": PROMPT}], "stream": True}
CHAT |= {
    "store": True,
    "n": 3,
    "web_search_options": {},
    "extra_body": {"plugins": [{"id": "web"}]},
}
CHAT |= {"tools": [{"type": "function", "function": OWN}]}
RESPONSES = {"model": "gpt-4o", "input": PROMPT, "store": True, "background": True}
RESPONSES |= {"tools": [{"type": "web_search"}, {"type": "mcp"}, {"type": "function"} | OWN]}
ANTHROPIC = {"model": "claude-sonnet-4-5", "max_tokens": 99, "messages": CHAT["messages"]}
ANTHROPIC |= {"stream": True}
ANTHROPIC |= {"tools": [{"type": "web_search_20250305", "name": "web"}, OWN | {"input_schema": {}}]}
GEMINI = {"model": "gemini-2.5-flash", "contents": [{"role": "user", "parts": [{"text": PROMPT}]}]}
GEMINI |= {"tools": [{"googleSearch": {}}, {"functionDeclarations": [OWN]}]}
GEMINI_SDK = {"model": "gemini-2.5-flash", "contents": PROMPT}
GEMINI_SDK |= {"config": {"tools": [{"google_search": {}}, {"function_declarations": [OWN]}]}}
ROUTES = {
    "/v1/chat/completions": CHAT,
    "/v1/responses": RESPONSES,
    "/v1/messages": ANTHROPIC,
    "/v1/models/gemini-2.5-flash:generateContent": GEMINI,
}
EVERY_API = pytest.mark.parametrize("body", [*ROUTES.values(), GEMINI_SDK], ids=[*ROUTES, "sdk"])


@EVERY_API
def test_each_sdk_sends_it_with_no_hosted_tool_no_storage_and_no_stray_key(
    send, provider, monkeypatch, body
):
    for vendor in "OPENAI", "ANTHROPIC", "GEMINI":
        monkeypatch.setenv(f"{vendor}_API_KEY", "private")
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Gateway: private")
    monkeypatch.setenv("OPENAI_ORG_ID", "private")
    done = send("verify", [{"request": body, "expected": TEXT}], *TOP, model=None)
    assert done.json["arms"][0]["scores"] == {"unchanged": 1, "changed": 1}
    assert [b"[Source 4]" in each.body for each in provider.seen] == [True, False]
    for seen in provider.seen:
        sent, tools = seen.json, json.dumps(seen.json["tools"]).lower()
        assert ROUTES[seen.path]["model"] == body["model"]
        assert "open_locker" in tools and "search" not in tools and "mcp" not in tools
        assert not {"stream", "n", "background", "mcp_servers", "plugins"} & sent.keys()
        assert "web_search_options" not in sent
        assert sent.get("store") is (False if body is RESPONSES else None)
        assert "tokens" in seen.body.decode().lower()  # an output limit bounds the cost
        assert "private" not in str(seen.headers) and "authorization" not in seen.headers


@EVERY_API
def test_each_sdk_sends_the_named_key_and_retries_when_the_endpoint_is_busy(
    send, provider, monkeypatch, body
):
    monkeypatch.setenv("MY_KEY", "mine")
    statuses = iter([429, 503])

    def busy_at_first(seen):
        status = next(statuses, None)
        return Reply({"error": {}}, status, {"Retry-After": "0"}) if status else answer(seen)

    provider.answer = busy_at_first
    flags = *TOP, "--api-key-env", "MY_KEY"
    done = send("verify", [{"request": body, "expected": TEXT}], *flags, model=None)
    assert done.json["arms"][0]["scores"] == {"unchanged": 1, "changed": 1}
    assert ["mine" in str(each.headers) for each in provider.seen] == [True] * 4
    assert "mine" not in Path("ctxaudit.replies").read_text()


@EVERY_API
def test_a_redirect_is_not_followed(send, provider, body):
    provider.answer = lambda _: Reply({}, 307, {"Location": f"{provider.url}/elsewhere"})
    done = send("verify", [{"request": body}], *TOP, model=None)
    assert (done.status, len(provider.seen)) == (2, 1)
    assert "Redirects are not followed" in done.err


def test_a_hosted_tool_that_is_added_midway_is_taken_out(send, provider):
    added = {"type": "additional_tools", "role": "developer", "tools": RESPONSES["tools"]}
    body = {"model": "gpt-4o", "input": [added, {"role": "user", "content": PROMPT}]}
    assert send("verify", [{"request": body}], *TOP, model=None).status == 0
    assert {tool["type"] for each in provider.seen for tool in each.json["input"][0]["tools"]} == {
        "function"
    }


def test_a_model_that_searches_by_itself_is_not_called(send, provider):
    done = send("verify", lockers(1, model="gpt-4o-search-preview"), *TOP)
    assert (done.status, provider.seen) == (2, [])


def test_a_refused_key_stops_the_run_and_is_not_shown(send, provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", "hunter2")
    provider.answer = lambda _: Reply({"error": {"message": "Bad key hunter2"}}, 401)
    done = send("verify", lockers(20), *TOP, "--api-key-env", "MY_KEY", model=None)
    assert (done.status, len(provider.seen)) == (2, 1)
    assert "401" in done.err and "hunter2" not in done.err


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1", "OPENAI"),
        ("https://api.anthropic.com", "ANTHROPIC"),
        ("https://generativelanguage.googleapis.com", "GEMINI"),
        ("https://gateway.example/v1/", "OPENAI"),
        ("https://api.openai.com.example/v1", None),
        ("http://localhost:8000/v1", None),
    ],
)
def test_a_vendors_key_is_for_its_own_host(provider, monkeypatch, url, key):
    for vendor in "OPENAI", "ANTHROPIC", "GEMINI":
        monkeypatch.setenv(f"{vendor}_API_KEY", vendor)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    assert Endpoint.parse(url).key() == key


def test_no_key_crosses_the_internet_unencrypted(monkeypatch):
    monkeypatch.setenv("MY_KEY", "mine")
    with pytest.raises(UsageError, match="without https"):
        Endpoint.parse("http://gateway.example/v1", "MY_KEY").key()


@pytest.mark.parametrize(
    "body", [RESPONSES | {"conversation": "conv_1"}, ANTHROPIC | {"mcp_servers": [{"name": "m"}]}]
)
def test_a_prompt_that_is_stored_at_the_provider_is_not_sent(send, provider, body):
    done = send("verify", [{"request": body}], *TOP)
    assert (done.status, provider.seen) == (2, [])
    assert "stored at the provider" in done.err


@pytest.mark.parametrize("reply", [Reply(b"<html>Sign in</html>"), Reply({}, 404), Reply({}, 400)])
def test_an_endpoint_that_never_answers_ends_the_run_early(send, provider, reply):
    provider.answer = lambda _: reply
    done = send("verify", lockers(40), *TOP, model=None)
    assert done.status == 2
    assert "keeps failing" in done.err
    assert len(provider.seen) < 20


def test_a_complaint_that_quotes_the_request_is_an_excerpt(send, provider):
    complaint = {"error": {"message": "Bad input: the vault's password: hunter22"}}
    provider.answer = lambda _: Reply(complaint, 400)
    shown = send("verify", lockers(3), *TOP, model=None).err
    assert ("vault" in shown, "hunter22" in shown) == (True, False)
    hidden = send("verify", lockers(3), *TOP, "--no-excerpts", model=None).err
    assert ("HTTP 400" in hidden, "vault" in hidden) == (True, False)


def test_a_dry_run_counts_what_a_run_sends_and_needs_no_extra(send, provider, monkeypatch):
    with monkeypatch.context() as bare:
        for name in "openai", "scipy.special", "tenacity":
            bare.setitem(sys.modules, name, None)
        flags = *TOP, "--dry-run", "--requests", "planned.jsonl"
        plan = send("verify", lockers(5, graded=False), *flags).json
        assert "pip install '.[verify]'" in send("verify", lockers(5), *TOP).err
    assert (provider.seen, Path("ctxaudit.replies").exists()) == ([], False)
    run = send("verify", lockers(5, graded=False), *TOP).json
    assert plan["requests"] == run["requests"] == len(provider.seen) == 15
    assert plan["cost_usd"] == pytest.approx(run["cost_usd"], rel=0.3)
    planned = [
        json.loads(line)["request"] for line in Path("planned.jsonl").read_text().splitlines()
    ]
    assert sorted(map(json.dumps, planned)) == sorted(json.dumps(s.json) for s in provider.seen)


def test_a_rerun_sends_only_what_a_crash_lost(send, provider):
    first = send("verify", lockers(5), *TOP).json
    assert send("verify", lockers(5), *TOP).json["arms"] == first["arms"]
    assert len(provider.seen) == 10
    replies = Path("ctxaudit.replies")
    assert replies.stat().st_mode & 0o077 == 0
    replies.write_bytes(replies.read_bytes()[:-20])
    assert [send("verify", lockers(5), *TOP).json["requests"] for _ in range(2)] == [1, 0]


def test_replies_of_a_later_version_are_left_alone(send):
    Path("ctxaudit.replies").write_text('{"format": "ctxaudit-replies", "version": 2}\n')
    assert "later ctxaudit" in send("verify", lockers(1), *TOP).err


def test_the_cost_stop_holds_when_concurrent_replies_run_to_their_limit(send, provider):
    def longest(seen):
        time.sleep(0.02)
        reply = chat(reader)(seen)
        reply.body["usage"]["completion_tokens"] = seen.json["max_completion_tokens"]
        return reply

    provider.answer = longest
    flags = *TOP, "--max-cost", "0.2", "--concurrency", "16"
    report = send("verify", lockers(30), *flags, model=None).json
    tokens = sum(len(json.dumps(each.json["messages"])) // 4 for each in provider.seen)
    spent = tokens * 2.5e-6 + len(provider.seen) * 1500 * 1e-5
    assert 0.17 < spent <= 0.2
    assert report["cost_usd"] == pytest.approx(spent)
    assert "--max-cost" in report["stopped"]


def test_requests_run_at_once(arm):
    together, turn = threading.Barrier(4, timeout=20), count()

    def model(prompt):
        if 1 <= next(turn) <= 4:
            together.wait()
        return reader(prompt)

    assert arm(lockers(4), "--concurrency", "4", model=model)["calls"] == 4
    assert not together.broken


def test_ctrl_c_keeps_every_reply_that_was_paid_for(log, provider, tmp_path):
    argv = [sys.executable, "-m", "ctxaudit", "verify", log(lockers(50)), *TOP]
    argv += ["--endpoint", provider.url, "--replies", tmp_path / "kept"]
    turn = count()

    def model(prompt):
        if next(turn) == 10:
            process.send_signal(signal.SIGINT)
        time.sleep(0.05)
        return reader(prompt)

    provider.answer = chat(model)
    process = subprocess.Popen(argv, stderr=subprocess.PIPE, text=True)
    assert "replies are kept" in process.communicate()[1]
    assert process.returncode == 130
    assert len((tmp_path / "kept").read_text().splitlines()) - 1 == len(provider.seen) < 100


def test_a_transcripts_requests_are_put_together_again(cli, provider):
    messages = [{"role": "system", "content": "Work."}, {"role": "user", "content": "Mend it."}]
    for step in range(4):
        reply = {"role": "assistant", "content": f"Step {step}."}
        response = {"model": "gpt-4o", "choices": [{"message": reply}]}
        messages += [reply | {"extra": {"response": response}}]
        messages += [{"role": "user", "content": f"Done with {step}."}]
    run = {"trajectory_format": "mini-swe-agent-1", "info": {}, "messages": messages}
    Path("run.traj.json").write_text(json.dumps(run))
    done = cli("verify", "run.traj.json", "--endpoint", provider.url, "--history", "window:1")
    assert done.status == 0, done.err
    sent = [[each["content"] for each in seen.json["messages"]] for seen in provider.seen]
    assert [each["content"] for each in messages[:8]] in sent
    assert ["Work.", "Done with 1.", "Step 2.", "Done with 2."] in sent
