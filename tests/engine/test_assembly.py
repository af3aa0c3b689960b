"""Sessions and prompts, inferred from content."""

import pytest

from ctxaudit.analysis.templates.template import Template
from ctxaudit.assembly import load
from ctxaudit.config import Settings
from tests import cache_faults as faults
from tests.traffic import Writer, agent, chat, message, moment, openai


def trace_of(records):
    return load(records, Settings(tokenizer="estimate"))


def sessions(records):
    return len({call.session for call in trace_of(records).calls})


def prompt_ids(records):
    return {call.prompt for call in trace_of(records).calls}


def ask(system, n=0):
    return openai(n, messages=[message("system", system), message("user", f"Question {n}?")])


def test_interleaved_conversations_are_told_apart():
    writer = Writer(1)
    system, tools = writer.prose(200), writer.tools(2)
    runs = [agent(writer, 6, system, tools, start=n) for n in range(4)]
    calls = trace_of([record for run in runs for record in run]).calls
    assert [call.previous for call in calls] == [None] * 4 + list(range(20))


@pytest.mark.parametrize(
    "build",
    [
        faults.sliding_window,
        faults.sliding_window_on_openai,
        faults.results_shortened,
        faults.arguments_reserialised,
        faults.memory_shown_once,
        faults.clock_in_an_openai_chat,
    ],
)
def test_a_conversation_is_followed_through_edits(build):
    calls = trace_of(build(Writer(1))).calls
    assert [call.previous for call in calls] == [None, *range(len(calls) - 1)]


def test_conversations_that_open_alike_stay_apart():
    def conversation(start, answer):
        hello = [message("user", "Hi")]
        later = [*hello, message("assistant", answer), message("user", f"Order {start}?")]
        return [openai(start, answer, messages=hello), openai(start + 50, messages=later)]

    records = [r for n in range(6) for r in conversation(n, "Hello!" if n % 2 else f"Hey {n}")]
    calls = trace_of(records).calls
    assert sorted(call.previous for call in calls[6:]) == list(range(6))


def test_worked_examples_are_not_a_shared_history():
    writer = Writer(1)
    examples = [message(role, writer.prose(40)) for role in ("user", "assistant") * 3]
    asked = [openai(n, messages=[*examples, message("user", writer.prose(20))]) for n in range(5)]
    assert sessions(asked) == 5


def test_a_logged_session_wins():
    records = chat(Writer(1), 4, "Be brief.")
    assert sessions(record | {"session_id": f"s{n // 2}"} for n, record in enumerate(records)) == 2


def test_stored_history_is_followed():
    def turn(n, **request):
        output = [{"type": "message", "role": "assistant", "content": "An answer. " * 50}]
        body = {"model": "gpt-4o", "input": "A question. " * 50, **request}
        return {
            "request": body,
            "response": {"object": "response", "id": f"r{n}", "output": output},
        }

    first, second = trace_of([turn(1), turn(2, previous_response_id="r1")]).calls
    assert second.previous == 0
    assert second.input_tokens > 2.5 * first.input_tokens


def test_a_stored_developer_message_is_billed_on_every_call():
    calls = trace_of(faults.chained(Writer(1), developer=True)).calls
    assert len({call.prompt for call in calls}) == 1
    assert all(call.input_tokens > 1400 for call in calls)


def test_a_retry_joins_the_session_of_the_call_that_failed():
    first, *rest = chat(Writer(1), 3, "Be brief.")
    failed = first | {"timestamp": moment(-2), "response": {"error": {"message": "Overloaded"}}}
    assert sessions([failed, first, *rest]) == 1


def test_fillings_do_not_split_a_prompt_and_templates_do_not_merge():
    writer = Writer(1)
    support, billing = writer.prose(600), writer.prose(600)
    records = [ask(f"{moment(n)} {writer.prose(100)}\n{support}", n) for n in range(6)]
    assert len(prompt_ids(records)) == 1
    assert len(prompt_ids([*records, ask(billing, 7), ask(billing, 8)])) == 2


@pytest.mark.parametrize("size", [40, 1500])
def test_a_prompt_keeps_its_id_through_small_edits(size):
    system = Writer(2).prose(size)
    edited = f"Time: {moment(5)}\n{system} Never promise a date."
    assert prompt_ids([ask(system)]) == prompt_ids([ask(edited)])


def test_logged_usage_sizes_a_call_and_calibrates_its_neighbours():
    records = faults.no_marker(Writer(1), count=3)
    counted = [call.input_tokens for call in trace_of(records).calls]
    for record, tokens in zip(records[:2], counted, strict=False):
        record["response"]["usage"] = {"input_tokens": round(tokens * 1.2), "output_tokens": 9}
    calibrated = [call.input_tokens for call in trace_of(records).calls]
    assert calibrated == pytest.approx([tokens * 1.2 for tokens in counted], abs=1.5)


def test_zones_add_up_to_the_input():
    for call in trace_of(
        faults.small_agent(Writer(1)) + faults.recalled_memory_first(Writer(2))
    ).calls:
        assert sum(call.zones) == call.input_tokens
        assert min(call.zones) >= 0


def taking_turns(systems, calls=24):
    return [ask(systems[n % len(systems)](n), n) for n in range(calls)]


@pytest.mark.parametrize("stamp", ["", "Now: {}\n"])
def test_applications_that_share_a_policy_are_two_prompts(stamp):
    policy, sales, support = map(Writer(1).prose, (1500, 300, 500))
    systems = [
        lambda _: f"{policy}\n{sales}",
        lambda n: f"{stamp.format(moment(n))}{policy}\n{support}",
    ]
    records = taking_turns(systems)
    assert len(prompt_ids(records)) == 2
    assert prompt_ids(records) == prompt_ids(taking_turns(systems[::-1]))


@pytest.mark.parametrize(("count", "template"), [(4, "{0}\n{1}"), (2, "{0}\n{1}\nBe brief.")])
def test_the_tenants_of_one_application_are_one_prompt(count, template):
    writer = Writer(1)
    policy = writer.prose(1500)
    texts = [template.format(policy, writer.prose(500)) for _ in range(count)]
    assert len(prompt_ids(taking_turns([lambda _, text=text: text for text in texts]))) == 1


def test_a_version_that_follows_another_is_the_same_prompt():
    policy, old, new = map(Writer(1).prose, (1500, 500, 500))
    records = [ask(f"{policy}\n{old if n < 10 else new}", n) for n in range(20)]
    assert len(prompt_ids(records)) == 1


def test_popular_documents_neither_split_a_prompt_nor_count_as_its_fixed_text():
    writer = Writer(1)
    rules, corpus = writer.prose(1300), [writer.prose(300) for _ in range(8)]
    found = ("\n\n".join(writer.sample(corpus[:n] + corpus[n + 1 :], 7)) for n in [*range(8)] * 4)
    calls = trace_of([ask(f"{rules}\n\n{text}", n) for n, text in enumerate(found)]).calls
    assert len({call.prompt for call in calls}) == 1
    template = Template(calls)
    assert max(template.system(call).fixed_tokens for call in calls) < 1400
