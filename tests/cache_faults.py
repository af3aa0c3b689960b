"""Logs in which the cache is lost, each by one mechanism, and their healthy twins."""

import json

from tests.traffic import (
    MARKER,
    agent,
    chat,
    claude,
    marked_last,
    message,
    moment,
    openai,
    text,
)

GPT_MARKERS = "gpt-5.6-terra"


def questions(writer, system, count=8, gap=20, **request):
    """Unrelated questions to Claude. `system` is given each call's number."""
    return [
        claude(
            gap * n,
            writer.prose(30),
            system=system(n),
            messages=[message("user", writer.prose(20))],
            **request,
        )
        for n in range(count)
    ]


def openai_questions(writer, system, count=8, question=20, **request):
    return [
        openai(
            20 * n,
            writer.prose(30),
            messages=[message("system", system(n)), message("user", writer.prose(question))],
            **request,
        )
        for n in range(count)
    ]


def small_agent(writer, steps=6, **options):
    return agent(writer, steps, writer.prose(1100), writer.tools(3, tokens=30), **options)


def claude_chat(writer, turns=8, size=1100, answer=300):
    records = []
    for n, record in enumerate(chat(writer, turns, writer.prose(size), answer=answer)):
        system, *history = record["request"]["messages"]
        reply = record["response"]["choices"][0]["message"]["content"]
        head = [text(system["content"], marked=True)]
        records.append(claude(25 * n, reply, system=head, messages=marked_last(history)))
    return records


def without_markers(value):
    return json.loads(
        json.dumps(value), object_hook=lambda o: {k: o[k] for k in o if k != "cache_control"}
    )


def clock_first(writer, count=8, size=1400):
    fixed = writer.prose(size)
    return questions(writer, lambda n: [text(f"Time: {moment(20 * n)}\n{fixed}", True)], count)


def clock_last(writer, count=8, size=1400):
    fixed = writer.prose(size)
    return questions(writer, lambda n: [text(fixed, True), text(f"Time: {moment(n)}")], count)


def clock_in_one_line_of_json(writer):
    rules = {f"rule_{n}": writer.sentence()[:-1] for n in range(200)}
    return openai_questions(writer, lambda n: json.dumps({"now": moment(n), "rules": rules}))


def clock_in_unpunctuated_text(writer):
    fixed = writer.prose(2000).replace(".", "")
    return questions(writer, lambda n: [text(f"time {moment(n)} {fixed}", True)])


def clock_for_an_unknown_model(writer):
    fixed = writer.prose(2000)
    return openai_questions(writer, lambda n: f"Time: {moment(n)}\n{fixed}", model="acme-7")


def clock_in_marked_instructions(writer):
    records = instructions(writer, GPT_MARKERS, 6)
    for record in records:
        request = record["request"]
        request["instructions"] = f"Time: {record['timestamp']}\n{request['instructions']}"
    return records


def clock_ends_an_agents_system_prompt(writer):
    records = small_agent(writer, 8)
    for record in records:
        record["request"]["system"][0]["text"] += f"\nTime: {record['timestamp']}"
    return records


def sections_shuffled(writer):
    sections = [writer.prose(400) for _ in range(6)]
    return openai_questions(writer, lambda _: "\n".join(writer.sample(sections, 6)))


def name_in_two_calls(writer):
    fixed = writer.prose(2000)
    return questions(writer, lambda n: [text(f"User: {('Ada', 'Bo')[n]}\n{fixed}", True)], 2)


def growing_notes_first(writer):
    fixed, notes = writer.prose(2000), [f"Note {n}: {writer.prose(20)}" for n in range(8)]
    return openai_questions(writer, lambda n: "\n".join([*notes[: n + 1], fixed]))


def clock_in_an_agents_system_prompt(writer):
    records = small_agent(writer, 8)
    for n, record in enumerate(records):
        record["request"]["system"].insert(0, text(f"Updated at {moment(10 * n)}"))
    return records


def clock_in_an_openai_chat(writer):
    records = chat(writer, 8, writer.prose(1500))
    for n, record in enumerate(records):
        system = record["request"]["messages"][0]
        system["content"] = f"It is now {moment(25 * n)}. {system['content']}"
    return records


