"""Faults that applications have, each in several shapes, beside traffic that only looks like it.

Every builder takes a `Writer`, and gives Chat Completions records.
"""

import base64
import json
import struct
from functools import partial

from tests.traffic import chat, message, openai, text

RUSSIAN = "заказ клиента подтверждён сегодня доставка отменена возврат товара оплачен склад".split()  # noqa: SIM905


def step(writer, name, arguments, result):
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    use = {"id": f"{name}-{writer.id()}", "type": "function", "function": function}
    asked = {"role": "assistant", "content": None, "tool_calls": [use]}
    return [asked, {"role": "tool", "tool_call_id": use["id"], "content": result}]


def replying(seconds, reply, **request):
    record = openai(seconds, **request)
    record["response"]["choices"][0]["message"] = reply
    return record


def run(writer, steps, task=None, system=None):
    """An agent that takes these steps, each a list of messages, and then answers."""
    history = [
        message("system", system or writer.prose(30)),
        message("user", task or writer.prose(20)),
    ]
    names = {use["function"]["name"] for each in steps for use in each[0].get("tool_calls", ())}
    tools = [{"type": "function", "function": {"name": n, "parameters": {}}} for n in sorted(names)]
    records = []
    for number, each in enumerate([*steps, [message("assistant", writer.prose(20))]]):
        records.append(replying(8 * number, each[0], messages=history, tools=tools or None))
        history = history + each
    return records


def returning(result, count=3):
    """An agent whose steps return what the function makes."""
    return lambda w: run(
        w, [step(w, "search", {"query": w.sentence()}, result(w)) for _ in range(count)]
    )


def rows(writer, note=None, count=10):
    note = note or writer.sentence
    return [
        {"id": writer.randrange(10**6), "ref": writer.id(), "note": note()} for _ in range(count)
    ]


def russian_rows(writer):
    return rows(writer, lambda: " ".join(writer.choices(RUSSIAN, k=8)), 6)


def page(writer):
    return "\n".join(
        f'{writer.id()[:4]} "{writer.sentence()}" {writer.sentence()}' for _ in range(20)
    )


# Tool calls and their results


def windowed(writer, kept):
    stored, records = [], []
    for turn in range(4):
        question, (asked, result) = (
            message("user", writer.prose(20)),
            step(writer, "find", {}, "ok"),
        )
        sent, answer = [*stored[-kept:], question], message("assistant", writer.prose(20))
        records.append(replying(40 * turn, asked, messages=sent))
        records.append(replying(40 * turn + 3, answer, messages=[*sent, asked, result]))
        stored += [question, asked, result, answer]
    return records


def cancelled(writer, second="cancel"):
    """Of two calls at once, one has no result."""
    records = run(writer, [step(writer, "find", {}, "ok"), step(writer, "find", {"n": 2}, "ok")])
    lost = step(writer, second, {"n": 3}, "")[0]["tool_calls"][0]
    records[-1]["request"]["messages"][-2]["tool_calls"].append(lost)
    error = {"type": "invalid_request_error", "message": f"No response to {lost['id']}"}
    return [*records[:-1], records[-1] | {"status": 400, "response": {"error": error}}]


def in_parallel(writer):
    (asked, first), (other, second) = (step(writer, "find", {"n": n}, "ok") for n in (1, 2))
    asked["tool_calls"] += other["tool_calls"]
    return run(writer, [[asked, second, first | {"content": [text("one"), text("two")]}]])


# Reasoning


def thinking(writer, wrapped, stored=True, field=None, model="gpt-4o"):
    history, records = [message("system", writer.prose(30))], []
    for turn in range(4):
        history = [*history, message("user", writer.prose(20))]
        thought, answer = writer.prose(200), writer.prose(40)
        whole = wrapped.format(thought) + answer
        reply = (
            message("assistant", answer) | {field: thought}
            if field
            else message("assistant", whole)
        )
        records.append(replying(30 * turn, reply, messages=history, model=model))
        history = [
            *history,
            reply if stored == "typed" else message("assistant", whole if stored else answer),
        ]
    return records


def worked_examples(writer):
    shots = thinking(writer, "<thinking>{}</thinking>")[-1]["request"]["messages"][:-1]
    return [openai(9 * n, messages=[*shots, message("user", writer.prose(20))]) for n in range(3)]


# Loops


def repeating(*steps, times=6):
    """Each step is a function of the round's number, and gives a name, arguments and a result."""
    return lambda w: run(w, [step(w, *each(n)) for n in range(times) for each in steps])


def in_plain_text(writer, moves_on=False):
    def each(n):
        said = message("assistant", f"{writer.sentence()}\n```bash\nmake test\n```")
        return [said, message("user", f"Observation: {9 - n * moves_on} tests fail.")]

    return run(writer, list(map(each, range(7))))


