import json
import random
import re
from pathlib import Path

import pytest

from tests.lockers import UNSURE, asked, code, is_cut, lockers, reader
from tests.traffic import message, openai

TOP = "--chunks", "top:3"


def test_a_harmless_cut_is_safe_and_has_the_saving_of_whatif(arm, cli):
    found = arm(lockers(30))
    assert (found["verdict"], found["calls"], found["difference"]["mean"]) == ("safe", 30, 0)
    assert found["billed"]["changed"]["input_tokens"] < found["billed"]["unchanged"]["input_tokens"]
    priced = cli("whatif", "calls.jsonl", *TOP, "--format", "json").json
    assert found["saving_usd"] == pytest.approx(priced["after"]["saving_usd"])


@pytest.mark.parametrize("graded", [True, False])
def test_cutting_the_answer_is_harmful(arm, graded):
    found = arm(lockers(30, [0, 4], graded=graded))
    assert (found["verdict"], found["difference"]["mean"]) == ("harmful", -0.5)
    assert [pair["changed"] for pair in found["worst"]] == [UNSURE] * 3


def test_the_calls_that_it_asks_for_do_settle_it(arm, provider):
    few = arm(lockers(30), "--sample", "5")
    assert few["verdict"] == "inconclusive"
    assert arm(lockers(30), "--sample", str(few["calls_needed"]))["verdict"] == "safe"
    assert len(provider.seen) == 2 * few["calls_needed"]


def test_the_models_own_noise_is_no_harm(arm):
    chance = random.Random(0)
    noisy = lambda prompt: UNSURE if chance.random() < 0.3 else reader(prompt)  # noqa: E731
    found = arm(lockers(60, graded=False), "--concurrency", "1", model=noisy)
    assert found["scores"]["changed"] < 0.8
    assert found["verdict"] != "harmful"
    assert found["margin"] == pytest.approx(0.15 * found["scores"]["unchanged"])


def test_several_changes_are_arms_against_one_control(send, provider):
    report = send("verify", lockers(30, [0, 2]), *TOP, "--chunks", "top:1", "--margin", "15").json
    verdicts = {arm["change"]: arm["verdict"] for arm in report["arms"]}
    assert verdicts == {"--chunks top:3": "safe", "--chunks top:1": "harmful"}
    assert len(provider.seen) == 90


def test_together_makes_one_arm_and_a_model_is_a_change(send, provider):
    report = send("verify", lockers(2), *TOP, "--model", "gpt-4o-mini", "--together").json
    assert [arm["change"] for arm in report["arms"]] == ["--model gpt-4o-mini --chunks top:3"]
    sent = {(each.json["model"], is_cut(each.body.decode())) for each in provider.seen}
    assert sent == {("gpt-4o", False), ("gpt-4o-mini", True)}


def test_fix_sends_what_fix_writes(send, cli, provider):
    records = lockers(6, chunks=7)
    for record in records:
        record["retrieved"][3]["score"] = 5
    assert send("verify", records, "--fix").json["arms"][0]["calls"] == 6
    cli("fix", "calls.jsonl", "-o", "fixed.jsonl")
    fixed = [json.loads(line)["request"] for line in Path("fixed.jsonl").read_text().splitlines()]
    assert all(request in [each.json for each in provider.seen] for request in fixed)


class TestNeverSafe:
    @pytest.mark.parametrize("graded", [True, False])
    @pytest.mark.parametrize("said", ["", "I cannot help with that."])
    def test_where_both_arms_fail_alike(self, arm, said, graded):
        found = arm(lockers(30, graded=graded), model=lambda _: said)
        assert (found["verdict"], found["calls_needed"]) == ("inconclusive", None)
        assert "could not show a loss" in found["doubts"][0]

    def test_where_one_changed_request_is_rejected(self, arm):
        def model(prompt):
            return 400 if is_cut(prompt) and asked(prompt) == 100 else reader(prompt)

        found = arm(lockers(50), model=model)
        assert found["difference"]["low"] > -0.15
        assert (found["verdict"], found["rejected"]) == ("inconclusive", 1)

    def test_where_changed_requests_go_unanswered(self, arm):
        def model(prompt):
            return 500 if is_cut(prompt) and asked(prompt) % 20 == 0 else reader(prompt)

        found = arm(lockers(40), model=model)
        assert (found["verdict"], found["ungraded"]) == ("inconclusive", 10)
        assert found["difference"]["mean"] == 0

    def test_where_a_harmless_edit_of_every_call_waters_down_a_rare_loss(self, arm):
        records = lockers(60, chunks=3) + lockers(3, [4], first=60)
        for record in records:
            record["retrieved"][2]["score"] = 5
        found = arm(records, "--change", "reorder-chunks", "--together")
        assert (found["calls"], found["difference"]["mean"]) == (3, -1)

    def test_on_the_calls_of_one_session(self, arm):
        found = arm([record | {"session_id": "one"} for record in lockers(30)])
        assert (found["verdict"], found["sessions"]) == ("inconclusive", 1)

    def test_on_copies_of_one_request(self, arm):
        copies = [lockers(1)[0] | {"timestamp": each["timestamp"]} for each in lockers(30)]
        found = arm(copies)
        assert (found["verdict"], found["calls"]) == ("inconclusive", 1)

    def test_where_gains_in_one_prompt_hide_the_loss_of_another(self, arm):
        def model(prompt):
            return reader(prompt) if is_cut(prompt) or asked(prompt) % 10 else UNSURE

        records = [each | {"prompt_id": "large"} for each in lockers(40)]
        records += [each | {"prompt_id": "small"} for each in lockers(8, [4], first=40)]
        found = arm(records, model=model)
        assert found["difference"]["low"] > -0.15
        assert found["verdict"] == "inconclusive"
        assert "small lose 100 points" in found["doubts"][0]


