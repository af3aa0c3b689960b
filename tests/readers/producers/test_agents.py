import pytest

from ctxaudit.trace import Gap
from tests.readers.producers.wire import QUESTION, completion, message, texts


def line(number, parent, kind, **fields):
    ids = {"uuid": f"u{number}", "parentUuid": parent and f"u{parent}", "sessionId": "main"}
    return ids | {"type": kind, "timestamp": 1790000000 + number} | fields


def user(number, parent, content, **fields):
    return line(number, parent, "user", message={"role": "user", "content": content}, **fields)


def assistant(number, parent, reply, content="Done.", output=5, **fields):
    said = message(content, f"msg_01Hq7Zk2LxW9{reply}", output)
    return line(number, parent, "assistant", message=said, **fields)


def use(name):
    return [{"type": "tool_use", "id": name, "name": "Read", "input": {}}]


def result(name):
    return [{"type": "tool_result", "tool_use_id": name, "content": f"text of {name}"}]


START = [{"type": "mode", "sessionId": "main"}, user(1, None, "Go"), assistant(2, 1, "A")]


def test_a_reply_over_branching_lines_is_one_call(calls_of):
    first, second = calls_of(
        [
            user(1, None, "Go"),
            assistant(2, 1, "A", use("a"), output=1),
            assistant(3, 2, "A", use("b"), output=40),
            user(4, 2, result("a")),
            user(5, 3, result("b")),
            line(6, 5, "attachment", attachment={"type": "queued_command", "prompt": "Hurry"}),
            line(7, 6, "attachment", attachment={"type": "hook_system_message", "content": "Hi"}),
            assistant(8, 7, "B"),
        ]
    )
    assert (first.line, first.time, first.usage.output) == (2, 1790000001, 40)
    *history, reminder = texts(second.messages)
    assert history == ["Go", "{}", "{}", "text of a", "text of b"]
    assert "Hurry" in reminder
    assert {Gap.SYSTEM, Gap.TOOLS, Gap.LIMIT, Gap.MARKERS} <= second.gaps


def test_a_rewind_and_a_compaction_leave_history_behind(calls_of):
    rewound = [user(3, 2, "Left"), assistant(4, 3, "B"), user(5, 2, "Right"), assistant(6, 5, "C")]
    boundary = line(7, None, "system", subtype="compact_boundary", logicalParentUuid="u6")
    calls = calls_of([*START, *rewound, boundary, user(8, 7, "Summary"), assistant(9, 8, "D")])
    assert [texts(call.messages) for call in calls[2:]] == [["Go", "Done.", "Right"], ["Summary"]]


def test_sub_agents_have_sessions_of_their_own(calls_of):
    def progress(number, nested):
        data = {"type": "agent_progress", "agentId": "scout", "message": nested}
        return line(number, 2, "progress", data=data)

    inline = [user(3, None, "Find", isSidechain=True), assistant(4, 3, "B", isSidechain=True)]
    own = {"isSidechain": True, "agentId": "scout"}
    apart = [user(20, None, "Look", **own), assistant(21, 20, "C", **own)]
    calls = calls_of([*START, *inline, progress(5, apart[0]), progress(6, apart[1])], apart)
    assert [call.session for call in calls] == ["main", "main/u3", "main/scout"]
    assert Gap.CONTENT not in calls[-1].gaps


def test_a_resumed_session_and_a_synthetic_reply_add_no_calls(calls_of):
    synthetic = assistant(3, 2, "X")
    synthetic["message"]["model"] = "<synthetic>"
    assert len(calls_of(START, [*START, synthetic, user(4, 3, "More"), assistant(5, 4, "B")])) == 2


def test_a_long_transcript_shares_its_history(calls_of):
    lines = []
    for n in range(1, 4000, 2):
        lines += [user(n, n - 1 or None, f"Step {n}"), assistant(n + 1, n, n)]
    *_, before, last = calls_of(lines)
    assert last.messages.depth == 3999
    assert last.messages.parent.parent is before.messages


def event(kind, **payload):
    return {"timestamp": "2026-09-21T10:00:00Z", "type": kind, "payload": payload}


def says(role, text):
    return event("response_item", type="message", role=role, content=text)


def counted(total):
    info = {"last_token_usage": {"input_tokens": 100, "cached_input_tokens": 40}}
    info["total_token_usage"] = {"input_tokens": total}
    return event("event_msg", type="token_count", info=info)


