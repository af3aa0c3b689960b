"""One saving, whichever command gives it, and it is the next bill."""

import json
from pathlib import Path

import pytest

from ctxaudit.changes import CHANGES
from tests import cache_faults as faults
from tests.traffic import Writer, agent, chat, claude, message, moment, openai, text

JSON = "--tokenizer", "estimate", "--format", "json"


def features_behind_a_clock(writer):
    """Each is called too seldom to keep the handbook cached. Together they do."""
    handbook, roles = writer.prose(2500), [writer.prose(50) for _ in range(5)]

    def call(n):
        system = [text(f"Time: {moment(90 * n)}\n{handbook}", marked=True), text(roles[n % 5])]
        asked = [message("user", writer.sentence())]
        return claude(90 * n, system=system, messages=asked) | {"prompt_id": f"role-{n % 5}"}

    return list(map(call, range(25)))


def one_feature_behind_a_clock(writer):
    """Once it is mended, it reads what the healthy features wrote."""
    handbook = writer.prose(2500)

    def call(n):
        system = handbook if n % 6 else f"Time: {moment(120 * n)}\n{handbook}"
        messages = [message("system", system), message("user", writer.sentence())]
        return openai(120 * n, messages=messages) | {"prompt_id": "healthy" if n % 6 else "clock"}

    return list(map(call, range(60)))


def billed_for_more_than_it_shows(writer):
    records = faults.clock_first(writer)
    for record in records:
        record["request"]["model"] = "claude-sonnet-4-6"
        record["response"]["usage"] = {
            "input_tokens": 7000,
            "cache_creation_input_tokens": 2000,
            "cache_read_input_tokens": 0,
            "output_tokens": 40,
            "inference_geo": "us",
        }
    return records


def cost(cli, path):
    return cli("scan", path, *JSON).json["totals"]["cost_usd"]


@pytest.mark.parametrize(
    "build", [features_behind_a_clock, one_feature_behind_a_clock, billed_for_more_than_it_shows]
)
def test_scan_whatif_and_fix_promise_the_next_bill(cli, log, build):
    path, only = log(build(Writer(1))), ("--select", "dynamic-prefix", *JSON)
    promised = cli("scan", path, *only).json["totals"]["safe_saving_usd"]
    priced = cli("whatif", path, "--fix", *only).json["after"]["saving_usd"]
    written = cli("fix", path, "--output", "fixed.jsonl", *only).json["saving_usd"]
    assert promised == priced == written > 0
    assert cost(cli, path) - cost(cli, "fixed.jsonl") == pytest.approx(written, rel=0.001)


def test_projected_usage_is_marked_as_such(cli, log):
    cli("fix", log(billed_for_more_than_it_shows(Writer(1))), "--output", "fixed.jsonl")
    last = json.loads(Path("fixed.jsonl").read_text().splitlines()[-1])
    assert last["response"]["usage"] == {"output_tokens": 40, "inference_geo": "us"}
    assert last["projected_usage"]["cache_read_tokens"] > 1000
    assert "Projected usage" in " ".join(cli("scan", "fixed.jsonl", *JSON).json["notes"])


def test_whatif_makes_a_lossy_fix_only_with_unsafe(cli, log):
    path = log(chat(Writer(1), 30, "Be brief."))
    safe = cli("whatif", path, "--fix", *JSON).json
    assert safe["after"]["saving_usd"] == 0 and "needs --unsafe" in safe["notes"][0]
    unsafe = cli("whatif", path, "--fix", "--unsafe", *JSON).json
    assert unsafe["after"]["saving_usd"] == cli("fix", path, "--unsafe", *JSON).json["saving_usd"]
    assert unsafe["outcomes"][1]["changes"][0]["loses"]