class TestGraders:
    def test_tool(self, arm):
        def model(prompt):
            arguments = json.dumps({"code": reader(prompt)})
            return {"tool_calls": [{"id": "1", "function": {"name": "go", "arguments": arguments}}]}

        tools = [{"type": "function", "function": {"name": "go", "parameters": {}}}]
        found = arm(lockers(20, [0, 4], tools=tools), "--grader", "tool", model=model)
        assert found["scores"] == {"unchanged": 1, "changed": 0.5}

    def test_json(self, arm):
        schema = {"type": "object", "required": ["code"]}
        wanted = {"type": "json_schema", "json_schema": {"name": "c", "schema": schema}}
        model = lambda prompt: "{}" if reader(prompt) == UNSURE else '{"code": 1}'  # noqa: E731
        found = arm(lockers(20, [0, 4], response_format=wanted), "--grader", "json", model=model)
        assert found["scores"] == {"unchanged": 1, "changed": 0.5}

    def test_a_judge_sees_each_pair_blind_and_in_both_orders(self, arm, provider):
        def model(prompt):
            if "<reply_a>" not in prompt:
                return reader(prompt)
            first = prompt.partition("<reply_a>")[2].partition("</reply_a>")[0]
            return f"Verdict: {'A' if code(asked(prompt)) in first else 'B'}"

        records = lockers(20, [0, 4], graded=False)
        found = arm(records, "--grader", "judge", "--judge-model", "gpt-4.1", model=model)
        assert (found["verdict"], found["difference"]["mean"]) == ("harmful", -0.5)
        judged = [each.body.decode() for each in provider.seen if each.json["model"] == "gpt-4.1"]
        places = [re.findall(rf"<reply_(.)>\\n{UNSURE}", text) for text in judged]
        assert (places.count(["a"]), places.count(["b"])) == (10, 10)
        assert not any("changed" in text for text in judged)

    @pytest.mark.parametrize("ruling", ["Verdict: A", "Verdict: tie", "Hard to say."])
    def test_a_judge_that_cannot_tell_gives_no_verdict(self, arm, ruling):
        model = lambda prompt: ruling if "<reply_a>" in prompt else reader(prompt)  # noqa: E731
        found = arm(lockers(60, [0, 4]), "--grader", "judge", model=model)
        assert found["verdict"] == "inconclusive"
        assert found["doubts"]

    @pytest.mark.parametrize(
        ("body", "verdict"),
        [("record['expected'][0] in reply", "harmful"), ("True", "inconclusive")],
    )
    def test_a_function(self, arm, body, verdict):
        Path("mine.py").write_text(f"def grade(reply, record):\n    return {body}\n")
        assert arm(lockers(30, [0, 4]), "--grader", "mine.py:grade")["verdict"] == verdict

    @pytest.mark.parametrize(("body", "said"), [("1 / 0", "ZeroDivision"), ("7", "returned 7")])
    def test_a_broken_function_is_named(self, send, body, said):
        Path("mine.py").write_text(f"def grade(reply, record):\n    return {body}\n")
        done = send("verify", lockers(2), *TOP, "--grader", "mine.py:grade")
        assert done.status == 2
        assert said in done.err


