"""Hiding messages behind arithmetic, and predictions beside runs. Two hosts need root."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benches.figures import figure
from benches.harness import BINARY, LAUNCHERS, ROOT, Workers, best, model, print_header, print_row
from benches.maxwell import CUBE, WAVE

GRAVITY = "--dt 0.001 --softening 0.01 --G 1"
# TCP's and IP's headers take this much of the rate that a link is limited to.
PAYLOAD = 8948 / 9014


def cluster(workers: Workers, arguments: str) -> Any:
    return json.loads(workers.launch(BINARY, "cluster", *arguments.split(), "--json", "--quiet"))


def step_seconds(workers: Workers, bodies: int) -> tuple[float, float]:
    """A step's time and bytes, from the difference between two runs."""
    steps, case = max(10, 8_000_000_000 // bodies**2), f"{model('plummer', bodies)} {GRAVITY}"
    case += " --snapshot-every 100 --diagnostics-every 100"
    short, long = (workers.run(f"{case} --steps {count}") for count in [2, 2 + steps])
    seconds = long["seconds"]["total"] - short["seconds"]["total"]
    return seconds / steps, (long["bytes_sent"] - short["bytes_sent"]) / steps


def overlap(rounds: int) -> None:
    """The ring on two hosts, whose link makes messages take half as long as the arithmetic."""
    print_header(["Bodies", "MPI", "Link, MB/s", "Arithmetic, ms", "Step, ms", "Hidden"])
    for bodies in [10_000, 20_000, 50_000]:
        for mpi in LAUNCHERS:
            near = Workers(ranks=2, mpi=mpi)
            arithmetic, size = min(step_seconds(near, bodies) for _ in range(3))
            rate = size / (0.5 * arithmetic)
            rivals = {"near": near, "far": replace(near, link=f"{rate / PAYLOAD:.0f}")}
            runs = {
                name: partial(step_seconds, workers, bodies) for name, workers in rivals.items()
            }
            trials = {name: partial(lambda run: run()[0], run) for name, run in runs.items()}
            arithmetic, step = best(trials, rounds).values()
            hidden = 1 - (step - arithmetic) / (size / rate)
            cells = [f"{rate / 1e6:.1f}", f"{arithmetic * 1e3:.1f}", f"{step * 1e3:.1f}"]
            print_row(f"{bodies:,}", mpi, *cells, f"{hidden:.0%}")


def predictions(rounds: int) -> None:
    """Predicted over measured time: the median of benchmarks that are each followed by runs."""
    for cells in [34, 58, 66]:
        text = CUBE.format(cells=cells, source=WAVE, hz=cells * 1e9 / 15)
        Path(f"cube-{cells}.oth").write_text(text)
    gravity = [
        (1_500, "hdf5", "--steps 500"),
        (1_500, "hdf5", "--steps 500 --gravity cyclic"),
        (7_000, "csv", "--steps 50 --gravity allgather"),
        (30_000, "hdf5", "--steps 10 --precision mixed"),
    ]
    cases = {
        f"{bodies:,} bodies, `{options}`": f"{model('plummer', bodies, kind)} {GRAVITY} {options}"
        for bodies, kind, options in gravity
    }
    cases["34³ cells, `bicgstab`"] = "cube-34.oth --solver bicgstab"
    cases["58³ cells, `bicgstab`"] = "cube-58.oth --solver bicgstab --tolerance 0.01"
    cases["66³ cells, `fast`"] = "cube-66.oth"
    cases["A sweep, `fast`"] = str(ROOT / "examples" / "reflector-dipole.oth")
    places = [Workers(ranks=2), Workers(ranks=2, link="50000000")]
    ratios: dict[str, list[list[float]]] = {name: [[], [], []] for name in cases}
    for _ in range(min(rounds, 3)):
        for place in places:
            place.launch(BINARY, "cluster", "bench", "-o", "machine", "--overwrite")
            for name, case in cases.items():
                rows = cluster(place, f"scale {case} --ranks 1,2 --machine machine")
                for column, row in zip([0, 2 if place.link else 1], rows, strict=True):
                    ratios[name][column].append(row["predicted_seconds"] / row["seconds"])
    print_header(["Case", "1 rank", "2 ranks", "2 hosts, 50 MB/s"])
    for name, columns in ratios.items():
        print_row(name, *(f"{median(column):.2f}" for column in columns))


def curves(_rounds: int) -> None:
    """Draws docs/images/predictions.svg."""
    Path("large.oth").write_text(CUBE.format(cells=1000, source=WAVE, hz=3e9))
    cases = {
        "Ten million bodies, 1,000 steps": {
            solver: f"--bodies 10000000 --steps 1000 --gravity {solver}"
            for solver in ["ring", "allgather", "cyclic"]
        },
        "A metal cube in 1,000³ cells": {
            "fast, 100 iterations": "large.oth --iterations 100 --memory 1e12",
            "bicgstab, 10,000": "large.oth --solver bicgstab --iterations 10000",
        },
    }
    counts = ",".join(str(round(10 ** (power / 4))) for power in range(21))
    predict = f"predict {ROOT / 'examples' / 'large-cluster.json'} --ranks {counts}"
    with figure("predictions", 2, 2) as axes:
        for (time, efficiency), (title, lines) in zip(axes.T, cases.items(), strict=True):
            for name, case in lines.items():
                rows = cluster(Workers(), f"{predict} {case}")
                ranks = [row["ranks"] for row in rows]
                time.loglog(ranks, [row["seconds"] for row in rows], label=name)
                efficiency.semilogx(ranks, [100 * row["efficiency"] for row in rows])
                print(f"{title}, {name}: ranks pay up to {rows[0]['worthwhile_ranks']:,}")
            time.set(title=f"Predicted: {title[0].lower()}{title[1:]}", ylabel="time, s")
            time.legend()
            efficiency.set(xlabel="ranks", ylabel="efficiency, %", ylim=(0, 105))
