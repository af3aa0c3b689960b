"""The window, output limits, price steps and the application's own counts."""

import base64
import json
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.analysis.budget.fit import window_use
from ctxaudit.analysis.budget.refusals import refusal
from ctxaudit.analysis.log import Log
from ctxaudit.assembly import load
from ctxaudit.catalog import Catalog
from ctxaudit.changes import CHANGES, Editor
from ctxaudit.config import Settings
from ctxaudit.replay import Replay
from ctxaudit.tokens import rivals
from tests.traffic import Writer, chat, claude, message, openai

JAPANESE = (
    "荷物が届かない場合は、注文番号を添えて配送窓口までご連絡ください。返金は七日以内に行います。"
)
SMALL = "models: {claude-sonnet-4-5: {window: 4000}, claude-sonnet-4: {window: 4000}}"


def user(text):
    return [message("user", Writer(text).prose(text) if isinstance(text, int) else text)]


def gpt4(size, limit, reply="Done.", stop="stop"):
    return openai(0, reply, stop, model="gpt-4", max_completion_tokens=limit, messages=user(size))


def refused(record, error, status=400):
    return record | {"status": status, "response": {"error": {"message": error}}}


def billed(record, tokens_in, tokens_out=5):
    is_claude = "content" in record["response"]
    keys = (
        ("input_tokens", "output_tokens") if is_claude else ("prompt_tokens", "completion_tokens")
    )
    record["response"]["usage"] = dict(zip(keys, (tokens_in, tokens_out), strict=True))
    return record


@pytest.fixture
def report(cli, log, tmp_path):
    def report(records, config=""):
        (tmp_path / "ctxaudit.yaml").write_text(config)
        run = cli("scan", log(records), "--select", "budget", "--format", "json")
        assert run.status in (0, 1), run.err
        return run.json

    return report


@pytest.fixture
def raised(report):
    """The warnings and errors."""
    return lambda *args: [f for f in report(*args)["findings"] if f["severity"] != "info"]


def needs(report):
    return {each["rule"]: each["needs"] for each in report["unchecked"]}


def kinds(findings):
    return sorted({(finding["rule"], finding["severity"]) for finding in findings})


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (gpt4(7900, None, stop="length"), [("no-output-reservation", "error")]),
        (gpt4(7200, None), [("no-output-reservation", "warning")]),
        (gpt4(6000, None, Writer(1).prose(1950)), [("no-output-reservation", "warning")]),
        (gpt4(6000, None), [("no-output-reservation", "info")]),
        (gpt4(6000, 500), []),
        (gpt4(6000, 1500), [("window-pressure", "warning")]),
        (gpt4(9000, None)["request"], [("context-overflow", "error")]),
        (gpt4(7000, 2000)["request"], [("context-overflow", "error")]),
        (gpt4(7000, 2000), [("context-overflow", "warning")]),
        (refused(gpt4(7000, 2000), "Rate limit reached", 429), []),
        (claude(0, [], "max_tokens", max_tokens=0, messages=user(50)), []),
    ],
)
def test_room_for_the_reply(report, record, expected):
    assert kinds(report([record])["findings"]) == expected


def test_advice_to_set_a_limit_does_not_hide_a_full_window(report):
    record = billed(openai(0, max_completion_tokens=None, messages=user(50)), 112_000)
    assert kinds(report([record])["findings"]) == [("window-pressure", "warning")]


def test_an_unknown_window_is_not_checked(report):
    found = report([openai(0, model="in-house", max_completion_tokens=None, messages=user(50))])
    assert found["findings"] == []
    assert needs(found)["context-overflow"] == "the model's window"


