"""Running Ringfield, timing rivals in turn, and printing tables."""

import json
import math
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ["RINGFIELD"]).resolve()
CORES = len(os.sched_getaffinity(0))
LAUNCHERS = {"Open MPI": ["mpirun.openmpi", "--oversubscribe"], "MPICH": ["mpirun.mpich"]}

Key = TypeVar("Key")


@dataclass(frozen=True)
class Difference:
    """The least time of `whole` less the least of `overhead`."""

    whole: Callable[[], float]
    overhead: Callable[[], float]


Trial = Callable[[], float] | Difference


@dataclass(frozen=True)
class Workers:
    """Where a command runs. `threads=None` leaves the choice to Ringfield.

    A `link`, in bytes a second or `unlimited`, puts two ranks on two hosts.
    """

    ranks: int = 1
    threads: int | None = 1
    mpi: str = "Open MPI"
    kernel: str = ""
    link: str = ""

    def launch(self, *command: object) -> str:
        prefix = [*LAUNCHERS[self.mpi], "-n", str(self.ranks)] if self.ranks > 1 else []
        if self.link:
            name = self.mpi.lower().replace(" ", "")
            prefix = [str(ROOT / "scripts" / "two-hosts"), name, "1", self.link]
        environment = os.environ | {"RINGFIELD_SIMD": self.kernel}
        arguments = [*prefix, *map(str, command)]
        result = subprocess.run(arguments, env=environment, capture_output=True, text=True)
        if result.returncode != 0:
            raise SystemExit(f"{' '.join(arguments)} failed:\n{result.stderr}")
        return result.stdout

    def nbody(self, arguments: str) -> str:
        threads = ["--threads", self.threads] if self.threads else []
        return self.launch(BINARY, "nbody", *arguments.split(), "--quiet", *threads)

    def run(self, arguments: str) -> dict[str, Any]:
        self.nbody(f"run {arguments} -o out --overwrite")
        summary: dict[str, Any] = json.loads(Path("out/summary.json").read_text())
        return summary


def model(name: str, bodies: int, extension: str = "hdf5") -> str:
    path = f"{name}-{bodies}.{extension}"
    if not Path(path).exists():
        Workers().nbody(f"init {name} -n {bodies} -o {path}")
    return path


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best(trials: Mapping[Key, Trial], rounds: int) -> dict[Key, float]:
    """The least time of each trial. They take turns, so that all meet the same noise."""
    wholes, overheads = dict.fromkeys(trials, math.inf), dict.fromkeys(trials, math.inf)
    for _ in range(rounds):
        for key, trial in trials.items():
            parts = trial if isinstance(trial, Difference) else Difference(trial, lambda: 0.0)
            wholes[key] = min(wholes[key], parts.whole())
            overheads[key] = min(overheads[key], parts.overhead())
    return {key: wholes[key] - overheads[key] for key in trials}


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(names: Sequence[str]) -> None:
    print_row(*names)
    print("|" + "---|" * len(names))


def has_flag(flag: str) -> bool:
    return flag in Path("/proc/cpuinfo").read_text().split()


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next((line.split(": ")[1] for line in lines if line.startswith("model name")), "")
    return f"{name}, {CORES} cores"
