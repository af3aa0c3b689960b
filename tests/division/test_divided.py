"""A divided log has the totals of the undivided one, and much the same findings."""

import gc
import os
import random
import signal
from dataclasses import replace

import pytest

from ctxaudit import pipeline
from ctxaudit.attribution import PART_KEYS
from ctxaudit.division import merging, tasks
from ctxaudit.errors import UsageError
from ctxaudit.readers.shard_reader import collector_paused
from ctxaudit.reports.output import as_json
from ctxaudit.trace import Chain, links_of
from tests import agents, cache_faults, incidents
from tests.division.logs import ALONE, SAVINGS, clocked, counted, saved, talk, traffic
from tests.traffic import Writer


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_totals_hold_through_shuffled_lines_split_files_and_duplicates(scan, tmp_path, seed):
    chance, records = random.Random(seed), traffic(seed)
    records += chance.sample(records, 15)
    chance.shuffle(records)
    log = saved(tmp_path, [*records[:40], "noise", *records[40:]], chance.randint(1, 3))
    whole, divided = scan(log), scan(log, chance.choice([1500, 3000]))
    assert scan.partitions > 3
    assert counted(divided) == counted(whole)
    assert divided.counting == whole.counting
    assert whole.totals.calls == len(records) - 15
    assert whole.totals.cache_read_tokens


def test_one_prompt_divides_by_time_and_its_finding_adds_up(scan, tmp_path):
    log = saved(tmp_path, clocked())
    whole, divided = scan(log), scan(log, 6000)
    assert scan.partitions == 4
    assert counted(divided) == counted(whole)
    [before], [after] = whole.findings, divided.findings
    assert (after.fingerprint, after.severity) == (before.fingerprint, before.severity)
    assert after.calls == pytest.approx(before.calls, rel=0.05)
    assert after.saving_usd == pytest.approx(before.saving_usd, rel=0.05)
    assert divided.totals.saving_usd == pytest.approx(whole.totals.saving_usd, rel=0.05)
    assert divided.score == whole.score
    assert after.message.endswith("of the prompt's 120 calls.)")


@pytest.mark.parametrize("keys", [(), ("hour", "prompt"), ("team", "cause"), ("session",)])
def test_spend_divides_as_a_scan_does_and_adds_up_to_it(scan, tmp_path, keys):
    records = [each | {"team": "ab"[n % 2]} for n, each in enumerate(clocked())]
    log = saved(tmp_path, [*traffic(1), *records], 2)
    undivided = scan(log).totals
    _, whole = pipeline.spend_of(log, ALONE, keys)
    totals = scan(log, 6000).totals
    scan.partitions = 0
    _, divided = pipeline.spend_of(log, ALONE, keys)
    assert (scan.partitions > 3) == (keys != ("session",))
    assert list(divided) == list(whole)
    for by, shares in divided.items():
        saving = totals.saving_usd if scan.partitions else undivided.saving_usd
        assert sum(row.saving_usd for _, row in shares) == pytest.approx(saving) != 0
        assert sum(row.cost_usd for _, row in shares) == pytest.approx(totals.cost_usd)
        if by[-1] not in PART_KEYS:
            rows = [{v: replace(row, **SAVINGS) for v, row in each} for each in (shares, whole[by])]
            assert rows[0] == rows[1]


def test_a_saving_that_the_whole_log_finds_too_small_is_in_no_row_of_spend(scan, tmp_path):
    writer = Writer(2)
    system = writer.prose(1500)
    small = [
        record | {"project": "small"}
        for n in range(40)
        for record in talk(writer, 10**5 + 60 * n, f"It is 09:{n:02}:00.\n{system}", "gpt", 1)
    ]
    log = saved(tmp_path, [*(each | {"project": "large"} for each in clocked()), *small])
    scan(log, 8000)
    assert scan.partitions == 4

    def savings(**settings):
        (shares,) = pipeline.spend_of(log, replace(ALONE, **settings), ("project",))[1].values()
        return {project: row.saving_usd for (project,), row in shares}

    usual = savings()
    assert usual["small"] > 0
    assert savings(min_saving_share=0.2, large_saving_usd=1e6) == pytest.approx(
        usual | {"small": 0}
    )


def test_a_prompt_that_an_edit_renames_is_one_row_of_spend(scan, tmp_path):
    writer = Writer(4)
    system = writer.prose(150)
    records = [
        record
        for n, opening in enumerate(["Be brief with everyone."] * 40 + ["Always be kind."] * 40)
        for record in talk(writer, 60 * n, f"{opening} {system}", "gpt", 1)
    ]
    halves = [scan(saved(tmp_path, half)).prompts[0].id for half in (records[:40], records[40:])]
    log = saved(tmp_path, records)
    [prompt] = scan(log, 4000).prompts
    assert halves[0] != halves[1] and scan.partitions > 1
    [((name,), row)] = pipeline.spend_of(log, ALONE, ("prompt",))[1]["prompt",]
    assert (name, row.calls, row.cost_usd) == (prompt.id, 80, pytest.approx(prompt.totals.cost_usd))


