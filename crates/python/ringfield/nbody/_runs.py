"""Whole runs, and what they leave."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from .. import _native
from .._arguments import PathLike, Table, options_of
from .._drawn import Drawn
from .._errors import InputError
from .._world import Together, world_of
from ._bodies import Bodies, read, source_of
from ._options import ResumeOptions, RunOptions

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from typing_extensions import Unpack

_CHANGED = "has changed since. Open the run's folder again"


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_ino) if path.exists() else None


class _Files(Sequence[Bodies]):
    """Files of bodies, each read as it is asked for, unless it has been replaced since."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = [(path, _stamp(path)) for path in paths]

    def __len__(self) -> int:
        return len(self._paths)

    @overload
    def __getitem__(self, which: int) -> Bodies: ...
    @overload
    def __getitem__(self, which: slice) -> Sequence[Bodies]: ...
    def __getitem__(self, which: int | slice) -> Bodies | Sequence[Bodies]:
        if isinstance(which, slice):
            part = _Files([])
            part._paths = self._paths[which]
            return part
        path, stamp = self._paths[which]
        if _stamp(path) != stamp:
            raise InputError(f"{path} {_CHANGED}")
        return read(path)

    def __repr__(self) -> str:
        return f"<{len(self)} snapshots>"


class Run(Drawn):
    """What `run` and `resume` give, and `ringfield.open` for a gravity run's folder.

    folder       where it is written, or None
    finished     whether it has reached its end
    summary      the contents of `summary.json`; only `settings` until it has finished
    diagnostics  the columns of `diagnostics.csv`, by name
    structure    those of `structure.csv`
    events       those of `events.csv`, with 2**64 - 1 for no `other_id`
    """

    def __init__(self, history: _native.Gravity, folder: Path | None) -> None:
        self._history, self.folder = history, folder and folder.absolute()
        self.finished, self.summary = history.is_finished, history.summary()
        self.diagnostics: Table
        self.structure: Table
        self.events: Table
        self.diagnostics, self.structure, self.events = history.tables()

    @cached_property
    def _stored(self) -> _native.Gravity:
        """That of the folder, for a run that has just written it."""
        if self.folder is None:
            return self._history
        found = _native.open(os.fspath(self.folder))
        if isinstance(found, _native.Gravity) and _is_same_run(found.summary(), self.summary):
            return found
        raise InputError(f"the run in {self.folder} {_CHANGED}")

    @cached_property
    def _last_file(self) -> _Files:
        snapshots, end = self._stored.files()
        return _Files([end] if end else snapshots[-1:])

    @cached_property
    def bodies(self) -> Bodies:
        """Those at the end, or until it has finished those of the last snapshot."""
        if not self._last_file:
            raise InputError(f"the folder {self.folder} holds no bodies")
        return self._last_file[0]

    @cached_property
    def snapshots(self) -> Sequence[Bodies]:
        """The bodies at each interval. Without `output`, only `snapshot_every` keeps any."""
        return _Files(self._stored.files()[0])

    @classmethod
    def _opened(cls, history: _native.Gravity, folder: Path) -> Run:
        """Its files are noted now, and read later."""
        run = cls(history, folder)
        run._stored = history
        _ = run._last_file, run.snapshots
        return run

    @property
    def time(self) -> float:
        """That of the last row of diagnostics."""
        return self._last("time")

    @property
    def relative_energy_error(self) -> float:
        """|E - E0| / |E0| at that time."""
        return self._last("relative_energy_error")

    def _last(self, column: str) -> float:
        values = self.diagnostics.get(column)
        return float(values[-1]) if values is not None and len(values) else float("nan")

    def _html(self) -> str:
        return self._stored.html()

    def __repr__(self) -> str:
        state = "" if self.finished else "unfinished, "
        return f"<Run: {state}at time {self.time}, energy error {self.relative_energy_error:.2e}>"


def _is_same_run(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(one.get(key) == other.get(key) for key in ("settings", "steps", "energy_final"))


def _finished(
    world: _native.World,
    outcome: tuple[_native.Gravity, Path | None, dict[str, Any], list[dict[str, Any]]],
) -> Run:
    history, folder, bodies, snapshots = outcome
    run = Run(history, folder)
    run._is_root, run.bodies = world.rank == 0, Bodies._unpacked(bodies)
    if folder is None:
        run.snapshots = list(map(Bodies._unpacked, snapshots))
    return run


def run(
    bodies: Bodies | PathLike | Sequence[PathLike],
    *,
    comm: Intracomm | None = None,
    **options: Unpack[RunOptions],
) -> Run:
    """Evolves bodies, or those in a file or a case file, for `until` or `steps`.

    Steps adapt unless `dt` is given. The bodies that are passed stay as they were. Ctrl-C stops
    the run, at a checkpoint if it has an `output`.
    """
    source, case = source_of(bodies), options_of(options, RunOptions)
    with Together(world_of(comm), source, case, "output" in case) as world:
        return _finished(world, _native.run(world, source, case))


def resume(
    folder: PathLike, *, comm: Intracomm | None = None, **options: Unpack[ResumeOptions]
) -> Run:
    """Goes on with the run in `folder`, to its own end or to a later `until` or `steps`."""
    case = options_of(options, ResumeOptions)
    with Together(world_of(comm), os.fspath(folder), case) as world:
        return _finished(world, _native.resume(world, os.fspath(folder), case))
