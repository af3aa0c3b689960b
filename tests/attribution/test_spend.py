import csv
import json

import pytest

from tests.reports.logs import support
from tests.traffic import Writer, agent, claude, message, openai, text


def spend(cli, path, by, *flags):
    rows = cli("spend", path, "--by", by, "--format", "json", *flags).json["rows"]
    return {tuple(row[key] for key in by.split(",")) if "," in by else row[by]: row for row in rows}


def billed(record, plain=0, read=0, write=0, output=0):
    usage = {"input_tokens": plain, "output_tokens": output}
    usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": write}
    return record | {"response": record["response"] | {"usage": usage}}


def tenants(names=("acme", "birch", None), **options):
    calls = support(9, **options)
    named = zip(calls, names * 9, strict=False)
    return [call | ({"metadata": {"tenant": name}} if name else {}) for call, name in named]


def test_a_field_gives_a_row_for_each_value_and_one_for_the_rest(cli, log):
    path = log(tenants())
    data = cli("spend", path, "--by", "metadata.tenant", "--format", "json").json
    assert [(r["metadata.tenant"], r["calls"]) for r in data["rows"]] == [
        ("acme", 3),
        ("birch", 3),
        (None, 3),
    ]
    scan = cli("scan", path, "--format", "json").json["totals"]
    assert data["totals"] == scan | {"hit_rate": scan["cache_read_tokens"] / scan["input_tokens"]}
    assert all(row.keys() == {"metadata.tenant", *data["totals"]} for row in data["rows"])


def test_causes_are_priced_as_on_paper(cli, log):
    """Claude Sonnet 4.5, a million tokens: $3 plain, $3.75 written, $0.30 read and $15 out."""
    writer = Writer(1)
    calls = agent(writer, 3, writer.prose(2000), writer.tools(1))
    calls[2]["timestamp"] = claude(2 * 3600)["timestamp"]
    counted = cli("count", log(calls), "--format", "json").json["calls"]
    one, two, three = (call["input_tokens"] for call in counted)
    usages = (0, 0, one, 100), (0, one, two - one, 100), (0, 0, three, 100)
    rows = spend(cli, log([billed(c, *u) for c, u in zip(calls, usages, strict=True)]), "cause")
    assert {cause: 1e6 * row["cost_usd"] for cause, row in rows.items()} == pytest.approx(
        {
            "new text": 3.75 * three,
            "expired cache": 3.75 * two,
            "cache read": 0.30 * one,
            "output": 15 * 300,
        },
        rel=0.01,
    )


def test_a_changed_prefix_a_compaction_and_a_small_prompt_are_causes(cli, log):
    assert next(iter(spend(cli, log(support(clock=True)), "cause"))) == "changed prefix"
    writer = Writer(1)
    calls = agent(writer, 6, writer.prose(2000), writer.tools(1))
    summary = [message("user", f"Summary of the conversation so far: {writer.prose(200)}")]
    calls.append(calls[-1] | {"request": calls[-1]["request"] | {"messages": summary}})
    calls[-1]["timestamp"] = claude(70)["timestamp"]
    rows = spend(cli, log([call | {"session_id": "s"} for call in calls]), "cause")
    assert rows["compaction"]["calls"] == 1
    asked = [message("user", writer.prose(400))]
    talk = [openai(0, messages=asked)]
    talk += [openai(9, messages=[*asked, message("assistant", "Done."), message("user", "And?")])]
    assert spend(cli, log(talk), "cause")["not cacheable"]["input_tokens"] == pytest.approx(
        400, rel=0.1
    )


def test_a_tool_pays_for_a_result_each_time_at_the_price_it_had_there(cli, log):
    """Written once and then read twice: 3.75 + 2 x 0.30 a million. The last is only written."""
    writer = Writer(1)
    tools = writer.tools(3)
    path = log(agent(writer, 4, writer.prose(2000), tools, result=3000))
    blocks = cli("inspect", path, "--format", "json").json["blocks"]
    sizes = {b["name"]: b["tokens"] for b in blocks if b["kind"] == "tool result"}
    rows = spend(cli, path, "tool")
    for tool, reads in zip(tools, (2, 1, 0), strict=True):
        row, size = rows[tool["name"]], sizes[tool["name"]]
        assert (row["calls"], row["input_tokens"]) == (
            1 + reads,
            pytest.approx(size * (1 + reads), abs=3),
        )
        assert 1e6 * row["cost_usd"] == pytest.approx(size * (3.75 + 0.30 * reads), rel=0.01)
    assert {"tool (definitions)", f"{tools[0]['name']} (arguments)", None} < rows.keys()


