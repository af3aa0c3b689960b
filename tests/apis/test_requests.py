import json
import re
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxaudit import apis
from ctxaudit.trace import FIVE_MINUTES, HALF_HOUR, ONE_HOUR, Kind, Options
from tests.apis.bodies import BODIES, MARK, PNG, SCHEMA, SECTIONS, SENT, blocks, read, text

formats = pytest.mark.parametrize("api", BODIES)


def asking(content, model="claude-sonnet-4-5", **fields):
    return {"model": model, "messages": [{"role": "user", "content": content}], **fields}


@formats
def test_every_format_gives_the_same_conversation(api):
    call = read(BODIES[api])
    assert call.api == api
    assert [(b.kind, b.role, b.text) for b in blocks(call.system) + blocks(call.messages)] == [
        (Kind.TEXT, "system", "Be brief."),
        (Kind.TEXT, "system", "Use metric units."),
        (Kind.TEXT, "user", "Is it raining?"),
        (Kind.MEDIA, "user", ""),
        (Kind.TEXT, "assistant", "Let me look."),
        (Kind.TOOL_CALL, "assistant", SENT),
        (Kind.TOOL_RESULT, "tool", '{"rain":true}'),
        (Kind.TEXT, "assistant", "It is."),
        (Kind.TEXT, "user", "Thanks."),
    ]
    _, image, _, used, result, *_ = blocks(call.messages)
    assert (image.media.width, image.media.height, image.unseen) == (640, 480, False)
    assert used.ref == result.ref != ""
    assert call.tools.digest == read(BODIES["anthropic"]).tools.digest
    assert list(json.loads(call.tools.block.text)["parameters"]["properties"]) == ["zone", "city"]


@pytest.mark.parametrize(
    "body",
    [
        *BODIES.values(),
        {"model": "gpt-5", "instructions": "Be brief.", "input": "Hello."},
        asking("Hello.", system="Be brief."),
        {"contents": "Hello.", "systemInstruction": {"parts": {"text": "Be brief."}}},
    ],
)
def test_a_path_leads_to_its_block(body):
    call = read(body)
    for section in SECTIONS:
        for link in getattr(call, section).since(0):
            node = body
            for key, index in re.findall(r"(\w+)|\[(\d+)\]", apis.path_of(call, section, link)):
                node = node[key or int(index)]
            block, found = link.block, json.dumps(node, separators=(",", ":"), ensure_ascii=False)
            if block.kind in (Kind.TOOL, Kind.TOOL_CALL):
                assert f'"{block.name}"' in found
            else:
                assert node == block.text or (PNG if block.media else block.text) in found


def test_a_path_leaves_out_inherited_messages():
    body = BODIES["openai-responses"] | {"previous_response_id": "resp_1"}
    call = read(body)._replace(inherited=2)
    assert apis.path_of(call, "messages", call.messages) == "input[4].content"
    assert apis.path_of(call, "messages", call.messages.cut(1)) == "previous_response_id"


@pytest.mark.parametrize(
    ("model", "marker", "lifetime"),
    [
        ("claude-sonnet-4-5", MARK, FIVE_MINUTES),
        ("anthropic/claude-sonnet-4.5", {"cache_control": {"ttl": "1h"}}, ONE_HOUR),
        ("gpt-5.6-sol", {"prompt_cache_breakpoint": {"mode": "explicit"}}, HALF_HOUR),
    ],
)
def test_a_marked_block_has_the_digest_of_the_plain_string(model, marker, lifetime):
    marked = read(asking([text("Hello.") | marker], model)).messages
    assert marked.digest == read(asking("Hello.", model)).messages.digest
    assert marked.block.marker == lifetime


def test_a_cache_point_marks_what_precedes_it():
    call = read(BODIES["bedrock"])
    marked = [link.block.text for link in call.system.markers() + call.messages.markers()]
    assert marked == ["Be brief.", "Is it raining?"]


@pytest.mark.parametrize(("host", "sent"), [("api.anthropic.com", False), ("gateway.test", True)])
def test_only_anthropic_strips_the_billing_header(host, sent):
    body = asking("Hi.", system=[text("x-anthropic-billing-header: cch=1;"), text("Be brief.")])
    header, _ = blocks(read(body, url=f"https://{host}/v1/messages").system)
    assert bool(header.text) is sent


def test_what_cannot_be_sized_is_unseen_and_never_text():
    pdf = {"type": "document", "source": {"type": "base64", "data": PNG}}
    found = {"type": "web_search_tool_result", "content": [{"encrypted_content": PNG}]}
    content = [
        {"type": "thinking", "thinking": "Hm.", "signature": PNG},
        {"type": "image", "source": {"type": "url", "url": "https://example.test/a.png"}},
        found,
        {"type": "tool_result", "tool_use_id": "c1", "content": [pdf]},
    ]
    thought, *_, attached = parts = blocks(read(asking(content)).messages)
    assert all(block.unseen and PNG[:20] not in block.text for block in parts)
    assert thought.signed
    assert (attached.role, attached.ref, attached.media.type) == ("tool", "c1", "pdf")


