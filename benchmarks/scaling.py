"""What more processes gain by the clock, and what a cluster's client holds as the log grows."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed import CTXAUDIT, generate, run


def cores(folder: Path, scale: float, jobs: int) -> None:
    print(f"| Log | 1 process, s | {jobs} processes, s | Gain | Peak MiB of 1 | Same report |")
    print("|---|--:|--:|--:|--:|---|")
    for name in "claude-code", "small-calls":
        scan = [*CTXAUDIT, "scan", str(generate(name, scale, folder)), "--format=json"]
        reports = folder / "one.report", folder / "many.report"
        one = run([*scan, "--jobs=1"], reports[0], 1)
        many = run([*scan, f"--jobs={jobs}"], reports[1], 1)
        is_same = reports[0].read_bytes() == reports[1].read_bytes()
        print(
            f"| {name} | {one.wall:.1f} | {many.wall:.1f} | {one.wall / many.wall:.2f}x"
            f" | {one.mebibytes:,} | {'yes' if is_same else 'NO'} |",
            flush=True,
        )


def cluster(folder: Path, scale: float, jobs: int) -> None:
    from distributed import LocalCluster

    print("| Log, MB | Client's peak MiB | Client's CPU s | Wall s |\n|--:|--:|--:|--:|")
    with LocalCluster(
        n_workers=jobs,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as workers:
        for share in scale / 10, scale:
            log = generate("small-calls", share, folder)
            scan = [*CTXAUDIT, "scan", str(log), f"--scheduler={workers.scheduler_address}"]
            cost = run(scan, folder / "cluster.report", 1)
            size = log.stat().st_size / 1e6
            print(f"| {size:,.0f} | {cost.mebibytes} | {cost.cpu:.1f} | {cost.wall:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cores", "cluster"])
    parser.add_argument("--scale", type=float, default=1, help="times the logs' usual size")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder to keep the logs in, and reuse")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure = cores if given.what == "cores" else cluster
        measure(given.keep or Path(scratch), given.scale, given.jobs)


if __name__ == "__main__":
    main()
