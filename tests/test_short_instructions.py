"""A short instruction is one prompt, whatever material it is sent with."""

import pytest

from tests.traffic import Writer, message, openai

TITLE, SUMMARY = "Give this chat a title:\n{}", "{}\n\nSum up the conversation above."


def transcripts(writer, chats, turns=5):
    for _ in range(chats):
        said = ""
        for turn in range(turns):
            said += f"User: {writer.prose(10)}\nAssistant: {writer.prose(250 if turn else 10)}\n"
            yield said


@pytest.fixture
def sizes(cli, log):
    def scan(texts, system=()):
        sent = ([*system, message("user", text)] for text in texts)
        records = [openai(20 * n, messages=each) for n, each in enumerate(sent)]
        prompts = cli("scan", log(records), "--format", "json").json["prompts"]
        assert "untemplated" not in [prompt["id"] for prompt in prompts]
        return sorted(prompt["totals"]["calls"] for prompt in prompts)

    return scan


@pytest.mark.parametrize("system", [[], [message("system", "Be brief.")]])
@pytest.mark.parametrize("template", [TITLE, SUMMARY])
@pytest.mark.parametrize("chats", [3, 20])
def test_transcripts_do_not_split_it(sizes, chats, template, system):
    assert sizes(map(template.format, transcripts(Writer(1), chats)), system) == [5 * chats]


def test_popular_passages_do_not_split_it(sizes):
    writer = Writer(1)
    passages = [writer.prose(250) for _ in range(30)]
    found = (" ".join(writer.sample(passages, 2)) for _ in range(90))
    assert sizes(f"Answer from this text. {each} {writer.sentence()}" for each in found) == [90]


def test_two_instructions_stay_apart(sizes):
    writer = Writer(1)
    texts = [t.format(said) for t in (TITLE, SUMMARY) for said in transcripts(writer, 8)]
    assert sizes(texts) == [40, 40]


def test_long_templates_that_open_alike_stay_apart(sizes):
    writer = Writer(1)
    templates = [f"You are a helpful assistant.\n{writer.prose(300)}\n" for _ in range(7)]
    assert sizes(each + writer.prose(30) for each in templates * 10) == [10] * 7


def test_two_system_prompts_stay_apart(cli, log):
    writer = Writer(1)
    records = [
        openai(n, messages=[message("system", role), message("user", TITLE.format(said))])
        for role in ("You are a poet.", "Reply as a lawyer would.")
        for n, said in enumerate(transcripts(writer, 4))
    ]
    assert len(cli("scan", log(records), "--format", "json").json["prompts"]) == 2
