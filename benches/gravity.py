"""Whole steps of direct gravity."""

import re
import subprocess
from functools import partial

import numpy as np
import rebound

from benches.harness import (
    BINARY,
    CORES,
    LAUNCHERS,
    ROOT,
    Difference,
    Trial,
    Workers,
    best,
    has_flag,
    model,
    print_header,
    print_row,
    timed,
)

DT, SOFTENING = 1e-3, 0.01
C_RING = ROOT.parent / "shared" / "reference" / "ring.c"
ONE_CORE = Workers()


def steps_for(bodies: int, pairs: float) -> int:
    return max(1, round(pairs / (bodies**2 + 200)))


def our_step(bodies: int, workers: Workers = ONE_CORE, options: str = "") -> Trial:
    """A whole run's time over its steps, with reading, writing and diagnostics in it.

    The first step of a run costs two evaluations, with potentials. So it is timed as a run of its
    own and taken off.
    """
    steps = max(2, steps_for(bodies, 2e9))
    case = f"{model('plummer', bodies)} --dt {DT} --softening {SOFTENING} --G 1 {options}"

    def seconds(count: int) -> float:
        return float(workers.run(f"{case} --steps {count}")["seconds"]["total"]) / steps

    return Difference(partial(seconds, 1 + steps), partial(seconds, 1))


def rebound_step(bodies: int) -> Trial:
    simulation, steps = rebound.Simulation(), steps_for(bodies, 5e7)
    simulation.integrator, simulation.gravity = "leapfrog", "basic"
    simulation.dt, simulation.softening = DT, SOFTENING
    for _, m, x, y, z, vx, vy, vz in np.loadtxt(model("plummer", bodies, "txt")):
        simulation.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    return lambda: timed(lambda: simulation.steps(steps)) / steps


def c_step(bodies: int) -> float:
    output = ONE_CORE.launch("./c-ring", bodies, steps_for(bodies, 2e9))
    return float(re.findall(r"([\d.]+) ns", output)[0]) * 1e-9 * bodies**2


def kernel(rounds: int) -> None:
    """One core, in nanoseconds for each ordered pair."""
    has_c_ring = C_RING.exists() and has_flag("avx512f")
    if has_c_ring:
        flags = ["-O3", "-march=native", "-fno-strict-aliasing", "-o", "c-ring"]
        subprocess.run(["mpicc.mpich", C_RING, *flags], check=True)
    for bodies in [800, 3_000, 12_000, 65_536]:
        trials = {
            "REBOUND": rebound_step(bodies),
            "double": our_step(bodies),
            "mixed": our_step(bodies, options="--precision mixed"),
        }
        if has_flag("avx2"):
            trials["double, AVX2"] = our_step(bodies, Workers(kernel="avx2"))
        if has_c_ring:
            trials["ring in C"] = partial(c_step, bodies)
        if bodies == 800:
            print_header(["Bodies", *trials])
        times = best(trials, rounds if bodies < 50_000 else min(rounds, 3))
        cells = [f"{t * 1e9 / bodies**2:.3f} ({times['REBOUND'] / t:.1f}×)" for t in times.values()]
        print_row(f"{bodies:,}", *cells)


def parallel(rounds: int) -> None:
    """Speed-up over one thread."""
    rivals = {"2 threads": Workers(threads=2)}
    rivals |= {f"2 ranks, {mpi}": Workers(ranks=2, mpi=mpi) for mpi in LAUNCHERS}
    print_header(["Bodies", "One thread, ms a step", *rivals])
    for bodies in [800, 3_001, 12_000]:
        trials = {name: our_step(bodies, workers) for name, workers in rivals.items()}
        times = best({"one": our_step(bodies), **trials}, 2 * rounds)
        ratios = [f"{times['one'] / times[name]:.2f}×" for name in rivals]
        print_row(f"{bodies:,}", f"{times['one'] * 1e3:.3f}", *ratios)


def few_bodies(rounds: int) -> None:
    """Nanoseconds a step."""
    print_header(["Bodies", "REBOUND", "One thread", "Default threads"])
    for bodies in [2, 3, 5, 9, 10, 17, 50, 200]:
        trials = [rebound_step(bodies), our_step(bodies), our_step(bodies, Workers(threads=None))]
        times = best(dict(enumerate(trials)), rounds)
        print_row(bodies, *(f"{seconds * 1e9:,.0f}" for seconds in times.values()))


def interfaces(rounds: int) -> None:
    """Microseconds a step, at sizes that fill no vector evenly."""

    def library_step(bodies: int, workers: Workers) -> float:
        example = BINARY.parent / "examples" / "step_time"
        return float(workers.launch(example, bodies, steps_for(bodies, 2e9), 1).split()[0])

    print_header(["Bodies", "Command line", "Rust", "Command line, 2 ranks", "Rust, 2 ranks"])
    for bodies in [37, 1_111, 23_457]:
        trials: list[Trial] = []
        for workers in [ONE_CORE, Workers(ranks=2)]:
            trials += [our_step(bodies, workers), partial(library_step, bodies, workers)]
        times = best(dict(enumerate(trials)), min(rounds, 3))
        print_row(f"{bodies:,}", *(f"{seconds * 1e6:,.2f}" for seconds in times.values()))


def textbook(rounds: int) -> None:
    """Seconds for 1,000 Euler steps of 800 bodies, by ranks and by threads."""

    def seconds(workers: Workers, solver: str) -> float:
        case = f"{model('line', 800)} --G 6.673e-11 --integrator euler --dt 0.01 --steps 1000"
        return float(workers.run(f"{case} --gravity {solver}")["seconds"]["total"])

    counts = [count for count in [2, 4, 8, 16] if count <= CORES]
    columns = {"1": (1, 1)} | {f"{n} ranks": (n, 1) for n in counts}
    columns |= {f"{n} threads": (1, n) for n in counts}
    print_header(["Solver", "Kernel", *columns])
    for simd in ["scalar", ""]:
        for solver in ["allgather", "cyclic", "ring"]:
            trials = {
                name: partial(seconds, Workers(ranks, threads, kernel=simd), solver)
                for name, (ranks, threads) in columns.items()
            }
            times = best(trials, rounds).values()
            print_row(f"`{solver}`", simd or "widest", *(f"{time:.3f}" for time in times))