class TestBest:
    def test_it_finds_the_cheapest_safe_plan_and_confirms_it_on_other_calls(self, send, provider):
        flags = "--best", "--margin", "15", "--chunks", "top:1", *TOP, "--chunks", "top:4"
        report = send("verify", lockers(45, [0, 1, 2]), *flags).json
        assert report["best"] == "--chunks top:3"
        assert [(each["calls"], each["kept"]) for each in report["search"]] == [
            (15, False),
            (15, True),
        ]
        assert report["arms"][0]["calls"] == 30
        assert len({asked(each.body.decode()) for each in provider.seen}) == 45

    def test_a_step_that_fails_on_the_other_calls_leaves_the_plan_before_it(self, send):
        seen = set()

        def model(prompt):
            """Needs whole chunks, except on the calls that it sees first: those of the search."""
            seen.update([asked(prompt)] if len(seen) < 15 else [])
            is_whole = re.search(rf"\. Locker {asked(prompt)} opens", prompt)
            return reader(prompt) if is_whole or asked(prompt) in seen else UNSURE

        flags = "--best", "--margin", "15", "--chunks", "top:1", "--change", "extract-sentences"
        report = send("verify", lockers(45), *flags, model=model).json
        assert [each["kept"] for each in report["search"]] == [True, True]
        assert report["best"] == "--chunks top:1"
        assert [each["verdict"] for each in report["arms"]] == ["safe", "harmful"]

    def test_a_plan_that_is_not_confirmed_is_not_the_best(self, send):
        report = send("verify", lockers(12), "--best").json
        assert any(each["kept"] for each in report["search"])
        assert (report["best"], report["arms"][0]["verdict"]) == (None, "inconclusive")


def chats(count, turns):
    """The code is told in the first turn, and asked for in the last."""
    for n in range(count):
        messages = [
            message("system", "Help."),
            message("user", f"Locker {n} opens with {code(n)}."),
        ]
        for turn in range(turns[n % len(turns)] - 1):
            messages += [message("assistant", f"Noted, {n}."), message("user", f"And step {turn}?")]
        messages[-1] = message("user", f"What is the code of locker {n}?")
        yield openai(20 * n, messages=messages) | {"expected": code(n)}


def summarizer(prompt):
    if "<text>" not in prompt:
        return reader(prompt)
    return 'Said "so": ' + " ".join(re.findall(r"Locker \d+ opens with \d+\.", prompt))


class TestWrittenByTheEndpoint:
    def test_a_summary_keeps_what_a_window_forgets_in_long_conversations(self, send):
        flags = "--history", "window:4", "--history", "summary:2"
        window, summary = send("verify", chats(20, [7, 12]), *flags, model=summarizer).json["arms"]
        assert (window["scores"]["changed"], summary["scores"]["changed"]) == (0, 1)
        assert [part["length"] for part in window["by_length"]] == [
            "6 to 10 turns",
            "11 to 20 turns",
        ]

    def test_a_running_summary_is_written_from_the_one_before(self, send, provider):
        records = [next(chats(1, [turns])) | {"session_id": "s"} for turns in range(2, 9)]
        for n, record in enumerate(records):
            record["timestamp"] = openai(n)["timestamp"]
        report = send("verify", records, "--history", "summary:1", model=summarizer).json
        assert report["arms"][0]["scores"]["changed"] == 1
        tasks = [text for each in provider.seen if "<text>" in (text := each.body.decode())]
        assert sum("Said" in task for task in tasks) == len(tasks) - 1 > 2

    @pytest.mark.parametrize("method", ["extractive", "abstractive", "map-reduce"])
    def test_compaction_is_written_for_the_sampled_calls_alone(self, send, provider, method):
        flags = "--compact", method, "--sample", "2"
        report = send("verify", lockers(10, [4]), *flags, model=summarizer).json
        assert report["arms"][0]["scores"]["changed"] == 1
        assert len(provider.seen) == 2 * (2 + 5 + (method == "map-reduce"))
        assert not any(b"<<written" in each.body for each in provider.seen)


def test_the_report_draws_cost_against_quality_and_keeps_replies_inert(send):
    model = lambda prompt: reader(prompt).replace("sources", "<script>\x1b[2J")  # noqa: E731
    flags = *TOP, "--chunks", "top:1", "--format", "text", "-o", "report.html"
    text = send("verify", lockers(30, [0, 2]), *flags, model=model).out
    page = Path("report.html").read_text()
    assert "harmful  --chunks top:1" in text
    assert all("Cost against quality" in each and "\x1b" not in each for each in (text, page))
    assert "<svg" in page and "&lt;script&gt;" in page and "<script" not in page


def test_no_excerpts_leaves_all_text_out(send):
    for form in "json", "text", "html":
        done = send("verify", lockers(4, [4]), *TOP, "--no-excerpts", "--format", form)
        assert done.status == 0
        assert "locker" not in done.out and UNSURE not in done.out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ((), "name a change"),
        (("--chunks", "top:9"), "leave every request"),
        ((*TOP, "--margin", "0.05"), "give points"),
        ((*TOP, "--grader", "jugde"), "Did you mean 'judge'"),
        ((*TOP, "--grader", "tool"), "they have no tools"),
        ((*TOP, "--summary-model", "gpt-4o"), "--summary-model needs"),
        ((*TOP, "--replies", "calls.jsonl"), "not a replies file"),
        ((*TOP, "--save", "calls.jsonl"), "not a file of results"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(send, provider, flags, said):
    done = send("verify", lockers(3), *flags)
    assert (done.status, provider.seen) == (2, [])
    assert said in done.err
