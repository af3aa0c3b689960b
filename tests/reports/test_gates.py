import json

import pytest

from tests.reports.logs import POLICY, house_rule, support
from tests.traffic import Writer


@pytest.fixture
def against(cli, log):
    """Saves a baseline of the first records, and scans the second against it."""

    def run(old, new, *flags):
        cli("scan", log(old, "old.jsonl"), "-o", "baseline.json")
        return cli("scan", log(new), "--baseline", "baseline.json", "--format", "json", *flags)

    return run


def amend(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("level", "status"), [("error", 0), ("warning", 1), ("info", 1), ("never", 0)]
)
def test_fail_on(cli, log, tmp_path, level, status):
    flags = *house_rule(tmp_path / "rules"), "--fail-on", level
    assert cli("scan", log(support()), *flags).status == status


def test_a_limit_holds_at_its_value_and_fails_past_it(cli, log):
    arguments = "scan", log(support(clock=True)), "--fail-on", "never"
    report = cli(*arguments, "--format", "json").json
    score, cost = report["score"], report["totals"]["cost_per_call_usd"]
    assert cost == pytest.approx(report["totals"]["cost_usd"] / 8)
    assert cli(*arguments, "--min-score", str(score), "--max-cost-per-call", str(cost)).status == 0
    run = cli(*arguments, "--min-score", str(score + 1), "--max-cost-per-call", str(cost * 0.99))
    assert run.status == 1
    assert f"the score is {score}" in run.out
    assert "a call costs $" in run.out


def test_an_unknown_cost_fails_a_cost_gate(cli, log, against):
    mixed = [*support(), *support(1, model="acme-9", seed=2)]
    run = cli("scan", log(mixed), "--max-cost-per-call", "100")
    assert run.status == 1
    assert "no price is known for acme-9" in " ".join(run.out.split())
    for old, new in (support(), mixed), (mixed, support()):
        run = against(old, new, "--max-cost-increase", "1000")
        assert (run.status, run.json["gates"][-1]["actual"]) == (1, None)


def test_a_fresh_capture_of_a_known_fault_passes(against):
    run = against(support(clock=True), support(12, clock=True, seed=2), "--max-cost-increase", "5")
    assert run.status == 0
    assert {finding["status"] for finding in run.json["findings"]} == {"known"}


def test_a_new_fault_fails_with_its_price(against):
    run = against(support(), support(clock=True, seed=2), "--max-cost-increase", "10")
    assert [gate["passed"] for gate in run.json["gates"]] == [False, False]
    assert run.json["findings"][0]["status"] == "new"
    assert run.json["comparison"]["cost_change_percent"] > 100


def test_an_edited_prompt_is_known_again_and_another_is_not(cli, log, against):
    def prompt(policy):
        records = support(clock=True, policy=policy)
        return cli("scan", log(records), "--format", "json").json["prompts"][0]["id"]

    original, sentences = prompt(POLICY), POLICY.split(". ")
    edits = (". ".join(s for n, s in enumerate(sentences) if n % 8 != k) for k in range(8))
    edited = next(policy for policy in edits if prompt(policy) != original)
    assert against(support(clock=True), support(clock=True, policy=edited)).status == 0
    other = Writer(99).prose(2000)
    assert against(support(clock=True), support(clock=True, policy=other)).status == 1


def test_a_finding_that_got_worse_fails(cli, log, tmp_path):
    path, folder = log(support()), tmp_path / "rules"
    cli("scan", path, *house_rule(folder, "warning"), "-o", "baseline.json")
    flags = "--baseline", "baseline.json", "--fail-on", "info"
    assert cli("scan", path, *house_rule(folder, "info"), *flags).status == 0
    run = cli("scan", path, *house_rule(folder, "error"), *flags)
    assert run.status == 1
    assert "worse error[house-rule]" in run.out


def test_a_fault_that_wastes_twice_as_much_is_worse(against):
    longer = POLICY + Writer(5).prose(3000)
    old = support(25, clock=True)
    assert against(old, support(60, clock=True, seed=2)).status == 0
    run = against(old, support(25, clock=True, policy=longer))
    assert (run.status, run.json["findings"][0]["status"]) == (1, "worse")


