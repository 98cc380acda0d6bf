"""The field of bodies at one time."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from numpy.typing import ArrayLike

from .. import _native
from .._arguments import Floats, PathLike, floats, options_of
from .._world import Together, world_of
from ._bodies import Bodies, source_of
from ._options import ForceLaw

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from typing_extensions import Unpack


class Forces(NamedTuple):
    """`accelerations` of (N, 3), and `potentials` of (N,), each for a unit of mass.

    `measured_force_error` is that of `fmm`, and `None` for direct sums.
    """

    accelerations: Floats
    potentials: Floats
    measured_force_error: float | None


def accelerations(
    positions: ArrayLike,
    masses: ArrayLike,
    *,
    comm: Intracomm | None = None,
    **options: Unpack[ForceLaw],
) -> Floats:
    """The (N, 3) accelerations of N bodies, quickly enough for the right side of an ODE.

    G is 1 unless `G` or `units` is given.
    """
    positions = floats(positions, "positions", None, 3)
    masses, law = floats(masses, "masses", len(positions)), options_of(options, ForceLaw)
    world = world_of(comm)
    if world.size == 1:
        return _native.accelerations(world, positions, masses, law)
    with Together(world, positions, masses, law):
        return _native.accelerations(world, positions, masses, law)


def forces(
    bodies: Bodies | PathLike | Sequence[PathLike],
    *,
    output: PathLike | None = None,
    comm: Intracomm | None = None,
    **options: Unpack[ForceLaw],
) -> Forces:
    """The accelerations and potentials of bodies, or of those in a file or a case file.

    `output` is a `.csv`, `.txt` or `.hdf5` file to write them in too.
    """
    source, law = source_of(bodies), options_of(options, ForceLaw)
    with Together(world_of(comm), source, law, output is None) as world:
        return Forces(*_native.forces(world, source, law, os.fspath(output) if output else None))
