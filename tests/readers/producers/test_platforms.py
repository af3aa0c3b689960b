"""Tracing platforms, gateways and ledgers."""

import json

import pytest
from msgspec.structs import astuple

from ctxaudit.trace import Gap
from tests.readers.producers.wire import CHAT, CLAUDE, QUESTION, completion, message, texts

TIME = "2026-09-21T10:00:00Z"
TOOL = {"type": "function", "function": {"name": "tide", "parameters": {"type": "object"}}}


def generation(**fields):
    ids = {"id": "g", "traceId": "t", "type": "GENERATION"}
    return ids | {"startTime": TIME, "model": "gpt-4o", "input": [QUESTION]} | fields


@pytest.mark.parametrize(
    "details",
    [
        {"input": 60, "input_cached_tokens": 40, "output": 2, "output_reasoning": 3, "total": 105},
        {"input": 60, "cache_read_input_tokens": 40, "output": 5},
        {"input": 100, "input_cache_read": 40, "output": 5, "total": 105},
        {"input": 100, "prompt_details.cache_read": 40, "output": 5, "total": 145},
    ],
)
def test_langfuse_buckets(calls_of, details):
    [call] = calls_of([generation(usageDetails=details)])
    assert astuple(call.usage)[:3] == (100, 5, 40)


@pytest.mark.parametrize(
    "prompt",
    [
        QUESTION["content"],
        json.dumps([QUESTION]),
        {"system": "Be brief.", "messages": [QUESTION]},
        [{"role": "user", "parts": [{"type": "text", "content": QUESTION["content"]}]}],
        [QUESTION, {"role": "tool", "content": TOOL}],
    ],
)
def test_langfuse_input_is_free_form(calls_of, prompt):
    [call] = calls_of([{"data": [generation(input=prompt)]}])
    assert texts(call.messages) == [QUESTION["content"]]


def test_langfuse_wrappers_and_repeats_are_not_calls(calls_of):
    observations = [generation(), generation(id="wrapper", model=None)]
    trace = {"id": "t", "sessionId": "chat-1", "bookmarked": False, "observations": observations}
    [call] = calls_of([{"trace": trace, "observations": observations}])
    assert call.session == "chat-1"


def test_langsmith_posts_and_patches(calls_of):
    def serialised(kind, **fields):
        return {"lc": 1, "id": ["langchain", kind], "kwargs": fields}

    usage = {"input_tokens": 100, "output_tokens": 5, "input_token_details": {"cache_read": 40}}
    ids = {"id": "r", "trace_id": "t", "dotted_order": "1r", "session_id": "project"}
    messages = [serialised("SystemMessage", content="Be brief."), ["human", "Hello"]]
    settings = {"_type": "openai-chat", "model": "gpt-4o", "tools": [TOOL]}
    post = ids | {"run_type": "llm", "start_time": TIME, "inputs": {"messages": [messages]}}
    post["extra"] = {"invocation_params": settings, "metadata": {"thread_id": "chat-1"}}
    reply = serialised("AIMessage", content="Hi", usage_metadata=usage)
    patch = ids | {"outputs": {"generations": [[{"message": reply}]]}}
    for entries in [post, patch], [patch, post], [{"post": [post], "patch": [patch]}]:
        [call] = calls_of(entries)
        assert (astuple(call.usage)[:3], call.session, len(call.tools)) == (
            (100, 5, 40),
            "chat-1",
            1,
        )
        assert texts([*call.system, *call.messages, *call.reply.blocks]) == [
            "Be brief.",
            "Hello",
            "Hi",
        ]
        assert Gap.LIMIT not in call.gaps


def payload(**fields):
    row = {"id": "a", "call_type": "acompletion", "response_cost": 0.1, "startTime": TIME}
    return row | CHAT | {"response": completion(), "model_parameters": {"stream": False}} | fields


