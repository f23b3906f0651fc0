#!/usr/bin/env python3
"""Times whole applications, transfers included: serial, through Loft, and ported to OpenACC where there is a port."""

import argparse
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from results import ROUGH_TOLERANCE, align, cell, ratio

APPS = Path(__file__).resolve().parent / "apps"


@dataclass
class Outcome:
    """What a program printed: the time of its compute phase, and its results."""

    seconds: float
    results: list[float]

    def agrees_with(self, other: "Outcome") -> bool:
        """Whether both computed the same."""
        pairs = zip(self.results, other.results, strict=True)
        return all(math.isclose(a, b, rel_tol=ROUGH_TOLERANCE) for a, b in pairs)


def run(program: Path, scale: int, environment: dict[str, str]) -> Outcome:
    """Runs it once."""
    command = [str(program), str(scale)]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)
    return Outcome(float(result.stderr.split()[-1]), [float(word) for word in result.stdout.split()[1::2]])


def main() -> int:
    """Returns 1 if a result differs from the serial one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--scale", type=int, default=16)
    parser.add_argument("--backend", default="cuda")
    options = parser.parse_args()
    names = options.names or sorted(program.stem for program in APPS.glob("*.serial"))
    cold = {"LOFT_BACKEND": options.backend, "ACC_DEVICE_TYPE": "nvidia"}
    warm = cold | {"LD_PRELOAD": str(APPS / "start_driver.so")}
    with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 2)) as pool:
        references = list(pool.map(lambda name: run(APPS / f"{name}.serial", options.scale, {}), names))

    lines = [["app (ms)", "serial", "openacc", "loft", "x", "openacc, started", "loft, started", "x"]]
    faults = set()
    for name, reference in zip(names, references, strict=True):
        line = [name, cell(reference.seconds, "{:.1f}", 1e3)]
        for environment in (cold, warm):
            best: dict[str, float] = {}
            for kind in ("openacc", "loft"):
                program = APPS / f"{name}.{kind}"
                for _ in range(2 * program.exists()):  # the very first run fills the kernel cache
                    outcome = run(program, options.scale, environment)
                    best[kind] = min(outcome.seconds, best.get(kind, math.inf))
                    if not outcome.agrees_with(reference):
                        faults.add(f"{name}: the result of {kind} differs from the serial one")
            line += [cell(best.get(kind), "{:.1f}", 1e3) for kind in ("openacc", "loft")]
            line.append(cell(ratio(best.get("openacc"), best["loft"]), "{:.2f}"))
        lines.append(line)
    print(align(lines), "", *(sorted(faults) or ["all results agree"]), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
