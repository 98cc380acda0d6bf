"""Solving a model, going on with a run, and checking a model."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypedDict

from numpy.typing import ArrayLike

from .. import _native
from .._arguments import PathLike, options_of
from .._errors import rewording
from .._world import Together, alone, world_of
from ._exchange import described, naming_parts
from ._model import Model
from ._results import Check, Result

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from typing_extensions import Unpack


class _Solver(TypedDict, total=False):
    tolerance: float | None
    max_iterations: int | None
    solver: str | None
    operator: str | None
    groups: int | None
    full: bool | None
    memory: float | None
    threads: int | None
    device: str | None
    quiet: bool | None


class SolveOptions(_Solver, total=False):
    """Those of `ringfield em check`. `frequency` is one or a list, in place of the model's."""

    frequency: ArrayLike | None


class ResumeOptions(_Solver, total=False):
    """Those of `ringfield em resume`. `report=False` is `--no-report`."""

    max_wall_time: float | str | None
    report: bool | None


class RunOptions(SolveOptions, ResumeOptions, total=False):
    """Those of `ringfield em run`. `continue_` is `--continue`. `quiet=False` prints progress."""

    output: PathLike | None
    overwrite: bool | None
    continue_: bool | None


def _split(given: Mapping[str, Any], kind: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of the case, and those of the machine."""
    case = options_of(given, kind)
    if not isinstance(case.get("frequency", []), list):
        case["frequency"] = [case["frequency"]]
    return case, {key: case.pop(key) for key in ("threads", "device", "quiet") if key in case}


@contextmanager
def _source_of(model: Model | PathLike) -> Iterator[dict[str, Any] | str]:
    if isinstance(model, Model):
        with naming_parts(model):
            yield described(model)
    elif isinstance(model, str | os.PathLike):
        yield os.fspath(model)
    else:
        raise TypeError(f"the model must be a Model or a path, not {type(model).__name__}")


def _result(world: _native.World, history: _native.Maxwell) -> Result:
    result = Result(history)
    result._is_root = world.rank == 0
    return result


def run(
    model: Model | PathLike, *, comm: Intracomm | None = None, **options: Unpack[RunOptions]
) -> Result:
    """Solves a model, or the one in an `.oth` or `.ofd` file, at each of its frequencies.

    Ctrl-C stops it. With an `output`, the frequencies that are solved stay for `resume`.
    """
    case, machine = _split(options, RunOptions)
    with (
        _source_of(model) as source,
        Together(world_of(comm), source, case, "output" in case) as world,
    ):
        return _result(world, _native.solve(world, source, case, machine))


def resume(
    folder: PathLike, *, comm: Intracomm | None = None, **options: Unpack[ResumeOptions]
) -> Result:
    """Solves the frequencies that the run in `folder` lacks."""
    case, machine = _split(options, ResumeOptions)
    with Together(world_of(comm), os.fspath(folder), case) as world:
        return _result(world, _native.resume_model(world, os.fspath(folder), case, machine))


def check(
    model: Model | PathLike, *, ranks: int | None = None, **options: Unpack[SolveOptions]
) -> Check:
    """Sizes a model for one rank or for `ranks`, and finds what is doubtful, without solving it."""
    case, machine = _split(options, SolveOptions)
    with _source_of(model) as source:
        return Check(**_native.check(alone(), source, case, machine, ranks, rewording.get()))