def test_litellm_logs_chat_messages_with_translated_tools(calls_of):
    row = payload(
        model="claude-sonnet-4-5",
        api_base="https://api.anthropic.com/v1/messages",
        messages=[QUESTION, {"role": "tool", "tool_call_id": "c", "content": "12:00"}],
        model_parameters={"tools": [{"name": "tide", "input_schema": {}}]},
    )
    [call] = calls_of([row])
    assert (len(call.tools), len(call.messages), call.gaps) == (1, 2, frozenset())


def test_litellm_rows_that_reached_no_chat_model_are_not_calls(calls_of):
    rows = [payload(), payload(id="b", cache_hit="True"), payload(id="c", call_type="aembedding")]
    assert [call.line for call in calls_of(rows)] == [1]


@pytest.mark.parametrize(
    ("content", "gap"),
    [
        ("a... (litellm_truncated skipped 9 chars)", Gap.CONTENT),
        ("redacted-by-litellm", Gap.PROMPT),
    ],
)
def test_litellm_says_what_it_left_out(calls_of, content, gap):
    [call] = calls_of([payload(messages=[{"role": "user", "content": content}])])
    assert gap in call.gaps


def test_litellm_spend_logs(calls_of):
    row = {"request_id": "a", "spend": 0.1, "model": "gpt-4o", "prompt_tokens": 10}
    row |= {"messages": "{}", "response": "{}", "cache_hit": "None"}
    stored = row | {"request_id": "b", "proxy_server_request": json.dumps(CHAT)}
    bare, whole = calls_of([row, stored])
    assert (bare.usage.input, Gap.PROMPT in bare.gaps, whole.gaps) == (10, True, frozenset())


def test_helicone_with_and_without_bodies(calls_of):
    row = {"request_id": "a", "request_created_at": TIME, "response_status": 200}
    row |= {"request_model": "claude-sonnet-4-5", "prompt_tokens": 30}
    row |= {"request_properties": {"Helicone-Session-Id": "chat-1"}}
    bodies = {"request_id": "b", "request_body": CLAUDE, "response_body": message()}
    bare, whole = calls_of([row, row | bodies])
    assert (bare.usage.input, whole.usage.input, whole.session) == (30, 100, "chat-1")


def test_bedrock_from_cloudwatch_and_with_a_body_kept_elsewhere(calls_of):
    counts = {"inputTokenCount": 60, "cacheReadInputTokenCount": 40}
    body = {"messages": [{"role": "user", "content": [{"text": "Hello"}]}]}
    logged = {"schemaType": "ModelInvocationLog", "timestamp": TIME}
    logged |= {"modelId": "arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-pro-v1:0"}
    logged |= {"input": counts | {"inputBodyJson": body}, "output": {"outputTokenCount": 5}}
    large = logged | {"input": counts | {"inputBodyS3Path": "s3://logs/1.json.gz"}}
    whole, bare = calls_of([{"events": [{"message": json.dumps(logged)}]}, large])
    assert (whole.api, whole.model) == ("bedrock", "us.amazon.nova-pro-v1:0")
    assert astuple(whole.usage)[:3] == astuple(bare.usage)[:3] == (100, 5, 40)
    assert Gap.PROMPT in bare.gaps


@pytest.mark.parametrize(
    "line",
    [
        completion(),
        message(),
        {"response": completion(), "timestamp": TIME},
        {"model": "gpt-5", "usage": {"input_tokens": 100, "output_tokens": 5}},
        {"model": "gpt-5", "usage": {"promptTokens": 100, "completionTokens": 5}},
        {"model": "gpt-5", "input_tokens": 100, "output_tokens": 5, "cache_read_tokens": 40},
        {"object": "response", "previous_response_id": None, "output": [], "model": "gpt-5"}
        | {"usage": {"input_tokens": 100, "output_tokens": 5}},
        {"modelVersion": "gemini-2.5-pro"}
        | {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 5}},
    ],
)
def test_ledgers(calls_of, line):
    [call] = calls_of([line])
    assert astuple(call.usage)[:2] == (100, 5)
    assert Gap.PROMPT in call.gaps
    assert call.model != "unknown"