def test_an_unknown_part_is_kept():
    block = read(asking([{"type": "hologram", "depth": 3} | MARK])).messages.block
    assert (block.kind, block.name, block.marker) == (Kind.OTHER, "hologram", FIVE_MINUTES)
    assert json.loads(block.text) == {"type": "hologram", "depth": 3}


def test_a_server_tool_gives_up_no_credentials():
    server = {"type": "mcp", "authorization": "secret", "headers": {"key": "secret"}}
    block = read({"model": "gpt-5", "input": "Hi.", "tools": [server]}).tools.block
    assert (block.kind, block.text) == (Kind.BUILTIN_TOOL, '{"type":"mcp"}')


def test_legacy_functions_pair_by_name():
    messages = [
        {"role": "assistant", "function_call": {"name": "weather", "arguments": SENT}},
        {"role": "function", "name": "weather", "content": "Rain."},
    ]
    functions = [{"name": "weather", "parameters": SCHEMA}]
    call = read({"model": "gpt-4", "messages": messages, "functions": functions})
    assert [(b.kind, b.ref) for b in blocks(call.messages)] == [
        (Kind.TOOL_CALL, "weather"),
        (Kind.TOOL_RESULT, "weather"),
    ]
    assert call.tools.block.name == "weather"


@pytest.mark.parametrize(
    ("api", "defaults"),
    [
        (
            "openai-chat",
            {"tool_choice": "auto", "parallel_tool_calls": True, "verbosity": "medium"},
        ),
        ("openai-chat", {"prompt_cache_retention": "24h", "response_format": {"type": "text"}}),
        ("openai-responses", {"prompt_cache_options": {"mode": "implicit", "ttl": "30m"}}),
        ("anthropic", {"thinking": {"type": "disabled"}, "output_config": {"effort": "high"}}),
        (
            "anthropic",
            {"context_management": {"edits": [{"type": "clear_thinking", "keep": "all"}]}},
        ),
        ("gemini", {"toolConfig": {"functionCallingConfig": {"mode": "AUTO"}}}),
    ],
)
def test_an_explicit_default_changes_nothing(api, defaults):
    assert read(BODIES[api] | defaults).options == read(BODIES[api]).options


@pytest.mark.parametrize(
    ("api", "fields", "expected"),
    [
        ("openai-chat", {"max_tokens": 9, "tool_choice": "required"}, Options(9, "any")),
        ("gemini", {"cached_content": "cachedContents/1"}, Options(server_state=True)),
        ("gemini", {"generation_config": {"max_output_tokens": 9}}, Options(9)),
        ("bedrock", {"inferenceConfig": {"max_new_tokens": 9}}, Options(9)),
        (
            "anthropic",
            {"tool_choice": {"type": "tool", "name": "clock"}},
            Options(100, "tool:clock"),
        ),
        (
            "anthropic",
            {"context_management": {"edits": [{"type": "compact_20260112"}]}} | MARK,
            Options(100, auto_marker=FIVE_MINUTES, server_edits=True),
        ),
    ],
)
def test_options(api, fields, expected):
    assert read(BODIES[api] | fields).options == expected


@pytest.mark.parametrize(
    ("url", "model"),
    [
        ("https://b.test/model/arn%3Aprofile%2Fnova-pro/converse-stream", "arn:profile/nova-pro"),
        ("https://g.test/v1beta/models/gemini-2.5-pro:generateContent?key=k", "gemini-2.5-pro"),
        ("https://v.test/publishers/anthropic/models/claude-x@2025:rawPredict", "claude-x@2025"),
        ("https://a.test/openai/deployments/mine/chat/completions", "mine"),
    ],
)
def test_the_url_names_the_model(url, model):
    assert apis.model_of({}, url) == model


@pytest.mark.parametrize(
    ("body", "url", "reason"),
    [
        (asking("Hi."), "https://api.anthropic.com/v1/messages/count_tokens", "counts tokens"),
        ({"model": "text-embedding-3-small", "input": "Hi."}, None, "not a generation request"),
        ({"model": "gpt-4o", "messages": "Hi."}, None, "`request.messages` is not a list"),
        (
            asking([text("a"), text(5)]),
            None,
            "`request.messages[].content[1].text` is not a string",
        ),
        ({"model": "gpt-4o", "messages": [{"content": "Hi."}]}, None, "role` is not one of"),
    ],
)
def test_an_unreadable_request_says_why(body, url, reason):
    with pytest.raises(apis.Unreadable, match=re.escape(reason)):
        read(body, url=url)


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from places(node[key])


JUNK = st.sampled_from(
    [None, True, -1, float("nan"), "", "\ud800", [], [None], [[]], {}, {"a": {}}]
)


@settings(max_examples=300)
@given(st.sampled_from(list(BODIES)), st.data())
def test_a_damaged_request_is_read_or_refused(api, data):
    body = deepcopy(BODIES[api])
    node, key = data.draw(st.sampled_from(list(places(body))))
    node[key] = data.draw(JUNK)
    with suppress(apis.Unreadable):
        call = read(body)
        assert all(isinstance(block.text, str) for block in blocks(call.messages))
