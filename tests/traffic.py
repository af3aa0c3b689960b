"""Seeded builders of records, for tests and fixtures."""

import copy
import random
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
CLAUDE = "claude-sonnet-4-5"
GPT = "gpt-4o"
MARKER = {"cache_control": {"type": "ephemeral"}}

_WHO = "The customer|A courier|The store|Our team|The driver|A manager|The bank|Each member"
_DOES = "checks|returns|approves|records|ships|reviews|cancels|confirms|updates|holds|prints|signs"
_KIND = "late|new|open|damaged|second|urgent|large|missing|paid|local|weekly|final"
_WHAT = "order|refund|parcel|invoice|ticket|label|receipt|claim|booking|account|report|delivery"
_WHEN = (
    "before noon|after payment|on request|at the depot|by email|within a week|without a fee"
    "|in the app|during the sale|for the region|with a note|under the policy"
)


class Writer(random.Random):
    def sentence(self):
        who, does, kind, what, when = (
            self.choice(words.split("|")) for words in (_WHO, _DOES, _KIND, _WHAT, _WHEN)
        )
        return f"{who} {does} the {kind} {what} {when}."

    def prose(self, tokens):
        """About that many tokens."""
        return " ".join(self.sentence() for _ in range(max(1, round(tokens / 9.8))))

    def id(self):
        return f"{self.getrandbits(64):016x}"

    def tools(self, count, tokens=150):
        """Anthropic tool definitions."""
        names = [f"{does[:-1]}_{what}" for does in _DOES.split("|") for what in _WHAT.split("|")]
        properties = {"id": {"type": "string"}, "note": {"type": "string"}}
        return [
            {
                "name": name,
                "description": self.prose(tokens),
                "input_schema": {"type": "object", "properties": copy.deepcopy(properties)},
            }
            for name in self.sample(names, count)
        ]


def moment(seconds):
    return (START + timedelta(seconds=seconds)).isoformat()


def message(role, content):
    return {"role": role, "content": content}


def text(words, marked=False):
    return {"type": "text", "text": words, **(MARKER if marked else {})}


def marked_last(messages):
    messages = copy.deepcopy(messages)
    last = messages[-1]
    if isinstance(last["content"], str):
        last["content"] = [text(last["content"])]
    last["content"][-1] |= MARKER
    return messages


def claude(seconds, reply="Done.", stop="end_turn", **request):
    content = [text(reply)] if isinstance(reply, str) else reply
    response = {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}
    request = {"model": CLAUDE, "max_tokens": 1500, **request}
    return copy.deepcopy({"timestamp": moment(seconds), "request": request, "response": response})


def openai(seconds, reply="Done.", stop="stop", **request):
    """Pass None to leave a default key out."""
    request = {"model": GPT, "max_completion_tokens": 1500, **request}
    choice = {"message": message("assistant", reply), "finish_reason": stop}
    return {
        "timestamp": moment(seconds),
        "request": {key: copy.deepcopy(v) for key, v in request.items() if v is not None},
        "response": {"object": "chat.completion", "choices": [choice]},
    }


def chat(writer, turns, system, start=0, question=60, answer=200, **request):
    """An OpenAI conversation that resends all of its history."""
    history, records = [message("system", system)], []
    for turn in range(turns):
        history.append(message("user", writer.prose(question)))
        reply = writer.prose(answer)
        records.append(openai(start + 25 * turn, reply, messages=history, **request))
        history.append(message("assistant", reply))
    return records


def agent(writer, steps, system, tools, used=None, start=0, gap=10, result=200, **request):
    """A well-cached Claude tool loop that takes the first `used` tools in turn."""
    history, records = [message("user", writer.prose(40))], []
    head = {"tools": tools, "system": [text(system, marked=True)], **request}
    for step in range(steps):
        name = tools[step % (used or len(tools))]["name"]
        arguments = {"id": writer.id()[:6], "note": writer.sentence()}
        use = {"type": "tool_use", "id": f"toolu_{writer.id()}", "name": name, "input": arguments}
        messages = marked_last(history)
        records.append(claude(start + gap * step, [use], "tool_use", messages=messages, **head))
        output = {"type": "tool_result", "tool_use_id": use["id"], "content": writer.prose(result)}
        history += [message("assistant", [use]), message("user", [output])]
    return records
