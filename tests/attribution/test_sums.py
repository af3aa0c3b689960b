"""Whatever the log and the keys, the rows add up to the scan's totals."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxaudit.assembly.keys import KEYS
from ctxaudit.attribution import PART_KEYS
from ctxaudit.attribution.tables import BilledCall, tabulate
from ctxaudit.catalog import PICODOLLARS
from ctxaudit.config import Settings
from ctxaudit.pipeline import scan_logs, spend_of
from tests import cache_faults as faults
from tests import rag
from tests.traffic import Writer, agent, chat

SETTINGS = Settings(tokenizer="estimate")
BUILDERS = [
    faults.clock_first,
    faults.sliding_window,
    faults.no_marker,
    faults.gaps_outlast_the_lifetime,
    lambda writer: agent(writer, 5, writer.prose(1500), writer.tools(4), result=12_000),
    lambda writer: chat(writer, 4, writer.prose(100), model="unpriced-model"),
    lambda writer: rag.conversation(writer, [3, 2, 4], keep_chunks=True),
]
TOKENS = "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"


def mixed(builders, writer):
    """Some calls with usage that the text does not explain, some rejected, some with a field."""
    for record in (record for build in builders for record in build(writer)):
        luck = writer.random()
        if luck < 0.3 and record["response"].get("type") == "message":
            names = "input", "output", "cache_read_input", "cache_creation_input"
            usage = {f"{name}_tokens": writer.choice([0, 7, 1500, 40_000]) for name in names}
            record = record | {"response": record["response"] | {"usage": usage}}
        elif luck < 0.35:
            record = record | {"status": 500, "response": {"error": {"message": "Failed."}}}
        yield record | {"team": writer.choice(["a", "b", None])}


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from(BUILDERS), min_size=1, max_size=2, unique=True),
    st.lists(st.sampled_from([*KEYS, *PART_KEYS * 3, "team"]), min_size=1, max_size=3, unique=True),
    st.sampled_from([(), ("subagent=no", "team=a", "team=")]),
    st.integers(0, 1000),
)
def test_rows_add_up_to_the_scan(builders, keys, where, seed):
    records = list(mixed(builders, Writer(seed)))
    records[0]["team"], chosen = "a", Settings(tokenizer="estimate", where=where)
    whole = scan_logs(records, chosen).scan.totals
    (shares,) = spend_of(records, chosen, tuple(keys))[1].values()
    rows = [share.totals for share in shares]
    for name in TOKENS:
        assert sum(getattr(row, name) for row in rows) == getattr(whole, name)
    for name in "cost_usd", "saving_usd", "safe_saving_usd":
        *parts, total = (round(PICODOLLARS * (getattr(r, name) or 0)) for r in (*rows, whole))
        assert sum(parts) == total
    assert all(0 <= row.cache_read_tokens <= row.input_tokens for row in rows)
    assert all((row.cost_usd or 0) >= 0 for row in rows)
    assert set(keys) & set(PART_KEYS) or sum(row.calls for row in rows) == whole.calls


@pytest.mark.parametrize("seed", range(3))
def test_the_parts_of_each_call_come_to_its_bill_before_any_rounding(seed):
    log = scan_logs(mixed(BUILDERS, Writer(seed)), SETTINGS).result.log
    calls, billed, costs = log.trace.calls, log.replay.billed, log.replay.costs
    for call, tokens, cost in list(zip(calls, billed, costs, strict=True))[::3]:
        rows = tabulate([PART_KEYS], log, [BilledCall(call, call, tokens, cost)])[
            PART_KEYS
        ].values()
        kinds = [sum(kind) for kind in zip(*(row.tokens for row in rows), strict=True)]
        plain = tokens.input - tokens.cached
        assert kinds == pytest.approx([plain, tokens.read, tokens.write, tokens.output], abs=1e-6)
        assert sum(row.cost for row in rows) == pytest.approx(cost or 0)


@pytest.mark.parametrize("build", BUILDERS)
def test_zones_hold_the_tokens_that_the_scan_gives_them(build):
    report = scan_logs(build(Writer(1)), SETTINGS)
    (shares,) = spend_of(build(Writer(1)), SETTINGS, ("zone",))[1].values()
    found = {zone: totals.input_tokens for (zone,), totals in shares if totals.input_tokens}
    assert found == pytest.approx({z: size for z, size in report.scan.zones.items() if size}, abs=2)
