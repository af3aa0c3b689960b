"""Times `ctxaudit scan`, with every rule, against merely parsing the same log."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from benchmarks.workloads import WORKLOADS, Source

CTXAUDIT = sys.executable, "-m", "ctxaudit"
PARSE = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


class Cost(NamedTuple):
    cpu: float
    wall: float
    mebibytes: int


def run(command: list[str], output: Path, repeats: int) -> Cost:
    """The quickest of several runs."""
    costs = []
    for _ in range(repeats):
        with output.open("wb") as out:
            start = perf_counter()
            usage = os.wait4(subprocess.Popen(command, stdout=out).pid, 0)[2]
        wall = perf_counter() - start
        costs.append(Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss // 1024))
    return min(costs)


def generate(name: str, scale: float, folder: Path) -> Path:
    build, size = WORKLOADS[name]
    size = max(1, round(size * scale))
    log = folder / f"{name}-{size}.jsonl"
    if not log.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with log.open("w", encoding="utf-8") as out:
            out.writelines(f"{json.dumps(record)}\n" for record in build(Source(1), size))
    return log


def measure(name: str, log: Path, jobs: int, repeats: int) -> str:
    report = log.with_suffix(".report")
    parse = run([sys.executable, "-c", PARSE, str(log)], report, repeats)
    scan = run([*CTXAUDIT, "scan", str(log), f"--jobs={jobs}", "--format=json"], report, repeats)
    calls = json.loads(report.read_text())["totals"]["calls"]
    return (
        f"| {name} | {log.stat().st_size / 1e6:,.0f} | {calls:,} | {parse.cpu:.2f} | {scan.cpu:.1f}"
        f" | {scan.cpu / parse.cpu:.1f}x | {scan.wall:.1f} | {scan.mebibytes:,} |"
    )


def start_up(folder: Path, repeats: int) -> str:
    payload, output = folder / "payload.json", folder / "payload.report"
    payload.write_text(json.dumps(next(WORKLOADS["agents"][0](Source(1), 1))["request"]))
    helping = run([*CTXAUDIT, "--help"], output, repeats).wall
    scanning = run([*CTXAUDIT, "scan", str(payload)], output, repeats).wall
    return f"--help: {helping:.2f} s. One payload: {scanning:.2f} s."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="NAME", help=", ".join(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1, help="times the usual size")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, help="a folder to keep the logs in, and reuse them from"
    )
    given = parser.parse_args()
    print("| Log | MB | Calls | Parse, CPU s | Scan, CPU s | Ratio | Wall s | Peak MiB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        for name in given.workloads or WORKLOADS:
            log = generate(name, given.scale, folder)
            print(measure(name, log, given.jobs, given.repeats), flush=True)
            if not given.keep:
                log.unlink()
        print(f"\n{start_up(folder, max(3, given.repeats))}")


if __name__ == "__main__":
    main()
