"""Whole runs of the fast Maxwell solver. Most tables need the published models."""

import json
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benches.figures import figure
from benches.gravity import rebound_step
from benches.harness import BINARY, ROOT, Trial, Workers, best, print_header, print_row

MODELS = ROOT.parent / "shared" / "data" / "em"
# On the core that timed OpenFDTD, REBOUND took this long for each pair.
REBOUND_THERE = 3.17e-9
ONE_CORE = Workers()

GROWING = """OpenFDTD 4 2
xmesh = -0.1 {cells} 0.1
ymesh = -0.1 {cells} 0.1
zmesh = -0.1 {cells} 0.1
material = 1 4 0 1 0
frequency2 = 3e9 3e9 0
"""
BODIES = {
    "dipole": "geometry = 1 1 0 0 0 0 -0.025 0.025\nfeed = Z 0 0 0 1 0 50",
    "metal cube": "geometry = 1 1 -0.04 0.04 -0.04 0.04 -0.04 0.04\nplanewave = 90 0 1",
    "ε = 4 sphere": "geometry = 2 2 -0.04 0.04 -0.04 0.04 -0.04 0.04\nplanewave = 90 0 1",
}


def run(case: object, workers: Workers = ONE_CORE) -> dict[str, Any]:
    options = f"--quiet --threads {workers.threads} -o out --overwrite"
    workers.launch(BINARY, "em", "run", *f"{case} {options}".split())
    summary: dict[str, Any] = json.loads(Path("out/summary.json").read_text())
    return summary


def seconds(case: object, workers: Workers = ONE_CORE) -> float:
    return float(run(case, workers)["seconds"]["total"])


def has_models() -> bool:
    if not MODELS.exists():
        print("skipped: the published models are absent")
    return MODELS.exists()


def models(rounds: int) -> None:
    """One core, against OpenFDTD's recorded times, which REBOUND scales to this core."""
    if not has_models():
        return
    recorded = json.loads((MODELS / "openfdtd-seconds.json").read_text())
    names = [name for name, time in recorded.items() if time > 0.1]
    trials: dict[str, Trial] = {name: partial(seconds, MODELS / name) for name in names}
    times = best(trials | {"REBOUND": rebound_step(3000)}, rounds)
    scale = times["REBOUND"] / 3000**2 / REBOUND_THERE
    print_header(["Model", "Frequencies", "Solves", "Iterations", "ms", "OpenFDTD, ms", "Ratio"])
    for name in names:
        counts = [at["iterations"] for at in run(MODELS / name)["frequencies"]]
        theirs, solves = scale * recorded[name], sum(count > 0 for count in counts)
        cells = [f"{times[name] * 1e3:,.0f}", f"{theirs * 1e3:,.0f}", f"{theirs / times[name]:.1f}"]
        print_row(Path(name).stem, len(counts), solves, sum(counts), *cells)
    mean = geometric_mean(scale * recorded[name] / times[name] for name in names)
    print(f"\nOpenFDTD's times are scaled by {scale:.2f}. The geometric mean is {mean:.1f}.")


def solvers(rounds: int) -> None:
    """One frequency on one core, by each solver."""
    if not has_models():
        return
    print_header(["Model", "`bicgstab`, ms", "`fast`, ms", "Ratio"])
    cases = {"cube.oth": 3e9, "debye.ofd": 3e9, "dipole.oth": 3e9, "cone.ofd": 3e9}
    cases |= {"sphere_eps4.ofd": 1.5e9, "patch.ofd": 2.5e9, "filter.ofd": 7e9}
    for name, hz in cases.items():
        case = f"{MODELS / name} --frequency {hz} --solver"
        plain = seconds(f"{case} bicgstab")
        [fast] = best({name: partial(seconds, f"{case} fast")}, rounds).values()
        print_row(
            Path(name).stem, f"{plain * 1e3:,.0f}", f"{fast * 1e3:,.0f}", f"{plain / fast:.0f}"
        )


def growing(body: str, cells: int) -> str:
    Path("growing.ofd").write_text(GROWING.format(cells=cells) + BODIES[body])
    return "growing.ofd"


def two_workers(rounds: int) -> None:
    """Speed-up over one thread."""
    if not has_models():
        return
    rivals = {"1": ONE_CORE, "2 threads": Workers(threads=2), "2 ranks": Workers(ranks=2)}
    print_header(["Model", "One thread, s", "2 threads", "2 ranks"])
    names = ["cone.ofd", "msl.ofd", "sheen_filter.ofd", "sheen_patch.ofd"]
    cases: dict[str, object] = {Path(name).stem: MODELS / name for name in names}
    for name, case in (cases | {"ε = 4 sphere, 128³": growing("ε = 4 sphere", 128)}).items():
        trials = {name: partial(seconds, case, workers) for name, workers in rivals.items()}
        one, *others = best(trials, min(rounds, 3)).values()
        print_row(name, f"{one:.2f}", *(f"{one / time:.2f}×" for time in others))


def growth(_rounds: int) -> None:
    """Draws docs/images/growth.svg: the same bodies on finer and finer grids, on one core."""
    sizes = [25, 50, 100, 200]
    print_header(["Body", "Cells", "Seconds", "Iterations", "MB"])
    with figure("growth", 1, 3) as [axes]:
        for body in BODIES:
            rows = []
            for cells in sizes:
                found = run(growing(body, cells))
                time, megabytes = found["seconds"]["total"], found["peak_memory_bytes"] / 1e6
                rows.append([time, found["frequencies"][0]["iterations"], megabytes])
                print_row(body, f"{cells}³", f"{time:.3f}", rows[-1][1], f"{megabytes:.0f}")
            for one, values in zip(axes, zip(*rows, strict=True), strict=True):
                one.plot(sizes, values, "o-", label=body)
        for one, label in zip(axes, ["time, s", "iterations", "memory, MB"], strict=True):
            one.set(xscale="log", xlabel="cells along each axis", ylabel=label)
            one.set_xticks(sizes, map(str, sizes))
            one.set_xticks([], minor=True)
        axes[0].set(yscale="log")
        axes[1].set(ylim=(0, None))
        axes[2].set(yscale="log")
        axes[0].legend()
