"""A gravity run that is stopped, damaged or extended ends as an unbroken one does."""

import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import BINARY, ranks_of, results, send, snapshot, summary, table

# Most snapshots and the end fall between two steps.
RUN = "run cluster.csv --dt 0.01 --softening 0.05 --snapshot-every 0.025 --diagnostics-every 0.02"
ENDLESS = "run cluster.csv --dt 0.01 --softening 0.05 --steps 1000000000"


def step_of(text):
    return int(re.search(r"at step (\d+)", text)[1])


@pytest.fixture
def unbroken(ringfield, cluster):
    ringfield(f"{RUN} --until 0.203 -o unbroken")
    return results("unbroken")


@pytest.mark.parametrize("options", ["", "--precision mixed", "--gravity allgather"])
def test_an_extended_run_has_the_same_bytes_on_other_ranks(ringfield, anywhere, cluster, options):
    ringfield(f"{RUN} --until 0.203 {options} -o unbroken")
    anywhere(f"{RUN} --until 0.057 {options} -o out")
    cluster.unlink()
    ringfield("resume out --steps 11 --threads 2")
    anywhere("resume out --until 0.203")
    assert results("out") == results("unbroken")
    assert (summary("out")["steps"], summary("out")["resumes"]) == (21, 2)


@pytest.mark.parametrize("options", ["--integrator euler", "--gravity cyclic"])
def test_the_other_methods_resume_on_the_same_ranks(anywhere, cluster, options):
    anywhere(f"{RUN} --until 0.203 {options} -o unbroken")
    anywhere(f"{RUN} --until 0.1 {options} -o out")
    assert "warning" not in anywhere("resume out --until 0.203").stderr
    assert results("out") == results("unbroken")


def test_another_kernel_is_warned_of(ringfield, cluster):
    ringfield(f"{RUN} --steps 2 -o out")
    warnings = ringfield("resume out --steps 4", RINGFIELD_SIMD="scalar").stderr
    ringfield(f"{RUN} --steps 2 -o native")
    assert ("last bits will differ" in warnings) == (summary("native")["kernel"] != "scalar")


def test_one_command_run_again_and_again_gets_to_the_end(anywhere, unbroken):
    command = anywhere.command(f"{RUN} --until 0.203 -o out --continue --max-wall-time 0")
    for _ in range(3):
        assert subprocess.run(command, capture_output=True).returncode == 75
        assert not Path("out/summary.json").exists()
    anywhere(f"{RUN} --until 0.203 -o out --continue")
    assert results("out") == unbroken
    before = summary("out")
    assert "has finished" in anywhere(f"{RUN} --until 0.203 -o out --continue").stderr
    assert (results("out"), summary("out")) == (unbroken, before)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGUSR1"])
def test_a_signal_to_one_rank_stops_all_at_a_checkpoint(ringfield, anywhere, cluster, name):
    with anywhere.started(f"{ENDLESS} -o out") as job:
        next(line for line in job.stderr if "leapfrog" in line)
        send(getattr(signal, name), ranks_of(job)[-1:])
        said, _ = job.communicate(timeout=60)
    assert (job.returncode, said.count("ringfield nbody resume out")) == (75, 1)
    end = f"--steps {step_of(said) + 5}"
    assert step_of(ringfield(f"resume out {end}").stderr) == step_of(said)
    ringfield(f"run cluster.csv --dt 0.01 --softening 0.05 {end} -o unbroken")
    assert Path("out/final.hdf5").read_bytes() == Path("unbroken/final.hdf5").read_bytes()


def test_the_wall_time_is_the_slurm_jobs(ringfield, cluster):
    stopped = ringfield(f"{ENDLESS} -o out", 75, SLURM_JOB_END_TIME=str(int(time.time()) + 3))
    assert "ahead of the wall time" in stopped.stdout
    assert step_of(stopped.stdout) > 0