# Repeated calls


def sent(writer, attempts, gap, size=1800, apart=400, seeds=False, **request):
    system, records = message("system", writer.prose(20)), []
    for job, count in enumerate(attempts):
        messages = [system, message("user", writer.prose(size))]
        for attempt in range(count):
            seconds = apart * job + (gap * attempt if gap else writer.uniform(0, apart))
            options = request | ({"seed": attempt} if seeds else {})
            records.append(openai(seconds, writer.prose(20), messages=messages, **options))
    return sorted(records, key=lambda record: record["timestamp"])


def retried_after_rejection(writer):
    records = sent(writer, [2, 1, 2], 30)
    for record in records[0], records[3]:
        record |= {"status": 429, "response": {"error": {"message": "Slow down."}}}
    return records


# Side calls


def written(history):
    return "\n".join(f"{each['role']}: {each['content']}" for each in history)


def beside(order, reply, form="flat", turns=range(9), before=False):
    """Two chats, with a call about the conversation beside each of those turns."""

    def build(writer):
        records, system = [], writer.prose(30)
        for start in 0, 1000:
            for turn, main in enumerate(chat(writer, 5, system, start, question=20, answer=40)):
                history = main["request"]["messages"][1:]
                history = (
                    history if before else [*history, main["response"]["choices"][0]["message"]]
                )
                messages = {
                    "flat": [message("user", f"{order}\n\n{written(history)}")],
                    "latest": [message("system", order), message("user", written(history[-2:]))],
                    "json": [message("system", order), message("user", json.dumps(history))],
                    "appended": [message("system", system), *history, message("user", order)],
                    "native": [message("system", order), *history, message("user", "Go.")],
                }[form]
                side = openai(
                    start + 25 * turn + (-2 if before else 9), reply(writer), messages=messages
                )
                records += [main, side] if turn in turns else [main]
        return sorted(records, key=lambda record: record["timestamp"])

    return build


def title(writer):
    return " ".join(writer.sentence().split()[1:6])


# Moving text


def attached(place, size=2500, varies=False):
    """A chat in which `place` puts a document beside the newest question."""

    def build(writer):
        pool = [f"[{n}] {writer.id()} {writer.prose(size / 4)}" for n in range(6 if varies else 4)]
        records = chat(writer, 4, writer.prose(30), question=20, answer=40)
        for record in records:
            *earlier, question = record["request"]["messages"]
            document = "\n\n".join(writer.sample(pool, 4) if varies else pool)
            record["request"]["messages"] = place(earlier, question["content"], document)
        return records

    return build


def after_question(earlier, question, document):
    return [*earlier, message("user", f"{question}\n\n{document}")]


def reminded(writer):
    note = message("user", writer.prose(2500))
    records = returning(lambda w: w.prose(50), 5)(writer)
    for record in records:
        record["request"]["messages"].append(note)
    return records


# Copies and images


def in_two_routes(result, in_system=False):
    def build(writer):
        file = page(writer)
        steps = [step(writer, "read", {}, result(writer, file)), step(writer, "list", {}, "ok")]
        given = f"{writer.sentence()}\n\n{file}"
        return run(writer, steps, **{"system" if in_system else "task": given})

    return build


def numbered(_, file):
    return "\n".join(f"{n:6}\t{line}" for n, line in enumerate(file.split("\n"), 1))


def as_table(data):
    return "\n".join(f"| {' | '.join(map(str, row.values()))} |" for row in data)


def twice(make, both):
    return returning(lambda writer: both(make(writer)))


def edited_and_read_again(writer):
    file = page(writer)
    versions = [f"{file}\nx = {n}" for n in range(3)]
    return run(writer, [step(writer, "read", {"n": n}, each) for n, each in enumerate(versions)])


def tools_described_twice(writer):
    tools = [
        {"name": f"tool_{n}", "description": writer.prose(120), "parameters": {}} for n in range(4)
    ]
    system = "\n".join(f"- {tool['name']}: {tool['description']}" for tool in tools)
    declared = [{"type": "function", "function": tool} for tool in tools]
    return chat(writer, 2, system, tools=declared)


def history_twice(writer):
    records = chat(writer, 4, writer.prose(30))
    for record in records:
        messages = record["request"]["messages"]
        messages[1:1] = messages[1:-1]
    return records


