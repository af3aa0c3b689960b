"""Logs inside wrappers, calls split over lines, and figures that cannot be right."""

import gzip
import json
import lzma
import zipfile

import pytest

from ctxaudit.assembly.merge import merge
from tests.readers.samples import content, jsonl, lines, read, record

RECORDS = [record(n) for n in range(3)]


def bare(reading):
    return [call._replace(fields=()) for call in content(reading)]


@pytest.mark.parametrize(
    "entries",
    [
        [{"log": f"INFO sent {json.dumps(r)}\n", "stream": "stdout"} for r in RECORDS],
        [{"events": [{"timestamp": 1, "message": json.dumps(r)} for r in RECORDS]}],
        [{"results": [[{"field": "@message", "value": json.dumps(r)}] for r in RECORDS]}],
        [{"data": [{"attributes": {"message": "call", "attributes": r}} for r in RECORDS]}],
        [{"insertId": "i", "jsonPayload": r} for r in RECORDS],
        [{"hits": {"hits": [{"_source": r} for r in RECORDS]}}],
        [{"data": {"result": [{"values": [["1", json.dumps(r)] for r in RECORDS]}]}}],
    ],
    ids=["docker", "cloudwatch", "insights", "datadog", "google", "elastic", "loki"],
)
@pytest.mark.parametrize("named", [None, "records"])
def test_a_wrapped_log_reads_as_the_plain_one(log, entries, named):
    reading = read(log(entries), input_format=named)
    assert (bare(reading), reading.skipped) == (bare(read(*RECORDS)), [])


def test_a_wrapper_gives_its_time_and_fields_and_its_other_entries_are_named(tmp_path):
    sent = {"time": 1_780_000_000, "service": "bot", "payload": RECORDS[0]["request"]}
    (path := tmp_path / "a.json").write_text(json.dumps({"data": [{"msg": "up"}, sent]}, indent=1))
    reading = read(path)
    [call] = reading.calls
    assert (call.time, call.fields, call.line) == (1_780_000_000, (("service", "bot"),), 9)
    assert lines(reading.skipped) == [3]


def test_a_line_that_docker_cut_up_is_joined(log):
    text = json.dumps(record(0, note="word " * 8000)) + "\n"
    pieces = [text[at : at + 16384] for at in range(0, len(text), 16384)]
    reading = read(log({"log": piece, "stream": "stdout"} for piece in [*pieces, pieces[0]]))
    assert (lines(reading.calls), lines(reading.skipped)) == ([1], [4])


def test_a_refusal_says_what_was_found_and_what_to_do(cli, log):
    run = cli("scan", log([{"page": 1, "maria@example.com": 2, "dump": {"all": RECORDS}}]))
    assert run.status == 2
    assert "It has the keys page, dump;" in run.err
    assert "jq -c '.dump.all[]'" in run.err


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_an_archive_is_known_without_its_suffix(tmp_path, pack):
    (path := tmp_path / "export").write_bytes(pack(jsonl(RECORDS).encode()))
    assert content(read(path)) == content(read(*RECORDS))


def test_a_zip_is_refused_as_one(cli, tmp_path):
    with zipfile.ZipFile(tmp_path / "export", "w") as archive:
        archive.writestr("calls.jsonl", jsonl(RECORDS))
    assert "zip archive: unpack it" in cli("scan", "export").err


def halves(order, **ids):
    """`order` has a number for each request, and its negative for the reply, counted from 1."""
    for n in order:
        half = "request" if n > 0 else "response"
        yield {half: record(abs(n))[half]} | {key: f"{to}{abs(n)}" for key, to in ids.items()}


def answers(calls):
    return [call.reply and call.reply.blocks[0].text.split()[1] for call in calls]


@pytest.mark.parametrize(
    ("order", "ids", "wanted"),
    [
        ([1, -1, 2, -2], {}, ["1", "2"]),
        ([1, 2, -1, -2], {}, ["1", "2"]),
        ([*range(1, 100), *range(-1, -100, -1)], {}, [str(n) for n in range(1, 100)]),
        ([1, 2, -2, 3, -3], {}, [None, "2", "3"]),
        ([1, 2, -2, -1], {"request_id": "r"}, ["1", "2"]),
        ([-2, 1, 2, -1], {"uuid": "u"}, ["1", "2"]),
        ([1, -2], {"request_id": "r"}, [None, "2"]),
    ],
)
def test_a_request_and_its_reply_on_separate_lines_are_one_call(calls_in, order, ids, wanted):
    entries = [each | {"line_id": n} for n, each in enumerate(halves(order, **ids))]
    assert answers(calls_in(entries)) == wanted


@pytest.fixture
def calls_in(log):
    return lambda *files: merge(read(*(log(f, f"{n}.jsonl") for n, f in enumerate(files))).calls)


def test_halves_in_two_files_are_joined_only_by_id(calls_in):
    by_id = calls_in(halves([1, 2], request_id="r"), halves([-2, -1], request_id="r"))
    assert answers(by_id) == ["1", "2"]
    assert answers(calls_in(halves([1]), halves([-2]))) == [None, "2"]


def test_a_rewritten_log_keeps_the_output_of_replies_that_were_logged_apart(cli, log):
    cli("whatif", log(halves([1, -1, 2, -2])), "--model", "gpt-4.1", "--requests", "new.jsonl")
    totals = cli("scan", "new.jsonl", "--format", "json").json["totals"]
    assert (totals["calls"], totals["output_tokens"]) == (2, 14)


def test_a_reply_that_answers_nothing_and_has_no_usage_is_named(cli, log):
    reply = {"choices": record(0)["response"]["choices"]}
    report = cli("scan", log([record(1), {"response": reply}]), "--format", "json").json
    assert (report["totals"]["calls"], [skip["line"] for skip in report["skipped"]]) == (1, [2])


def test_halves_under_one_key_are_joined(calls_in):
    logged = [{"type": half, "id": 7, "body": record(1)[half]} for half in ("request", "response")]
    del logged[1]["body"]["usage"]
    assert answers(calls_in(logged)) == ["1"]


@pytest.mark.parametrize("figure", [1e308, 10**12, -5, float("inf")])
def test_impossible_usage_is_named_and_the_call_is_counted_without_it(figure):
    logged = record(0)
    logged["response"]["usage"]["prompt_tokens"] = figure
    reading = read(logged)
    assert [call.usage for call in reading.calls] == [None]
    assert reading.skipped[0].reason.startswith("only its usage")


@pytest.mark.parametrize("stray", [1_780_000, 1_777_000_000, 4_000_000_000])
def test_a_stray_time_is_named_and_leaves_the_month_alone(cli, log, stray):
    calls = [record(n, timestamp=1_780_000_000 + 3600 * n) for n in range(72)]
    clean = cli("scan", log(calls), "--format", "json").json
    calls[30]["timestamp"] = stray
    report = cli("scan", log(calls), "--format", "json").json
    assert report["projection"]["cost_usd"] == pytest.approx(clean["projection"]["cost_usd"], 0.01)
    assert "calls.jsonl:31" in " ".join(report["notes"])
    assert "calls.jsonl" not in " ".join(clean["notes"])


def test_usage_that_is_shared_out_is_called_an_estimate(cli, log):
    history = [{"role": role, "content": "Hi"} for role in ("user", "assistant") * 2]
    run = {"history": history, "trajectory": [], "info": {"model_stats": {"tokens_sent": 90}}}
    report = cli("scan", log([run]), "--format", "json").json
    assert report["totals"]["input_tokens"] == 90
    assert "each call's part is an estimate" in " ".join(report["notes"])
