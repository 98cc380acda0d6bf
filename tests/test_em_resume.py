"""A Maxwell run that is stopped keeps the frequencies that it has solved."""

import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import em_results, ranks_of, send, summary
from test_em import model

FIELDS = ["frequency2 = 2e9 3e9 2", "plotnear2d = H Y 0.01"]


def solved(said):
    return int(re.search(r"with (\d+) of", said)[1])


def impedances(folder):
    return np.array([complex(*at["impedance"][0]) for at in summary(folder)["frequencies"]])


@pytest.mark.parametrize("groups", [1, 3])
def test_a_stopped_run_ends_with_the_same_bytes(ringfield, mpirun, groups):
    run = f"em run {model(*FIELDS)} --solver bicgstab"
    ringfield(f"{run} -o unbroken")
    stopped = mpirun(3)(f"{run} --groups {groups} -o out --max-wall-time 0", 75)
    assert 0 < solved(stopped.stdout) < 5
    Path("model.oth").unlink()
    assert f"{solved(stopped.stdout)} solved before" in ringfield("em resume out").stderr
    assert em_results("out") == em_results("unbroken")


def test_a_projected_sweep_gets_to_its_end_in_short_jobs(anywhere):
    run = f"em run {model('frequency1 = 1e9 6e9 40', *FIELDS)}"
    anywhere(f"{run} --full -o full")
    command = anywhere.command(f"{run} -o out --continue --max-wall-time 0")
    counts = [solved(subprocess.run(command, capture_output=True, text=True).stdout) for _ in "ab"]
    assert 0 < counts[0] < counts[1]
    anywhere(f"{run} -o out --continue")
    np.testing.assert_allclose(impedances("out"), impedances("full"), rtol=1e-3)
    before = em_results("out")
    anywhere(f"{run} -o out --continue")
    assert em_results("out") == before


def test_a_signal_stops_a_solve(anywhere):
    run = f"em run {model('frequency1 = 2e9 3e9 20000')} --solver bicgstab -o out"
    with anywhere.started(run) as job:
        while not Path("out/spectrum.csv").exists():
            assert job.poll() is None
            time.sleep(0.02)
        send(signal.SIGTERM, ranks_of(job))
        said, _ = job.communicate(timeout=60)
    assert (job.returncode, said.count("ringfield em resume out")) == (75, 1)
    assert 0 < len(Path("out/spectrum.csv").read_text().splitlines()) - 1 <= solved(said)


def test_a_failed_run_goes_on_with_a_higher_limit(ringfield):
    run = f"em run {model()} --solver bicgstab"
    ringfield(f"{run} -o unbroken")
    ringfield.fails(f"{run} --max-iterations 3 -o out", 1, "--max-iterations")
    ringfield("em resume out --max-iterations 100000")
    assert em_results("out") == em_results("unbroken")


@pytest.mark.parametrize("name", ["checkpoint.bin", "spectrum.csv", "fields/plane1_0001.vtk"])
def test_what_is_damaged_is_solved_again(ringfield, name):
    run = f"em run {model(*FIELDS)} --solver bicgstab"
    ringfield(f"{run} -o unbroken")
    ringfield(f"{run} -o out --max-wall-time 0", 75)
    ringfield("em resume out --max-wall-time 0", 75)
    Path("out", name).write_bytes(Path("out", name).read_bytes()[:-100])
    assert "solved again" in ringfield("em resume out").stderr
    assert em_results("out") == em_results("unbroken")


def test_continue_takes_only_the_same_model(ringfield):
    ringfield(f"em run {model()} -o out")
    before = em_results("out")
    ringfield.fails("em run model.oth --frequency 1e9 -o out --continue", 2, "another --frequency")
    ringfield.fails(f"em run {model('rfeed = 10')} -o out --continue", 2, "another model")
    ringfield.fails("resume out", 2, "ringfield em resume")
    assert em_results("out") == before
