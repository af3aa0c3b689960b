"""What each family of cache reads and writes. Every one has a minimum of 100 tokens."""

import random

import pytest

from ctxaudit.replay import simulate
from ctxaudit.replay.caches import automatic
from ctxaudit.trace import Count, Gap, Kind, Media, Options
from tests.paper import CATALOG, answer, block, call, numbered, system, tool

HEAD, MARKED = system(1000), system(1000, marker=300)


def uses(*calls):
    """For each call: read, write, and the part written for the longer lifetime."""
    return [tokens.amounts[2:] for tokens in simulate(numbered(calls), CATALOG)]


def reads(*calls):
    return [read for read, _, _ in uses(*calls)]


def mark(tokens, lifetime=300):
    return block(tokens, marker=lifetime)


def result(tokens, **fields):
    return block(tokens, role="tool", kind=Kind.TOOL_RESULT, **fields)


def test_an_automatic_cache_reads_the_longest_prefix():
    prompts = [tool(200), HEAD, 50], [tool(200), HEAD, 60], [tool(200), system(900), 50]
    longer = [tool(200), HEAD, 50, answer(20), 30]
    calls = (call("auto", *blocks) for blocks in (*prompts, longer, [tool(300), HEAD, 50]))
    assert uses(*calls) == [(0, 0, 0), (1200, 0, 0), (200, 0, 0), (1250, 0, 0), (0, 0, 0)]


def test_the_last_token_is_never_read():
    assert reads(call("auto", HEAD, 50), call("auto", HEAD, 50)) == [0, 1049]


def test_caches_are_not_shared_among_models_hosts_or_upstreams():
    first = call("auto", HEAD, 50)
    others = (first._replace(**{field: "coarse"}) for field in ("model", "host", "upstream"))
    assert reads(first, *others) == [0, 0, 0, 0]


def test_the_minimum_the_step_and_the_holdback():
    assert reads(call("auto", 100), call("auto", 100, answer(5))) == [0, 100]
    assert reads(call("auto", system(99), 5), call("auto", system(99), 6)) == [0, 0]
    assert reads(call("coarse", HEAD, 5), call("coarse", HEAD, 6)) == [0, 960]  # 15 x 64
    assert reads(*(call("holding", HEAD, size) for size in (5, 49, 50))) == [0, 950, 1000]


def test_each_use_renews_an_automatic_entry():
    def at(*times, **fields):
        return reads(*(call("auto", HEAD, n + 1, time=t, **fields) for n, t in enumerate(times)))

    assert at(100, 700, 1300, 1901) == [0, 1000, 1000, 0]
    assert at(0, 3600, 7201, options=Options(cache_lifetime=3600)) == [0, 1000, 0]
    assert at(0, None, 9000) == [0, 1000, 1000]


def test_a_branch_renews_only_what_it_shares():
    def at(time, *blocks):
        return call("auto", tool(200), HEAD, *blocks, time=time)

    assert reads(at(0, 50, 20), at(500, 60), at(1000, 50, 20, 5))[2] == 1200
    assert reads(at(0, 50, 20), at(500, 50, 30), at(1000, 50, 20, 5))[2] == 1250
    assert reads(at(0, 50), at(500, 60), call("auto", tool(200), 5, time=1000))[2] == 200
    assert reads(at(0, 50), at(500, 50, 20), at(1000, 50, 30))[2] == 1250


def test_a_deep_branch_shares_the_clock_of_its_conversation():
    def read_after(depth):
        ends = (0, [20]), (500, [30]), (1000, [20, 5])
        return reads(*(call("auto", *[10] * depth, *end, time=time) for time, end in ends))[2]

    assert (read_after(64), read_after(65)) == (640, 650 + 20)


