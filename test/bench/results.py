"""Checks the benchmark's measurements against each other, and lays them out as a table."""

import math
import statistics
from dataclasses import dataclass, field

# These have targets of their own, and stay out of the means.
UNSCORED = {"copy", "maximum", "stencil", "stencil_wrong_order", "float16", "char8", "bit_fields", "launch"}
RATIO_CAP = 10
ROUGH_TOLERANCE = 1e-4
LIBRARY = "library"
PEERS = ("direct", "openacc", "openmp", "serial")


@dataclass
class Measurement:
    """The best time of one implementation, and a digest of what it computed."""

    seconds: float
    digest: str
    rough_sums: list[float]

    def agrees_with(self, other: "Measurement") -> bool:
        """Whether both computed the same result."""
        if self.digest != other.digest or len(self.rough_sums) != len(other.rough_sums):
            return False
        return math.dist(self.rough_sums, other.rough_sums) <= ROUGH_TOLERANCE * math.hypot(*other.rough_sums)


@dataclass
class Row:
    """One workload at one size. Its measurements are keyed by Loft backend or by peer."""

    workload: str
    size: int
    bytes_moved: float
    measurements: dict[str, Measurement] = field(default_factory=dict)

    def seconds(self, name: str) -> float | None:
        """The time of an implementation, if it ran."""
        return self.measurements[name].seconds if name in self.measurements else None

    def best_peer(self) -> float | None:
        """The time to beat."""
        return min((m.seconds for name, m in self.measurements.items() if name in PEERS), default=None)

    def faults(self) -> list[str]:
        """Compares every result with that of the most trusted implementation that ran."""
        trusted = [name for name in ("serial", LIBRARY, *PEERS) if name in self.measurements]
        reference = (trusted or list(self.measurements))[0]
        if len(self.measurements) == 1:
            return [] if trusted else [f"{self.workload} {self.size}: no peer ran, so {reference} is unchecked"]
        return [
            f"{self.workload} {self.size}: the result of {name} differs from that of {reference}"
            for name, measurement in self.measurements.items()
            if not measurement.agrees_with(self.measurements[reference])
        ]


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    """The quotient, if both are known."""
    return numerator / denominator if numerator and denominator else None


def copy_rate(rows: list[Row]) -> float | None:
    """Bytes read and written in a second by cudaMemcpy on the device."""
    rates = [ratio(row.bytes_moved, row.seconds(LIBRARY)) for row in rows if row.workload == "copy"]
    return max(filter(None, rates), default=None)


def table(rows: list[Row], backends: list[str], peers: list[str]) -> str:
    """Times in microseconds, then for each backend its gain on the best peer and its share of each limit."""
    rate = copy_rate(rows)
    has_limits = LIBRARY in peers
    lines = [["workload (us)", "size", *peers]]
    for backend in backends:
        lines[0] += [f"loft {backend}", "x peer"] + ["% library", "% copy"] * has_limits
    for row in rows:
        cells = [row.workload, str(row.size), *(cell(row.seconds(peer), "{:.3f}", 1e6) for peer in peers)]
        for backend in backends:
            seconds = row.seconds(backend)
            cells += [cell(seconds, "{:.3f}", 1e6), cell(ratio(row.best_peer(), seconds), "{:.2f}")]
            if has_limits:
                limits = (row.seconds(LIBRARY), ratio(row.bytes_moved, rate))
                cells += [cell(ratio(limit, seconds), "{:.0%}") for limit in limits]
        lines.append(cells)
    return align(lines)


def align(lines: list[list[str]]) -> str:
    """Cells in columns, the first to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines)


def cell(value: float | None, pattern: str, scale: float = 1) -> str:
    """A number of the table, with no decimals once it is large."""
    if value is None:
        return "-"
    return f"{value * scale:.0f}" if value * scale >= 100 else pattern.format(value * scale)


def summary(rows: list[Row], backends: list[str]) -> list[str]:
    """The geometric means, and the figures that compare two cells of the table."""
    lines = []
    if rate := copy_rate(rows):
        lines.append(f"copy rate: {rate / 1e9:.0f} GB/s")
    scored = [row for row in rows if row.workload not in UNSCORED]
    for backend in backends:
        if gains := [gain for row in scored if (gain := ratio(row.best_peer(), row.seconds(backend)))]:
            mean = statistics.geometric_mean(min(gain, RATIO_CAP) for gain in gains)
            lines.append(
                f"{backend}: {mean:.2f}x the best peer (geometric mean of {len(gains)} of {len(scored)} rows, "
                f"each capped at {RATIO_CAP}x), lowest {min(gains):.2f}x"
            )
    if costs := [cost for row in scored if (cost := ratio(row.seconds("opencl"), row.seconds("cuda")))]:
        lines.append(f"opencl takes {statistics.geometric_mean(costs):.2f}x the time of cuda")
    for row in rows:
        if row.workload == "launch":
            lines += launch_costs(row)
    return lines


def launch_costs(row: Row) -> list[str]:
    """What starting a loop adds."""
    lines = []
    if cost := ratio(row.seconds("cuda"), row.seconds("direct")):
        lines.append(f"a launch of {row.size} elements costs {cost:.2f}x a bare cuLaunchKernel")
    if (auto := row.seconds("auto")) and (serial := row.seconds("serial")):
        lines.append(f"a loop of {row.size} elements under auto costs {(auto - serial) * 1e9:.0f} ns more than plain")
    return lines
