import json
import re

import pytest

from tests import cache_faults as faults
from tests.traffic import CLAUDE, Writer, chat, claude, marked_last, message, moment, openai, text

# The mechanism, the one rule that names it, words of its message, and where it points.
FAULTS = [
    (faults.clock_first, "dynamic-prefix", "A clock", "system[0]"),
    (faults.clock_in_an_agents_system_prompt, "dynamic-prefix", "A clock", "system[0]"),
    (faults.clock_in_an_openai_chat, "dynamic-prefix", "A clock", "messages[0]"),
    (faults.recalled_memory_first, "dynamic-prefix", "Memory", "system[0]"),
    (faults.name_first_in_a_user_message, "dynamic-prefix", "in the message", "messages[0]"),
    (faults.billing_header_through_a_gateway, "dynamic-prefix", "An id", "system[0]"),
    (faults.clock_in_one_line_of_json, "dynamic-prefix", "A clock", "messages[0]"),
    (faults.clock_in_unpunctuated_text, "dynamic-prefix", "A clock", "system[0]"),
    (faults.clock_for_an_unknown_model, "dynamic-prefix", "A clock", "messages[0]"),
    (faults.clock_ends_an_agents_system_prompt, "dynamic-prefix", "A clock", "system[0]"),
    (faults.sections_shuffled, "dynamic-prefix", "The order", "messages[0]"),
    (faults.name_in_two_calls, "dynamic-prefix", "Text", "system[0]"),
    (faults.shuffled_tools_and_a_clock, "unstable-tools", "another order", "tools["),
    (faults.clock_in_a_tool, "unstable-tools", "definition", "tools[0]"),
    (faults.tools_picked_each_step, "unstable-tools", "added or removed", "tools["),
    (faults.shuffled_tools, "unstable-tools", "tools arrive in another order", "tools["),
    (faults.shuffled_schema_keys, "unstable-tools", "JSON keys", "tools["),
    (faults.tools_added_midway, "unstable-tools", "added or removed", "tools["),
    (faults.arguments_reserialised, "rewritten-history", "key order", "messages["),
    (faults.sliding_window, "rewritten-history", "oldest messages", "messages[1]"),
    (faults.sliding_window_on_openai, "rewritten-history", "oldest messages", "messages[1]"),
    (faults.results_shortened, "rewritten-history", "tool result", "messages["),
    (faults.thinking_stripped, "rewritten-history", "thinking", "messages["),
    (faults.memory_shown_once, "rewritten-history", "last message", "messages["),
    (faults.no_marker, "missing-cache-marker", "no cache marker", "system[0]"),
    (faults.two_calls_unmarked, "missing-cache-marker", "no cache marker", "system[0]"),
    (faults.documents_interleaved_unmarked, "missing-cache-marker", "no cache", "messages[0]"),
    (faults.history_unmarked, "missing-cache-marker", "of the conversation", "messages["),
    (faults.explicit_mode_without_markers, "missing-cache-marker", "no cache", "messages[0]"),
    (faults.shared_text_and_question_in_one_message, "missing-cache-marker", "no", "messages[0]"),
    (faults.marker_on_the_question, "misplaced-cache-marker", "that changes", "messages[0]"),
    (faults.clock_ends_the_marked_block, "misplaced-cache-marker", "that changes", "system[0]"),
    (faults.transcript_packed_in_one_message, "misplaced-cache-marker", "changes", "messages[0]"),
    (faults.marker_outruns_the_look_back, "misplaced-cache-marker", "20 blocks", "messages["),
    (faults.marker_stops_advancing, "misplaced-cache-marker", "not advance", "messages[2]"),
    (faults.five_markers, "misplaced-cache-marker", "5 cache markers", "system[4]"),
    (faults.marker_under_the_minimum, "misplaced-cache-marker", "4,096", "system[0]"),
    (faults.gaps_outlast_the_lifetime, "cache-expired", "8 min", ""),
    (faults.long_lifetime_unneeded, "cache-expired", "did not need", ""),
    (faults.one_off_questions_written, "unread-cache-writes", "never read", ""),
    (faults.tool_choice_flips, "cache-setting-changed", "tool_choice", "tool_choice"),
    (faults.fresh_cache_key, "cache-setting-changed", "prompt_cache_key", "prompt_cache_key"),
    (faults.instructions, "uncached-instructions", "after the input", "instructions"),
    (faults.clock_ahead_of_each_tenants_text, "dynamic-prefix", "A clock", "system[0]"),
    (faults.question_ahead_of_its_document, "dynamic-prefix", "in the message", "messages[0]"),
    (faults.long_record_first_and_asked_twice, "dynamic-prefix", "Text", "system[0]"),
    (faults.document_and_question_in_one_block, "missing-cache-marker", "no cache", "messages[0]"),
    (faults.user_named_in_a_tool, "unstable-tools", "definition", "tools[0]"),
    (faults.only_the_system_prompt_expires, "cache-expired", "14 min", ""),
    (faults.clock_in_uncached_instructions, "uncached-instructions", "after the", "instructions"),
    (faults.reads_stay_flat, "low-cache-hit-rate", "stay at 3,072", ""),
]