def test_a_match_can_end_inside_a_block():
    def saying(text, role="system", **fields):
        return call("auto", tool(200), block(1000, text, role, opening=1), 5, **fields)

    assert reads(saying("aaaa"), saying("aaab"), saying("abbb")) == [0, 200 + 750, 200 + 250]
    assert reads(saying("aaaa", "user"), saying("aabb", "user")) == [0, 200 + 500]
    assert reads(saying("aaaa", "assistant"), saying("aabb", "assistant")) == [0, 200]
    assert reads(saying("aaaa", time=0), saying("aaab", time=601)) == [0, 0]
    assert reads(saying("aaaa"), saying("aaab", counted=Count(scale=2)))[1] == 2 * 950
    renewing = call("auto", tool(200), 5, time=500)  # the tools, and not the rival
    assert reads(saying("aaaa", time=0), renewing, saying("aaab", time=700))[2] == 200
    # The three latest rivals are remembered.
    assert reads(*map(saying, ["aaaa", "b", "c", "aaab"]))[-1] == 950
    assert reads(*map(saying, ["aaaa", "b", "c", "d", "aaab"]))[-1] == 200


def test_a_setting_loses_its_section_and_all_after_it():
    first = call("auto", tool(200), HEAD, 50, 5)
    changes = {"cache_key": "k"}, {"effort": "low"}, {"tool_choice": "any"}, {"verbosity": "low"}
    found = [reads(first, first._replace(options=Options(**each)))[1] for each in changes]
    assert found == [0, 200, 1200, 1254]


def test_a_deferred_tool_is_no_part_of_the_prefix():
    calls = (call("auto", tool(200), tool(0, text, deferred=True), HEAD, 5) for text in "ab")
    assert reads(*calls) == [0, 1204]
    behind = (
        call("auto", tool(0, text, deferred=True), tool(200), len(text)) for text in ("a", "bb")
    )
    assert reads(*behind) == [0, 200]
    assert reads(*(call("auto", tool(size), tool(200), HEAD) for size in (10, 20))) == [0, 0]
    assert reads(*(call("auto", tool(n), tool(0, deferred=True), HEAD) for n in (1, 2))) == [0, 0]


def test_instructions_that_a_model_does_not_cache():
    def pair(model, **options):
        heads = ([system(50, text), HEAD, len(text)] for text in ("a", "bb"))
        return reads(*(call(model, *head, options=Options(**options)) for head in heads))

    assert pair("instructed", instructions=True) == [0, 1000]
    assert pair("instructed") == pair("auto", instructions=True) == [0, 0]


def test_a_head_that_the_log_does_not_show_is_shared_within_a_prompt():
    def unseen(size, prompt):
        return call("auto", size, prompt=prompt, counted=Count(unseen_head=500))

    assert reads(unseen(10, "a"), unseen(20, "a"), unseen(30, "b")) == [0, 500, 0]


def test_sizes_are_as_the_provider_counts():
    counted = Count(head=10, tail=5, scale=2, unseen_head=300, unseen_tail=40)

    def written(*blocks):
        return uses(call("marked", *blocks, counted=counted))[0][1]

    assert written(tool(100, marker=300), HEAD, 50) == 300 + 2 * 110
    assert written(tool(100), MARKED, 50) == 300 + 2 * 1110
    assert written(tool(100), HEAD, mark(50), 20) == 300 + 2 * 1160
    assert written(tool(100), HEAD, mark(50)) == 300 + 2 * 1160 + 40


def test_a_cache_of_whole_requests_reads_a_prefix_once_two_have_shared_it():
    def whole(*prompts):
        return reads(*(call("whole", HEAD, *blocks) for blocks in prompts))

    assert whole([10], [20], [30]) == [0, 0, 1000]
    assert whole([10], [10, 20], [10, 20, 30]) == [0, 1010, 1030]
    assert whole([10], [10, 20, 30], [10, 20, 40], [10, 20, 50]) == [0, 1010, 1010, 1030]


def test_a_marker_writes_what_is_new_and_names_its_writer():
    prompts = [HEAD, 50], [MARKED, 50], [MARKED, mark(50)], [MARKED, 50, mark(20)], [MARKED, 60]
    found = simulate(numbered(call("marked", *blocks) for blocks in prompts), CATALOG)
    assert [(each.read, each.write, each.source) for each in found] == [
        *[(0, 0, -1), (0, 1000, -1), (1000, 50, 1), (1050, 20, 2), (1000, 0, 1)]
    ]


