"""Properties that hold for any log."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxaudit.assembly import load
from ctxaudit.audit import audit, selected_rules
from ctxaudit.config import Settings
from ctxaudit.results.describe import describe
from ctxaudit.scoring.score import score
from tests import cache_faults as faults
from tests.traffic import Writer, agent, chat, message, openai

SETTINGS = Settings(tokenizer="estimate")
RULES = selected_rules(SETTINGS)

BUILDERS = [
    faults.clock_first,
    faults.clock_in_an_openai_chat,
    faults.shuffled_tools,
    faults.sliding_window,
    faults.no_marker,
    faults.marker_on_the_question,
    faults.gaps_outlast_the_lifetime,
    faults.one_off_questions_written,
    faults.small_agent,
    lambda writer: chat(writer, 16, writer.prose(100)),
    lambda writer: agent(writer, 6, writer.prose(1200), writer.tools(14), used=2),
]


@st.composite
def logs(draw):
    writer = Writer(draw(st.integers(0, 999)))
    builders = draw(st.lists(st.sampled_from(BUILDERS), min_size=1, max_size=3))
    return [record for build in builders for record in build(writer)]


def scan(sources):
    return audit(load(sources, SETTINGS), RULES, SETTINGS)


def with_usage(records, seed):
    """Usage that disagrees with the simulation, as a real cache's does."""
    chance = random.Random(seed)
    for record in records:
        size = len(json.dumps(record["request"])) // chance.choice([4, 5, 40])
        details = {"cached_tokens": chance.choice([0, size // 2, size])}
        usage = {"prompt_tokens": size, "completion_tokens": 20, "prompt_tokens_details": details}
        record["response"]["usage"] = usage
    return records


@given(logs(), st.none() | st.integers(0, 9))
def test_a_saving_never_exceeds_the_bill(records, seed):
    result = scan(records if seed is None else with_usage(records, seed))
    assert 0 <= result.safe_saving <= result.saving <= result.bill.cost
    assert all(0 <= (finding.saving or 0) <= result.bill.cost for finding in result.findings)
    has_error = any(finding.severity == "error" for finding in result.findings)
    assert score(result).overall < 80 or not has_error


def without_places(result):
    data = describe(result, result.log.catalog.settings)
    findings = [vars(finding) | {"locations": None} for finding in data.findings]
    return data.score, data.totals, findings


@settings(max_examples=15)
@given(logs(), st.integers(0, 99), st.integers(1, 4))
def test_line_order_and_file_splits_do_not_matter(tmp_path_factory, records, seed, files):
    expected = without_places(scan(records))
    folder = tmp_path_factory.mktemp("split")
    random.Random(seed).shuffle(records)
    for n in range(files):
        (folder / f"{n}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records[n::files]))
    assert without_places(scan([folder])) == expected


def test_the_size_of_a_log_does_not_move_its_score():
    scores = {score(scan(faults.clock_first(Writer(1), count))).overall for count in (6, 40, 300)}
    assert len(scores) == 1


@settings(max_examples=10)
@given(st.permutations(range(3)), st.integers(0, 99))
def test_mending_a_fault_never_lowers_the_score(order, seed):
    def prompts(mended):
        pairs = [
            (faults.clock_first, faults.clock_last),
            (faults.shuffled_tools, faults.small_agent),
            (faults.gaps_outlast_the_lifetime, faults.small_agent),
        ]
        built = (pair[n in mended](Writer(seed * 3 + n)) for n, pair in enumerate(pairs))
        return [record for records in built for record in records]

    scores = [score(scan(prompts(order[:count]))).overall for count in range(4)]
    assert scores == sorted(scores)
    assert scores[0] < 80 and scores[-1] == 100


def test_faults_that_a_mended_one_hid_do_not_lower_the_score():
    def judged(shuffled):
        builders = faults.clock_first, faults.gaps_outlast_the_lifetime
        records = [r | {"prompt_id": b.__name__} for b in builders for r in b(Writer(1))]
        tools = Writer(2).tools(4, tokens=10)
        for turn, record in enumerate(records):
            first = turn % 4 * shuffled
            record["request"]["tools"] = tools[first:] + tools[:first]
        result = scan(records)
        return score(result).overall, {finding.rule for finding in result.findings}

    (before, hiding), (after, hidden) = judged(True), judged(False)
    assert len(hidden - hiding) == 2 and after >= before


def test_a_costly_fault_is_an_error_however_many_prompts_share_it():
    records = [record for seed in range(4) for record in faults.clock_first(Writer(seed))]
    findings = scan([r | {"prompt_id": str(4 * n // len(records))} for n, r in enumerate(records)])
    assert [finding.severity for finding in findings.findings] == ["error"] * 4


def test_a_saving_that_no_edit_can_show_is_unknown():
    tools = [{"type": "function", "function": tool} for tool in Writer(1).tools(70)]
    [finding] = scan([openai(0, messages=[message("user", "Hi")], tools=tools)["request"]]).findings
    assert (finding.rule, finding.saving) == ("unconditional-tools", None)


@pytest.mark.parametrize("nights", [2, 7])
def test_a_month_of_nightly_runs_is_thirty_of_them(nights):
    assert scan(faults.clock_first(Writer(1))).projection.unit == "1,000 calls"
    times = [night * 24 * 3600 + call for night in range(nights) for call in range(5)]
    records = [openai(time, messages=[message("user", f"Order {time}?")]) for time in times]
    assert scan(records).projection.calls == pytest.approx(30 * 5, rel=0.001)


def test_a_lone_payload_is_projected_as_if_it_were_sent_again():
    records = faults.clock_first(Writer(1), count=200, size=3000)
    [lone], [many] = scan(records[:1]).findings, scan(records).findings
    assert lone.saving < many.saving / 200 / 100
    assert abs(lone.projected / many.projected - 1) < 0.02
