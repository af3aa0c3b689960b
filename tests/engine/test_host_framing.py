"""What a scan learns from the calls that have usage."""

import pytest

from ctxaudit.assembly import load
from ctxaudit.assembly.framing import BilledSize, learn
from ctxaudit.catalog import Catalog
from ctxaudit.changes.editor import Editor
from ctxaudit.config import Settings
from ctxaudit.trace import EMPTY
from tests.tokens.bodies import CHAT_TOOL, chat, say


def request(n):
    turns = [say("user", f"Question {n}."), say("assistant", "Yes.")] * (n % 4)
    tools = {"tools": [CHAT_TOOL]} if n % 3 == 0 else {}
    question = say("user", f"Order {n}. " + "Where is my parcel? " * (5 + n * 37 % 190))
    return chat(*turns, question, model="house-model", **tools)


def billed(call, fixed):
    return round(1.15 * call.own_tokens) + fixed + 6 * call.messages.depth + 120 * bool(call.tools)


def trace(records):
    return load(records, Settings()).calls


def logged(fixed, calls=30):
    """The records, of which every fifth lacks usage, and what each was billed."""
    sizes = [billed(call, fixed) for call in trace([request(n) for n in range(calls)])]
    records = [{"request": request(n)} for n in range(calls)]
    for n in (n for n in range(calls) if n % 5):
        records[n]["response"] = {"usage": {"prompt_tokens": sizes[n], "completion_tokens": 5}}
    return records, sizes


@pytest.mark.parametrize("fixed", [0, 150, 2000])
def test_calls_with_no_usage_are_counted_as_the_host_billed_the_others(fixed):
    records, sizes = logged(fixed)
    calls = trace(records)
    assert [call.input_tokens for call in calls] == pytest.approx(sizes, rel=0.02)
    for call in calls:
        assert call.usage is None or call.input_tokens == call.usage.input
        assert call.own_tokens == trace([request(call.number)])[0].own_tokens
        assert sum(call.zones) == call.input_tokens
        assert (call.zones.unseen > 0) == (fixed == 2000)


def test_text_that_a_change_removes_takes_none_of_the_hosts_prompt_with_it():
    calls = trace(logged(150)[0])
    assert [call.scaled(100) for call in calls] == pytest.approx([115] * len(calls), abs=3)


def test_a_changed_request_loses_the_framing_of_its_lost_messages_and_tools():
    call = trace(logged(150)[0])[3]
    editor = Editor(Catalog(Settings()), "estimate")
    short = editor.edit(call, tools=EMPTY, messages=editor.chain([call.messages.block]))
    [sent] = trace([chat(say("user", call.messages.block.text), model="house-model")])
    assert short.input_tokens == pytest.approx(billed(sent, 150), rel=0.02)


def test_a_wild_figure_does_not_move_the_fit():
    records, sizes = logged(150)
    records[7]["response"]["usage"]["prompt_tokens"] *= 9
    assert [c.input_tokens for c in trace(records)[::5]] == pytest.approx(sizes[::5], rel=0.02)


def test_projected_usage_teaches_nothing():
    records, _ = logged(150)
    for record in records:
        if "response" in record:
            usage = record.pop("response")["usage"]
            record["projected_usage"] = {"input_tokens": usage["prompt_tokens"]}
    calls = trace(records)
    assert calls[1].usage.projected
    assert calls[5].input_tokens == trace([request(5)])[0].input_tokens


def test_prompts_that_a_server_cut_teach_nothing():
    seen = [BilledSize(own, 1, False, min(own + 100, 2048)) for own in range(300, 9000, 250)]
    framing = learn(seen, is_exact=False)
    assert (framing.ratio, framing.fixed + framing.per_block) == pytest.approx((1, 100), rel=0.03)


def test_a_ratio_alone_is_kept_where_it_explains_the_usage():
    seen = [BilledSize(own, 2, False, round(own * 1.3)) for own in range(300, 3000, 100)]
    assert learn(seen, is_exact=False) is None
