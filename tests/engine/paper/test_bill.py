"""Tokens to money. The prices are those of tests/paper.py."""

from datetime import date

from ctxaudit.config import Settings
from ctxaudit.replay import Bill, Tokens, cost_of, dollars, is_charged, simulate, simulated_bill
from ctxaudit.replay.simulate import as_billed
from ctxaudit.trace import Options, Reply, Usage
from tests.paper import CATALOG, NO_PROMPT, REJECTED, PaperCatalog, call, log_of, numbered, system

MARKED = system(1000, marker=300)


def cost(sent, *tokens):
    return cost_of(sent, Tokens(*tokens), CATALOG)


def charged(amount, model="plain", tier=None, **usage):
    """1,000 tokens in and 100 out, which list at 15,000."""
    usage = Usage(1000, 100, cost=amount, **{"read": 0, "write": 0} | usage)
    return call(model, 1000, usage=usage, charged_for=(model, tier), options=Options(tier=tier))


def test_each_class_of_token_has_its_price():
    # 300 plain x 10 + 400 read x 1 + 200 written x 12 + 100 for an hour x 20 + 100 out x 50
    assert cost(call("plain", 1000), 1000, 100, 400, 300, 100) == 12_800
    assert cost(call("unpriced", 1000), 1000) is None
    assert (dollars(25 * 10**11), dollars(None)) == (2.5, None)


def test_the_price_step_goes_by_the_size_of_the_prompt():
    assert cost(call("stepped", 999), 999) == 9_990
    assert cost(call("stepped", 1000), 1000) == 20_000
    assert cost(call("stepped", 600), 1200) == 12_000  # two server-side steps of 600
    assert cost(call("stepped"), 1200) == 24_000  # only the usage gives a size


def test_a_side_step_is_priced_on_its_own_model_and_size():
    def with_step(model, on, size=200):
        return call(on, 1000, usage=Usage(1000, 100, side_steps=((model, Usage(size, 10)),)))

    # 800 x 10 + 90 x 50, and the step's 200 x 1 + 10 x 5
    assert cost(with_step("cheap", "plain"), 1000, 100) == 12_750
    # 800 x 20 + 90 x 100, and the step is under the price step: 200 x 10 + 10 x 50
    assert cost(with_step(None, "stepped"), 1000, 100) == 27_500
    assert cost(with_step("unpriced", "plain"), 1000, 100) == 15_000
    assert cost(with_step("cheap", "plain"), 10) == 0  # never below nothing


def test_a_logged_cost_sets_the_scale():
    assert cost(charged(30_000), 1000, 100) == 30_000
    assert cost(charged(30_000), 500, 100) == 20_000  # twice the list's 10,000
    assert cost(charged(10_000), 500, 100) == 6_666  # two thirds, in whole picodollars
    assert cost(charged(30_000), 1000, 100, 500) == 21_000  # 2 x (5,000 + 500 + 5,000)
    assert cost(charged(0), 500, 100) == 0


def test_a_logged_cost_follows_the_lifetime_of_a_write():
    sent = charged(34_000, write=1000)  # twice 12,000 + 5,000
    assert cost(sent, 1000, 100, 0, 1000, 1000) == 50_000


def test_a_logged_cost_follows_the_tier():
    usual, priority = charged(3_000), charged(3_000, tier="priority")
    assert cost(usual._replace(options=priority.options), 1000, 100) == 6_000
    assert cost(priority._replace(options=usual.options), 1000, 100) == 1_500
    assert cost(priority, 500, 100) == 2_000


def test_a_cache_that_the_usage_is_silent_on_was_not_charged_for():
    assert cost(charged(30_000, read=None), 1000, 100, 500) == 30_000
    assert cost(charged(30_000, write=None), 1000, 100, 0, 500, 200) == 30_000


def test_a_fee_does_not_shrink_with_the_prompt():
    assert cost(charged(30_000, has_fees=True), 500, 100) == 25_000  # 10,000 and a fee of 15,000
    assert cost(charged(7_500, has_fees=True), 500, 100) == 5_000  # under the list: a discount


def test_a_logged_cost_with_no_list_price_takes_output_at_four_times_input():
    assert cost(charged(2_800, "unpriced"), 500, 100) == 1_800  # 2,800 x 900 / 1,400


def test_a_logged_cost_is_unknown_on_a_tier_with_no_price():
    assert cost(charged(30_000)._replace(options=Options(tier="flex")), 1000, 100) is None


