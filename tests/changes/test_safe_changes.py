"""A default `fix` loses nothing, whatever the application does to its prompts."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.cache_faults import fresh_cache_key
from tests.traffic import Writer, chat, claude, marked_last, message, moment, openai, text

SYSTEMS = "fixed", "clock", "only a clock", "tenant", "documents", "shuffled"
HISTORIES = "whole", "sliding", "summarized", "masked"
ASIDES = None, "own system", "same system", "last exchange"
KEYS = None, "tenant", "call"
TITLE = "Please give this whole conversation a short title."


def traffic(seed, api, system_kind, history_kind, aside, keys):
    """Records of three tenants' chats, each with its tenant."""
    writer = Writer(seed)
    rules, titles = writer.prose(1200), writer.prose(40)
    documents = [writer.prose(150) for _ in range(5)]

    def system(second, own):
        return {
            "fixed": rules,
            "clock": f"Time: {moment(second)}\n{rules}",
            "only a clock": f"Time: {moment(second)}",
            "tenant": f"Time: {moment(second)}\n{own}\n{rules}",
            "documents": "\n\n".join([moment(second), rules, *writer.sample(documents, 4)]),
            "shuffled": "\n".join(writer.sample([rules, *documents], 6)),
        }[system_kind]

    def sent(history):
        if len(history) < 5 or history_kind == "whole":
            return history
        if history_kind == "masked":
            return [*history[:-3], message("user", writer.prose(20)), *history[-2:]]
        summary = [message("user", writer.prose(30)), message("assistant", "Noted.")]
        return [*summary * (history_kind == "summarized"), *history[-5:]]

    def record(second, reply, system, messages, tenant):
        if api == "claude":
            return claude(
                second, reply, system=[text(system, True)], messages=marked_last(messages)
            )
        key = {"tenant": tenant, "call": f"{tenant}-{writer.id()}"}.get(keys)
        messages = [message("system", system), *messages]
        return openai(second, reply, messages=messages, prompt_cache_key=key)

    for number, tenant in enumerate(["acme", "birch", "cedar"]):
        own, history = writer.prose(300), []
        for second in range(400 * number, 400 * number + 210, 30):
            history = [*history, message("user", writer.prose(60))]
            reply, head, messages = writer.prose(250), system(second, own), sent(history)
            yield tenant, record(second, reply, head, messages, tenant)
            history = [*history, message("assistant", reply)]
            asked = [*messages[-1 if aside == "last exchange" else 0 :], history[-1]]
            if aside:
                head = head if aside == "same system" else titles
                yield (
                    tenant,
                    record(second + 5, "Title", head, [*asked, message("user", TITLE)], tenant),
                )


def sentences(value):
    return set(re.findall(r"[A-Z][a-z]*(?: [a-z]+){5,}\.|\d\d:\d\d:\d\d", json.dumps(value)))


def system_of(request):
    return request.get("system") or [m for m in request["messages"] if m["role"] == "system"]


@pytest.fixture
def fixed(cli, log, tmp_path):
    def run(records, *flags):
        out = tmp_path / "fixed.jsonl"
        out.unlink(missing_ok=True)
        assert cli("fix", log(records), "--output", out, *flags).status == 0
        return [json.loads(line)["request"] for line in out.read_text().splitlines()]

    return run


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.tuples(
        st.integers(0, 99),
        *map(st.sampled_from, (["claude", "openai"], SYSTEMS, HISTORIES, ASIDES, KEYS)),
    )
)
def test_a_default_fix_loses_nothing(fixed, shape):
    tenants, records = zip(*traffic(*shape), strict=True)
    tenant_of = {}
    for tenant, record, new in zip(tenants, records, fixed(records), strict=True):
        old = record["request"]
        assert sentences(old) <= sentences(new)
        assert (TITLE in sentences(old)) == (TITLE in sentences(new))
        assert system_of(new)
        if shape[2] in ("fixed", "clock", "shuffled"):
            assert {s for s in sentences(system_of(old)) if " " in s} <= sentences(system_of(new))
        if key := new.get("prompt_cache_key"):
            assert tenant_of.setdefault(key, tenant) == tenant


def test_keys_of_unrelated_calls_are_merged_only_when_asked(fixed):
    records = fresh_cache_key(Writer(1))
    assert len({request["prompt_cache_key"] for request in fixed(records)}) == len(records)
    assert len({request["prompt_cache_key"] for request in fixed(records, "--unsafe")}) == 1


def test_a_conversation_keeps_its_first_key(fixed):
    writer = Writer(1)
    records = chat(writer, 6, writer.prose(1500))
    for number, record in enumerate(records):
        record["request"]["prompt_cache_key"] = f"call-{number}"
    assert {request["prompt_cache_key"] for request in fixed(records)} == {"call-0"}
