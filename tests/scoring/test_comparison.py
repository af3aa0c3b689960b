"""Two reports compared. Unless a test says otherwise, each has 100 calls at 2 dollars."""

from ctxaudit.scoring.comparison import Figures, FindingChange, assumptions, cost_per
from tests.scoring.snapshots import compared, finding, prompt, snapshot, totals


def test_figures_are_per_served_call():
    new = snapshot(prompt(calls=50, rejected=10, cost=3.0), score=70)
    found = compared(snapshot(), new)
    assert found.before == Figures(100, ("p-model",), 0.25, {"system": 800}, 50, 2, 10, 2)
    assert found.after == Figures(50, ("p-model",), 0.25, {"system": 800}, 50, 3, 10, 3)
    assert (found.score_before, found.score_after, found.cost_change_percent) == (90, 70, 50)
    assert (found.projected_before_usd, found.projected_after_usd) == (2000, 3000)
    (change,) = found.prompts
    assert (change.before, change.after) == (found.before, found.after)
    assert (change.prompt, change.projected_change_usd) == ("p", 1000)


def test_the_cost_of_a_call_a_session_or_the_run():
    new = snapshot(prompt(calls=150, sessions=5))
    for per, costs, percent in (
        ("call", (2, 2), 0),
        ("session", (20, 60), 200),
        ("run", (200, 300), 50),
    ):
        found = compared(snapshot(), new, cost_per=per)
        assert (found.before.cost_usd, found.after.cost_usd) == costs
        assert (found.cost_per, found.cost_change_percent) == (per, percent)
        assert found.prompts[0].after.cost_usd == costs[1]
    assert cost_per("session", totals(sessions=0)) == 200
    assert cost_per("run", totals(cost=0.0)) == 0
    assert cost_per("run", totals(unpriced=1)) is None


def test_a_change_from_nothing_or_from_an_unknown_cost_has_no_percentage():
    def change(before, after):
        return compared(snapshot(prompt(cost=before)), snapshot(prompt(cost=after)))

    pairs = (0, 0), (0, 1), (1, 0), (None, 1), (1, None), (3, 4)
    percents = [change(*pair).cost_change_percent for pair in pairs]
    assert percents == [0, None, -100, None, None, 33.333333]
    assert change(None, 1).projected_before_usd is change(1, None).projected_after_usd is None
    assert change(None, 1).prompts[0].projected_change_usd is None


def test_both_sides_are_projected_to_one_volume():
    def volume(old, new, **settings):
        found = compared(old, new, **settings)
        return found.unit, found.projected_before_usd / 2

    slow, busy = (snapshot(projection={"unit": "month", "calls": n}) for n in (60, 900))
    assert volume(snapshot(), snapshot()) == ("1,000 calls", 1000)
    assert volume(slow, snapshot()) == volume(busy, slow) == ("month", 60)
    assert volume(slow, busy, calls_per_day=10) == ("month", 300)


def test_each_prompt_has_its_part_of_the_change():
    old = snapshot(prompt("kept", calls=75), prompt("gone", calls=25), whole=totals())
    prompts = prompt("kept", calls=25), prompt("new", calls=25, cost=1.5)
    new = snapshot(*prompts, prompt("a", calls=50, cost=None), whole=totals(unpriced=50))
    # Of 1,000 priced calls, kept goes from 750 to 500, at 2 dollars.
    assert [
        (each.prompt, each.projected_change_usd, bool(each.before), bool(each.after))
        for each in compared(old, new).prompts
    ] == [("new", 750, 0, 1), ("gone", -500, 1, 0), ("kept", -500, 1, 1), ("a", None, 0, 1)]


def test_an_edited_prompt_is_known_by_half_of_its_sketch():
    def changes(*sketch, beside=()):
        old = snapshot(prompt("p", (1, 2, 3, 4)), prompt("z", (4, 9)), findings=[finding()])
        found = compared(
            old, snapshot(prompt("q", sketch), *beside, findings=[finding(prompt="q")])
        )
        paired = [each.prompt for each in found.prompts if each.before and each.after]
        return [each.status for each in found.findings], paired

    assert changes(1, 2, 7, 8) == changes(1, 2) == ([], ["q"])
    assert changes(1, 2, 6, 7, 8) == changes(1) == (["new", "gone"], [])
    assert changes(1, 2, beside=[prompt("p")]) == (["new", "gone"], ["p"])


