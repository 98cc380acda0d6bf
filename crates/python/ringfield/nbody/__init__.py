"""Bodies under gravity: making, reading and writing them, their forces, and runs."""

from ._bodies import Bodies, init, read, write_series
from ._forces import Forces, accelerations, forces
from ._options import ForceLaw, InitOptions, ResumeOptions, RunOptions, SimulationOptions
from ._runs import Run, resume, run
from ._simulation import Simulation

__all__ = [
    "Bodies",
    "ForceLaw",
    "Forces",
    "InitOptions",
    "ResumeOptions",
    "Run",
    "RunOptions",
    "Simulation",
    "SimulationOptions",
    "accelerations",
    "forces",
    "init",
    "read",
    "resume",
    "run",
    "write_series",
]
