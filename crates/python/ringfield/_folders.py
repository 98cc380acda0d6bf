"""Run folders and examples. Under MPI, each rank that calls these works alone."""

from __future__ import annotations

import os
from pathlib import Path

from . import _native, cluster, em, nbody
from ._arguments import PathLike


def open(folder: PathLike) -> nbody.Run | em.Result | cluster.Machine:
    """The run in `folder` as it stands now, whether it has finished or not."""
    found = _native.open(os.path.abspath(folder) if os.path.isdir(folder) else os.fspath(folder))
    if isinstance(found, _native.Gravity):
        return nbody.Run._opened(found, Path(folder))
    if isinstance(found, _native.Maxwell):
        return em.Result(found)
    return cluster.Machine(*found)


def report(folder: PathLike, output: PathLike | None = None) -> Path:
    """Draws the run in `folder` again, in `output` or else in its `report.html`."""
    return _native.report(os.fspath(folder), os.fspath(output) if output else None)


def examples() -> dict[str, str]:
    """The names of the built-in examples, each with what it shows."""
    return dict(_native.examples())


def example(name: str, output: PathLike = "") -> Path:
    """Writes an example's files in the folder `output`, and gives the path of the one to run."""
    return _native.write_example(name, os.fspath(output))[0]
