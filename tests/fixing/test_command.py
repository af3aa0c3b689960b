import json
from pathlib import Path

from tests import cache_faults as faults
from tests.traffic import Writer, agent, chat, claude, message


def written(name="fixed.jsonl"):
    return list(map(json.loads, Path(name).read_text().splitlines()))


def test_it_prints_a_diff_and_writes_nothing(cli, log, tmp_path):
    path = log(faults.clock_first(Writer(1)))
    original = path.read_bytes()
    run = cli("fix", path)
    removed, added = ([line for line in run.out.splitlines()[1:] if line[:1] == s] for s in "-+")
    assert any("Time: 2026" in line for line in removed)
    assert any("Time: 2026" in line for line in added)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], original)


def test_it_never_writes_over_its_input(cli, log):
    path = log(faults.clock_first(Writer(1)))
    run = cli("fix", path, "--output", path)
    assert (run.status, "is an input" in run.err) == (2, True)


def test_unknown_fields_stay_and_stale_usage_goes(cli, log):
    records = faults.no_marker(Writer(1))
    for record in records:
        record |= {"tenant": 7}
        record["request"]["metadata"] = {"user_id": "u1"}
        record["response"]["usage"] = {"input_tokens": 1500, "output_tokens": 900}
    cli("fix", log(records), "--output", "fixed.jsonl")
    first = written()[0]
    assert (first["tenant"], first["request"]["metadata"]) == (7, {"user_id": "u1"})
    assert first["response"]["usage"] == {"output_tokens": 900}
    totals = cli("scan", "fixed.jsonl", "--format", "json").json["totals"]
    assert (totals["output_tokens"], totals["cache_read_tokens"] > 0) == (900 * len(records), True)


def test_losing_content_needs_unsafe(cli, log):
    path = log(chat(Writer(1), 30, "Be brief."))
    safe = cli("fix", path, "--output", "fixed.jsonl", "--format", "json").json
    assert (safe["rewritten"], "--unsafe" in safe["left"][0]["reason"]) == (0, True)
    cli("fix", path, "--unsafe", "--output", "fixed.jsonl")
    assert len(written()[-1]["request"]["messages"]) < 30


def test_tool_calls_stay_paired_with_their_results(cli, log):
    cli("fix", log(faults.sliding_window(Writer(1))), "--unsafe", "--output", "fixed.jsonl")
    for record in written():
        sent = record["request"]["messages"]
        uses = [each["content"][0]["id"] for each in sent[1::2]]
        assert uses == [each["content"][0]["tool_use_id"] for each in sent[2::2]]


def test_bound_thinking_is_left_alone(cli, log):
    writer = Writer(1)
    records = agent(writer, 6, writer.prose(1500), writer.tools(3), model="claude-opus-5-5")
    for n, record in enumerate(records):
        tools = record["request"]["tools"]
        tools[:] = tools[n % 3 :] + tools[: n % 3]
        for step, sent in enumerate(record["request"]["messages"][1::2]):
            thought = {"type": "thinking", "thinking": f"Step {step}.", "signature": "s"}
            sent["content"].insert(0, thought)
    report = cli("fix", log(records), "--output", "fixed.jsonl", "--format", "json").json
    assert written() == records
    assert "signed thinking" in report["left"][0]["reason"]
    assert "signed thinking" in cli("scan", log(records), "--format", "json").out
    for option, is_warned in ("--history=window:1", True), ("--batch", False):
        notes = cli("whatif", log(records), option, "--format", "json").json["notes"]
        assert ("signed thinking" in "".join(notes)) is is_warned


def test_a_lone_payload_stays_a_json_document(cli, tmp_path):
    (tmp_path / "in.json").write_text(json.dumps(faults.clock_first(Writer(1))[0]["request"]))
    cli("fix", "in.json", "--output", "out.json")
    fixed, clock = json.loads(Path("out.json").read_text())["system"]
    assert ("cache_control" in fixed, clock["text"].startswith("Time:")) == (True, True)


def test_a_text_prompt_is_placed_by_its_line_and_fixed_as_text(cli, tmp_path):
    fixed, clock = Writer(1).prose(1500), "Current time: 2026-01-02 10:11:12"
    (tmp_path / "in.md").write_text(f"# Support\n\nBe kind.\n{clock}\n{fixed}\n")
    given = "--model", "gpt-4o", "--format", "json"
    assert cli("scan", "in.md", *given).json["findings"][0]["locations"][0]["line"] == 4
    report = cli("fix", "in.md", "--output", "out.md", *given).json
    assert [change["rule"] for change in report["changed"]] == ["dynamic-prefix"]
    assert Path("out.md").read_text() == f"# Support\n\nBe kind.\n{fixed}\n\n{clock}\n"


