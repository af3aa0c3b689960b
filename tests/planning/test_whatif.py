import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.traffic import CLAUDE, Writer, agent, chat, claude, marked_last, message, openai, text

TOKENS = "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"


def gpt_chat(turns=12, **request):
    writer = Writer(1)
    return chat(writer, turns, writer.prose(1500), **request)


def claude_chat(turns=20, gap=30, marked=True):
    writer, history, records = Writer(2), [], []
    system = [text(writer.prose(1500), marked)]
    for turn in range(turns):
        history.append(message("user", writer.prose(60)))
        reply, messages = writer.prose(200), marked_last(history) if marked else history
        records.append(claude(gap * turn, reply, system=system, messages=messages))
        history.append(message("assistant", reply))
    return records


def billed(records, cached_shares, start=1560):
    """Gives a `gpt_chat` usage, with these shares of each prompt read from the cache."""
    for turn, (record, share) in enumerate(zip(records, cached_shares, strict=True)):
        size = start + 265 * turn
        details = {"cached_tokens": int(size * share)}
        usage = {"prompt_tokens": size, "completion_tokens": 200, "prompt_tokens_details": details}
        record["response"]["usage"] = usage
    return records


def gpt_4o_price(totals):
    read = totals["cache_read_tokens"]
    return (
        (totals["input_tokens"] - read) * 2.5 + read * 1.25 + totals["output_tokens"] * 10
    ) / 1e6


def test_with_no_change_both_sides_are_the_scans_bill(whatif, cli, log):
    records = billed(gpt_chat(), [0.3] * 12) + claude_chat(5)
    totals = cli("scan", log(records), "--tokenizer", "estimate", "--format", "json").json["totals"]
    report = whatif(records).json
    assert report["before"] == report["after"]
    assert all(report["before"][key] == totals[key] for key in (*TOKENS, "calls", "cost_usd"))


def test_a_sliding_window_costs_more_and_the_report_says_why(whatif):
    report = whatif(claude_chat(), "--history", "window:5").json
    assert report["after"]["input_tokens"] < report["before"]["input_tokens"]
    assert report["after"]["saving_usd"] < 0
    shown = whatif(claude_chat(), "--history", "window:5", text=True).out
    assert "Why fewer tokens cost more" in shown and "Older turns are forgotten" in shown


def test_trimming_saves_where_the_real_cache_never_hit(whatif):
    after = whatif(billed(gpt_chat(), [0] * 12), "--history", "window:2").json["after"]
    assert after["saving_usd"] > 0


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.floats(0, 1), min_size=8, max_size=8),
    st.sampled_from(["window:0", "window:3", "batch:2", "summary:2", "selective:1"]),
    st.sampled_from([(), ("--cache", "off"), ("--cache", "best")]),
)
def test_the_cost_is_always_the_price_of_the_tokens(whatif, shares, history, cache):
    after = whatif(billed(gpt_chat(8), shares), "--history", history, *cache).json["after"]
    assert 0 <= after["cache_read_tokens"] <= after["input_tokens"]
    assert after["cost_usd"] == pytest.approx(gpt_4o_price(after))


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(0, 1), min_size=12, max_size=12))
def test_a_finding_saves_what_its_whatif_saves(whatif, cli, log, shares):
    tools = [{"type": "function", "function": tool} for tool in Writer(3).tools(10)]
    records = billed(gpt_chat(tools=tools), shares, start=3200)
    given = "--select", "unconditional-tools", "--tokenizer", "estimate", "--format", "json"
    [finding] = cli("scan", log(records), *given).json["findings"]
    after = whatif(records, "--tools", "deferred").json["after"]
    assert 0 < finding["saving_usd"] == after["saving_usd"]


def test_what_the_real_cache_already_served_is_no_saving(whatif):
    records = gpt_chat()
    for turn, record in enumerate(records):
        system = record["request"]["messages"][0]
        system["content"] = f"Time: 09:{turn:02}:07\n{system['content']}"
    after = whatif(billed(records, [0.99] * 12), "--cache", "best").json["after"]
    assert after["saving_usd"] < 0.01 * after["cost_usd"]


def test_cache_off_bills_the_logged_tokens_in_full(whatif):
    report = whatif(billed(gpt_chat(), [0.4] * 12), "--cache", "off").json
    assert report["after"]["input_tokens"] == report["before"]["input_tokens"]
    assert report["after"]["cache_read_tokens"] == 0


def test_a_batch_costs_half(whatif):
    report = whatif(claude_chat(4), "--batch").json
    assert report["after"]["cost_usd"] == pytest.approx(report["before"]["cost_usd"] / 2)


def test_a_sibling_model_keeps_the_logged_hits(whatif):
    report = whatif(billed(gpt_chat(), [0] + [0.3] * 11), "--model", "gpt-4o-mini").json
    assert all(report["after"][key] == report["before"][key] for key in TOKENS)
    assert report["after"]["cost_usd"] == pytest.approx(0.06 * report["before"]["cost_usd"])


