from dataclasses import replace

import pytest

from ctxaudit import pipeline
from ctxaudit.division import merging, rounds
from tests.division.logs import ALONE


@pytest.fixture
def scan(monkeypatch):
    """With a weight, the log is divided. `scan.partitions` counts those that were audited."""
    add = merging.Merger.add

    def counted(merger, audit):
        run.partitions += 1
        add(merger, audit)

    def run(sources, weight=None, progress=None, **settings):
        run.partitions = 0
        monkeypatch.setattr(pipeline, "UNDIVIDED_BYTES", 0 if weight else 2**40)
        monkeypatch.setattr(rounds, "PARTITION_WEIGHT", weight)
        return pipeline.scan_logs(sources, replace(ALONE, **settings), progress).scan

    monkeypatch.setattr(merging.Merger, "add", counted)
    monkeypatch.setattr(rounds, "TASK_BYTES", 200_000)
    return run
