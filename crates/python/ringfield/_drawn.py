"""What results that have a report have in common."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod

from . import _native
from ._arguments import PathLike


class Drawn(ABC):
    """A notebook shows its plots when it is a cell's last value."""

    # Under MPI, only rank 0 is sure to have all that the plots need.
    _is_root = True

    @abstractmethod
    def _html(self) -> str: ...

    def save_report(self, path: PathLike) -> None:
        """Writes its plots as one `.html` file that opens offline. Under MPI, rank 0 does."""
        if self._is_root:
            _native.write_page(self._html(), os.fspath(path))

    def _repr_html_(self) -> str:
        page = self._html().replace("&", "&amp;").replace('"', "&quot;")
        return (
            '<iframe title="Ringfield report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 720px; border: 0" srcdoc="{page}"></iframe>'
        )
