"""The fast multipole solver, beside its peers and beside direct sums."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benches.harness import ROOT, Difference, Workers, best, model, print_header, print_row
from ringfield import nbody

SAMPLE = 1000
STEPS = "--dt 1e-9 --no-report --snapshot-every 1 --diagnostics-every 1 --steps"


def error_of(found: NDArray[np.float64], bodies: nbody.Bodies) -> float:
    """On a sample, against direct sums."""
    rows, x = np.arange(SAMPLE) * (len(bodies) // SAMPLE), bodies.positions
    exact = np.empty((SAMPLE, 3))
    for own, row in enumerate(rows):
        apart = x - x[row]
        squares = np.einsum("ij,ij->i", apart, apart)
        squares[row] = np.inf
        exact[own] = (bodies.masses / (squares * np.sqrt(squares))) @ apart
    return float(np.sqrt(np.mean(((found[rows] - exact) ** 2).sum(1) / (exact**2).sum(1))))


def step(count: int, options: str, workers: Workers, steps: int = 4) -> Difference:
    """One evaluation, as the mean of some steps of a run."""

    def seconds(taken: int) -> float:
        run = workers.run(f"{model('plummer', count)} {options} {STEPS} {taken}")["seconds"]
        return float(run["total"] - run["io"]) / steps

    return Difference(partial(seconds, 1 + steps), partial(seconds, 1))


def peers(rounds: int) -> None:
    print_header(["Bodies", "Code", "Seconds", "Error", "Against the peer"])
    for count, peer, accuracy, errors in [
        (1_000_000, "pytreegrav", 0.7, [1e-2, 2e-3, 1e-3, 5e-4]),
        (100_000, "FMM3D", 1e-6, [1e-4, 1e-5, 1e-6, 1e-7]),
    ]:
        bodies = nbody.read(model("plummer", count))
        np.savez("bodies.npz", positions=bodies.positions, masses=bodies.masses)
        command = [
            sys.executable,
            f"{ROOT}/benches/tree_peers.py",
            peer,
            str(accuracy),
            str(min(rounds, 2)),
        ]
        theirs = float(subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"}))
        ours = best(
            {own: step(count, f"--gravity fmm --force-error {own}", Workers()) for own in errors},
            rounds,
        )
        error = error_of(np.load("peer.npy"), bodies)
        print_row(f"{count:,}", f"{peer} at {accuracy:g}", f"{theirs:.2f}", f"{error:.1e}", "")
        for asked, seconds in ours.items():
            found = nbody.forces(bodies, gravity="fmm", force_error=asked).accelerations
            error = error_of(found, bodies)
            print_row(
                "",
                f"`fmm` at {asked:.0e}",
                f"{seconds:.3f}",
                f"{error:.1e}",
                f"{theirs / seconds:.1f}×",
            )


def sizes(rounds: int) -> None:
    """Milliseconds a step, at the default error."""
    print_header(["Bodies", "`ring`", "`ring`, `mixed`", "`fmm`"])
    for count in [1000, 2000, 4000, 8000, 16_000]:
        options = ["", "--precision mixed", "--gravity fmm"]
        times = best({own: step(count, own, Workers(), 32) for own in options}, rounds)
        print_row(f"{count:,}", *(f"{1e3 * seconds:.2f}" for seconds in times.values()))
    print()
    print_header(["Bodies", "Ranks × threads", "Seconds a step", "Bytes a body"])
    cases = [
        (10**6, Workers()),
        (10**6, Workers(threads=2)),
        (10**6, Workers(ranks=2)),
        (10**7, Workers()),
    ]
    for count, workers in cases:
        trial = step(count, "--gravity fmm", workers, 4 if count < 10**7 else 2)
        seconds = best({0: trial}, rounds if count < 10**7 else 2)[0]
        memory = (
            json.loads(Path("out/summary.json").read_text())["peak_memory_bytes"] * workers.ranks
        )
        print_row(
            f"{count:,}",
            f"{workers.ranks} × {workers.threads}",
            f"{seconds:.3f}",
            round(memory / count),
        )