def statuses(was, now, old=None, new=None):
    before = snapshot(prompt(**old or {}), findings=was)
    return [
        e.status for e in compared(before, snapshot(prompt(**new or {}), findings=now)).findings
    ]


def test_findings_come_and_go():
    old = snapshot(findings=[finding("a"), finding("b"), finding("not run")])
    new = snapshot(findings=[finding("b", "error"), finding("c")], rules=["a", "b", "c"])
    assert compared(old, new).findings == (
        FindingChange("worse", "b", "p", "error", "b fired"),
        FindingChange("new", "c", "p", "warning", "c fired"),
        FindingChange("gone", "a", "p", "warning", "a fired"),
    )
    assert statuses([finding(severity="error")], [finding(calls=100)]) == []


def test_a_finding_that_became_costly_is_worse_only_if_it_wastes_more_a_call():
    def became(saving, was=10):
        now = finding(severity="error", costly=True, calls=20, saving=saving)
        return statuses([finding(saving=was)], [now])

    assert (became(22), became(23)) == ([], ["worse"])  # 1 a call, and a tenth is noise
    assert (became(None, was=None), became(0.5, was=None)) == ([], ["worse"])
    assert statuses([finding(severity="info")], [finding(severity="error", costly=True)]) != []


def test_a_fault_that_spreads_is_worse():
    def spread(before, after, calls=100):
        return statuses([finding(calls=before)], [finding(calls=after)], new={"calls": calls})

    assert spread(10, 34) == spread(40, 79) == spread(10, 19, calls=19) == []
    assert spread(10, 35) == spread(40, 80) == spread(10, 7, calls=20) == ["worse"]
    assert statuses([finding(calls=1)], [finding(calls=99)], old={"calls": 19}) == []
    assert statuses([finding()], [finding(calls=50, saving=1)]) == ["worse"]


def test_a_fault_that_wastes_twice_as_much_of_a_dearer_call_is_worse():
    def wasting(saving, cost):
        new = {"calls": 200, "cost": cost}
        return statuses([finding(saving=10)], [finding(saving=saving)], new=new)

    assert wasting(40, 2.3) == ["worse"]  # 0.1 a call becomes 0.2
    assert wasting(39, 2.3) == wasting(40, 2.2) == wasting(40, None) == []


def test_the_parts_of_a_prompt_add_up():
    was = [finding()]
    assert statuses(was, [finding(calls=20), finding(calls=15)]) == ["worse"]
    assert statuses(was, [finding(calls=20), finding(severity="info", calls=15)]) == []
    was, dearer = [finding(saving=10)], {"cost": 3.0}
    for savings in (15, 5), (20, None), (None, 20):
        assert statuses(was, [finding(saving=n) for n in savings], new=dearer) == ["worse"]
    for savings in (14, 5), (19.5, None), (None, 19.5):
        assert statuses(was, [finding(saving=n) for n in savings], new=dearer) == []


def test_what_makes_two_sides_unlike_is_said():
    def notes(old=None, **fields):
        found = compared(old or snapshot(rules=["a"]), snapshot(**fields)).notes
        return [note for note in found if not note.startswith("Fixed text")]

    assert notes(rules=["a"]) == []
    assert notes(rules=["a", "b", "c", "d"]) == [
        "Only one side ran b, c, d: the two scores cannot be compared."
    ]
    assert "ran a, b, c and 1 more:" in notes(rules=["b", "c", "d"])[0]
    assert "ran r:" in notes(findings=[finding()])[0]
    assert "differently (estimate and api)" in notes(counting={"tokenizer": "api"})[0]
    assert notes(price_list="abc") == [
        "The two sides were priced from different lists: part of the change may be that."
    ]
    assert "dates (2026-01-01 and 2026-02-02)" in notes(price_date="2026-02-02")[0]


def test_assumptions_name_their_side():
    old, new = snapshot(notes=["x", "both"], alert="A"), snapshot(notes=["both", "y"], alert="B")
    assert list(assumptions(old, new)) == ["Before: A", "After: B", "Before: x", "both", "After: y"]