@pytest.fixture
def scan(cli, log):
    def run(records, select="cache"):
        return cli("scan", log(records), "--select", select, "--format", "json").json

    return run


@pytest.mark.parametrize(("build", "rule", "words", "path"), FAULTS)
def test_one_cause_gives_one_finding(scan, build, rule, words, path):
    [finding] = scan(build(Writer(1)))["findings"]
    assert (finding["rule"], finding["severity"] != "info") == (rule, True)
    assert words in finding["message"]
    assert finding["locations"][0]["path"].startswith(path)


def test_a_tenant_s_expiry_is_seen_between_other_tenants_calls(scan):
    writer = Writer(1)
    shared, own = text(writer.prose(1500), True), [text(writer.prose(3000), True) for _ in range(4)]
    records = faults.questions(writer, lambda n: [shared, own[n % 4]], count=40, gap=120)
    assert [finding["rule"] for finding in scan(records)["findings"]] == ["cache-expired"]


def two_tenants(writer):
    shared = writer.prose(2000)
    heads = [f"You work for {name}.\n{shared}" for name in ("Northwind", "Contoso")]
    return faults.questions(writer, lambda n: [text(heads[n % 2], True)], count=60)


def prompt_edited_once(writer):
    old = writer.prose(2000)
    heads = old, f"{writer.sentence()} {old}"
    return faults.questions(writer, lambda n: [text(heads[n >= 30], True)], count=60)


def days_apart(writer):
    fixed = writer.prose(2000)
    return faults.questions(writer, lambda _: [text(fixed)], gap=90_000)


def lone(writer, opening):
    system = [text(f"{opening}\n{writer.prose(2000)}", True)]
    return [claude(0, system=system, messages=[message("user", "Hello")])["request"]]


def router(writer):
    fixed = writer.prose(2000)
    records = faults.openai_questions(writer, lambda _: fixed)
    for record in records[::2]:
        record["request"]["model"] = "gpt-4o-mini"
    return [record | {"session_id": "user-1"} for record in records]


def popular_passages(writer):
    fixed, pool = writer.prose(2000), [writer.prose(400) for _ in range(6)]
    return faults.openai_questions(
        writer, lambda _: "\n".join([fixed, *writer.sample(pool, 4)]), count=30
    )


def old_thinking_left_out(writer):
    """By a client of a model that drops it anyway."""
    system, history, records = [text(writer.prose(1500), True)], [], []
    for n in range(6):
        use = {"type": "tool_use", "id": f"toolu_{n}", "name": "search", "input": {}}
        thought = {"type": "thinking", "thinking": writer.prose(100), "signature": "s"}
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": writer.prose(600)}
        history.append(message("user", writer.prose(30)))
        records.append(claude(20 * n, system=system, messages=marked_last(history)))
        step = [message("assistant", [thought, use]), message("user", [result])]
        records.append(claude(20 * n + 9, system=system, messages=marked_last(history + step)))
        history += [message("assistant", [use]), step[1], message("assistant", "Done.")]
    return records


