#!/usr/bin/env python3
"""Times Clang with and without the plugin, on files of textbook loops."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from results import align

HEADERS = "#include <algorithm>\n#include <cmath>\n#include <cstdio>\n#include <vector>\n"
# Each is the body of a loop over i. The number of its function replaces @, so that no two are alike.
BODIES = [
    "a[i] = b[i] * @ + c[i];",
    "s += b[i] * c[i] + @;",
    (
        "for (int j = 1; j < n - 1; ++j)"
        " a[i * n + j] = @ * (b[i * n + j - 1] + b[i * n + j + 1] + b[(i - 1) * n + j] + b[(i + 1) * n + j]);"
    ),
    "s = std::max(s, std::abs(b[i] - @));",
    "float t = @; for (int j = 0; j < n; ++j) t += b[i * n + j] * c[j]; a[i] = t;",
    "if (b[i] > @) a[i] = std::sqrt(b[i]);",
    (
        "for (int j = 0; j < n; ++j) {"
        " float t = @; for (int k = 0; k < n; ++k) t += b[i * n + k] * c[k * n + j]; a[i * n + j] = t; }"
    ),
    "s += b[i] + @; a[i] = s;",
    "for (int j = 0; j < n; ++j) a[i * n + j] = b[j * n + i] + @;",
    "a[i] = std::exp(b[i]) / (c[i] + @);",
]


def source(loops: int, attribute: str) -> str:
    """One function for each loop."""
    return HEADERS + "".join(
        f"float f{k}(std::vector<float>& a, const std::vector<float>& b, const std::vector<float>& c, int n) {{\n"
        f"  float s = 0;\n  {attribute} for (int i = 1; i < n - 1; ++i) {{\n"
        f"    {BODIES[k % len(BODIES)].replace('@', str(k + 2))}\n  }}\n  return s;\n}}\n"
        for k in range(loops)
    )


def seconds(command: list[str]) -> float:
    """Runs it once."""
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def main() -> None:
    """Prints the best of five runs of each file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, default=Path("build"), help="where Loft is installed or built")
    prefix = parser.parse_args().prefix
    plugin = [f"-fplugin={prefix}/lib/libloft-plugin.so", f"-I{prefix}/include"]
    lines = [["file (s)", "clang", "with plugin", "x"]]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "loops.cpp"
        plain = ["clang++-22", "-std=c++20", "-O2", "-w", "-c", str(file), "-o", str(file.with_suffix(".o"))]
        for loops, attribute in [(10, ""), *((count, "[[loft::parallel]]") for count in (10, 20, 200))]:
            file.write_text(source(loops, attribute))
            runs = [(seconds(plain), seconds(plain + plugin)) for _ in range(5)]
            before, after = map(min, zip(*runs, strict=True))
            name = f"{loops} loops" + ("" if attribute else ", no attribute")
            lines.append([name, f"{before:.2f}", f"{after:.2f}", f"{after / before:.2f}"])
    print(align(lines))


if __name__ == "__main__":
    main()
