"""What changed calls would have been billed, where the log's usage differs from the replay."""

from ctxaudit.engine import Variant, evaluate
from ctxaudit.replay.reach import reached
from ctxaudit.trace import Count, Options, Usage
from tests.paper import (
    CATALOG,
    NO_PROMPT,
    answer,
    call,
    log_of,
    made,
    numbered,
    remedy,
    swapping,
    system,
    tool,
)

LONG, SHORT = system(1000, marker=300), system(600, marker=300)
TRIM = swapping(LONG, SHORT)


def rebilled(calls, change=None, caching=True):
    """For each call: input, output, read, write, and the part written for an hour."""
    variant = Variant((made(change),) if change else (), caching)
    return [tokens.amounts for tokens in evaluate(log_of(*calls), variant).tokens]


def logged(read, write, long_write=None, head=LONG, size=1100):
    return call("marked", head, 100, usage=Usage(size, 10, read, write, long_write))


def becoming(new):
    return remedy(lambda old: [new._replace(number=old.number, usage=old.usage)])


def test_a_cache_that_worked_as_replayed():
    calls = [logged(0, 1000), logged(1000, 0)]
    assert rebilled(calls, TRIM) == [(700, 10, 0, 600, 0), (700, 10, 600, 0, 0)]


def test_tokens_that_missed_the_real_cache_are_saved_at_the_price_paid():
    assert rebilled([logged(0, 1000), logged(0, 1000)], TRIM)[1] == (700, 10, 0, 600, 0)
    assert rebilled([logged(0, 1000), logged(0, 0)], TRIM)[1] == (700, 10, 0, 0, 0)
    # 400 fewer are cached, and the 200 that were written again still are.
    assert rebilled([logged(0, 1000), logged(800, 200)], TRIM)[1] == (700, 10, 400, 200, 0)


def test_tokens_that_a_warm_cache_served_are_worth_only_a_read():
    assert rebilled([logged(1000, 0)], TRIM) == [(700, 10, 600, 0, 0)]
    assert rebilled([logged(500, 500)], TRIM) == [(700, 10, 300, 300, 0)]  # still half


def test_a_logged_read_ends_at_the_same_place_in_the_changed_prompt():
    def read_after(read, size=1700):
        old = call("auto", tool(200), system(1000), 400, answer(60), 40, usage=Usage(size, 0, read))
        new = call("auto", tool(100), system(200), 100, answer(40), 20)
        return rebilled([old], becoming(new))[0][2]

    assert read_after(100) == 50  # half of the tools
    assert read_after(200) == 100
    assert read_after(700) == 100 + 100  # and half of the system prompt
    assert read_after(703) == 100 + 100  # in whole tokens
    assert read_after(1400) == 300 + 50  # and half of the history
    assert read_after(1650) == 400 + 30  # and half of what is new
    assert read_after(1900, size=2000) == 460 + 200  # and 200 that the log does not show


def test_only_the_read_that_the_replay_lacks_is_carried_over():
    first = call("auto", tool(200), 50)
    second = call("auto", tool(200), system(1000), 100, usage=Usage(1300, 0, 700))
    # The replay reads the tools, and the log half of the system prompt too.
    assert rebilled([first, second], swapping(system(1000), system(400)))[1][2] == 200 + 200
    assert rebilled([first, second], swapping(tool(200), tool(150)))[1][2] == 150 + 500


def test_the_logged_size_moves_by_the_change():
    assert rebilled([logged(0, 0, size=1150)], TRIM) == [(750, 10, 0, 0, 0)]
    assert rebilled([logged(0, 300, size=300)], TRIM) == [(0, 10, 0, 0, 0)]


def test_a_prompt_cut_below_the_minimum_is_not_cached():
    tiny = swapping(LONG, system(50, marker=300))
    assert rebilled([logged(1000, 100)], tiny) == [(150, 10, 0, 0, 0)]


def test_a_new_marker_is_written_and_then_read():
    bare = system(1000)
    calls = [logged(0, 0, head=bare, size=1150)] * 2
    assert rebilled(calls, swapping(bare, LONG)) == [(1150, 10, 0, 1000, 0), (1150, 10, 1000, 0, 0)]


