"""Logs that the real producers wrote: see recorded/record.py."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.config import Settings
from ctxaudit.readers import read
from ctxaudit.trace import Gap
from tests.readers.producers.wire import texts

RECORDED = Path(__file__).parent / "recorded"
LOGS = ["vcr.yaml", "openinference.jsonl", "openllmetry.json"]


@pytest.mark.parametrize("name", LOGS)
def test_totals_are_those_that_the_server_billed(cli, name):
    run = cli("scan", RECORDED / name, "--format", "json")
    wanted = {"calls": 4, "input_tokens": 400, "output_tokens": 20}
    wanted |= {"cache_read_tokens": 160, "cache_write_tokens": 60}
    assert wanted.items() <= run.json["totals"].items()
    assert run.json["skipped"] == []
    assert "not-a-real-key" not in run.out + run.err


@pytest.mark.parametrize("name", LOGS)
def test_every_producer_shows_the_same_prompt(name):
    calls = read([RECORDED / name], Settings()).calls
    assert len(calls) == 4
    for call in calls:
        assert [tool.name for tool in call.tools] == ["tide"]
        assert texts(call.system) == ["You report the tides."]
        assert texts(call.messages) == ["When is high tide in Brest?", "{}", "12:00"]
        assert texts(call.reply.blocks) == ["At noon."]
        assert call.options.output_limit == 50


@pytest.mark.parametrize("name", LOGS)
def test_a_cache_marker_is_either_shown_or_said_to_be_hidden(name):
    call = read([RECORDED / name], Settings()).calls[-1]
    assert bool(call.system.markers()) != (Gap.MARKERS in call.gaps)


SPAN = json.loads((RECORDED / "openinference.jsonl").read_text().splitlines()[2])
JUNK = st.sampled_from([None, True, -1, float("inf"), "", "[{", [], [[1]], {}, {"0": None}])


@given(st.dictionaries(st.sampled_from(list(SPAN["attributes"])), JUNK))
def test_a_damaged_span_spares_its_neighbour(damage):
    damaged = SPAN | {"attributes": SPAN["attributes"] | damage}
    damaged["context"] = {"trace_id": "a", "span_id": "b"}
    found = read([damaged, SPAN], Settings(tokenizer="estimate")).calls
    assert [call.usage.input for call in found if call.line == 2] == [100]
