"""A divided log has the findings and the savings of the undivided one."""

import pytest

from ctxaudit import pipeline
from ctxaudit.config import Suppression
from ctxaudit.division import tasks
from tests import agents, incidents
from tests.division.logs import ALONE, clocked, counted, saved
from tests.traffic import MARKER, Writer, claude, marked_last, message, moment, openai, text


def verdicts(result):
    return result.score, sorted((f.rule, f.prompt, f.severity) for f in result.findings)


def steady(opening, field, marker, usage):
    """A call every 90 s keeps a cache warm. An eighth of them would not."""
    writer = Writer(1)
    body, users = writer.prose(1500), [writer.id() for _ in range(16)]
    for n in range(240):
        user = writer.choice(users)
        system = [text(opening.format(user) + body) | marker]
        record = claude(90 * n, system=system, messages=[message("user", writer.prose(30))])
        if usage:
            record["response"]["usage"] = {"input_tokens": 1700, "output_tokens": 5} | usage
        yield record | {field: user}


UNCACHED = {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}


@pytest.mark.parametrize(
    "traffic",
    [
        ("", "project", {}, UNCACHED),
        ("", "session_id", {}, UNCACHED),
        ("Customer: {}\n\n", "team", MARKER, None),
    ],
    ids=["projects", "users as sessions", "a name at the top"],
)
def test_a_remedy_is_priced_with_all_that_would_share_its_cache(scan, tmp_path, traffic):
    log = saved(tmp_path, steady(*traffic))
    whole, divided = scan(log), scan(log, 5000)
    assert scan.partitions >= 6
    assert verdicts(divided) == verdicts(whole)
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.01)
    assert whole.totals.saving_usd > whole.totals.cost_usd / 2


@pytest.mark.parametrize("place", ["system", "first message", "a session of the busy prompt"])
def test_a_rare_prompt_is_judged_on_all_its_calls(scan, tmp_path, place):
    writer, records = Writer(5), []
    busy, rare = writer.prose(100), writer.prose(120)
    for n in range(1200):
        fixed, asked = busy, writer.prose(150)
        if n % 150 == 149:
            context = "{context}" if n == 1199 else writer.prose(30)
            fixed, asked = rare, f"Context: {context}\n\nQuestion: {writer.sentence()}"
        sent = [message("system", fixed), message("user", asked)]
        if place == "first message":
            sent = [message("user", f"{rare}\n{asked}" if fixed is rare else asked)]
        session = {"session_id": f"s{n // 3}"} if "session" in place else {}
        records.append(openai(30 * n, messages=sent) | session)
    log = saved(tmp_path, records)
    whole, divided = scan(log), scan(log, 20_000)
    assert scan.partitions > 8
    assert verdicts(divided) == verdicts(whole)
    assert ("unfilled-placeholder", "warning") in [(f.rule, f.severity) for f in whole.findings]


def test_the_stray_calls_of_a_nightly_job_are_judged_with_the_job(scan, tmp_path):
    writer = Writer(1)
    chat, job = (message("system", writer.prose(100)) for _ in range(2))
    times = [*((60 * n, chat) for n in range(900)), *((n, job) for n in range(150))]
    times += [(30_000 + n, job) for n in range(4)]
    records = [
        openai(at, messages=[system, message("user", f"Context: {context}\n\nQuestion: Why?")])
        for at, system in times
        for context in ["{context}" if (at, system) == (30_000, job) else writer.prose(30)]
    ]
    log = saved(tmp_path, records)
    whole, divided = scan(log), scan(log, 40_000)
    assert scan.partitions == 4
    assert verdicts(divided) == verdicts(whole) != (100, [])


def test_a_few_chosen_calls_are_judged_together(scan, tmp_path):
    writer, records = Writer(1), []
    system = message("system", writer.prose(100))
    for n in range(1200):
        context = "{context}" if n == 603 else writer.prose(30)
        asked = message("user", f"Context: {context}\n\nQuestion: {writer.sentence()}")
        records.append(openai(10 * n, messages=[system, asked]) | {"tenant": f"t{n % 40}"})
    log, where = saved(tmp_path, records), ("tenant=t3",)
    whole, divided = scan(log, where=where), scan(log, 20_000, where=where)
    assert scan.partitions == 1
    assert divided.findings == whole.findings != ()