def test_a_fault_in_far_more_calls_is_worse(against):
    def cut_short(count):
        records = support(40)
        for record in records[:count]:
            record["response"]["stop_reason"] = "max_tokens"
        return records

    assert against(cut_short(2), cut_short(6), "--fail-on", "warning").status == 0
    assert against(cut_short(2), cut_short(20), "--fail-on", "warning").status == 1


def test_mending_one_fault_does_not_make_another_worse(against):
    small = [record | {"prompt_id": "small"} for record in support(clock=True)]

    def large(clock):
        records = support(40, clock=clock, seed=3, policy=Writer(3).prose(2000))
        return [record | {"prompt_id": "large"} for record in records]

    run = against([*small, *large(True)], [*small, *large(False)[:8]])
    [finding] = run.json["findings"]
    assert (finding["severity"], finding["status"], run.status) == ("error", "known", 0)
    assert [change["status"] for change in run.json["comparison"]["findings"]] == ["gone"]


def test_the_baselines_method_and_date_are_reused(cli, log):
    cli("scan", log(support()), "--tokenizer", "cl100k_base", "-o", "baseline.json")
    arguments = "scan", log(support(gap=86400)), "--baseline", "baseline.json"
    report = cli(*arguments, "--format", "json").json
    assert (report["counting"]["tokenizer"], report["price_date"]) == ("cl100k_base", "2026-03-02")
    run = cli(*arguments, "--tokenizer", "estimate")
    assert run.status == 2
    assert "--tokenizer cl100k_base" in run.err


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"schema_version": 2}, "Upgrade ctxaudit"),
        ({"totals": {}}, "damaged report: 'totals.calls'"),
        ({"counting": {"tokenizer": "api"}}, "pass --tokenizer api"),
    ],
)
def test_a_baseline_that_cannot_be_used_is_refused(cli, log, tmp_path, changes, complaint):
    cli("scan", log(support()), "-o", "baseline.json")
    amend(tmp_path / "baseline.json", **changes)
    run = cli("scan", "calls.jsonl", "--baseline", "baseline.json")
    assert run.status == 2
    assert complaint in run.err


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (("--baseline", "calls.jsonl"), "not a report"),
        (("--baseline", "missing.json"), "No such file"),
        (("--max-cost-increase", "5"), "needs a --baseline"),
    ],
)
def test_a_missing_baseline_is_refused(cli, log, flags, complaint):
    run = cli("scan", log(support()), *flags)
    assert run.status == 2
    assert complaint in run.err


def test_a_configured_baseline_can_be_saved(cli, log, tmp_path):
    (tmp_path / "ctxaudit.yaml").write_text("baseline: baseline.json\nmax_cost_increase: 5\n")
    path = log(support(clock=True))
    assert cli("scan", path, "--no-baseline", "-o", "baseline.json").status == 1
    assert cli("scan", path).status == 0


def test_diff_names_the_cause_from_logs_or_reports(cli, log):
    old, new = log(support(), "old.jsonl"), log(support(clock=True, seed=2), "new.jsonl")
    cli("scan", old, "-o", "old.json")
    cli("scan", new, "-o", "new.json")
    results = [
        cli("diff", before, after, "--format", "json", "--calls-per-day", "100").json
        for before in (old, "old.json")
        for after in (new, "new.json")
    ]
    for result in results:
        assert result | {"notes": None} == results[0] | {"notes": None}
    change = results[0]
    assert change["projected_after_usd"] == pytest.approx(
        3000 * change["after"]["cost_per_call_usd"]
    )
    whole = change["projected_after_usd"] - change["projected_before_usd"]
    assert [p["projected_change_usd"] for p in change["prompts"]] == [pytest.approx(whole)]
    for name in "text", "markdown":
        run = cli("diff", old, new, "--format", name)
        assert run.status == 0
        for said in "Cost is up", "dynamic-prefix", "hit rate 8", "Tokens per call: system":
            assert said in run.out


def test_diff_says_when_reports_are_not_alike(cli, log):
    path = log([*support(), {"request": 1}])
    cli("scan", path, "-o", "a.json")
    cli("scan", path, "-o", "b.json", "--tokenizer", "cl100k_base")
    assert "Cost is unchanged" in cli("diff", "a.json", path).out
    run = cli("diff", "a.json", "b.json")
    assert "counted differently" in run.out
    assert "Skipped" in run.out
