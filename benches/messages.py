"""The communication crate beside C and the MPI library."""

import subprocess
from functools import partial
from statistics import median

from benches.harness import BINARY, LAUNCHERS, ROOT, Workers, best, print_header, print_row

TIMINGS = BINARY.parent / "examples" / "timings"
COMPILERS = {"Open MPI": "mpicc.openmpi", "MPICH": "mpicc.mpich"}


def seconds(mpi: str, command: list[object], size: int) -> float:
    repeats = max(3, 4_000_000 // (size + 2_000))
    return float(Workers(ranks=2, mpi=mpi).launch(*command, size, repeats))


def ping_pong(rounds: int) -> None:
    """Microseconds for half a round trip, and ours over C's."""
    for mpi, compiler in COMPILERS.items():
        source = ROOT / "benches" / "ping_pong.c"
        subprocess.run([compiler, "-O2", source, "-lm", "-o", mpi], check=True)
    columns = [(mpi, threads) for mpi in LAUNCHERS for threads in ["unthreaded", "threaded"]]
    print_header(["Bytes", *map(", ".join, columns)])
    for size in [8, 256, 8_192, 262_144, 8_388_608]:
        cells = []
        for mpi, threads in columns:
            # The host moves the two cores about, so only neighbouring runs can be compared.
            in_c = partial(seconds, mpi, [f"./{mpi}", threads], size)
            ours = partial(seconds, mpi, [TIMINGS, "ping-pong", threads], size)
            pairs = [(in_c(), ours()) for _ in range(2 * rounds + 1)]
            ratio = median(ours / in_c for in_c, ours in pairs)
            cells.append(f"{min(ours for _, ours in pairs) * 5e5:,.2f} ({ratio:.2f})")
        print_row(f"{size:,}", *cells)


def all_reduce(rounds: int) -> None:
    """Milliseconds to sum 8 MB of doubles on two ranks."""
    print_header(["MPI", "The library's", "Our ring"])
    for mpi in LAUNCHERS:
        trials = {
            kind: partial(seconds, mpi, [TIMINGS, kind, "threaded"], 8_388_608)
            for kind in ["library", "ring"]
        }
        theirs, ours = best(trials, rounds).values()
        print_row(mpi, f"{theirs * 1e3:.2f}", f"{ours * 1e3:.2f} ({ours / theirs:.2f})")
