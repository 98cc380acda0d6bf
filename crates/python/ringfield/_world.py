"""The ranks that a call runs on: this process alone, a launcher's, or a communicator's."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
import zlib
from collections.abc import Callable
from functools import cache
from types import TracebackType
from typing import TYPE_CHECKING, Any

from ._errors import Error, InputError
from ._native import World

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

_AGREED = "_is_on_all_ranks"
# No digest of a call's arguments is as large.
_LEAVING = 1 << 32
_starting = threading.Lock()
_launched: list[World] = []
_of_thread = threading.local()
_inherited: list[object] = []


def alone() -> World:
    """A world of this thread's own."""
    try:
        world: World = _of_thread.alone
    except AttributeError:
        world = _of_thread.alone = World.solo()
    return world


def world_of(comm: Intracomm | None) -> World:
    if comm is not None:
        return _adopted(comm)
    try:
        world: World = _of_thread.world
    except AttributeError:
        with _starting:
            world = _of_thread.world = _launched[0] if _launched else _start()
    return world


def rank() -> int:
    """This process's number among those that `mpirun` started, or 0."""
    return world_of(None).rank


def ranks() -> int:
    """The number of processes that `mpirun` started, or 1."""
    return world_of(None).size


def _start() -> World:
    world = World.start()
    if world.is_launched:
        _launched.append(world)
        atexit.register(_close)
        _end_together(world.rank, world.size, world.abort)
    return world


def _close() -> None:
    """Until all ranks are leaving, this one tells those that wait for it in a call."""
    mpi = sys.modules.get("mpi4py.MPI")
    for world in _launched:
        while not (mpi and mpi.Is_finalized()) and world.first_rank_to_differ(_LEAVING) is not None:
            world.first_rank_where(True)
        world.close()


def _end_together(rank: int, size: int, abort: Callable[[int], object]) -> None:
    """An exception that ends one rank would leave the others waiting for ever."""
    report = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        is_agreed = getattr(error, _AGREED, 0) == size
        if rank == 0 or not is_agreed:
            report(kind, error, trace)
        sys.stdout.flush()
        sys.stderr.flush()
        if not is_agreed:
            # The launcher drops what it has not passed on yet.
            time.sleep(0.5)
            abort(1)

    if size > 1 and getattr(report, "__module__", None) != __name__:
        sys.excepthook = hook


@cache
def _attribute() -> int:
    from mpi4py import MPI

    return MPI.Comm.Create_keyval()


def _adopted(comm: Intracomm) -> World:
    """A communicator keeps its world as an attribute, and frees it with itself."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Intracomm) or not comm:
        raise TypeError(f"comm must be a live mpi4py intracommunicator, not {comm!r}")
    if mpi.Is_finalized() or not mpi.Is_initialized():
        raise InputError("comm: MPI is not running")
    world = comm.Get_attr(_attribute())
    if not isinstance(world, World):
        world = World.adopt(str(mpi.__file__), mpi._handleof(comm))
        comm.Set_attr(_attribute(), world)
        _end_together(mpi.COMM_WORLD.rank, mpi.COMM_WORLD.size, mpi.COMM_WORLD.Abort)
    return world


def _forget_threads() -> None:
    """A forked process has none of its parent's threads, and must not wait for them."""
    global _starting
    _starting = threading.Lock()
    _inherited.append(dict(vars(_of_thread)))
    _launched.clear()
    _of_thread.world = _of_thread.alone = World.solo()


os.register_at_fork(after_in_child=_forget_threads)


def _digest(value: Any, digest: int) -> int:
    if isinstance(value, dict):
        for key in sorted(value.keys() - {"output", "quiet", "threads"}):
            digest = _digest(value[key], zlib.crc32(key.encode(), digest))
        return digest
    is_array = hasattr(value, "__array_interface__")
    return zlib.crc32(value if is_array else repr(value).encode(errors="replace"), digest)


def _difference(world: World, other: int) -> InputError:
    if (gone := world.first_rank_where(False)) is not None:
        return InputError(f"rank {gone} has ended without this call, which all ranks must make")
    error = InputError(
        f"rank {other} gave other arguments than rank 0. All ranks share this call: seed any "
        "random numbers alike, or give comm=MPI.COMM_SELF for separate runs"
    )
    setattr(error, _AGREED, world.size)
    return error


class Together:
    """Surrounds a call on several ranks, which must all have given it the same `arguments`."""

    def __init__(self, world: World, *arguments: object) -> None:
        self.world, self.arguments = world, arguments

    def __enter__(self) -> World:
        if self.world.size > 1:
            digest = _digest({str(place): own for place, own in enumerate(self.arguments)}, 0)
            if (other := self.world.first_rank_to_differ(digest)) is not None:
                raise _difference(self.world, other)
        return self.world

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, (Error, KeyboardInterrupt)):
            setattr(error, _AGREED, self.world.size)