def test_the_least_and_the_most_that_a_marker_writes():
    assert uses(call("marked", mark(100))) == [(0, 100, 0)]
    assert uses(call("marked", mark(99), 50)) == [(0, 0, 0)]
    assert uses(*[call("capped", MARKED, 50)] * 2) == [(0, 500, 0), (500, 0, 0)]


def test_writes_of_two_lifetimes():
    hour = system(1000, marker=3600)
    first = call("marked", tool(200, marker=3600), 5)
    second = call("marked", tool(200), hour, mark(50))
    assert uses(first, second) == [(0, 200, 200), (200, 1050, 1000)]


def test_a_marked_entry_lives_from_its_last_use():
    def at(time, *blocks):
        return call("marked", *blocks, time=time)

    assert reads(*(at(t, MARKED, 5) for t in (0, 300, 600, 901, 902))) == [0, 1000, 1000, 0, 1000]
    # An entry is renewed when it is read, and when it is marked behind a longer one.
    assert reads(at(0, MARKED), at(200, HEAD, mark(5)), at(400, MARKED)) == [0, 1000, 1000]
    assert reads(at(0, MARKED), at(200, HEAD, mark(5)), at(501, MARKED))[2] == 0
    both = MARKED, mark(5)
    assert reads(at(0, *both), at(200, *both), at(400, MARKED))[2] == 1000
    assert reads(at(0, *both), at(200, *both), at(501, MARKED))[2] == 0
    assert reads(at(0, MARKED), at(301, MARKED)) == [0, 0]


def test_an_entry_exists_once_its_reply_has_begun():
    def at(time, **fields):
        return call("marked", MARKED, 5, time=time, latency=2, **fields)

    assert uses(at(10), at(12), at(13)) == [(0, 1000, 0), (0, 1000, 0), (1000, 0, 0)]
    assert reads(at(10), at(11, previous=0)) == reads(at(10), at(None)) == [0, 1000]
    assert reads(at(None), at(10)) == [0, 1000]


def test_a_marker_behind_the_read_is_stored_free():
    calls = [HEAD, mark(50)], [system(1000, marker=3600), mark(50)], [MARKED, 60]
    assert uses(*(call("marked", *each) for each in calls))[1:] == [(1050, 0, 0), (1000, 0, 0)]


def test_only_the_last_three_markers_count():
    first = call("marked", mark(100), mark(200), mark(300), mark(400))
    assert reads(first, call("marked", mark(100)), call("marked", 100, mark(200))) == [0, 0, 300]


def test_a_marker_looks_back_three_steps():
    def read_past(*blocks):
        return reads(call("marked", MARKED), call("marked", HEAD, *blocks, mark(5)))[1]

    asks = [answer(size, kind=Kind.TOOL_CALL) for size in (1, 2, 3)]
    assert (read_past(1), read_past(1, 2)) == (1000, 0)
    assert read_past(*asks) == read_past(result(1), result(2)) == 1000
    assert read_past(*asks, result(1)) == read_past(answer(1), answer(2)) == 0


def test_an_automatic_marker_goes_on_the_end():
    def auto(*blocks, **fields):
        return call("marked", *blocks, options=Options(auto_marker=3600), **fields)

    assert uses(auto(HEAD, 50), auto(HEAD, 60)) == [(0, 1050, 1050), (0, 1060, 1060)]
    assert uses(auto(MARKED, mark(50))) == [(0, 1050, 0)]
    assert uses(auto(MARKED, 50))[0][1] == 1050
    # On a marked end it takes no place from the first of three markers.
    assert reads(auto(MARKED, mark(50), mark(20)), call("marked", MARKED)) == [0, 1000]
    assert uses(auto(HEAD)) == [(0, 1000, 1000)]
    assert uses(auto(tool(200))) == [(0, 200, 200)]
    unshown = frozenset({Gap.MARKERS})  # then the head is taken to be marked too
    for head in HEAD, tool(1000):
        assert reads(auto(head, 50, gaps=unshown), auto(head, 60, gaps=unshown)) == [0, 1000]


def test_the_first_image_loses_the_messages():
    image = block(30, kind=Kind.MEDIA, media=Media("image", 1), marker=300)
    for model, read in ("minding", 1000), ("marked", 1050):
        assert reads(call(model, MARKED, mark(50)), call(model, MARKED, 50, image))[1] == read