def test_when_a_logged_cost_does_not_count():
    dated = PaperCatalog(Settings(price_date=date(2026, 1, 1)))
    assert is_charged(charged(30_000), CATALOG)
    assert cost_of(charged(30_000), Tokens(1000, 100), dated) == 15_000
    assert cost_of(charged(0), Tokens(1000, 100), dated) == 0  # free on any date
    assert cost(charged(None), 1000, 100) == 15_000
    assert cost(charged(30_000)._replace(model="cheap"), 1000, 100) == 1_500
    for lacking in {"reply": REJECTED}, {"usage": None}, {"charged_for": None}:
        assert not is_charged(charged(30_000)._replace(**lacking), CATALOG)


def test_a_bill_adds_up_its_calls():
    calls = numbered(call("marked", MARKED, size, reply=Reply(tokens=10)) for size in (100, 150))
    # 1,000 x 12 + 1,000 x 1 + 250 x 10 + 20 x 50
    assert simulated_bill(calls, CATALOG) == Bill(2, 2250, 20, 1000, 1000, 16_500)
    assert simulated_bill(calls, CATALOG, caching=False) == Bill(2, 2250, 20, 0, 0, 23_500)
    assert (Bill(input=200, read=50).hit_rate, Bill().hit_rate) == (0.25, 0)


def test_an_unknown_price_is_not_zero():
    known, unknown = call("plain", 100), call("unpriced", 100)
    rejected = call("unpriced", 100, reply=REJECTED)
    assert log_of(known, unknown).replay.bill == Bill(2, 200, cost=1000, unpriced=1)
    assert log_of(rejected, unknown).replay.bill == Bill(2, 100, cost=None, unpriced=1)
    assert log_of(rejected).replay.bill == Bill(1, cost=0)


def test_a_call_that_is_left_out_warms_the_cache_and_is_not_billed():
    calls = [call("marked", MARKED, 100, left_out=True), *[call("marked", MARKED, 200)] * 2]
    replay = log_of(*calls).replay
    assert replay.costs == [13_000, 3_000, 3_000]
    assert replay.bill.cost == replay.bill_of(replay.trace.calls).cost == 6_000
    assert replay.bill_of(replay.trace.calls[:2]) == Bill(1, 1200, 0, 1000, 0, 3_000)


def test_a_call_without_its_prompt_is_taken_as_billed():
    blind = [call("auto", 500, usage=Usage(1000, 10, 400), gaps=NO_PROMPT)]
    assert simulate(blind, CATALOG) == [Tokens(1000, 10, 400)]
    assert simulate(blind, CATALOG, caching=False) == [Tokens(500, 10)]


def billed(usage, *simulated, lifetime=None):
    sent = call("plain", usage=usage, options=Options(cache_lifetime=lifetime))
    return as_billed(sent, Tokens(*simulated))


def test_logged_figures_come_before_simulated_ones():
    assert billed(Usage(900, 7, 100, 200, 50), 1000, 7, 400, 300) == Tokens(900, 7, 100, 200, 50)
    assert billed(Usage(1000, 7, 0, 0), 1000, 7, 400, 300) == Tokens(1000, 7)
    assert billed(Usage(1000, 7, 100), 1000, 7) == Tokens(1000, 7, 100)
    assert billed(Usage(1000, 7, 0, 100), 1000, 7) == Tokens(1000, 7, 0, 100)
    assert billed(Usage(900), 1000) == Tokens(900)
    assert billed(Usage(0, 7)) == Tokens(0, 7)


def test_simulated_figures_fill_what_the_log_lacks_and_fit_within_it():
    assert billed(None, 1000, 7, 400) == billed(Usage(0, 0), 1000, 7, 400) == Tokens(1000, 7, 400)
    assert billed(Usage(0, 7), 1000, 7, 400, 300) == Tokens(1000, 7, 400, 300)
    assert billed(Usage(500, 7), 1000, 7, 400, 300) == Tokens(500, 7, 400, 100)
    assert billed(Usage(300, 7), 1000, 7, 400, 300) == Tokens(300, 7, 300)
    assert billed(Usage(500, 7, 0, 100, 200), 500, 7).long_write == 100


def test_the_lifetime_of_a_logged_write():
    usage = Usage(1000, 0, 0, 200)
    assert billed(usage, 1000, 0, 0, 600, 200).long_write == 66  # a third, as simulated
    assert billed(usage, 1000, lifetime=3600).long_write == 200
    assert billed(usage, 1000, lifetime=1800).long_write == billed(usage, 1000).long_write == 0


def test_a_warmer_cache_turns_writes_into_reads():
    tokens = Tokens(1000, 7, 200, 500, 400, 3)
    assert tokens.reading(100) == tokens
    assert tokens.reading(400) == Tokens(1000, 7, 400, 300, 300, 3)
    assert tokens.reading(2000) == Tokens(1000, 7, 1000, 0, 0, 3)
