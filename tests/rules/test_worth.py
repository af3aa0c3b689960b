"""A warning is worth acting on, and its saving could be made."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxaudit.analysis.hits import Hit
from ctxaudit.assembly import load
from ctxaudit.audit import all_rules, audit
from ctxaudit.audit.floor import at_stake
from ctxaudit.commands.logs import replayed
from ctxaudit.config import Settings
from ctxaudit.engine import Pricer
from ctxaudit.replay import dollars
from tests import cache_faults as faults
from tests.traffic import Writer, claude, message, moment, openai, text

RULES = list(all_rules(Settings()).values())


@pytest.fixture
def found(cli, log, tmp_path):
    def scan(records, rule, *flags, **config):
        (tmp_path / "ctxaudit.yaml").write_text(json.dumps(config))
        report = cli("scan", log(records), "--format", "json", "--select", rule, *flags).json
        return report["findings"]

    return scan


def named(records, name):
    return [record | {"prompt_id": name} for record in records]


def beside_a_large_bill(writer):
    reports = [claude(0, writer.prose(50), messages=[message("user", f"{n}")]) for n in range(4)]
    for record in reports:
        record["response"]["usage"] = {"input_tokens": 20, "output_tokens": 100_000}
    return named(reports, "reports")


def test_a_sliver_of_the_bill_is_advice_until_it_is_a_lot_of_money(found):
    writer = Writer(1)
    records = [*beside_a_large_bill(writer), *faults.clock_first(writer)]
    [finding] = found(records, "dynamic-prefix")
    assert finding["severity"] == "info"
    assert finding["details"] == ["Only advice: it is worth under 1% of the bill."]
    for config in (
        {"calls_per_day": 100_000},
        {"min_saving_share": 0.001},
        {"severities": {"dynamic-prefix": "warning"}},
    ):
        assert found(records, "dynamic-prefix", **config)[0]["severity"] == "warning"


def test_a_large_share_of_next_to_nothing_is_advice(found):
    records = faults.clock_first(Writer(1))
    assert found(records, "dynamic-prefix", calls_per_day=1)[0]["severity"] == "info"
    assert found(records, "dynamic-prefix", calls_per_day=10)[0]["severity"] == "error"


def test_a_few_calls_over_days_are_not_taken_for_the_whole_traffic(found):
    records = faults.clock_first(Writer(1))
    records[-1]["timestamp"] = moment(20 * 86_400)
    assert found(records, "dynamic-prefix")[0]["severity"] == "error"


def test_a_fault_that_is_spread_over_small_prompts_still_warns(found):
    writer = Writer(1)
    small = [record for n in range(4) for record in named(faults.clock_first(writer), f"p{n}")]
    findings = found([*beside_a_large_bill(writer), *small], "dynamic-prefix")
    assert [finding["severity"] for finding in findings] == ["warning"] * 3 + ["info"]


def test_what_is_not_about_money_has_no_floor(found):
    [finding] = found(faults.five_markers(Writer(1)), "misplaced-cache-marker", calls_per_day=1)
    assert finding["severity"] == "error"


def one_slow_tenant(writer):
    """Each has its own text. Two call every few seconds, and the third every ten minutes."""
    systems, records = {name: [text(writer.prose(2000), True)] for name in "abc"}, []
    for tenant, gap, count in ("a", 20, 150), ("b", 20, 150), ("c", 600, 8):
        for n in range(count):
            asked = [message("user", writer.prose(400))]
            record = claude(gap * n, writer.prose(300), system=systems[tenant], messages=asked)
            records.append(record | {"prompt_id": "help", "metadata": {"tenant": tenant}})
    return records


def test_healthy_tenants_do_not_hide_a_costly_one(found, cli, log, tmp_path):
    records = one_slow_tenant(Writer(1))
    [finding] = found(records, "cache")
    assert (finding["severity"], finding["part"]) == ("warning", "metadata.tenant c")
    fixed = cli(
        "fix",
        log(records),
        "--select",
        "cache",
        "-o",
        tmp_path / "out.jsonl",
        "--format",
        "json",
    )
    assert fixed.json["saving_usd"] == pytest.approx(finding["saving_usd"])
    assert (tmp_path / "out.jsonl").read_text().count('"1h"') == 8


def test_hits_that_fall_on_tenants_by_chance_single_out_none(found):
    writer = Writer(1)
    records = one_slow_tenant(writer)
    for record in records:
        record["metadata"]["tenant"] = writer.choice("abcdefgh")
    assert not found(records, "cache")


BUILDS = [
    *(faults.clock_first, faults.no_marker, faults.two_calls_unmarked, faults.history_unmarked),
    *(faults.tool_choice_flips, faults.fresh_cache_key, faults.tools_added_midway),
    *(faults.sliding_window, faults.gaps_outlast_the_lifetime, faults.instructions),
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(BUILDS), st.integers(1, 8), st.sampled_from([None, 0.1, 1, 3]), st.booleans()
)
def test_no_saving_exceeds_the_cost_of_the_calls_that_it_changes(log, build, count, scale, warm):
    """Whatever the provider billed: far less than the text shows, or more, or mostly reads."""
    records = build(Writer(count))[:count]
    for record in records if scale else ():
        size = round(scale * len(json.dumps(record.get("request", record))) / 4)
        read = (size - 5) * warm
        usage = {"input_tokens": size - read, "cache_read_input_tokens": read, "output_tokens": 9}
        record["usage"] = usage
    result = audit(load([log(records)], Settings()), RULES, Settings())
    costs = result.log.replay.costs
    assert 0 <= result.safe_saving <= result.saving <= result.bill.cost
    for finding in (f for f in result.findings if f.saving is not None):
        calls = result.log.prompts[finding.prompt]
        after = Pricer(calls, result.log).changed([finding.remedy])
        assert finding.saving <= sum(costs[call.number] for call in calls if call not in after)
        assert finding.projected <= result.projection.of(result.bill.cost)


def test_what_is_at_stake_goes_by_the_logged_cost(log):
    record = openai(0, messages=[message("user", Writer(1).prose(1000))])
    record["url"] = "https://openrouter.ai/api/v1/chat/completions"
    record["response"]["usage"] = {"prompt_tokens": 1000, "completion_tokens": 0, "cost": 0.05}
    replayed_log = replayed([log([record])], Settings())
    half = Hit(replayed_log.trace.calls[0], 500)
    assert dollars(at_stake([half], replayed_log)) == pytest.approx(0.025)
