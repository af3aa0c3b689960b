"""Where each call is in an export, and what is kept of a damaged one."""

import json

import pytest
import yaml

from tests.readers.producers.test_http import OPENAI, PACKED, archive, encoded, entry
from tests.readers.producers.wire import CHAT, CLAUDE, QUESTION, completion, message

# Braces, quotes and backslashes in a string are not structure.
TRICKY = {"role": "user", "content": 'a {"b": "\\"} {'}


def span(number, **fields):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.input.messages": json.dumps([TRICKY]),
    }
    return {"span_id": f"s{number}", "start_time": number + 1, "attributes": attributes} | fields


def marked(item):
    return {"mark": 1} | item


EXPORTS = {
    "har": archive(*(marked(entry(body=CHAT | {"messages": [TRICKY]})) for _ in range(3))),
    "otel": {"spans": [marked(span(number)) for number in range(3)]},
    "langfuse": {
        "data": [
            marked({"id": n, "traceId": "t", "type": "GENERATION", "model": "gpt-4o", "input": "{"})
            for n in "abc"
        ]
    },
    "mini-swe-agent": {
        "trajectory_format": "mini-swe-agent-1",
        "messages": [TRICKY, marked({"role": "assistant", "content": "ls"})] * 3,
    },
}


def counted(cli, path):
    return cli("count", path, "--format", "json").json


@pytest.mark.parametrize("name", EXPORTS)
def test_each_call_of_a_pretty_printed_export_has_its_own_line(cli, tmp_path, name):
    text = "\n\n" + json.dumps(EXPORTS[name], indent=1)
    (tmp_path / "a.json").write_text(text)
    before_marks = [n for n, line in enumerate(text.split("\n")) if '"mark"' in line]
    assert [call["line"] for call in counted(cli, "a.json")["calls"]] == before_marks
    assert cli("inspect", f"a.json:{before_marks[1]}").status == 0
    assert cli("fix", "a.json").status == 0


def test_each_call_of_a_cassette_has_its_own_line(cli, tmp_path):
    request = {"uri": OPENAI, "body": json.dumps(CHAT)}
    text = yaml.dump({"version": 1, "interactions": [{"request": dict(request)} for _ in "ab"]})
    (tmp_path / "a.yaml").write_text(text)
    starts = [n for n, line in enumerate(text.split("\n"), 1) if line.startswith("- request")]
    assert [call["line"] for call in counted(cli, "a.yaml")["calls"]] == starts


def test_a_repeated_key_gives_no_wrong_line(cli, tmp_path):
    text = json.dumps(EXPORTS["otel"], indent=1).replace("{", '{"a": {}, "a": {},', 1)
    (tmp_path / "a.json").write_text(text)
    assert [call["line"] for call in counted(cli, "a.json")["calls"]] == [1, 1, 1]


@pytest.mark.parametrize("field", ["start_time", "span_id"])
def test_a_span_with_a_null_is_a_call_still(calls_of, field):
    assert len(calls_of([span(0), span(1, **{field: None}), span(2)])) == 3


def test_a_ledger_that_names_its_span_is_no_span(calls_of):
    line = {"span_id": "s", "timestamp": 1, "tags": ["a"], "model": "gpt-4o"}
    assert len(calls_of([line | {"usage": completion()["usage"]}])) == 1


def test_an_unreadable_reply_keeps_the_call_and_its_usage(cli, log):
    path = log([{"request": CLAUDE, "response": message([7])}])
    report = cli("scan", path, "--format", "json").json
    assert (report["totals"]["input_tokens"], report["totals"]["output_tokens"]) == (100, 5)
    assert report["skipped"][0]["reason"].startswith("only its reply: ")
    assert cli("scan", path, "--strict").status == 2


@pytest.mark.parametrize("text", [encoded(PACKED[:10] + b"\xff" * 40), "abcde"])
def test_a_damaged_http_reply_leaves_a_call_with_none(cli, log, text):
    path = log([archive(entry(content={"text": text, "encoding": "base64"}))])
    report = cli("scan", path, "--format", "json").json
    assert report["totals"]["calls"] == 1
    assert "No reply: only input is priced." in report["notes"]


def test_a_table_is_refused_by_name(cli, tmp_path):
    cell = json.dumps({"messages": [QUESTION]}).replace('"', '""')
    (tmp_path / "helicone.csv").write_text(f'request_id,request_body\n1,"{cell}"\n')
    run = cli("scan", "helicone.csv")
    assert run.status == 2 and "export the log as JSON" in run.err
