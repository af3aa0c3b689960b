import json

import pytest
from rich.cells import cell_len

from ctxaudit.analysis.cache.differences import Cause
from ctxaudit.results.causes import CAUSES
from tests import rag
from tests.traffic import Writer, agent, chat, claude, message, openai, text

CLOCK = "Time: 09:{:02}:00\n"


def loop(steps=5, tools=3, **options):
    writer = Writer(1)
    return agent(writer, steps, writer.prose(2000), writer.tools(tools), **options)


def clocked():
    fixed = Writer(1).prose(2000)
    systems = ([text(CLOCK.format(n) + fixed, marked=True)] for n in range(3))
    asked = [message("user", "Where is my parcel?")]
    return [claude(20 * n, system=each, messages=asked) for n, each in enumerate(systems)]


def inspect(cli, place, *flags):
    run = cli("inspect", place, "--format", "json", *flags)
    assert run.status == 0, run.err
    return run.json


def test_blocks_come_in_the_models_order_with_zones_markers_and_cache(cli, log):
    found = inspect(cli, f"{log(loop())}:2")
    blocks = [block for block in found["blocks"] if block["path"]]
    assert [(b["path"].partition(".")[0], *b["zones"]) for b in blocks] == [
        *((f"tools[{n}]", "tools") for n in range(3)),
        ("system[0]", "system"),
        ("messages[0]", "query"),
        ("messages[1]", "history"),
        ("messages[2]", "tool_results"),
    ]
    assert [b["marker_seconds"] for b in blocks[3:]] == [300, None, None, 300]
    assert all(b["cache_read_tokens"] == b["tokens"] for b in blocks[:5])
    assert all(b["cache_write_tokens"] == b["tokens"] for b in blocks[5:])
    assert blocks[-1]["name"] == blocks[0]["name"]
    assert found["cache"]["misses"] == []
    assert found["window"]["room"] == 200_000 - 1500 - found["input_tokens"]


@pytest.mark.parametrize("factor", [None, 0.9, 1.2, 3])
def test_blocks_add_up_to_the_call(cli, log, factor):
    records = loop()
    if factor:
        for record, counted in zip(
            records, cli("count", log(records), "--format", "json").json["calls"], strict=True
        ):
            size = round(counted["input_tokens"] * factor)
            usage = {"input_tokens": size - 1500, "cache_read_input_tokens": 1500}
            record["response"]["usage"] = usage | {"output_tokens": 9}
    found = inspect(cli, log(records))
    assert found["cache"]["logged"] is bool(factor)
    assert sum(block["tokens"] for block in found["blocks"]) == found["input_tokens"]
    assert sum(b["cache_read_tokens"] for b in found["blocks"]) == found["cache"]["read_tokens"]


def test_steps_stay_history_when_a_reminder_follows_them(cli, log):
    record = loop()[-1]
    record["request"]["messages"][-1]["content"].append(text("Remember the plan."))
    found = inspect(cli, log([record]))
    assert found["zones"]["query"] == sum(b["zones"].get("query", 0) for b in found["blocks"])


def test_thinking_that_the_provider_strips_takes_no_tokens(cli, log):
    thought = {"type": "thinking", "thinking": Writer(1).prose(500), "signature": "s"}
    said = [message("user", "Hi"), message("assistant", [thought, text("Hello")])]
    found = inspect(cli, log([claude(0, messages=[*said, message("user", "Bye")])]))
    assert [(b["kind"], b["tokens"]) for b in found["blocks"] if b["stripped"]] == [("thinking", 0)]
    assert sum(block["tokens"] for block in found["blocks"]) == found["input_tokens"] < 50


def test_a_break_is_shown_at_its_block_with_both_versions(cli, log):
    place = f"{log(clocked())}:3"
    found = inspect(cli, place)
    (miss,) = found["cache"]["misses"]
    assert (miss["cause"], found["blocks"][miss["block"]]["path"]) == ("prefix", "system[0]")
    assert [each["excerpt"]["span"] for each in miss["locations"]] == ["09:02:00", "09:01:00"]
    assert "✗ the cache breaks here" in cli("inspect", place).out


@pytest.mark.parametrize(("gap", "cause"), [(480, "expired"), (7200, "cold")])
def test_a_late_call_says_so(cli, log, gap, cause):
    (miss,) = inspect(cli, f"{log(loop(gap=gap))}:3")["cache"]["misses"]
    assert (miss["cause"], miss["block"]) == (cause, None)


