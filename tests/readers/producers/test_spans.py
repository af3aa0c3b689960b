import json

import pytest

from ctxaudit.trace import Gap, Kind
from tests.readers.producers.wire import CHAT, QUESTION, REAL_ID, completion, texts

CALL = {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt-4o",
    "gen_ai.usage.input_tokens": 100,
}
ASKED = {"gen_ai.input.messages": json.dumps([QUESTION])}
START = 1_790_000_000


def span(number, attributes, parent=None, **more):
    ids = {"trace_id": "t", "span_id": f"s{number}", "parent_span_id": parent and f"s{parent}"}
    return ids | {"start_time": START + number, "attributes": attributes} | more


def otlp(attributes):
    pairs = [{"key": k, "value": {"stringValue": str(v)}} for k, v in attributes.items()]
    ids = {"traceId": "dA==", "spanId": "cw=="}
    return [ids | {"startTimeUnixNano": str(START * 10**9), "attributes": pairs}]


def jaeger(attributes):
    tags = [{"key": key, "value": value} for key, value in attributes.items()]
    return [{"traceID": "t", "spanID": "s", "startTime": START * 10**6, "tags": tags}]


@pytest.mark.parametrize(
    "entry",
    [
        {"resourceSpans": [{"scopeSpans": [{"spans": otlp(CALL | ASKED)}]}]},
        {"batches": [{"instrumentationLibrarySpans": [{"spans": otlp(CALL | ASKED)}]}]},
        {"data": [{"traceID": "t", "spans": jaeger(CALL | ASKED)}]},
        {"spans": [span(0, CALL | ASKED)]},
        {
            "context.span_id": "s",
            "span_kind": "LLM",
            "start_time": START * 1000,
            "attributes.llm.model_name": "gpt-4o",
            "attributes.llm.token_count.prompt": 100.0,
            "attributes.llm.token_count.completion": float("nan"),
            "attributes.llm.input_messages": [{f"message.{k}": v for k, v in QUESTION.items()}],
        },
    ],
    ids=["otlp", "tempo", "jaeger", "flat", "phoenix"],
)
def test_envelopes(calls_of, entry):
    [call] = calls_of([entry])
    assert (call.model, call.usage.input, call.time) == ("gpt-4o", 100, START)
    assert texts(call.messages) == [QUESTION["content"]]
    assert {Gap.MARKERS, Gap.LIMIT, Gap.TOOLS, Gap.SYSTEM} <= call.gaps


def test_nested_spans_are_one_call_with_the_best_of_each(calls_of):
    inner = CALL | {"gen_ai.usage.cache_read.input_tokens": 40}
    outer = CALL | ASKED | {"session.id": "chat-1"}
    [call] = calls_of([span(3, inner, 2), span(2, {}, 1), span(1, outer)])
    assert (call.usage.read, call.session, len(call.messages)) == (40, "chat-1", 1)


def test_a_call_made_by_a_tool_is_another_call(calls_of):
    tool = CALL | {"gen_ai.operation.name": "execute_tool"}
    assert len(calls_of([span(1, CALL), span(2, tool, 1), span(3, CALL, 2)])) == 2


@pytest.mark.parametrize(("reply_id", "count"), [(REAL_ID, 1), ("chatcmpl-123", 2)])
def test_siblings_are_one_call_by_a_real_reply_id(calls_of, reply_id, count):
    attributes = CALL | {"gen_ai.response.id": reply_id}
    assert len(calls_of([span(1, attributes), span(2, attributes)])) == count


def test_overlapping_exports_count_once(calls_of):
    assert len(calls_of([span(1, CALL), span(2, CALL)], [span(2, CALL), span(3, CALL)])) == 3


def test_numbered_messages_sort_as_numbers_and_a_hole_is_a_gap(calls_of):
    numbered = {f"gen_ai.prompt.{n}.content": f"m{n}" for n in (10, 0, 2)}
    [call] = calls_of([span(1, CALL | numbered)])
    assert texts(call.messages) == ["m0", "m2", "m10"]
    assert Gap.CONTENT in call.gaps


def test_messages_in_events(calls_of):
    events = [
        {"name": "gen_ai.user.message", "attributes": {"content": '[{"text": "Hello"}]'}},
        {"name": "gen_ai.choice", "attributes": {"message": '[{"text": "Hi"}]'}},
    ]
    [call] = calls_of([span(1, CALL, events=events)])
    assert (texts(call.messages), texts(call.reply.blocks)) == (["Hello"], ["Hi"])


def test_a_prompt_cut_by_the_length_limit_leaves_the_usage(calls_of):
    [call] = calls_of([span(1, CALL | {"gen_ai.input.messages": '[{"role": "user", "par'})])
    assert Gap.PROMPT in call.gaps
    assert call.usage.input == 100


def test_image_data_is_not_text(calls_of):
    parts = [{"type": "blob", "modality": "image", "content": "QUJD" * 500}]
    messages = json.dumps([{"role": "user", "parts": parts}])
    [call] = calls_of([span(1, CALL | {"gen_ai.input.messages": messages})])
    assert [block.kind for block in call.messages] == [Kind.MEDIA]


