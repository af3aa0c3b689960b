"""A report read back, and the settings that it imposes."""

import json
from datetime import date
from types import SimpleNamespace

import pytest

from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.scoring.baseline import read_baseline, read_report
from tests.scoring.snapshots import finding, prompt, report, snapshot, totals


@pytest.fixture
def saved(tmp_path):
    def save(data):
        path = tmp_path / "old.json"
        path.write_text(data if isinstance(data, str) else json.dumps(data))
        return path

    return save


def test_a_report_is_told_from_other_files(saved):
    assert read_baseline(saved(report(prompt(calls=1)))).totals == totals(calls=1)
    assert read_report(saved(report(whole=totals(calls=0), budgets=[]))).totals.calls == 0
    for other in "{}\n{}", ["schema_version"], {"findings": []}, {"schema_version": "2"}:
        assert read_report(saved(other)) is None


def test_a_report_that_cannot_be_used_says_why(saved, tmp_path):
    for data, message in (
        (
            {},
            "not a report of ctxaudit scan. Save one with:"
            " ctxaudit scan LOG --output baseline.json$",
        ),
        (
            report(schema_version=2),
            "this report is of version 2, and this ctxaudit reads version 1",
        ),
        (report(findings=[finding(calls=0)]), "damaged report: 'findings.0.calls': Input should"),
        (report(findings=[finding(prompt="q")]), "damaged report: 'findings': .* not among the"),
        (report(prompt(), prompt("q", calls=0)), "damaged report: totals.calls must be 1 or more"),
    ):
        with pytest.raises(UsageError, match=f"old.json: {message}"):
            read_baseline(saved(data))
    with pytest.raises(UsageError, match=r"absent\.json: No such file"):
        read_baseline(tmp_path / "absent.json")


def imposed(counted_with, **settings):
    return snapshot(counting={"tokenizer": counted_with}).imposed_on(Settings(**settings))


def test_the_later_log_is_counted_and_priced_as_the_report_was():
    day = date(2026, 1, 1)
    assert imposed("estimate", jobs=3) == Settings(tokenizer="estimate", price_date=day, jobs=3)
    assert imposed("api", tokenizer="api", price_date=day).tokenizer == "api"
    with pytest.raises(UsageError, match="pass --tokenizer estimate,"):
        imposed("estimate", tokenizer="local")
    message = (
        "^a.yaml:2: .* as on 2026-01-01, and both sides must be priced alike: remove price_date"
    )
    with pytest.raises(UsageError, match=message):
        imposed("estimate", price_date=date(2026, 2, 2), places={("price_date",): "a.yaml:2"})


def test_a_stored_file_alone_does_not_turn_on_the_network():
    found = {"is_trusted": False, "places": {("baseline",): "a.yaml:1"}}
    assert imposed("estimate", **found).tokenizer == "estimate"
    for one_half in found.items():
        assert imposed("hf:a/b", **dict([one_half])).tokenizer == "hf:a/b"
    for tokenizer, settings in ("api", {}), ("hf:a/b", found):
        with pytest.raises(UsageError, match=f"pass --tokenizer {tokenizer},"):
            imposed(tokenizer, **settings)


def test_both_sides_are_priced_from_one_list(monkeypatch, caplog):
    def prices(then, now):
        monkeypatch.setattr(
            "ctxaudit.scoring.baseline.Catalog", lambda given: catalogs[given.prices]
        )
        settings = Settings(prices=now, places={("prices",): "a.yaml:4"})
        return snapshot(price_list=then).imposed_on(settings).prices

    catalogs = {name: SimpleNamespace(price_list_id=name) for name in (None, "may.json")}
    assert prices("may.json", "may.json") == "may.json"
    assert prices(None, "may.json") is None
    assert "may.json is not used, since the report to compare with was priced from" in caplog.text
    with pytest.raises(UsageError, match=r"^a\.yaml:4: the .* with --prices, or save the report"):
        prices("may.json", None)
