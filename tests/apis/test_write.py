from copy import deepcopy
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxaudit.apis import Unreadable, write
from ctxaudit.trace import FIVE_MINUTES, HALF_HOUR, Kind, Part
from tests.apis.bodies import BODIES, EDITOR, MARK, POINT, blocks, read, text
from tests.apis.edits import edited, remade, state

HELLO = [{"role": "user", "content": "Hello."}]
SHORT_FORMS = [
    {"model": "gpt-5", "instructions": "Be brief.", "input": "Hello."},
    {"model": "claude-sonnet-4-5", "system": "Be brief.", "messages": HELLO},
    {"model": "gemini-2.5-flash", "systemInstruction": "Be brief.", "contents": "Hello."},
]


def changed(body, section, change):
    call = read(body)
    chain = EDITOR.chain(change(call, blocks(getattr(call, section))))
    return write(body, call, call._replace(**{section: chain}))


@pytest.mark.parametrize("body", [*BODIES.values(), *SHORT_FORMS])
@settings(max_examples=60)
@given(seed=st.integers(0, 2**32))
def test_the_written_request_reads_as_the_edited_call(body, seed):
    original, call = deepcopy(body), read(body)
    after = edited(call, Random(seed))
    assert state(read(write(body, call, after), api=call.api)) == state(after)
    assert body == original
    assert write(body, call, call) == body


@pytest.mark.parametrize("api", BODIES)
def test_an_edit_changes_nothing_else(api):
    def reword(call, found):
        return [remade(call, b, text="No rain.") if b.text == "It is." else b for b in found]

    body = BODIES[api]
    assert repr(changed(body, "messages", reword)) == repr(body).replace("It is.", "No rain.")


def test_a_marker_goes_on_the_result_and_not_inside_it():
    def mark(call, found):
        return [EDITOR.marked(b, FIVE_MINUTES if b.role == "tool" else None) for b in found]

    messages = changed(BODIES["bedrock"], "messages", mark)["messages"]
    assert messages[2]["content"] == [*BODIES["bedrock"]["messages"][2]["content"], POINT]
    assert POINT not in messages[0]["content"]


def test_a_marked_string_becomes_a_block():
    def marking(lifetime):
        return lambda call, found: [EDITOR.marked(found[0], lifetime)]

    assert changed(SHORT_FORMS[1], "system", marking(FIVE_MINUTES))["system"] == [
        text("Be brief.") | MARK
    ]
    content = [text("Hello.", "input_text") | {"prompt_cache_breakpoint": {"mode": "explicit"}}]
    written = changed(SHORT_FORMS[0], "messages", marking(HALF_HOUR))
    assert written["input"] == [{"role": "user", "content": content}]


@pytest.mark.parametrize("api", ["anthropic", "openai-responses"])
def test_deferring_adds_the_search_tool_once(api):
    def defer(call, found):
        return [remade(call, b, deferred=b.name == "atlas") for b in found]

    once = changed(BODIES[api], "tools", defer)
    assert once["tools"][0]["type"].startswith("tool_search")
    assert once["tools"][-1] == BODIES[api]["tools"][-1] | {"defer_loading": True}
    assert len(changed(once, "tools", lambda call, found: found[::-1])["tools"]) == 4


def test_dropping_every_tool_drops_the_choice_among_them():
    body = BODIES["openai-chat"] | {"tool_choice": "auto", "parallel_tool_calls": True}
    assert changed(body, "tools", lambda call, found: []).keys() == {"model", "seed", "messages"}


def test_the_billing_header_survives():
    header = text("x-anthropic-billing-header: cch=1;")
    body = SHORT_FORMS[1] | {"system": [header, text("Be brief.")]}
    written = changed(
        body, "system", lambda call, found: [found[0], remade(call, found[1], text="Hm.")]
    )
    assert written["system"] == [header, text("Hm.")]


def test_a_cut_gemini_result_is_still_an_object():
    def cut(call, found):
        return [remade(call, b, text='{"ra') if b.role == "tool" else b for b in found]

    result = changed(BODIES["gemini"], "messages", cut)["contents"][2]["parts"][0]
    assert result == {"functionResponse": {"name": "weather", "response": {"output": '{"ra'}}}


@pytest.mark.parametrize(
    ("model", "key"), [("o3", "max_completion_tokens"), ("deepseek-flash", "max_tokens")]
)
def test_the_limit_takes_the_key_that_the_model_accepts(model, key):
    body = {"model": model, "messages": HELLO}
    call = read(body)
    after = call._replace(options=call.options._replace(output_limit=64))
    assert write(body, call, after) == body | {key: 64}


def test_instructions_become_a_developer_message():
    call = read(SHORT_FORMS[0])
    after = call._replace(options=call.options._replace(instructions=False))
    developer = {"role": "developer", "content": "Be brief."}
    assert write(SHORT_FORMS[0], call, after) == {"model": "gpt-5", "input": [developer, *HELLO]}


def test_history_at_the_provider_is_neither_written_nor_changed():
    call = read(SHORT_FORMS[0])
    held = EDITOR.block(call, Part(Kind.TEXT, "assistant", "Earlier.", opens=True))
    asked = call.messages.block
    before = call._replace(messages=EDITOR.chain([held, asked]), inherited=1)
    after = before._replace(messages=EDITOR.chain([held, remade(call, asked, text="Hi.")]))
    assert write(SHORT_FORMS[0], before, after)["input"] == "Hi."
    with pytest.raises(Unreadable, match="stored at the provider"):
        write(SHORT_FORMS[0], before, call)