def test_the_lifetime_of_a_write():
    hour = system(1000, marker=3600)
    assert rebilled([logged(0, 1000, 251)], TRIM) == [(700, 10, 0, 600, 150)]  # still a quarter
    assert rebilled([logged(0, 900)], swapping(LONG, hour)) == [(1100, 10, 0, 900, 900)]
    assert rebilled([logged(0, 900, head=hour)], swapping(hour, LONG)) == [(1100, 10, 0, 900, 0)]
    # The replay writes nothing in the second call, so the marker alone tells.
    for lifetime, long_write in (3600, 1000), (1800, 0):
        change = swapping(LONG, system(1000, marker=lifetime))
        assert rebilled([logged(0, 1000)] * 2, change)[1] == (1100, 10, 0, 1000, long_write)


def test_a_call_that_the_change_does_not_touch_keeps_its_bill():
    for model in "marked", "auto":
        other = call(model, system(500, marker=300), 100, usage=Usage(650, 5, 123, 45, 6))
        assert rebilled([logged(0, 1000), other], TRIM)[1] == (650, 5, 123, 45, 6)


def test_an_unchanged_call_loses_the_read_that_a_changed_one_gave_it():
    first_only = remedy(lambda c: [c if c.number else c._replace(system=call("", SHORT).system)])
    calls = [logged(0, 1000), logged(1000, 0, size=1150)]
    assert rebilled(calls, first_only)[1] == (1150, 10, 0, 1000, 0)


def test_how_one_cache_behaved_says_nothing_of_another():
    calls = [logged(1000, 0, size=1150), logged(0, 1000, size=1150)]
    switch = remedy(lambda old: [old._replace(model="auto")], "switch-model")
    assert rebilled(calls, switch) == [(1150, 10, 0, 0, 0), (1150, 10, 1099, 0, 0)]


def test_without_caching_every_token_is_plain():
    calls = [logged(0, 1000, size=1150), logged(1000, 0)]
    assert rebilled(calls, caching=False) == [(1150, 10, 0, 0, 0), (1100, 10, 0, 0, 0)]
    assert rebilled(calls, TRIM, caching=False) == [(750, 10, 0, 0, 0), (700, 10, 0, 0, 0)]
    blind = call("auto", usage=Usage(900, 5, 400), gaps=NO_PROMPT, counted=Count(unseen_head=300))
    assert rebilled([blind], caching=False) == [(900, 5, 0, 0, 0)]


def test_an_added_call_is_replayed_before_the_one_that_it_serves():
    adding = remedy(lambda old: [call("marked", LONG, 50), old._replace(line=2)])
    assert rebilled([logged(0, 1000)], adding) == [(1050, 0, 0, 1000, 0), (1100, 10, 1000, 0, 0)]


def reach(model, times, changed, *blocks, **fields):
    calls = numbered(call(model, *blocks, 500, time=time, **fields) for time in times)
    edited = [c._replace(line=2) if c.number == changed else c._replace() for c in calls]
    return reached(calls, edited, CATALOG)


def test_a_change_reaches_as_far_as_the_cache_remembers():
    times = 0, 600, 1201, 1300, 5000
    assert [reach("auto", times, changed) for changed in (0, 2, 4)] == [{0, 1}, {2, 3}, {4}]
    assert reach("auto", times, None) == set()
    assert reach("plain", (0, 0.5, 1), 0) == {0}
    assert reach("whole", times, 0) == {0, 1, 2, 3, 4}
    assert reach("auto", (0, None, 5000), 0) == {0, 1, 2}


def test_a_longer_lifetime_reaches_further():
    times = 0, 3600, 7201
    assert reach("marked", times, 0, LONG) == {0}
    assert reach("marked", times, 0, system(1000, marker=3600)) == {0, 1}
    assert reach("marked", times, 0, options=Options(auto_marker=3600)) == {0, 1}
    assert reach("auto", times, 0, options=Options(cache_lifetime=3600)) == {0, 1}


def test_a_dropped_or_moved_call_reaches_the_caches_that_it_leaves_and_joins():
    calls = numbered(call(model, 500) for model in ("auto", "auto", "marked", "ends"))
    assert reached(calls, calls[1:], CATALOG) == {0, 1}
    assert reached(calls, [calls[0]._replace(model="marked"), *calls[1:]], CATALOG) == {0, 1, 2}
