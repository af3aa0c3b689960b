import pytest

from ctxaudit.assembly.merge import merge
from ctxaudit.config import Settings
from ctxaudit.readers import read


@pytest.fixture
def calls_of(log):
    """The merged calls of one file for each list of entries. Nothing may be skipped."""

    def run(*files):
        paths = [log(entries, f"{number}.jsonl") for number, entries in enumerate(files)]
        reading = read(paths, Settings())
        assert reading.skipped == []
        return merge(reading.calls)

    return run
