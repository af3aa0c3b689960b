import json
import re
from pathlib import Path

import pytest

from tests import rag
from tests.lockers import UNSURE, asked, lockers, reader
from tests.traffic import Writer


def place(prompt):
    return re.findall(r"Locker (\d+) opens", prompt).index(str(asked(prompt))) + 1


def forgets_the_middle(prompt):
    return UNSURE if 2 < place(prompt) < 9 else reader(prompt)


class TestPosition:
    @pytest.mark.parametrize("graded", [True, False])
    def test_it_finds_a_dip(self, send, graded):
        records = lockers(8, [0, 1], chunks=10, graded=graded)
        report = send("probe position", records, model=forgets_the_middle).json
        curve = {point["position"]: point["score"] for point in report["positions"]}
        assert curve == {1: 1, 3: 0, 5: 0, 7: 0, 10: 1}
        assert (report["gap"], report["order_matters"], report["settled"]) == (1, True, True)

    def test_ten_chunks_are_sent_and_numbered_in_order(self, send, provider):
        report = send("probe position", lockers(2, [13], chunks=14)).json
        assert (report["order_matters"], report["settled"]) == (False, False)
        for prompt in (each.body.decode() for each in provider.seen):
            assert re.findall(r"\[Source (\d+)\]", prompt) == [str(n) for n in range(1, 11)]

    def test_a_model_that_is_always_wrong_shows_nothing(self, send):
        report = send("probe position", lockers(4), model=lambda _: UNSURE).json
        assert (report["gap"], report["order_matters"]) == (0, None)

    def test_an_answer_that_no_chunk_holds_is_named(self, send):
        done = send("probe position", [each | {"expected": "zebra"} for each in lockers(2)])
        assert done.status == 2
        assert "2 left out: none of their chunks holds" in done.err


def test_order_is_scored_overall_and_by_kind_of_question(send):
    def question(n, words):
        texts = [f"Note of 202{5 - k}-01-0{n + 1}: event {k} took place." for k in range(5)]
        record = rag.ask(rag.prompt(rag.sources(texts), words), n)
        return record | {"retrieved": rag.logged(texts, [5, 4, 3, 2, 1]), "expected": "right"}

    def model(prompt):
        years = re.findall(r"Note of (\d+)", prompt)
        return "right" if "What happened" not in prompt or years == sorted(years) else "wrong"

    asks = "Who came?", "How does it differ from the rest?", "What happened over time?"
    report = send("probe order", [question(*each) for each in enumerate(asks)], model=model).json
    scores = {
        (kind["kind"], each["order"]): each["score"]
        for kind in report["kinds"]
        for each in kind["orders"]
    }
    assert len(scores) == 12
    assert scores["one fact", "random"] == scores["comparison", "best first"] == 1
    assert scores["sequence of events", "chronological"] == 1
    assert scores["sequence of events", "best first"] == 0


def finds_needles_up_to(characters):
    def model(prompt):
        if len(prompt) > characters:
            return UNSURE
        if store := re.search(r"code of the (\w+ vault)\?", prompt):
            return re.search(rf"{store[1]} is (\d+)", prompt)[1]
        return " ".join(
            re.findall(r"[A-Z]\w+(?= (?:spent|prac|never|walks|once|fills|fl|grew))", prompt)
        )

    return model


class TestNeedle:
    FLAGS = "--lengths", "200,400,1600", "--depths", "0,100"

    def test_it_gives_the_effective_length_and_the_cost_of_a_right_answer(self, send):
        report = send("probe needle", lockers(9), *self.FLAGS, model=finds_needles_up_to(4000)).json
        assert (report["effective_length"], report["falls_off"]) == (400, True)
        short, longer, longest = report["lengths"]
        assert short["cost_per_right_answer_usd"] < longer["cost_per_right_answer_usd"]
        assert (longest["score"], longest["cost_per_right_answer_usd"]) == (0, None)
        assert longest["input_tokens"] == pytest.approx(1600, rel=0.3)
        assert len(report["cells"]) == 18

    def test_naming_every_code_is_no_right_answer(self, send):
        model = lambda prompt: " ".join(re.findall(r"is (\d+)", prompt))  # noqa: E731
        cells = send("probe needle", lockers(9), "--lengths", "200", model=model).json["cells"]
        scores = {(cell["kind"], cell["score"]) for cell in cells}
        assert scores == {("literal", 1), ("no shared words", 0), ("near misses", 0)}

    def test_indirect_needles_share_no_words_with_their_questions(self):
        from ctxaudit.experiments.probes.needles import _INFERENCES

        for pair in _INFERENCES:
            fact, question = (set(re.findall(r"\w+", text.lower())) for text in pair)
            assert not fact & question


class TestCitations:
    REPLY = (
        "Here you go. Parcels ship daily [Source 1]. Refunds take a week. [Source 1] "
        "Labels are free [Source 9]. Couriers sign. Drivers fly [Source 2]."
    )

    def records(self):
        texts = [
            "Parcels ship daily.",
            "Refunds take a week.",
            "Couriers sign. Parcels never ship.",
        ]
        texts = [f"{text} {Writer(n).prose(30)}" for n, text in enumerate(texts)]
        return [rag.ask(rag.prompt(rag.sources(texts)), reply=self.REPLY)]

    def test_each_failure_is_named(self, send, provider):
        support = [[], [1], [2], [], [3], []]
        rulings = [
            {"number": n, "is_claim": n > 1, "supported_by": by} for n, by in enumerate(support, 1)
        ]
        ruling = json.dumps({"statements": rulings, "contradictions": [[3, 1]]})
        report = send("probe citations", self.records(), model=lambda _: f"```\n{ruling}\n```").json
        assert {each["statement"]: each["failure"] for each in report["failures"]} == {
            "Refunds take a week.": "wrong source",
            "Labels are free.": "fabricated",
            "Couriers sign.": "missing",
            "Drivers fly.": "supported by no source",
        }
        assert (report["fidelity"]["mean"], report["coverage"]["mean"]) == (0.25, 0.8)
        assert [each["sources"] for each in report["contradictions"]] == [["1", "3"]]
        assert b"[Source" not in provider.seen[0].body

    def test_a_judge_that_skips_statements_gives_no_score(self, send):
        ruling = '{"statements": [{"number": 2, "supported_by": [1]}]}'
        report = send("probe citations", self.records(), model=lambda _: ruling).json
        assert (report["calls"], report["fidelity"]) == (0, None)
        assert "not the JSON" in report["left_out"][0]["reason"]


@pytest.mark.parametrize("probe", ["position", "order", "needle --lengths 200", "citations"])
def test_each_probe_has_a_dry_run_a_text_and_a_page(send, provider, probe):
    command, records, model = f"probe {probe}", lockers(3), lambda _: "Hm."
    planned = send(command, records, "--dry-run").json["requests"]
    assert provider.seen == []
    done = send(command, records, "--format", "text", "-o", "page.html", model=model)
    assert f"{planned} requests sent" in " ".join(done.out.split())
    assert ("<svg" in Path("page.html").read_text()) is (probe != "citations")
