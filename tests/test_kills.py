"""kill -9 at seeded moments. scripts/kills does it 200 times."""

import itertools
import os
import random
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from support import descendants, em_results, results, send, summary
from test_em import model

KILLS = int(os.environ.get("RINGFIELD_KILLS", 4))


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def kill(ranks, run, draws, start_up, length):
    """Kills a job as it starts, or more often after that. Gives what it had said."""
    with ranks.started(run) as job:
        is_early = draws.random() < 0.2
        said = "" if is_early else job.stderr.readline()
        time.sleep(draws.uniform(0, start_up if is_early else 0.4 * length))
        pids = [job.pid, *descendants(job.pid)]
        send(signal.SIGKILL, pids[::-1])
        while any(map(is_alive, pids)):
            time.sleep(0.005)
        return said + job.stderr.read(), job.wait()


def check_files():
    """Under its final name a file is whole. A table that grows has whole rows."""
    for path in Path("out").rglob("[!.]*.*"):
        if path.suffix == ".html":
            assert path.read_text().endswith("</html>\n")
        elif path.suffix not in (".bin", ".part", ".json"):
            data, whole = path.read_bytes(), Path("unbroken", *path.parts[1:]).read_bytes()
            grows = path.name in ("diagnostics.csv", "structure.csv", "events.csv", "spectrum.csv")
            assert data == whole or grows and whole.startswith(data) and data[-1:] in b"\n", path


def survive(ranks, run, outputs, progress):
    start = time.monotonic()
    ranks(f"{run} -o unbroken")
    length = summary("unbroken")["seconds"]["total"]
    start_up, draws = time.monotonic() - start - length, random.Random(ranks.ranks)
    run, kills, reached = f"{run} -o out --continue", 0, 0
    for attempt in itertools.count():
        assert attempt < 20 * KILLS, "the runs end before they can be killed"
        if kills == KILLS:
            ranks(run)
        else:
            said, status = kill(ranks, run, draws, start_up, length)
            assert "error: " not in said, said
            kills += status != 0
            check_files()
            for found in re.findall(progress, said):
                assert int(found) >= reached
                reached = int(found)
        if Path("out/summary.json").exists():
            assert outputs("out") == outputs("unbroken")
            assert not list(Path("out").rglob("*.tmp"))
            if kills == KILLS:
                return
            shutil.rmtree("out")
            reached = 0


@pytest.mark.parametrize("steps", ["--dt 0.01 --softening 0.1", "--escape-radius 3"])
def test_gravity(anywhere, cluster, steps):
    outputs = "--snapshot-every 0.025 --diagnostics-every 0.02 --checkpoint-every 0.002"
    run = f"run {cluster} {steps} --until 1.503 {outputs}"
    survive(anywhere, run, results, r"resuming at step (\d+)")


def test_maxwell(anywhere):
    path = model("frequency1 = 2e9 3e9 10", "frequency2 = 2e9 3e9 5", "plotnear2d = E Y 0")
    run = f"em run {path} --solver bicgstab --groups {anywhere.ranks}"
    survive(anywhere, run, em_results, r"(\d+) solved before")
