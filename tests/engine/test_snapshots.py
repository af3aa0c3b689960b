import pytest

from ctxaudit.assembly.snapshots import as_served
from ctxaudit.trace import Call, Reply

OLD = "gpt-4o-2024-05-13"


def models(alias, *served):
    replies = [name and Reply(model=name) for name in served]
    calls = [Call("log", 1, "openai-chat", alias, reply=reply) for reply in replies]
    return [call.model for call in as_served(calls)]


def test_calls_without_replies_follow_the_snapshot_of_their_alias():
    assert models("gpt-4o", OLD, None, OLD, "gpt-4o-2024-08-06") == [OLD, OLD, OLD, "gpt-4o"]
    assert models("azure/gpt-4o", OLD) == [f"azure/{OLD}"]


@pytest.mark.parametrize("served", ["gpt-4o-2024-08-06", "gpt-4o-mini", "gpt-4o-9999"])
def test_any_other_name_in_a_reply_leaves_the_alias(served):
    assert models("gpt-4o", served, None) == ["gpt-4o", "gpt-4o"]


def test_an_alias_joins_a_snapshot_that_is_also_asked_for_by_name():
    dated = "claude-sonnet-4-5-20250929"
    names = "claude-sonnet-4-5", dated
    calls = [Call("log", 1, "anthropic", name, reply=Reply(model=dated)) for name in names]
    assert [call.model for call in as_served(calls)] == [dated, dated]
