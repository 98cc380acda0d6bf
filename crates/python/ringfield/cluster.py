"""Checking and measuring a cluster, and finding how many ranks a job is worth.

These do what the `ringfield cluster` commands do, and give what those print as JSON. Keyword
arguments are the commands' options. All ranks must call `check`, `bench` and `scale`.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from . import _native
from .__main__ import PROGRAM
from ._arguments import PathLike, plain
from ._drawn import Drawn
from ._errors import InputError
from ._world import Together, alone, world_of

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

__all__ = ["Machine", "Rows", "bench", "check", "predict", "scale", "trace"]


class Machine(dict[str, Any], Drawn):
    """The contents of a `machine.json`."""

    def __init__(self, profile: Mapping[str, Any], page: str) -> None:
        super().__init__(profile)
        self._page = page

    def _html(self) -> str:
        return self._page


class Rows(list[dict[str, Any]], Drawn):
    """A dictionary for each number of ranks, with `ranks`, `seconds`, `efficiency` and more."""

    def __init__(self, rows: Sequence[dict[str, Any]], page: str) -> None:
        super().__init__(rows)
        self._page = page

    def _html(self) -> str:
        return self._page


def _execute(world: _native.World, command: str, *files: PathLike, **options: Any) -> str:
    words = ["cluster", command]
    for name, value in ({"quiet": True} | options).items():
        flag, value = "--" + name.replace("_", "-"), plain(value)
        if isinstance(value, list):
            words += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            words.append(flag if value is True else f"{flag}={value}")
    try:
        with Together(world, command):
            return world.execute(PROGRAM, [*words, "--", *(os.fspath(file) for file in files)])
    except InputError as error:
        if str(error).startswith("unexpected argument"):
            raise TypeError(str(error)) from None
        raise


def _on_disk(machine: Mapping[str, Any] | PathLike, scratch: str) -> PathLike:
    if not isinstance(machine, Mapping):
        return machine
    path = Path(scratch, "machine.json")
    path.write_text(json.dumps(machine))
    return path


def _rows(
    world: _native.World, command: str, scratch: str, *files: PathLike, **options: Any
) -> Rows:
    page = Path(options.pop("output", None) or Path(scratch, "rows.html"))
    rows = json.loads(_execute(world, command, *files, json=True, output=page, **options))
    return Rows(rows, world.share(page.read_text("utf-8") if world.rank == 0 else ""))


def check(*, comm: Intracomm | None = None, threads: int | None = None) -> dict[str, Any]:
    """Where each rank runs, the latency between hosts, and `advice` on what is wrong."""
    found: dict[str, Any] = json.loads(
        _execute(world_of(comm), "check", json=True, threads=threads)
    )
    return found


def bench(
    *,
    output: PathLike | None = None,
    overwrite: bool = False,
    quiet: bool = True,
    comm: Intracomm | None = None,
) -> Machine:
    """Measures messages, collectives and kernels. Alone, it starts two ranks for the messages."""
    world = world_of(comm)
    # Files are timed where the user works, since the temporary folder is often in memory.
    with TemporaryDirectory(prefix=".ringfield-", dir=Path.cwd()) as scratch:
        folder = Path(output or scratch)
        _execute(world, "bench", output=folder, overwrite=overwrite, quiet=quiet)
        profile, page = (
            world.share((folder / name).read_text("utf-8") if world.rank == 0 else "")
            for name in ("machine.json", "report.html")
        )
    return Machine(json.loads(profile), page)


def predict(
    machine: Mapping[str, Any] | PathLike, case: PathLike | None = None, **options: Any
) -> Rows:
    """A case's time, efficiency and memory on each of `ranks`, such as `[1, 8, 64]`.

    `machine` is what `bench` gave or wrote. `bodies=` can stand in for a file of bodies.
    """
    with TemporaryDirectory() as scratch:
        files = [_on_disk(machine, scratch), *([case] if case else [])]
        return _rows(alone(), "predict", scratch, *files, **options)


def scale(
    case: PathLike,
    *,
    machine: Mapping[str, Any] | PathLike | None = None,
    comm: Intracomm | None = None,
    **options: Any,
) -> Rows:
    """Runs a case on each of `ranks`, beside the prediction. Alone, it starts the ranks."""
    with TemporaryDirectory() as scratch:
        path = None if machine is None else _on_disk(machine, scratch)
        return _rows(world_of(comm), "scale", scratch, case, machine=path, **options)


def trace(algorithm: str = "ring-pass", **options: Any) -> str:
    """An algorithm step by step, as text to print. It needs no MPI."""
    return _execute(alone(), "trace", algorithm=algorithm, **options)
