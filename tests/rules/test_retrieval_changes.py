import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.retrieval.citations import supported_share
from ctxaudit.analysis.retrieval.retrievals import Retrievals
from ctxaudit.analysis.retrieval.shares import metadata_share, retrieved_share, sent_share
from ctxaudit.assembly import load
from ctxaudit.catalog import Catalog
from ctxaudit.changes import CHANGES, Editor
from ctxaudit.config import Settings
from ctxaudit.replay import Replay, dollars, simulated_bill
from tests.rag import (
    BURIED,
    QUESTION,
    STYLES,
    as_json,
    ask,
    conversation,
    logged,
    passages,
    prompt,
    scored,
    searched,
    sources,
)
from tests.traffic import Writer, claude, marked_last, message, text

SETTINGS = Settings(tokenizer="estimate")
CATALOG = Catalog(SETTINGS)
TEXTS = passages(Writer(2), 7)


def calls_of(records):
    return list(load(records, SETTINGS).calls)


def changed(calls, name, **params):
    return CHANGES[name].apply(calls, Editor(CATALOG, "estimate"), **params)


def bodies(call):
    return [body for retrieval in Retrievals([call]).of(call) for body in retrieval.bodies()]


def documents(texts):
    blocks = [
        {"type": "document", "title": f"d{n}", "source": {"type": "text", "data": body}}
        for n, body in enumerate(texts)
    ]
    return claude(0, messages=[message("user", [*blocks, text(QUESTION)])])


def laid_out(style, texts, scores):
    if style == "json":
        return searched(as_json(texts, scores))
    record = documents(texts) if style == "blocks" else ask(prompt(STYLES[style](texts)))
    return record | {"retrieved": logged(texts, scores)}


@pytest.fixture
def fixed(cli, log, tmp_path):
    """The records after `fix`, which must leave the rule nothing to report."""

    def fix(records, rule, *flags):
        path, output = log(records), tmp_path / "fixed.jsonl"
        assert cli("scan", path, "--select", rule, "--format", "json").json["findings"]
        assert cli("fix", path, "--select", rule, "--output", output, *flags).status == 0
        assert not cli("scan", output, "--select", rule, "--format", "json").json["findings"]
        return [json.loads(line) for line in output.read_text().splitlines()]

    return fix


@pytest.mark.parametrize("style", [*STYLES, "json", "blocks"])
def test_reordering_makes_a_sandwich(fixed, style):
    [call] = calls_of(fixed([laid_out(style, TEXTS, BURIED)], "buried-best-chunk"))
    assert bodies(call) == [TEXTS[n] for n in (3, 4, 0, 2, 6, 5, 1)]


def test_chunks_move_under_their_own_labels(fixed):
    [record] = fixed([laid_out("sources", TEXTS, BURIED)], "buried-best-chunk")
    assert record["request"]["messages"][1]["content"].startswith(f"[Source 4]\n{TEXTS[3]}\n\n")
    [record] = fixed([laid_out("blocks", TEXTS, BURIED)], "buried-best-chunk")
    first = record["request"]["messages"][0]["content"][0]
    assert (first["title"], first["source"]["data"]) == ("d3", TEXTS[3])


@pytest.mark.parametrize("style", [*STYLES, "json", "blocks"])
def test_dropping_copies(fixed, style):
    record = laid_out(style, [*TEXTS[:3], TEXTS[0], TEXTS[3], TEXTS[1]], BURIED[:6])
    assert bodies(*calls_of(fixed([record], "duplicate-chunks"))) == TEXTS[:4]


@pytest.mark.parametrize("style", ["sources", "tags", "fields"])
def test_trimming_metadata_keeps_the_passages(fixed, style):
    writer = Writer(1)
    padded = [f"doc_id: {writer.id() * 4}\ncreated_at: 2026-01-05T10:00:00Z\n{t}" for t in TEXTS]
    records = fixed([ask(prompt(STYLES[style](padded)))], "metadata-overhead", "--unsafe")
    assert bodies(*calls_of(records)) == TEXTS


def test_a_floor_for_retrieval_trims_history(fixed):
    records = conversation(Writer(1), [8] * 12)
    last = fixed(records, "retrieval-starved", "--unsafe")[-1]["request"]["messages"]
    assert len(last) < 12
    assert [entry["role"] for entry in last[:2]] == ["system", "user"]
    assert last[-1] == records[-1]["request"]["messages"][-1]


