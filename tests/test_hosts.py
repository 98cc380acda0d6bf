"""Jobs across two hosts, and jobs that lose a rank."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import BINARY, ROOT, results, summary

DIPOLE = ROOT / "examples" / "reflector-dipole.oth"


def test_gravity_has_the_same_bits_on_two_hosts(ringfield, two_hosts):
    ringfield("init plummer -n 5003 -o cluster.hdf5")
    run = "run cluster.hdf5 --dt 0.01 --steps 3 --softening 0.1"
    ringfield(f"{run} -o alone")
    two_hosts(2, rate=50_000_000)(f"{run} -o apart")
    assert results("apart") == results("alone")


def test_maxwell_has_the_same_bits_on_two_hosts(ringfield, two_hosts):
    run = f"em run {DIPOLE} --frequency 2.4e9 --solver bicgstab"
    ringfield(f"{run} -o alone")
    two_hosts(1)(f"{run} -o apart")
    for name in ["spectrum.csv", "far_field.csv", "residuals.csv"]:
        assert Path("apart", name).read_bytes() == Path("alone", name).read_bytes()


def test_the_fast_solver_keeps_its_iterations_on_two_hosts(ringfield, two_hosts):
    ringfield(f"em run {DIPOLE} -o alone")
    two_hosts(1)(f"em run {DIPOLE} -o apart")
    alone, apart = (summary(folder)["frequencies"] for folder in ["alone", "apart"])
    for one, other in zip(alone, apart, strict=True):
        assert one["iterations"] == other["iterations"]
        assert one["impedance"][0] == pytest.approx(other["impedance"][0], rel=1e-8)


def test_check_sends_a_message_between_the_hosts(two_hosts):
    found = json.loads(two_hosts(2)("cluster check --json").stdout)
    assert [rank["host"] for rank in found["ranks"]] == ["first", "first", "second", "second"]
    [pair] = found["host_pairs"]
    assert (pair["ranks"], pair["latency_seconds"] > 0) == ([0, 2], True)


def ranks_in(folder):
    """The processes of the program that work in `folder`."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "exe").samefile(BINARY) and (process / "cwd").samefile(folder):
                found.append(int(process.name))
        except OSError:
            continue
    return sorted(found)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("place", ["one host", "two hosts"])
def test_a_killed_rank_ends_the_job_with_a_failure(request, launcher, mpirun, cluster, place):
    ranks = mpirun(3) if place == "one host" else request.getfixturevalue("two_hosts")(1)
    run = f"nbody run {cluster} --dt 0.001 --steps 1000000000 --softening 0.1 -o out"
    job = subprocess.Popen([*ranks.prefix, BINARY, *run.split()], stdin=subprocess.DEVNULL)
    try:
        wait_until(Path("out/snapshots/snapshot_000000.hdf5").exists)
        os.kill(ranks_in(".")[-1], signal.SIGKILL)
        assert job.wait(timeout=60) != 0
        wait_until(lambda: not ranks_in("."))
    finally:
        job.kill()
        for rank in ranks_in("."):
            os.kill(rank, signal.SIGKILL)
    assert not Path("out/summary.json").exists()
