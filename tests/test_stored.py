"""Folders that were stored with each format. Never change a fixture: add one."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, results, snapshot, summary, table


def stored(name):
    return shutil.copytree(ROOT / "tests" / "fixtures" / name, "out")


def test_a_gravity_run_of_format_1_goes_on(anywhere):
    """`outer-solar-system`, stopped on its way to a year in steps of ten days."""
    anywhere(f"resume {stored('nbody-format-1')}")
    anywhere("init outer-solar-system -o planets.csv")
    anywhere(
        "run planets.csv --dt 10 --until 1yr --snapshot-every 95 --diagnostics-every 50 -o new"
    )
    assert results("out").keys() == results("new").keys()
    for name in results("new").keys() - {"diagnostics.csv"}:
        np.testing.assert_allclose(snapshot(f"out/{name}"), snapshot(f"new/{name}"), rtol=1e-11)
    ours, theirs = (table(f"{folder}/diagnostics.csv")[:, :4] for folder in ["out", "new"])
    np.testing.assert_allclose(ours, theirs, rtol=1e-11)
    anywhere("convert out/final.hdf5 final.csv")
    assert "Jupiter" in Path("final.csv").read_text()


@pytest.mark.parametrize("method", ["gauss", "hermite"])
def test_an_adaptive_run_of_format_1_goes_on(anywhere, method):
    """A cluster with binaries, stopped on its way."""
    anywhere(f"resume {stored(f'{method}-format-1')}")
    anywhere("run out/case.toml -o new")
    np.testing.assert_allclose(snapshot("out/final.hdf5"), snapshot("new/final.hdf5"), atol=1e-3)
    assert summary("out")["scaled_energy_error"] < 1e-5


def test_a_maxwell_run_of_format_1_goes_on(anywhere):
    """A dipole, stopped with frequencies both written and held."""
    assert "6 solved before" in anywhere(f"em resume {stored('em-format-1')}").stderr
    anywhere("em run out/model.oth --full -o new")
    ours, theirs = (summary(folder)["frequencies"] for folder in ["out", "new"])
    for one, other in zip(ours, theirs, strict=True):
        assert one.keys() - {"error_estimate"} == other.keys()
        np.testing.assert_allclose(one["impedance"], other["impedance"], rtol=1e-3)


@pytest.mark.parametrize("file", ["checkpoint.bin", ".ringfield"])
@pytest.mark.parametrize("family", ["nbody", "em"])
def test_a_newer_format_is_refused_by_name(ringfield, family, file):
    path = Path(stored(f"{family}-format-1"), file)
    path.write_bytes(path.read_bytes().replace(b"format 1\n", b"format 9\n", 1))
    ringfield.fails("em resume out" if family == "em" else "resume out", 2, "format 9", "newer")