def recalled_memory_first(writer):
    fixed = writer.prose(2500)

    def system(n):
        notes = "\n".join(f"- {writer.sentence()}" for _ in range(5 + n))
        return [text(f"<memory>\n{notes}\n</memory>\n\n{fixed}", True)]

    return questions(writer, system)


def name_first_in_a_user_message(writer):
    fixed = writer.prose(2000)
    names = "Ada", "Bo", "Cyril", "Dee", "Emeka", "Fen"
    return [
        openai(20 * n, messages=[message("user", f"You write to {name}.\n{fixed}\n{writer.id()}")])
        for n, name in enumerate(names)
    ]


def billing_header(writer, url):
    records = small_agent(writer)
    for record in records:
        header = f"x-anthropic-billing-header: cc_version=2.1.9; cch={writer.id()[:5]};"
        record["request"]["system"].insert(0, text(header))
        record["url"] = url
    return records


def billing_header_through_a_gateway(writer):
    return billing_header(writer, "https://gateway.example/v1/messages")


def shuffled_tools(writer, steps=6):
    records = small_agent(writer, steps)
    for n, record in enumerate(records):
        tools = record["request"]["tools"]
        tools[:] = (
            tools[n % 3 :] + tools[: n % 3] if n < 3 else (tools[n % 3 :] + tools[: n % 3])[::-1]
        )
    return records


def shuffled_schema_keys(writer):
    records = small_agent(writer)
    for n, record in enumerate(records):
        for bit, tool in enumerate(record["request"]["tools"]):
            if n >> bit & 1:
                tool["input_schema"] = dict(reversed(tool["input_schema"].items()))
    return records


def shuffled_tools_and_a_clock(writer):
    records = shuffled_tools(writer)
    for record in records:
        record["request"]["system"].insert(0, text(f"Time: {record['timestamp']}"))
    return records


def clock_in_a_tool(writer):
    records, (first, *rest) = clock_last(writer), writer.tools(3)
    for record in records:
        stamped = first | {"description": f"{record['timestamp']} {first['description']}"}
        record["request"]["tools"] = [stamped, *rest]
    records[0]["request"]["tools"][0]["description"] = "An older wording of it, with no clock. " * 3
    return records


def tools_picked_each_step(writer):
    tools = writer.tools(20, tokens=250)
    records = agent(writer, 10, "You are a coding agent.", tools)
    for record in records:
        record["request"]["tools"] = writer.sample(tools, 5)
    return records


def gemini_tools_picked_each_turn(writer):
    url = "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent"
    tools = [{"name": t["name"], "description": t["description"]} for t in writer.tools(6)]
    contents, records = [], []
    for n in range(6):
        contents.append({"role": "user", "parts": [{"text": writer.prose(30 if n else 2500)}]})
        picked = [{"function_declarations": writer.sample(tools, 4)}]
        records.append({"url": url, "request": {"tools": picked, "contents": list(contents)}})
        contents.append({"role": "model", "parts": [{"text": writer.prose(200)}]})
    return records


def tools_added_midway(writer):
    records, extra = small_agent(writer), writer.tools(9, tokens=30)
    for n, record in enumerate(records):
        record["request"]["tools"] += [t | {"name": f"extra_{k}"} for k, t in enumerate(extra[:n])]
    return records


def arguments_reserialised(writer):
    """Each tool call comes back from storage, one call later, with its keys reversed."""
    records = small_agent(writer, 10, result=600)
    for record in records:
        for sent in record["request"]["messages"][1:-2:2]:
            sent["content"][0]["input"] = dict(reversed(sent["content"][0]["input"].items()))
    return records


def sliding_window(writer, steps=16, kept=8, size=200):
    records = small_agent(writer, steps, result=size)
    for record in records:
        messages = record["request"]["messages"]
        messages[1:] = messages[1:][-kept:]
    return records


