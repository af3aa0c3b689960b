import os

import pytest

from tests.lockers import chat, reader
from tests.provider import Provider


@pytest.fixture
def provider(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_")):
            monkeypatch.delenv(name)
    with Provider() as served:
        yield served


@pytest.fixture
def send(cli, log, provider):
    """Runs a command on records against a model, for JSON unless a format is given."""

    def run(command, records, *flags, model=reader):
        if model:
            provider.answer = chat(model)
        form = () if "--format" in flags else ("--format", "json")
        endpoint = "--endpoint", f"{provider.url}/v1"
        return cli(*command.split(), log(records), *endpoint, *form, *flags)

    return run


@pytest.fixture
def arm(send):
    """The result of keeping three chunks. A margin of 15 points lets 23 calls settle it."""

    def run(records, *flags, model=reader):
        done = send("verify", records, "--chunks", "top:3", "--margin", "15", *flags, model=model)
        assert done.status == 0, done.err
        return done.json["arms"][0]

    return run
