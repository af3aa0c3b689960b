"""Questions whose answers are known, and models whose behaviour is, for `verify` and `probe`."""

import json
import re

from tests import rag
from tests.provider import Reply
from tests.traffic import Writer

UNSURE = "The sources do not say."


def code(locker):
    return str(10_000 + locker * 7919 % 89_999)


def lockers(calls, ranks=(0,), chunks=5, graded=True, system=rag.SYSTEM, first=0, **request):
    """The chunk of each rank in turn holds the answer."""
    writer, records = Writer(1), []
    for n in range(first, first + calls):
        numbers = [100 + chunks * n + k for k in range(chunks)]
        texts = [f"{writer.prose(20)} Locker {each} opens with {code(each)}." for each in numbers]
        asked = numbers[ranks[n % len(ranks)]]
        prompt = rag.prompt(rag.sources(texts), f"What is the code of locker {asked}?")
        record = rag.ask(prompt, 20 * n, f"It is {code(asked)}.", system, **request)
        record["retrieved"] = rag.logged(texts, [1 - k / 30 for k in range(chunks)])
        records.append(record | ({"expected": code(asked)} if graded else {}))
    return records


def asked(prompt):
    return int(re.findall(r"code of locker (\d+)\?", prompt)[-1])


def reader(prompt):
    found = re.search(rf"Locker {asked(prompt)} opens with (\d+)", prompt)
    return f"The code is {found[1]} [Source 1]." if found else UNSURE


def is_cut(prompt):
    return "[Source 4]" not in prompt


def chat(model):
    """A provider's `answer`. The model gives a text, a message, or a status to fail with."""

    def answer(seen):
        prompt = json.dumps(seen.json["messages"])
        said = model(prompt)
        if isinstance(said, int):
            return Reply({"error": {"message": "No."}}, said, {"Retry-After": "0"})
        message = {"role": "assistant"} | (said if isinstance(said, dict) else {"content": said})
        usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": 10}
        return Reply({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})

    return answer
