import json
import operator

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxaudit import apis
from ctxaudit.analysis.history.cuts import compaction_ratio
from ctxaudit.analysis.history.growth import history_share
from ctxaudit.assembly import load
from ctxaudit.catalog import Catalog
from ctxaudit.changes import CHANGES, Editor
from ctxaudit.changes.history.turns import Trimmer
from ctxaudit.config import Settings
from ctxaudit.replay import simulated_bill
from tests import conversations as made
from tests.traffic import MARKER, Writer, agent, chat, message, openai

CATALOG = Catalog(Settings())


@pytest.fixture
def writer():
    return Writer(3)


@pytest.fixture
def read(log):
    return lambda records: load([str(log(records))], Settings(jobs=1)).calls


def editor():
    return Editor(CATALOG, "estimate")


def change(name, calls, **params):
    return CHANGES[name].apply(calls, editor(), **params)


def cost(calls):
    return simulated_bill(calls, CATALOG).cost


@pytest.fixture
def written(read):
    """The last request, as a change leaves it."""

    def write(records, name, **params):
        calls = read(records)
        return apis.write(records[-1]["request"], calls[-1], change(name, calls, **params)[-1])

    return write


def test_a_window_keeps_the_latest_turns(written, writer):
    records = chat(writer, 9, "Help.")
    sent = records[-1]["request"]["messages"]
    assert written(records, "history-window", turns=2)["messages"] == sent[:1] + sent[-5:]
    assert written(records, "history-window", turns=0)["messages"] == sent[:1] + sent[-1:]


def test_a_window_over_a_loop_keeps_the_task_and_the_latest_steps(written, writer):
    records = made.loop(writer, [writer.prose(50) for _ in range(8)])
    sent = records[-1]["request"]["messages"]
    assert written(records, "history-window", turns=3)["messages"] == sent[:1] + sent[-6:]


def test_batches_keep_the_cache_that_a_window_breaks(read, writer):
    calls = read(made.cached_chat(writer, 40))
    batched = change("history-batch", calls, turns=5)
    assert [call.messages.turns - 1 for call in batched[8:17]] == [8, 9, 5, 6, 7, 8, 9, 5, 6]
    assert cost(batched) < cost(calls) < cost(change("history-window", calls, turns=5))


def test_each_summary_is_paid_for_once(read, writer):
    calls = read(chat(writer, 20, "Help."))
    changed = change("history-summary", calls, turns=5, model="gpt-4o-mini", summary_tokens=300)
    added = [call for call in changed if call.number < 0]
    assert [(call.model, call.output_tokens) for call in added] == [("gpt-4o-mini", 300)] * 2
    assert added[1].input_tokens == pytest.approx(added[0].input_tokens + 300, rel=0.05)
    batched = change("history-batch", calls, turns=5)
    assert changed[-1].input_tokens == batched[-1].input_tokens + 300


def test_selective_history_keeps_preferences_and_drops_filler(written):
    said = [
        *("Where is my parcel?", "At the depot."),
        *("From now on, answer in French.", "D'accord."),
        *("And my refund?", "Il est en route."),
        *("Thanks a lot!", "De rien."),
        "Which bank?",
    ]
    messages = [message(("user", "assistant")[n % 2], words) for n, words in enumerate(said)]
    body = written([openai(0, messages=messages)], "history-selective", turns=1)
    assert [entry["content"] for entry in body["messages"]] == [said[n] for n in (2, 4, 5, 8)]


def test_a_trimmer_frees_tokens_by_whole_turns(read, writer):
    call = read(chat(writer, 6, "Help.", question=100, answer=100))[-1]
    trimmer = Trimmer(editor())
    assert trimmer.drop_tokens(call, 0) is call
    assert trimmer.drop_tokens(call, 300).messages is trimmer.drop_turns(call, 2).messages
    assert trimmer.drop_tokens(call, 10**6).messages.turns == 1


def test_a_capped_result_keeps_its_ends(written, writer):
    output = f"START {writer.prose(3000)} END"
    body = written(made.loop(writer, [output]), "cap-results", tokens=200)
    capped = body["messages"][-1]["content"][0]["content"]
    assert (capped[:5], capped[-3:]) == ("START", "END")
    assert "characters cut" in capped
    assert 500 < len(capped) < 1200


def test_results_are_cleared_in_batches(read, writer):
    calls = read(made.loop(writer, [writer.prose(200) for _ in range(9)]))
    changed = change("clear-results", calls, keep=3)
    cleared = [sum("cleared" in block.text for block in call.messages) for call in changed]
    assert cleared == [0, 0, 0, 0, 0, 0, 3, 3, 3, 6]


