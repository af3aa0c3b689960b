import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("provider")

CALL = """
import os, time, urllib.request
urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/responses", b'{"input": "Hi"}').read()
"""
ONE_CALL = ["--", sys.executable, "-c", CALL]


def environment_seen(cli):
    cli("record", "sh", "-c", "env > seen")
    return dict(line.partition("=")[::2] for line in Path("seen").read_text().splitlines())


@pytest.mark.parametrize(("script", "status"), [("true", 0), ("exit 7", 7), ("kill $$", 143)])
def test_the_exit_status_is_passed_on(cli, script, status):
    run = cli("record", "--", "sh", "-c", script)
    assert (run.status, run.out) == (status, "")
    assert "no calls were recorded" in run.err


@pytest.mark.parametrize(("program", "status"), [("./missing", 127), ("./calls.jsonl", 126)])
def test_a_command_that_cannot_run_costs_no_recording(cli, log, records, program, status):
    log([{"old": 1}])
    run = cli("record", "--overwrite", "--", program)
    assert run.status == status
    assert f"cannot run '{program}'" in run.err
    assert records() == [{"old": 1}]


def test_an_existing_file_is_neither_lost_nor_mixed_unasked(cli, records):
    path = Path("calls.jsonl")
    path.write_text('{"old": 1}')
    path.chmod(0o644)
    refused = cli("record", *ONE_CALL)
    assert (refused.status, len(records())) == (2, 1)
    assert "--overwrite or --append" in refused.err
    assert cli("record", "--append", "--overwrite", *ONE_CALL).status == 2
    assert (cli("record", "--append", *ONE_CALL).status, len(records())) == (0, 2)
    assert (cli("record", "--overwrite", *ONE_CALL).status, len(records())) == (0, 1)
    assert path.stat().st_mode & 0o777 == 0o600


def test_bad_settings_are_usage_errors(cli):
    assert "cannot write" in cli("record", "-o", "missing/calls.jsonl", "true").err
    os.environ["ANTHROPIC_BASE_URL"] = "me:HUSH@nowhere"
    run = cli("record", "true")
    assert run.status == 2
    assert run.err == "ctxaudit: ANTHROPIC_BASE_URL is not an http:// or https:// URL.\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_fails_the_run_but_not_the_call(cli):
    run = cli("record", "-o", "/dev/full", *ONE_CALL)
    assert run.status == 2
    assert "could not write 1 call" in run.err


def test_the_command_skips_the_users_proxy_only_for_loopback(cli, closed_url):
    os.environ.update(HTTP_PROXY=closed_url, NO_PROXY="intranet")
    seen = environment_seen(cli)
    assert seen["NO_PROXY"] == seen["no_proxy"] == "intranet,127.0.0.1"
    assert seen["HTTP_PROXY"] == closed_url


def test_a_frameworks_variable_names_the_upstream_too(cli, provider):
    os.environ.update(OPENAI_BASE_URL="", OPENAI_API_BASE=f"{provider.url}/gateway")
    seen = environment_seen(cli)
    for variable in ["OPENAI_BASE_URL", "OPENAI_API_BASE"]:
        assert seen[variable].endswith("/gateway")
        assert seen[variable] != os.environ["OPENAI_API_BASE"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_keeps_its_finished_calls(tmp_path, records, number):
    script = f"{CALL}\nprint(flush=True)\ninput()"
    with subprocess.Popen(
        [sys.executable, "-m", "ctxaudit", "record", "--", sys.executable, "-c", script],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        run.stdout.readline()
        run.send_signal(number)
        assert run.wait(20) == (-number if number == signal.SIGKILL else 128 + number)
    assert len(records()) == 1
