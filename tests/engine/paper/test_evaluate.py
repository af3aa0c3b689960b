"""Edits to calls, a bill and a risk. A token of input costs 10."""

from ctxaudit.engine import Variant, edit, evaluate
from ctxaudit.replay import Bill
from ctxaudit.trace import Count, Options, Reply, Usage
from tests.paper import NO_PROMPT, REJECTED, call, log_of, made, remedy, swapping, system

TRIM = swapping(500, 300)
MARKED = system(1000, marker=300)


def plain(size=500, prompt="p", **fields):
    return call("plain", size, prompt=prompt, **fields)


def run(calls, *edits, whole=True):
    return evaluate(log_of(*calls), Variant(edits), whole=whole)


def sizes(result):
    return [each.input_tokens for each in result.calls]


def summarized(old):
    return [call("cheap", 400, left_out=old.left_out), *TRIM.apply([old], None)]


def test_with_no_edit_the_bill_is_the_logs():
    result = run([plain(), plain(usage=Usage(550, 10))])
    assert result.bill == result.before == Bill(2, 1050, 10, cost=11_000)
    assert (result.saving, result.effects, result.variant) == (0, {}, Variant())


def test_what_an_edit_did():
    trim = made(swapping(500, 300, risk="It loses text."))
    calls = [plain(), plain(100), plain(reply=REJECTED), plain(left_out=True), plain(500, "q")]
    result = run(calls, trim)
    assert sizes(result) == [300, 100, 300, 300]
    assert result.effects[trim][:4] == (3, 0, 400, "It loses text.")
    assert result.effects[trim].account.call.prompt == "p"
    assert (result.costs, result.saving) == ([3_000, 1_000, 0, 3_000], 4_000)


def test_an_edit_is_made_only_where_it_is_asked_for():
    calls = [plain(), plain(500, "q"), plain(), plain(500, "q")]
    assert sizes(run(calls, made(TRIM, prompt="q"))) == [500, 300, 500, 300]
    assert sizes(run(calls, made(TRIM, numbers=frozenset({2})))) == [500, 500, 300, 500]
    assert sizes(run(calls, made(TRIM, kept=frozenset({2})))) == [300, 300, 500, 300]


def test_an_edit_that_does_nothing_does_not_stop_the_next():
    nowhere, idle = made(TRIM, numbers=frozenset({9})), made(swapping(1, 2))
    result = run([plain()], nowhere, idle, made(TRIM))
    assert (sizes(result), result.effects[idle].changed) == ([300], 0)


def test_edits_are_made_by_stage_and_then_in_the_order_of_the_changes():
    first, second = swapping(500, 300, "top-chunks"), swapping(300, 200, "cap-results")
    for edits in (
        [made(second), made(first, prompt="p")],
        [made(swapping(300, 200, "top-chunks"), stage=1), made(TRIM)],
        [made(swapping(300, 200, "use-batch")), made(TRIM, stage=-1)],
        [made(swapping(300, 200, "set-lifetime")), made(swapping(500, 300, "place-markers"))],
    ):
        result = run([plain()], *edits)
        assert (sizes(result), list(result.effects)) == ([200], edits[::-1])


def test_a_call_without_its_prompt_can_only_be_repriced():
    calls = [plain(gaps=NO_PROMPT, usage=Usage(500)), plain()]
    assert sizes(run(calls, made(TRIM))) == [500, 300]
    switch = remedy(lambda old: [old._replace(model="cheap")], "switch-model")
    assert run(calls, made(switch)).costs == [500, 500]


def test_added_calls_come_before_those_that_they_serve_and_are_paid_for():
    summary = made(remedy(summarized))
    result = run([plain(), plain(500, "q"), plain(), plain(left_out=True)], summary)
    assert [each.number for each in result.calls] == [-1, 0, -1, 1, -1, 2]
    assert result.effects[summary][:3] == (3, 3, 600)
    assert (result.added_cost, result.saving) == (1_200, 4_800)  # 3 x (2,000 - 400)
    assert (len(result.own_calls), result.per_call(result.bill.cost)) == (3, 3_400)
    later = made(swapping(300, 200, "drop-repeats"))
    assert run([plain()], summary, later).effects[later][:3] == (1, 0, 100)


def test_a_dropped_call_saves_all_that_it_cost():
    drop = made(remedy(lambda old: [] if old.number else [old]))
    result = run([plain(), plain(200)], drop)
    assert (result.effects[drop][:3], result.saving) == ((1, 0, 200), 2_000)


def test_an_optional_edit_is_made_only_where_it_is_safe_and_pays():
    def after(*remedies, model="plain"):
        result = run([call(model, 500)], *(made(each, optional=True) for each in remedies))
        return sizes(result), len(result.effects)

    assert after(TRIM) == after(TRIM, model="unpriced") == ([300], 1)
    assert after(swapping(500, 300, risk="It loses text.")) == ([500], 0)
    assert after(swapping(500, 600), TRIM) == after(TRIM, swapping(300, 400)) == ([300], 1)
    assert after(remedy(lambda old: [old._replace(line=2)])) == ([500], 0)
    forced = made(swapping(500, 900))  # then 700 pays, though it is more than the first 500
    edits = made(swapping(500, 600), optional=True), forced, made(swapping(900, 700), optional=True)
    assert sizes(run([plain()], *edits)) == [700]


def test_with_no_price_an_optional_edit_pays_if_fewer_tokens_miss_the_cache():
    calls = [call("unpriced-auto", system(500, text), 10) for text in "ab"]
    steady = made(swapping(system(500, "b"), system(500, "a")), optional=True)
    assert run(calls, steady).bill.read == 509


