"""BiCGSTAB on a metal cube under a plane wave: OpenTHFD's own benchmark."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from benches.harness import BINARY, Difference, Workers, best, print_header, print_row

CUBE = """OpenTHFD 1 0
xmesh = -0.15 {cells} 0.15
ymesh = -0.15 {cells} 0.15
zmesh = -0.15 {cells} 0.15
geometry = 1 1 -0.05 0.05 -0.05 0.05 -0.05 0.05
{source}
frequency = {hz} {hz} 0
plotfar1d = Z 120
plotfar2d = 18 36
plotnear2d = E Z 0
plotnear2d = H X 0
"""
WAVE, FEED = "planewave = 90 0 1", "feed = Z 0.1 0 0 1 0 50"
WORKERS = {
    "1": Workers(),
    "2 threads": Workers(threads=2),
    "2 ranks": Workers(ranks=2),
}


def solve(workers: Workers, cells: int, options: str, source: str = WAVE) -> dict[str, Any]:
    """A run at 15 cells a wavelength, whatever the size."""
    Path("cube.oth").write_text(CUBE.format(cells=cells, source=source, hz=cells * 1e9 / 15))
    arguments = f"em run cube.oth --solver bicgstab {options} --quiet --threads {workers.threads}"
    arguments += " -o out --overwrite"
    workers.launch(BINARY, *arguments.split())
    summary: dict[str, Any] = json.loads(Path("out/summary.json").read_text())
    return summary


def iteration(
    workers: Workers, cells: int, options: str, tolerances: tuple[float, float]
) -> tuple[Difference, dict[str, Any]]:
    """Seconds for an unknown and iteration, from two solves that stop at different residuals."""
    runs = [partial(solve, workers, cells, f"{options} --tolerance {t}") for t in tolerances]
    short, long = (run() for run in runs)
    more = long["frequencies"][0]["iterations"] - short["frequencies"][0]["iterations"]
    first, second = (partial(seconds_over, run, more * long["unknowns"]) for run in runs)
    return Difference(second, first), long


def seconds_over(run: partial[dict[str, Any]], divisor: float) -> float:
    return float(run()["seconds"]["total"]) / divisor


def operators(rounds: int) -> None:
    """Nanoseconds for an unknown and iteration, and the bytes an unknown of the fullest rank."""
    print_header(["Cells", "Operator", *WORKERS, "Bytes", "Bytes, 2 ranks"])
    for cells, tolerances in [(37, (0.5, 1e-6)), (100, (0.5, 0.1))]:
        for operator in ["stencil", "matrix"]:
            cases = {
                n: iteration(w, cells, f"--operator {operator}", tolerances)
                for n, w in WORKERS.items()
            }
            times = best({name: trial for name, (trial, _) in cases.items()}, min(rounds, 2))
            speeds = [f"{time * 1e9:.1f} ({times['1'] / time:.2f}×)" for time in times.values()]
            sizes = [
                cases[name][1]["peak_memory_bytes"] / cases[name][1]["unknowns"]
                for name in ["1", "2 ranks"]
            ]
            print_row(f"{cells}³", f"`{operator}`", *speeds, *(f"{size:.0f}" for size in sizes))


def overheads(rounds: int) -> None:
    """Set-up and all outputs on 200³ cells, in iterations' worth of time."""
    print_header(["Source", "Seconds an iteration", "Set-up and outputs, s", "In iterations"])
    for name, source, tolerance in [("Plane wave", WAVE, 0.2), ("Feed", FEED, 0.02)]:
        runs = [
            partial(solve, Workers(), 200, f"--tolerance {t}", source) for t in (0.9, tolerance)
        ]
        few, many = (run()["frequencies"][0]["iterations"] for run in runs)
        trials = {index: partial(seconds_over, run, 1) for index, run in enumerate(runs)}
        short, long = best(trials, min(rounds, 2)).values()
        each = (long - short) / (many - few)
        print_row(name, f"{each:.3f}", f"{short - few * each:.2f}", f"{short / each - few:.1f}")
