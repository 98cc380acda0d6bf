"""Reading Ringfield's outputs with other people's libraries, and finding its processes."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
BINARY = os.environ.get("RINGFIELD", ROOT / "target" / "debug" / "ringfield")
LAUNCHERS = {
    "openmpi": ["mpirun.openmpi", "--oversubscribe", "--allow-run-as-root"],
    "mpich": ["mpirun.mpich"],
}


def require(program):
    """Its path. Where `scripts/setup.sh` could install it, it must be there."""
    path = shutil.which(program)
    if path is None:
        absent = pytest.fail if "RINGFIELD_REQUIRE_MPI" in os.environ else pytest.skip
        absent(f"{program} is not installed")
    return path


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def table(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


def snapshot(path):
    """The columns id, mass, x, y, z, vx, vy and vz."""
    with h5py.File(path) as file:
        names = ["ParticleIDs", "Masses", "Coordinates", "Velocities"]
        return np.column_stack([file["PartType1"][name] for name in names])


def header(path):
    with h5py.File(path) as file:
        return dict(file["Header"].attrs)


def results(folder):
    """The bytes of everything that must not depend on ranks and threads."""
    paths = [*Path(folder).rglob("*.hdf5"), *Path(folder).glob("*.csv")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def em_results(folder):
    """The same for a Maxwell run."""
    skipped = ["summary.json", "checkpoint.bin", ".ringfield", "report.html"]
    paths = [path for path in Path(folder).rglob("*.*") if path.name not in skipped]
    files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    return files, summary(folder)["frequencies"]


def descendants(pid):
    children = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(path.read_text().rsplit(")", 1)[1].split()[1]) == pid:
                children.append(int(path.parent.name))
    return children + [lower for child in children for lower in descendants(child)]


def ranks_of(job):
    return [pid for pid in [job.pid, *descendants(job.pid)] if not descendants(pid)]


def send(signal, pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal)


def extended_field(bodies, softening=0.0):
    """Accelerations and potentials for G = 1, in the platform's widest floating point."""
    mass, position = bodies[:, 1].astype(np.longdouble), bodies[:, 2:5].astype(np.longdouble)
    offset = position[None] - position[:, None]
    square = (offset**2).sum(axis=2) + np.longdouble(softening) ** 2
    np.fill_diagonal(square, np.inf)
    return ((mass / square**1.5)[..., None] * offset).sum(axis=1), -(mass / square**0.5).sum(axis=1)
