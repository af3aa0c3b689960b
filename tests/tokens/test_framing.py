import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.tokens import counter_for, rivals
from ctxaudit.tokens.vendors import python, typescript
from ctxaudit.trace import Kind, Part
from tests.tokens.bodies import CHAT_TOOL, CLAUDE_TOOL, FUNCTION, QUESTION, chat, claude, say

o200k = rivals()["o200k_base"]
CATALOG = Catalog(Settings())
MODELS = [
    *("gpt-4o", "gpt-5.4", "claude-sonnet-4-5", "claude-opus-5", "deepseek-v4-pro", "unknown"),
    *("gemini-2.0-flash", "gemini-2.5-flash", "gemini-3.5-flash"),
]


def counter(model, api="openai-chat"):
    return counter_for(CATALOG.model(model), api)


def test_chat_framing_by_generation(sizes):
    history = say("system", "Be brief."), QUESTION, say("assistant", "Yes."), say("user", "Why?")
    text = sum(o200k(message["content"]) for message in history)
    older, newer = sizes(chat(*history), chat(*history, model="gpt-5.4"))
    assert (older, newer) == (text + 4 * 4 + 3, text + 4 * 4 + 2 + 2)


def test_tools_share_the_system_message_before_gpt_5(sizes):
    system = say("system", "Be brief.")
    bare, alone, instructed, shared = sizes(
        chat(),
        chat(tools=[CHAT_TOOL]),
        chat(system, QUESTION),
        chat(system, QUESTION, tools=[CHAT_TOOL]),
    )
    assert alone - bare == o200k(typescript.declaration(FUNCTION)) + 16
    assert shared - instructed == alone - bare - 4


def test_typescript_rendering():
    schema = {
        "$defs": {"Stop": {"properties": {"at": {"type": ["integer", "null"]}}}},
        "properties": {
            "stops": {"type": "array", "items": {"$ref": "#/$defs/Stop"}, "title": "Stops"},
            "by": {"enum": ["bus", "rail"], "default": "bus", "description": "How\n\n to go"},
        },
        "required": ["stops"],
    }
    assert typescript.declaration({"name": "plan", "description": "Go.", "parameters": schema}) == (
        "// Go.\ntype plan = (_: {\n"
        "// Stops\nstops: { at?: number | null }[],\n"
        '// How\n// to go\nby?: "bus" | "rail", // default: "bus"\n'
        "}) => any"
    )


def test_python_rendering():
    assert python.function(FUNCTION).startswith(
        "def get_weather(\n    city: str,\n    unit: Literal['C', 'F'] | None = None,\n) -> dict:\n"
    )


def test_constraints_in_an_output_format_are_free_on_openai(sizes):
    def wanting(**constraints):
        schema = {"type": "object", "properties": {"n": {"type": "integer"}}, **constraints}
        return chat(response_format={"type": "json_schema", "json_schema": {"schema": schema}})

    bare, loose, strict = sizes(chat(), wanting(), wanting(required=["n"], minProperties=1))
    assert bare < loose == strict


@pytest.mark.parametrize(
    ("model", "hidden", "forced"),
    [
        ("claude-sonnet-4-5-20250929", 496, 588),
        ("claude-sonnet-4-20250514", 313, 315),
        ("claude-opus-4-7", 675, 804),
        ("claude-sonnet-5", 354, 474),
    ],
)
def test_claudes_hidden_tool_prompt(sizes, model, hidden, forced):
    tools = [CLAUDE_TOOL]
    bare, one, two, required = sizes(
        claude(model=model),
        claude(model=model, tools=tools),
        claude(model=model, tools=tools * 2),
        claude(model=model, tools=tools, tool_choice={"type": "any"}),
    )
    each = two - one
    assert (one - each - bare, required - each - bare) == (hidden, forced)


def test_claude_counts_alike_through_a_gateway(sizes):
    direct, routed = sizes(
        claude(tools=[CLAUDE_TOOL]), chat(model="anthropic/claude-sonnet-4.5", tools=[CHAT_TOOL])
    )
    assert direct == routed


@pytest.mark.parametrize(("model", "kept"), [("claude-haiku-4-5", 0), ("claude-opus-4-6", 300)])
def test_earlier_thinking_is_billed_by_model(sizes, model, kept):
    def after(thought):
        thinking = {"type": "thinking", "thinking": thought, "signature": "c2ln"}
        reply = say("assistant", [thinking, {"type": "text", "text": "Yes."}])
        return claude(QUESTION, reply, say("user", "Why?"), model=model)

    short, long = sizes(after("the"), after("the" + " the" * 300))
    assert long - short == pytest.approx(kept, rel=0.05)


