#!/usr/bin/env python3
"""Times Loft beside its peers, checks that all compute the same results, and prints one table."""

import argparse
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from results import LIBRARY, PEERS, Measurement, Row, summary, table

HERE = Path(__file__).resolve().parent
BACKENDS = ("cuda", "opencl", "c", "fortran", "auto")
DEFAULT_PEERS = {"gpu": ["direct", "openacc", LIBRARY], "cpu": ["openmp"]}


@dataclasses.dataclass
class Job:
    """One program, run for one Loft backend or peer."""

    name: str
    family: str
    workloads: list[str]

    def program(self) -> Path:
        """The file that holds this implementation of the family."""
        folder = "loft" if self.name in BACKENDS else "cuda" if self.name in ("direct", LIBRARY) else self.name
        return HERE / folder / self.family


def parse_options() -> argparse.Namespace:
    """Reads the command line, and fills in the defaults that depend on the backends."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-w", "--workloads", nargs="+", metavar="NAME", help="workloads or families; default: all")
    parser.add_argument("-b", "--backends", nargs="*", choices=BACKENDS, default=["cuda"], help="default: cuda")
    parser.add_argument("-p", "--peers", nargs="+", choices=[*PEERS, LIBRARY], help="default: those for the sizes")
    parser.add_argument("--sizes", choices=["gpu", "cpu"], help="default: cpu for c, fortran and auto, else gpu")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every measurement here")
    parser.add_argument("--rounds", type=int, default=1, help="run everything this often, and keep the best times")
    parser.add_argument("--timeout", type=float, default=600, metavar="SECONDS", help="the limit for each program")
    options = parser.parse_args()
    on_cpu = options.backends and not {"cuda", "opencl"} & set(options.backends)
    options.sizes = options.sizes or ("cpu" if on_cpu else "gpu")
    options.peers = options.peers or DEFAULT_PEERS[options.sizes] + ["serial"] * ("auto" in options.backends)
    return options


def list_workloads() -> dict[str, dict[str, bool]]:
    """For each family that is built, its workloads and whether each has a library version."""
    families: dict[str, dict[str, bool]] = {}
    for folder in ("serial", "openmp", "openacc", "loft", "cuda"):
        for program in sorted((HERE / folder).glob("*")):
            if program.name not in families:
                listing = subprocess.run([program, "--list"], stdout=subprocess.PIPE, text=True, check=False).stdout
                families[program.name] = {name: flag == "1" for name, flag in map(str.split, listing.splitlines())}
    if not families:
        sys.exit(f"{HERE} holds no programs: run `make -C test/bench`, then the `run` in its output folder")
    return families


def plan_jobs(options: argparse.Namespace) -> list[Job]:
    """Chooses the programs to start."""
    families = list_workloads()
    known = {*families, *(name for family in families.values() for name in family)}
    wanted = set(options.workloads or known)
    if unknown := wanted - known:
        sys.exit(f"unknown or unbuilt: {' '.join(sorted(unknown))}; there are: {' '.join(sorted(known))}")
    jobs = []
    for family, has_library in families.items():
        chosen = [name for name in has_library if {name, family} & wanted]
        for name in [*options.peers, *options.backends]:
            workloads = chosen
            if name == LIBRARY:  # always with the copy, which gives the copy rate
                workloads = [w for w in has_library if has_library[w] and w in [*chosen, "copy"]]
            elif name in ("auto", "serial") and options.sizes == "gpu":
                workloads = [w for w in chosen if w == "launch"]
            if workloads:
                jobs.append(Job(name, family, workloads))
    return jobs


def run_job(job: Job, options: argparse.Namespace, lock_file: str) -> list[list[str]]:
    """Returns the fields of each line that the program printed, even if it then failed."""
    environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}  # large pages make set-up quicker
    if job.name in BACKENDS:
        environment["LOFT_BACKEND"] = job.name
    mode = LIBRARY if job.name == LIBRARY else "loops"
    command = [str(job.program()), options.sizes, mode, lock_file, *job.workloads]
    with tempfile.TemporaryFile("w+") as output:
        try:
            subprocess.run(command, env=environment, stdout=output, timeout=options.timeout, check=True)
        except (OSError, subprocess.SubprocessError) as error:
            print(f"{job.name} {job.family}: {error}", file=sys.stderr)
        output.seek(0)
        return [line.split("\t") for line in output.read().splitlines()]


def run_jobs(jobs: list[Job], options: argparse.Namespace) -> list[tuple[Job, list[list[str]]]]:
    """GPU programs prepare their inputs side by side, and take turns at timing through a lock on a file."""
    together = [job for job in jobs if options.sizes == "gpu" and job.family != "overhead"]
    alone = [job for job in jobs if job not in together]
    workers = max(1, len(os.sched_getaffinity(0)) * 3 // 4)
    with tempfile.NamedTemporaryFile() as lock, ThreadPoolExecutor(workers) as pool:
        outputs = list(pool.map(lambda job: run_job(job, options, lock.name), together))
        outputs += [run_job(job, options, lock.name) for job in alone]
    return list(zip(together + alone, outputs, strict=True))


def main() -> int:
    """Returns 1 if a result is wrong, unchecked or missing."""
    options = parse_options()
    found: dict[tuple[str, int], Row] = {}
    faults = []
    for job, lines in run_jobs(plan_jobs(options) * options.rounds, options):
        for workload, size, nanoseconds, bytes_moved, digest, *sums in lines:
            row = found.setdefault((workload, int(size)), Row(workload, int(size), float(bytes_moved)))
            new = Measurement(float(nanoseconds) / 1e9, digest, list(map(float, sums)))
            old = row.measurements.setdefault(job.name, new)
            if old.digest != new.digest and not sums:
                faults.append(f"{workload}: {job.name} differs from round to round")
            row.measurements[job.name] = min(old, new, key=lambda one: one.seconds)
        finished = [line[0] for line in lines]
        faults += [f"{name}: {job.name} did not finish" for name in job.workloads if finished.count(name) < 2]
    rows = list(found.values())
    faults += [fault for row in rows for fault in row.faults()]
    notes = summary(rows, options.backends)
    print(table(rows, options.backends, options.peers), "", *notes, *(faults or ["all results agree"]), sep="\n")
    if options.json:
        measured = [
            {
                "workload": row.workload,
                "size": row.size,
                "bytes": row.bytes_moved,
                "seconds": {name: row.seconds(name) for name in row.measurements},
            }
            for row in rows
        ]
        options.json.write_text(json.dumps({"rows": measured, "summary": notes, "faults": faults}, indent=1) + "\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
