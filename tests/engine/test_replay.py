"""Each family's cache, and the bill."""

import json

import pytest

from ctxaudit.assembly import load
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.replay import Replay, dollars
from tests import cache_faults as faults
from tests.traffic import MARKER, Writer, chat, claude, marked_last, message, openai, text

FIXED = Writer(1).prose(3000)


def replay(records, **settings):
    settings = Settings(tokenizer="estimate", **settings)
    return Replay(load(records, settings), Catalog(settings))


def hits(records, **settings):
    return [tokens.read > 0 for tokens in replay(records, **settings).simulated]


def ask(seconds, question="Why?", ttl="5m", **request):
    system = [text(FIXED) | {"cache_control": {"type": "ephemeral", "ttl": ttl}}]
    return claude(seconds, system=system, messages=[message("user", question)], **request)


def ask_gpt(seconds, question, system=FIXED, **request):
    messages = [message("system", system), message("user", question)]
    return openai(seconds, messages=messages, **request)


def test_claude_reads_what_it_wrote_and_each_read_renews_it():
    first, second, *_ = replay([ask(0), ask(290)]).simulated
    assert (first.read, second.write, second.read) == (0, 0, first.write)
    assert hits([ask(0), ask(290), ask(580), ask(881)]) == [False, True, True, False]


def test_the_long_lifetime_lasts_an_hour_and_costs_double():
    replayed = replay([ask(0, ttl="1h"), ask(3500, ttl="1h"), ask(7200, ttl="1h")])
    first = replayed.simulated[0]
    assert [tokens.read > 0 for tokens in replayed.simulated] == [False, True, False]
    by_hand = first.long_write * 6 + (first.input - first.write) * 3 + first.output * 15
    assert dollars(replayed.costs[0]) == by_hand / 1e6


def test_calls_sent_together_all_miss():
    assert hits([ask(0, "A?"), ask(0, "B?"), ask(1, "C?")]) == [False, False, True]


@pytest.mark.parametrize(("added", "found"), [(19, True), (20, False)])
def test_claude_looks_back_twenty_blocks(added, found):
    def call(seconds, blocks):
        return claude(seconds, messages=marked_last([message("user", blocks)]))

    later = [text(FIXED), *(text(f"Line {n}") for n in range(added))]
    assert hits([call(0, [text(FIXED)]), call(5, later)]) == [False, found]


def test_automatic_caching_follows_a_conversation():
    records = faults.without_markers(faults.claude_chat(Writer(1), turns=4))
    assert not any(hits(records))
    for record in records:
        record["request"] |= MARKER
    *earlier, last = replay(records).simulated
    assert last.read == earlier[-1].read + earlier[-1].write


def test_tool_choice_costs_the_messages_and_spares_the_system_prompt():
    *earlier, flipped, _ = replay(faults.tool_choice_flips(Writer(1))).simulated
    assert 1024 < flipped.read < earlier[-1].read / 2


def test_older_gpt_matches_inside_a_message_in_steps_of_128():
    records = [ask_gpt(n, "Why?", system=f"{FIXED} Now: {n}") for n in range(2)]
    second = replay(records).simulated[1]
    assert (second.read % 128, second.write) == (0, 0)
    assert second.input - 150 < second.read < second.input


def test_a_long_conversation_keeps_its_start_alive():
    writer = Writer(1)
    records = chat(writer, 60, FIXED, question=10, answer=10)
    assert hits([*records, ask_gpt(25 * 60, "New?")])[-1]
    assert not hits([*records, ask_gpt(25 * 60 + 3600, "New?")])[-1]


def test_newer_gpt_charges_for_writes_and_matches_whole_messages():
    first, second = replay(
        [ask_gpt(n, f"{n}?", model=faults.GPT_MARKERS) for n in range(2)]
    ).simulated
    assert first.write > second.read > 2900
    changed = [ask_gpt(n, "Why?", f"{FIXED} {n}", model=faults.GPT_MARKERS) for n in range(2)]
    assert hits(changed) == [False, False]


def test_deepseek_reads_a_shared_prefix_only_from_its_third_use():
    records = [ask_gpt(n, f"{n}?", model="deepseek-v4-pro") for n in range(3)]
    assert hits(records) == [False, False, True]


def test_a_self_hosted_model_caches_by_the_block():
    models = {"ours": {"window": 32000, "cache": {"family": "vllm"}}}
    second = replay([ask_gpt(n, f"{n}?", model="ours") for n in range(2)], models=models)
    assert second.simulated[1].read % 64 == 0 < second.simulated[1].read
    assert second.bill.cost is None


def test_a_rejected_call_costs_nothing_and_caches_nothing():
    refused = ask(0) | {"status": 529, "response": {"error": {"type": "overloaded_error"}}}
    replayed = replay([refused, ask(5)])
    assert (replayed.costs[0], replayed.simulated[1].read) == (0, 0)


def test_logged_usage_wins_over_the_simulation():
    records = json.loads(json.dumps([ask(0), ask(5)]))
    records[1]["response"]["usage"] = {
        "input_tokens": 3100,
        "cache_read_input_tokens": 0,
        "cache_creation_input_tokens": 0,
        "output_tokens": 100,
    }
    assert dollars(replay(records).costs[1]) == (3100 * 3 + 100 * 15) / 1e6