def test_another_vendor_counts_again_and_gets_markers(whatif, cli, log):
    report = whatif(billed(gpt_chat(), [0] * 12), "--model", "claude-opus-4-8").json
    before, after = report["before"], report["after"]
    assert after["cache_read_tokens"] > 0.8 * after["input_tokens"]
    assert after["output_tokens"] > 1.1 * before["output_tokens"]
    assert any("markers are placed" in note for note in report["notes"])
    native = log(gpt_chat(model="claude-opus-4-8"))
    calls = cli("count", native, "--tokenizer", "estimate", "--format", "json").json["calls"]
    assert after["input_tokens"] == pytest.approx(sum(c["input_tokens"] for c in calls), rel=0.01)


def test_the_same_model_changes_nothing(whatif):
    report = whatif(claude_chat(4, marked=False), "--model", CLAUDE).json
    assert report["after"] == report["before"]


def test_models_side_by_side(whatif):
    names = ["gpt-4", "gemini-2.5-flash", "qwen3-8b", CLAUDE]
    options = [word for name in names for word in ("--model", name)]
    report = whatif(gpt_chat(25), *options).json
    _, small, _, unpriced, _ = outcomes = report["outcomes"]
    assert [each["model"] for each in outcomes] == [None, *names]
    assert report["after"] == small["totals"]
    assert small["overflowing_calls"] > 0
    assert unpriced["totals"]["cost_usd"] is unpriced["totals"]["saving_usd"] is None
    shown = whatif(gpt_chat(25), *options, text=True).out
    assert "would overflow" in shown and max(map(len, shown.splitlines())) <= 80


def test_summaries_are_paid_for(whatif):
    options = "--history", "summary:3", "--summary-ratio", "5", "--summary-model"
    report = whatif(gpt_chat(), *options, "gpt-4o-mini").json
    after = report["outcomes"][1]
    assert report["after"]["calls"] == 12 + after["changes"][0]["added_calls"] == 14
    assert after["added_cost_usd"] > 0 and after["changes"][0]["assumed_ratio"] == 5
    assert whatif(gpt_chat(), *options, "qwen3-8b").json["after"]["cost_usd"] is None


def test_newly_priced_calls_are_no_loss(whatif):
    report = whatif(gpt_chat(2) + gpt_chat(2, model="in-house"), "--model", "gpt-4o").json
    assert report["after"]["cost_usd"] > report["before"]["cost_usd"]
    assert report["after"]["saving_usd"] is None


def test_the_longer_lifetime_pays_only_over_long_pauses(whatif):
    assert whatif(claude_chat(8, gap=900), "--ttl", "1h").json["after"]["saving_usd"] > 0
    assert whatif(claude_chat(8), "--ttl", "long").json["after"]["saving_usd"] < 0


def test_cache_best_helps_or_leaves_alone(whatif):
    assert (
        whatif(claude_chat(8, marked=False), "--cache", "best").json["outcomes"][1]["hit_rate"]
        > 0.7
    )
    assert whatif(claude_chat(8), "--cache", "best").json["after"]["saving_usd"] >= 0
    trimmed = whatif(claude_chat(), "--history", "window:2").json["after"]
    both = whatif(claude_chat(), "--history", "window:2", "--cache", "best").json["after"]
    assert both["input_tokens"] == trimmed["input_tokens"]


def test_the_steps_of_best_add_up_and_fit(whatif):
    after = whatif(claude_chat(marked=False), "--best", "--window", "3000").json["outcomes"][1]
    assert after["overflowing_calls"] == 0
    assert after["steps"][-1]["change"].startswith("--history")
    total = sum(step["saving_usd"] for step in after["steps"])
    assert total == pytest.approx(after["totals"]["saving_usd"]) and total > 0


@pytest.mark.parametrize(
    "option",
    [
        *("--tools=used", "--tools=deferred", "--tool-results=cap:300"),
        *("--tool-results=clear:2", "--tool-results=delegate:20"),
    ],
)
def test_an_agents_prompts_shrink(whatif, option):
    writer = Writer(3)
    records = agent(writer, 8, writer.prose(1200), writer.tools(10), used=2, result=2500)
    (change,) = whatif(records, option).json["outcomes"][1]["changes"]
    assert change["removed_tokens"] > 5000 and change["loses"]


@pytest.mark.parametrize("option", ["--chunks=top:2", "--chunks=fit", "--compact=extractive"])
def test_retrieval_shrinks(whatif, option):
    writer = Writer(4)
    chunks = "\n\n".join(f"[Source {n}]\n{writer.prose(400)}" for n in range(1, 9))
    record = openai(0, messages=[message("user", f"{chunks}\n\nQuestion: who signs the refund?")])
    after = whatif([record], option, "--window", "4000").json["outcomes"][1]
    assert after["changes"][-1]["removed_tokens"] > 1000
    assert after["overflowing_calls"] == 0