def turn(number, turn_id=None):
    context = event("turn_context", model="gpt-5", turn_id=turn_id)
    return [context, says("user", f"Q{number}"), says("assistant", f"A{number}"), counted(number)]


def timed(moment):
    return f"019d0000-{moment:04x}-7000-8000-000000000000"


META = event("session_meta", id=timed(1), base_instructions={"text": "You write code."})


def test_codex_counts_a_call_when_the_totals_change(calls_of):
    unknown = event("event_msg", type="token_count", info=None)
    _, call = calls_of([META, unknown, *turn(1), counted(1), *turn(2)])
    assert texts([*call.system, *call.messages]) == ["You write code.", "Q1", "A1", "Q2"]
    assert (call.usage.input, call.usage.read, texts(call.reply.blocks)) == (100, 40, ["A2"])


def test_codex_usage_logged_ahead_of_its_reply(calls_of):
    asks = event("response_item", type="function_call", name="sh", arguments="{}", call_id="c")
    answer = event("response_item", type="function_call_output", call_id="c", output="ok")
    lines = [META, *turn(1)[:2], counted(1), asks, answer, counted(2), says("assistant", "A")]
    assert [texts(call.messages) for call in calls_of(lines)] == [["Q1"], ["Q1", "{}", "ok"]]


def test_codex_compaction_replaces_the_history(calls_of):
    compacted = event("compacted", replacement_history=[says("user", "Summary")["payload"]])
    assert texts(calls_of([META, *turn(1), compacted, *turn(2)])[1].messages) == ["Summary", "Q2"]


@pytest.mark.parametrize(("ids", "alone"), [((timed(2), timed(4)), 1), ((None, None), 2)])
def test_a_codex_fork_does_not_repeat_its_parents_calls(calls_of, ids, alone):
    parent = [META, *turn(1, ids[0])]
    fork = [event("session_meta", id=timed(3), forked_from_id=timed(1)), *parent, *turn(2, ids[1])]
    assert len(calls_of(parent, fork)) == 2
    assert len(calls_of(fork)) == alone
    assert texts(calls_of(fork)[-1].messages) == ["Q1", "A1", "Q2"]


def test_mini_swe_agent(calls_of):
    reply = {"role": "assistant", "content": "ls", "extra": {"response": completion()}}
    messages = [{"role": "system", "content": "Fix it."}, QUESTION, reply]
    messages += [{"role": "user", "content": "a.py"}, reply, {"role": "exit", "content": ""}]
    info = {"config": {"model": {"model_kwargs": {}, "set_cache_control": "default_end"}}}
    run = {"trajectory_format": "mini-swe-agent-1.1", "info": info, "messages": messages}
    _, call = calls_of([run])
    assert texts([*call.system, *call.messages]) == ["Fix it.", QUESTION["content"], "ls", "a.py"]
    assert call.gaps == {Gap.TOOLS, Gap.MARKERS}


@pytest.mark.parametrize(
    ("fields", "tools", "gaps"),
    [
        ({"tools": [{"type": "function", "function": {"name": "sh"}}]}, 1, set()),
        (
            {"tools": [{"type": "function", "function": {"name": "sh"}}], "raw_messages": []},
            0,
            set(),
        ),
        ({"tools": [{"kind": "TerminalTool"}]}, 0, {Gap.TOOLS}),
    ],
)
def test_openhands_tools_as_sent(calls_of, fields, tools, gaps):
    logged = {"messages": [QUESTION], "kwargs": {"max_completion_tokens": 9}}
    logged |= {"response": completion(), "timestamp": 1790000005, "latency_sec": 5}
    [call] = calls_of([logged | fields])
    assert (len(call.tools), call.gaps) == (tools, gaps)
    assert (call.time, call.options.output_limit) == (1790000000, 9)


def test_a_compactions_unlogged_call_is_noted(cli, log):
    boundary = line(3, None, "system", subtype="compact_boundary", logicalParentUuid="u2")
    after = [user(4, 3, "Summary"), assistant(5, 4, "B"), user(6, 5, "On"), assistant(7, 6, "C")]
    report = cli("scan", log([*START, boundary, *after]), "--format", "json").out
    assert "own call is not logged: 1. The cost is a floor." in report


@pytest.mark.parametrize(("geo", "region"), [("us", "us"), ("not_available", None)])
def test_a_reply_tells_the_region(calls_of, geo, region):
    said = assistant(2, 1, "A")
    said["message"]["usage"]["inference_geo"] = geo
    assert calls_of([user(1, None, "Go"), said])[0].options.region == region