@pytest.mark.parametrize(
    ("model", "size", "limit", "severity"),
    [
        ("claude-sonnet-4", 3000, 2000, "error"),
        ("claude-sonnet-4-5", 3000, 2000, "warning"),  # it clamps
        ("claude-sonnet-4-5", 5000, 100, "error"),
    ],
)
def test_who_refuses_and_who_clamps(raised, model, size, limit, severity):
    request = claude(0, model=model, max_tokens=limit, messages=user(size))["request"]
    assert kinds(raised([request], SMALL)) == [("context-overflow", severity)]


def test_an_estimate_just_over_the_window_is_no_error(report, raised):
    request = claude(0, max_tokens=1, messages=user(4000))["request"]
    size = report([request])["totals"]["input_tokens"]
    (finding,) = raised([request], f"models: {{claude-sonnet-4-5: {{window: {size - 100}}}}}")
    assert (finding["severity"], "about" in finding["message"]) == ("warning", True)


def test_an_answer_disproves_the_catalogs_window(report):
    found = report([billed(claude(0, messages=user(50)), 600_000)])
    assert found["findings"] == []
    assert "context-overflow" in needs(found)


@pytest.mark.parametrize(
    ("error", "numbers"),
    [
        ("prompt is too long: 1,029,893 tokens > 1,000,000 maximum", (10**6, 1_029_893, None)),
        ("input length and `max_tokens` exceed context limit: 70 + 40 > 100", (100, 70, 40)),
        ("ValidationException: Input is too long for requested model.", (None, None, None)),
        ("maximum context length is 100 tokens. Your messages resulted in 120", (100, 120, None)),
        ("Input tokens exceed the configured limit of 100 tokens.", (100, None, None)),
        ("Your input exceeds the context window of this model", (None, None, None)),
        ("token count (120) exceeds the maximum number of tokens allowed (99)", (99, 120, None)),
        (
            "maximum context length is 100 tokens. However, you requested about 130 tokens "
            "(50 of text input, 20 of tool input, 60 in the output)",
            (100, 70, 60),
        ),
        (
            "maximum context length is 100 tokens. However, you requested 60 output tokens and "
            "your prompt contains at least 41 input tokens",
            (100, None, 60),
        ),
        ("request (120 tokens) exceeds the available context size (100 tokens)", (100, 120, None)),
        ("maximum prompt length is 100 but the request contains 120 tokens", (100, 120, None)),
        ("Your request exceeded model token limit: 100 (requested: 130)", (100, None, None)),
        (
            "`inputs` tokens + `max_new_tokens` must be <= 100. "
            "Given: 70 `inputs` tokens and 40 `max_new_tokens`",
            (100, 70, 40),
        ),
        ("`inputs` must have less than 100 tokens. Given: 120", (100, 120, None)),
        ("keep the first 120 tokens... loaded with context length of only 100", (100, 120, None)),
        (
            "Prompt contains 120 tokens, too large for model with 100 maximum context length",
            (100, 120, None),
        ),
        ("The prompt is too long: 120, model maximum context length: 100", (100, 120, None)),
        ("input (120 tokens) is longer than the model's context length (100", (100, 120, None)),
        ("the input token count is 120 but model only supports up to 100", (100, 120, None)),
        ("prompt token count of 120 exceeds the limit of 100", (100, 120, None)),
        (
            "too many tokens: total number of tokens in the prompt cannot exceed 99 - received 120",
            (99, 120, None),
        ),
        (
            "reduce the length of the messages. Current length is 120 while limit is 100",
            (100, None, None),
        ),
        ("Range of input length should be [1, 100]", (100, None, None)),
        ("the input length exceeds the context length", (None, None, None)),
        ("Range of max_tokens should be [1, 100]", None),
        ("too many tokens: max tokens must be less than or equal to 100", None),
        ("ThrottlingException: Too many tokens, please wait before trying again.", None),
        ("Request too large on tokens per min: limit 30000, requested 45000", None),
    ],
)
def test_the_numbers_in_a_refusal(error, numbers):
    assert refusal(error) == numbers