def test_a_saving_is_unknown_where_a_price_is():
    switch = made(remedy(lambda c: [c._replace(model="unpriced") if c.number else c]))
    as_is, switched = run([plain(), plain()]), run([plain(), plain()], switch)
    assert switched.saving is switched.saving_over(as_is) is as_is.saving_over(switched) is None
    assert (switched.unpriced, switched.per_call(None)) == ({"unpriced"}, None)
    assert run([plain(), plain()], made(TRIM)).saving_over(as_is) == 4_000
    assert run([plain(), call("unpriced", 500)], made(TRIM)).saving == 2_000


def test_what_the_cache_saved_and_cost():
    # 2,000 read x (10 - 1), and 1,000 written x (12 - 10)
    assert run([call("marked", MARKED, 5)] * 3).cache_money == (18_000, 2_000)


def test_one_rules_effects_add_up_over_prompts():
    edits = [made(swapping(500, 300, risk=r), prompt=p) for p, r in (("p", ""), ("q", "Lossy."))]
    effects = run([plain(), plain(500, "q")], *edits).by_label
    assert (list(effects), effects[edits[0]][:4]) == (edits[:1], (2, 0, 400, "Lossy."))


def test_a_part_of_the_log_has_the_saving_of_the_whole():
    calls = [call("marked", MARKED, 100, prompt=name) for name in "pq"] + [plain(500, "r")]
    trim = made(swapping(MARKED, system(600, marker=300)), prompt="p")
    part = run(calls, trim, whole=False)
    # p writes 400 fewer at 12, and q must write at 12 the 1,000 that it read at 1.
    assert part.saving == run(calls, trim).saving == 4_800 - 11_000
    assert [each.prompt for each in part.calls] == ["p", "q"]
    assert (part.variant.edits, part.effects[trim].changed) == ((trim,), 1)
    idle = run(calls, made(TRIM, prompt="q"), whole=False)
    assert (idle.saving, idle.costs, sizes(idle)) == (0, [2_000], [1100])
    assert list(idle.effects) == list(idle.variant.edits)


def test_a_small_part_of_a_prompt_is_priced_alone():
    trim = swapping(MARKED, system(600, marker=300))

    def priced(count):
        calls = [call("marked", MARKED, 100)] * count
        result = run(calls, made(trim, prompt="p", numbers=frozenset({1})), whole=False)
        return len(result.calls), result.saving

    assert priced(8) == (8, 1_000 - 7_200)  # it writes 600, where it read 1,000
    assert priced(9) == (1, 400)  # it reads 400 fewer


def test_a_prompt_among_many_that_share_its_cache_is_priced_alone():
    trim = swapping(MARKED, system(600, marker=300))

    def priced(count, *prompts):
        calls = [call("marked", MARKED, 100, prompt=str(n)) for n in range(count)]
        result = run(calls, *(made(trim, prompt=each) for each in prompts), whole=False)
        return len(result.calls), result.saving

    assert priced(9, "1") == (9, 1_000 - 7_200)
    assert priced(10, "1") == (1, 400)
    assert priced(18, "1", "2") == (18, 2_000 - 7_200 - 600)


def overflows(sent, *remedies):
    return run([sent], *map(made, remedies)).overflows


def test_a_call_overflows_when_its_input_and_its_limit_pass_the_window():
    def asking(model, size, limit):
        return call(model, size, options=Options(output_limit=limit))

    assert [overflows(asking("small", 900, limit)) for limit in (100, 101)] == [0, 1]
    assert [overflows(asking("clamping", size, 500)) for size in (1000, 1001)] == [0, 1]
    assert overflows(plain()) is None
    assert run([plain(), *[call("small", 1001)] * 2]).overflows == 2


def test_a_call_that_was_answered_fits_until_it_grows_or_moves():
    shrink = remedy(lambda old: [old._replace(window=950)], "set-window")
    for proof in {"reply": Reply(tokens=10)}, {"usage": Usage(900)}:
        sent = call("small", 900, options=Options(output_limit=200), **proof)
        assert overflows(sent) == 0
        assert overflows(sent, swapping(900, 901)) == overflows(sent, shrink) == 1
    assert overflows(sent._replace(reply=REJECTED)) == 1
    adding = remedy(lambda old: [call("small", 1001), old._replace(line=2)])
    assert overflows(call("small", 2000, reply=Reply(), counted=Count(scale=0.1)), adding) == 1


def test_a_refused_call_goes_by_the_providers_numbers():
    error = "prompt is too long: 1200 tokens > 1000 maximum"
    refused = call("small", 900, reply=Reply(error=error))
    assert overflows(refused) == overflows(refused, swapping(900, 701)) == 1
    assert overflows(refused, swapping(900, 700)) == 0
    assert overflows(refused, remedy(lambda old: [old._replace(window=950)])) == 0
    assert overflows(call("small", 900, reply=Reply(error="prompt is too long"))) == 1


def test_what_a_variant_asks_for():
    switch = edit("--model", "switch-model", model="cheap", unset=None)
    window = edit("--window", "set-window", tokens=500)
    variant = Variant((switch,), caching=False).plus(window)
    assert (switch.label, switch.remedy.params) == ("--model", {"model": "cheap"})
    assert (variant.model, variant.window, Variant().model) == ("cheap", 500, None)
    assert (variant.has("history-", "set-"), variant.has("history-")) == (True, False)
    assert variant.without([switch]) == Variant((window,), caching=False)
