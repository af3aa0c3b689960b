"""Coding agents that log one growing history."""

import json

import pytest
from msgspec.structs import astuple

from ctxaudit.assembly.merge import merge
from ctxaudit.trace import Gap
from tests.readers.samples import read

T0 = 1_750_000_000_000  # June 2025, in milliseconds


def figures(calls):
    return [call.usage and astuple(call.usage)[:4] for call in calls]


def said(call):
    return [block.text for block in call.messages]


def gemini(key, text, prompt=None, **more):
    tokens = prompt and {"input": prompt, "cached": 10, "output": 5, "thoughts": 20}
    message = {"id": key, "type": "gemini", "content": text, "model": "gemini-2.5-pro"}
    return message | {"tokens": tokens} | more


def test_gemini_cli_counts_each_message_once_through_rewinds_and_replacements(calls_of):
    ask = {"id": "u1", "type": "user", "content": [{"text": "List it"}]}
    result = [{"functionResponse": {"id": "t", "name": "ls", "response": {"output": "a.py"}}}]
    listing = gemini("g1", "", 100, toolCalls=[{"id": "t", "name": "ls", "result": result}])
    calls = calls_of(
        [
            {"sessionId": "s", "projectHash": "f" * 64},
            ask,
            gemini("g1", ""),
            listing,
            {"id": "u2", "type": "user", "content": result},
            gemini("g2", "One file", 200),
            gemini("local", "Made by the program"),
            {"$rewindTo": "g1"},
            gemini("g3", "Again", 300),
            {"$set": {"messages": [{"id": "u3", "type": "user", "content": "Summary"}, listing]}},
            gemini("g4", "Done", 400),
        ]
    )
    assert figures(calls) == [(size, 25, 10, None) for size in (100, 200, 300, 400)]
    assert said(calls[1]) == ["List it", "{}", "a.py"]
    assert said(calls[2]) == ["List it"]
    assert said(calls[3]) == ["Summary", "{}", "a.py"]
    assert {Gap.SYSTEM, Gap.TOOLS} <= calls[0].gaps


def opencode(*messages):
    info = {"id": "ses_1", "directory": "/shop"}
    return {
        "info": info,
        "messages": [{"info": about, "parts": parts} for about, parts in messages],
    }


def test_opencode_steps_reasoning_errors_and_compaction(calls_of):
    def answer(text, total, **more):
        tokens = {"input": 10, "output": 30, "reasoning": 20, "cache": {"read": 80, "write": 10}}
        tokens |= {"total": total}
        parts = [{"type": "text", "text": text}, {"type": "step-finish", "tokens": tokens}]
        return {"role": "assistant", "modelID": "gpt-5", "tokens": tokens} | more, parts

    empty = {"role": "assistant", "modelID": "gpt-5", "tokens": {"input": 0, "output": 0}}
    calls = calls_of(
        [
            opencode(
                ({"role": "user"}, [{"type": "text", "text": "Hello"}]),
                answer("Inside", 130),
                (empty | {"error": {"name": "MessageAbortedError"}}, []),
                ({"role": "user"}, [{"type": "compaction"}]),
                answer("Summary", 150, summary=True),
                ({"role": "user"}, [{"type": "text", "text": "Go on"}]),
                (empty | {"error": {"name": "APIError", "data": {"message": "busy"}}}, []),
            )
        ]
    )
    assert figures(calls) == [(100, 30, 80, 10), (100, 50, 80, 10), None]
    assert calls[2].rejected
    assert said(calls[2]) == ["Summary", "Go on"]
    assert calls[0].project == "/shop"


def test_opencode_names_a_part_that_it_cannot_read(cli, log):
    answer = {"role": "assistant", "modelID": "gpt-5", "tokens": {"input": 10, "output": 3}}
    asked = [{"type": "text", "text": "Hello"}, {"type": "patch"}]
    export = opencode(({"role": "user"}, asked), (answer, [{"type": "hologram"}]))
    report = cli("scan", log([export]), "--format", "json").json
    [skipped] = report["skipped"]
    assert (report["totals"]["calls"], "type is unknown" in skipped["reason"]) == (1, True)


DETAILS = "<environment_details><model>gpt-4o</model></environment_details>"


def task(tmp_path, history, counts):
    started = [
        {"ts": ts, "type": "say", "say": "api_req_started", "text": json.dumps(each)}
        for ts, each in counts
    ]
    (tmp_path / "api_conversation_history.json").write_text(json.dumps(history))
    (tmp_path / "ui_messages.json").write_text(json.dumps(started))
    reading = read(tmp_path)
    assert reading.skipped == []
    return merge(reading.calls)


def turn(role, text, ts=None, **more):
    texts = [text, DETAILS] if role == "user" else [text]
    return {"role": role, "content": [{"type": "text", "text": t} for t in texts], "ts": ts} | more


@pytest.mark.parametrize(
    ("protocol", "time", "prompt"),
    [
        (None, T0 + 2 * 10**10, 180),
        ("anthropic", T0, 180),
        ("openai", T0, 100),
        ("anthropic", T0 + 2 * 10**10, 100),
    ],
)
def test_cline_knows_when_tokens_in_has_the_cache(tmp_path, protocol, time, prompt):
    counts = {"tokensIn": 100, "tokensOut": 5, "cacheReads": 60, "cacheWrites": 20}
    history = [turn("user", "Hi"), turn("assistant", "Hello")]
    [call] = task(tmp_path, history, [(time - 9, {}), (time, counts | {"apiProtocol": protocol})])
    assert (astuple(call.usage)[:4], call.model, call.time) == (
        (prompt, 5, 60, 20),
        "gpt-4o",
        time / 1000,
    )
    assert said(call)[0] == "Hi"


