"""A run that is advanced and looked at step by step."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .. import _native
from .._arguments import PathLike, Table, options_of, plain
from .._errors import InputError
from .._world import Together, world_of
from ._bodies import Bodies, source_of
from ._options import SimulationOptions

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from typing_extensions import Unpack


class Simulation:
    """Bodies in motion. It has no end, and writes nothing.

    Looking never changes the trajectory: at any time, the bodies have the bits of a `run` that
    ends there. To change them, start another from its `bodies`. After Ctrl-C it stands at its
    last whole step, and can go on.
    """

    def __init__(
        self,
        bodies: Bodies | PathLike | Sequence[PathLike],
        *,
        backwards: bool = False,
        comm: Intracomm | None = None,
        **options: Unpack[SimulationOptions],
    ) -> None:
        source, case = source_of(bodies), options_of(options, SimulationOptions)
        with Together(world_of(comm), source, case, backwards) as self._world:
            self._running = _native.Simulation(self._world, source, case, backwards)

    def advance(self, until: float | str) -> None:
        """Goes on to the time `until`, such as 2.5 or "10Myr"."""
        with Together(self._world, until := plain(until)):
            self._running.advance(until)

    def step(self, count: int = 1) -> None:
        """Takes `count` whole steps. One of `hermite`'s moves only the bodies that are due."""
        if operator.index(count) < 0:
            raise InputError(f"count must not be negative, but is {count}")
        with Together(self._world, int(count)):
            self._running.step(count)

    @property
    def bodies(self) -> Bodies:
        """A copy of them as they are now."""
        return Bodies._unpacked(self._running.bodies())

    @property
    def time(self) -> float:
        """The time that they are at."""
        return self._running.state()[0]

    @property
    def steps(self) -> int:
        """The steps that lead to that time, a short last one included."""
        return self._running.state()[1]

    @property
    def energy(self) -> float:
        """The total energy now."""
        return self._running.state()[2]

    @property
    def relative_energy_error(self) -> float:
        """|E - E0| / |E0|, without what mergers and escapers have taken."""
        return self._running.state()[3]

    @property
    def diagnostics(self) -> dict[str, float]:
        """The row of `diagnostics.csv` for now: energies, momentum and angular momentum."""
        return {name: float(column[-1]) for name, column in self._running.tables()[0].items()}

    @property
    def events(self) -> Table:
        """The columns of `events.csv`: the mergers and escapes so far."""
        return self._running.tables()[1]

    @property
    def settings(self) -> dict[str, Any]:
        """The options, with their defaults filled in."""
        return self._running.settings()

    def __repr__(self) -> str:
        return f"<Simulation: {self.settings['integrator']}, at time {self.time}>"
