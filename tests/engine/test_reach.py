"""Leaving calls out of a replay changes no token."""

from importlib import import_module

import pytest

from ctxaudit.commands.logs import replayed
from ctxaudit.config import Settings
from ctxaudit.replay import rebill
from ctxaudit.replay.reach import reached
from tests.traffic import Writer, claude, marked_last, message, openai, text

GAPS = 5, 20, 280, 320, 700, 3500, 3700, 20_000


def traffic(writer):
    """Conversations on three kinds of cache, with pauses on both sides of each lifetime."""
    system, seconds, histories = writer.prose(1500), 0, {}
    for _ in range(60):
        seconds += writer.choice(GAPS)
        model = writer.choice(["claude-sonnet-4-6", "gpt-4o", "deepseek-chat"])
        history = histories.setdefault((model, writer.randrange(2)), [])
        history.append(message("user", writer.prose(80)))
        if model.startswith("claude"):
            head = [text(system, marked=True)]
            yield claude(seconds, model=model, system=head, messages=marked_last(list(history)))
        else:
            yield openai(seconds, model=model, messages=[message("system", system), *history])
        history.append(message("assistant", "Done."))


def disturbed(calls, writer):
    """A few are dropped, shortened, sent twice, or ask for a longer lifetime."""
    for call in calls:
        match writer.randrange(25):
            case 0:
                pass
            case 1:
                yield call._replace(messages=call.messages.cut(1))
            case 2:
                yield from (call._replace(number=-1), call)
            case 3:
                yield call._replace(options=call.options._replace(auto_marker=3600))
            case 4:
                yield call._replace(options=call.options._replace(cache_lifetime=3600))
            case _:
                yield call


@pytest.mark.parametrize("seed", range(3))
def test_a_partial_replay_gives_the_tokens_of_a_whole_one(log, monkeypatch, seed):
    writer = Writer(seed)
    found = replayed([str(log(list(traffic(writer))))], Settings(jobs=1, tokenizer="estimate"))
    calls, every = found.trace.calls, set(range(len(found.trace.calls)))
    variants = [list(disturbed(calls, writer)) for _ in range(20)]
    assert any(reached(calls, changed, found.catalog) < every for changed in variants)
    partial = [rebill(calls, changed, found.replay) for changed in variants]
    monkeypatch.setattr(import_module("ctxaudit.replay.rebill"), "reached", lambda *_: every)
    assert partial == [rebill(calls, changed, found.replay) for changed in variants]
