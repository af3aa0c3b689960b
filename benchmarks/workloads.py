"""Seeded logs of the shapes that decide speed. Each takes a size and yields records."""

import random
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

Json = dict[str, Any]

WORDS = """
able accept after again allow answer apply arrive ask balance basket before begin between bring
build button cancel carry change charge check choose clear close collect confirm copy correct
cover create customer daily damage deliver depot detail direct early either email enough enter
every expect explain file finish follow forward free further gather give handle help hold include
inside invoice issue keep label large later leave letter level limit local manage member message
method minute missing month move name need never note notice number offer office open order other
parcel pass payment period place plan point policy price print process quick reach reason receive
record refund region remove repair reply report request return review route rule safe second send
service share ship short show sign simple small start state status stock store supply support team
ticket time total track travel under update urgent value verify wait week weight where window write
""".split()  # noqa: SIM905
MARKER = {"cache_control": {"type": "ephemeral"}}
START = 1_780_000_000


class Source(random.Random):
    def prose(self, words: int) -> str:
        chosen = self.choices(WORDS, k=words)
        lines = (" ".join(chosen[at : at + 13]) for at in range(0, words, 13))
        return " ".join(f"{line.capitalize()}." for line in lines)

    def tools(self, number: int) -> list[Json]:
        schema = {"type": "object", "properties": {"path": {"type": "string"}}}
        return [
            {"name": f"{word}_item", "description": self.prose(150), "input_schema": schema}
            for word in self.sample(WORDS, number)
        ]


def _gpt(at: float, system: str, messages: list[Json], reply: str) -> Json:
    messages = [{"role": "system", "content": system}, *messages]
    choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
    return {
        "timestamp": START + at,
        "request": {"model": "gpt-4o", "max_completion_tokens": 2000, "messages": messages},
        "response": {"choices": [choice]},
    }


def _conversation(source: Source, at: float, system: str, turns: int, words: int) -> Iterator[Json]:
    history: list[Json] = []
    for turn in range(turns):
        history.append({"role": "user", "content": source.prose(words // 4)})
        reply = source.prose(words - words // 4)
        yield _gpt(at + 20 * turn, system, history, reply)
        history.append({"role": "assistant", "content": reply})


def _steps(source: Source, tools: list[Json], words: int) -> Iterator[tuple[Json, Json]]:
    while True:
        ref, name = f"toolu_{source.getrandbits(80):020x}", source.choice(tools[:6])["name"]
        use = {"type": "tool_use", "id": ref, "name": name, "input": {"path": source.prose(4)}}
        yield use, {"type": "tool_result", "tool_use_id": ref, "content": source.prose(words)}


def agents(source: Source, sessions: int) -> Iterator[Json]:
    """Claude tool loops of 90 steps, with 20 tools, each call resending all before it."""
    system = [{"type": "text", "text": source.prose(3700), **MARKER}]
    head = {"model": "claude-sonnet-4-5", "max_tokens": 2000, "system": system}
    tools = source.tools(20)
    for session in range(sessions):
        history, last = [], {"type": "text", "text": source.prose(50)}
        for step, (use, result) in enumerate(islice(_steps(source, tools, 460), 90)):
            messages = [*history, {"role": "user", "content": [last | MARKER]}]
            yield {
                "timestamp": START + 1000 * session + 10 * step,
                "request": head | {"tools": tools, "messages": messages},
                "response": {"role": "assistant", "content": [use], "stop_reason": "tool_use"},
            }
            history.append({"role": "user", "content": [last]})
            history.append({"role": "assistant", "content": [use]})
            last = result


def chats(source: Source, sessions: int) -> Iterator[Json]:
    """GPT conversations of 12 turns."""
    system = source.prose(1100)
    for session in range(sessions):
        yield from _conversation(source, 300 * session, system, 12, 370)


def retrievals(source: Source, calls: int) -> Iterator[Json]:
    """Questions with ten scored chunks, none of them ever sent twice."""
    system = "Answer from the sources, and cite each as [Source N]."
    for call in range(calls):
        found = [{"text": source.prose(370), "score": source.random()} for _ in range(10)]
        chunks = "\n\n".join(f"[Source {n}] {chunk['text']}" for n, chunk in enumerate(found, 1))
        question = f"<context>\n{chunks}\n</context>\n\nQuestion: {source.prose(13)}"
        reply = f"{str(found[0]['text']).partition('.')[0]} [Source 1]."
        record = _gpt(5 * call, system, [{"role": "user", "content": question}], reply)
        yield record | {"retrieved": found}


def small_calls(source: Source, calls: int) -> Iterator[Json]:
    """One-line classifications, each with its logged usage."""
    system = source.prose(40)
    for call in range(calls):
        asked = [{"role": "user", "content": source.prose(20)}]
        record = _gpt(call / 10, system, asked, source.prose(5))
        record["response"]["usage"] = {"prompt_tokens": 76 + call % 3, "completion_tokens": 6}
        yield record


def many_sessions(source: Source, sessions: int) -> Iterator[Json]:
    """Two-turn conversations that share one system prompt."""
    system = source.prose(1100)
    for session in range(sessions):
        yield from _conversation(source, session / 2, system, 2, 60)


def many_prompts(source: Source, prompts: int) -> Iterator[Json]:
    """Two calls for each of many unrelated system prompts."""
    for prompt in range(prompts):
        yield from _conversation(source, prompt, source.prose(300), 2, 60)


def long_session(source: Source, steps: int) -> Iterator[Json]:
    """One Claude Code transcript, never compacted."""
    ids, size = count(), 15_000

    def line(kind: str, step: int, message: Json) -> Json:
        number = next(ids)
        links = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None}
        time = START + 8 * step
        return {"type": kind, "sessionId": "s", "timestamp": time, "message": message, **links}

    yield line("user", 0, {"role": "user", "content": source.prose(50)})
    for step, (use, result) in enumerate(islice(_steps(source, source.tools(6), 100), steps)):
        cached = {"cache_read_input_tokens": size, "cache_creation_input_tokens": 180}
        reply = {"id": f"msg_{step:020}", "model": "claude-sonnet-4-6", "role": "assistant"}
        usage = {"input_tokens": 3, "output_tokens": 60, **cached}
        yield line("assistant", step, reply | {"content": [use], "usage": usage})
        yield line("user", step, {"role": "user", "content": [result]})
        size += 180


def huge_request(source: Source, megabytes: int) -> Iterator[Json]:
    """One request of that size."""
    pages = "\n\n".join(source.prose(1450) for _ in range(100 * megabytes))
    yield _gpt(0, source.prose(100), [{"role": "user", "content": pages}], "Done.")


# Each with its usual size.
WORKLOADS: dict[str, tuple[Callable[[Source, int], Iterator[Json]], int]] = {
    "agents": (agents, 28),
    "chats": (chats, 700),
    "retrievals": (retrievals, 2000),
    "small-calls": (small_calls, 1_000_000),
    "many-sessions": (many_sessions, 100_000),
    "many-prompts": (many_prompts, 20_000),
    "long-session": (long_session, 5000),
    "huge-request": (huge_request, 50),
}