def test_a_limit_as_large_as_a_self_hosted_window(raised):
    record = openai(0, model="in-house", max_completion_tokens=32768, messages=user("Hello"))
    (finding,) = raised([record["request"]], "models: {in-house: {window: 32768}}")
    assert "output limit of 32,768 is too large" in finding["message"]


def test_a_catalog_maximum_sent_as_the_limit(raised):
    error = (
        "This endpoint's maximum context length is 1048576 tokens. However, you requested about "
        "1056718 tokens (110000 of text input, 3000 of tool input, 943718 in the output)"
    )
    record = openai(0, model="in-house", max_completion_tokens=943_718, messages=user(50))
    (finding,) = raised([refused(record, error)])
    assert (finding["rule"], finding["severity"]) == ("context-overflow", "error")
    assert "limit of 943,718 is too large: 113,000 tokens" in finding["message"]
    assert finding["locations"][0]["path"] == "max_completion_tokens"


@pytest.mark.parametrize("model", ["in-house", "gpt-4o"])
def test_a_refusal_that_gives_no_numbers(raised, model):
    record = refused(openai(0, model=model, messages=user(50)), "context_length_exceeded")
    (finding,) = raised([record])
    assert finding["message"] == "1 call was refused as too long."


def test_a_missing_limit_becomes_the_providers_own(raised):
    model = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    record = {
        "url": f"https://bedrock-runtime.us-east-1.amazonaws.com/model/{model}/converse",
        "request": {"messages": [message("user", [{"text": "Port this module."}])]},
        "response": {
            "output": {"message": message("assistant", [{"text": "def main("}])},
            "stopReason": "max_tokens",
            "usage": {"inputTokens": 12, "outputTokens": 4096},
        },
    }
    (finding,) = raised([record])
    assert finding["rule"] == "truncated-reply"
    assert "4,096 tokens by the provider's own limit" in finding["message"]
    assert "inferenceConfig.maxTokens" in finding["fix"]


def test_a_limit_that_cuts_every_tool_call(raised):
    use = [{"type": "tool_use", "id": "a", "name": "save", "input": {}}]
    retries = [claude(n, use, "max_tokens", max_tokens=4096, messages=user(50)) for n in range(3)]
    (finding,) = raised(retries)
    assert (finding["severity"], "lost a tool call" in finding["message"]) == ("error", True)


def test_a_mislabelled_stop_is_known_by_its_length(raised):
    def ending_at(tokens):
        return [billed(openai(0, max_completion_tokens=300, messages=user(50)), 57, tokens)]

    assert kinds(raised(ending_at(300))) == [("truncated-reply", "warning")]
    assert raised(ending_at(299)) == []


def test_a_small_limit_matters_only_for_long_form_text(raised):
    essay = openai(0, max_completion_tokens=100, messages=user("Write an essay on parcels."))
    label = openai(0, max_completion_tokens=100, messages=user("Give this essay a title."))
    assert kinds(raised([essay["request"]])) == [("truncated-reply", "warning")]
    assert raised([label["request"]]) == raised([essay]) == []


def estimated(count, **request):
    texts = [JAPANESE * size for size in (20, 30, 45)]
    return [
        openai(len(t), messages=user(t), **request) | {"estimated_tokens": count(t)} for t in texts
    ]


