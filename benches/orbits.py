"""Whole runs of the adaptive integrators with default settings, beside REBOUND and heyoka."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import rebound

from benches.gravity import rebound_step
from benches.harness import (
    BINARY,
    ROOT,
    Trial,
    Workers,
    best,
    model,
    print_header,
    print_row,
    timed,
)

ONE_CORE = Workers()
G = 39.476926421373
HEYOKA = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "heyoka"


def seconds(case: str, workers: Workers = ONE_CORE) -> float:
    return float(workers.run(case)["seconds"]["total"])


def error(case: str) -> str:
    return f"{ONE_CORE.run(case)['scaled_energy_error']:.0e}"


def giants(asteroids: int) -> str:
    """The Sun, the four giants and a belt in their plane, in `solar-year`."""
    ONE_CORE.nbody("init outer-solar-system -o days.csv")
    ONE_CORE.nbody("convert days.csv years.txt --to-units solar-year --columns 7")
    ONE_CORE.nbody(f"init asteroid-belt -n {asteroids} -o belt.txt --columns 7")
    planets, belt = np.loadtxt("years.txt")[:5], np.loadtxt("belt.txt")[2:]
    cos, sin = np.cos(np.radians(23.4)), np.sin(np.radians(23.4))
    tilt = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    belt[:, 1:] = np.hstack([belt[:, 1:4] @ tilt, belt[:, 4:] @ tilt]) + planets[0, 1:]
    np.savetxt(f"giants-{asteroids}.txt", np.vstack([planets, belt]))
    return f"giants-{asteroids}.txt"


def ias15(path: str, years: float) -> float:
    simulation = rebound.Simulation()
    simulation.G = G
    for m, x, y, z, vx, vy, vz in np.loadtxt(path):
        simulation.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    simulation.N_active = 5
    return timed(lambda: simulation.integrate(years))


def has_heyoka() -> bool:
    """It is on conda-forge alone."""
    if not HEYOKA.exists() and shutil.which("micromamba"):
        install = [
            "micromamba",
            "create",
            "-qy",
            "-p",
            str(HEYOKA),
            "-c",
            "conda-forge",
            "heyoka.py",
        ]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return HEYOKA.exists()


def heyoka(path: str, years: float) -> float:
    """Without the time that it takes to compile."""
    script = ROOT / "benches" / "heyoka_peer.py"
    return float(ONE_CORE.launch(HEYOKA / "bin" / "python", script, path, G, years))


def planets(rounds: int) -> None:
    """Seconds on one core."""
    print_header(["Test bodies", "Years", "Ringfield", "Energy error", "IAS15", "heyoka"])
    for asteroids, years in [(0, 1e5), (10_000, 100)]:
        path = giants(asteroids)
        case = f"{path} --units solar-year --until {years}"
        trials = [partial(seconds, case), partial(ias15, path, years)]
        trials += [partial(heyoka, path, years)] if asteroids == 0 and has_heyoka() else []
        ours, *peers = best(dict(enumerate(trials)), min(rounds, 3)).values()
        cells = [f"{time:.2f} ({time / ours:.1f}×)" for time in peers] + [""] * (2 - len(peers))
        print_row(f"{asteroids:,}", f"{years:,.0f}", f"{ours:.3f}", error(case), *cells)


def clusters(rounds: int) -> None:
    """One time unit of a Plummer sphere. A yardstick is one of REBOUND's evaluations."""
    print_header(["Bodies", "Binaries", "Seconds", "Yardsticks", "Energy error", "Rust, s"])
    ONE_CORE.nbody(f"init plummer -n 4096 --binary-fraction {400 / 4096} -o binaries.hdf5")
    cases = [(n, 0, model("plummer", n)) for n in [256, 1024, 4096]] + [
        (4096, 200, "binaries.hdf5")
    ]
    for bodies, binaries, path in cases:
        case, example = f"{path} --until 1", BINARY.parent / "examples" / "evolve_time"
        library = partial(lambda *command: float(ONE_CORE.launch(*command)), example, path, 1)
        trials: list[Trial] = [partial(seconds, case), rebound_step(bodies), library]
        ours, yardstick, rust = best(dict(enumerate(trials)), rounds).values()
        cells = [f"{ours:.3f}", f"{ours / yardstick:.1f}", error(case), f"{rust:.3f}"]
        print_row(f"{bodies:,}", binaries, *cells)


def two_workers(rounds: int) -> None:
    """Speed-up over one thread."""
    print_header(["Case", "One thread, s", "2 threads", "2 ranks"])
    cases = {
        "16,384 stars, one time unit": f"{model('plummer', 16_384)} --until 1",
        "10,000 test bodies, 100 years": f"{giants(10_000)} --units solar-year --until 100",
    }
    for name, case in cases.items():
        rivals = [ONE_CORE, Workers(threads=2), Workers(ranks=2)]
        trials = {workers: partial(seconds, case, workers) for workers in rivals}
        one, *others = best(trials, min(rounds, 3)).values()
        print_row(name, f"{one:.2f}", *(f"{one / time:.2f}×" for time in others))
