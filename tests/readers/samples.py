"""Small logs for the readers' tests."""

import json

from ctxaudit import readers
from ctxaudit.config import Settings

SYSTEM = "You answer questions about orders, in a sentence or two. " * 6


def record(number, **more):
    messages = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": f"Where is order {number}? Ça presse 📦"},
    ]
    reply = {"role": "assistant", "content": f"Order {number} ships today."}
    return {
        "timestamp": 1_780_000_000 + number,
        "request": {"model": "gpt-4o", "max_tokens": 100, "messages": messages},
        "response": {
            "choices": [{"message": reply, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 7},
        },
    } | more


def conversation(name, steps):
    """Calls that resend their history."""
    history = []
    for step in range(steps):
        history = [*history, {"role": "user", "content": f"{name}, step {step}. " + "More. " * 40}]
        request = {"model": "claude-sonnet-4-5", "max_tokens": 100, "system": SYSTEM}
        yield {"timestamp": 1_780_000_000 + step, "request": request | {"messages": history}}
        history = [*history, {"role": "assistant", "content": f"Done with step {step}."}]


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def read(*sources, **settings):
    return readers.read(sources, Settings(**{"tokenizer": "estimate"} | settings))


def spelled_out(call):
    """All that a call holds, as plain values that compare across runs."""

    def blocks(chain):
        return [(block.part, block.digest, block.tokens, block.layout) for block in chain]

    return call._replace(
        tools=blocks(call.tools),
        system=blocks(call.system),
        messages=blocks(call.messages),
        reply=call.reply and call.reply._replace(blocks=blocks(call.reply.blocks)),
        retrieved=[(str(passage.stored), passage.score, passage.id) for passage in call.retrieved],
    )


def content(reading):
    """What was read, wherever it stood."""
    return [spelled_out(call)._replace(file="", line=0) for call in reading.calls]


def lines(items):
    return [item.line for item in items]
