import os
import sys
from datetime import UTC, datetime
from pathlib import Path

APPLICATION = """
import anthropic, openai
from google import genai

asked = [{"role": "user", "content": "Hi"}]
gpt, claude, gemini = openai.OpenAI(), anthropic.Anthropic(), genai.Client()
chat = dict(model="gpt-4o", messages=asked)
response = dict(model="gpt-4o", input="Hi")
message = dict(model="claude-sonnet-4-5", max_tokens=9, messages=asked)
content = dict(model="gemini-2.5-flash", contents="Hi")

gpt.models.list()
claude.messages.count_tokens(model="claude-sonnet-4-5", messages=asked)
said = [
    gpt.chat.completions.create(**chat).choices[0].message.content,
    list(gpt.chat.completions.create(**chat, stream=True))[0].choices[0].delta.content,
    gpt.responses.create(**response).output_text,
    list(gpt.responses.create(**response, stream=True))[-1].response.output_text,
    claude.messages.create(**message).content[0].text,
    claude.beta.messages.stream(**message).__enter__().get_final_text(),
    gemini.models.generate_content(**content).text,
    list(gemini.models.generate_content_stream(**content))[0].text,
]
assert said == ["Hello there."] * 8, said
"""


def test_the_real_sdks_are_recorded_whole_and_streamed(cli, provider, records):
    os.environ["ANTHROPIC_BASE_URL"] = f"{provider.url}/gateway/claude"
    before = datetime.now(UTC)
    run = cli("record", "-o", "calls.jsonl", "--", sys.executable, "-c", APPLICATION)

    assert (run.status, run.err) == (0, "ctxaudit: recorded 8 calls in calls.jsonl.\n")
    calls = records()
    assert [call["url"].removeprefix(provider.url) for call in calls] == [
        *["/v1/chat/completions"] * 2,
        *["/v1/responses"] * 2,
        *["/gateway/claude/v1/messages"] * 2,
        "/v1/models/gemini-2.5-flash:generateContent",
        "/v1/models/gemini-2.5-flash:streamGenerateContent",
    ]
    assert [type(call["response"]) for call in calls] == [dict, list] * 4
    for call, seen in zip(calls, provider.seen[2:], strict=True):
        assert list(call) == ["version", "timestamp", "url", "status", "request", "response"]
        assert (call["version"], call["status"]) == (1, 200)
        assert list(call["request"].items()) == list(seen.json.items())
        assert before < datetime.fromisoformat(call["timestamp"]) < datetime.now(UTC)
        assert "mock-key" in str(seen.headers)
    assert "mock-key" not in Path("calls.jsonl").read_text()