def test_a_partition_is_freed_before_the_next_is_audited(scan, tmp_path, monkeypatch):
    """A cycle that passes through a `Frozen` value would keep each one until the run ends."""
    alive, assemble = [], tasks.assemble

    def counting(reading, *others, **named):
        held = sum(type(each) is Chain for each in gc.get_objects())
        alive.append(held - len(links_of(c for call in reading.calls for c in call.chains)))
        return assemble(reading, *others, **named)

    monkeypatch.setattr(tasks, "assemble", counting)
    gc.collect()
    with collector_paused():
        scan(saved(tmp_path, clocked(400)), 8000)
    assert len(alive) > 5
    assert alive[-1] - alive[1] < 50


def test_a_mistyped_key_is_refused_before_any_partition_is_audited(scan, tmp_path):
    log = saved(tmp_path, [each | {"team": "a"} for each in clocked(20)])
    scan(log, 1000)
    scan.partitions = 0
    with pytest.raises(UsageError, match="no call has 'taem'"):
        pipeline.spend_of(log, ALONE, ("taem",))
    assert scan.partitions == 0


def test_the_floor_in_dollars_is_that_of_the_whole_log(scan, tmp_path):
    result = scan(saved(tmp_path, clocked()), 6000, min_saving_usd=1e6)
    assert [finding.severity for finding in result.findings] == ["info"]
    assert (result.totals.saving_usd, result.score) == (0, 100)


def test_one_partition_gives_the_undivided_report(scan, tmp_path):
    log = saved(tmp_path, [*traffic(7, 10), *clocked(12)], 2)
    assert as_json(scan(log, 10**9)) == as_json(scan(log))


def test_a_resumed_transcript_is_counted_once(scan, tmp_path):
    writer = Writer(1)
    sessions = [list(agents.claude_code(writer, start=9000 * n, steps=5)) for n in range(5)]
    resumed = [line | {"sessionId": "resumed"} for line in sessions[0]]
    for number, lines in enumerate([*sessions, resumed]):
        saved(tmp_path / str(number), lines)
    assert counted(scan([tmp_path])) == counted(scan([tmp_path], 500))
    assert scan.partitions > 2


def test_the_tools_that_an_agent_hides_neither_tie_its_sessions_nor_halve_its_bill(scan, tmp_path):
    writer, billed = Writer(1), 0
    for number in range(6):
        asked = {"type": "message", "role": "user", "content": writer.prose(600 + 50 * number)}
        answer = {"type": "message", "role": "assistant", "content": "Done."}
        shown = scan(saved(tmp_path / "probe", agents.codex(asked, answer, 10**5))).zones
        size = 2 * (sum(shown.values()) - shown["unseen"])
        lines = agents.codex(asked, answer, size)
        lines[0]["payload"]["id"], billed = f"s{number}", billed + size
        saved(tmp_path / f"session-{number}", lines)
    logs = sorted(tmp_path.glob("session-*"))
    assert scan(logs).totals.input_tokens == scan(logs, 200).totals.input_tokens == billed
    assert scan.partitions > 2


def test_chosen_calls_are_the_same(scan, tmp_path):
    log, since = saved(tmp_path, traffic(1)), "2026-03-02T14:00"
    assert counted(scan(log, since=since)) == counted(scan(log, 3000, since=since))
    with pytest.raises(UsageError, match="The log runs from 2026-03-02 09"):
        scan(log, 3000, since="2030-01-01")


def test_processes_give_the_same_report(scan, tmp_path):
    log = saved(tmp_path, [*traffic(2), *clocked(40)], 2)
    assert as_json(scan(log, 6000, jobs=2)) == as_json(scan(log, 6000))


def test_a_cluster_gives_the_same_report_though_a_worker_is_killed(scan, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    log = saved(tmp_path, [*traffic(2), *clocked(40)], 2)
    alone, add = as_json(scan(log, 2000)), merging.Merger.add
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **loopback
    ) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_a_worker(merger, audit):
            """Once the first partition is done, when it holds calls that the others need."""
            if victims:
                os.kill(victims.pop(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
            add(merger, audit)

        monkeypatch.setattr(merging.Merger, "add", kill_a_worker)
        shared = scan(log, 2000, scheduler=cluster.scheduler_address)
    assert not victims
    assert scan.partitions > 8
    assert as_json(shared) == alone


@pytest.mark.parametrize(
    "build",
    [
        cache_faults.sliding_window,
        cache_faults.results_shortened,
        cache_faults.chained,
        cache_faults.marker_outruns_the_look_back,
        cache_faults.gaps_outlast_the_lifetime,
        cache_faults.documents_interleaved_unmarked,
        incidents.retried_after_rejection,
        incidents.worked_examples,
    ],
)
def test_no_session_is_cut_however_it_is_linked(scan, tmp_path, build):
    log = saved(tmp_path, [*build(Writer(1)), *clocked(3)], 2)
    whole, divided = (replace(scan(log, weight).totals, **SAVINGS) for weight in (None, 300))
    assert scan.partitions > 1
    assert divided == whole