def test_side_calls_stay_beside_the_conversations_that_they_read(scan, tmp_path):
    writer, records = Writer(1), []
    system = message("system", writer.prose(300))
    order = message("system", f"Write a short title for this conversation. {writer.prose(80)}")
    for conversation in range(30):
        history = []
        for at in range(300 * conversation, 300 * conversation + 150, 25):
            history.append(message("user", writer.prose(40)))
            records.append(openai(at, reply := writer.prose(250), messages=[system, *history]))
            history.append(message("assistant", reply))
            asked = message("user", incidents.written(history))
            records.append(openai(at + 9, incidents.title(writer), messages=[order, asked]))
    log = saved(tmp_path, records)
    whole, divided = scan(log), scan(log, 120_000)
    assert scan.partitions >= 4
    assert [finding.rule for finding in divided.findings] == ["repeated-side-call"]
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.05)


def test_a_window_that_one_call_disproves_is_disproved_in_every_partition(scan, tmp_path):
    sizes = [*[195_000] * 200, 400_000, *[195_000] * 200]
    usages = ({"input_tokens": size, "output_tokens": 9} for size in sizes)
    about = {"model": "claude-sonnet-4-5"}
    records = [about | {"timestamp": moment(n), "usage": u} for n, u in enumerate(usages)]
    log = saved(tmp_path, records)
    assert scan(log).findings == scan(log, 10_000).findings == ()
    assert scan.partitions > 2


def test_a_suppression_goes_by_the_id_in_the_report(scan, tmp_path):
    writer = Writer(1)
    systems = [writer.prose(60) for _ in range(20)] * 2
    systems += [f"You are a helpful assistant. {writer.prose(60)}" for _ in range(4)]
    sent = [[message("system", each), message("user", "Hello?")] for each in systems]
    records = [
        openai(9 * n + k, stop="length" if n >= 40 else "stop", messages=messages)
        for n, messages in enumerate(sent)
        for k in range(6)
    ]
    log, only = saved(tmp_path, records), {"select": ("truncated-reply",)}
    ids = [finding.prompt for finding in scan(log, 900, **only).findings]
    assert len(ids) == 4
    for hidden in ids[0], ids[-1]:
        entries = Suppression("Known.", prompt=hidden), Suppression("Gone.", prompt="nothing")
        result = scan(log, 900, suppressions=entries, **only)
        assert {finding.prompt for finding in result.findings} == {*ids} - {hidden}
        assert (result.suppressed, len(result.stale_suppressions)) == (1, 1)


@pytest.mark.parametrize(("path", "hidden"), [("load", 0), (".", 1)])
def test_a_path_must_cover_a_finding_in_every_partition(scan, tmp_path, path, hidden):
    records = list(clocked())
    log = saved(tmp_path / "load", records[:60]) + saved(tmp_path / "live", records[60:])
    known = {"suppressions": (Suppression("Known.", path=str(tmp_path / path)),)}
    whole, divided = scan(log, **known), scan(log, 5000, **known)
    assert scan.partitions > 2
    assert [f.calls for f in divided.findings] == [f.calls for f in whole.findings]
    assert (divided.suppressed, len(divided.stale_suppressions)) == (hidden, 1 - hidden)


def test_a_notice_that_fills_one_partition_is_not_fixed_text(scan, tmp_path):
    writer = Writer(1)
    start, end = writer.prose(60), writer.prose(60)
    systems = [f"{start} The depot is closed today. {end}"] * 32 + [f"{start} {end}"] * 88
    sent = ([message("system", each), message("user", writer.prose(9))] for each in systems)
    records = [openai(20 * n, messages=each) for n, each in enumerate(sent)]
    for order in records, [r | {"timestamp": moment(9000 - n)} for n, r in enumerate(records)]:
        log = saved(tmp_path, order)
        whole, divided = (scan(log, weight).prompts[0].fixed_text for weight in (None, 4000))
        assert scan.partitions == 4
        assert [s.text for s in divided.sentences()] == [s.text for s in whole.sentences()] != []
        assert divided.marks() >= whole.marks() > {s.mark for s in whole.sentences()}


