# ruff: noqa: F821
"""Configures lit. Run it through test/run, or as `lit -Dbuild=BUILD_FOLDER test/FOLDER`."""

import os
import shutil
import subprocess
from pathlib import Path

import lit.formats

source = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", source.parent / "build")).resolve()
llvm = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()

config.name = "Loft"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cpp", ".test"]
config.excludes = ["Inputs", "unit"]
config.loft_build = build
config.test_source_root = str(source)
config.test_exec_root = str(build / "test" / "lit")

config.environment["PATH"] = os.pathsep.join([os.environ["PATH"], llvm])
config.environment["LOFT_CACHE_DIR"] = str(build / "test" / "cache")
config.environment["POCL_CACHE_DIR"] = str(build / "test" / "pocl")
config.environment["LD_LIBRARY_PATH"] = os.pathsep.join(
    filter(None, [str(build / "lib"), os.environ.get("LD_LIBRARY_PATH")])
)

headers = f"-std=c++20 -I{build}/include"
library = f"-L{build}/lib -Wl,--push-state,--no-as-needed -lloft -Wl,--pop-state"
plugin = f"{build}/lib/libloft-plugin.so"
config.substitutions = [
    ("%loftxx", f"clang++-22 -fplugin={plugin} {headers} {library} -Wno-unused-command-line-argument"),
    ("%loft", f"{build}/bin/loft"),
    ("%gxx", f"g++ {headers} {library}"),
    ("%plugin", plugin),
    ("%prefix", str(build)),
    ("%races", str(source / "schedule/Inputs/races")),
    ("%root", str(source.parent)),
]

for program in ["flang-22", "gfortran", "oclgrind", "mpirun", "ccache", "clangd-22", "clang++-14", "nvcc"]:
    if shutil.which(program):
        config.available_features.add(program)