def screenshots(writer, role="tool", pruned=False, count=28):
    def shot(n):
        data = (
            b"\x89PNG\r\n\x1a\n"
            + struct.pack(">I4sII", 13, b"IHDR", 1280, 800)
            + writer.randbytes(9)
        )
        url = f"data:image/png;base64,{base64.b64encode(data).decode()}"
        image = {"type": "image_url", "image_url": {"url": url}}
        if role == "tool":
            return step(writer, "click", {"n": n}, [text("Done."), image])
        return [
            *step(writer, "click", {"n": n}, "Done."),
            message("user", [text("Screen:"), image]),
        ]

    records = run(writer, list(map(shot, range(count))))
    for n, record in enumerate(records if pruned else ()):
        shown = [
            each for each in record["request"]["messages"] if isinstance(each["content"], list)
        ]
        for each in shown[: max(0, n - 3) // 20 * 20]:
            each["content"][1] = text("[removed]")
    return records


FAULTS = {
    "orphaned-tool-result": {
        "window": partial(windowed, kept=6),
        "cancelled": cancelled,
        "same-tool": partial(cancelled, second="find"),
    },
    "wasteful-encoding": {
        "escapes": returning(lambda w: json.dumps(russian_rows(w))),
        "escapes-in-repr": returning(lambda w: repr([json.dumps(russian_rows(w))])),
        "entities": returning(
            lambda w: str(russian_rows(w)).encode("ascii", "xmlcharrefreplace").decode()
        ),
        "twice": returning(lambda w: json.dumps(json.dumps([{"a": "b", "c": w.id()[:3]}] * 90))),
        "nested": returning(lambda w: json.dumps({"body": json.dumps(rows(w, str, 30), indent=2)})),
        "indented": returning(
            lambda w: "Found:\n" + json.dumps({"rows": rows(w, str, 30)}, indent=4)
        ),
        "in-a-question": lambda w: [
            openai(n, messages=[message("user", f"Sort these: {json.dumps(russian_rows(w))}")])
            for n in range(2)
        ],
    },
    "resent-reasoning": {
        "think": partial(thinking, wrapped="<think>{}</think>\n"),
        "closing-tag": partial(thinking, wrapped="{}\n</think>\n"),
        "details": partial(thinking, wrapped='<details type="reasoning" done="true">{}</details>'),
        "brackets": partial(thinking, wrapped="[THINK]{}[/THINK]"),
    },
    "agent-loop": {
        "one-step": repeating(lambda _: ("shell", {"run": "git status"}, "nichts zu tun")),
        "two-steps": repeating(
            lambda _: ("edit", {}, "No match."), lambda _: ("read", {}, "a = 1"), times=4
        ),
        "timed": repeating(lambda n: ("test", {}, f"10:00:0{n} 1 failed in 0.{n}3s")),
        "spacing": repeating(lambda n: ("shell", {"run": f"ls{' ' * (n + 1)}-l"}, "a.txt")),
        "fresh-ids": repeating(lambda n: ("sync", {"request_id": f"9f3c1e{n}"}, "Not ready.")),
        "plain-text": in_plain_text,
        "one-payload": lambda w: repeating(lambda _: ("ls", {}, "a"))(w)[-1:],
    },
    "repeated-calls": {
        "timeouts": partial(sent, attempts=[1, 3, 1, 2], gap=60),
        "warm-timeouts": partial(sent, attempts=[1, 3, 1, 2, 1], gap=30, temperature=0.7),
        "all-time-out": partial(sent, attempts=[3] * 4, gap=60, temperature=0),
        "double-click": partial(sent, attempts=[2, 1, 2, 2, 1], gap=0.3, temperature=1),
        "always-doubled": partial(sent, attempts=[2] * 5, gap=0.05),
    },
    "repeated-side-call": {
        "title": beside("Name this chat.", title),
        "in-polish": beside("Nazwij tę rozmowę w pięciu słowach.", title, "json"),
        "appended": beside("Now name this chat.", title, "appended"),
        "native": beside("You name chats.", lambda w: json.dumps({"name": title(w)}), "native"),
        "latest-turn": beside("Write a title.", title, "latest"),
        "before-the-answer": beside("Write a title.", title, before=True),
        "profile": beside(
            "Update the user's profile.", lambda w: json.dumps({"age": 3, "a": w.prose(60)})
        ),
    },
    "moving-context": {
        "after": attached(after_question),
        "before": attached(lambda e, q, d: [*e, message("user", f"Kontext: {d} Frage: {q}")]),
        "own-part": attached(lambda e, q, d: [*e, message("user", [text(d), text(q)])]),
        "own-message": attached(lambda e, q, d: [*e, message("user", q), message("user", d)]),
        "with-a-window": attached(lambda e, q, d: after_question([e[0], *e[1:][-2:]], q, d)),
        "agent": reminded,
    },
    "repeated-content": {
        "text-and-json": twice(page, lambda p: f"{p}\n{json.dumps({'result': p})}"),
        "two-parts": twice(page, lambda p: [text(p), text(json.dumps({"result": p}))]),
        "envelope": twice(
            rows,
            lambda r: json.dumps(
                {"content": [text(json.dumps(r))], "structuredContent": {"rows": r}}
            ),
        ),
        "table-and-json": twice(rows, lambda r: f"{as_table(r)}\n\n{json.dumps(r)}"),
        "escaped": twice(russian_rows, lambda r: f"{as_table(r)}\n\n{json.dumps(r)}"),
        "tools-in-system": tools_described_twice,
        "history-twice": history_twice,
        "attached-and-read": in_two_routes(numbered),
        "system-and-result": in_two_routes(
            lambda _, file: json.dumps({"text": file}), in_system=True
        ),
    },
    "stale-tool-results": {
        "in-results": screenshots,
        "as-the-user": partial(screenshots, role="user"),
    },
}

NEAR_MISSES = {
    "orphaned-tool-result": {"cut-at-turns": partial(windowed, kept=4), "in-parallel": in_parallel},
    "wasteful-encoding": {
        "unescaped": returning(lambda w: json.dumps(russian_rows(w), ensure_ascii=False)),
        "a-few": returning(lambda w: json.dumps(rows(w, lambda: f"{w.prose(40)} Café — fine."))),
        "two-spaces": returning(lambda w: json.dumps(rows(w), indent=2)),
        "code": returning(
            lambda w: "\n".join(f"        x = {{'a': '{w.id()}'}}" for _ in range(60))
        ),
    },
    "resent-reasoning": {
        "stripped": partial(thinking, wrapped="<think>{}</think>", stored=False),
        "typed": partial(thinking, wrapped="{}", stored="typed", field="reasoning_content"),
        "in-code": partial(thinking, wrapped="```xml\n<think>{}</think>\n```"),
        "examples": worked_examples,
    },
    "agent-loop": {
        "after-edits": repeating(
            lambda n: ("edit", {"n": n}, "Saved."), lambda _: ("test", {}, "1 failed")
        ),
        "polling": repeating(lambda n: ("status", {}, f"running, {10 + n}% done"), times=9),
        "paging": repeating(lambda n: ("next", {"page": n}, "Nothing here.")),
        "listed-ids": lambda w: run(
            w,
            [step(w, "approve", {"request_id": f"9f3c1e{n}"}, "Approved.") for n in range(7)],
            task="Approve " + ", ".join(f"9f3c1e{n}" for n in range(7)),
        ),
        "thrice": repeating(lambda _: ("fetch", {}, "Busy."), times=3),
        "plain-text": partial(in_plain_text, moves_on=True),
    },
    "repeated-calls": {
        "sampling": partial(sent, attempts=[5] * 4, gap=0.1),
        "slow-sampling": partial(sent, attempts=[3] * 4, gap=30, temperature=0.8),
        "adaptive-sampling": partial(sent, attempts=[3, 8, 5, 4], gap=3, temperature=1),
        "seeds": partial(sent, attempts=[1, 3, 1, 2], gap=60, seeds=True),
        "rejected": retried_after_rejection,
        "test-runs": partial(sent, attempts=[4, 4, 3, 4], gap=120, apart=5, temperature=0),
        "popular-questions": partial(sent, attempts=[4, 1, 6, 2], gap=0, size=10),
        "hourly": partial(sent, attempts=[3, 1], gap=3600, temperature=0),
    },
    "repeated-side-call": {
        "once": beside("Write a title.", title, turns=[0]),
        "guard": beside("Ist das Gespräch in Ordnung?", lambda w: w.choice(["ja", "ja", "nein"])),
        "reasoned-guard": beside(
            "Check it.", lambda w: json.dumps({"why": w.sentence(), "ok": True})
        ),
        "rewritten-query": beside("Make the last message stand alone.", title, before=True),
        "suggestions": beside("What might they ask next?", lambda w: f"{title(w)}? {title(w)}?"),
        "translation": beside("Put this into French.", lambda w: w.prose(60), "latest"),
    },
    "moving-context": {
        "pinned": attached(lambda e, q, d: [message("system", d), *e[1:], message("user", q)]),
        "retrieved": attached(after_question, varies=True),
        "short": attached(after_question, size=200),
    },
    "repeated-content": {
        "summary": twice(rows, lambda r: f"10 rows, the first {r[0]['note']}\n{json.dumps(r)}"),
        "before-and-after": twice(
            rows, lambda r: json.dumps({"a": r, "b": [*r[1:], {"id": "other"}]})
        ),
        "versions": edited_and_read_again,
        "another-file": in_two_routes(lambda writer, _: numbered(writer, page(writer))),
    },
    "stale-tool-results": {
        "pruned": partial(screenshots, pruned=True),
        "few": partial(screenshots, count=9),
    },
}
