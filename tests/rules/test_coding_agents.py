"""A coding agent's owner is told where to change what, and only what they can change."""

import json

import pytest

from ctxaudit.assembly import load
from ctxaudit.audit import all_rules
from ctxaudit.catalog.facts import table
from ctxaudit.changes import CHANGES
from ctxaudit.config import Settings
from ctxaudit.readers.producers import PRODUCERS
from tests.agents import DAY, claude_code, codex
from tests.traffic import Writer, message


@pytest.fixture
def writer():
    return Writer(5)


@pytest.fixture
def scan(cli, log):
    def run(sessions, *flags):
        paths = [log(lines, f"{number}.jsonl") for number, lines in enumerate(sessions)]
        return cli("scan", *paths, "--format", "json", *flags).json

    return run


def of(report, rule):
    return [finding for finding in report["findings"] if finding["rule"] == rule]


def test_a_busy_project_does_not_hide_anothers_pauses(scan, writer):
    busy = [claude_code(writer, "site", 5000 * n) for n in range(12)]
    idle = claude_code(writer, "shop", 70_000, pause=1200)
    [finding] = of(scan([*busy, idle]), "cache-expired")
    assert (finding["severity"], finding["part"]) == ("warning", "project shop")
    assert finding["fix"].startswith('Set "promptCacheTtl" to "1h"')
    [alone] = of(scan([idle]), "cache-expired")
    assert finding["saving_usd"] == pytest.approx(alone["saving_usd"])


def test_projects_with_one_fault_are_one_finding(scan, writer):
    sessions = [claude_code(writer, name, 9000 * n, pause=1200) for n, name in enumerate("abc")]
    report = scan([*sessions, claude_code(writer, "d", 40_000)])
    [finding] = of(report, "cache-expired")
    assert (finding["part"], finding["calls"]) == ("project a, b, c", 6)
    assert report["totals"]["saving_usd"] == pytest.approx(finding["saving_usd"])
    [private] = of(scan(sessions, "--no-excerpts"), "cache-expired")
    assert private["part"] == "project (3 of them)"


def test_the_main_thread_and_its_subagents_each_get_their_own_lifetime(scan, writer, tmp_path):
    sessions = [claude_code(writer, pause=1200), claude_code(writer, subagent=True, long=True)]
    report = scan(sessions)
    main, subagents = of(report, "cache-expired")
    assert main["part"] == "project shop; main thread"
    assert '"subagentPromptCacheTtl" to "5m"' in subagents["fix"]
    assert main["fingerprint"] != subagents["fingerprint"]
    (baseline := tmp_path / "baseline.json").write_text(json.dumps(report))
    assert {f["status"] for f in scan(sessions, "--baseline", baseline)["findings"]} == {"known"}


def test_a_long_session_is_compacted_sooner_but_never_a_subagents(scan, writer):
    options = {"steps": 150, "result": 1500, "model": "claude-opus-4-6"}
    report = scan([claude_code(writer, **options)])
    assert [f["rule"] for f in report["findings"] if f["severity"] != "info"] == ["late-compaction"]
    assert "CLAUDE_CODE_AUTO_COMPACT_WINDOW=150000" in report["findings"][0]["fix"]
    assert not of(scan([claude_code(writer, subagent=True, **options)]), "late-compaction")


def test_what_the_owner_cannot_mend_is_only_advice(scan, writer):
    lines = claude_code(writer, steps=24, head=60_000, subagent=True)
    for line in lines[1::4]:
        line["message"]["model"] = "claude-opus-4-6"
    for line in lines[1::2]:
        usage = line["message"]["usage"]
        usage["cache_creation_input_tokens"] += usage.pop("cache_read_input_tokens")
        usage |= {"cache_read_input_tokens": 0, "cache_creation": None}
    [finding] = of(scan([lines]), "cache-setting-changed")
    assert (finding["severity"], finding["saving_usd"]) == ("info", None)
    assert finding["fix"] == "Claude Code has no setting that mends this."


def starts(writer, heads, versions=None):
    return [
        claude_code(writer, start=DAY * day, head=head, version=(versions or "1" * 9)[day])
        for day, head in enumerate(heads)
    ]


def test_a_large_start_is_named_for_its_project(scan, writer):
    report = scan([*starts(writer, [16_000] * 4), claude_code(writer, "docs", head=65_000)])
    [finding] = of(report, "large-session-start")
    assert (finding["severity"], finding["part"]) == ("warning", "project docs")
    # 40,000 tokens fewer: written once at $3.75 a million, and read 11 times at $0.30.
    assert finding["saving_usd"] == pytest.approx(0.282, rel=0.01)
    assert sum(report["unseen"].values()) == report["zones"]["unseen"]
    assert report["unseen"]["start"] == pytest.approx(12 * (4 * 16_000 + 65_000), rel=0.01)


