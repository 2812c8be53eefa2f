"""A sweep's time on one worker and on two, and its memory as it grows.

    python benchmarks/sweep.py [INSTANCES ...] [--jobs 1 2]

Each run is a whole `bellmark check` command. Its memory is that of its largest process. It needs Linux.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECK = ["check", "greedy-loss", "--mdp", "garnet:states=5,actions=3"]


def swept(instances: int, jobs: int) -> tuple[float, float, str]:
    """The seconds, the megabytes and the table of slack."""
    with tempfile.TemporaryDirectory() as out:
        options = ["--instances", str(instances), "--jobs", str(jobs), "--out", out]
        started = time.perf_counter()
        process = subprocess.Popen(
            [Path(sys.executable).with_name("bellmark"), *CHECK, *options], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, table = time.perf_counter() - started, Path(out, "slack.csv").read_text("utf-8")
    if status or sum(int(row["instances"]) for row in csv.DictReader(table.splitlines())) < instances:
        sys.exit("the sweep failed, or its table lacks instances")
    return seconds, usage.ru_maxrss / 1000, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("instances", nargs="*", type=int, default=[1_500_000, 10_000_000])
    parser.add_argument("--jobs", nargs="+", type=int, default=[1, 2])
    options = parser.parse_args()
    print("| instances | workers | time | speed-up | memory |\n| --- | --- | --- | --- | --- |")
    for instances in options.instances:
        runs = {jobs: swept(instances, jobs) for jobs in options.jobs}
        if len({table for *_, table in runs.values()}) > 1:
            sys.exit("the table depends on the number of workers")
        for jobs, (seconds, megabytes, _) in runs.items():
            speed_up = f"{runs[1][0] / seconds:.2f}×" if jobs > 1 and 1 in runs else ""
            print(f"| {instances:,} | {jobs} | {seconds:.1f} s | {speed_up} | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
