import os
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.capture.redaction import redacted
from tests.provider import Reply, event


def test_no_credential_is_written(record, provider, records):
    os.environ["OPENAI_BASE_URL"] = provider.url.replace("//", "//me:HUSH-0@") + "/v1"
    schema = {"properties": {"headers": {"type": "object"}, "api_key": {"type": "string"}}}
    function = {"type": "function", "name": "fetch", "parameters": schema}
    mcp = {
        "type": "mcp",
        "server_url": "https://me:HUSH-1@mcp.example/sse?token=HUSH-2",
        "authorization": "HUSH-3",
        "headers": {"X-Tenant": "HUSH-4"},
    }
    request = {
        "input": "My key is HUSH-5-and-long-enough",
        "tools": [function, mcp, {"mcpServers": [{"streamableHttpTransport": {"headers": mcp}}]}],
        "mcp_servers": [{"authorization_token": "HUSH-6"}],
    }
    replies = [
        Reply({"error": {"message": "Bad: HUSH-6, HUSH-7, sk-proj-***HUSH. No task-list."}}, 401),
        Reply(b"<html>HUSH-7</html>", 403),
        Reply([event({"response": {"tools": [mcp]}}), event({"error": "HUSH-7"})]),
    ]
    provider.answer = lambda _: replies.pop(0)

    def act(client):
        headers = {"X-Api-Key": "HUSH-5-and-long-enough"}
        for _ in range(3):
            assert (
                "HUSH" in client.post("/responses?key=HUSH-7", json=request, headers=headers).text
            )

    record(act)
    assert "HUSH" not in Path("calls.jsonl").read_text()
    first = records()[0]
    assert first["url"] == f"{provider.url}/v1/responses"
    assert first["request"]["tools"][0] == function
    assert first["response"]["error"]["message"].endswith("No task-list.")
    assert provider.seen[0].json == request
    assert provider.seen[0].headers["Authorization"].startswith("Basic ")


@given(st.text(max_size=15), st.text())
def test_a_placeholder_key_never_rewrites_a_prompt(key, text):
    call = {"status": 200, "request": {"input": text + key}, "response": {"text": key}}
    assert redacted(dict(call), [key]) == call


def test_a_key_in_a_gateways_path_is_masked(record, provider, records):
    os.environ["OPENAI_BASE_URL"] = f"{provider.url}/task-list/sk-HUSH1234/v1"
    provider.answer = lambda _: Reply({})
    record(lambda client: client.post("/responses", json={"input": "Hi"}))
    assert records()[0]["url"] == f"{provider.url}/task-list/[redacted]/v1/responses"
