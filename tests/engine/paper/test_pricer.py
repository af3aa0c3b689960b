"""The saving of each remedy, and of all together. A token of input costs 10."""

from dataclasses import replace

from ctxaudit.changes import CHANGES, Remedy
from ctxaudit.engine import Pricer, joint_saving
from ctxaudit.trace import Kind
from tests.paper import answer, call, log_of, remedy, swapping, system, tool

TRIM, IDLE = swapping(500, 300), swapping(1, 2)
HEAD, MARKED = system(1000), system(1000, marker=300)


def pricer_of(*calls):
    log = log_of(*calls)
    return Pricer(log.reported["p"], log)


def test_a_saving_is_the_bill_before_less_the_bill_after():
    pricer = pricer_of(call("plain", 500), call("plain", 500, 100), call("plain", 500, prompt="q"))
    assert pricer.saving([TRIM]) == pricer.promise(TRIM) == 4_000
    assert pricer.saving([swapping(500, 400)]) == 2_000
    assert pricer.saving([TRIM, swapping(100, 50, "top-chunks")]) == 4_500
    assert [each.input_tokens for each in pricer.changed([TRIM])] == [300, 400]
    assert (pricer.saving([swapping(500, 600)]), pricer.promise(swapping(500, 600))) == (-2_000, 0)


def test_a_remedy_that_finds_nothing_promises_nothing():
    pricer = pricer_of(call("plain", 500))
    assert (pricer.saving([IDLE]), pricer.promise(IDLE), pricer.saving([])) == (0, None, 0)
    assert (pricer.edits(IDLE), pricer.edits(TRIM)) == (False, True)
    assert pricer.promise(Remedy(CHANGES["reserve-output"])) == 0  # free: there is no replay


def test_with_no_price_a_remedy_still_has_its_edits_and_its_risk():
    lossy = swapping(500, 300, risk="It loses text.")
    pricer = pricer_of(call("unpriced", 500))
    assert pricer.saving([TRIM]) is pricer.promise(TRIM) is None
    assert pricer.saving_when_repeated(TRIM) is None
    assert (pricer.edits(IDLE), pricer.edits(TRIM)) == (False, True)
    assert pricer.risk(lossy) == pricer_of(call("plain", 500)).risk(lossy) == "It loses text."
    assert pricer.account(lossy).catalog is pricer_of(call("plain", 500)).account(lossy).catalog


def test_a_remedy_for_some_calls():
    log = log_of(call("plain", 100), *[call("plain", 500)] * 3)
    calls = log.trace.calls
    pricer, last = Pricer(calls, log), replace(TRIM, only=frozenset({3}))
    assert (pricer.saving([TRIM]), pricer.saving([last])) == (6_000, 2_000)
    assert (pricer.calls_for([last]), pricer.calls_for([last, TRIM])) == (calls[3:], calls)
    assert Pricer(calls[1:3], log).saving([TRIM]) == 4_000
    assert pricer.edit(TRIM).label == "cap-results"


def test_a_promise_is_at_most_what_the_changed_calls_cost():
    # Marked, the first call writes for an hour what the others each wrote again.
    calls = [call("marked", MARKED, 10 + n, time=1000 * n) for n in range(4)]
    first = swapping(MARKED, system(1000, marker=3600), only=frozenset({0}))
    pricer = pricer_of(*calls)
    assert pricer.saving([first]) == 3 * 11_000 - 8_000
    assert pricer.promise(first) == 12_100
    wherever = remedy(lambda c: first.apply([c], None) if c.number == 0 else [c._replace()])
    assert pricer.promise(wherever) == 12_100


def test_one_call_is_priced_as_if_it_were_repeated():
    pricer = pricer_of(call("marked", HEAD, 100), call("plain", 5))
    assert pricer.saving_when_repeated(swapping(HEAD, MARKED)) == 9_000  # 1,000 x (10 - 1)
    assert pricer.saving_when_repeated(swapping(HEAD, system(2000))) == 0
    assert pricer.saving_when_repeated(remedy(lambda c: [call("cheap", 5), c])) == 0
    assert pricer.saving_when_repeated(remedy(lambda c: [c._replace(model="unpriced")])) is None


def test_remedies_are_combined_while_they_save():
    pricer = pricer_of(call("plain", 500, 100))
    small, rival = swapping(100, 50, "drop-repeats"), swapping(500, 400, "top-chunks")
    assert pricer.combine([small, IDLE, rival, swapping(100, 200), TRIM]) == [TRIM, small]
    assert pricer.combine([TRIM], [small]) == [small, TRIM]
    assert pricer.combine([TRIM], [rival]) == [TRIM]  # the rival would leave it nothing


def joint(calls, **chosen):
    log = log_of(*calls)
    return joint_saving(log, {Pricer(log.prompts[p], log): each for p, each in chosen.items()})


def test_savings_add_up_where_no_cache_is_shared():
    calls = [call("plain", 500, prompt=name) for name in "pqqr"]
    assert joint(calls, p=[TRIM], q=[TRIM], r=[]) == 6_000
    assert joint([*calls, call("unpriced", 500, prompt="s")], p=[TRIM], s=[TRIM]) == 2_000


def test_prompts_that_share_a_cache_are_priced_together():
    calls = [call("marked", MARKED, 100, prompt=p) for p in "pq"] + [call("plain", 500, prompt="r")]
    trim, grow = ([swapping(MARKED, system(size, marker=300))] for size in (600, 2000))
    # Each alone loses. Together, 400 fewer are written at 12 and read at 1.
    assert joint(calls, p=trim, q=trim, r=[TRIM]) == 5_200 + 2_000
    assert joint(calls, p=grow, q=grow, r=[TRIM]) == 2_000


def test_an_edit_before_signed_thinking_breaks_it():
    thinking = answer(50, kind=Kind.THINKING, signed=True)
    blocks = tool(200), HEAD, 500, thinking, 100
    bound = pricer_of(call("binding", *blocks))
    for breaking in TRIM, swapping(HEAD, system(900)), swapping(tool(200), tool(150)):
        assert bound.breaks_signatures(breaking)
    assert not bound.breaks_signatures(swapping(100, 50))
    assert not bound.breaks_signatures(swapping(thinking, 5))
    assert not bound.breaks_signatures(
        remedy(lambda c: [call("binding", thinking), c._replace(line=2)])
    )
    assert not pricer_of(call("plain", *blocks)).breaks_signatures(TRIM)
    assert not pricer_of(call("binding", HEAD, 500)).breaks_signatures(swapping(HEAD, system(9)))