def test_text_stays_fixed_though_a_few_calls_lack_it_or_show_no_text(scan, tmp_path):
    writer = Writer(1)
    system, rule = writer.prose(60), " Never promise a refund."
    systems = [system + rule * (not 60 <= n < 64) for n in range(240)]
    sent = ([message("system", each), message("user", writer.prose(9))] for each in systems)
    records = [openai(20 * n, messages=each) for n, each in enumerate(sent)]
    usage = {"model": "gpt-4o", "usage": {"prompt_tokens": 90, "completion_tokens": 5}}
    records += [usage | {"timestamp": moment(20 * n)} for n in range(240, 320)]
    log = saved(tmp_path, (record | {"prompt_id": "a"} for record in records))
    [prompt] = scan(log, 6000).prompts
    assert scan.partitions >= 6
    assert rule.strip() in [sentence.text for sentence in prompt.fixed_text.sentences()]


def test_a_finding_has_no_floor_where_most_partitions_have_no_price(scan, tmp_path):
    records = list(clocked())
    for record in records[30:]:
        record["request"]["model"] = "acme-large-7"
    log = saved(tmp_path, records)
    whole, divided = (scan(log, weight, min_saving_usd=1e6) for weight in (None, 5000))
    assert scan.partitions >= 4
    assert verdicts(divided) == verdicts(whole)
    assert whole.score < 100
    for result in whole, divided:
        assert "the saving leaves them out" in result.findings[0].details[-1]


def test_two_suppressions_of_one_finding_are_both_in_use(scan, tmp_path):
    entries = Suppression("Known.", "dynamic-prefix"), Suppression("A test.", path=str(tmp_path))
    result = scan(saved(tmp_path, clocked()), 5000, suppressions=entries)
    assert (result.suppressed, list(result.stale_suppressions)) == (1, [])


@pytest.mark.parametrize("rule", ["dynamic-prefix", "missing-cache-marker", "agent-loop"])
def test_a_log_of_one_partition_is_suppressed_as_an_undivided_one(scan, tmp_path, rule):
    clocks = [each | {"prompt_id": "clocked"} for each in clocked()]
    log = saved(tmp_path, [*steady("", "project", {}, UNCACHED), *clocks])
    known = {"suppressions": (Suppression("Known.", rule),)}
    whole, divided = scan(log, **known), scan(log, 10**9, **known)
    assert scan.partitions == 1
    assert divided == whole
    assert whole.suppressed == (rule != "agent-loop")


def test_a_call_to_another_model_keeps_no_cache_warm(scan, tmp_path):
    writer, records = Writer(1), list(clocked(240))
    for record in records:
        record["request"]["model"] = writer.choice(["gpt-4o", "gpt-4o-mini"])
        details = {"prompt_tokens_details": {"cached_tokens": 0}}
        record["response"]["usage"] = {"prompt_tokens": 1570, "completion_tokens": 40} | details
        record["session_id"] = f"user{writer.randrange(16)}"
    log = saved(tmp_path, records)
    whole, divided = scan(log), scan(log, 7000)
    assert scan.partitions >= 6
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.01) != 0


def test_prompts_that_open_alike_stay_apart(scan, tmp_path):
    writer = Writer(1)
    systems = [f"You are helpful. Be brief. Be kind. {writer.prose(20)}" for _ in range(24)]
    sent = ([message("system", system), message("user", "Hello?")] for system in systems * 3)
    log = saved(tmp_path, (openai(n, messages=each) for n, each in enumerate(sent)))
    assert [prompt.totals.calls for prompt in scan(log, 2000).prompts] == [3] * 24
    assert scan.partitions > 2


