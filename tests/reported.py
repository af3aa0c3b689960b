"""Faults from public bug reports, each rebuilt from its description.

Every builder takes a `Writer` and whether to have the fault, and gives Chat Completions records.
"""

import json

from tests.incidents import replying, run, step
from tests.traffic import message, openai

ASK = "Answer from the context below, and cite each source by its id."


def _sources(writer, count=4):
    return "\n".join(
        f'<source id="{n + 1}">{writer.prose(150)}</source>' for n in range(count)
    )  # fmt: skip


def _questions(writer, prompt, count=12):
    system = message("system", writer.prose(60))
    return [
        openai(40 * n, writer.prose(60), messages=[system, message("user", prompt())])
        for n in range(count)
    ]


def _chats(writer, sent, asked=None, stored=lambda question: question, turns=8):
    """`sent` picks the history from the stored exchanges."""
    system, records = message("system", writer.prose(200)), []
    for chat in range(3):
        exchanges = []
        for turn in range(turns):
            question, answer = (asked or writer.prose)(25), writer.prose(150)
            history = [each for exchange in sent(exchanges) for each in exchange]
            messages = [system, *history, message("user", question)]
            records.append(openai(900 * chat + 30 * turn, answer, messages=messages))
            exchanges.append([message("user", stored(question)), message("assistant", answer)])
    return records


def remark_stored_twice(writer, faulty):
    """What the model says beside a tool call is stored alone, and again with the call."""
    steps = []
    for _ in range(8):
        asked, result = step(writer, "search", {"query": writer.sentence()}, writer.prose(150))
        steps.append([asked | {"content": writer.prose(40)}, result])
    records = run(writer, steps)
    for record in records if faulty else ():
        sent = record["request"]["messages"]
        for at in reversed([n for n, each in enumerate(sent) if "tool_calls" in each]):
            sent.insert(at, message("assistant", sent[at]["content"]))
    return records


def empty_context(writer, faulty):
    """The retriever is broken, and its place in the template is left empty."""

    def prompt():
        found = "" if faulty else _sources(writer)
        return f"{ASK}\n\n<context>\n{found}\n</context>\n\nQuestion: {writer.sentence()}"

    return _questions(writer, prompt)


def context_filled_in_twice(writer, faulty):
    """The template names its placeholder in an instruction, which is filled in as well."""

    def prompt():
        found = _sources(writer)
        named = found if faulty else "the context"
        return (
            f"{ASK} If {named} does not say, tell the user.\n\n<context>\n{found}\n</context>"
            f"\n\nQuestion: {writer.sentence()}"
        )

    return _questions(writer, prompt)


def server_loaded_twice(writer, faulty):
    """One MCP server is registered under two names, so each of its tools goes twice."""
    tools = writer.tools(6, 250)
    names = [f"mcp__shop__{tool['name']}" for tool in tools]
    records = run(writer, [step(writer, n, {"id": writer.id()}, writer.prose(80)) for n in names])
    for record in records:
        record["request"]["tools"] = [
            {"type": "function", "function": definition}
            for server in ["shop", "plugin_shop_shop"][: 1 + faulty]
            for tool in tools
            for definition in [
                {
                    "name": f"mcp__{server}__{tool['name']}",
                    "description": tool["description"],
                    "parameters": tool["input_schema"],
                }
            ]
        ]
    return records


def task_trimmed_away(writer, faulty):
    """A cap on messages drops the oldest, and in a long run that is the user's request."""
    steps = [step(writer, "read", {"page": n}, writer.prose(30)) for n in range(12)]
    records = run(writer, steps)
    for record in records:
        system, task, *rest = record["request"]["messages"]
        is_lost = faulty and len(rest) >= 16
        record["request"]["messages"] = [system, *[task] * (not is_lost), *rest[-16:]]
    return records


def passages_kept_in_history(writer, faulty):
    """Each question is stored with the passages that were retrieved for it."""

    def asked(size):
        return f"{ASK}\n\n<context>\n{_sources(writer, 6)}\n</context>\n\n{writer.prose(size)}"

    return _chats(writer, list, asked, lambda text: text if faulty else text.rpartition("\n")[2])


def vectors_in_results(writer, faulty):
    """A search returns each passage with its embedding."""

    def hit():
        vector = [round(writer.gauss(0, 0.03), 9) for _ in range(384)]
        found = {"id": writer.id(), "text": writer.prose(120), "score": round(writer.random(), 3)}
        return found | ({"embedding": vector} if faulty else {})

    def search():
        hits = sorted((hit() for _ in range(3)), key=lambda each: -each["score"])
        return step(writer, "search", {"query": writer.sentence()}, json.dumps({"results": hits}))

    return run(writer, [search(), search()])


def results_in_any_key_order(writer, faulty):
    """Stored tool results are serialized anew for each request, from an unordered map."""
    rows = [
        {key: writer.prose(100) for key in ("body", "notes", "terms", "title")} for _ in range(12)
    ]
    steps = [step(writer, "read", {"page": n}, json.dumps(row)) for n, row in enumerate(rows)]
    records = run(writer, steps, system=writer.prose(1200))
    for record in records if faulty else ():
        for each in record["request"]["messages"]:
            if each["role"] == "tool":
                fields = list(json.loads(each["content"]).items())
                each["content"] = json.dumps(dict(writer.sample(fields, len(fields))))
    return records


def reasoning_takes_the_limit(writer, faulty):
    """The output limit was sized for the answer. The model spends all of it on reasoning."""
    system, limit, records = writer.prose(80), 400 if faulty else 4000, []
    for n in range(10):
        messages = [message("system", system), message("user", writer.prose(30))]
        answer = message("assistant", "" if faulty else writer.prose(120))
        record = replying(
            60 * n, answer, messages=messages, model="gpt-5", max_completion_tokens=limit
        )
        thought = limit if faulty else writer.randrange(900, 1500)
        record["response"]["choices"][0]["finish_reason"] = "length" if faulty else "stop"
        record["response"]["usage"] = {
            "prompt_tokens": 120,
            "completion_tokens": thought + 120 * (not faulty),
            "completion_tokens_details": {"reasoning_tokens": thought},
        }
        records.append(record)
    return records


def newest_first(writer, faulty):
    """The latest messages are fetched in descending order, and sent as they came."""

    def sent(exchanges):
        return [each[::-1] for each in exchanges[::-1]] if faulty else exchanges

    return _chats(writer, sent, turns=6)