def test_a_deferred_tool_costs_nothing_until_it_is_loaded(sizes):
    big = CLAUDE_TOOL | {"name": "big", "description": "the " * 500, "defer_loading": True}
    use = say("assistant", [{"type": "tool_use", "id": "1", "name": "get_weather", "input": {}}])
    found = [{"type": "tool_reference", "tool_name": "big"}]
    result = say("user", [{"type": "tool_result", "tool_use_id": "1", "content": found}])
    without, deferred, loaded = sizes(
        claude(tools=[CLAUDE_TOOL]),
        claude(tools=[CLAUDE_TOOL, big]),
        claude(QUESTION, use, result, tools=[CLAUDE_TOOL, big]),
    )
    assert without == deferred < loaded - 500


def test_openai_lists_a_deferred_tool_without_its_parameters(sizes):
    def offering(description):
        schema = {"properties": {"q": {"type": "string", "description": description}}}
        tool = {"type": "function", "name": "find", "parameters": schema, "defer_loading": True}
        return {"model": "gpt-5.4", "input": "Hi", "tools": [{"type": "tool_search"}, tool]}

    assert len(set(sizes(offering("A word"), offering("word " * 300)))) == 1


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "claude-opus-5"])
def test_an_empty_system_block_is_free_on_claude(model):
    assert counter(model).part(Part(Kind.TEXT, "system", opens=True)) == 0


def test_models_that_count_alike_share_a_counter():
    assert counter("gpt-4o") is counter("gpt-4.1") is not counter("gpt-5")
    assert counter("claude-haiku-4-5") is counter("claude-sonnet-4-5", "anthropic")


KEYS = st.sampled_from(
    ["type", "properties", "items", "anyOf", "enum", "$ref", "required", "description", "a"]
)
SCHEMAS = st.recursive(
    st.sampled_from([None, True, 1, "object", "array", "#", "#/properties/a", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
)


@pytest.mark.parametrize("model", MODELS)
@given(schema=SCHEMAS)
def test_any_schema_has_a_count(model, schema):
    for parameters in (schema, {"properties": {"a": schema}}):
        text = json.dumps(FUNCTION | {"parameters": parameters})
        assert counter(model).part(Part(Kind.TOOL, "", text, "get_weather")) > 0


@pytest.mark.parametrize("model", MODELS)
def test_references_that_fan_out_are_cut_short(model):
    def level(n):
        return {"properties": {name: {"$ref": f"#/$defs/{n + 1}"} for name in "abcdef"}}

    schema = level(0) | {"$defs": {str(n): level(n) for n in range(1, 30)}}
    text = json.dumps(FUNCTION | {"parameters": schema})
    assert counter(model).part(Part(Kind.TOOL, "", text, "get_weather")) < 100_000


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", Kind)
def test_a_part_that_was_cut_short_still_counts(model, kind):
    assert counter(model).part(Part(kind, "user", '{"name": "cut sh', "name")) >= 0


def reasoned(ciphertext, *later):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": ciphertext}
    call = {"type": "function_call", "call_id": "c", "name": "look", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": "Sunny."}
    return {"model": "gpt-5-mini", "input": [QUESTION, thought, call, result, *later]}


def test_encrypted_reasoning_is_estimated_by_its_length_until_the_user_speaks(count):
    later = say("assistant", "It is sunny."), say("user", "Thanks.")
    rows = count(*(reasoned("g" * n, *more) for more in ((), later) for n in (1000, 3050)))
    short, long, *afterwards = (row["input_tokens"] for row in rows)
    assert long - short == 2 * 157
    assert afterwards[0] == afterwards[1]
    assert all(sum(row["zones"].values()) == row["input_tokens"] for row in rows)
    assert not any(row["complete"] or row["exact"] for row in rows)


def test_claudes_prompt_for_citations_is_estimated_once(sizes):
    def asked(enabled):
        found = {"type": "search_result", "source": "kb", "citations": {"enabled": enabled}}
        results = [found | {"title": t, "content": [{"type": "text", "text": t}]} for t in "ab"]
        return claude(say("user", results), model="claude-haiku-4-5")

    plain, cited = sizes(asked(False), asked(True))
    assert cited - plain == 538


def test_claudes_tool_prompt_is_shorter_without_parallel_calls(sizes):
    given = {"tools": [CLAUDE_TOOL], "model": "claude-haiku-4-5"}
    choice = {"type": "auto", "disable_parallel_tool_use": True}
    parallel, serial = sizes(claude(**given), claude(**given, tool_choice=choice))
    assert parallel - serial == 208


def test_responses_takes_a_demand_for_the_only_tool_as_naming_it(sizes):
    body = {"model": "gpt-4o", "input": "Hi.", "tools": [{"type": "function", **FUNCTION}]}
    choices = "auto", "required", {"type": "function", "name": FUNCTION["name"]}
    free, required, named = sizes(*(body | {"tool_choice": choice} for choice in choices))
    assert free < required == named
