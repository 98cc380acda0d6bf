"""Prints the tables of docs/performance.md."""

import argparse
import os
import tempfile

from benches import (
    cluster,
    fast,
    files,
    gravity,
    harness,
    maxwell,
    memory,
    messages,
    multipoles,
    openems,
    orbits,
    python,
)

TABLES = {
    "kernel": gravity.kernel,
    "parallel": gravity.parallel,
    "few": gravity.few_bodies,
    "interfaces": gravity.interfaces,
    "textbook": gravity.textbook,
    "trees": multipoles.peers,
    "tree-sizes": multipoles.sizes,
    "planets": orbits.planets,
    "clusters": orbits.clusters,
    "sharing": orbits.two_workers,
    "files": files.reading_and_writing,
    "readers": files.binary_readers,
    "checkpoints": files.checkpoints,
    "memory": memory.memory_a_rank,
    "operators": maxwell.operators,
    "overheads": maxwell.overheads,
    "models": fast.models,
    "openems": openems.beside_openems,
    "solvers": fast.solvers,
    "workers": fast.two_workers,
    "growth": fast.growth,
    "reports": python.reports,
    "python": python.whole_runs,
    "calls": python.calls,
    "ping-pong": messages.ping_pong,
    "all-reduce": messages.all_reduce,
    "overlap": cluster.overlap,
    "predictions": cluster.predictions,
    "curves": cluster.curves,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=7, help="interleaved runs of each case")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table {', '.join(sorted(unknown))}")
    print(harness.describe_machine())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in arguments.tables or TABLES:
            print(f"\n## {name}\n", flush=True)
            TABLES[name](arguments.rounds)


main()
