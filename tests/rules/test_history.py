import base64
import json

import pytest

from tests import conversations as made
from tests.traffic import Writer, agent, chat, message, openai, text


@pytest.fixture
def writer():
    return Writer(11)


@pytest.fixture
def found(cli, log):
    """The findings of some rules."""

    def scan(records, *rules):
        run = cli("scan", log(records), "--format", "json", "--select", ",".join(rules))
        return run.json["findings"]

    return scan


def test_a_thread_that_never_resets_shows_its_growth_and_its_end(found, writer):
    records = chat(writer, 30, writer.prose(300), question=100, answer=300)
    [finding] = found(records, "unbounded-history")
    assert (finding["severity"], finding["calls"]) == ("warning", 30)
    assert "By turn 30" in finding["message"]
    assert finding["details"][0].startswith("turn 1:")
    assert 290 < int(finding["message"].split()[-1][:-1]) < 330  # 126,500 tokens at 400 a turn
    assert finding["saving_usd"] > 0


def test_a_short_conversation_or_one_trimmed_in_batches_is_bounded(found, writer):
    assert not found(chat(writer, 10, "Help.", answer=600), "unbounded-history")
    assert not found(chat(writer, 14, writer.prose(6000)), "unbounded-history")
    assert not found(made.trimmed_chat(writer, 40, 12), "unbounded-history")


def test_a_session_that_ends_before_the_usual_cut_is_bounded_too(found, writer):
    cut = made.trimmed_chat(Writer(1), 30, 14)
    short = chat(writer, 13, cut[0]["request"]["messages"][0]["content"], start=5000)
    assert found(short, "unbounded-history")
    assert not found(cut + short, "unbounded-history")


def test_going_back_to_an_earlier_message_is_not_trimming(found, writer):
    records = chat(writer, 20, "Help.")
    messages = [*records[12]["request"]["messages"][:-1], message("user", writer.prose(30))]
    records = [r | {"session_id": "a"} for r in [*records, openai(900, messages=messages)]]
    assert found(records, "unbounded-history")


def test_steady_growth_is_about_to_fill_a_small_window(found, writer):
    records = chat(writer, 7, "Help.", answer=750, model="gpt-4")
    [finding] = found(records, "unbounded-history")
    assert finding["message"].endswith("the window is full at about turn 10.")


def test_one_huge_message_is_not_growth(found, writer):
    records = chat(writer, 6, "Help.", answer=30, model="gpt-4")
    records[-1]["request"]["messages"][-1]["content"] = writer.prose(6000)
    assert not found(records, "unbounded-history")


def test_an_agent_that_compacts_itself_is_not_told_to_trim(found, writer):
    records = made.transcript([writer.prose(2500) for _ in range(70)])
    assert not found(records, "unbounded-history", "stale-tool-results")


def mcp_tools(writer):
    tools = writer.tools(30)
    for number, tool in enumerate(tools[2:]):
        tool["name"] = f"mcp__{'github' if number % 4 else 'slack'}__{tool['name']}"
    return tools


def test_unused_tools_are_ranked_by_server(found, writer):
    [finding] = found(agent(writer, 12, "Help.", mcp_tools(writer), used=2), "unconditional-tools")
    assert finding["message"].startswith("28 of 30 tools")
    assert [line.split(":")[0] for line in finding["details"][:2]] == [
        "server github",
        "server slack",
    ]
    assert finding["confidence"] == "medium"
    assert "defer_loading" in finding["fix"]


def test_deferred_tools_and_tools_that_a_log_hides_are_not_blamed(found, writer):
    tools = mcp_tools(writer)
    deferred = tools[:9] + [tool | {"defer_loading": True} for tool in tools[9:]]
    assert not found(agent(writer, 12, "Help.", deferred, used=2), "unconditional-tools")
    assert not found(made.transcript(["Done."] * 5), "unconditional-tools")


@pytest.mark.parametrize(("count", "findings"), [(20, 0), (70, 1)])
def test_with_no_replies_only_a_very_large_tool_list_is_blamed(found, writer, count, findings):
    [record] = agent(writer, 1, "Help.", writer.tools(count))
    assert len(found([record["request"]], "unconditional-tools")) == findings


