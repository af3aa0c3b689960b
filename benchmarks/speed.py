"""Times `ctxaudit scan`, with every rule, against merely parsing the log, and against ccusage."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from benchmarks.transcripts import TRANSCRIPTS
from benchmarks.workloads import WORKLOADS, Json, Source

CTXAUDIT = sys.executable, "-m", "ctxaudit"
PARSE = """\
import json, pathlib, sys
log = pathlib.Path(sys.argv[1])
for path in log.rglob("*.jsonl") if log.is_dir() else [log]:
    for line in path.open(encoding="utf-8"):
        try: json.loads(line)
        except ValueError: pass
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    mebibytes: int


def run(command: list[str], output: Path, repeats: int, **environment: str) -> Cost:
    """The quickest of several runs."""
    costs = []
    for _ in range(repeats):
        with output.open("wb") as out:
            start = perf_counter()
            process = subprocess.Popen(command, stdout=out, env=os.environ | environment)
            _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):  # 1 is a scan that found errors
            sys.exit(f"This failed: {shlex.join(command)}")
        wall = perf_counter() - start
        costs.append(Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss // 1024))
    return min(costs)


def write(log: Path, records: Iterable[Json]) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w", encoding="utf-8") as out:
        out.writelines(f"{json.dumps(record)}\n" for record in records)


def generate(name: str, scale: float, folder: Path) -> Path:
    build, size = (WORKLOADS | TRANSCRIPTS)[name]
    size, source = max(1, round(size * scale)), Source(1)
    log = folder / f"{name}-{size}{'.jsonl' * (name in WORKLOADS)}"
    if log.exists():
        return log
    if name in WORKLOADS:
        write(log, build(source, size))
    else:
        for session in range(size):
            write(log / f"{session}.jsonl", build(source, session))
    return log


def peer(command: str, log: Path, scratch: Path, repeats: int) -> Cost | None:
    """What ccusage takes to add up a folder's usage. None where it finds none, as in Codex's."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "projects").symlink_to(log.resolve())
        daily = [*shlex.split(command), "daily", "--offline", "--json"]
        cost = run(daily, scratch / "peer.report", repeats, CLAUDE_CONFIG_DIR=home)
    report = json.loads((scratch / "peer.report").read_text())
    return cost if report and report["daily"] else None


def measure(name: str, log: Path, scratch: Path, given: argparse.Namespace) -> str:
    report, repeats = scratch / "scan.report", given.repeats
    parse = run([sys.executable, "-c", PARSE, str(log)], report, repeats)
    command = [*CTXAUDIT, "scan", str(log), f"--jobs={given.jobs}", "--format=json"]
    scan = run(command, report, repeats)
    calls = json.loads(report.read_text())["totals"]["calls"]
    size = sum(file.stat().st_size for file in (log.rglob("*.jsonl") if log.is_dir() else [log]))
    other = peer(given.ccusage, log, scratch, repeats) if given.ccusage and log.is_dir() else None
    beside = f"{other.cpu:.1f} ({other.cpu / parse.cpu:.1f}x)" if other else ""
    return (
        f"| {name} | {size / 1e6:,.0f} | {calls:,} | {parse.cpu:.2f} | {scan.cpu:.1f}"
        f" | {scan.cpu / parse.cpu:.1f}x | {scan.wall:.1f} | {scan.mebibytes:,} | {beside} |"
    )


def start_up(folder: Path, repeats: int) -> str:
    payload, output = folder / "payload.json", folder / "payload.report"
    payload.write_text(json.dumps(next(WORKLOADS["agents"][0](Source(1), 1))["request"]))
    helping = run([*CTXAUDIT, "--help"], output, repeats).wall
    scanning = run([*CTXAUDIT, "scan", str(payload)], output, repeats).wall
    return f"--help: {helping:.2f} s. One payload: {scanning:.2f} s."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*TRANSCRIPTS, *WORKLOADS]
    choices = f"{', '.join(names)}, or the path of your own JSONL log or folder of transcripts"
    parser.add_argument("workloads", nargs="*", metavar="NAME", help=choices)
    parser.add_argument(
        "--ccusage",
        default=shutil.which("ccusage"),
        metavar="COMMAND",
        help="how to run it, if it is not on the PATH (npm install -g ccusage@17)",
    )
    parser.add_argument("--scale", type=float, default=1, help="times the usual size")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, help="a folder to keep the logs in, and reuse them from"
    )
    given = parser.parse_args()
    for name in given.workloads:
        if name not in names and not Path(name).exists():
            parser.error(f"{name} is neither a workload nor a path")
    columns = "MB", "Calls", "Parse, CPU s", "Scan, CPU s", "Ratio", "Wall s", "Peak MiB"
    print(f"| Log | {' | '.join(columns)} | ccusage, CPU s |\n|---|{'--:|' * (len(columns) + 1)}")
    for name in given.workloads or names:
        with tempfile.TemporaryDirectory() as scratch:
            folder = given.keep or Path(scratch)
            log = generate(name, given.scale, folder) if name in names else Path(name)
            print(measure(name, log, Path(scratch), given), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        print(f"\n{start_up(Path(scratch), max(3, given.repeats))}")


if __name__ == "__main__":
    main()