def test_a_record_keeps_its_format_whatever_other_keys_it_has(calls_of):
    others = {"custom_id": "a", "usage": {"prompt_tokens": 1}, "span_id": "s", "timestamp": TIME}
    [call] = calls_of([{"request": CHAT, "response": completion(), "attributes": {}} | others])
    assert (call.producer, call.usage.input) == ("records", 100)


@pytest.mark.parametrize(
    ("details", "cache"),
    [
        ({"flex_cache_read": 40, "flex": 60}, (40, None, None)),
        ({"priority_cache_read": 40}, (40, None, None)),
        ({"cache_creation": 0, "ephemeral_5m_input_tokens": 30}, (None, 30, 0)),
        ({"ephemeral_5m_input_tokens": 30, "ephemeral_1hr_input_tokens": 20}, (None, 50, 20)),
    ],
)
def test_a_langchain_message_and_its_cache_details(calls_of, details, cache):
    usage = {"input_tokens": 100, "output_tokens": 5, "input_token_details": details}
    about = {"model_name": "gpt-5", "service_tier": "flex"}
    [call] = calls_of([{"content": "Noon.", "response_metadata": about, "usage_metadata": usage}])
    assert (call.model, call.options.tier, astuple(call.usage)[:5]) == (
        "gpt-5",
        "flex",
        (100, 5, *cache),
    )


@pytest.mark.parametrize("whole", [0, 30])
def test_langfuse_writes_by_lifetime(calls_of, whole):
    details = {"input": 70, "input_cache_creation": whole, "input_ephemeral_1h_input_tokens": 30}
    [call] = calls_of([generation(usageDetails=details | {"output": 5, "total": 105})])
    assert astuple(call.usage)[:5] == (100, 5, None, 30, 30)


@pytest.mark.parametrize(("more", "output"), [({}, 25), ({"prompt_details.cache_read": 20}, 5)])
def test_langfuse_totals_that_hold_geminis_thinking(calls_of, more, output):
    details = {"input": 100, "output": 5, "total": 125} | more
    [call] = calls_of([generation(model="gemini-2.5-pro", usageDetails=details)])
    assert astuple(call.usage)[:2] == (100, output)


def test_langsmith_runs_of_googles_sdk(calls_of):
    config = {"system_instruction": "Be brief.", "max_output_tokens": 9}
    usage = {"input_tokens": 100, "output_tokens": 5, "total_tokens": 125}
    outputs = {"usage_metadata": usage | {"output_token_details": {"reasoning": 20}}}
    [call] = calls_of(
        [{"run_type": "llm", "inputs": CHAT | {"config": config}, "outputs": outputs}]
    )
    assert (texts(call.system), call.options.output_limit) == (["Be brief."], 9)
    assert call.usage.output == 25


@pytest.mark.parametrize(
    ("path", "sizes"),
    [("/v1/messages", [140]), ("/v1/chat/completions", [100]), ("/v1/messages/count_tokens", [])],
)
def test_helicone_counts_go_by_the_endpoint(calls_of, path, sizes):
    row = {"request_created_at": TIME, "response_status": 200, "prompt_tokens": 100}
    row |= {"prompt_cache_read_tokens": 40, "target_url": f"https://api.anthropic.com{path}"}
    calls = calls_of([{"data": row}, {"request": CHAT}])
    assert [call.usage.input for call in calls[:-1]] == sizes


def test_bedrock_from_logs_insights(calls_of):
    logged = {"schemaType": "ModelInvocationLog", "modelId": "m", "input": {"inputTokenCount": 60}}
    row = [{"field": "@ptr", "value": "p"}, {"field": "@message", "value": json.dumps(logged)}]
    assert [call.usage.input for call in calls_of([{"results": [row]}])] == [60]