def sliding_window_on_openai(writer):
    records = chat(writer, 20, writer.prose(1100))
    for record in records:
        messages = record["request"]["messages"]
        messages[1:] = messages[1:][-13:]
        del record["response"]
    return records


def results_shortened(writer):
    records = small_agent(writer, 14, result=400)
    for record in records:
        for sent in record["request"]["messages"][2:-8:2]:
            sent["content"][0]["content"] = sent["content"][0]["content"][:900]
    return records


def thinking_stripped(writer):
    records = small_agent(writer, 12, result=400, model="claude-sonnet-4-6")
    for record in records:
        for sent in record["request"]["messages"][1::2][-3:]:
            thought = f"Next I use {sent['content'][0]['id']}."
            sent["content"].insert(0, {"type": "thinking", "thinking": thought, "signature": "s"})
    return records


def memory_shown_once(writer):
    records = claude_chat(writer)
    for record in records:
        record["request"]["messages"][-1]["content"][0]["text"] += f"\n{writer.prose(80)}"
    return records


def no_marker(writer, count=8, size=1400):
    fixed = writer.prose(size)
    return questions(writer, lambda _: [text(fixed)], count)


def documents_interleaved_unmarked(writer):
    system, documents = writer.prose(100), [writer.prose(1500) for _ in range(3)]
    asked = ([text(documents[n % 3]), text(writer.prose(20))] for n in range(12))
    return [
        claude(20 * n, system=system, messages=[message("user", content)])
        for n, content in enumerate(asked)
    ]


def two_calls_unmarked(writer):
    return no_marker(writer, count=2)


def history_unmarked(writer):
    records = small_agent(writer, 10, result=500)
    for record in records:
        record["request"]["messages"] = without_markers(record["request"]["messages"])
    return records


def explicit_mode_without_markers(writer):
    fixed, options = writer.prose(2000), {"mode": "explicit"}
    return openai_questions(
        writer, lambda _: fixed, model=GPT_MARKERS, prompt_cache_options=options
    )


def shared_text_and_question_in_one_message(writer):
    fixed = writer.prose(2500)
    return [
        openai(
            20 * n, model=GPT_MARKERS, messages=[message("user", f"{fixed}\n{writer.prose(30)}")]
        )
        for n in range(8)
    ]


def marker_on_the_question(writer, count=8, size=1400):
    records = no_marker(writer, count, size)
    for record in records:
        record["request"]["messages"] = marked_last(record["request"]["messages"])
    return records


def clock_ends_the_marked_block(writer):
    fixed = writer.prose(1400)
    return questions(writer, lambda n: [text(f"{fixed}\nTime: {moment(n)}", True)])


def transcript_packed_in_one_message(writer):
    blocks = [text(writer.prose(400)) for _ in range(12)]
    return [
        claude(20 * n, messages=[message("user", [*blocks[: 4 + n], text(writer.prose(40), True)])])
        for n in range(8)
    ]


def marker_outruns_the_look_back(writer):
    system, history, records = [text(writer.prose(1100), True)], [], []
    for n in range(6):
        history.append(message("user", [text(writer.prose(40)) for _ in range(24)]))
        reply = writer.prose(30)
        records.append(claude(20 * n, reply, system=system, messages=marked_last(history)))
        history.append(message("assistant", reply))
    return records


def marker_stops_advancing(writer):
    records = history_unmarked(writer)
    for record in records[1:]:
        record["request"]["messages"][2]["content"][0] |= MARKER
    return records


def five_markers(writer):
    system = [text(writer.prose(300), True) for _ in range(5)]
    return [claude(0, system=system, messages=[message("user", "Hello")])["request"]]


def marker_under_the_minimum(writer):
    fixed = writer.prose(1500)
    return questions(writer, lambda _: [text(fixed, True)], model="claude-haiku-4-5")


def gaps_outlast_the_lifetime(writer, steps=6):
    return small_agent(writer, steps, gap=500)


def long_lifetime_unneeded(writer):
    records = json.dumps(small_agent(writer, result=600))
    return json.loads(records.replace('"ephemeral"', '"ephemeral", "ttl": "1h"'))