def test_a_refused_call_overflows_until_it_is_trimmed(whatif):
    record = gpt_chat(25, model="gpt-4")[-1]
    words = "This model's maximum context length is 8192 tokens."
    error = {"code": "context_length_exceeded", "message": words}
    record |= {"status": 400, "response": {"error": error}}
    before, after = whatif([record], "--history", "window:2").json["outcomes"]
    assert (before["overflowing_calls"], after["overflowing_calls"]) == (1, 0)


def test_a_ledger_can_only_be_repriced(whatif):
    usage = {"prompt_tokens": 4000, "completion_tokens": 100}
    ledger = [
        {"model": "gpt-4o", "usage": usage | {"prompt_tokens_details": {"cached_tokens": 2048}}}
    ]
    report = whatif(ledger, "--history", "window:1", "--cache", "best").json
    assert report["after"] == report["before"]
    assert "can only be repriced" in report["notes"][0]
    assert whatif(ledger, "--cache", "off").json["after"]["cost_usd"] == 0.011
    assert whatif(ledger, "--model", "gpt-4o-mini").json["after"]["cache_read_tokens"] == 2048
    assert whatif(ledger, "--model", "gpt-4").json["after"]["cost_usd"] == 0.126


def test_cost_per_correct_answer(whatif):
    records = [record | {"correct": n % 2 == 0} for n, record in enumerate(gpt_chat(4))]
    report = whatif(records).json
    assert report["graded"]["cost_per_correct_usd"] == pytest.approx(
        report["before"]["cost_usd"] / 2
    )


def test_a_month_from_the_volume(whatif):
    now = whatif(gpt_chat(4), "--calls-per-day", "100").json["outcomes"][0]
    assert now["projected_cost_usd"] == pytest.approx(now["cost_per_call_usd"] * 3000)


def test_a_logged_name_cannot_steer_the_terminal(whatif):
    shown = whatif(gpt_chat(2, model="[red]x\x1b[2J"), "--batch", text=True).out
    assert "\x1b" not in shown and "[red]x" in shown


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--history windw:5", "Did you mean 'window'?"),
        ("--history window", "write window:N, where N is a whole number from 0"),
        ("--history batch:0", "whole number from 1"),
        ("--chunks fit:3", "fit takes no number"),
        ("--compact abstractive:nan", "RATIO is a number over 1"),
        ("--tool-results cap:-1", "TOKENS is a whole number"),
        ("--cache on", "--cache takes off or best"),
        ("--ttl 2h", "--ttl takes short"),
        ("--ttl 1h --cache off", "no meaning"),
        ("--model gpt4-o-mnii", "unknown model"),
        ("--summary-model gpt-4o", "needs --history summary:N"),
        ("--history summary:2 --summary-ratio nan", "number over 1"),
        ("--calls-per-day inf", "calls-per-day"),
    ],
)
def test_bad_options_are_refused_before_the_log_is_read(cli, options, complaint):
    run = cli("whatif", "missing.jsonl", *options.split())
    assert run.status == 2
    assert complaint in run.err


def test_beside_other_changes_the_window_holds_on_both_sides(whatif):
    records = chat(Writer(1), 12, "Be brief.")

    def overflows(*options):
        outcomes = whatif(records, "--window", "3000", *options).json["outcomes"]
        return [each["overflowing_calls"] for each in outcomes]

    as_logged, held = overflows()
    assert as_logged == 0 < held
    assert overflows("--history", "window:1") == [held, 0]


def test_a_second_value_is_refused(whatif):
    assert "twice" in whatif([], "--history", "window:1", "--history", "batch:2").err


def test_a_model_that_reasons_comes_with_the_point_at_which_its_saving_is_gone(whatif):
    records = billed(gpt_chat(2), [0, 0])
    assert whatif(records, "--model", "gpt-4o-mini").json["warnings"] == []
    report = whatif(records, "--model", "gpt-5-mini").json
    each = int(report["after"]["saving_usd"] / 2 / 2e-6)  # its output is $2 a million
    assert f"gone at {each:,} reasoning tokens a call" in report["warnings"][0]
    assert "warning: gpt-5-mini can reason" in whatif(records, "--model=gpt-5-mini", text=True).out


def test_a_swap_warns_of_lost_reasoning_long_replies_and_the_vendors_own_tools(whatif):
    request = {"model": "gpt-5", "input": "Plan my trip.", "tools": [{"type": "web_search"}]}
    details = {"input_tokens_details": {"cached_tokens": 0}}
    details |= {"output_tokens_details": {"reasoning_tokens": 60_000}}
    usage = {"input_tokens": 900, "output_tokens": 80_000} | details
    records = [{"request": request, "response": {"output": [], "usage": usage}}]
    lost, cut = whatif(records, "--model", "gpt-4o").json["warnings"]
    assert "75% of the output is reasoning" in lost and "16,384 tokens" in cut
    assert "vendor's own tools" in whatif(records, "--model", CLAUDE).json["warnings"][-1]