def test_sessions_that_last_through_the_log_are_not_replayed_by_every_partition(
    scan, tmp_path, monkeypatch
):
    replayed, assemble = [], tasks.assemble

    def counting(reading, *others, **named):
        replayed.append(len(reading.calls))
        return assemble(reading, *others, **named)

    monkeypatch.setattr(tasks, "assemble", counting)
    log = saved(tmp_path, steady("", "session_id", MARKER, None))
    assert counted(scan(log, 5000)) == counted(scan(log))
    assert 240 <= sum(replayed) < 2 * 240


def test_a_history_that_the_server_holds_shares_the_cache_of_its_start(scan, tmp_path):
    writer, records = Writer(9), []
    start = message("developer", writer.prose(1500))
    for conversation in range(150):
        at, request = 250 * conversation, {"model": "gpt-4o", "input": [start]}
        for _ in range(3):
            request["input"].append(message("user", writer.prose(20)))
            said = {"type": "message", "role": "assistant", "content": writer.prose(20)}
            reply = {"id": f"resp_{writer.id()}", "object": "response", "output": [said]}
            records.append({"timestamp": moment(at), "request": request, "response": reply})
            at += writer.choice([30, 30, 30, 2000])
            request = {"model": "gpt-4o", "input": [], "previous_response_id": reply["id"]}
    log = saved(tmp_path, records)
    assert counted(scan(log)) == counted(scan(log, 60_000))
    assert scan.partitions > 1


def project(folder, sessions):
    """Of Claude Code: a session a day, each with its own options."""
    writer = Writer(1)
    for day, options in enumerate(sessions):
        saved(folder / f"{day:02}", agents.claude_code(writer, start=day * agents.DAY, **options))
    return [folder]


GROWN = [{"head": 16_000}] * 3 + [{"head": 33_000}] * 21
# The longer lifetime pays on the days with pauses, and costs on the others.
PAUSING = [{"pause": 500, "head": 18_000}] * 12 + [{"head": 18_000}] * 12


@pytest.mark.parametrize(
    ("sessions", "rule"), [(GROWN, "large-session-start"), (PAUSING, "cache-expired")]
)
def test_a_fix_gains_and_loses_where_its_rule_did_not_fire_too(scan, tmp_path, sessions, rule):
    log = project(tmp_path, sessions)
    whole, divided = scan(log), scan(log, 70_000)
    assert scan.partitions == 4
    [before], [after] = ([f for f in r.findings if f.rule == rule] for r in (whole, divided))
    assert after.severity == before.severity == "warning"
    assert after.saving_usd == pytest.approx(before.saving_usd, rel=0.001)
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.001)
    assert divided.totals.safe_saving_usd == pytest.approx(whole.totals.safe_saving_usd, rel=0.001)
    days = pipeline.spend_of(log, ALONE, ("day",))[1]["day",]
    scan(log)
    undivided = pipeline.spend_of(log, ALONE, ("day",))[1]["day",]
    assert [row.saving_usd for _, row in days] == pytest.approx(
        [row.saving_usd for _, row in undivided], abs=0.001
    )


@pytest.mark.parametrize("sessions", [GROWN, PAUSING])
def test_advice_is_priced_where_its_rule_did_not_fire_too(scan, tmp_path, sessions):
    log = project(tmp_path, sessions)
    whole, divided = (scan(log, weight, min_saving_usd=1e6) for weight in (None, 70_000))
    assert {finding.severity for finding in divided.findings} == {"info"}
    before, after = ({f.rule: f.saving_usd for f in r.findings} for r in (whole, divided))
    assert after == pytest.approx(before, rel=0.001)
    assert any(after.values())
    assert divided.totals.saving_usd == 0


def test_a_finding_clears_the_floor_by_its_saving_in_the_whole_log(scan, tmp_path):
    log = project(tmp_path, GROWN)
    whole = scan(log).totals
    floor = {"min_saving_share": 0.97 * whole.saving_usd / whole.cost_usd, "large_saving_usd": 1e6}
    assert verdicts(scan(log, 70_000, **floor)) == verdicts(scan(log, **floor)) != (100, [])
    assert scan(log, 70_000, **floor).totals.saving_usd == pytest.approx(
        whole.saving_usd, rel=0.001
    )


