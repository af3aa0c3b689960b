"""A finding's fix describes the very change that was priced."""

import json
import re

import pytest

from ctxaudit.audit import all_rules
from ctxaudit.audit.fixtures import first_finding
from ctxaudit.catalog.facts import table
from ctxaudit.changes import CHANGES
from ctxaudit.config import Settings
from ctxaudit.engine.evaluate import editor_for
from ctxaudit.language import template
from tests import cache_faults as faults
from tests.traffic import MARKER, Writer, marked_last, text

RULES = all_rules(Settings())


@pytest.mark.parametrize("name", [name for name, rule in RULES.items() if rule.change])
def test_a_fix_gives_the_words_of_its_remedy_with_each_number(name):
    finding, log = first_finding(RULES[name], Settings())
    calls, remedy = log.prompts[finding.prompt], finding.remedy
    changed, account = remedy.make(calls, editor_for(log))
    if changed == calls:
        assert not finding.saving
        return
    words = account.words
    assert words and words in finding.fix
    for key, value in remedy.params.items():
        if type(value) in (int, float) and key != "min_tokens":  # the limit that it set is given
            number = f"{value:.0%}" if value < 1 else f"{round(value):,}"
            assert number in " ".join([words, *finding.details])


@pytest.mark.parametrize("name", CHANGES)
def test_words_name_only_what_a_change_has(name):
    change = CHANGES[name]
    known = {
        "api",
        "did",
        "subagent",
        "window",
        *change.params,
        *(other.replace("-", "_") for other in CHANGES),
    }
    owners = [profile.get("changes", {}).get(name, "") for profile in table("producers").values()]
    for source in change.words, change.risk, *owners:
        assert template(source).names <= known


def test_no_built_in_rule_tests_for_a_producer():
    assert not [name for name, rule in RULES.items() if "calls.producer" in rule.path.read_text()]


def follow(fix, record):
    """Does to a Claude request what the words say, and no more."""
    request = json.loads(json.dumps(record["request"]))
    if "on nothing else" in fix:
        request = faults.without_markers(request)
    clock = ""
    if re.search("(Move|Take) the clock", fix):
        whole = "\n".join(block["text"] for block in request["system"])
        clock = re.search(r"(?m)^.*\d:\d\d:\d\d.*$", whole)[0]
        was_marked = "cache_control" in request["system"][-1]
        request["system"] = [text(whole.replace(clock, "").strip(), was_marked)]
    if "the last block of fixed text in `system`" in fix:
        request["system"][0] |= MARKER
    if re.search("the last (stored )?block of `messages`", fix):
        request["messages"] = marked_last(request["messages"])
    if "to the end of `system`, in a block of its own" in fix:
        request["system"].append(text(clock))
    if "after the last message" in fix:
        request["messages"][-1]["content"].append(text(clock))
    if '"ttl": "1h"' in fix:
        for part in ["system"] if "markers on `system`" in fix else ["system", "messages"]:
            long = json.dumps(request[part]).replace('"ephemeral"', '"ephemeral", "ttl": "1h"')
            request[part] = json.loads(long)
    return record | {"request": request}


def far_apart_and_unmarked(writer):
    fixed = writer.prose(1400)
    return faults.questions(writer, lambda _: [text(fixed)], gap=900)


@pytest.mark.parametrize(
    "build",
    [
        faults.clock_first,
        faults.clock_ends_an_agents_system_prompt,
        faults.clock_in_an_agents_system_prompt,
        faults.no_marker,
        faults.history_unmarked,
        faults.marker_on_the_question,
        faults.marker_stops_advancing,
        faults.gaps_outlast_the_lifetime,
        faults.only_the_system_prompt_expires,
        far_apart_and_unmarked,
    ],
)
def test_following_the_words_saves_what_was_promised(cli, log, build):
    records = build(Writer(1))
    before = cli("scan", log(records), "--select", "cache", "--format", "json").json
    (finding,) = before["findings"]
    followed = log([follow(finding["fix"], record) for record in records], "followed.jsonl")
    after = cli("scan", followed, "--select", "cache", "--format", "json").json
    saved = before["totals"]["cost_usd"] - after["totals"]["cost_usd"]
    assert saved == pytest.approx(finding["saving_usd"], rel=0.01)
