"""Makes the logs of `ctxaudit demo` from the text in source/: `python examples/demo/make.py`.

They are three days of an invented bike shop. No model was called, so the replies carry no usage.
"""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from string import Template

import yaml

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HERE = Path(__file__).parent
START = datetime(2026, 12, 1, tzinfo=UTC)
DAYS = 3
QUESTIONS_A_DAY = 200
ALERTS_A_DAY = 2
MARKER = {"cache_control": {"type": "ephemeral"}}


def support_bot():
    """Its faults: a clock opens the system prompt, and the articles come in the order of ids."""
    random = Random(1)
    prompt = read("support-prompt.md")
    articles = yaml.safe_load(read("help-centre.yaml"))
    questions = [(article, asked) for article in articles for asked in article["asked"]]
    for now in moments(random, QUESTIONS_A_DAY):
        best, asked = random.choice(questions)
        others = random.sample([each for each in articles if each != best], random.randint(5, 7))
        found = sorted([best, *others], key=articles.index)
        scores = [random.randint(*(84, 95) if each == best else (52, 71)) / 100 for each in found]
        sources = "".join(
            f"[Source {number}] {each['title']}\n{each['text']}\n\n"
            for number, each in enumerate(found, 1)
        )
        question = Template(asked).substitute(order=order_number(random))
        answer = Template(best["answer"]).substitute(source=f"[Source {found.index(best) + 1}]")
        messages = [
            {"role": "system", "content": f"Current time: {now:%Y-%m-%d %H:%M:%S} UTC\n{prompt}"},
            {"role": "user", "content": f"{sources}Question: {question}"},
        ]
        reply = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        yield {
            "timestamp": now.isoformat(),
            "request": {"model": "gpt-5.4", "max_completion_tokens": 1000, "messages": messages},
            "response": {"object": "chat.completion", "choices": [reply]},
            "retrieved": [
                {"text": each["text"], "score": score}
                for each, score in zip(found, scores, strict=True)
            ],
        }


def on_call_agent():
    """Its faults: it loads every tool of nine MCP servers, and its log search has no limit."""
    random = Random(2)
    script = yaml.safe_load(read("on-call.yaml"))
    fixed = {
        "model": "claude-opus-5-5",
        "max_tokens": 4096,
        "tools": list(tools()),
        "system": [text(script["prompt"]) | MARKER],
    }
    for now in moments(random, ALERTS_A_DAY):
        incident = random.choice(script["incidents"])
        alert = f"{now:%d %b %H:%M} UTC, {incident['service']}: {incident['alert']}"
        history, latest = [], text(alert)
        for said, tool, arguments, result in investigation(incident, now, random):
            call_id = f"toolu_{random.getrandbits(96):024x}"
            use = {"type": "tool_use", "id": call_id, "name": f"mcp__{tool}", "input": arguments}
            reply = {"role": "assistant", "content": [text(said), use] if tool else [text(said)]}
            stop = "tool_use" if tool else "end_turn"
            yield {
                "timestamp": now.isoformat(),
                "request": fixed | {"messages": [*history, user(latest | MARKER)]},
                "response": {"type": "message", **reply, "stop_reason": stop},
            }
            history += [user(latest), reply]
            latest = {"type": "tool_result", "tool_use_id": call_id, "content": result}
            now += timedelta(seconds=random.randint(4, 15))


def investigation(incident, now, random):
    """Each step: what the agent says, the tool that it calls, the arguments and the result."""
    service, sha = incident["service"], f"{random.getrandbits(28):07x}"
    repo = {"repo": f"fernhollow/{service}"}
    pods = "\n".join(
        f"{service}-{random.getrandbits(20):05x} Running restarts=0 age=21m image={sha}"
        for _ in range(3)
    )
    query = {"promql": incident["promql"], "minutes": 30}
    search = {"service": service, "minutes": 30}
    lines = "\n".join(service_log(incident, now, random))
    commit = f"{sha} {now - timedelta(minutes=26):%Y-%m-%d %H:%M} {incident['commit']}"
    post = {"channel": "#incidents", "text": Template(incident["verdict"]).substitute(sha=sha)}
    return [
        ("Confirming the symptom.", "metrics__query", query, json.dumps(incident["series"])),
        ("It began about 20 minutes ago. Reading the logs.", "logs__search", search, lines),
        (incident["noticed"], "kubernetes__list_pods", {"deployment": service}, pods),
        ("They are healthy, but new.", "github__list_commits", repo | {"limit": 1}, commit),
        ("That fits the timing.", "github__get_commit", repo | {"sha": sha}, incident["diff"]),
        ("The change explains the errors.", "slack__post_message", post, "Posted."),
        (f"The likely cause is {sha}. I have posted the details to #incidents.", None, None, None),
    ]


def service_log(incident, now, random):
    for ago in sorted(random.sample(range(1800), random.randint(550, 800)), reverse=True):
        is_fault = ago < 1200 and random.random() < 0.04
        line = Template(incident["fault"] if is_fault else random.choice(incident["routine"]))
        values = {"id": random.randint(1000, 9999), "ms": random.randint(12, 480)}
        said = line.substitute(values, order=order_number(random))
        yield f"{now - timedelta(seconds=ago):%Y-%m-%dT%H:%M:%SZ} {said}"


def tools():
    for server, listed in yaml.safe_load(read("tools.yaml")).items():
        for name, parameters in listed.items():
            about = parameters.pop("about")
            properties = {
                key.rstrip("?"): dict(zip(("type", "description"), it.split(": ", 1), strict=True))
                for key, it in parameters.items()
            }
            required = [key for key in parameters if not key.endswith("?")]
            schema = {"type": "object", "properties": properties, "required": required}
            yield {"name": f"mcp__{server}__{name}", "description": about, "input_schema": schema}


def moments(random, each_day):
    """Between 07:00 and 22:00, in order."""
    for day in range(DAYS):
        for second in sorted(random.sample(range(7 * 3600, 22 * 3600), each_day)):
            yield START + timedelta(days=day, seconds=second)


def order_number(random):
    return f"FH-{random.randint(310_000, 319_999)}"


def text(words):
    return {"type": "text", "text": words}


def user(block):
    return {"role": "user", "content": [block]}


def read(name):
    return (HERE / "source" / name).read_text(encoding="utf-8")


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


LOGS = {"support.jsonl.zst": support_bot, "agent.jsonl.zst": on_call_agent}

if __name__ == "__main__":
    for name, records in LOGS.items():
        (HERE / "logs" / name).write_bytes(zstd.compress(jsonl(records()), level=15))