def test_advice_on_one_project_is_no_part_of_a_warning_on_another(scan, tmp_path):
    upgraded = [{"head": 16_000}] * 5 + [{"head": 30_000, "version": "2.1.260"}] * 7
    writer = Writer(1)
    for name, sessions in ("shop", [{"head": 60_000}] * 12), ("blog", upgraded):
        for day, options in enumerate(sessions):
            lines = agents.claude_code(writer, name, day * agents.DAY, **options)
            saved(tmp_path / f"{name}{day:02}", lines)
    [before], [after] = (scan([tmp_path], weight).findings for weight in (None, 125_000))
    assert scan.partitions == 2
    assert (after.part, after.calls) == (before.part, before.calls) == ("project shop", 12)
    assert after.saving_usd == pytest.approx(before.saving_usd)


def test_a_loss_counts_where_the_rule_fired_too(scan, tmp_path):
    writer, records = Writer(1), []
    system = [text(writer.prose(1200)) | MARKER]
    for conversation in range(24):
        history = []
        for turn in range(35 if conversation < 4 else 12):
            history.append(message("user", writer.prose(60)))
            at, reply = 800 * conversation + 20 * turn, writer.prose(350)
            records.append(claude(at, reply, system=system, messages=marked_last(history)))
            history.append(message("assistant", reply))
    log, only = saved(tmp_path, records), {"select": ("unbounded-history",)}
    whole, divided = scan(log, **only), scan(log, 120_000, **only)
    assert scan.partitions == 4
    assert divided.findings[0].saving_usd == pytest.approx(whole.findings[0].saving_usd)


def test_a_loss_counts_where_prompts_share_a_cache_too(scan, tmp_path):
    writer, records, at = Writer(1), [], 0
    tools, systems = writer.tools(7), [writer.prose(100), writer.prose(100)]
    tools[-1] |= MARKER
    for conversation in range(90):
        history, pause = [], 400 if conversation < 30 else 20
        request = {"tools": tools, "system": [text(systems[conversation % 2]) | MARKER]}
        for _ in range(3):
            asked, reply, at = writer.prose(400), writer.prose(20), at + pause
            sent = [*history, message("user", [text(asked) | MARKER])]
            records.append(claude(at, reply, messages=sent, **request))
            history += message("user", asked), message("assistant", reply)
    log = saved(tmp_path, records)
    whole, divided = scan(log), scan(log, 100_000)
    assert scan.partitions == 4
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.02) != 0


def test_a_finding_that_the_whole_log_finds_too_small_leaves_the_others_exact(scan, tmp_path):
    small = [each | {"prompt_id": "small"} for each in clocked(12)]
    log = saved(tmp_path, [*steady("", "project", {}, UNCACHED), *small])
    floor = {"min_saving_share": 0.05, "large_saving_usd": 1e6}
    whole, divided = scan(log, **floor), scan(log, 5000, **floor)
    assert sorted(finding.severity for finding in divided.findings) == ["error", "info"]
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.01)


def test_a_document_that_users_share_is_priced_with_all_its_readers(scan, tmp_path):
    writer, records = Writer(1), []
    usage = {"input_tokens": 1350, "output_tokens": 5} | UNCACHED
    for minute in range(80):
        document = text(writer.prose(1300))
        for turn, user in enumerate(writer.sample(range(16), 3)):
            asked = [message("user", [document, text(writer.prose(20))])]
            record = claude(60 * minute + 10 * turn, system="Be brief.", messages=asked)
            record["response"]["usage"] = usage
            records.append(record | {"session_id": f"u{user}", "prompt_id": "a"})
    log = saved(tmp_path, records)
    whole, divided = (scan(log, weight) for weight in (None, 8000))
    assert scan.partitions >= 4
    assert verdicts(divided) == verdicts(whole) == (69, [("missing-cache-marker", "a", "error")])
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.01)


