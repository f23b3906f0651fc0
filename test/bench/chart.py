#!/usr/bin/env python3
"""Draws Loft's gain on the best peer from the file that `run --json` wrote. Needs Matplotlib."""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path

from matplotlib import pyplot
from results import PEERS, RATIO_CAP, UNSCORED


def main() -> None:
    """One bar for each workload: the geometric mean of its two sizes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--backend", default="cuda")
    options = parser.parse_args()
    sizes: dict[str, list[float]] = defaultdict(list)
    for row in json.loads(options.measurements.read_text())["rows"]:
        if row["workload"] not in UNSCORED:
            best = min(seconds for name, seconds in row["seconds"].items() if name in PEERS)
            sizes[row["workload"].replace("_", " ")].append(best / row["seconds"][options.backend])
    gains = sorted((statistics.geometric_mean(values), name) for name, values in sizes.items())

    figure, axes = pyplot.subplots(figsize=(7.5, 5), layout="constrained")
    bars = axes.barh([name for _, name in gains], [min(gain, RATIO_CAP) for gain, _ in gains], color="#2a6fb0")
    axes.bar_label(bars, [f"{gain:.1f}x" if gain < RATIO_CAP else f"{gain:.0f}x" for gain, _ in gains], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel(f"Speed-up over the faster of direct CUDA and OpenACC; bars end at {RATIO_CAP}x")
    axes.margins(x=0.08, y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(options.picture, dpi=100)


if __name__ == "__main__":
    main()