@pytest.mark.parametrize(("versions", "severity"), [("111111", "warning"), ("111222", "info")])
def test_a_jump_is_dated_and_blamed_on_an_upgrade_if_there_was_one(
    scan, writer, versions, severity
):
    report = scan(starts(writer, [16_000] * 3 + [31_000] * 3, versions))
    [finding] = of(report, "large-session-start")
    assert "until 2026-03-05" in finding["message"]
    assert finding["severity"] == severity


@pytest.mark.parametrize(
    "heads", [[16, 16, 31, 16, 16], [16, 16, 31, 31, 16, 16, 16], [16, 18, 21]]
)
def test_a_start_that_came_down_again_is_no_jump(scan, writer, heads):
    assert not of(scan(starts(writer, [1000 * head for head in heads])), "large-session-start")


@pytest.mark.parametrize(("head", "window"), [(190_000, 200_000), (210_000, 1_000_000)])
def test_claude_codes_window_is_what_its_calls_show(scan, writer, log, head, window):
    lines = claude_code(writer, head=head, model="claude-opus-4-6")
    assert {call.window for call in load([log(lines)], Settings()).calls} == {window}
    report = scan([lines])
    assert not of(report, "window-pressure")
    assert any("API prices" in note for note in report["notes"])


def working(writer, *steps):
    """A session of (tool, command) steps, in which all but the edits give one long result."""
    lines, output = claude_code(writer, steps=len(steps) + 1), writer.prose(6000)
    for number, (tool, command) in enumerate(steps):
        asked, answered = (line["message"]["content"][0] for line in lines[1 + 2 * number :][:2])
        asked |= {"name": tool, "input": {"command": command}}
        answered["content"] = "Done." if "app.py" in command else output
    for line in lines[1::2]:
        del line["message"]["usage"]
    return lines


@pytest.mark.parametrize(
    ("again", "between", "is_repeat"),
    [
        (("Bash", "pytest"), ("Edit", "app.py"), False),
        (("run_tests", ""), ("Bash", "sed -i s/a/b/ app.py"), False),
        (("Edit", "lib.py"), ("Bash", "wc app.py"), False),
        (("Bash", "pytest"), ("Bash", "wc app.py"), True),
        (("Bash", "cat notes.md"), ("Edit", "app.py"), True),
        (("Read", "notes.md"), ("Edit", "app.py"), True),
    ],
)
def test_tests_that_are_run_again_after_an_edit_are_no_repeat(
    scan, writer, again, between, is_repeat
):
    report = scan([working(writer, again, between, again)])
    assert bool(of(report, "repeated-content")) == is_repeat


@pytest.mark.parametrize("tag", ["<system-reminder>", "<notes>"])
def test_what_the_agent_injects_is_not_its_owners_repeat(scan, writer, tag):
    lines, note = claude_code(writer, steps=4), f"{tag}\n{writer.prose(6000)}"
    for line in lines[2::2]:
        line["message"]["content"].append({"type": "text", "text": note})
    for line in lines[1::2]:
        del line["message"]["usage"]
    assert bool(of(scan([lines]), "repeated-content")) == (tag == "<notes>")


def said(role, words):
    return {"type": "message"} | message(role, words)


def test_codex_sends_a_long_result_cut_short(log, writer):
    call = {"type": "function_call", "name": "shell", "call_id": "c", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": writer.prose(9000)}
    lines = codex(said("user", "Go."), call, 500, result, said("assistant", "Done."), 1700)
    sent = load([log(lines)], Settings()).calls[1].messages.block.text
    assert len(sent) == pytest.approx(4800, abs=20)
    assert (sent[:100], sent[-100:]) == (result["output"][:100], result["output"][-100:])


def test_a_compaction_that_keeps_codexs_turns_is_seen(scan, writer):
    turns = [said("user", "One."), said("assistant", "Yes."), said("user", "Two.")]
    work = [said("assistant", writer.prose(3000)), said("assistant", writer.prose(3000))]
    compacted = {"type": "compacted", "payload": {"message": "", "replacement_history": turns}}
    reply = said("assistant", "Next.")
    lines = codex(turns[0], *work, 900, turns[2], reply, 9500, compacted, reply, 950)
    report = scan([lines])
    assert report["gauges"]["compaction_ratio"]["calls"] == 1
    assert any(note.startswith("Compactions whose own call") for note in report["notes"])
    assert not of(report, "window-pressure")


def test_profiles_name_only_what_exists():
    rules, producers = all_rules(Settings()), {producer.name for producer in PRODUCERS}
    for name, profile in table("producers").items():
        assert name.split()[0] in producers
        assert profile["changes"].keys() <= CHANGES.keys()
        assert {*profile.get("rules", ()), *profile.get("ignores", ())} <= rules.keys()
