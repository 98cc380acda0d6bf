"""What a Maxwell run, or a look at its model, gives."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import _native
from .._arguments import Complexes, Floats, Table
from .._drawn import Drawn
from .._errors import InputError
from ._exchange import attributes_of
from ._model import Model


class NearField(NamedTuple):
    """E in V/m or H in A/m at a line's or a plane's nodes: `values[i, j, k]` is a vector."""

    x: Floats
    y: Floats
    z: Floats
    values: Complexes


class Result(Drawn):
    """What `run` and `resume` give, and `ringfield.open` for a Maxwell run's folder.

    frequencies        (F,), rising, in hertz
    impedance          complex (F, feeds), in ohms
    reflection         complex (F, feeds), each against its own impedance
    s                  complex (F, n): S11, S21, … from the points, or else one feed's reflection
    voltages           complex (F, points)
    field_frequencies  those that have far and near fields
    folder             where it is written, or None
    finished           whether it has all its frequencies
    summary            the contents of `summary.json`; only `settings` until it has finished
    """

    def __init__(self, history: _native.Maxwell) -> None:
        self._history, self.folder, self.finished = history, history.folder, history.is_finished
        self.summary, self.frequencies = history.summary(), history.frequencies()
        self.impedance, self.reflection, self.s, self.voltages = history.circuit()
        self._rows, self._far_names, self._near_names = history.fields()
        self.field_frequencies: Floats = self.frequencies[self._rows]

    @cached_property
    def spectrum(self) -> Table:
        """The columns of `spectrum.csv`, such as `peak_gain_dbi`, with NaN for an empty cell."""
        return self._history.spectrum()

    @cached_property
    def model(self) -> Model:
        """A copy of what was solved."""
        return Model(**attributes_of(self._history.model()))

    def far_field(self, name: str | None = None, hz: float | None = None) -> Table:
        """The columns of `far_field.csv` for "sphere", "direction", "cut1", … at one frequency.

        Either can be left out where there is only one.
        """
        found = self._history.far(self._row(hz), _place(name, self._far_names, "far field"))
        if found is None:
            raise InputError(f"this far field is not there: {self._why_not}")
        return found

    def near_field(self, name: str | None = None, hz: float | None = None) -> NearField:
        """The field of "line1", "plane1", … at one frequency, likewise."""
        found = self._history.near(self._row(hz), _place(name, self._near_names, "near field"))
        if found is None:
            raise InputError(f"this near field is not there: {self._why_not}")
        (x, y, z), values = found
        return NearField(x, y, z, values.reshape(len(z), len(y), len(x), 3).transpose(2, 1, 0, 3))

    @property
    def _why_not(self) -> str:
        changed = f"its file in {self.folder} is missing or changed, or " if self.folder else ""
        return changed + "the model has no open face"

    def _row(self, hz: float | None) -> int:
        known = self.field_frequencies
        near = np.flatnonzero(np.isclose(known, known if hz is None else hz, rtol=1e-9, atol=0))
        if len(near) != 1:
            listed = np.array2string(known, threshold=20, separator=", ")
            raise InputError(f"hz must be one of the frequencies that have fields: {listed}")
        return self._rows[int(near[0])]

    def _html(self) -> str:
        return self._history.html()

    def __repr__(self) -> str:
        state = "" if self.finished else "unfinished, "
        return f"<Result: {state}frequencies: {len(self.frequencies)}>"


def _place(name: str | None, names: list[str], what: str) -> int:
    if name is None and len(names) == 1:
        return 0
    if name is None or name not in names:
        raise InputError(f"name must be one of the model's {what}s: {names}")
    return names.index(name)


@dataclass(repr=False, eq=False)
class Check(Drawn):
    """What a model would take, and its `doubts`. It prints as `em check` does."""

    cells: tuple[int, int, int]
    unknowns: int
    frequencies: Floats
    cells_a_wavelength: float | None
    memory_a_rank: float
    doubts: list[str]
    _text: str
    _page: str

    def _html(self) -> str:
        return self._page

    def __repr__(self) -> str:
        return self._text
