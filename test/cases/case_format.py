"""A lit format for programs whose serial run is the right answer.

Each is built once through the plugin and run on every backend. The output must agree with that of a plain build
(integers exactly, floating point within 1e-4), and the profile must show that the loops ran on the backend. The
kernel files must compile alone. Comments in a program adjust this:

    // ERROR          the program must be refused, with a message at one of the lines so marked
    // SERIAL-OK      a launch may run the original loop
    // MAX-BYTES: N   at most this much is moved to and from a device
    // FLAGS: -std=c++17 ; -fno-rtti   each set of flags makes a further build, through the tool and g++
"""

import ctypes
import functools
import json
import math
import re
import shutil
import subprocess
from itertools import zip_longest
from pathlib import Path

import lit.formats
import lit.Test

FLAGS = ["-std=c++20", "-O2", "-pthread"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
THROUGH_TOOL = {"language", "glue"}  # folders whose programs g++ builds as well


class Failure(Exception):
    pass


@functools.cache
def nvrtc():
    for name in ["libnvrtc.so", "/usr/local/cuda/lib64/libnvrtc.so"]:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    return None


def compile_cuda(path):
    library, program = nvrtc(), ctypes.c_void_p()
    library.nvrtcCreateProgram(ctypes.byref(program), path.read_bytes(), path.name.encode(), 0, None, None)
    options = (ctypes.c_char_p * 2)(b"-arch=compute_90", b"--fmad=false")
    failed = library.nvrtcCompileProgram(program, len(options), options)
    size = ctypes.c_size_t()
    library.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    library.nvrtcGetProgramLog(program, log)
    library.nvrtcDestroyProgram(ctypes.byref(program))
    if failed:
        raise Failure(f"NVRTC rejects {path}:\n{log.value.decode()}")


def same_word(expected, actual):
    if expected == actual:
        return True
    if all(re.fullmatch(r"[-+]?\d+", word) for word in (expected, actual)):
        return False
    try:
        want, got = float(expected), float(actual)
    except ValueError:
        return False
    return math.isclose(want, got, rel_tol=1e-4) or (math.isnan(want) and math.isnan(got))


class Case:
    def __init__(self, source, folder, prefix, environment):
        self.source, self.folder, self.prefix, self.environment = source, folder, prefix, environment
        self.text = source.read_text()
        self.flags = [*FLAGS, f"-I{prefix}/include"]
        self.library = [f"-L{prefix}/lib", "-lloft"]
        self.plugin = ["clang++-22", *self.flags, f"-fplugin={prefix}/lib/libloft-plugin.so", source]

    def attempt(self, command, **variables):
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment | variables,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )

    def run(self, command, **variables):
        result = self.attempt(command, **variables)
        if result.returncode != 0 or "runs on the host" in result.stderr:
            raise Failure(f"{variables} {' '.join(map(str, command))}\nexited {result.returncode}\n{result.stderr}")
        return result.stdout

    def setting(self, name):
        found = re.search(rf"// {name}: (.*)", self.text)
        return found and found[1]

    def check(self, backends):
        marked = {n for n, line in enumerate(self.text.splitlines(), 1) if line.endswith("// ERROR")}
        if marked:
            return self.check_refused(marked)
        self.run(["clang++-22", *self.flags, "-Wno-unknown-attributes", self.source, "-o", "serial"])
        expected = self.run(["./serial"])
        self.run([*self.plugin, "-fplugin-arg-loft-keep-temps=kept", *self.library, "-o", "by-plugin"])
        for backend in backends:
            self.check_run("./by-plugin", backend, expected)
        self.check_kernel_files(self.folder / "kept" / self.source.stem)
        if self.source.parent.name in THROUGH_TOOL:
            for flags in ["", *filter(None, (self.setting("FLAGS") or "").split(";"))]:
                self.build_with_tool(flags.split())
                self.check_run("./by-tool", backends[0], expected)

    def check_refused(self, marked):
        result = self.attempt([*self.plugin, "-fsyntax-only"])
        lines = re.findall(rf"{re.escape(self.source.name)}:(\d+):\d+: (?:error|note):", result.stderr)
        if result.returncode != 1 or "internal error" in result.stderr or not marked & set(map(int, lines)):
            raise Failure(f"expected an error at one of the lines {sorted(marked)}, got:\n{result.stderr}")

    def build_with_tool(self, extra):
        self.run([self.prefix / "bin/loft", self.source, "-o", "out", "--", *self.flags, *extra])
        strict = STRICT if self.source.parent.name == "glue" else []
        glue = f"out/{self.source.stem}.loft.cpp"
        self.run(["g++", *self.flags, "-O1", *strict, *extra, glue, *self.library, "-o", "by-tool"])

    def check_kernel_files(self, stem):
        self.run(["gcc", "-std=c11", "-fopenmp", "-Wall", "-Werror", "-fsyntax-only", f"{stem}.c"])
        self.run(["gfortran", "-std=f2018", "-fopenmp", "-Wall", "-Werror", "-fsyntax-only", f"{stem}.f90"])
        if nvrtc():
            compile_cuda(Path(f"{stem}.cu"))

    def check_run(self, program, backend, expected):
        report = self.folder / "profile.json"
        report.unlink(missing_ok=True)
        actual = self.run([program], LOFT_BACKEND=backend, LOFT_PROFILE=str(report))
        for want, got in zip_longest(expected.splitlines(), actual.splitlines(), fillvalue=""):
            if not all(same_word(*pair) for pair in zip_longest(want.split(), got.split(), fillvalue="")):
                raise Failure(f"{program} on {backend}: expected '{want}', got '{got}'")
        profile = json.loads(report.read_text())
        launches = sum(loop["launches"] for loop in profile["loops"] if loop["backend"] == backend)
        serial_runs = sum(loop["serial_runs"] for loop in profile["loops"])
        if "// SERIAL-OK" not in self.text and (launches == 0 or serial_runs > 0):
            raise Failure(f"{program} on {backend}: {launches} launches and {serial_runs} serial runs")
        moved, bound = profile["bytes_to_device"] + profile["bytes_to_host"], self.setting("MAX-BYTES")
        if bound and moved > int(bound):
            raise Failure(f"{program} on {backend}: moved {moved} bytes, more than {bound}")


class CaseFormat(lit.formats.FileBasedTest):
    def __init__(self, prefix, backends):
        self.prefix, self.backends = prefix, backends

    def execute(self, test, lit_config):
        folder = Path(test.getExecPath())
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            Case(Path(test.getSourcePath()), folder, self.prefix, test.config.environment).check(self.backends)
        except (Failure, subprocess.TimeoutExpired) as failure:
            return lit.Test.FAIL, str(failure)
        return lit.Test.PASS, ""
