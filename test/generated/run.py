#!/usr/bin/env python3
"""Compares every backend with the serial run on generated programs, and prints the first failures, shrunk."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import host_programs
import programs as loop_programs

Program = loop_programs.Program | host_programs.Program
GENERATORS = {"loops": loop_programs, "host": host_programs}


@dataclass
class Checker:
    generator: ModuleType
    prefix: Path
    compiler: str
    backends: list[str]
    folder: Path

    def build(self, programs: list[Program], name: str) -> Path | str:
        """The executable, or what the compiler said."""
        file, program = self.folder / f"{name}.cpp", self.folder / name
        file.write_text(self.generator.source(programs))
        library = self.prefix / "lib"
        targets = ",".join(self.backends)
        command = [
            self.compiler,
            "-std=c++20",
            "-w",
            f"-fplugin={library}/libloft-plugin.so",
            f"-I{self.prefix}/include",
        ]
        command += [
            f"-fplugin-arg-loft-targets={targets}",
            str(file),
            f"-L{library}",
            "-lloft",
            f"-Wl,-rpath,{library}",
        ]
        result = subprocess.run([*command, "-o", str(program)], capture_output=True, text=True, check=False)
        return program if result.returncode == 0 else result.stderr[:2000]

    def run(self, program: Path, backend: str) -> subprocess.CompletedProcess[str]:
        settings = {"LOFT_BACKEND": backend, "LOFT_POISON": "1", "LOFT_CACHE_DIR": str(self.folder / "cache")}
        environment = os.environ | settings
        return subprocess.run([program], env=environment, capture_output=True, text=True, timeout=900, check=False)

    def compare(self, program: Path) -> str | None:
        expected = self.run(program, "serial")
        for backend in self.backends:
            actual = self.run(program, backend)
            if actual.returncode != 0 or expected.returncode != 0:
                return f"{backend} exited {actual.returncode} after '{actual.stdout[-30:]}': {actual.stderr[-2000:]}"
            if different := sorted(set(actual.stdout.splitlines()) - set(expected.stdout.splitlines())):
                return f"{backend} differs from the serial run in program {different[0].split()[0]}"
        return None

    def fault(self, programs: list[Program]) -> str | None:
        built = self.build(programs, f"programs_{programs[0].seed}_{len(programs)}")
        return built if isinstance(built, str) else self.compare(built)

    def failures(self, programs: list[Program]) -> list[tuple[Program, str]]:
        fault = self.fault(programs)
        if fault is None:
            return []
        if len(programs) == 1:
            return [self.shrink(programs[0], fault)]
        half = len(programs) // 2
        return self.failures(programs[:half]) + self.failures(programs[half:])

    def shrink(self, program: Program, fault: str) -> tuple[Program, str]:
        for statement in list(program.statements):
            smaller = replace(program, statements=[other for other in program.statements if other != statement])
            if smaller.statements and (still := self.fault([smaller])):
                program, fault = smaller, still
        return program, fault


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help="where Loft is installed or built")
    parser.add_argument("--kind", choices=GENERATORS, default="loops", help="vary the loops, or the code around them")
    parser.add_argument("--compiler", default="clang++-22")
    parser.add_argument("--backends", default="opencl,fortran,c")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--batch", type=int, default=20, help="programs in each file")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="only build, into this folder, for --replay")
    parser.add_argument("--replay", type=Path, help="run what --keep built, on a machine that needs no Clang")
    args = parser.parse_args()

    seeds = range(args.first, args.first + args.count)
    generator = GENERATORS[args.kind]
    batches = [
        [generator.generate(seed) for seed in seeds[k : k + args.batch]] for k in range(0, args.count, args.batch)
    ]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        checker = Checker(generator, args.prefix.resolve(), args.compiler, args.backends.split(","), folder)

        def check(batch: list[Program]) -> int:
            name = f"batch_{batch[0].seed}"
            if args.keep or args.replay:
                outcome = checker.build(batch, name) if args.keep else checker.compare(args.replay.resolve() / name)
                faults = [f"{name}: {outcome}"] if isinstance(outcome, str) else []
            else:
                faults = [f"{fault}\n{program.text()}" for program, fault in checker.failures(batch)]
            for fault in faults:
                print("FAIL:", fault, flush=True)
            return len(faults)

        failed = sum(pool.map(check, batches))
    print(f"{args.count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
