"""--since, --until and --where choose what is reported, and the replay still sees every call."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.reports.logs import support


@pytest.fixture
def path(log):
    """Twelve calls, two minutes apart. Alone, a team's would find the cache expired."""
    calls = enumerate(support(12, gap=120))
    return log([call | {"team": "abc"[n % 3], "tags": [f"t{n % 2}", "all"]} for n, call in calls])


def totals(cli, *arguments):
    return cli("scan", *arguments, "--format", "json").json["totals"]


def test_the_chosen_calls_read_what_the_others_wrote(cli, path):
    scan = cli("scan", path, "--where", "team=b", "--format", "json").json
    assert (scan["totals"]["calls"], scan["totals"]["cache_write_tokens"]) == (4, 0)
    assert scan["findings"] == [] and "4 of 12 calls are chosen" in scan["notes"][0]


def test_a_saving_is_the_chosen_calls_part_of_it(cli, log):
    calls = enumerate(support(12, gap=120, clock=True))
    path = log([call | {"team": "abc"[n % 3]} for n, call in calls])
    rows = cli("spend", path, "--by", "team", "--format", "json").json["rows"]
    for row in rows:
        chosen = path, "--where", f"team={row['team']}"
        assert totals(cli, *chosen)["saving_usd"] == pytest.approx(row["saving_usd"])
        after = cli("whatif", *chosen, "--fix", "--format", "json").json["after"]
        assert (after["calls"], after["saving_usd"]) == (4, pytest.approx(row["saving_usd"]))
    assert cli("fix", path, "--where", "team=b", "-o", "fixed.jsonl").status == 0
    fixed = (path.parent / "fixed.jsonl").read_text().splitlines()
    assert [json.loads(line)["team"] for line in fixed] == ["b"] * 4


@pytest.mark.parametrize(
    ("conditions", "calls"),
    [("team=a team=b", 8), ("team=a tags=t0", 2), ("tags=all", 12), ("model=claude-*", 12)],
)
def test_one_field_is_any_of_and_several_are_all_of(cli, path, conditions, calls):
    assert totals(cli, path, *(f"--where={c}" for c in conditions.split()))["calls"] == calls


def test_count_inspect_and_diff_take_them_too(cli, path):
    flags = "--where", "team=c", "--format", "json"
    counted = cli("count", path, *flags).json["calls"]
    assert [call["line"] for call in counted] == [3, 6, 9, 12]
    assert all(call["cache_read_tokens"] for call in counted)
    assert cli("inspect", path, *flags).json["calls"] == 4
    assert cli("diff", path, path, *flags).json["after"]["calls"] == 4


@pytest.mark.parametrize(
    ("flags", "calls"),
    [
        ("--since 2026-03-02", 2),
        ("--until 2026-03-02", 2),
        ("--until 2026-03-02T12:00", 1),
        ("--since 2026-03-02T12:00Z --until 2026-03-02T14:00+01:00", 1),
        ("--since 2026-03-02 --timezone Asia/Tokyo", 3),
    ],
)
def test_times(cli, log, flags, calls):
    times = "2026-03-01T20:00:00Z", "2026-03-02T12:00:00Z", "2026-03-03T00:00:00Z", None
    path = log([call | {"timestamp": time} for call, time in zip(support(4), times, strict=True)])
    assert totals(cli, path, *flags.split())["calls"] == calls


def test_an_age_counts_back_from_now(cli, log):
    times = ((datetime.now(UTC) - timedelta(days=days)).isoformat() for days in (9, 6, 1))
    path = log([call | {"timestamp": time} for call, time in zip(support(3), times, strict=True)])
    assert totals(cli, path, "--since", "1w")["calls"] == 2


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--where team", "FIELD=VALUE"),
        ("--where teem=a", "Did you mean 'team'?"),
        ("--where team=z", "Found: a, b, c."),
        ("--where team=a --where tags=t1 --until 2026-03-02T09:19", "together"),
        ("--since yesterday", "not a time"),
        ("--since 2030-01-01", "The log runs from 2026-03-02"),
        ("--timezone Mars/Base", "unknown"),
    ],
)
def test_a_choice_of_nothing_says_why(cli, path, flags, said):
    run = cli("scan", path, *flags.split())
    assert (run.status, run.out) == (2, "") and said in run.err