def test_a_failed_span_is_a_rejected_call(calls_of):
    attributes = CALL | ASKED | {"gen_ai.usage.input_tokens": None}
    [call] = calls_of([span(1, attributes, status={"code": 2, "message": "Too long\nTraceback"})])
    assert call.reply.error == "Too long"


@pytest.mark.parametrize(
    ("logged", "scores"),
    [([0.9, 0.4], [0.9, 0.4]), ([0.2, 0.7], [-0.2, -0.7]), ([None, None], [None, None])],
)
def test_retrieved_documents_go_to_the_next_call(calls_of, logged, scores):
    retriever = {"openinference.span.kind": "RETRIEVER"}
    for rank, score in enumerate(logged):
        retriever[f"retrieval.documents.{rank}.document.content"] = f"Passage {rank}"
        retriever[f"retrieval.documents.{rank}.document.score"] = score
    before, after = calls_of([span(3, CALL), span(2, retriever), span(1, CALL)])
    assert before.retrieved == ()
    assert [passage.score for passage in after.retrieved] == scores


def test_mlflow_counts_the_cache_inside_the_input(calls_of):
    attributes = {
        "mlflow.spanType": "CHAT_MODEL",
        "mlflow.spanInputs": CHAT,
        "mlflow.spanOutputs": completion() | {"usage": None},
        "mlflow.chat.tokenUsage": {"input_tokens": 42, "cache_read_input_tokens": 8},
    }
    spans = [span(1, {key: json.dumps(value) for key, value in attributes.items()})]
    info = {"trace_metadata": {"mlflow.trace.session": "chat-1"}}
    [call] = calls_of([{"info": info, "data": {"spans": spans}}])
    assert (call.usage.input, call.usage.read, call.session) == (42, 8, "chat-1")
    assert call.gaps == frozenset()


def layer(number, name, attributes, lasts=5):
    """A span in a trace of its own."""
    ends = START + number + lasts
    return span(number, attributes, trace_id=f"t{number}", name=name, end_time=ends)


ANSWERED = CALL | {"gen_ai.response.id": REAL_ID}


def test_layers_in_separate_traces_are_one_call(calls_of):
    outer = ANSWERED | ASKED | {"gen_ai.usage.output_tokens": 6, "session.id": "chat-1"}
    middle = {"openinference.span.kind": "LLM", "llm.model_name": "gpt-4o"}
    middle |= {"output.value": json.dumps(completion())}
    inner = ANSWERED | {"gen_ai.usage.output_tokens": 5}
    [call] = calls_of([layer(3, "sdk", inner), layer(2, "b", middle), layer(1, "a", outer)])
    assert (call.usage.output, call.session, len(call.messages)) == (5, "chat-1", 1)


@pytest.mark.parametrize(("name", "lasts"), [("chat", 5), ("stream", 0.5)])
def test_calls_that_reuse_a_reply_id_stay_apart(calls_of, name, lasts):
    assert len(calls_of([layer(1, "chat", ANSWERED, lasts), layer(2, name, ANSWERED)])) == 2


def test_attributes_that_set_the_price(calls_of):
    flex = {"openai.request.service_tier": "flex"}
    added = [
        flex,
        flex | {"openai.response.service_tier": "default"},
        {"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 30},
        {"gen_ai.provider.name": "gcp.vertex_ai"},
    ]
    asked, refused, long, vertex = calls_of([span(n, CALL | a) for n, a in enumerate(added)])
    assert (asked.options.tier, refused.options.tier) == ("flex", None)
    assert (long.usage.long_write, vertex.host) == (30, "aiplatform.googleapis.com")


@pytest.mark.parametrize(("model", "output"), [("gemini-2.5-pro", 25), ("claude-sonnet-4-5", 5)])
def test_only_geminis_surplus_in_the_total_is_thinking(calls_of, model, output):
    counts = {"gen_ai.usage.output_tokens": 5, "gen_ai.usage.total_tokens": 125}
    [call] = calls_of([span(1, CALL | counts | {"gen_ai.request.model": model})])
    assert call.usage.output == output


def test_spans_of_the_langfuse_sdk(calls_of):
    fields = {"type": "generation", "model.name": "gpt-4o", "input": json.dumps([QUESTION])}
    fields |= {"usage_details": '{"input": 100}', "model.parameters": '{"max_tokens": 9}'}
    [call] = calls_of([span(1, {f"langfuse.observation.{k}": v for k, v in fields.items()})])
    assert (call.model, call.usage.input, call.options.output_limit) == ("gpt-4o", 100, 9)


def test_a_dataframe_written_column_by_column(calls_of):
    columns = {f"attributes.{key}": {"0": value, "1": value} for key, value in CALL.items()}
    assert len(calls_of([columns | {"context.span_id": {"0": "a", "1": "b"}}])) == 2
