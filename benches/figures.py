"""The manual's pictures."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from benches.harness import ROOT


@contextmanager
def figure(name: str, rows: int, columns: int) -> Iterator[Any]:
    """Gives a grid of axes, and then saves it in docs/images."""
    picture = Figure(figsize=(4.4 * columns, 0.6 + 2.6 * rows), layout="constrained")
    axes = picture.subplots(rows, columns, squeeze=False, sharex="col")
    yield axes
    for one in axes.flat:
        one.grid(alpha=0.3)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        picture.savefig(ROOT / "docs" / "images" / f"{name}.svg", metadata={"Date": None})
