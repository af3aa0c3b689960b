"""Conversations that grow, repeat themselves, or are cut."""

import base64
import copy

from tests.traffic import agent, chat, claude, marked_last, message, moment, openai, text


def loop(writer, results, tools=None, **request):
    """A cached Claude tool loop in which the steps return these results."""
    tools = tools or writer.tools(1, tokens=10)
    records = agent(writer, len(results) + 1, writer.sentence(), tools, result=1, **request)
    for record in records:
        for answer, result in zip(record["request"]["messages"][2::2], results, strict=False):
            answer["content"][0]["content"] = result
    return records


def listing(writer, lines):
    return "\n".join(f"{writer.id()[:6]} {writer.sentence()}" for _ in range(lines))


def screenshot(writer, size):
    return "data:image/png;base64," + base64.b64encode(writer.randbytes(size)).decode()


def cut(records, at, kept):
    """From one call on, only the task and the latest steps before that call are left."""
    records = copy.deepcopy(records)
    for record in records[at:]:
        del record["request"]["messages"][1 : 1 + 2 * (at - kept)]
    return records


def trimmed_chat(writer, turns, batch, **sizes):
    records = chat(writer, turns, writer.sentence(), **sizes)
    for turn, record in enumerate(records):
        del record["request"]["messages"][1 : 1 + 2 * (max(0, turn - 2) // batch * batch)]
    return records


def cached_chat(writer, turns):
    records = []
    for turn, record in enumerate(chat(writer, turns, writer.prose(1500))):
        system, *messages = record["request"]["messages"]
        reply = record["response"]["choices"][0]["message"]["content"]
        head = [text(system["content"], marked=True)]
        records.append(claude(25 * turn, reply, system=head, messages=marked_last(messages)))
    return records


def summarized_chat(writer, turns, every, summarizer, summary=60, answer=200):
    """A chat whose history another call replaces with a summary every few turns."""
    system, history, records = message("system", writer.prose(40)), [], []
    for turn in range(turns):
        if turn and turn % every == 0:
            written = f"{writer.id()} {writer.prose(summary)}"
            said = "\n".join(entry["content"] for entry in history)
            asked = message("user", f"Summarize the conversation so far.\n\n{said}")
            records.append(openai(30 * turn - 5, written, model=summarizer, messages=[asked]))
            history = [message("user", f"Summary of the conversation: {written}"), *history[-2:]]
        history.append(message("user", writer.prose(20)))
        reply = writer.prose(answer)
        records.append(openai(30 * turn, reply, messages=[system, *history]))
        history.append(message("assistant", reply))
    return [record | {"session_id": "support"} for record in records]


def remembering(writer, facts, instructions=30):
    """One question for each number of facts, with that many in the system prompt's memory."""
    known = [f"- {writer.sentence()}" for _ in range(max(facts))]
    rules = writer.prose(instructions)
    return [
        openai(
            60 * number,
            messages=[
                message("system", "\n".join([rules, "<memory>", *known[:count], "</memory>"])),
                message("user", writer.prose(20)),
            ],
        )
        for number, count in enumerate(facts)
    ]


def transcript(results, tool="Read"):
    """A Claude Code session, which shows neither its system prompt nor its tools."""
    said, size = [("user", message("user", "Fix the failing test."))], 20_000
    for step, result in enumerate(results):
        use = {"type": "tool_use", "id": f"toolu_{step}", "name": tool, "input": {"step": step}}
        added = len(results[step - 1]) // 4 if step else 0
        usage = {"input_tokens": 3, "output_tokens": 40, "cache_read_input_tokens": size}
        usage["cache_creation_input_tokens"] = added
        size += added
        reply = {"id": f"msg_01Xk{step:04}Qw7", "model": "claude-opus-4-6", "usage": usage}
        output = {"type": "tool_result", "tool_use_id": use["id"], "content": result}
        said += [("assistant", message("assistant", [use]) | reply)]
        said += [("user", message("user", [output]))]
    return [
        {"sessionId": "s", "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None}
        | {"type": kind, "timestamp": moment(5 * n), "message": content}
        for n, (kind, content) in enumerate(said)
    ]