def test_uncapped_output_is_reported_by_tool_with_its_resends(found, writer):
    tools = [writer.tools(1)[0] | {"name": "shell"}]
    records = made.loop(writer, ["Done.", writer.prose(14_000), "Done.", "Done."], tools)
    [finding] = found(records, "oversized-tool-result")
    assert finding["message"].startswith("shell returned about 1")
    assert "went with 3 calls" in finding["message"]
    assert finding["locations"][0]["line"] == 3
    assert finding["saving_usd"] > 0


def test_a_large_read_names_the_agents_own_setting(found, writer):
    [finding] = found(made.transcript([writer.prose(14_000), "Done."]), "oversized-tool-result")
    assert "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS=5000" in finding["fix"]


def test_a_screenshot_in_a_text_result_is_binary_rather_than_oversized(found, writer):
    records = made.loop(writer, [made.screenshot(writer, 30_000), "Done."])
    [finding] = found(records, "binary-as-text", "oversized-tool-result")
    assert finding["rule"] == "binary-as-text"
    assert "40,022 characters" in finding["message"]


def test_wrapped_base64_is_binary_and_other_long_runs_are_not(found, writer):
    data = made.screenshot(writer, 6000).partition(",")[2]
    wrapped = "\n".join(data[start : start + 76] for start in range(0, len(data), 76))
    assert found(made.loop(writer, [wrapped]), "binary-as-text")
    paths = "\n".join(f"src/{'Main/java/components/' * 3}{writer.id()}" for _ in range(200))
    others = [writer.randbytes(4000).hex(), "".join(writer.choices("ACGT", k=9000)), paths]
    assert not found(made.loop(writer, others), "binary-as-text")


def test_old_results_are_stale_unless_the_server_clears_them(found, writer):
    results = [writer.prose(600) for _ in range(70)]
    [finding] = found(made.loop(writer, results), "stale-tool-results")
    assert "clear_tool_uses" in finding["fix"]
    edits = {"edits": [{"type": "clear_tool_uses_20250919"}]}
    assert not found(made.loop(writer, results, context_management=edits), "stale-tool-results")


def test_instructions_sent_twice_are_repeated_content(found, writer):
    rules, question = writer.prose(600), message("user", "Where is my parcel?")
    for messages in (
        [message("system", rules), message("user", [text(rules), text("Where is my parcel?")])],
        [message("system", f"Be brief.\n\n{rules}\n\nBe kind.\n\n{rules}"), question],
    ):
        [finding] = found([openai(0, messages=messages)], "repeated-content")
        assert finding["saving_usd"] > 0


def test_one_file_read_in_two_sessions_is_not_repeated(found, writer):
    first, second = made.listing(writer, 60), made.listing(writer, 60)
    records = made.loop(Writer(1), [first, second]) + made.loop(Writer(1), [second], start=100)
    assert not found(records, "repeated-content")


def test_summaries_by_the_main_model_could_go_to_its_small_one(found, writer):
    records = made.summarized_chat(writer, 12, 6, "gpt-4o", answer=900)
    [finding] = found(records, "frontier-model-summaries")
    assert finding["fix"] == "Send these calls to gpt-4o-mini."
    only_summaries = [r for r in records if len(r["request"]["messages"]) == 1]
    assert not found(only_summaries, "frontier-model-summaries")


def test_summarizing_a_short_history_often_costs_more_than_it_saves(found, writer):
    records = made.summarized_chat(writer, 13, 3, "gpt-4o", summary=250, answer=150)
    messages = [finding["message"] for finding in found(records, "frontier-model-summaries")]
    assert any("summaries of history cost" in words for words in messages)


def test_fetching_again_is_lossy_only_after_a_cut(found, writer):
    first, second = made.listing(writer, 60), made.listing(writer, 60)
    records = made.loop(writer, [first, second, "Done.", first, second])
    assert not found(records, "lossy-compaction")
    [finding] = found(made.cut(records, 3, 1), "lossy-compaction")
    assert "2 results" in finding["message"]


def test_memory_that_only_grows_is_reported_while_it_is_a_small_share(found, writer):
    growing = made.remembering(writer, range(30, 131, 20), instructions=8000)
    [finding] = found(growing, "oversized-memory")
    assert "never shrank" in finding["message"]
    assert not found(made.remembering(writer, [130] * 6, instructions=8000), "oversized-memory")
    assert found(made.remembering(writer, [130] * 6), "oversized-memory")


