"""What changed in a prompt's fixed text. A sentence is written as its mark and its tokens: a30."""

from ctxaudit.scoring.fixed_text import SYSTEM, TOOL, FixedPart, FixedSentence, FixedText
from ctxaudit.scoring.text_changes import TextChange
from tests.scoring.snapshots import compared, prompt, snapshot, totals


def part(written, kind=SYSTEM, name="", rate=0.5):
    """A bare number is a slot of that many tokens."""
    sentences, filled = [], 0
    for word in written.split():
        if not word.isdigit():
            sentences.append(FixedSentence(word[0], int(word[1:]), word[0].upper(), filled))
        filled = int(word) if word.isdigit() else 0
    return FixedPart(kind, name, tuple(sentences), filled, rate)


def text(*parts, sometimes="", hidden=(), tenant=None, sampled=True):
    parts = tuple(part(each) if isinstance(each, str) else each for each in parts)
    return FixedText(parts, sometimes, hidden, tenant, sampled)


def between(old, new, **settings):
    old, new = (text(each) if isinstance(each, str) else each for each in (old, new))
    return compared(snapshot(prompt(text=old)), snapshot(prompt(text=new)), **settings)


def statuses(old, new):
    return [change.status for change in between(old, new).fixed_text.changes]


def test_each_change_has_its_tokens_and_its_price():
    old, new = text("a5 b30 k5 c10 d20 m5"), text(part("x8 a5 y20 k5 m5", rate=0.25))
    # Over 1,000 calls, at the rate of the side that has the text.
    assert between(old, new).fixed_text.changes == (
        TextChange("removed", "p", SYSTEM, 30, 0, -15_000, "C D", None),
        TextChange("changed", "p", SYSTEM, 30, 20, -2_500, "B", "Y"),
        TextChange("added", "p", SYSTEM, 0, 8, 2_000, None, "X"),
    )
    assert between(old, new).notes == ()
    quiet = between(old, new, excerpts=False).fixed_text.changes
    assert {(change.before, change.after) for change in quiet} == {(None, None)}


def test_in_a_log_text_is_removed_when_under_a_third_takes_its_place():
    assert statuses("a5 b30", "a5 c9") == statuses("a5 b30", "a5 9") == ["removed"]
    assert statuses("a5 b30", "a5 c10") == statuses("a5 b30", "a5 c5 5") == ["changed"]
    assert statuses("a5 b30", "a5 10") == statuses("b30 a5", "10 a5") == []  # it was a slot
    assert (
        statuses("a5 b30 k5", "a5 k5 10") == statuses("a5 b30 k5 m5", "a5 k5 10 m5") == ["removed"]
    )
    assert statuses("a5 b30 20", "a5 40") == ["removed"]  # the same slot, filled at more length
    assert statuses("a5 b30 20", "a5 41") == []
    assert statuses("a5 b30 20", "a5 c10") == ["changed"]


def test_text_in_the_place_of_a_slot_is_not_added():
    assert statuses("a5 10", "a5 b30") == []
    assert statuses("a5 9", "a5 b30") == statuses("a5", "a5 b30 50") == ["added"]


def test_in_a_template_text_is_removed_when_a_sentence_and_a_tenth_go():
    def edited(old, new):
        return statuses(text(old, sampled=False), text(new, sampled=False))

    assert edited("a50 b50", "c89") == ["removed"]
    assert edited("a50 b50", "c90") == edited("a100", "c5") == ["changed"]
    assert edited("a5 10", "a5 b30") == ["added"]
    assert statuses(text("a100", sampled=False), "c5") == ["removed"]


def test_text_that_moved_or_is_sometimes_said_has_not_changed():
    assert statuses("a5 b30 c5", "b30 c5 a5") == []
    sometimes = text("a5", sometimes="b z")
    assert statuses("a5 b30", sometimes) == statuses(sometimes, "a5 b30") == []