def test_a_condensed_task_is_paired_by_time(tmp_path):
    history = [
        turn("user", "Hi", T0),
        turn("assistant", "Summary", T0 + 25, isSummary=True),
        turn("user", "[read_file for 'a'] Result:", T0 + 31),
        turn("assistant", "Done", T0 + 35),
    ]
    counts = [(T0 + 10 * n, {"tokensIn": 100 * n, "tokensOut": 1}) for n in (1, 2, 3)]
    calls = task(tmp_path, history, counts)
    assert sorted((c.usage.input, bool(c.messages)) for c in calls) == [
        (100, False),
        (200, False),
        (300, True),
    ]
    assert calls[0].after_unlogged
    assert calls[0].messages.is_result
    assert calls[0].messages.block.name == "read_file"


def events(*listed):
    start = ("session.start", {"sessionId": "s", "context": {"cwd": "/shop"}})
    return [
        {"type": kind, "data": data, "id": f"e{n}", "parentId": None}
        for n, (kind, data) in enumerate([start, *listed])
    ]


def exchange(**more):
    reply = {"content": "Hello", "model": "gpt-5", "outputTokens": 5}
    return ("user.message", {"content": "Hi"} | more), ("assistant.message", reply | more)


def shutdown(count, prompt, read=0):
    usage = {"inputTokens": prompt, "outputTokens": 5 * count, "cacheReadTokens": read}
    metrics = {"gpt-5": {"requests": {"count": count}, "usage": usage}}
    return "session.shutdown", {"modelMetrics": metrics}


def test_copilot_shares_out_its_total_and_keeps_sub_agents_apart(calls_of):
    listed = *exchange(), *exchange(parentToolCallId="t"), *exchange(), shutdown(3, 3000, 900)
    calls = calls_of(events(*listed))
    assert sum(call.usage.input for call in calls) == 3000
    assert [(c.usage.read, c.usage.output, c.subagent) for c in calls] == [
        (0, 5, False),
        (0, 5, True),
        (900, 5, False),
    ]
    assert all(call.usage.is_share for call in calls)


@pytest.mark.parametrize("second", [shutdown(2, 300), shutdown(1, 200)])
def test_a_resumed_copilot_session_is_counted_once(calls_of, second):
    calls = calls_of(events(*exchange(), shutdown(1, 100), *exchange(), second))
    assert [call.usage.input for call in calls] == [100, 200]


def test_copilot_bills_a_compaction_and_leaves_an_open_session_unsized(calls_of):
    used = {"summaryContent": "Summary", "compactionTokensUsed": {"input": 70, "output": 9}}
    calls = calls_of(events(*exchange(), ("session.compaction_complete", used), *exchange()))
    assert [astuple(call.usage)[:2] for call in calls] == [(0, 5), (70, 9), (0, 5)]
    assert said(calls[2]) == ["Summary", "Hi"]


def stream():
    def metadata(key, prompt, read, write):
        usage = {"prompt_tokens": prompt, "completion_tokens": 5}
        usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": write}
        choices = [{"message": {"role": "assistant", "content": "Running"}}]
        reply = {"id": key, "model": "claude-sonnet-4-5", "choices": choices, "usage": usage}
        return {"source": "agent", "tool_call_metadata": {"model_response": reply}}

    def so_far(prompt):
        usage = {"prompt_tokens": prompt, "completion_tokens": prompt // 100}
        return {"llm_metrics": {"accumulated_token_usage": usage}}

    ran, saw = {"action": "run", "args": {}}, {"observation": "run", "extras": {}, "content": "ok"}
    return [
        {"source": "user", "action": "message", "args": {"content": "Hi"}},
        metadata("a", 4, 0, 900) | ran,
        metadata("a", 4, 0, 900) | saw,
        metadata("b", 1000, 900, 50) | ran | so_far(1000),
        {"source": "agent", "action": "message", "args": {"content": "Done"}} | so_far(2200),
    ]


@pytest.mark.parametrize("form", ["lines", "row", "folder"])
def test_openhands_events_add_writes_throughout(calls_of, tmp_path, form):
    if form == "folder":
        (tmp_path / "events").mkdir()
        for n, event in enumerate(stream(), start=8):
            (tmp_path / "events" / f"{n}.json").write_text(json.dumps(event, indent=1))
        calls = read(tmp_path).calls
    else:
        calls = calls_of(stream() if form == "lines" else [{"history": stream()}])
    assert [astuple(call.usage)[:2] for call in calls] == [(904, 5), (1050, 5), (1200, 12)]
    assert said(calls[1]) == ["Hi", "Running", "ok"]


def test_openhands_usage_may_be_only_in_the_rewritten_reply(calls_of):
    raw = {"model": "gpt-4o", "choices": [{"message": {"role": "assistant", "content": "Hi"}}]}
    usage = {"usage": {"prompt_tokens": 70, "completion_tokens": 9}}
    logged = {"messages": [{"role": "user", "content": "Hi"}], "kwargs": {}}
    [call] = calls_of([logged | {"raw_response": raw, "response": raw | usage}])
    assert astuple(call.usage)[:2] == (70, 9)
