"""Gravitational N-body and Maxwell simulation, from a laptop to an MPI cluster.

`ringfield.nbody`, `ringfield.em` and `ringfield.cluster` have what the commands of those names
have. Keyword arguments have the options' names, and nothing is written unless `output=` is given.
"""

from __future__ import annotations

from ._errors import Error, InputError, RingfieldWarning, RunError, Stopped
from ._native import __version__

# Importing `typing` for this would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import cluster, em, nbody
    from ._folders import example, examples, open, report
    from ._world import rank, ranks

__all__ = [
    "Error",
    "InputError",
    "RingfieldWarning",
    "RunError",
    "Stopped",
    "__version__",
    "cluster",
    "em",
    "example",
    "examples",
    "nbody",
    "open",
    "rank",
    "ranks",
    "report",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The rest is imported as it is used, so that the command line starts without NumPy."""
        from importlib import import_module

        if name in ("cluster", "em", "nbody"):
            return import_module(f"{__name__}.{name}")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "_world" if name.startswith("rank") else "_folders"
        return getattr(import_module(f"{__name__}.{home}"), name)
