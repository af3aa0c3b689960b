import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.assembly.merge import merge
from ctxaudit.trace import Call, Reply, Usage
from tests.readers.producers.wire import CHAT, CLAUDE, REAL_ID, completion, message


def record(reply_id=REAL_ID, time=1790000000, request=CHAT):
    return {"request": request, "response": completion(reply_id), "timestamp": time}


def test_overlapping_exports_count_once(calls_of):
    assert len(calls_of([record(), record(time=5)], [record(), record()])) == 2


def test_one_reply_id_on_two_requests_is_two_calls(calls_of):
    other = CHAT | {"messages": [{"role": "user", "content": "And low tide?"}]}
    assert len(calls_of([record(), record(request=other)])) == 2


@pytest.mark.parametrize("reply_id", [None, "chatcmpl-123", "msg_XXXXXXXXXXXX", "placeholder"])
def test_a_placeholder_id_merges_nothing_in_a_file(calls_of, reply_id):
    assert len(calls_of([record(reply_id), record(reply_id)])) == 2


def request(custom_id, words=1):
    body = CHAT | {"messages": [{"role": "user", "content": "tide " * words}]}
    return {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}


def result(custom_id, prompt):
    body = completion(f"{REAL_ID}{prompt}", prompt)
    return {"custom_id": custom_id, "response": {"status_code": 200, "body": body}, "error": None}


def test_batch_results_join_by_id_not_by_order(calls_of):
    failed = {"custom_id": "c", "response": None, "error": {"message": "Expired"}}
    a, b, c = calls_of(map(request, "abc"), [failed, result("b", 20), result("a", 10)])
    assert (a.usage.input, b.usage.input, c.reply.error) == (10, 20, "Expired")
    assert (a.options.tier, a.gaps) == ("batch", frozenset())


def test_batches_that_reuse_ids_find_their_own_results(calls_of):
    calls = calls_of([request("a", 500)], [request("a", 20)], [result("a", 28)], [result("a", 508)])
    assert [call.usage.input for call in calls] == [508, 28]


def test_anthropic_batches(calls_of):
    requests = {"requests": [{"custom_id": custom_id, "params": CLAUDE} for custom_id in "ab"]}
    done = {"custom_id": "a", "result": {"type": "succeeded", "message": message()}}
    a, b = calls_of([requests], [done, {"custom_id": "b", "result": {"type": "expired"}}])
    assert (a.usage.input, b.rejected) == (100, True)


def test_a_batch_costs_half(cli, log):
    def cost(*paths):
        return cli("scan", *paths, "--format", "json").json["totals"]["cost_usd"]

    batch = cost(log([request("a")], "in.jsonl"), log([result("a", 100)], "out.jsonl"))
    assert batch == pytest.approx(cost(log([record()])) / 2)


@st.composite
def shuffled_calls(draw):
    calls = [
        Call(
            draw(st.sampled_from("abc")),
            line,
            "openai-chat",
            "gpt-4o",
            reply=Reply(id=draw(st.sampled_from([None, REAL_ID]))),
            usage=draw(st.none() | st.integers(0, 2).map(lambda output: Usage(9, output))),
            time=draw(st.sampled_from([None, 1.0, 2.0])),
            identity=draw(st.sampled_from([None, "x", "y"])),
        )
        for line in range(draw(st.integers(0, 12)))
    ]
    return calls, draw(st.permutations(calls))


@given(shuffled_calls())
def test_survivors_keep_their_order_and_do_not_depend_on_it(orders):
    calls, shuffled = orders
    merged = merge(calls)
    assert merged == sorted(merge(shuffled), key=lambda call: call.line)
    assert merge(merged) == merged


def test_concatenated_batches_that_reuse_an_id(calls_of):
    asked, answered = [request("a", 500), request("a", 20)], [result("a", 508), result("a", 28)]
    for files in ([answered], [answered[1:], answered[:1]]):
        assert [call.usage.input for call in calls_of(asked, *files)] == [508, 28]


def test_failed_rows_count_once_in_a_copy_and_again_in_another_batch(calls_of):
    failed = {"custom_id": "b", "result": {"type": "expired"}}
    assert len(calls_of([result("a", 10), failed], [result("a", 10), failed])) == 2
    assert len(calls_of([result("a", 10), failed], [result("a", 20), failed])) == 4


GEMINI = {"contents": [{"parts": [{"text": "When is high tide?"}]}]}
ANSWER = {"modelVersion": "gemini-2.5-pro", "usageMetadata": {"promptTokenCount": 100}}
ON_VERTEX = {"custom_id": "a", "request": CLAUDE | {"anthropic_version": "vertex-2023-10-16"}}
ON_BEDROCK = {"recordId": "a", "modelInput": CLAUDE}


@pytest.mark.parametrize(
    "rows",
    [
        [{"key": "a", "request": GEMINI}, {"key": "a", "response": ANSWER}],
        [{"status": "", "processed_time": 1790000000, "request": GEMINI, "response": ANSWER}],
        [ON_VERTEX, ON_VERTEX | {"response": message(), "status": ""}],
        [ON_BEDROCK, ON_BEDROCK | {"modelOutput": message()}],
    ],
)
def test_the_clouds_batches(calls_of, rows):
    [call] = calls_of(*([row] for row in rows))
    assert (call.options.tier, call.usage.input, call.gaps) == ("batch", 100, frozenset())
    assert call.model != "unknown"


def test_a_record_with_a_key_of_its_own_is_no_batch(calls_of):
    [call] = calls_of([{"key": "a", "request": GEMINI, "response": ANSWER}])
    assert call.options.tier is None
