"""Every remedy that can be written keeps its promise."""

import json
import random
from pathlib import Path

import pytest

from ctxaudit.audit import all_rules
from ctxaudit.bundled import bundled
from ctxaudit.config import Settings
from tests import cache_faults as faults
from tests.traffic import Writer, chat, message, openai


def unlimited(writer):
    return chat(writer, 3, writer.prose(100), max_completion_tokens=None)


def just_over_the_price_step(writer):
    return chat(writer, 12, "Be brief.", answer=7500, model="claude-haiku-5-5", max_tokens=12000)


def history_fills_the_window(writer):
    return chat(writer, 16, "Be brief.", answer=450, model="gpt-4", max_completion_tokens=None)


def history_is_refused(writer):
    *answered, last = chat(writer, 18, "Be brief.", answer=450, model="gpt-4")
    error = {"code": "context_length_exceeded", "message": "Too long."}
    return [*answered[:5], last | {"status": 400, "response": {"error": error}}]


def chunks_fill_the_window(writer):
    sources = "\n\n".join(f"[Source {n}] (score 0.{90 - n})\n{writer.prose(900)}" for n in range(8))
    messages = [message("user", f"{sources}\n\nQuestion: Who signs the receipt?")]
    return [openai(0, model="gpt-4", messages=messages, max_completion_tokens=None)]


# Their fixtures are calls that no edit can mend: one message fills the window.
MENDABLE = [
    ("no-output-reservation", unlimited),
    ("no-output-reservation", history_fills_the_window),
    ("no-output-reservation", chunks_fill_the_window),
    ("price-tier-crossed", just_over_the_price_step),
]
FIXABLE = [
    rule.id
    for rule in all_rules(Settings()).values()
    if rule.change and rule.change.writable and rule.id not in dict(MENDABLE)
]

SEEDED = [
    ("context-overflow", history_is_refused),
    ("dynamic-prefix", faults.clock_first),
    ("dynamic-prefix", faults.clock_in_an_agents_system_prompt),
    ("dynamic-prefix", faults.clock_in_an_openai_chat),
    ("dynamic-prefix", faults.recalled_memory_first),
    ("dynamic-prefix", faults.name_first_in_a_user_message),
    ("dynamic-prefix", faults.billing_header_through_a_gateway),
    ("dynamic-prefix", faults.clock_in_unpunctuated_text),
    ("dynamic-prefix", faults.clock_in_marked_instructions),
    ("dynamic-prefix", faults.sections_shuffled),
    ("dynamic-prefix", faults.growing_notes_first),
    ("unstable-tools", faults.shuffled_schema_keys),
    ("unstable-tools", faults.shuffled_tools_and_a_clock),
    ("unstable-tools", faults.clock_in_a_tool),
    ("unstable-tools", faults.gemini_tools_picked_each_turn),
    ("cache-setting-changed", faults.fresh_cache_key),
    ("uncached-instructions", faults.chained),
    ("missing-cache-marker", faults.documents_interleaved_unmarked),
    ("unstable-tools", faults.tools_added_midway),
    ("rewritten-history", faults.arguments_reserialised),
    ("rewritten-history", faults.sliding_window_on_openai),
    ("rewritten-history", faults.results_shortened),
    ("rewritten-history", faults.thinking_stripped),
    ("rewritten-history", faults.memory_shown_once),
    ("missing-cache-marker", faults.history_unmarked),
    ("missing-cache-marker", faults.explicit_mode_without_markers),
    ("missing-cache-marker", faults.shared_text_and_question_in_one_message),
    ("misplaced-cache-marker", faults.clock_ends_the_marked_block),
    ("misplaced-cache-marker", faults.transcript_packed_in_one_message),
    ("misplaced-cache-marker", faults.marker_outruns_the_look_back),
    ("misplaced-cache-marker", faults.marker_stops_advancing),
    ("misplaced-cache-marker", faults.five_markers),
    ("dynamic-prefix", faults.clock_ahead_of_each_tenants_text),
    ("dynamic-prefix", faults.question_ahead_of_its_document),
    ("dynamic-prefix", faults.long_record_first_and_asked_twice),
    ("missing-cache-marker", faults.document_and_question_in_one_block),
    ("unstable-tools", faults.user_named_in_a_tool),
    ("cache-expired", faults.only_the_system_prompt_expires),
    ("uncached-instructions", faults.clock_in_uncached_instructions),
    ("cache-expired", faults.long_lifetime_unneeded),
]


def assert_delivered(cli, path, rule, *config):
    given = "--select", rule, "--tokenizer", "estimate", "--format", "json", *config
    before = cli("scan", path, *given).json
    assert before["findings"]
    cli("fix", path, "--unsafe", "--output", "fixed.jsonl", *given)
    after = cli("scan", "fixed.jsonl", *given).json
    assert after["findings"] == []

    cost = before["totals"]["cost_usd"] or 0
    promised = sum(finding["saving_usd"] or 0 for finding in before["findings"])
    if promised:
        assert cost - after["totals"]["cost_usd"] == pytest.approx(promised, abs=0.01 * cost)

    again = cli("fix", "fixed.jsonl", "--unsafe", "--output", "again.jsonl", *given).json
    assert again["rewritten"] == 0
    assert Path("again.jsonl").read_text() == Path("fixed.jsonl").read_text()


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(("rule", "build"), SEEDED + MENDABLE)
def test_seeded_faults(cli, log, rule, build, seed):
    assert_delivered(cli, log(build(Writer(seed))), rule)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("rule", FIXABLE)
def test_every_fixable_rule_in_any_line_order(cli, log, rule, seed):
    folder = bundled("fixtures") / rule
    records = list(map(json.loads, (folder / "fires.jsonl").read_text().splitlines()))
    if all("timestamp" in record for record in records):
        random.Random(seed).shuffle(records)
    config = folder / "ctxaudit.yaml"
    assert_delivered(cli, log(records), rule, *(["--config", config] if config.exists() else []))


def test_input_that_fills_the_window_stays_without_unsafe(cli, log):
    records = history_fills_the_window(Writer(1))
    given = "--select", "no-output-reservation", "--format", "json"
    [left] = cli("fix", log(records), "--output", "fixed.jsonl", *given).json["left"]
    assert "needs --unsafe" in left["reason"]
    fixed = map(json.loads, Path("fixed.jsonl").read_text().splitlines())
    assert [r["request"]["messages"] for r in fixed] == [r["request"]["messages"] for r in records]