def test_thinking_that_a_model_drops_is_lost_with_all_after_it():
    def turns(model):
        loop = mark(200), answer(300, kind=Kind.THINKING), result(50, marker=300)
        return uses(call(model, *loop), call(model, *loop, answer(10), mark(20)))

    assert turns("stripping") == [(0, 550, 0), (200, 50 + 10 + 20, 0)]
    assert turns("minding") == [(0, 550, 0), (550, 30, 0)]


def ends(*blocks, time=None, **options):
    return call("ends", *blocks, time=time, options=Options(**options))


def test_a_cache_that_marks_the_head_and_the_latest_message_itself():
    calls = ends(HEAD, 50), ends(HEAD, 60), ends(HEAD, 50, answer(20), 30, answer(5))
    assert uses(*calls) == [(0, 1050, 0), (1000, 60, 0), (1050, 50, 0)]
    assert reads(ends(HEAD, 50, 20), ends(HEAD, 50, 30))[1] == 1000
    # The middle of a message, or of a run of results, is no end.
    assert reads(ends(HEAD, 50), ends(HEAD, 50, block(20, opens=False)))[1] == 1000
    assert reads(ends(HEAD, result(50)), ends(HEAD, result(50), result(20)))[1] == 1000
    assert reads(ends(HEAD, result(50)), ends(HEAD, result(50), answer(5), 20))[1] == 1050


def test_it_looks_back_three_messages():
    assert reads(ends(HEAD, 50), ends(HEAD, 50, 1, 2, 3))[1] == 1050
    assert reads(ends(HEAD, 50), ends(HEAD, 50, 1, 2, 3, 4))[1] == 1000


def test_its_own_marker_takes_one_of_the_three_places():
    def read_of_first(**options):
        first = ends(mark(100), mark(200), mark(300), 5, **options)
        return reads(first, ends(mark(100), 7, **options), ends(100, mark(200), 7, **options))[1:]

    assert read_of_first() == [0, 300]
    marked_reply = HEAD, 50, answer(20, marker=300)
    assert reads(ends(*marked_reply, 5), ends(*marked_reply, 6)) == [0, 1070]
    assert read_of_first(explicit_cache=True) == [100, 300]
    assert uses(ends(HEAD, 50, explicit_cache=True)) == [(0, 0, 0)]
    assert reads(ends(HEAD, 50), ends(HEAD, 50, explicit_cache=True)) == [0, 0]


def test_a_marker_that_names_no_lifetime_has_the_requests():
    assert reads(ends(MARKED, time=0), ends(MARKED, time=1800)) == [0, 1000]
    assert uses(ends(MARKED, 50, cache_lifetime=43200)) == [(0, 1050, 1050)]
    assert uses(ends(system(1000, marker=43200), 50)) == [(0, 1050, 1000)]
    assert uses(ends(HEAD, mark(50, 43200), 20)) == [(0, 1070, 1050)]


@pytest.mark.parametrize("seed", range(20))
def test_long_conversations_with_pauses_read_as_if_each_position_were_kept_apart(monkeypatch, seed):
    chance, time, calls = random.Random(seed), 0, []
    histories = {name: [HEAD] for name in "ab"}
    for step in range(30):
        name, time = chance.choice("ab"), time + chance.choice([1, 400, 5000])
        histories[name] += [block(100, f"{name} {step}"), answer(20, f"{name} {step}")]
        calls.append(call("auto", *histories[name], time=time))
    apart = reads(*calls)
    monkeypatch.setattr(automatic, "DEEP", 3)
    assert reads(*calls) == apart
    assert {0, 1000} < set(apart)


def test_a_path_that_was_left_before_a_pause_is_not_read_after_it(monkeypatch):
    monkeypatch.setattr(automatic, "DEEP", 1)
    start = HEAD, 100, 110
    paths = (120, 130), (140,), (140, 150), (120, 130, 160)
    timed = zip(paths, (0, 1, 5000, 5001), strict=True)
    calls = (call("auto", *start, *path, time=at) for path, at in timed)
    assert reads(*calls) == [0, 1210, 0, 1210]
