"""The Python package under each MPI, on all ranks and on mpi4py's communicators."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

DIPOLE = ROOT / "examples" / "reflector-dipole.oth"
WORK = f"""
import numpy as np, ringfield
from ringfield import em, nbody

def work(name, **where):
    stars = nbody.init("plummer", 333)
    run = nbody.run(stars, until=0.1, snapshot_every=0.05, **where)
    simulation = nbody.Simulation(stars, dt=0.01, softening=0.1, gravity="allgather", **where)
    simulation.advance(0.055)
    result = em.run({str(DIPOLE)!r}, frequency=2.4e9, solver="bicgstab", tolerance=1e-2, **where)
    np.savez(
        name,
        ranks=[run.summary["ranks"], result.summary["ranks"]],
        run=run.bodies.positions,
        snapshot=run.snapshots[1].velocities,
        stepped=simulation.bodies.positions,
        pull=nbody.accelerations(stars.positions, stars.masses, **where),
        potentials=nbody.forces(stars, **where).potentials,
        impedance=result.impedance,
        field=result.near_field().values,
    )
"""


@pytest.fixture
def python(mpirun, launcher):
    # mpi4py's wheel knows MPICH by a name that Debian does not give it.
    listed = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout
    for path in re.findall(r"/\S+/libmpich\.so\.12", listed)[:1]:
        Path("libmpi.so.12").symlink_to(path)
    search = os.pathsep.join(filter(None, [os.getcwd(), os.environ.get("LD_LIBRARY_PATH")]))
    settings = {"MPI4PY_MPIABI": launcher, "LD_LIBRARY_PATH": search, "MPIEXEC_TIMEOUT": "120"}

    def run(script, ranks):
        Path("script.py").write_text(script)
        return subprocess.run(
            [*mpirun(ranks).prefix, sys.executable, "script.py"],
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=150,
        )

    return run


def test_every_rank_gets_the_bits_of_one(python):
    script = f"""{WORK}
work(f"world{{ringfield.rank()}}")
from mpi4py import MPI
part = MPI.COMM_WORLD.Split(ringfield.rank() // 2)
waiting = part.irecv() if part.rank == 1 else None
work(f"part{{ringfield.rank()}}", comm=part)
if ringfield.rank() == 0:
    part.send("late", 1)
assert waiting is None or waiting.wait() == "late"
part.Free()
"""
    done = python(script, 3)
    assert done.returncode == 0, done.stderr
    alone = np.load("part2.npz")
    for name, ranks in {"world0": 3, "world2": 3, "part0": 2, "part1": 2, "part2": 1}.items():
        found = np.load(f"{name}.npz")
        assert list(found["ranks"]) == [ranks, ranks]
        for key in found.keys() - {"ranks"}:
            np.testing.assert_array_equal(found[key], alone[key], err_msg=key)


def test_mpi4py_may_start_and_end_mpi(python):
    script = """
from mpi4py import MPI
from ringfield import nbody
kept = nbody.Simulation(nbody.init("plummer", 50), dt=0.01, softening=0.1, comm=MPI.COMM_WORLD)
assert nbody.run(kept.bodies, steps=2, dt=0.01, softening=0.1, output="out").summary["ranks"] == 2
MPI.Finalize()
"""
    done = python(script, 2)
    assert (done.returncode, done.stderr) == (0, "")
    assert Path("out/report.html").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nbody.run('absent.csv', until=1)", "InputError: cannot read absent.csv"),
        ("nbody.run(nbody.init('plummer', 50, seed=rank), until=1)", "rank 1 gave other arguments"),
        ("nbody.run(nbody.init('plummer', 50), until=1 / (rank - 1))", "ZeroDivisionError"),
    ],
)
def test_an_exception_is_printed_once_and_ends_the_job(python, line, message):
    done = python(f"from ringfield import nbody, rank\nrank = rank()\n{line}", 3)
    assert done.returncode != 0
    assert done.stderr.count(message) == done.stderr.count("Traceback") == 1, done.stderr


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        ("from mpi4py import MPI; comm = MPI.COMM_WORLD", "1 / 0", "ZeroDivisionError"),
        ("comm = None", "raise SystemExit(3)", "rank 1 has ended without this call"),
    ],
)
def test_a_rank_that_leaves_keeps_none_waiting(python, start, end, message):
    run = "run = nbody.run(nbody.init('plummer', 50), until=0.1, comm=comm)"
    leave = f"if not run._is_root: {end}"
    done = python("\n".join(["from ringfield import nbody", start, run, leave, run]), 2)
    assert done.returncode != 0
    assert message in done.stderr