def one_off_questions_written(writer, count=8, size=1400, question=1500):
    fixed = writer.prose(size)
    return openai_questions(writer, lambda _: fixed, count, question, model=GPT_MARKERS)


def tool_choice_flips(writer, steps=8):
    records = small_agent(writer, steps, result=600)
    for record in records[steps - 2 :]:
        record["request"]["tool_choice"] = {"type": "any"}
    return records


def fresh_cache_key(writer):
    fixed = writer.prose(2000)
    records = openai_questions(writer, lambda _: fixed)
    for record in records:
        record["request"]["prompt_cache_key"] = writer.id()
    return records


def instructions(writer, model="gpt-6.2-sol", count=4):
    request = {"model": model, "instructions": writer.prose(1400), "max_output_tokens": 900}
    return [
        {"timestamp": moment(20 * n), "request": request | {"input": writer.prose(20)}}
        for n in range(count)
    ]


def chained(writer, model="gpt-6.2-sol", developer=False):
    """A conversation that the server stores."""
    fixed, records = writer.prose(1400), []
    for n in range(4):
        request = {"model": model, "max_output_tokens": 900}
        request["input"] = [message("user", writer.prose(20))]
        request |= {"previous_response_id": f"r{n - 1}"} if n else {}
        request |= {} if developer else {"instructions": fixed}
        request["input"][:0] = [message("developer", fixed)] if developer and not n else []
        output = [{"type": "message", **message("assistant", writer.prose(50))}]
        response = {"object": "response", "id": f"r{n}", "output": output}
        records.append({"timestamp": moment(20 * n), "request": request, "response": response})
    return records


def ledger(read):
    """Usage alone, of a conversation that grows by 2,000 tokens a call."""
    return [
        {
            "timestamp": moment(15 * n),
            "response": {
                "object": "chat.completion",
                "model": "gpt-4o",
                "usage": {
                    "prompt_tokens": 8000 + 2000 * n,
                    "completion_tokens": 150,
                    "prompt_tokens_details": {"cached_tokens": read(n)},
                },
            },
        }
        for n in range(10)
    ]


def reads_stay_flat(_):
    return ledger(lambda n: 3072)


def clock_ahead_of_each_tenants_text(writer):
    shared, own = writer.prose(300), [writer.prose(2000) for _ in range(3)]
    return questions(
        writer, lambda n: [text(f"Time: {moment(20 * n)}\n{shared}\n{own[n % 3]}", True)], 12
    )


def on_documents(writer, turn):
    """Four questions on each of three documents. `turn` joins a document and a question."""
    documents = [f"<document>\n{writer.prose(2000)}\n</document>" for _ in range(3)]
    turns = (turn(documents[n // 4], f"Question {n}: {writer.prose(20)}") for n in range(12))
    return [claude(20 * n, messages=[message("user", t)]) for n, t in enumerate(turns)]


def document_and_question_in_one_block(writer):
    return on_documents(writer, lambda document, question: f"{document}\n{question}")


def question_ahead_of_its_document(writer):
    return on_documents(writer, lambda document, question: f"{question}\n{document}")


def long_record_first_and_asked_twice(writer):
    fixed, records = writer.prose(1500), [writer.prose(2500) for _ in range(6)]
    return questions(writer, lambda n: [text(f"{records[n // 2]}\n\n{fixed}", True)], 12)


def user_named_in_a_tool(writer):
    fixed, tools = writer.prose(1200), writer.tools(2)
    records = questions(writer, lambda _: [text(fixed, True)], tools=tools)
    for record in records:
        record["request"]["tools"][0]["description"] += f" For {writer.id()} at {writer.id() * 3}."
    return records


def only_the_system_prompt_expires(writer):
    system, tools = writer.prose(6000), writer.tools(1)
    runs = (agent(writer, 5, system, tools, start=900 * n, result=3000) for n in range(5))
    return [record for run in runs for record in run]


def clock_in_uncached_instructions(writer):
    records = instructions(writer)
    for n, record in enumerate(records):
        request = record["request"]
        request["instructions"] = f"Time: {moment(20 * n)}\n{request['instructions']}"
    return records