def test_what_is_avoidable_falls_on_the_rows_that_waste(cli, log):
    wasteful = [call | {"team": "a"} for call in support(clock=True)]
    sound = [call | {"team": "b"} for call in support(policy=Writer(3).prose(2000), seed=2)]
    path = log([*wasteful, *sound])
    saving = cli("scan", path, "--format", "json").json["totals"]["saving_usd"]
    assert saving > 0
    for key, value in ("team", "a"), ("cause", "changed prefix"), ("zone", "system"):
        assert spend(cli, path, key)[value]["saving_usd"] == pytest.approx(saving, rel=0.01)


def test_periods_are_in_order_and_in_the_time_zone(cli, log):
    calls = [claude(0, messages=[message("user", "Hello")]) for _ in range(3)]
    times = "2026-03-01T23:30:00Z", "2026-02-28T10:00:00Z", None
    path = log([call | {"timestamp": time} for call, time in zip(calls, times, strict=True)])
    assert list(spend(cli, path, "day")) == ["2026-02-28", "2026-03-01", None]
    assert list(spend(cli, path, "week")) == ["2026-W09", None]
    assert list(spend(cli, path, "month")) == ["2026-02", "2026-03", None]
    assert list(spend(cli, path, "week", "--timezone", "Asia/Tokyo"))[1] == "2026-W10"


def test_unknown_is_not_zero(cli, log):
    path = log([*support(2), *support(2, model="acme-9", seed=2)])
    row = spend(cli, path, "model")["acme-9"]
    assert (row["cost_usd"], row["saving_usd"], row["unpriced_calls"]) == (None, None, 2)
    assert "unknown" in cli("spend", path, "--by", "model").out


def test_a_key_that_matches_nothing_names_the_fields(cli, log):
    run = cli("spend", log(tenants()), "--by", "day,tenant")
    assert (run.status, run.out) == (2, "")
    assert "metadata.tenant" in run.err and "cause" in run.err


def test_no_cell_is_a_formula(cli, log):
    names = "=1+1", "+1", "@SUM(A1)", "-2", "a;=4"
    out = cli("spend", log(tenants(names)), "--by", "metadata.tenant", "--format", "csv").out
    rows = list(csv.DictReader(out.splitlines()))
    assert len(rows) == len(names) and sum(int(row["calls"]) for row in rows) == 9
    cells = [cell for row in rows for cell in row["metadata.tenant"].split(";")]
    assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("by", [[], ["--by", "metadata.tenant,session,cause"]])
def test_the_text_fits_and_a_label_stays_text(cli, log, by):
    path = log(tenants(("\x1b[31m" + "wide " * 30, "**b** | <i>"), clock=True))
    out = cli("spend", path, *by).out
    assert "█" in out and "\x1b" not in out and max(map(len, out.splitlines())) <= 80
    assert "dynamic-prefix" in out
    assert "<i>" not in cli("spend", path, *by, "--format", "markdown").out


def test_projects_go_by_their_folders_names_where_those_differ(cli, log):
    paths = "/code/a/app", "/code/b/app", "/code/a/shop"
    calls = [call | {"project": path} for call, path in zip(support(3), paths, strict=True)]
    out = cli("spend", log(calls), "--by", "project").out
    assert all(f"\n{name}  " in out for name in ("app (a)", "app (b)", "shop"))


def test_a_long_table_ends_in_a_row_for_the_others(cli, log):
    path = log(support(40))
    assert "9 others" in cli("spend", path, "--by", "session").out
    assert "others" not in cli("spend", path, "--by", "session", "--verbose").out


def test_no_report_holds_a_session_id_without_excerpts(cli, log):
    writer = Writer(1)
    calls = agent(writer, 6, writer.prose(2000), writer.tools(1))
    path = log([call | {"session_id": "ana@example.com"} for call in calls])
    for command in "scan --format html", "inspect --format json", "spend --by session":
        assert "ana@" in cli(*command.split(), path).out
        assert "ana@" not in cli(*command.split(), path, "--no-excerpts").out


def test_with_no_path_it_reads_the_agents_folders(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    run = cli("spend")
    assert run.status == 2 and "elsewhere/sessions" in run.err
    (folder := tmp_path / ".claude/projects/shop").mkdir(parents=True)
    row = {"sessionId": "s", "cwd": "/code/shop", "timestamp": claude(0)["timestamp"]}
    reply = billed(claude(0), plain=900, output=9)["response"] | {"content": [text("Hi")]}
    rows = [
        row | {"type": "user", "uuid": "1", "parentUuid": None, "message": message("user", "Hi")},
        row | {"type": "assistant", "uuid": "2", "parentUuid": "1", "message": reply},
    ]
    (folder / "s.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run = cli("spend", "--by", "project", "--format", "json")
    assert [(r["project"], r["input_tokens"]) for r in run.json["rows"]] == [("/code/shop", 900)]
    assert run.err == f"Reading Claude Code in {folder.parent}\n"
