"""The fast multipole solver, through the command line, MPI and Python."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, results, summary, table

from ringfield import nbody

RUN = "run stars.hdf5 --gravity fmm --softening 0.05"
LARGE = ROOT / "examples" / "large-cluster.json"


@pytest.fixture
def stars(ringfield):
    ringfield("init plummer -n 3000 -o stars.hdf5")


@pytest.mark.parametrize("asked", [1e-3, 1e-7])
def test_forces_meet_the_error_and_report_it(ringfield, stars, asked):
    said = ringfield(f"forces stars.hdf5 --gravity fmm --force-error {asked} -o fmm.csv").stdout
    found, exact = table("fmm.csv")[:, 1:4], nbody.forces("stars.hdf5").accelerations
    error = np.sqrt(np.mean(((found - exact) ** 2).sum(1) / (exact**2).sum(1)))
    assert error < asked
    reported = float(said.split("force error of ")[1].split(",")[0])
    assert reported == pytest.approx(error, rel=0.5)
    ours = nbody.forces("stars.hdf5", gravity="fmm", force_error=asked)
    assert np.array_equal(ours.accelerations, found)
    assert ours.measured_force_error == pytest.approx(reported, rel=0.06)


@pytest.mark.parametrize(("options", "integrator"), [("--dt 0.02", "leapfrog"), ("", "blocks")])
def test_ranks_and_a_resume_change_no_byte(ringfield, mpirun, stars, options, integrator):
    run = f"{RUN} {options} --snapshot-every 0.33 --diagnostics-every 0.2"
    ringfield(f"{run} --until 0.9 --threads 2 -o alone")
    mpirun(3)(f"{run} --until 0.37 --threads 1 -o shared")
    ringfield("resume shared --until 0.9")
    assert results("shared") == results("alone")
    found = summary("shared")
    assert found["settings"]["integrator"] == integrator
    assert 0 < found["measured_force_error"] < found["settings"]["force_error"] == 1e-3
    assert found["relative_energy_error"] < 1e-3
    assert "Force error" in Path("shared/report.html").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--force-error 1e-3", "needs --gravity fmm"),
        ("--integrator blocks --softening 0.1", "needs --gravity fmm"),
        ("--gravity fmm --force-error 0.5", "from 1e-7 to 1e-2"),
        ("--gravity fmm --integrator hermite", "needs exact forces"),
        ("--gravity fmm", "give --softening"),
        ("--gravity fmm --softening 0.1 --potential point-mass:mass=1", "give plummer"),
        ("--gravity fmm --dt 0.1 --tolerance 1e-4", "give --integrator blocks"),
    ],
)
def test_options_that_do_not_go_together_are_refused(ringfield, cluster, options, cause):
    ringfield.fails(f"run {cluster} --until 1 {options}", 2, cause)


def test_a_long_direct_run_is_told_of_it(ringfield, stars):
    run = "run stars.hdf5 --dt 0.001 --softening 0.05 --max-wall-time 0 --threads 1"
    assert "fmm" not in ringfield(f"{run} --steps 100 -o short", 75).stderr
    ringfield("init plummer -n 30000 -o stars.hdf5")
    assert "--gravity fmm would take" in ringfield(f"{run} --steps 1000000 -o long", 75).stderr


def test_the_merger_starts_with_two_galaxies_on_a_parabola(ringfield):
    bodies = nbody.init("merger", 20_000)
    x, v = (
        np.median(own[1::2], 0) - np.median(own[::2], 0)
        for own in (bodies.positions, bodies.velocities)
    )
    assert 0.5 * v @ v == pytest.approx(1 / np.linalg.norm(x), rel=0.1)
    ringfield(f"run {ROOT}/examples/galaxy-merger.toml --steps 2 -o out")
    assert summary("out")["scaled_energy_error"] < 1e-3


def test_block_steps_take_a_tolerance_a_potential_and_continue(ringfield, stars):
    run = f"{RUN} --potential plummer:mass=2,a=1 --tolerance 5e-5 --continue -o out"
    ringfield(f"{run} --until 0.2")
    ringfield(f"{run} --until 0.4")
    found = summary("out")
    assert (found["resumes"], found["settings"]["tolerance"]) == (1, 5e-5)
    assert found["scaled_energy_error"] < 1e-4
    ringfield.fails(f"{run.replace('5e-5', '1e-4')} --until 1", 2, "--tolerance 5e-5, not 0.0001")


def test_an_option_for_direct_sums_sets_a_case_files_error_aside(ringfield, stars):
    Path("case.toml").write_text('input = "stars.hdf5"\ngravity = "fmm"\nforce_error = 1e-4\n')
    ringfield("run case.toml --gravity ring --dt 0.001 --steps 1 --softening 0.1 -o out")
    assert summary("out")["measured_force_error"] is None


def test_the_summary_tells_that_single_precision_was_given_up(ringfield):
    """In an even row, the pulls on most bodies cancel to under the rounding of f32."""
    Path("row.csv").write_text(
        "mass,x,y,z,vx,vy,vz\n" + "".join(f"1,{x},0,0,0,0,0\n" for x in range(1000))
    )
    ringfield("run row.csv --gravity fmm --force-error 1e-7 --dt 0.001 --steps 1 -o out")
    assert summary("out")["settings"]["precision"] == "double"
    assert summary("out")["measured_force_error"] < 1e-7


def test_a_prediction_counts_the_work_of_block_steps(ringfield, stars):
    predict = f"cluster predict {LARGE} --gravity fmm --softening 0.05 --steps 100 --ranks 1"

    def seconds(options):
        return json.loads(ringfield(f"{predict} --json {options}").stdout)[0]["seconds"]

    equal, blocks, finer = (
        seconds(f"stars.hdf5 --dt 0.1 --integrator {options}")
        for options in ["leapfrog", "blocks", "blocks --tolerance 1e-5"]
    )
    assert 2 * equal < blocks < finer / 2
    ringfield.fails(f"{predict} --bodies 3000", 2, "depends on the bodies")


def test_changes_of_step_make_no_drift_in_the_energy():
    """Steps that are chosen by the acceleration at their start alone lose about 1% here."""
    run = nbody.run(nbody.init("merger", 2000), gravity="fmm", softening=0.1, until=30)
    assert run.relative_energy_error < 2e-3
