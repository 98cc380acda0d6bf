"""Bodies as arrays, and their files. Under MPI, each rank that calls these works alone."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import Floats, PathLike, counts, floats, options_of, paths, plain, whole
from .._errors import InputError
from ._options import InitOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

_TYPES = 6
_ARRAYS = ("masses", "positions", "velocities", "ids", "types", "softenings", "radii")
_ATTRIBUTES = (*_ARRAYS, "names", "time", "units", "G", "_origin")
_ELEMENTS = ("a", "e", "i", "node", "peri", "anomaly")


class Bodies:
    """N bodies at one time. The attributes are the arguments, copied into arrays of their own.

    masses      (N,)
    positions   (N, 3)
    velocities  (N, 3), by default 0
    ids         (N,) unique whole numbers, by default from 0
    types       (N,) Gadget's particle types, by default 1
    softenings  (N,) or None: each body's own
    radii       (N,) or None: for collisions
    names       N texts, or None
    time        where a run's clock starts
    units       a name such as "cluster", three units such as "Msun, pc, km/s", or None
    G           the gravitational constant, where the units do not give it
    """

    def __init__(
        self,
        masses: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        *,
        ids: ArrayLike | None = None,
        types: ArrayLike | None = None,
        softenings: ArrayLike | None = None,
        radii: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        time: float = 0.0,
        units: str | None = None,
        G: float | None = None,
    ) -> None:
        def sizes(values: ArrayLike | None, name: str) -> Floats | None:
            return None if values is None else floats(values, name, count).copy()

        self.masses: Floats = floats(masses, "masses", None).copy()
        count = len(self.masses)
        velocities = np.zeros((count, 3)) if velocities is None else velocities
        self.positions: Floats = floats(positions, "positions", count, 3).copy()
        self.velocities: Floats = floats(velocities, "velocities", count, 3).copy()
        ids = np.arange(count) if ids is None else ids
        self.ids: NDArray[np.uint64] = counts(ids, "ids", count).copy()
        self.types: NDArray[np.uint8] = _types(
            np.ones(count, int) if types is None else types, count
        )
        self.softenings, self.radii = sizes(softenings, "softenings"), sizes(radii, "radii")
        self.names = None if names is None else list(names)
        self.time, self.units, self.G = time, units, G
        # What a file said of how they were evolved, which a run from them warns about.
        self._origin: object = None

    def __setattr__(self, name: str, value: object) -> None:
        # A misspelt name would otherwise change nothing, and say nothing.
        if name not in _ATTRIBUTES:
            raise AttributeError(f"Bodies have no attribute {name!r}")
        super().__setattr__(name, value)

    def __len__(self) -> int:
        return len(self.masses)

    def __repr__(self) -> str:
        units = f" in {self.units} units" if self.units else ""
        return f"<Bodies: {len(self)}{units}, at time {self.time}>"

    @classmethod
    def _unpacked(cls, packed: dict[str, Any]) -> Bodies:
        bodies = cls.__new__(cls)
        vars(bodies).update(packed)
        return bodies

    def _packed(self) -> dict[str, Any]:
        """The attributes may have been replaced, so they are checked again."""
        masses = floats(self.masses, "masses", None)
        count, sizes = len(masses), {"softenings": self.softenings, "radii": self.radii}
        ids = counts(self.ids, "ids", count)
        if not (ids[1:] > ids[:-1]).all() and len(np.unique(ids)) < count:
            raise InputError("ids must be unique")
        if self.names is not None and len(self.names) != count:
            raise InputError(f"names must have {count} entries, not {len(self.names)}")
        return {
            "masses": masses,
            "positions": floats(self.positions, "positions", count, 3),
            "velocities": floats(self.velocities, "velocities", count, 3),
            "ids": ids,
            "types": _types(self.types, count),
            **{key: own if own is None else floats(own, key, count) for key, own in sizes.items()},
            "names": None if self.names is None else list(map(str, self.names)),
            "time": _finite(self.time, "time"),
            "units": self.units,
            "G": None if self.G is None else _finite(self.G, "G"),
            "origin": self._origin,
        }

    def write(self, path: PathLike, *, columns: int | None = None, elements: bool = False) -> None:
        """Writes a `.csv`, `.txt`, `.hdf5`, `.gadget`, `.tipsy` or `.vtp` file.

        `columns` asks for a table with no header, and `elements` for one of orbital elements.
        """
        _native.write(self._packed(), os.fspath(path), columns, elements)

    def to_units(self, units: str) -> Bodies:
        """The same bodies, with their numbers converted into the units of this name."""
        return Bodies._unpacked(_native.to_units(self._packed(), units))

    def elements(self) -> dict[str, Floats]:
        """`a`, `e`, `i`, `node`, `peri` and `anomaly` about the heaviest body, whose own are 0.

        Angles are in degrees, and the anomaly is the mean one.
        """
        rows = _native.elements(self._packed())
        return dict(zip(_ELEMENTS, [*rows["positions"].T, *rows["velocities"].T], strict=True))

    @classmethod
    def from_elements(
        cls,
        masses: ArrayLike,
        a: ArrayLike,
        e: ArrayLike | None = None,
        i: ArrayLike | None = None,
        node: ArrayLike | None = None,
        peri: ArrayLike | None = None,
        anomaly: ArrayLike | None = None,
        **others: Any,
    ) -> Bodies:
        """Bodies on these orbits about the one whose `a` is 0, with their centre of mass at rest.

        `others` are the keywords of `Bodies`. Their `units` or `G` set the speeds.
        """
        count = len(floats(masses, "masses", None))
        given = zip(_ELEMENTS, (a, e, i, node, peri, anomaly), strict=True)
        rows = np.column_stack(
            [np.zeros(count) if own is None else floats(own, name, count) for name, own in given]
        )
        # Naming G keeps a run from giving these speeds another.
        orbits = cls(masses, rows[:, :3], rows[:, 3:], **others)
        orbits.G = orbits.G if orbits.G is not None or orbits.units else 1.0
        return cls._unpacked(_native.from_elements(orbits._packed()))


def _types(values: ArrayLike, count: int) -> NDArray[np.uint8]:
    types = counts(values, "types", count)
    if (types >= _TYPES).any():
        raise InputError(f"types must be from 0 to {_TYPES - 1}")
    return types.astype(np.uint8)


def _finite(value: float, name: str) -> float:
    if not isinstance(number := plain(value), int | float) or not np.isfinite(number):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    return float(number)


def source_of(source: Bodies | PathLike | Sequence[PathLike]) -> dict[str, Any] | list[str]:
    return source._packed() if isinstance(source, Bodies) else paths(source, "the bodies")


def init(model: str, n: int | None = None, **options: Unpack[InitOptions]) -> Bodies:
    """`n` bodies of a model: "plummer", "king", "hernquist", "cold-sphere", "disc", "merger",
    "outer-solar-system", "asteroid-belt" or "line". A seed gives the command line's bodies.
    """
    recipe = {
        "model": model,
        "bodies": None if n is None else whole(n, "n"),
        **options_of(options, InitOptions),
    }
    return Bodies._unpacked(_native.init(recipe))


def read(
    path: PathLike | Sequence[PathLike], *, units: str | None = None, to_units: str | None = None
) -> Bodies:
    """The bodies in a table, a Gadget, SWIFT or Tipsy snapshot, or JPL Horizons tables.

    `units` labels bodies that have none, and `to_units` converts them.
    """
    return Bodies._unpacked(_native.read(paths(path, "path"), units, to_units))


def write_series(
    source: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    units: str | None = None,
    to_units: str | None = None,
) -> int:
    """Writes a run's folder, or files of bodies, as a `.pvd` series for ParaView.

    It gives the number of frames.
    """
    if not os.fspath(output).lower().endswith(".pvd"):
        raise InputError(f"{output}: the name of a series must end in .pvd")
    return _native.write_series(paths(source, "source"), os.fspath(output), units, to_units)