def test_a_sub_agent_reads_each_large_result_once(read, writer):
    calls = read(made.loop(writer, [writer.prose(5000), "Done.", "Done."]))
    changed = change("delegate-results", calls)
    assert [call.number for call in changed] == [0, -1, 1, 2, 3]
    saved = calls[-1].input_tokens - changed[-1].input_tokens
    assert saved == pytest.approx(0.9 * changed[1].input_tokens, rel=0.02)


def test_unused_tools_are_deferred_behind_a_search_and_hold_no_marker(written, writer):
    tools = writer.tools(5)
    tools[-1] |= MARKER
    search, *sent = written(agent(writer, 4, "Help.", tools, used=2), "defer-tools")["tools"]
    assert search["type"].startswith("tool_search")
    assert [tool.get("defer_loading", False) for tool in sent] == [False] * 2 + [True] * 3
    assert ["cache_control" in tool for tool in sent] == [False, True, False, False, False]


def test_unused_tools_are_dropped_where_they_cannot_be_deferred(read, written, writer):
    tools = writer.tools(5)
    records = agent(writer, 4, "Help.", tools, used=2, model="claude-3-5-haiku-latest")
    assert written(records, "defer-tools")["tools"] == tools[:2]
    unanswered = read([records[0]["request"]])
    assert change("drop-unused-tools", unanswered)[0] is unanswered[0]


def test_a_repeated_result_points_to_the_first(written, writer):
    file = made.listing(writer, 30)
    body = written(made.loop(writer, [file, file]), "drop-repeats")
    first, second = (entry["content"][0] for entry in body["messages"][2::2])
    assert first["content"] == file
    assert (
        second["content"] == f"[Identical to the result of tool call {first['tool_use_id']} above.]"
    )


def test_a_capped_memory_keeps_its_tags(written, writer):
    body = written(made.remembering(writer, [200]), "cap-memory", tokens=300)
    memory = body["messages"][0]["content"].partition("<memory>")[2]
    assert memory.endswith("</memory>")
    assert 1000 < len(memory) < 1600


def test_gauges_apply_only_where_there_is_history_or_a_compaction(read, writer):
    calls = read(made.trimmed_chat(writer, 12, 8, question=100, answer=100))
    assert history_share(calls[0]) is None
    assert history_share(calls[5]) == pytest.approx(10 / 11, abs=0.02)
    ratios = [compaction_ratio(call, calls[n]) for n, call in enumerate(calls[1:])]
    assert [ratio for ratio in ratios if ratio] == [pytest.approx(19 / 5, rel=0.05)]


WRITABLE = st.one_of(
    st.tuples(
        st.sampled_from(["history-window", "history-batch", "history-selective"]),
        st.fixed_dictionaries({"turns": st.integers(0, 4)}),
    ),
    st.tuples(st.just("cap-results"), st.fixed_dictionaries({"tokens": st.integers(1, 400)})),
    st.tuples(st.just("clear-results"), st.fixed_dictionaries({"keep": st.integers(0, 4)})),
    st.tuples(st.sampled_from(["strip-binary", "drop-repeats", "drop-unused-tools"]), st.just({})),
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(WRITABLE, st.lists(st.integers(0, 4), max_size=9))
def test_a_change_leaves_valid_requests_and_is_made_once(read, chosen, steps):
    writer = Writer(1)
    results = ["Done.", made.listing(writer, 20), made.screenshot(writer, 900), writer.prose(300)]
    records = made.loop(writer, [results[step % 4] for step in steps], writer.tools(3), used=2)
    for record in records:  # at some steps the user speaks again
        messages = record["request"]["messages"]
        for at, step in enumerate(steps[: len(messages) // 2]):
            if step == 4:
                messages[2 * at + 1] = message("assistant", f"That is step {at} done.")
                messages[2 * at + 2] = message("user", f"Now take step {at + 1}.")
    (name, params), calls = chosen, read(records)
    changed = change(name, calls, **params)
    assert all(map(operator.is_, change(name, changed, **params), changed))
    for record, before, after in zip(records, calls, changed, strict=True):
        messages = apis.write(record["request"], before, after)["messages"]
        assert [entry["role"] for entry in messages] == ["user", "assistant"] * (
            len(messages) // 2
        ) + ["user"]
        parts = [part for m in messages if isinstance(m["content"], list) for part in m["content"]]
        asked = [part["id"] for part in parts if part["type"] == "tool_use"]
        assert asked == [part["tool_use_id"] for part in parts if part["type"] == "tool_result"]
        marked = "cache_control" in json.dumps(record["request"]["messages"][-1])
        assert ("cache_control" in json.dumps(messages[-1])) == marked
        assert after.input_tokens <= before.input_tokens
