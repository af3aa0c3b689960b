"""Logs to divide, and what must be the same in their reports."""

import json
from dataclasses import replace

from ctxaudit.config import Settings
from tests.traffic import MARKER, Writer, claude, message, openai, text

ALONE = Settings(jobs=1, tokenizer="estimate")
SAVINGS = {"saving_usd": None, "safe_saving_usd": None}


def talk(writer, start, system, model, turns):
    """A conversation that no session id names."""
    history = []
    for turn in range(turns):
        history.append(message("user", writer.prose(30)))
        at, reply = start + turn * writer.choice([20, 21, 22]), writer.prose(40)
        if model == "claude":
            yield claude(at, reply, system=[text(system) | MARKER], messages=list(history))
        else:
            yield openai(at, reply, messages=[message("system", system), *history])
        history.append(message("assistant", reply))


def traffic(seed, conversations=45):
    """Three prompts side by side, with lulls that outlast a cache. Some calls log their usage."""
    writer, records, start = Writer(seed), [], 0
    prompts = [(writer.prose(1500), model) for model in ("claude", "gpt", "gpt")]
    for _ in range(conversations):
        start += writer.choice([0, 0.5, 40, 200, 700, 4000])
        system, model = writer.choice(prompts)
        records += talk(writer, start, system, model, writer.randint(1, 3))
    for record in records:
        record["response"]["id"] = f"id_{writer.getrandbits(90):x}"
        if "choices" not in record["response"] and writer.random() < 0.3:
            size = len(json.dumps(record["request"])) // writer.choice([4, 4.3, 4.6])
            record["response"]["usage"] = {"input_tokens": int(size), "output_tokens": 50}
    return records


def clocked(count=120):
    """One prompt with all the traffic, and a time at its top."""
    writer = Writer(1)
    system = writer.prose(1500)
    for n in range(count):
        top = f"The time is 2026-03-02 {9 + n // 60:02}:{n % 60:02}:00.\n"
        yield from talk(writer, 60 * n, top + system, "gpt", 1)


def saved(folder, records, files=1):
    folder.mkdir(exist_ok=True)
    lines = [json.dumps(record) + "\n" for record in records]
    for number in range(files):
        (folder / f"{number}.jsonl").write_text("".join(lines[number::files]))
    return [folder]


def counted(result):
    prompts = {prompt.id: prompt.totals for prompt in result.prompts}
    totals = replace(result.totals, **SAVINGS)
    return totals, prompts, result.notes, result.skipped, result.projection.cost_usd, result.files