def test_a_diff_shows_no_key_and_no_escape(cli, log):
    records = faults.clock_first(Writer(1))
    for record in records:
        block = record["request"]["system"][0]
        block["text"] = f"\x1b[2J sk-ant-{'a1' * 20} {block['text']}"
    out = cli("fix", log(records)).out
    assert "[masked]" in out
    assert "\x1b" not in out and "a1a1a1" not in out


def test_a_ledger_has_nothing_to_write(cli, log):
    run = cli("fix", log(faults.reads_stay_flat(None)), "--output", "fixed.jsonl")
    assert (run.status, Path("fixed.jsonl").exists()) == (2, False)


def test_stale_usage_beside_a_bare_body_goes(cli, log):
    usage = {"usage": {"input_tokens": 1500, "output_tokens": 900}}
    bodies = [record["request"] | usage for record in faults.no_marker(Writer(1))]
    cli("fix", log(bodies), "--output", "fixed.jsonl")
    assert written()[0]["usage"] == {"output_tokens": 900}
    totals = cli("scan", "fixed.jsonl", "--format", "json").json["totals"]
    assert totals["output_tokens"] == 900 * len(bodies)


def test_the_arguments_of_googles_sdk_stay_arguments(cli, log):
    rules = " ".join(f"Rule {n}: quote the tide table for harbour {n}." for n in range(600))
    calls = [
        {
            "model": "gemini-2.5-pro",
            "contents": f"When is high tide on day {n}?",
            "config": {"system_instruction": f"Time: 2026-06-01 12:0{n}:00\n\n{rules}"},
        }
        for n in range(8)
    ]
    cli("fix", log(calls), "--unsafe", "--output", "fixed.jsonl")
    first = written()[0]
    assert first.keys() == {"model", "contents", "config"}
    assert first["config"]["system_instruction"]["parts"][0]["text"].startswith("Rule 0")


def test_a_tool_that_the_choice_allows_is_kept(cli, log):
    writer = Writer(1)
    tools = [{"type": "function", "function": tool} for tool in writer.tools(14)]
    allowed = [{"type": "function", "function": {"name": t["function"]["name"]}} for t in tools[:2]]
    choice = {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": allowed}}
    records = chat(writer, 12, "Be brief.", tools=tools, tool_choice=choice)
    cli("fix", log(records), "--unsafe", "--select", "tools", "--output", "fixed.jsonl")
    assert written()[0]["request"]["tools"] == tools[:2]


def test_a_transcript_is_left_since_its_history_is_in_no_request(cli, log):
    said = [("system", "Be brief."), *[("user", "Go on."), ("assistant", "Done.")] * 2]
    run = {
        "trajectory_format": "mini-swe-agent-1",
        "info": {"config": {"model": {"model_name": "gpt-4o", "model_kwargs": {}}}},
        "messages": [message(*each) for each in said],
    }
    report = cli("fix", log([run], "run.json"), "--format", "json").json
    assert (report["calls"], report["written"], report["changed"]) == (2, 0, [])
    assert "as they were sent" in report["left"][0]["reason"]


def test_the_diff_shows_a_marker_and_a_clock_when_a_string_becomes_blocks(cli, log):
    system = f"Current time: 2026-01-02 10:11:12\n{Writer(1).prose(2000)}"
    out = cli("fix", log([claude(0, system=system, messages=[message("user", "Hi")])])).out
    added = [line for line in out.splitlines() if line.startswith("+")]
    assert len(added) < 12
    assert "cache_control" in "".join(added) and "10:11:12" in "".join(added)


def test_a_new_file_is_private(cli, log):
    cli("fix", log(faults.clock_first(Writer(1))), "--output", "fixed.jsonl")
    assert Path("fixed.jsonl").stat().st_mode & 0o777 == 0o600


def test_it_says_that_duplicates_are_left_out(cli, log):
    records = faults.clock_first(Writer(1))
    for number, record in enumerate(records):
        record["response"]["id"] = f"msg_7Kq2Xw9Lp{number}"
    run = cli("fix", log([*records, *records[:2]]), "--output", "fixed.jsonl")
    assert "Merged 2 records with another of the same call." in " ".join(run.out.split())
    assert len(written()) == len(records)
