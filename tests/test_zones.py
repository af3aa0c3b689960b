"""Zones that are learned from a log's calls, or declared in the configuration."""

import ast
import csv
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.analysis.retrieval.retrievals import Retrievals
from ctxaudit.assembly import load
from ctxaudit.catalog import Catalog
from ctxaudit.changes.cache.hoist import hoist_fixed_text
from ctxaudit.changes.editor import Editor
from ctxaudit.config import Settings
from ctxaudit.layout.learning.scheme import learn
from tests.layouts import LAYOUTS, LOOKALIKES, each, log_of, searches, system, user
from tests.served import SHAPES, served
from tests.traffic import Writer, message, openai

# Nothing but recurrence tells these from the paragraphs or the sections of one document.
UNMARKED = {"langchain stuffing", "haystack loop", "dify", "spring ai", "markdown headings"}
UNMARKED |= {"titles", "triple quotes"}


def calls_of(records):
    return load(records, Settings(tokenizer="estimate")).calls


def chunks_of(records):
    """For each call, its passages without white space, and their scores."""
    calls = calls_of(records)
    found = list(map(Retrievals(calls).of, calls))
    bodies = [["".join(b.split()) for r in each for b in r.bodies()] for each in found]
    return bodies, [[sent.chunk.score for r in each for sent in r.chunks] for each in found]


def passages(searched):
    return [["".join(one.text.split()) for one in found] for found, _ in searched]


def rules_of(cli, path):
    findings = cli("scan", path, "--format", "json").json["findings"]
    return {finding["rule"] for finding in findings if finding["severity"] != "info"}


