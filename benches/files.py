"""Reading and writing a million bodies."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from benches.harness import BINARY, Workers, best, model, print_header, print_row, timed

BODIES = 1_000_000
DATASETS = ["ParticleIDs", "Masses", "Coordinates", "Velocities"]


def read_hdf5(path: str) -> dict[str, NDArray[np.generic]]:
    with h5py.File(path) as file:
        return {name: file["PartType1"][name][:] for name in DATASETS}


def write_hdf5(columns: dict[str, NDArray[np.generic]]) -> None:
    with h5py.File("peer.hdf5", "w") as file:
        for name, values in columns.items():
            file[f"PartType1/{name}"] = values


def copy_hdf5(path: str) -> None:
    write_hdf5(read_hdf5(path))


def fresh(work: Callable[[], object]) -> float:
    """Replacing a file costs more than making one, so the old outputs go first."""
    for path in [*Path().glob("peer.*"), *Path().glob("ours.*")]:
        path.unlink()
    return timed(work)


def reading_and_writing(rounds: int) -> None:
    """Seconds, with the files in the page cache."""

    def ours(path: str, workers: Workers, part: int) -> float:
        output = Path("ours" + Path(path).suffix)
        output.unlink(missing_ok=True)
        return float(
            workers.launch(BINARY.parent / "examples/file_time", path, output).split()[part]
        )

    text, hdf5 = model("plummer", BODIES, "txt"), model("plummer", BODIES)
    rows, columns = np.loadtxt(text), read_hdf5(hdf5)
    cases: list[tuple[str, str, int, str, Callable[[], object]]] = [
        ("Read text", text, 0, "numpy.loadtxt", partial(np.loadtxt, text)),
        ("Write text", text, 1, "numpy.savetxt", partial(np.savetxt, "peer.txt", rows, "%.17g")),
        ("Read HDF5", hdf5, 0, "h5py", partial(read_hdf5, hdf5)),
        ("Write HDF5", hdf5, 1, "h5py", partial(write_hdf5, columns)),
    ]
    print_header(["Job", "Peer", "Peer's time", "One rank", "Two ranks"])
    for job, path, part, peer, work in cases:
        trials = [partial(fresh, work), *(partial(ours, path, Workers(n), part) for n in [1, 2])]
        theirs, *times = best(dict(enumerate(trials)), rounds).values()
        print_row(
            job, f"`{peer}`", f"{theirs:.3f}", *(f"{t:.3f} ({theirs / t:.1f}×)" for t in times)
        )

    whole = partial(Workers().nbody, f"convert {hdf5} ours.hdf5")
    copy = partial(copy_hdf5, hdf5)
    theirs, time = best({0: partial(fresh, copy), 1: partial(fresh, whole)}, rounds).values()
    print_row(
        "`convert`, HDF5 to HDF5",
        "`h5py`",
        f"{theirs:.3f}",
        f"{time:.3f} ({theirs / time:.1f}×)",
        "",
    )
