"""A model that is built or changed in code."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._arguments import Floats, PathLike
from .._drawn import Drawn
from .._errors import InputError
from ._exchange import attributes_of, described, naming_parts
from ._parts import Boundary, Cut, Feed, Load, NearRequest, PlaneWave, Point, Shape


def mesh(*steps: float) -> Floats:
    """The nodes of an axis, as in an `.oth` file: a coordinate, a count of cells, a coordinate, ….

    `mesh(0, 4, 1, 2, 2)` has four cells from 0 to 1, and two from there to 2.
    """
    ends, cells = steps[::2], steps[1::2]
    if len(steps) % 2 == 0 or not cells or not all(1 <= n <= 1e6 and n % 1 == 0 for n in cells):
        raise InputError("a mesh is a coordinate, and then pairs of a count of cells and the next")
    parts = zip(ends[:-1], cells, ends[1:], strict=True)
    return np.concatenate([*(a + (b - a) * np.arange(n) / n for a, n, b in parts), ends[-1:]])


@dataclass(eq=False, repr=False)
class Model(Drawn):
    """All that an `.oth` file holds. It needs `feeds` or a `plane_wave`.

    x, y, z            the rising nodes of the mesh
    shapes             later ones overwrite earlier ones
    frequencies        for impedances and S-parameters
    field_frequencies  for far and near fields, gains and cross sections
    boundary           "mur", a `PML`, "periodic", or "floquet" for a plane wave's phase over a
                       period: one for all axes, or three
    feed_resistance    in series with each feed
    propagation        the way that a wave passes the first of the `points`, such as "+x"
    far_direction      one (theta, phi)
    far_cuts           they are called "cut1", "cut2", …
    far_sphere         the steps in theta and in phi. A model with no far field gets (12, 24)
    near_fields        they are called "line1", … and "plane1", …
    matching_loss      whether polarisations are parts of the realised gain
    drawing            the numbers of drawing keys, as in {"far1dscale": [-30, 10]}
    solver_limits      an `.oth` file's own iterations and tolerance
    """

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    _: KW_ONLY
    title: str = ""
    shapes: list[Shape] = field(default_factory=list)
    feeds: list[Feed] = field(default_factory=list)
    plane_wave: PlaneWave | None = None
    loads: list[Load] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    frequencies: ArrayLike = ()
    field_frequencies: ArrayLike = ()
    boundary: Boundary | Sequence[Boundary] = "mur"
    feed_resistance: float = 0.0
    propagation: str = "+x"
    far_direction: tuple[float, float] | None = None
    far_cuts: list[Cut] = field(default_factory=list)
    far_sphere: tuple[int, int] | None = None
    near_fields: list[NearRequest] = field(default_factory=list)
    matching_loss: bool = False
    drawing: dict[str, Sequence[float]] = field(default_factory=dict)
    solver_limits: tuple[int, float] | None = None

    @classmethod
    def read(cls, path: PathLike) -> Model:
        """The model in an `.oth` or `.ofd` file."""
        return cls(**attributes_of(_native.read_model(os.fspath(path))))

    def __setattr__(self, name: str, value: object) -> None:
        # A misspelt name would otherwise change nothing, and say nothing.
        if name not in self.__dataclass_fields__:
            raise AttributeError(f"a Model has no attribute {name!r}")
        object.__setattr__(self, name, value)

    def _html(self) -> str:
        with naming_parts(self):
            return _native.draw_model(described(self))

    def __repr__(self) -> str:
        cells = " × ".join(str(np.size(nodes) - 1) for nodes in (self.x, self.y, self.z))
        return f"<Model {self.title!r}: {cells} cells, shapes: {len(self.shapes)}>"
