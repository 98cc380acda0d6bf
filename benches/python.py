"""Reports, and Python beside the binary."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ringfield
from benches.harness import BINARY, ROOT, Workers, best, model, print_header, print_row, timed
from ringfield import em, nbody

EXAMPLES = ROOT / "examples"
DIPOLE = EXAMPLES / "reflector-dipole.oth"


def command(arguments: str) -> float:
    return timed(lambda: Workers().launch(BINARY, *arguments.split(), "--quiet", "--threads", 1))


def reports(rounds: int) -> None:
    """What a report adds to a command, filming included, and drawing it again."""
    steps = "--dt 0.001 --softening 0.05 --steps"
    runs = {
        "Figure of eight": f"nbody run {EXAMPLES}/figure-eight.toml",
        "Pythagorean": f"nbody run {EXAMPLES}/pythagorean.toml",
        "300 stars, `hermite`": f"nbody run {model('plummer', 300)} --until 1",
        "2,000 bodies, 200 steps": f"nbody run {model('plummer', 2000)} {steps} 200",
        "Reflector dipole": f"em run {DIPOLE}",
    }
    print_header(["Run", "Without (ms)", "Report adds (ms)", "`report DIR` (ms)", "Size (MB)"])
    for name, run in runs.items():
        lines = [
            f"{run} -o bare --overwrite --no-report",
            f"{run} -o out --overwrite",
            "report out",
        ]
        bare, drawn, again = best(
            {own: partial(command, own) for own in lines}, 2 * rounds
        ).values()
        times = (f"{1e3 * seconds:.1f}" for seconds in [bare, drawn - bare, again])
        print_row(name, *times, f"{Path('out/report.html').stat().st_size / 1e6:.1f}")


def whole_runs(rounds: int) -> None:
    """Milliseconds on one thread. Python's are those of the call."""
    equal = {"dt": 0.001, "softening": 0.05}
    runs: dict[str, tuple[Any, str, dict[str, Any]]] = {
        "Giant planets": (nbody, str(EXAMPLES / "outer-solar-system.toml"), {}),
        "1,111 stars, `hermite`": (nbody, model("king", 1111), {"until": 3}),
        "37 bodies, 300,000 steps": (nbody, model("plummer", 37), equal | {"steps": 300_000}),
        "23,457 bodies, 5 steps": (nbody, model("plummer", 23_457), equal | {"steps": 5}),
        "Reflector dipole": (em, str(DIPOLE), {}),
    }
    print_header(["Run", "Binary", "Python", "Python, with no folder"])
    for name, (solver, path, options) in runs.items():
        flags = " ".join(f"--{key} {value}" for key, value in options.items())
        line = f"{solver.__name__.split('.')[1]} run {path} {flags} -o out --overwrite"
        call = partial(solver.run, path, threads=1, **options)
        trials = [
            partial(command, line),
            partial(timed, partial(call, output="out", overwrite=True)),
            partial(timed, call),
        ]
        binary, *ours = best(dict(enumerate(trials)), rounds).values()
        print_row(
            name, f"{1e3 * binary:.0f}", *(f"{1e3 * own:.0f} ({own / binary:.2f})" for own in ours)
        )


def importing(names: str) -> float:
    code = f"import numpy, time; start = time.perf_counter(); import {names}"
    code += "; print(time.perf_counter() - start)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def calls(rounds: int) -> None:
    three = nbody.read(EXAMPLES / "figure-eight.csv")
    positions, masses, simulation = three.positions, three.masses, nbody.Simulation(three)
    cases: dict[str, Callable[[], object]] = {
        "`accelerations`, 3 bodies": lambda: ringfield.nbody.accelerations(positions, masses),
        "The same with `softening`": lambda: nbody.accelerations(positions, masses, softening=0.01),
        "`Simulation.step`, 3 bodies": simulation.step,
        "`run`, 3 bodies for a period": lambda: nbody.run(three, until=6.3),
    }
    print_header(["Call", "Time"])
    for name, case in cases.items():
        seconds = min(timeit.repeat(case, number=200, repeat=5 * rounds)) / 200
        print_row(name, f"{1e6 * seconds:.1f} µs")
    for names in ["ringfield", "ringfield.nbody, ringfield.em"]:
        seconds = min(importing(names) for _ in range(rounds))
        print_row(f"`import {names}`, NumPy aside", f"{1e3 * seconds:.1f} ms")