def test_chunks_have_their_scores_and_ranks(cli, log):
    path = log([rag.scored(Writer(1), rag.BURIED)])
    (block,) = (block for block in inspect(cli, path)["blocks"] if block["chunks"])
    assert list(block["zones"]) == ["retrieved", "query"]
    assert [chunk["score"] for chunk in block["chunks"]] == rag.BURIED
    assert (block["chunks"][3]["rank"], block["chunks"][3]["basis"]) == (1, "logged")
    assert "#1 0.95" in cli("inspect", path).out


def test_a_long_request_is_folded_and_loses_no_token(cli, log):
    path = log(loop(steps=40, tools=30))
    folded, whole = cli("inspect", path).out, cli("inspect", path, "--verbose").out
    assert folded.count("\n") < 60 < whole.count("messages[")
    assert "--verbose" in folded and "--verbose" not in whole
    for shown in folded, whole:
        cells = (line[:9].strip().replace(",", "") for line in shown.splitlines())
        assert sum(int(c) for c in cells if c.isdigit()) == inspect(cli, path)["input_tokens"]
        assert max(map(cell_len, shown.splitlines())) <= 80


def test_many_chunks_are_folded_around_the_best(cli, log):
    scores = [0.5] * 20 + [0.99] + [0.4] * 20
    shown = cli("inspect", log([rag.scored(Writer(1), scores)])).out
    assert "#1 0.99" in shown and "… 18 chunks" in shown


def test_a_request_that_does_not_fit_and_an_unknown_model(cli, log):
    asked = [message("user", Writer(1).prose(7500))]
    path = log([openai(0, model=name, messages=asked) for name in ("gpt-4", "house-model")])
    assert "too many for the window of 8,192" in cli("inspect", f"{path}:1").out
    unknown = inspect(cli, f"{path}:2")
    assert unknown["window"] is None and unknown["cost_usd"] is None


def test_of_several_calls_the_largest_is_shown_unless_one_is_named(cli, tmp_path):
    (tmp_path / "all.json").write_text(json.dumps(chat(Writer(1), 3, "Be brief.")))
    assert "number 3 of 3" in cli("inspect", "all.json:1").out
    assert inspect(cli, "all.json:1", "--call", "2")["call"] == 2
    beyond = cli("inspect", "all.json", "--call", "4")
    assert beyond.status == 2 and "the last call there is number 3" in beyond.err


def test_a_line_with_no_call_names_the_nearest(cli, tmp_path):
    first, second = map(json.dumps, chat(Writer(1), 2, "Be brief."))
    (tmp_path / "a.jsonl").write_text(f"{first}\n\n{{broken\n{second}\n")
    blank, broken = cli("inspect", "a.jsonl:2"), cli("inspect", "a.jsonl:3")
    assert (blank.status, broken.status, cli("inspect", "b.jsonl:1").status) == (2, 2, 2)
    assert "a.jsonl:2: no call starts on this line. Try line 1 or 4." in blank.err
    assert "this line was skipped" in broken.err
    assert "Skipped    a.jsonl:3" in cli("inspect", "a.jsonl:4").out


@pytest.mark.parametrize("form", ["text", "json"])
def test_no_excerpts_leaves_out_all_prompt_text(cli, log, form):
    path = log([*clocked(), rag.scored(Writer(1), rag.BURIED)])
    for line, words in (3, "09:02:00"), (4, "Answer from"):
        flags = f"{path}:{line}", "--format", form
        assert words in cli("inspect", *flags).out
        bare = cli("inspect", *flags, "--no-excerpts").out
        assert words not in bare and "parcel" not in bare and "The customer" not in bare


def test_text_from_the_log_stays_text(cli, log):
    odd = "\x1b[2J[red]\u202e"
    tool = {"name": odd, "description": odd, "input_schema": {"type": "object"}}
    asked = [message("user", f"{odd} sk-{'a1' * 15}")]
    shown = cli("inspect", log([claude(0, model=odd, tools=[tool], messages=asked)])).out
    assert shown.count(r"\x1b[2J[red]\u202e") == 3
    assert "\x1b" not in shown and "a1a1" not in shown


def test_every_cause_of_a_miss_has_words():
    assert CAUSES.keys() == set(Cause)