def test_the_search_calls_nothing_safe_that_fix_holds_back(cli, log):
    writer = Writer(1)
    records = agent(writer, 8, writer.prose(200), writer.tools(3), result=3000)
    for step, record in enumerate(records):
        record["request"]["tool_choice"] = {"type": "any" if step % 2 else "auto"}
    path = log(records)
    assert "needs --unsafe" in str(cli("fix", path, *JSON).json["left"])
    assert cli("whatif", path, "--change", "pin-settings", *JSON).json["after"]["saving_usd"] > 0
    for search in ("--best", "--cache=best"):
        changes = cli("whatif", path, search, *JSON).json["outcomes"][1]["changes"]
        assert "pin-settings" not in [each["change"] for each in changes]


@pytest.mark.parametrize(
    "change",
    [
        "--history=batch:2",
        "--history=summary:2",
        "--model=gpt-4o-mini",
        "--model=claude-haiku-4-5",
        "--batch",
        "--cache=off",
    ],
)
@pytest.mark.parametrize("is_billed", [False, True])
def test_the_requests_that_whatif_writes_cost_what_it_said(cli, log, change, is_billed):
    writer = Writer(1)
    records = chat(writer, 10, writer.prose(1500))
    for turn, record in enumerate(records if is_billed else ()):
        usage = {"prompt_tokens": 1700 + 280 * turn, "completion_tokens": 210}
        record["response"] |= {"usage": usage, "model": record["request"]["model"]}
    after = cli("whatif", log(records), change, "--requests", "priced.jsonl", *JSON).json["after"]
    assert after["saving_usd"]
    assert cost(cli, "priced.jsonl") == pytest.approx(after["cost_usd"], rel=0.001)


def test_whatif_never_writes_over_its_input(cli, log):
    path = log(chat(Writer(1), 3, "Be brief."))
    assert "is an input" in cli("whatif", path, "--batch", "--requests", path).err


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize("number", ["0", "3"])
def test_every_change_is_reached_by_name(cli, log, name, number):
    writer = Writer(1)
    records = agent(writer, 5, writer.prose(1200), writer.tools(4), used=2)
    values = {"model": "gpt-4o-mini", "method": "extractive", "long": "true"}
    needed = [key for key, each in CHANGES[name].params.items() if each.default is each.empty]
    typed = f"{name}:{','.join(values.get(key, number) for key in needed)}"
    run = cli("whatif", log(records), "--change", typed, *JSON)
    if run.status:
        assert (number, run.status, typed in run.err) == ("0", 2, True)
    else:
        assert [each["change"] for each in run.json["outcomes"][1]["changes"]] == [name]


def test_a_change_by_name_is_its_option(cli, log):
    path = log(chat(Writer(1), 12, "Be brief."))
    forms = "--history=batch:2", "--change=history-batch:2", "--change=history-batch:turns=2"
    assert len({cli("whatif", path, form, *JSON).json["after"]["cost_usd"] for form in forms}) == 1


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("history-bach:2", "Did you mean 'history-batch'?"),
        ("history-batch", "write history-batch:TURNS"),
        ("history-batch:2,3", "write history-batch:TURNS"),
        ("history-batch:many", "turns is a whole number"),
        ("history-batch:-1", "turns is a whole number"),
        ("compact-chunks:extractive,nan", "ratio is a number over 1"),
        ("compact-chunks:shorter", "extractive"),
        ("stay-under-price-step:7", "keep is a share"),
        ("switch-model:gpt-4-oh", "gpt-4-oh"),
    ],
)
def test_a_mistyped_change_says_how_to_write_it(cli, typed, words):
    run = cli("whatif", "absent.jsonl", "--change", typed)
    assert (run.status, words in run.err) == (2, True), run.err


def test_one_size_that_is_a_multiple_of_its_text_is_still_billed_as_logged(cli, log):
    records = faults.clock_first(Writer(1))
    for record in records:
        record["response"]["usage"] = {"input_tokens": 9000, "output_tokens": 40}
    assert cli("scan", log(records), *JSON).json["totals"]["input_tokens"] == 9000 * len(records)
