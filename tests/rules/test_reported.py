"""Faults from public bug reports are named, and their mended twins are quiet."""

from itertools import cycle

import pytest

from tests import reported
from tests.dialects import DIALECTS, in_dialect
from tests.incidents import run, step
from tests.traffic import Writer, chat, message, openai

# By its address on https://github.com: the log, the rule, and words that name the cause.
REPORTS = {
    "tya5/reyn/issues/3633": (reported.remark_stored_twice, "garbled-history", "twice in a row"),
    "sepivip/SeekerClaw/pull/446": (
        reported.task_trimmed_away,
        "garbled-history",
        "dropped the user's request",
    ),
    "langflow-ai/langflow/issues/7607": (reported.newest_first, "garbled-history", "backwards"),
    "open-webui/open-webui/issues/5034": (reported.empty_context, "empty-context", "holds nothing"),
    "open-webui/open-webui/issues/24076": (
        reported.context_filled_in_twice,
        "duplicate-chunks",
        "placeholder twice",
    ),
    "deepset-ai/haystack-experimental/issues/124": (
        reported.passages_kept_in_history,
        "retrieval-starved",
        "without its passages",
    ),
    "openai/chatgpt-retrieval-plugin/issues/139": (
        reported.vectors_in_results,
        "metadata-overhead",
        "other fields",
    ),
    "anthropics/claude-code/issues/26139": (
        reported.server_loaded_twice,
        "unconditional-tools",
        "registered twice",
    ),
    "teunlao/swift-ai-sdk/pull/39": (
        reported.results_in_any_key_order,
        "rewritten-history",
        "key order",
    ),
    "covan-ai/covan/pull/112": (
        reported.reasoning_takes_the_limit,
        "truncated-reply",
        "reasoning took every token",
    ),
}
# These two rest on usage, or on a result's exact text, which the other dialects do not carry over.
IN_CHAT_ONLY = reported.reasoning_takes_the_limit, reported.results_in_any_key_order
CASES = [
    pytest.param(*case, dialect, id=f"{case[0].__name__}-{dialect}")
    for case in REPORTS.values()
    for dialect in (["chat"] if case[0] in IN_CHAT_ONLY else DIALECTS)
]


@pytest.fixture
def warnings(cli, log):
    def scan(records, *flags):
        findings = cli("scan", log(records), "--format", "json", *flags).json["findings"]
        return [finding for finding in findings if finding["severity"] != "info"]

    return scan


@pytest.mark.parametrize(("build", "rule", "words", "dialect"), CASES)
def test_the_cause_is_named(warnings, build, rule, words, dialect):
    [finding] = warnings(in_dialect(dialect, build(Writer(3), True)), "--select", rule)
    assert words in f"{finding['message']} {finding['fix']}"


@pytest.mark.parametrize("build", [case[0] for case in REPORTS.values()])
def test_the_mended_twin_is_quiet(warnings, build):
    assert warnings(build(Writer(3), False)) == []


def test_old_passages_can_be_taken_out(cli, log, warnings, tmp_path):
    path, fixed = log(reported.passages_kept_in_history(Writer(3), True)), tmp_path / "fixed.jsonl"
    assert cli("fix", path, "--unsafe", "--select", "retrieval-starved", "-o", fixed).status == 0
    assert {line.count("<context>") for line in fixed.read_text().splitlines()} == {1}


def asking(*templates):
    writer = Writer(1)
    texts = (each.replace("?", writer.sentence()) for each in cycle(templates))
    return [openai(n, messages=[message("user", next(texts))]) for n in range(8)]


@pytest.mark.parametrize(
    ("template", "holds"),
    [
        ("Be brief.\nContext: \nQuestion: ?", "nothing"),
        ("Be brief.\n## Documents:\n[]\n\nQuery: ?", "nothing"),
        ("Context information is below.\n----------\n\n----------\nGiven that, say: ?", "nothing"),
        ("Use <context></context> tags.\n<context>\n</context>\n?", "nothing"),
        ("Be brief.\n<documents>{{ docs }}</documents>\n?", "a placeholder"),
        ("Context:\n[object Object],[object Object]\nQuestion: ?", "an object's name"),
    ],
)
def test_other_empty_contexts(warnings, template, holds):
    [finding] = warnings(asking(template), "--select", "empty-context")
    assert finding["message"].endswith(f"holds {holds}.")


@pytest.mark.parametrize(
    "templates",
    [
        ["Put what you know in <context></context> tags. ?"],
        ["The input looks like this:\nContext:\nQuestion:\n\n?"],
        ["It comes as\n<context>\n</context>\nand here it is: <context>?</context>"],
        ["<memory>\n</memory>\n?"],
        ["Context: \nQuestion: ?", "Context: ?\nQuestion: ?"],
    ],
)
def test_a_context_that_is_not_missing(warnings, templates):
    assert not warnings(asking(*templates), "--select", "empty-context")


def test_a_question_that_is_stored_and_then_appended(warnings):
    records = chat(Writer(1), 5, "Be brief.")
    for sent in (record["request"]["messages"] for record in records):
        sent.append(sent[-1])
    [finding] = warnings(records, "--select", "garbled-history")
    assert "a message of the user" in finding["message"]
    assert not warnings(
        [*chat(Writer(2), 9, "Be brief."), records[0]], "--select", "garbled-history"
    )


def test_a_summary_may_stand_for_the_request(warnings):
    writer = Writer(1)
    records = run(writer, [step(writer, "read", {"n": n}, writer.prose(30)) for n in range(9)])
    for sent in (record["request"]["messages"] for record in records[5:]):
        sent[1:6] = [message("assistant", "So far: the user wants every page read. Two are done.")]
    assert not warnings(records, "--select", "garbled-history")


def test_answers_that_alternate_are_not_reversed(warnings):
    writer, history, records = Writer(1), [], []
    answers = writer.prose(30), writer.prose(30)
    for n in range(10):
        history.append(message("user", writer.prose(20)))
        records.append(openai(20 * n, answers[n % 2], messages=history[-5:]))
        history.append(message("assistant", answers[n % 2]))
    assert not warnings(records, "--select", "garbled-history")
