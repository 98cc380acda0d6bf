"""The exceptions and warnings, which carry the command line's messages."""

import sys
import warnings
from collections.abc import Callable
from contextvars import ContextVar

# What a message goes through on its way to the user.
rewording: "ContextVar[Callable[[str], str]]" = ContextVar("rewording", default=str)


class Error(Exception):
    """Any of Ringfield's own. Under MPI, a call that runs on all ranks raises it on all."""

    __module__ = "ringfield"


class InputError(Error, ValueError):
    """The input or the options cannot be used. The command line's status is 2."""

    __module__ = "ringfield"


class RunError(Error, RuntimeError):
    """The work began and could not be finished. The command line's status is 1."""

    __module__ = "ringfield"


class Stopped(Error, RuntimeError):
    """The run stopped at a checkpoint, and can be resumed. The command line's status is 75."""

    __module__ = "ringfield"


class RingfieldWarning(UserWarning):
    """Something that may not be what was meant."""

    __module__ = "ringfield"


def warn(text: str) -> None:
    """Blames the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "ringfield":
        frame, level = frame.f_back, level + 1
    warnings.warn(rewording.get()(text), RingfieldWarning, stacklevel=level)