def test_worked_examples_before_each_question_are_not_history(found, writer):
    examples = chat(writer, 15, "Label it.")[-1]["request"]["messages"][:-1]
    records = [openai(n, messages=[*examples, message("user", writer.prose(30))]) for n in range(3)]
    assert not found(records, "unbounded-history")
    assert found(records[:1] * 2, "unbounded-history")


def test_history_that_gives_way_to_system_text_is_trimmed(found, writer):
    records = chat(writer, 14, "Help.") + chat(writer, 4, f"Help. {writer.prose(90)}", start=900)
    named = [record | {"session_id": "a", "prompt_id": "p"} for record in records]
    assert not found(named, "unbounded-history")


def test_a_result_with_no_call_id_is_fetched_again(found, writer):
    first, second = made.listing(writer, 60), made.listing(writer, 60)

    def step(name, output):
        return [
            {"role": "model", "parts": [{"functionCall": {"name": name, "args": {}}}]},
            {"parts": [{"functionResponse": {"name": name, "response": {"text": output}}}]},
        ]

    task = [{"role": "user", "parts": [{"text": "Check the files."}]}]
    a, b, c = step("a", first), step("b", second), step("c", "Done.")
    histories = [a, a + b, a + b + c, c + step("d", "Done."), c + step("d", "Done.") + a + b]
    requests = [{"model": "gemini-2.5-flash", "contents": task + steps} for steps in histories]
    assert found([{"request": each, "session_id": "a"} for each in requests], "lossy-compaction")


@pytest.mark.parametrize("where", ["system", "turns", "message", "parts"])
def test_paragraphs_that_are_sent_again(cli, log, found, writer, tmp_path, where):
    rules = "\n\n".join(writer.prose(100) for _ in range(4))
    ruled = [message("user", f"{rules}\n\n{writer.sentence()}") for _ in range(2)]
    messages = {
        "system": [message("system", rules), ruled[0]],
        "turns": [ruled[0], message("assistant", "Done."), ruled[1]],
        "message": [message("user", f"notes.md:\n\n{rules}\n\nnotes.md:\n\n{rules}\n\nWhy?")],
        "parts": [message("user", [text(rules), text(rules), text("Why?")])],
    }[where]
    records = [openai(0, messages=messages)]
    assert found(records, "repeated-content")
    cli("fix", log(records), "--output", "fixed.jsonl")
    assert (tmp_path / "fixed.jsonl").read_text().count(rules[-200:]) == 1


@pytest.mark.parametrize("where", ["message", "parts", "system", "second turn"])
@pytest.mark.parametrize("edit", ["", " Geändert."])
def test_two_versions_in_one_message_are_the_task(cli, log, found, writer, tmp_path, where, edit):
    start, middle, end = (writer.prose(300) for _ in range(3))
    old, new = (f"{start}\n\n{middle}{added}\n\n{end}" for added in ("", edit))
    both = f"Vorher:\n\n{old}\n\nNachher:\n\n{new}"
    messages = {
        "message": [message("user", both)],
        "parts": [message("user", [text("Vorher"), text(old), text("Nachher"), text(new)])],
        "system": [message("system", both), message("user", "Bewerte das.")],
        "second turn": [message("user", old), message("assistant", "Gut."), message("user", both)],
    }[where]
    records = [openai(0, messages=messages)]
    assert not found(records, "repeated-content")
    path = log(records)
    fixed = cli("fix", path, "--output", "fixed.jsonl")
    assert fixed.status == 0
    assert all("[Repeats" not in each.read_text() for each in tmp_path.glob("*.jsonl"))


def test_a_revision_of_an_earlier_message_is_not_a_repeat(found, writer):
    shared = writer.prose(400)
    draft, revised = f"{shared}\n\nYours,", f"I revised it.\n\n{shared}\n\nBest,"
    messages = [message("user", draft), message("assistant", "Stiff."), message("user", revised)]
    assert not found([openai(0, messages=messages)], "repeated-content")


def test_a_few_huge_tools_with_no_replies(found, writer):
    request = agent(writer, 1, "Help.", writer.tools(4, tokens=3000))[0]["request"]
    [finding] = found([request], "unconditional-tools")
    assert (finding["severity"], finding["confidence"]) == ("warning", "low")


def test_unused_tools_on_little_evidence_are_advice(found, writer):
    tools = [tool | {"name": f"mcp_shop_{tool['name']}"} for tool in writer.tools(12)]
    records = agent(writer, 4, "Help.", tools, used=2)
    for few in (records[:1], [record["request"] for record in records]):
        [finding] = found(few, "unconditional-tools")
        assert finding["severity"] == "info"
        assert finding["details"][0].startswith("server shop:")