def test_checkpoints_come_by_the_clock(ringfield, cluster):
    with ringfield.started(f"{ENDLESS} -o out --checkpoint-every 0.2") as job:
        while not Path("out/checkpoint.previous.bin").exists():
            assert job.poll() is None
            time.sleep(0.05)
    time.sleep(0.1)
    assert "resuming at step" in ringfield("resume out --max-wall-time 0", 75).stderr


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data[:9000] + b"?" + data[9001:], lambda _: b""]
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(anywhere, unbroken, damage):
    anywhere(f"{RUN} --until 0.06 -o out")
    anywhere("resume out --until 0.15")
    newest = Path("out/checkpoint.bin")
    newest.write_bytes(damage(newest.read_bytes()))
    shutil.copytree("out", "lost")
    notes = anywhere("resume out --until 0.203").stderr
    assert (notes.count("checkpoint.bin is damaged"), step_of(notes)) == (1, 6)
    assert results("out") == unbroken

    shutil.copy("lost/checkpoint.bin", "lost/checkpoint.previous.bin")
    before = results("lost")
    anywhere.fails(f"{RUN} --until 0.203 -o lost --continue", 2, "damaged", "from a snapshot")
    assert results("lost") == before


@pytest.mark.parametrize("kilobytes", [60, 100, 200, 280])
def test_a_full_disk_loses_nothing(ringfield, unbroken, kilobytes):
    Path("disk").mkdir()
    mount = f"mount -t tmpfs -o size={kilobytes}k none disk"
    if subprocess.run(f"unshare --mount {mount}", shell=True, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    run = f"{BINARY} nbody {RUN} --until 0.203 --checkpoint-every 0 -o disk/out"
    script = f"{mount}; {run}; status=$?; cp -a disk/out out; exit $status"
    full = subprocess.run(["unshare", "--mount", "sh", "-c", script], capture_output=True)
    assert (full.returncode, full.stderr.count(b"No space left")) == (1, 1)
    assert all(unbroken[name].startswith(data) for name, data in results("out").items())
    assert not list(Path("out").rglob("*.tmp"))
    ringfield("resume out")
    assert results("out") == unbroken


def test_default_outputs_have_no_gap_and_no_repeat(ringfield, cluster):
    ringfield("run cluster.csv --dt 0.01 --softening 0.05 --steps 1000 -o out")
    ringfield("resume out --steps 2000")
    times = table("out/diagnostics.csv")[:, 0]
    np.testing.assert_allclose(times, np.linspace(0, 20, len(times)))


def test_continue_takes_only_the_same_run(ringfield, unbroken):
    run = f"{RUN} --until 1 -o unbroken --continue"
    ringfield.fails(run.replace("--dt 0.01", "--dt 0.02"), 2, "--dt 0.01, not 0.02")
    ringfield.fails(run.replace("--until 1", "--until 0.1"), 2, "is at step 20")
    ringfield.fails(f"{run} --overwrite", 2, "not both")
    ringfield.fails(f"{RUN} --until 1 --continue", 2, "give -o")
    ringfield("init plummer -n 301 --seed 2 -o cluster.csv")
    ringfield.fails(run, 2, "other bodies")
    assert results("unbroken") == unbroken


def test_a_case_file_can_ask_for_all_of_it(ringfield, cluster):
    Path("case.toml").write_text(
        'input = "cluster.csv"\ndt = 0.01\nsteps = 9\nsoftening = 0.05\nsnapshot_every = 0.02\n'
        'output = "out"\ncontinue = true\ncheckpoint_every = "5min"\nmax_wall_time = 0'
    )
    ringfield("run case.toml", 75)
    ringfield("run case.toml --max-wall-time 01:00:00")
    assert summary("out")["settings"]["checkpoint_every"] == 300
    assert len(snapshot("out/final.hdf5")) == 301


def test_what_cannot_be_resumed_is_named(anywhere, cluster):
    anywhere.fails("resume absent", 2, "absent does not exist")
    anywhere.fails("resume .", 2, "holds no run")
    anywhere(f"{RUN} --steps 1 -o out")
    anywhere.fails("em resume out", 2, "ringfield nbody resume")
