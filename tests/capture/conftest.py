import json
import os
import socket
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx2
import pytest

from tests.provider import Provider


@pytest.fixture
def provider():
    """The mock provider, with this process's environment aimed at it."""
    with Provider() as mock, patch.dict(os.environ, mock.environment(), clear=True):
        yield mock


@pytest.fixture
def closed_url():
    """A port that is ours, and that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def records(tmp_path):
    return lambda: [json.loads(x) for x in (tmp_path / "calls.jsonl").read_text().splitlines()]


@pytest.fixture
def record(cli, provider):
    """Runs `ctxaudit record` while `act(client)` plays the command, with the command's URL."""

    @contextmanager
    def playing():
        with Path("base").open() as base, Path("done").open("w"):
            url = base.read().strip()
            with httpx2.Client(base_url=url, trust_env=False, timeout=20) as client:
                yield client

    def run(act):
        raised = []

        def play():
            try:
                with playing() as client:
                    act(client)
            except BaseException as error:
                raised.append(error)

        os.mkfifo("base")
        os.mkfifo("done")
        player = threading.Thread(target=play, daemon=True)
        player.start()
        result = cli("record", "--", "sh", "-c", 'echo "$OPENAI_BASE_URL" > base; cat done')
        player.join(5)
        if raised:
            raise raised[0]
        return result

    return run
