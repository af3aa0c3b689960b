"""The logs of benchmarks and evaluation tools."""

import json
from importlib import import_module

import pytest
from msgspec.structs import astuple

from ctxaudit.readers.file import _ZIPFILE
from tests.readers.samples import read


def atif(*steps, **more):
    opening = {"source": "user", "message": "Hi"}
    agent = {"model_name": "gpt-4o"}
    return {"schema_version": "ATIF-v1.7", "agent": agent, "steps": [opening, *steps]} | more


def acted(prompt=None, **more):
    metrics = prompt and {"prompt_tokens": prompt, "completion_tokens": 10}
    return {"source": "agent", "message": "Done", "metrics": metrics} | more


def test_atif_counts_the_calls_that_its_steps_made(calls_of):
    written = {"prompt_tokens": 50, "cached_tokens": 40}
    written["extra"] = {"cache_creation_input_tokens": 30}
    steps = (
        acted(900, is_copied_context=True),
        acted(llm_call_count=0),
        acted(metrics=written),
        acted(200, llm_call_count=2),
    )
    inner = [atif(acted(7), trajectory_id="helper")]
    totals = {"total_prompt_tokens": 9999}
    calls = calls_of([atif(*steps, final_metrics=totals, subagent_trajectories=inner)])
    assert [call.usage.input for call in calls] == [80, 100, 100, 7]
    assert [call.subagent for call in calls] == [False, False, False, True]


def test_atif_falls_back_on_its_final_sum(calls_of):
    totals = {"total_prompt_tokens": 1001, "total_completion_tokens": 31}
    calls = calls_of([atif(acted(), acted(), final_metrics=totals)])
    assert [sum(astuple(call.usage)[n] for call in calls) for n in (0, 1)] == [1001, 31]
    assert calls[0].usage.input < calls[1].usage.input


HEADER = {"eval": {"task": "quiz", "eval_id": "e"}, "plan": {}}


def sample():
    def event(prompt, **more):
        usage = {"input_tokens": prompt, "output_tokens": 5, "total_tokens": 105}
        output = {"choices": [{"message": {"role": "assistant", "content": "Yes"}}]}
        output["usage"] = usage | {"input_tokens_cache_read": 60}
        asked = [{"role": "user", "content": "attachment://h"}]
        return {"event": "model", "model": "openai/gpt-4o", "input": asked, "output": output} | more

    events = [
        event(100),
        event(40, input=[], input_refs=[[1, 2]]),
        event(40, cache="read"),
        {"event": "tool", "events": [event(0, error="busy", output={})]},
    ]
    pool = {"messages": [{"role": "user", "content": text} for text in ("Unused", "Pooled")]}
    return {
        "id": 1,
        "epoch": 1,
        "events": events,
        "attachments": {"h": "Long"},
        "events_data": pool,
    }


@pytest.mark.parametrize("packing", [None, "ZIP_DEFLATED", "ZIP_ZSTANDARD"])
def test_inspect_in_each_of_its_forms(tmp_path, packing):
    if packing:
        zipfile = import_module(_ZIPFILE)
        with zipfile.ZipFile(tmp_path / "a.eval", "w", getattr(zipfile, packing)) as archive:
            archive.writestr("samples/1_epoch_1.json", json.dumps(sample(), indent=1))
            archive.writestr("header.json", json.dumps(HEADER))
    else:
        (tmp_path / "a.json").write_text(json.dumps(HEADER | {"samples": [sample()]}))
    reading = read(tmp_path)
    assert reading.skipped == []
    assert [call.usage and astuple(call.usage)[:3] for call in reading.calls] == [
        (100, 5, 60)
    ] * 2 + [None]
    assert [call.messages.block.text for call in reading.calls] == ["Long", "Pooled", "Long"]
    assert reading.calls[2].rejected
    assert {(call.session, call.project) for call in reading.calls} == {("e/1/1", "quiz")}


@pytest.mark.parametrize("is_old", [True, False])
def test_promptfoo_leaves_out_its_disk_cache_and_keeps_failed_assertions(calls_of, is_old):
    def row(response, raw="Hi", **more):
        provider = {"id": "anthropic:messages:claude-sonnet-4-5"}
        logged = {"provider": provider, "prompt": {"raw": raw}, "success": False}
        return logged | {"response": response} | more

    used = {"output": "Hello", "tokenUsage": {"prompt": 9, "completion": 2}}
    rows = [
        row(used, json.dumps([{"role": "user", "content": "Listed"}]), error="Expected 'Hi'"),
        row({"output": "Hello", "cached": True, "tokenUsage": {"cached": 11, "total": 11}}),
        row({"error": "API error: 429"}),
        row({"output": "No usage"}),
    ]
    calls = calls_of([{"results": rows if is_old else {"results": rows}}])
    assert [(call.usage and astuple(call.usage)[:3], call.rejected) for call in calls] == [
        ((9, 2, None), False),
        (None, True),
        (None, False),
    ]
    assert (calls[0].model, calls[0].messages.block.text) == ("claude-sonnet-4-5", "Listed")


def swe_agent(totals, trajectory=()):
    history = [
        {"role": "system", "content": "You fix bugs."},
        {"role": "assistant", "content": "Shown as an example", "is_demo": True},
        {"role": "user", "content": "Fix it"},
        {"role": "assistant", "content": "ls"},
        {"role": "user", "content": "a.py b.py"},
        {"role": "assistant", "content": "submit"},
    ]
    config = json.dumps({"agent": {"model": {"name": "gpt-4o"}}})
    run = {"history": history, "trajectory": trajectory, "replay_config": config}
    return run | {"info": {"model_stats": totals}}


def test_swe_agent_shares_out_its_totals(calls_of):
    calls = calls_of([swe_agent({"api_calls": 3, "tokens_sent": 900, "tokens_received": 61})])
    assert [sum(astuple(call.usage)[n] for call in calls) for n in (0, 1)] == [900, 61]
    assert [call.model for call in calls] == ["gpt-4o"] * 3
    assert calls[1].messages.is_result


def test_a_replayed_run_has_no_usage_and_its_prompts_are_those_sent(calls_of):
    sent = [{}, {"query": [{"role": "user", "content": "Shortened"}]}]
    calls = calls_of([swe_agent({"api_calls": 0, "tokens_sent": 0}, sent)])
    assert [(c.usage, c.messages.block.text) for c in calls] == [
        (None, "Fix it"),
        (None, "Shortened"),
    ]


@pytest.mark.parametrize(
    ("file", "given", "model"),
    [
        ("tool-calling-gpt-4o-mini-0.0_user-gpt-4o.json", None, "gpt-4o-mini"),
        ("gpt-4o-airline.json", "gpt-5", "gpt-5"),
        ("results.json", None, "unknown"),
    ],
)
def test_tau_bench_takes_its_model_from_the_name_of_its_file(log, file, given, model):
    roles = "system", "user", "assistant", "user", "assistant"
    trial = {"task_id": 0, "trial": 0, "traj": [{"role": r, "content": "Hi"} for r in roles]}
    calls = read(log([[trial]], file), model=given).calls
    assert [(call.model, len(call.messages)) for call in calls] == [(model, 1), (model, 3)]
