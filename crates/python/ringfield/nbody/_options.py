"""The keyword arguments of gravity's calls. Each is the option of its name, and `None` its default.

A time is a number in the bodies' own unit, or a text such as "10Myr".
"""

from collections.abc import Sequence
from typing import TypedDict

from .._arguments import PathLike


class InitOptions(TypedDict, total=False):
    """Those of `ringfield nbody init`."""

    seed: int | None
    w0: float | None
    masses: str | None
    binary_fraction: float | None
    units: str | None
    mass: float | None
    radius: float | None
    position: Sequence[float] | None
    velocity: Sequence[float] | None


class _Machine(TypedDict, total=False):
    threads: int | None
    device: str | None
    quiet: bool | None


class ForceLaw(_Machine, total=False):
    """Those of `ringfield nbody forces`. `quiet=False` prints notes and progress."""

    softening: float | None
    G: float | None
    units: str | None
    potential: str | Sequence[str] | None
    gravity: str | None
    force_error: float | None
    precision: str | None


class SimulationOptions(ForceLaw, total=False):
    """The force law, and how the bodies move."""

    dt: float | str | None
    integrator: str | None
    tolerance: float | None
    collisions: str | None
    escape_radius: float | None
    max_energy_error: float | None


class ResumeOptions(_Machine, total=False):
    """Those of `ringfield nbody resume`. `report=False` is `--no-report`."""

    until: float | str | None
    steps: int | None
    max_energy_error: float | None
    checkpoint_every: float | str | None
    max_wall_time: float | str | None
    report: bool | None


class RunOptions(SimulationOptions, ResumeOptions, total=False):
    """Those of `ringfield nbody run`. `continue_` is `--continue`."""

    output: PathLike | None
    overwrite: bool | None
    continue_: bool | None
    snapshot_every: float | str | None
    diagnostics_every: float | str | None