def exchanges(writer, count):
    return [
        [message("user", writer.prose(60)), message("assistant", writer.prose(30))]
        for _ in range(count)
    ]


def asked_after(writer, histories, system="Label it."):
    return [
        openai(60 * n, messages=[message("system", system), *said, message("user", writer.id())])
        for n, said in enumerate([each for pair in pairs for each in pair] for pairs in histories)
    ]


@pytest.mark.parametrize(
    ("lengths", "fires"),
    [([14] * 5, False), ([3, 8, 13, 14, 14, 14], False), ([12, 14, 14, 19], True), ([14], True)],
)
def test_sampled_chats_that_stop_at_one_length_are_bounded(found, writer, lengths, fires):
    records = asked_after(writer, [exchanges(writer, length) for length in lengths])
    named = [record | {"prompt_id": "p"} for record in records]
    assert bool(found(named, "unbounded-history")) is fires


def test_examples_drawn_from_a_pool_are_not_history(found, writer):
    pool = exchanges(writer, 20)
    records = asked_after(writer, [writer.sample(pool, count) for count in (12, 14, 16, 18)])
    assert not found([record | {"prompt_id": "p"} for record in records], "unbounded-history")


@pytest.mark.parametrize(
    ("system", "fires"),
    [("The first messages are worked examples.", False), ("Answer with examples.", True)],
)
def test_a_lone_payload_whose_turns_are_called_examples(found, writer, system, fires):
    records = asked_after(writer, [exchanges(writer, 14)], system)
    assert bool(found(records, "unbounded-history")) is fires


def test_history_on_the_server_is_cut_by_starting_a_new_chain(found, writer):
    records = [
        {
            "request": {"model": "gpt-4.1", "input": writer.prose(30)}
            | ({"previous_response_id": f"resp_a{n - 1}"} if n else {}),
            "response": {"id": f"resp_a{n}", "output": [message("assistant", writer.prose(150))]},
        }
        for n in range(14)
    ]
    [finding] = found(records, "unbounded-history")
    assert "start a new chain" in finding["fix"]


@pytest.mark.parametrize(("kept", "fires"), [(99, True), (12, False)])
def test_history_written_into_one_message(found, writer, kept, fires):
    said = [f"Human: {writer.prose(20)}\nAI: {writer.prose(100)}" for _ in range(25)]
    texts = ["\n".join([*said[:n][-kept:], "Human: And then?\nAI:"]) for n in range(25)]
    names = {"session_id": "a", "prompt_id": "p"}
    records = [openai(n, messages=[message("user", t)]) | names for n, t in enumerate(texts)]
    findings = found(records, "unbounded-history")
    assert [("By turn 25" in f["message"], f["saving_usd"]) for f in findings] == [
        (True, None)
    ] * fires


@pytest.mark.parametrize(("plain", "escaped"), [("\\n", "\\r\\n"), ("/", "\\/"), ("+", "\\u002B")])
def test_base64_that_json_escapes(cli, log, found, writer, tmp_path, plain, escaped):
    encode = base64.encodebytes if plain == "\\n" else base64.b64encode
    result = json.dumps({"scan": encode(writer.randbytes(5700)).decode()}).replace(plain, escaped)
    records = made.loop(writer, [result])
    assert found(records, "binary-as-text")
    cli("fix", log(records), "--unsafe", "--select", "binary-as-text", "--output", "fixed.jsonl")
    fixed = json.loads((tmp_path / "fixed.jsonl").read_text().splitlines()[-1])
    sent = fixed["request"]["messages"][2]["content"][0]["content"]
    assert json.loads(sent) == {"scan": "[binary data removed]"}


@pytest.mark.parametrize("used", [True, False])
def test_summaries_that_no_call_uses_are_the_product(found, writer, used):
    notes = [writer.prose(40) for _ in range(6)]
    task = message("system", "Summarize this conversation for the case file.")
    records = [
        openai(n, note, messages=[task, message("user", writer.prose(900))])
        for n, note in enumerate(notes)
    ]
    other = "\n".join(notes) if used else writer.prose(50)
    records.append(openai(9, messages=[message("user", f"What next?\n{other}")]))
    assert bool(found(records, "frontier-model-summaries")) is used