def test_length_over_four_on_japanese(raised):
    (finding,) = raised(estimated(lambda text: len(text) // 4))
    assert finding["rule"] == "char-count-estimate"
    assert finding["details"][1].startswith("query")
    assert "risks an overflow" in finding["details"][-1]
    assert "o200k_base" in finding["fix"]


@pytest.mark.parametrize("count", [rivals()["o200k_base"], lambda text: 777])
def test_a_right_or_an_unexplained_estimate_is_left_alone(report, count):
    assert report(estimated(count))["findings"] == []


def test_length_over_four_with_no_sign_of_use_is_advice(report):
    found = report([openai(0, messages=user(JAPANESE * 30))])["findings"]
    assert kinds(found) == [("char-count-estimate", "info")]


def test_length_over_four_lets_base64_through(raised):
    data = base64.b64encode(Writer(1).randbytes(9000)).decode()
    use = [{"type": "tool_use", "id": "a", "name": "screenshot", "input": {}}]
    result = [{"type": "tool_result", "tool_use_id": "a", "content": data}]
    messages = [*user("Look."), message("assistant", use), message("user", result)]
    record = claude(0, max_tokens=500, messages=messages)
    (finding,) = raised([refused(record, "prompt is too long: 11000 tokens > 4000 maximum")], SMALL)
    assert (finding["rule"], finding["severity"]) == ("char-count-estimate", "error")
    assert any(line.startswith("tool results") for line in finding["details"])


def test_a_gateway_that_makes_up_usage(raised):
    texts = [JAPANESE * size for size in (20, 30, 45)]
    (finding,) = raised([billed(openai(len(t), messages=user(t)), len(t) // 4) for t in texts])
    assert "logged usage is length / 4" in finding["message"]


@pytest.mark.parametrize(("length", "expected"), [(8000, 1), (8700, 0)])
def test_prompts_cut_to_a_round_length(raised, length, expected):
    system = message("system", "Summarize the notes for the depot's night shift.")
    texts = [Writer(n).prose(2500)[:length] for n in range(6)]
    records = [
        openai(n, messages=[system, *user(t)]) | {"prompt_id": "a"} for n, t in enumerate(texts)
    ]
    assert ["cut to 2,000 tokens" in each["message"] for each in raised(records)] == [
        True
    ] * expected


def test_fixed_text_of_a_round_length_is_no_budget(raised):
    system = Writer(1).prose(2500)[:7900]
    asked = [*("ok" * n for n in range(5, 10)), JAPANESE]
    records = [openai(len(q), messages=[message("system", system), *user(q)]) for q in asked]
    assert raised(records) == []


def test_the_tail_of_a_narrow_range_of_lengths_is_no_budget(raised):
    writer = Writer(1)
    lengths = [7995, *(min(7990, round(writer.gauss(7850, 45))) for _ in range(150))]
    texts = [writer.prose(2500)[:length] for length in lengths]
    records = [openai(n, messages=user(t)) | {"prompt_id": "a"} for n, t in enumerate(texts)]
    assert raised(records) == []


@pytest.mark.parametrize("added", [[36], [140, *range(20, 60), *[18] * 40]])
def test_a_cut_shows_though_a_question_follows_some_texts(raised, added):
    def text(n):
        writer = Writer(n)
        mixed = (JAPANESE * 9)[: 3 * n] + writer.prose(2500)
        return mixed[:8000] + writer.prose(60)[: added[n] if n < len(added) else 0]

    records = [openai(n, messages=user(text(n))) | {"prompt_id": "a"} for n in range(81)]
    assert [finding["rule"] for finding in raised(records)] == ["char-count-estimate"]


def test_a_fixed_number_of_values_in_a_line_is_no_budget(raised):
    def asked(seed):
        writer = Writer(seed)
        ids = (str(UUID(int=writer.getrandbits(128))) for _ in range(52))
        return f"{writer.prose(30)[: writer.randint(25, 50)]} {', '.join(ids)}"

    records = [openai(n, messages=user(asked(n))) | {"prompt_id": "a"} for n in range(80)]
    assert raised(records) == []


def test_history_trimmed_to_a_round_length(raised):
    def filled(seed):
        text = Writer(seed).prose(2500)[: 7990 - 9 * seed] if seed % 2 else JAPANESE[seed:] * 200
        return [
            *user(text[:4000]),
            message("assistant", text[4000 : 7980 - seed]),
            *user(f"{seed}?"),
        ]

    (finding,) = raised([openai(n, messages=filled(n)) | {"prompt_id": "a"} for n in range(6)])
    assert "level off at about 8,000 characters" in finding["message"]


def mixed(writer, tokens):
    return "".join(writer.choice([JAPANESE, writer.sentence()]) for _ in range(tokens // 20))


def test_a_context_cut_by_length_inside_a_template(raised):
    contexts = [mixed(Writer(n), 9000)[:12_000] for n in range(5)]
    texts = [f"Context:\n{c}\n\nQuestion: {Writer(c).prose(150)}" for c in contexts]
    [finding] = raised([openai(0, messages=user(t)) | {"prompt_id": "p"} for t in texts])
    assert "about 12,000 characters" in finding["message"]


def test_the_longest_of_many_prompts_are_no_plateau(raised):
    texts = [mixed(Writer(n), 1600)[: 1990 - 5 * n] for n in range(300)]
    assert not raised([openai(0, messages=user(t)) | {"prompt_id": "p"} for t in texts])


def test_length_over_four_of_the_serialized_messages(raised):
    messages = user(json.dumps([{"id": str(n), "on": "a"} for n in range(300)]))
    record = openai(0, messages=messages) | {"estimated_tokens": len(json.dumps(messages)) // 4}
    assert kinds(raised([record])) == [("char-count-estimate", "warning")]


def test_usage_of_length_over_four_far_under_an_exact_count(raised):
    record = billed(openai(0, messages=user(JAPANESE * 40)), len(JAPANESE) * 10)
    assert kinds(raised([record])) == [("char-count-estimate", "warning")]


def test_a_refusal_of_far_more_than_the_log_holds_blames_no_estimate(raised):
    error = "prompt is too long: 210000 tokens > 200000 maximum"
    record = refused(claude(0, messages=user(300)), error)
    assert kinds(raised([record])) == [("context-overflow", "error")]


def test_a_lowered_limit_leaves_the_window_room(cli, log, raised, tmp_path):
    cli("fix", log([gpt4(3000, 8000)["request"]]), "--output", "fixed.jsonl")
    assert not raised([json.loads((tmp_path / "fixed.jsonl").read_text())])


@pytest.mark.parametrize(
    ("task", "reply", "fires"),
    [
        ("Write a detailed, 2,000-word report on refunds.", 150, True),
        ("Write a persuasive essay on refunds.", 150, True),
        ("Write a persuasive essay on refunds.", 20, False),
        ("Write a short essay on refunds.", 150, False),
        ("Write a title for this report.", 150, False),
    ],
)
def test_a_long_form_reply_near_a_small_limit(raised, task, reply, fires):
    assert bool(raised([gpt4(task, 200, Writer(1).prose(reply))])) is fires


def test_claude_counted_with_tiktoken(raised):
    count, texts = rivals()["o200k_base"], [Writer(n).prose(400 + 100 * n) for n in range(3)]
    records = [
        billed(claude(len(t), model="claude-opus-4-7", messages=user(t)), round(1.5 * count(t)))
        | {"estimated_tokens": count(t)}
        for t in texts
    ]
    findings = raised(records)
    assert kinds(findings) == [("wrong-tokenizer", "warning")]
    assert "count_tokens" in findings[0]["fix"]


def long_chat(turns, turn_tokens):
    writer = Writer(1)
    records = chat(writer, turns, "Be brief.", question=turn_tokens, answer=10, model="gpt-5.4")
    return records[-3:]


def test_a_trim_to_under_the_price_step_is_urged_only_where_it_saves(report):
    records = long_chat(14, 20_000)
    (cached,) = report(records)["findings"]
    (cold,) = report(records[-1:])["findings"]
    assert (cached["rule"], cached["severity"]) == ("price-tier-crossed", "info")
    assert (cold["severity"], cold["saving_usd"] > 0.5) == ("warning", True)


def test_calls_far_over_the_price_step_are_left_alone(raised):
    sizes = 280_000, 400_000, 500_000
    records = [billed(openai(n, model="gpt-5.4", messages=user(50)), n) for n in sizes]
    assert raised(records) == []


def changed(name, calls):
    editor = Editor(Catalog(Settings()), "estimate")
    once = CHANGES[name].apply(calls, editor)
    assert all(a is b for a, b in zip(once, CHANGES[name].apply(once, editor), strict=True))
    return once


def test_later_calls_are_cut_at_the_same_place(log):
    calls = load([str(log(long_chat(15, 20_000)))], Settings()).calls
    under, first, second = changed("stay-under-price-step", calls)
    assert under is calls[0]
    assert max(first.input_tokens, second.input_tokens) < 272_000
    assert second.messages.shared_with(first.messages).depth == first.messages.depth


def test_reserving_output_fits_the_window_or_changes_nothing(log):
    (call,) = load([str(log([gpt4(50, None)]))], Settings()).calls

    @given(st.integers(0, 9000), st.none() | st.integers(0, 9000))
    def holds(hidden, limit):
        before = call._replace(
            counted=call.counted._replace(unseen_tail=hidden),
            options=call.options._replace(output_limit=limit),
        )
        (after,) = changed("reserve-output", [before])
        room = 8192 - before.input_tokens
        if room < 1024 or (limit is not None and limit <= room):
            assert after is before
        else:
            assert 1024 <= after.options.output_limit <= room

    holds()


def test_the_window_gauge(log):
    records = [billed(gpt4(50, 2048), 2048), openai(1, model="in-house", messages=user(50))]
    trace = load([str(log(records))], Settings())
    measured = Log(Replay(trace, Catalog(Settings())))
    assert [window_use(call, measured) for call in trace.calls] == [0.5, None]


@pytest.mark.parametrize(
    ("system", "limit", "fires"),
    [
        ("Pick the team for this request.", 4, False),
        ("Pick the team for this request. Answer with one word.", 50, False),
        ("Keep it under 30 words.", 100, False),
        ("Keep it under 900 words.", 100, True),
    ],
)
def test_a_small_limit_for_a_reply_that_is_meant_to_be_short(raised, system, limit, fires):
    messages = [message("system", system), *user("Write a thorough guide to customs.")]
    request = openai(0, max_completion_tokens=limit, messages=messages)["request"]
    assert bool(raised([request])) is fires


@pytest.mark.parametrize(
    ("limit", "output", "fires"), [(None, 4000, False), (400, 400, False), (400, 1600, True)]
)
def test_several_choices_are_several_replies_and_one_bill(report, limit, output, fires):
    record = billed(gpt4(4500, limit), 4507, output)
    record["request"]["n"] = 4
    found = report([record])
    assert any(finding["severity"] != "info" for finding in found["findings"]) is fires
    assert found["totals"]["output_tokens"] == output


def test_geminis_candidates_are_several_replies(raised):
    config = {"maxOutputTokens": 400, "candidateCount": 2}
    request = {"model": "gemini-2.5-flash", "contents": "Name it.", "generationConfig": config}
    response = {"candidates": [], "usageMetadata": {"candidatesTokenCount": 400}}
    assert not raised([{"request": request, "response": response}])


def test_one_finished_reply_of_most_of_the_window_is_not_the_inputs_fault(raised):
    sizes = (40, 7800), (41, 150), (900, 150)
    assert not raised([billed(gpt4(n, None), n + 7, out) | {"prompt_id": "p"} for n, out in sizes])


def test_a_fixed_number_of_rows_near_a_round_length_is_no_cut(raised):
    def table(seed):
        writer = Writer(seed)
        rows = [writer.id().ljust(39, "x")[:39] for _ in range(99)]
        return "\n".join([*rows, JAPANESE[: 40 - 3 * seed]])

    assert not raised([openai(n, messages=user(table(n))) | {"prompt_id": "p"} for n in range(6)])