@pytest.mark.parametrize("script", ["latin", "han"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_passages_that_recur_are_found_in_any_layout(name, script):
    searched = list(searches(Writer(1), script=script, calls=16))
    assert chunks_of(log_of(LAYOUTS[name], searched))[0] == passages(searched)


@pytest.mark.parametrize("name", sorted(LAYOUTS.keys() - UNMARKED))
def test_passages_that_never_recur_are_found_by_their_headers(name):
    searched = list(searches(Writer(1), corpus=10**7, calls=6))
    assert chunks_of(log_of(LAYOUTS[name], searched))[0] == passages(searched)


@pytest.mark.parametrize(
    ("template", "sign"),
    [
        ("[Fonte {n}] (score: {score})\n{text}", 1),
        ("[資料{n}, 類似度={score}]\n{text}", 1),
        ("## {file} (Wert {score})\n{text}", 1),
        ("Stück {n}\nAbstand: {score}\n{text}", -1),
        ("ID: {n}\n├─ Title: {title}\n├─ Fit: {score}\n└─ Content:\n{text}", 1),
    ],
)
def test_scores_are_found_whatever_they_are_called(template, sign):
    writer = Writer(1)
    searched = [(writer.sample(found, 6), asked) for found, asked in searches(writer, calls=8)]
    bodies, scores = chunks_of(log_of(lambda f, q: user(f"{each(template, f)}\n\n{q}"), searched))
    assert bodies == passages(searched)
    assert scores == [[sign * one.score for one in found] for found, _ in searched]


@pytest.mark.parametrize("place", [lambda text, asked: user(f"{text}\n\n{asked}"), system])
@pytest.mark.parametrize("name", LOOKALIKES)
def test_what_only_looks_like_chunks(name, place):
    writer = Writer(1)
    pool = [writer.prose(70) for _ in range(20)]
    texts = (f"Read this.\n\n{LOOKALIKES[name](writer, pool)}" for _ in range(30))
    asked = (place(text, writer.sentence()[:-1] + "?") for text in texts)
    calls = calls_of([openai(n, messages=messages) for n, messages in enumerate(asked)])
    assert not any(call.zones.retrieved for call in calls)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_chat_in_every_api(shape):
    """Earlier turns keep their chunks, which are history by then."""
    writer, records = Writer(1), []
    searched = list(searches(writer, calls=12))
    for n, (found, asked) in enumerate(searched):
        if n % 3 == 0:
            said = []
        said += [f"{each('{text}', found)}\n\n{asked}", writer.prose(30)]
        records.append(served(shape, 20 * n, "Be brief.", said))
    assert chunks_of(records)[0] == passages(searched)


def test_a_result_that_is_wrapped_in_an_object():
    def wrapping(found, asked):
        messages = LAYOUTS["text result"](found, asked)
        messages[-1]["content"] = json.dumps({"out": messages[-1]["content"]}, ensure_ascii=False)
        return messages

    searched = list(searches(Writer(1), calls=8))
    assert chunks_of(log_of(wrapping, searched))[0] == passages(searched)


def test_an_essay_beside_a_search_is_left_alone():
    writer = Writer(1)
    essays = [user(f"Tighten this.\n\n{LOOKALIKES['essay'](writer, [])}") for _ in range(8)]
    records = log_of(LAYOUTS["langchain stuffing"], searches(writer))
    calls = calls_of(records + [openai(9000, messages=essay) for essay in essays])
    assert [bool(call.zones.retrieved) for call in calls] == [True] * 24 + [False] * 8


def test_another_applications_instructions_are_left_alone():
    writer = Writer(1)
    rules = LOOKALIKES["essay"](writer, [])
    others = [openai(9000 + n, messages=system(rules, writer.sentence())) for n in range(5)]
    calls = calls_of(log_of(lambda f, q: system(each("{text}", f), q), searches(writer)) + others)
    assert [bool(call.zones.retrieved) for call in calls] == [True] * 24 + [False] * 5


@pytest.mark.parametrize(
    "write",
    [
        lambda f, q: f"Antworte. Kontext: {each('{text}', f)} Frage: {q}",
        lambda f, q: f"{each('{text}', f, ' ||| ')}\n{q}",
        lambda f, q: "".join(f"({chr(96 + one.n)}) {one.text}\n" for one in f) + q,
        lambda f, q: f"{json.dumps({one.file: one.text for one in f}, indent=1)}\n{q}",
        lambda f, q: json.dumps({"kontext": each("{text}", f), "frage": q}),
        lambda f, q: each("<item>\n <t>{title}</t>\n <c>{text}</c>\n</item>", f) + f"\n{q}",
        lambda f, q: f"Notes:\n{each('{text}', f)}\n\n{q[:-1]}".replace("\n", "\r\n") + "?",
    ],
)
def test_layouts_of_ones_own(write):
    searched = list(searches(Writer(1), script="han", calls=16))
    assert chunks_of(log_of(lambda f, q: user(write(f, q)), searched))[0] == passages(searched)


ROWS = {
    "yaml": lambda text: yaml.safe_load(text.rpartition("\n")[0])["treffer"],
    "csv": lambda text: list(csv.DictReader(text.split("```")[1].splitlines()[1:])),
    "json result": lambda text: json.loads(text)["treffer"],
    "json lines": lambda text: list(map(json.loads, text.splitlines())),
    "python pairs": lambda text: [
        {"inhalt": body, "wert": score} for body, score in ast.literal_eval(text.split("\n")[0])
    ],
}


@pytest.mark.parametrize("name", ROWS)
def test_fixes_keep_the_text_well_formed(cli, log, tmp_path, name):
    searched = list(searches(Writer(1), calls=8))
    faulty = [([*f[4:], f[3], f[0], f[1], f[1], f[2]], asked) for f, asked in searched]
    path = log(log_of(LAYOUTS[name], faulty))
    assert {"duplicate-chunks", "buried-best-chunk"} <= rules_of(cli, path)
    cli("fix", path, "-o", "fixed.jsonl")
    lines = (tmp_path / "fixed.jsonl").read_text().splitlines()
    for line, (found, _) in zip(lines, searched, strict=True):
        rows = ROWS[name](json.loads(line)["request"]["messages"][-1]["content"])
        pairs = [(row["inhalt"], float(row["wert"])) for row in rows]
        assert sorted(pairs) == sorted((one.text, one.score) for one in found)
        assert pairs[0][1] == found[0].score
    assert not {"duplicate-chunks", "buried-best-chunk"} & rules_of(cli, tmp_path / "fixed.jsonl")


@pytest.mark.parametrize("name", ["haystack loop", "triple quotes", "a part each", "open webui"])
def test_dropping_a_copy_gives_what_the_application_would_have_sent(cli, log, tmp_path, name):
    searched = list(searches(Writer(1), calls=16))
    faulty = [([*found, found[2]], asked) for found, asked in searched]
    path = log(log_of(LAYOUTS[name], faulty))
    cli("whatif", path, "--change", "drop-duplicate-chunks", "--requests", "out.jsonl")
    written = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    expected = [LAYOUTS[name](*search) for search in searched]
    assert [record["request"]["messages"] for record in written] == expected


def test_near_copies_in_a_script_without_spaces(cli, log):
    searched = searches(Writer(1), script="han", calls=8)
    faulty = [([*f, f[0]._replace(n=7, text=f"又{f[0].text}")], asked) for f, asked in searched]
    report = cli("scan", log(log_of(LAYOUTS["chinese headers"], faulty)), "--format", "json")
    assert "duplicate-chunks" in {finding["rule"] for finding in report.json["findings"]}


def test_inspect_says_why(cli, log):
    path = log(log_of(LAYOUTS["langchain stuffing"], searches(Writer(1))))
    assert "because its passages recur" in cli("inspect", f"{path}:3").out


@pytest.mark.parametrize(
    ("zone", "context"),
    [
        ({"start": "<<", "end": ">>"}, "<<{0}>> <<{1}>> <<{0}>>"),
        ({"start": "KNOWN", "end": "ASKED", "separator": "~"}, "KNOWN {0} ~ {1} ~ {0} ASKED"),
    ],
)
def test_declared_delimiters_hold_for_a_lone_payload(cli, log, tmp_path, zone, context):
    first, second, notes = map(Writer(1).prose, (200, 200, 100))
    text = f"@me {notes} me@ {context.format(first, second)} Why?"
    path = log([openai(0, messages=[message("user", text)])])
    assert not rules_of(cli, path)
    zones = [{"zone": "retrieved"} | zone, {"zone": "memory", "start": "@me", "end": "me@"}]
    (tmp_path / "ctxaudit.yaml").write_text(yaml.safe_dump({"zones": zones}))
    assert "duplicate-chunks" in rules_of(cli, path)
    block = cli("inspect", path, "--format", "json").json["blocks"][0]
    assert (len(block["chunks"]), block["zones"]["memory"]) == (3, pytest.approx(100, rel=0.2))
    assert "configuration" in block["zone_evidence"]


def test_chunks_stay_retrieved_text_when_a_fix_moves_them():
    writer = Writer(1)
    rules = writer.prose(1500)
    records = log_of(lambda f, q: system(f"{each('{text}', f)}\n\n{rules}", q), searches(writer))
    calls = calls_of(records)
    moved = hoist_fixed_text(calls, Editor(Catalog(Settings()), "estimate"))
    for old, new in zip(calls, moved, strict=True):
        assert next(iter(new.system)).text.startswith(rules)
        assert new.zones.retrieved == pytest.approx(old.zones.retrieved, rel=0.05) != 0


_SIGNS = ["\n", "\n\n", "\n---\n", " ", '"', "'", "[", "]", "{", "}", "(", ")", ", ", "|", "<a>"]
_SIGNS += ["</a>", "- ", "1. ", "a.md", "0.5", "Name: ", "?", "\\", "\ud800"]
_AROUND = st.lists(st.sampled_from(_SIGNS), max_size=5).map("".join)


@given(st.tuples(_AROUND, _AROUND, _AROUND, _AROUND), st.sampled_from(["user", "tool"]))
def test_learned_spans_are_ordered_and_nested(signs, role):
    opening, header, footer, closing = signs
    texts = [
        opening + "\n".join(header + one.text + footer for one in found) + closing
        for found, _ in searches(Writer(1), corpus=12, calls=6)
    ]
    scheme = learn(texts, [""] * len(texts), role)
    for text in (*texts, texts[0][:300], "".join(signs)) if scheme else ():
        edges = [e for c in scheme.chunks(text) for e in (c.whole.start, *c.body, c.whole.end)]
        assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
