"""One process, several, a cluster and an object store all give the same reading."""

import gzip
import json
import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit import readers
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers import reading as reading_module
from ctxaudit.readers.file import File, Shard
from ctxaudit.readers.packing import Unpacker, pack
from ctxaudit.readers.shard_reader import ShardReader
from tests.readers.samples import SYSTEM, content, conversation, jsonl, read, record, spelled_out


def outcome(reading):
    return [spelled_out(call) for call in reading.calls], reading.skipped, reading.files


@pytest.fixture
def logs(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    talks = [*conversation("a", 30), *conversation("b", 30)]
    scored = [record(n, retrieved=[{"text": SYSTEM, "score": n}]) for n in range(20)]
    files = {
        "a.jsonl": jsonl(talks[:20]) + 'noise\n{"cut": [\n\n' + jsonl(talks[20:] + scored),
        "b.json": json.dumps(talks[:9], indent=1),
        "c.jsonl": jsonl(scored) + json.dumps(talks[:30], indent=1),  # only starts as lines
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "d.jsonl.gz").write_bytes(gzip.compress(jsonl(scored).encode()))
    return folder


def test_processes_give_the_same_reading_and_share_resent_text(logs):
    reading = read(logs, record(0), jobs=2)
    assert outcome(reading) == outcome(read(logs, record(0), jobs=1))
    assert len({call.system for call in reading.calls if call.api == "anthropic"}) == 1


ROW = json.dumps(record(0))
PIECES = [ROW, ROW, ROW, ROW[:50], '{"a": [', "[", "]", "noise", "", '  "a": 1', "INFO {", "}"]


@given(st.lists(st.sampled_from(PIECES), min_size=2, max_size=12), st.floats(0.01, 0.99))
def test_a_split_file_reads_the_same_or_asks_to_be_read_whole(tmp_path_factory, rows, share):
    path = tmp_path_factory.getbasetemp() / "split.jsonl"
    size = path.write_text("\n".join(rows) + "\n")
    file, middle = File("split", path, size), 1 + int(size * share)
    reader = ShardReader(Settings(), "estimate")
    whole, first, rest = (reader.read(Shard(file, *at)) for at in [(), (0, middle), (middle,)])
    if first is not None:
        joined = first.then(rest)
        assert [call.line for call in joined.calls] == [call.line for call in whole.calls]
        assert sorted(joined.skips) == sorted(whole.skips)


def test_a_long_chain_travels_without_recursion():
    messages = [{"role": "user", "content": f"Step {step}"} for step in range(5000)]
    [call] = read({"model": "gpt-4o", "messages": messages}).calls
    [arrived] = Unpacker().unpack(pack([call]))
    assert spelled_out(arrived) == spelled_out(call)


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
def test_ctrl_c_stops_the_workers_quietly(logs):
    script = (
        "import sys, time; from ctxaudit import readers, config\n"
        "def progress(*_): print(flush=True); time.sleep(60)\n"
        "try: readers.read(sys.argv[1:], config.Settings(jobs=2), progress)\n"
        "except KeyboardInterrupt: sys.exit(130)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", script, logs]
    with subprocess.Popen(command, start_new_session=True, **pipes) as child:
        child.stdout.readline()
        os.killpg(child.pid, signal.SIGINT)
        _, errors = child.communicate(timeout=30)  # returns once no worker holds the pipes
    assert (child.returncode, errors) == (130, b"")


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_workers_end_with_a_parent_that_is_killed():
    script = """
import os, time
from ctxaudit.readers.workers import in_processes
with in_processes(2) as workers:
    [(pid, _)] = workers.run(lambda: (os.getpid(), ()), [()])
    print(pid, flush=True)
    time.sleep(60)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        assert int(child.stdout.readline()) != child.pid
        child.terminate()
        child.communicate(timeout=30)  # returns once no worker holds the pipes
    assert child.returncode == -signal.SIGTERM


def test_a_cluster_gives_the_same_reading_though_a_worker_is_killed(logs, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(reading_module, "MAX_TASK", 40_000)
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **loopback
    ) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_a_worker(done, total):
            if victims:
                assert done < total / 4
                os.kill(victims.pop(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

        settings = Settings(tokenizer="estimate", scheduler=cluster.scheduler_address)
        reading = readers.read([logs], settings, kill_a_worker)
    assert not victims
    assert outcome(reading) == outcome(read(logs, jobs=1))


def test_a_bad_scheduler_address_is_an_error(logs):
    pytest.importorskip("distributed")
    with pytest.raises(UsageError, match="No Dask scheduler"):
        read(logs, scheduler="nonsense://127.0.0.1:1")


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    s3fs = pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    store = s3fs.S3FileSystem()
    store.mkdir("traffic")
    yield store
    server.stop()


def test_an_object_store_gives_the_same_calls(logs, bucket):
    for path in logs.iterdir():
        bucket.pipe(f"traffic/logs/{path.name}", path.read_bytes())
    bucket.pipe("traffic/logs/README.md", b"Not a log")
    alone = read("s3://traffic/logs", jobs=1)
    assert content(alone) == content(read(logs))
    assert alone.calls[0].file == "s3://traffic/logs/a.jsonl"
    assert outcome(read("s3://traffic/logs/*.json*", jobs=2)) == outcome(alone)
    assert read("s3://traffic", "s3://traffic/logs/b.json").files == 4
    with pytest.raises(UsageError, match="s3://traffic/missing"):
        read("s3://traffic/missing")