@pytest.mark.parametrize("blocks", [False, True])
def test_later_calls_resend_what_was_rearranged(blocks):
    asked = documents(TEXTS)["request"]["messages"] if blocks else None
    asked = asked or [message("user", prompt(sources(TEXTS)))]
    first = claude(0, messages=marked_last(asked)) | {"retrieved": logged(TEXTS, BURIED)}
    later = [*asked, message("assistant", "Done."), message("user", "And then?")]
    calls = calls_of([first, claude(9, messages=marked_last(later))])
    one, two = changed(calls, "reorder-chunks")
    assert one.messages.digest != calls[0].messages.digest
    assert two.messages.cut(one.messages.depth).digest == one.messages.digest
    assert one.messages.block.marker
    assert [link.depth for link in two.messages.markers()] == [two.messages.depth]


def test_fitting_drops_the_weakest_until_the_reply_has_room():
    record = scored(Writer(1), BURIED, tokens=1200, model="gpt-4", max_completion_tokens=1024)
    [before] = calls_of([record])
    [after] = changed([before], "fit-chunks")
    assert 8192 - 1200 < after.input_tokens + 1024 + 409 <= 8192
    assert bodies(after) == [bodies(before)[n] for n in (0, 1, 3, 4, 5)]


def test_a_floor_is_kept_before_history():
    calls = calls_of(conversation(Writer(1), [6] * 12, tokens=400, model="gpt-4"))
    last = changed(calls, "retrieval-floor", tokens=1500)[-1]
    assert last.zones.retrieved >= 1500
    assert last.input_tokens + 1500 + 409 <= 8192
    assert 1 < last.messages.turns < 12


def test_extracting_sentences():
    answer = "Lanterns are polished in spring."
    record = ask(
        prompt(sources([f"{TEXTS[0]} {answer} {TEXTS[1]}", TEXTS[2]]), "Who has lanterns?")
    )
    assert bodies(*changed(calls_of([record]), "extract-sentences")) == [answer, TEXTS[2]]


@pytest.mark.parametrize(("method", "added"), [("abstractive", 10), ("map-reduce", 11)])
def test_compacting_is_paid_for(method, added):
    [before] = calls_of([scored(Writer(1), [0.5] * 10, tokens=400)])
    *helpers, after = changed([before], "compact-chunks", method=method)
    assert [(call.number, call.model) for call in helpers] == [(-1, "gpt-4o-mini")] * added
    assert before.input_tokens - after.input_tokens == pytest.approx(3000, rel=0.05)
    cost = dollars(simulated_bill(helpers[:10], CATALOG).cost)
    assert cost == pytest.approx((4500 * 0.15 + 1000 * 0.6) / 1e6, rel=0.05)


@given(
    st.sampled_from([*STYLES, "json", "blocks"]),
    st.lists(st.tuples(st.integers(0, 6), st.sampled_from(BURIED)), min_size=3, max_size=8),
    st.sampled_from(
        [
            ("reorder-chunks", {}),
            ("drop-duplicate-chunks", {}),
            ("top-chunks", {"count": 2}),
            ("trim-metadata", {}),
            ("extract-sentences", {}),
        ]
    ),
)
def test_a_change_made_twice_changes_nothing_more(style, chunks, change):
    texts, scores = [TEXTS[n] for n, _ in chunks], [score for _, score in chunks]
    name, params = change
    [once] = changed(calls_of([laid_out(style, texts, scores)]), name, **params)
    assert changed([once], name, **params)[0].messages.digest == once.messages.digest
    assert next(iter(once.messages)).opens


def test_gauges():
    reply = f"{TEXTS[1].split('. ')[0]} [Source 2]. Lanterns shine brightly overnight [Source 1]."
    record = ask(prompt(sources(TEXTS[:3])), reply=reply) | {"retrieved": logged(TEXTS, BURIED)}
    trace = load([record, ask(QUESTION, 9)], SETTINGS)
    log, (call, plain) = Log(Replay(trace, CATALOG)), trace.calls
    gauges = retrieved_share, sent_share, metadata_share, supported_share
    assert [gauge(call, log) for gauge in gauges] == pytest.approx(
        [0.8, 3 / 7, 0.08, 0.5], abs=0.04
    )
    assert [gauge(plain, log) for gauge in gauges] == [None] * 4