def test_tools():
    search = part("s2 d30", TOOL, "search")
    (gone,) = between(text(search, "a5"), "a5").fixed_text.changes
    assert (gone.status, gone.part, gone.tokens_before) == ("removed", "tool search", 32)
    assert statuses("a5", text(search, "a5")) == ["added"]
    assert statuses(text(search, "a5"), text(part("s2", TOOL, "search"), "a5")) == ["removed"]
    optional = text("a5", sometimes="s")
    assert statuses(text(search, "a5"), optional) == statuses(optional, text(search, "a5")) == []
    assert statuses(text(search, "a5 b30"), optional) == ["removed"]
    assert statuses(text(search, "a5"), text("a5", sometimes="d")) == ["removed"]
    assert statuses("a5 b30", text(sometimes="a")) == ["removed"]  # only a tool is optional


def test_another_tenants_text_is_unsure():
    found = between(text("a5 b30", tenant="1"), text("a5", tenant="2"))
    assert [change.status for change in found.fixed_text.changes] == ["unsure"]
    assert found.notes == (
        "The two sides are of different tenants, so the text that differs may be a tenant's own,"
        " and fails no gate: --verbose shows it.",
    )
    for old, new in ("1", "1"), ("1", None), (None, "2"):
        assert statuses(text("a5 b30", tenant=old), text("a5", tenant=new)) == ["removed"]


def test_text_that_a_side_does_not_show_is_unknown_and_not_removed():
    full, unseen = text(part("s2", TOOL, "search"), "a5"), text(hidden=(SYSTEM, TOOL))
    no_tools, no_system = text("a5", hidden=(TOOL,)), text(full.parts[0], hidden=(SYSTEM,))
    for old, new, why in (
        (None, full, "the earlier report is from a release that kept no fixed text: save it again"),
        (full, None, "the later report is from a release that kept no fixed text: save it again"),
        (unseen, full, "the earlier log does not show its prompts"),
        (full, unseen, "the later log does not show its prompts"),
        (full, no_tools, "the later side does not show the tools of prompt p"),
        (full, no_system, "the later side does not show the system prompt of prompt p"),
    ):
        found = between(old, new)
        assert found.notes == (f"Fixed text cannot be compared, since {why}.",)
        assert found.fixed_text.changes == ()
    assert statuses(no_tools, full) == []


def among(old, new, sampled=True):
    """Each side has the text and the calls of its prompts, beside one that has the rest of 100."""

    def side(prompts):
        rest = prompt("rest", text=text("r5"), calls=100 - sum(n for _, n in prompts.values()))
        own = (prompt(p, text=text(t, sampled=sampled), calls=n) for p, (t, n) in prompts.items())
        return snapshot(rest, *own, whole=totals())

    changes = compared(side(old), side(new)).fixed_text.changes
    return [(each.status, each.prompt, each.projected_change_usd) for each in changes]


def test_a_prompt_that_lost_most_of_its_text_is_found_under_another_id():
    old = {"p": ("a10 b90", 1), "empty": ("", 2)}
    # 90 tokens x 0.5, in 1% of 1,000 calls
    assert among(old, {"q": ("a10", 1), "other": ("z9", 50)}) == [("removed", "q", -450)]
    assert among(old, {"q": ("a10 c9", 1)}) == [("removed", "q", -405)]
    assert among(old, {"q": ("a10 c10", 1)}) == []  # only half of it is shared
    rivals = {"o": ("a10 c40", 1), "p": ("a10 b90", 2)}  # the busier one is paired
    assert among(rivals, {"q": ("a10", 1)}) == [("removed", "q", -450)]


def test_a_prompt_that_took_over_anothers_calls_is_the_same_prompt():
    def taken_over(before, after):
        return among({"p": ("a90", before)}, {"q": ("z10", after), "rare": ("y10", 1)})

    assert taken_over(5, 5) == [("removed", "q", -2_000)]
    assert taken_over(10, 19) == [("removed", "q", -7_600)]
    assert taken_over(10, 20) == taken_over(20, 10) == []
    assert taken_over(4, 5) == taken_over(5, 4) == []  # 0.96 ** 100 is 1.7%: it may be chance


def test_a_template_that_is_gone_was_deleted():
    old = {"p": ("a90 r5", 10)}  # 90 tokens x 0.5, in one call of 100
    assert among(old, {"q": ("z90", 10)}, sampled=False) == [("removed", "p", -450)]
    assert among(old, {}) == []
    assert among({"p": ("a9 b9", 1)}, {"p": ("a9", 1)}, sampled=False) == [("removed", "p", -45)]