def pasted_log(writer):
    [request] = lone(writer, "")
    question = f"Why did this fail?\nrequest_id={writer.id()}\n{writer.prose(1500)}"
    return [request | {"messages": [message("user", question)]}]


def bursts(writer):
    """Eight calls at once, every two hours: none could read another's cache."""
    fixed = writer.prose(2000)
    records = faults.questions(writer, lambda _: [text(fixed)], count=24)
    return [r | {"timestamp": moment(n // 8 * 7200 + n % 8 / 10)} for n, r in enumerate(records)]


def examples_picked_for_each_input(writer):
    fixed = message("system", writer.prose(1500))
    pool = [[message(r, writer.prose(150)) for r in ("user", "assistant")] for _ in range(8)]
    records = faults.openai_questions(writer, lambda _: "", count=20)
    for record in records:
        examples = [each for pair in writer.sample(pool, 5) for each in pair]
        record["request"]["messages"][:1] = [fixed, *examples]
    return [record | {"session_id": "job-1"} for record in records]


HEALTHY = {
    "bursts": bursts,
    "examples picked for each input": examples_picked_for_each_input,
    "models taking turns": router,
    "popular passages": popular_passages,
    "old thinking left out": old_thinking_left_out,
    "lone pasted log": pasted_log,
    "lone cut-off": lambda writer: lone(writer, "The cut-off time is 14:00."),
    "lone condition": lambda writer: lone(writer, "If the current time is after 17:00, close."),
    "lone example": lambda writer: lone(writer, 'Example: {"request_id": "req_12345678"}'),
    "stored developer message": lambda writer: faults.chained(writer, developer=True),
    "agent": faults.small_agent,
    "claude chat": faults.claude_chat,
    "openai chat": lambda writer: chat(writer, 8, writer.prose(1500)),
    "clock behind the marker": faults.clock_last,
    "too little to cache": lambda writer: faults.clock_first(writer, size=700),
    "header at anthropic": lambda w: faults.billing_header(
        w, "https://api.anthropic.com/v1/messages"
    ),
    "two tenants": two_tenants,
    "prompt edited once": prompt_edited_once,
    "days apart": days_apart,
    "lone fixed date": lambda writer: lone(writer, "In force since 2025-01-06 at 08:30."),
    "cached instructions": lambda writer: faults.instructions(writer, "gpt-5.2"),
    "ledger that keeps up": lambda _: faults.ledger(lambda n: n and 5888 + 2000 * n),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_logs_are_quiet(scan, name):
    report = scan(HEALTHY[name](Writer(1)))
    assert (report["findings"], report["score"]) == ([], 100)


@pytest.mark.parametrize(
    "opening", ["The current time is {}.", "<current_time>{}</current_time>", "Uhrzeit: {}", "{}"]
)
def test_a_lone_clock_is_a_warning_of_low_confidence(scan, opening):
    [finding] = scan(lone(Writer(1), opening.format(moment(7))))["findings"]
    assert (finding["severity"], finding["confidence"]) == ("warning", "low")


def test_a_lone_clock_strands_the_history_too(scan):
    [finding] = scan(faults.clock_ends_an_agents_system_prompt(Writer(1))[-1:])["findings"]
    assert finding["rule"] == "dynamic-prefix"


def test_only_what_follows_a_span_is_called_stranded(scan):
    writer = Writer(1)
    before, behind = writer.prose(3000), writer.prose(600)
    records = faults.questions(writer, lambda n: [text(f"{before}\n{moment(n)}\n{behind}", True)])
    [finding] = scan(records)["findings"]
    assert 500 < int(re.search(r"the (\d+) cacheable", finding["message"])[1]) < 800


def test_a_marker_for_sparse_calls_comes_with_the_longer_lifetime(scan):
    writer = Writer(1)
    fixed = writer.prose(2000)
    [finding] = scan(faults.questions(writer, lambda _: [text(fixed)], gap=600))["findings"]
    assert "1h" in finding["fix"]


def test_chat_completions_is_not_told_of_a_lifetime_that_it_lacks(scan):
    writer = Writer(1)
    fixed = writer.prose(2000)
    records = faults.openai_questions(writer, lambda _: fixed, model=faults.GPT_MARKERS)
    records = [record | {"timestamp": moment(3000 * n)} for n, record in enumerate(records)]
    assert [finding["rule"] for finding in scan(records)["findings"]] == ["unread-cache-writes"]


def test_a_lifetime_is_not_judged_while_a_clock_breaks_the_cache(scan):
    records = json.dumps(faults.clock_first(Writer(1)))
    records = json.loads(records.replace('"ephemeral"', '"ephemeral", "ttl": "1h"'))
    assert [finding["rule"] for finding in scan(records)["findings"]] == ["dynamic-prefix"]


@pytest.mark.parametrize(
    ("stamp", "gap", "found"),
    [("09:14:07", 0.1, True), ("09:14", 5, True), ("09:14:07", 5, False), ("09:14", 20, False)],
)
def test_a_clock_that_had_no_time_to_tick_is_still_a_clock(scan, stamp, gap, found):
    system = [text(f"Current time: {stamp}\n{Writer(1).prose(2000)}", True)]
    findings = scan(faults.questions(Writer(2), lambda _: system, gap=gap))["findings"]
    assert [(f["rule"], f["confidence"]) for f in findings] == [("dynamic-prefix", "low")] * found


def test_a_symptom_speaks_when_its_cause_is_not_selected(scan):
    records = faults.clock_first(Writer(1))
    rules = [finding["rule"] for finding in scan(records, "unread-cache-writes")["findings"]]
    assert rules == ["unread-cache-writes"]


def test_logged_reads_outweigh_an_absent_marker(scan):
    """A gateway may add the markers that the application leaves out."""
    records = faults.no_marker(Writer(1))
    for n, record in enumerate(records):
        cached = "cache_read_input_tokens" if n else "cache_creation_input_tokens"
        record["response"]["usage"] = {"input_tokens": 30, "output_tokens": 30, cached: 1500}
    assert scan(records)["findings"] == []


def test_claude_behind_a_gateway_is_told_of_its_own_marker(scan):
    writer = Writer(1)
    fixed = writer.prose(2000)
    records = faults.openai_questions(writer, lambda _: fixed, model="anthropic/claude-sonnet-4.5")
    [finding] = scan(records)["findings"]
    assert "cache_control" in finding["fix"]


def as_gemini(system, question):
    body = {
        "systemInstruction": {"parts": [{"text": system}]},
        "contents": [{"role": "user", "parts": [{"text": question}]}],
    }
    host = "https://generativelanguage.googleapis.com"
    return {"url": f"{host}/v1beta/models/gemini-2.5-flash:generateContent", "request": body}


def as_bedrock(system, question):
    body = {
        "system": [{"text": system}, {"cachePoint": {"type": "default"}}],
        "messages": [{"role": "user", "content": [{"text": question}]}],
    }
    model = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    host = "https://bedrock-runtime.us-east-1.amazonaws.com"
    return {"url": f"{host}/model/{model}/converse", "request": body}


def as_responses(system, question):
    return {"request": {"model": "gpt-5", "instructions": system, "input": question}}


@pytest.mark.parametrize(
    ("wire", "path"),
    [(as_gemini, "systemInstruction"), (as_bedrock, "system[0]"), (as_responses, "instructions")],
)
def test_a_clock_is_placed_in_each_wire_format(scan, wire, path):
    writer = Writer(1)
    fixed = writer.prose(3000)
    [finding] = scan([wire(f"{moment(n)}\n{fixed}", writer.prose(20)) for n in range(6)])[
        "findings"
    ]
    assert finding["rule"] == "dynamic-prefix"
    assert finding["locations"][0]["path"].startswith(path)
    assert finding["saving_usd"] > 0


def test_a_clock_is_only_advice_where_no_cache_would_last(scan):
    records = faults.clock_in_an_openai_chat(Writer(1))
    for n, record in enumerate(records):
        details = {"prompt_tokens_details": {"cached_tokens": 0}, "completion_tokens": 30}
        record["response"]["usage"] = {"prompt_tokens": 1600 + 260 * n} | details
        record["timestamp"] = moment(90_000 * n)
    assert scan(records)["score"] == 100


def test_a_fix_keeps_the_marker_by_which_a_lone_call_read_the_cache(scan):
    writer = Writer(1)
    system = writer.prose(5000)
    records = faults.questions(writer, lambda n: [text(system, marked=n == 11)], count=12)
    records[11]["request"]["model"] = "claude-opus-4-1"
    usage = {"input_tokens": 30, "output_tokens": 30, "cache_read_input_tokens": 5100}
    records[11]["response"]["usage"] = usage | {"cache_creation_input_tokens": 0}
    [without], [among] = (scan(each)["findings"] for each in (records[:11], records))
    assert among["saving_usd"] == pytest.approx(without["saving_usd"], rel=0.05)


@pytest.mark.parametrize("unknown", [1, 12])
def test_a_fallback_model_on_the_first_calls_hides_no_missing_marker(scan, unknown):
    writer = Writer(1)
    system = writer.prose(1500)
    records = faults.questions(writer, lambda _: system, count=20)
    for record in records[:unknown]:
        record["request"]["model"] = "acme-large-7"
    assert [finding["rule"] for finding in scan(records)["findings"]] == ["missing-cache-marker"]


def test_the_commonest_model_sets_the_least_that_is_cached(scan):
    writer = Writer(1)
    system = writer.prose(1500)
    records = faults.questions(writer, lambda _: system, count=20)
    records[0]["request"]["model"] = "claude-haiku-4-5"  # which caches nothing under 4,096
    assert [finding["rule"] for finding in scan(records)["findings"]] == ["missing-cache-marker"]


@pytest.mark.parametrize("priced", [[20], [20, 21], range(20, 30)])
def test_a_few_priced_calls_make_a_fault_look_neither_cheap_nor_costly(scan, priced):
    writer = Writer(1)
    system, records = writer.prose(2500), []
    for n in range(40):
        sent = [message("system", f"Current time: {moment(20 * n)}\n{system}")]
        model = "gpt-4o" if n in priced else "acme-large-7"
        records.append(openai(20 * n, model=model, messages=[*sent, message("user", f"Why {n}?")]))
    [finding] = scan(records)["findings"]
    assert (finding["rule"], finding["severity"]) == ("dynamic-prefix", "warning")
    if priced[1:]:
        assert "the saving leaves them out" in finding["details"][-1]
    else:
        assert finding["saving_usd"] is None


def test_one_call_to_a_fallback_model_does_not_change_the_fix_for_a_short_marker(scan):
    writer = Writer(1)
    system = [text(writer.prose(1500), marked=True)]
    records = faults.questions(writer, lambda _: system, count=20)
    for record in records[1:]:
        record["request"]["model"] = "claude-haiku-4-5"
    [finding] = scan(records)["findings"]
    assert "under the 4,096 that claude-haiku-4-5 caches" in finding["message"]
    assert finding["fix"].startswith("Remove every cache marker")


def test_unpriced_calls_to_another_model_make_no_marker_pay(scan):
    writer = Writer(1)
    system, models = writer.prose(1500), [CLAUDE, "acme-large-7", "acme-large-7"] * 30
    times = [4000 * (n - 3) + 60 if n % 24 == 3 else 4000 * n for n in range(90)]  # seldom close
    records = [
        claude(at, model=model, system=system, messages=[message("user", f"Why {at}?")])
        for at, model in zip(times, models, strict=True)
    ]
    assert scan(records)["score"] == 100