@pytest.mark.parametrize("idle", [0, 14])
def test_a_tool_that_another_partition_calls_is_in_use(scan, tmp_path, idle):
    writer, records = Writer(1), []
    tools = writer.tools(24 + idle, 100)
    for n in range(240):
        name = tools[n // 10]["name"]
        use = {"type": "tool_use", "id": f"toolu_{writer.id()}", "name": name, "input": {}}
        sent = {"system": [text("Be brief.", True)], "messages": [message("user", writer.prose(9))]}
        records.append(claude(20 * n, [use], "tool_use", tools=tools, **sent))
    log = saved(tmp_path, records)
    whole, divided = (scan(log, weight) for weight in (None, 10_000))
    assert scan.partitions >= 4
    assert verdicts(divided) == verdicts(whole)
    assert len(whole.findings) == bool(idle)
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.01)
    for weight in None, 10_000:
        [finding] = scan(log, weight, since=moment(20 * 180)).findings
        assert f"{18 + idle} of " in finding.message


def test_a_job_that_takes_tenants_in_turn_is_of_no_one_tenant(scan, tmp_path):
    records = [record | {"tenant": f"t{n // 60}"} for n, record in enumerate(clocked())]
    for chosen, is_named in (records, False), (records[:60], True):
        [prompt] = scan(saved(tmp_path, chosen), 3000).prompts
        assert scan.partitions >= 4
        assert bool(prompt.fixed_text.tenant) == is_named


def test_a_partition_with_no_price_makes_no_warning_of_what_saves_nothing(scan, tmp_path):
    writer, records = Writer(1), []
    system = message("system", writer.prose(1200))
    for n in range(16):
        history, model = [], "gpt-4o" if n < 12 else "acme-large-7"
        for turn in range(12):
            history.append(message("user", writer.prose(40)))
            at, reply = 200 * n + 15 * turn, writer.prose(120)
            record = openai(at, reply, model=model, messages=[system, *history[-5:]])
            records.append(record | {"session_id": f"s{n}"})
            history.append(message("assistant", reply))
    log = saved(tmp_path, records)
    whole, divided = (scan(log, weight) for weight in (None, 45_000))
    assert scan.partitions == 4
    assert verdicts(divided) == verdicts(whole)
    assert [(f.rule, f.severity) for f in whole.findings] == [("rewritten-history", "info")]


def test_the_largest_start_sizes_the_fix_though_another_saves_more(scan, tmp_path):
    writer = Writer(1)
    for name, head, steps, result in ("shop", 70_000, 3, 8000), ("blog", 50_000, 40, 150):
        for day in range(12):
            options = {"head": head, "pause": 400, "result": result}
            lines = agents.claude_code(writer, name, day * agents.DAY, steps, **options)
            saved(tmp_path / f"{name}{day:02}", lines)
    [before], [after] = (
        scan([tmp_path], weight, select=("large-session-start",)).findings
        for weight in (None, 130_000)
    )
    assert scan.partitions >= 4
    assert "Take out 44,9" in before.fix and "Take out 44,9" in after.fix
    assert after.saving_usd == pytest.approx(before.saving_usd, rel=0.001)


def test_the_projects_of_an_application_share_the_tools_that_its_traces_hide(scan, tmp_path):
    writer, records = Writer(1), []
    body = writer.prose(2500)
    for n in range(40):
        sent = [message("system", f"Time: {moment(60 * n)}\n{body}"), message("user", f"Why {n}?")]
        about = {"id": writer.id(), "traceId": writer.id(), "type": "GENERATION", "model": "gpt-4o"}
        about |= {"startTime": moment(60 * n), "projectName": f"p{n}", "input": sent}
        records.append(about | {"usageDetails": {"input": 9000, "input_cached_tokens": 0}})
    [finding] = scan(saved(tmp_path, records)).findings
    assert (finding.rule, finding.severity) == ("dynamic-prefix", "error")


@pytest.mark.parametrize("other", [{"project": "blog"}, {"subagent": True}])
def test_an_agent_reads_no_start_that_another_project_or_thread_cached(scan, tmp_path, other):
    writer = Writer(1)
    for number, (start, options) in enumerate([(0, {}), (60, other)]):
        saved(tmp_path / str(number), agents.claude_code(writer, start=start, **options))
    rates = scan([tmp_path]).hit_rates
    assert rates.simulated == pytest.approx(rates.logged, abs=0.001)
