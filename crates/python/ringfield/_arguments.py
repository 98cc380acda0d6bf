"""Turning what users pass into what the compiled part takes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Complexes: TypeAlias = NDArray[np.complex128]
Table: TypeAlias = dict[str, NDArray[Any]]
PathLike: TypeAlias = str | os.PathLike[str]

_DOUBLE = np.dtype(np.float64)


def _numbers(values: Any, name: str, shape: tuple[int | None, ...], kinds: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as cause:
        raise InputError(f"{name} must be an array, but its rows differ in length") from cause
    if array.dtype.kind not in kinds and array.size:
        wanted = "real" if "f" in kinds else "whole"
        raise TypeError(f"{name} must hold {wanted} numbers, not {array.dtype}")
    if hasattr(values, "mask") and np.ma.is_masked(values):
        raise InputError(f"{name} has masked values")
    if array.shape == (0,) and not shape[0]:
        array = array.reshape(0, *(length or 0 for length in shape[1:]))
    if array.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    ):
        text = str(shape).replace("None", "N")
        raise InputError(f"{name} must have the shape {text}, not {array.shape}")
    return array


def floats(values: Any, name: str, *shape: int | None) -> Floats:
    """`values` as a C-ordered array of `shape`, in which `None` stands for any length."""
    if type(values) is np.ndarray and values.dtype is _DOUBLE and values.flags.carray:
        found = values.shape
        if found == shape or (shape[0] is None and found and found[1:] == shape[1:]):
            return values
    return np.require(_numbers(values, name, shape, "fiu"), _DOUBLE, ("C", "A", "E"))


def counts(values: Any, name: str, length: int) -> NDArray[np.uint64]:
    array = _numbers(values, name, (length,), "iu")
    if (array < 0).any():
        raise InputError(f"{name} must not be negative")
    return np.require(array, np.uint64, ("C", "A", "E"))


def whole(value: Any, name: str) -> int:
    """Such as 1000 or 1e3."""
    number = plain(value)
    if not (isinstance(number, int | float) and 0 <= number < 1e15 and number % 1 == 0):
        raise InputError(f"{name} must be a whole number from 0 up, not {value!r}")
    return int(number)


def paths(source: PathLike | Sequence[PathLike], name: str) -> list[str]:
    listed = [source] if isinstance(source, str | os.PathLike) else source
    if not (
        isinstance(listed, Sequence)
        and listed
        and all(isinstance(path, str | os.PathLike) for path in listed)
    ):
        raise TypeError(f"{name} cannot be of the type {type(source).__name__}, or be empty")
    return [os.fspath(path) for path in listed]


def plain(value: Any) -> Any:
    """The same in Python's own types."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def options_of(given: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """The keywords that are set, which must be among those of the `TypedDict` `kind`."""
    options = {}
    for name, value in given.items():
        if name not in kind.__optional_keys__:
            from difflib import get_close_matches

            known = sorted(kind.__optional_keys__)
            near = get_close_matches(name, known, n=1)
            advice = f"Did you mean `{near[0]}`?" if near else f"They are {', '.join(known)}"
            raise TypeError(f"`{name}` is not one of this call's options. {advice}")
        if value is not None:
            options[name.removesuffix("_")] = value if type(value) is float else plain(value)
    return options
