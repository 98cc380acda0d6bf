"""Nothing of the user's is lost."""

import resource
import signal
import subprocess
from pathlib import Path

from support import BINARY, results, summary

RUN = "run cluster.csv --dt 0.01 --softening 0.05"


def test_default_folders_count_up(ringfield, cluster):
    for steps in [1, 2]:
        ringfield(f"{RUN} --steps {steps}")
        assert summary(f"runs/cluster-00{steps}")["steps"] == steps


def test_overwrite_removes_only_the_earlier_run(anywhere, cluster):
    anywhere(f"{RUN} --steps 5 --snapshot-every 0.01 -o out")
    mine = [Path("out/notes.txt"), Path("out/snapshots/snapshot_best.hdf5")]
    for path in mine:
        path.write_text("mine")
    anywhere.fails(f"{RUN} --steps 1 -o out", 2, "not empty", "--overwrite")
    anywhere(f"{RUN} --steps 1 --snapshot-every 0.01 -o out --overwrite")
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert len(list(Path("out/snapshots").iterdir())) == 3


def test_overwrite_spares_files_that_only_have_a_runs_names(ringfield, cluster):
    Path("out").mkdir()
    Path("out/summary.json").write_text("mine")
    ringfield.fails(f"{RUN} --steps 1 -o out --overwrite", 2, "summary.json")
    assert Path("out/summary.json").read_text() == "mine"


def test_a_refused_run_leaves_the_earlier_one(ringfield, cluster):
    ringfield(f"{RUN} --steps 1 -o out")
    before = results("out")
    Path("twins.txt").write_text("1 0 0 0 0\n1 0 0 0 0")
    ringfield.fails("run twins.txt --dt 1 --steps 1 -o out --overwrite", 2, "coincide")
    ringfield.fails("run out/final.hdf5 --dt 1 --steps 1 -o out --overwrite", 2, "input")
    assert results("out") == before


def test_an_output_never_replaces_its_input(ringfield, cluster):
    before = cluster.read_bytes()
    ringfield.fails("forces cluster.csv -o ./cluster.csv", 2, "replace the input")
    assert cluster.read_bytes() == before


def test_a_running_folder_is_locked_and_shows_its_progress(ringfield, cluster):
    with ringfield.started(f"{RUN} --steps 1000000000 -o out") as job:
        progress = next(line for line in job.stderr if "step " in line)
        for second in ["--overwrite", "--continue"]:
            ringfield.fails(f"{RUN} --steps 1 -o out {second}", 2, "in use")
        ringfield.fails("resume out", 2, "in use")
    assert progress.endswith(" left\n")
    ringfield(f"{RUN} --steps 1 -o out --overwrite")


def test_a_full_disk_is_a_failure_that_leaves_no_half_file(cluster):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    Path("old.csv").write_text("old")
    for arguments in [f"{RUN} --steps 1 -o out", "convert cluster.csv old.csv"]:
        command = [BINARY, "nbody", *arguments.split()]
        result = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
        assert (result.returncode, result.stderr.count("error: cannot write")) == (1, 1)
    assert Path("old.csv").read_text() == "old"
    assert not [*Path("out").rglob("[!.]*"), *Path().rglob("*.tmp")]
