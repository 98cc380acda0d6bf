"""Reading and writing millions of bodies."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pynbody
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


def ours(path: str, workers: Workers, part: int, suffix: str = "") -> float:
    """The time to read (part 0) or to write (1), or the peak memory (2)."""
    output = Path("ours" + (suffix or Path(path).suffix))
    output.unlink(missing_ok=True)
    return float(workers.launch(BINARY.parent / "examples/file_time", path, output).split()[part])


def reading_and_writing(rounds: int) -> None:
    """Seconds, with the files in the page cache."""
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


def read_with_pynbody(path: str) -> object:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        bodies = pynbody.load(path)
        return [bodies[key] for key in {"mass", "pos", "vel", "iord"} & {*bodies.loadable_keys()}]


def binary_readers(rounds: int) -> None:
    """Each format beside pynbody, with the files in the page cache."""
    print_header(["Format", "Bodies", "pynbody, s", "Ringfield, s", "ns a body", "Bytes a body"])
    for kind in ["hdf5", "gadget", "tipsy"]:
        for bodies in [BODIES, 10 * BODIES]:
            path = model("plummer", bodies, kind)
            peer = partial(timed, partial(read_with_pynbody, path))
            theirs, time = best({0: peer, 1: partial(ours, path, Workers(), 0)}, rounds).values()
            each = [f"{figure / bodies:.0f}" for figure in [1e9 * time, ours(path, Workers(), 2)]]
            cells = [f"{theirs:.3f}", f"{time:.3f} ({theirs / time:.1f}×)", *each]
            print_row(f"`.{kind}`", f"{bodies:,}", *cells)


def write_and_sync(contents: bytes) -> None:
    with open("peer.bin", "wb", buffering=0) as file:
        file.write(contents)
        os.fsync(file.fileno())


def checkpoints(rounds: int) -> None:
    """A checkpoint beside one write of its bytes, each until it is on the disk."""
    print_header(["Bodies", "MB", "Plain write, s", "One rank", "Two ranks"])
    for bodies in [BODIES, 10 * BODIES]:
        trials = [partial(ours, model("plummer", bodies), Workers(n), 1, ".bin") for n in [1, 2]]
        trials[0]()
        contents = Path("ours.bin").read_bytes()
        peer = partial(fresh, partial(write_and_sync, contents))
        plain, *times = best(dict(enumerate([peer, *trials])), rounds).values()
        cells = (f"{time:.3f} ({time / plain:.2f})" for time in times)
        print_row(f"{bodies:,}", f"{len(contents) / 1e6:.0f}", f"{plain:.3f}", *cells)
