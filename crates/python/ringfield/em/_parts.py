"""The parts of a model. Each is a line of an `.oth` file.

A range is its two ends, in either order. Across an axis, (u, v) is (y, z), (z, x) or (x, y).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Axis: TypeAlias = Literal["x", "y", "z"]
Numbers: TypeAlias = Sequence[float]


@dataclass(slots=True)
class Material:
    """Relative permittivity and permeability, with losses in S/m and Ω/m."""

    permittivity: float = 1.0
    conductivity: float = 0.0
    permeability: float = 1.0
    magnetic_conductivity: float = 0.0


@dataclass(slots=True)
class Dispersive:
    """ε = permittivity + a/(jω) + b/(c + jω), which covers Debye's and Drude's laws."""

    permittivity: float
    a: float
    b: float
    c: float


Filling: TypeAlias = Material | Dispersive | Literal["metal", "vacuum"]


@dataclass(slots=True)
class Box:
    """A box, by its range on each axis. One number for a range makes a sheet, and two a wire."""

    x: float | Numbers
    y: float | Numbers
    z: float | Numbers
    material: Filling = "metal"


@dataclass(slots=True)
class Ellipsoid:
    """The ellipsoid in the box of these ranges."""

    x: Numbers
    y: Numbers
    z: Numbers
    material: Filling = "metal"


@dataclass(slots=True)
class Cylinder:
    """The elliptic cylinder along `axis` in the box of these ranges."""

    axis: Axis
    x: float | Numbers
    y: float | Numbers
    z: float | Numbers
    material: Filling = "metal"


@dataclass(slots=True)
class Prism:
    """A triangle of three `corners` (u, v), drawn out over the range `span` of `axis`."""

    axis: Axis
    span: float | Numbers
    corners: Sequence[Numbers]
    material: Filling = "metal"


@dataclass(slots=True)
class Frustum:
    """A pyramid or cone about the line `center` (u, v), with full `widths` (u, v) at each end."""

    axis: Axis
    span: Numbers
    center: Numbers
    widths: Sequence[Numbers]
    round: bool = True
    material: Filling = "metal"


Shape: TypeAlias = Box | Ellipsoid | Cylinder | Prism | Frustum


@dataclass(slots=True)
class Feed:
    """A voltage gap on the edge along `direction` that is nearest to `at`.

    Reflection is measured against `impedance`. `phase` is a lead in degrees, and `delay` a lag
    in seconds.
    """

    direction: Axis
    at: Numbers
    impedance: float = 50.0
    volts: float = 1.0
    phase: float = 0.0
    delay: float = 0.0


@dataclass(slots=True)
class Load:
    """A resistor, capacitor or inductor on an edge, of `value` ohms, farads or henries."""

    direction: Axis
    at: Numbers
    kind: Literal["R", "C", "L"]
    value: float


@dataclass(slots=True)
class Point:
    """An edge whose voltage is read. The first gives the waves for the S-parameters."""

    direction: Axis
    at: Numbers


@dataclass(slots=True)
class PlaneWave:
    """1 V/m that comes from (theta, phi), with E along -θ or along +φ."""

    theta: float
    phi: float
    polarization: Literal["theta", "phi"] = "theta"


@dataclass(slots=True)
class PML:
    """A perfectly matched layer outside the mesh, at both ends of an axis."""

    layers: int = 5
    order: float = 2.0
    reflection: float = 1e-5


Boundary: TypeAlias = PML | Literal["mur", "periodic", "floquet"]


@dataclass(slots=True)
class Cut:
    """The far field all the way round, at one `theta` or at one `phi`."""

    theta: float | None = None
    phi: float | None = None
    steps: int = 72


@dataclass(slots=True)
class NearRequest:
    """E or H on the plane of one coordinate, or the line of two. `component` is the one to draw."""

    field: Literal["E", "H"] = "E"
    x: float | None = None
    y: float | None = None
    z: float | None = None
    incident: bool = True
    component: Axis | None = None
