"""Initial conditions, and units that change no orbit."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from support import snapshot, summary, table

# A seed must give the same bodies in every release.
DIGESTS = {
    "plummer -n 100 --seed 7": "93e45dd8af7f989d",
    "king -n 100 --w0 8": "1316e0944057a1ad",
    "hernquist -n 100": "3b0402721f9bedea",
    "cold-sphere -n 100": "f2c14240a4d9695f",
    "disc -n 100": "4a3f27dda10b8079",
    "plummer -n 100 --masses kroupa --binary-fraction 0.3 --units cluster": "73a84f1a67ae57b5",
    "asteroid-belt -n 100": "cf647cfc5db7f6ca",
    "outer-solar-system": "f5f1e941f3db1364",
}


@pytest.mark.parametrize("options", DIGESTS)
def test_a_seed_keeps_its_meaning(anywhere, options):
    anywhere(f"init {options} -o bodies.hdf5")
    bits = snapshot("bodies.hdf5").astype("<f8").tobytes()
    assert hashlib.sha256(bits).hexdigest()[:16] == DIGESTS[options]


def test_a_model_with_units_is_in_equilibrium_at_its_size(ringfield):
    ringfield("init king -n 3000 --units cluster --mass 5e4 --radius 3 -o king.csv")
    ringfield("run king.csv --dt 1kyr --steps 0 -o out")
    assert table("king.csv")[:, 1].sum() == pytest.approx(5e4)
    assert summary("out")["virial_ratio_initial"] == pytest.approx(0.5, abs=0.03)
    assert summary("out")["energy_initial"] == pytest.approx(-4.30092e-3 * 5e4**2 / 12, rel=0.06)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("king", "give -n"),
        ("plummer -n 9 --w0 3", "--w0 does not apply"),
        ("king -n 9 --w0 30", "from 0.1 to 16"),
        ("disc -n 9 --binary-fraction 20", "from 0 to 1"),
        ("disc -n 9 --mass -1", "above 0"),
    ],
)
def test_a_bad_option(ringfield, options, cause):
    ringfield.fails(f"init {options} -o bodies.csv", 2, cause)


@pytest.mark.parametrize("units", ["si", "solar-year", "cluster", "gadget"])
def test_one_orbit_has_one_answer_in_any_units(ringfield, units):
    ringfield("init outer-solar-system -o days.csv")
    ringfield(f"convert days.csv other.csv --to-units {units}")
    for name in ["days", "other"]:
        ringfield(f"run {name}.csv --dt 10day --until 0.1kyr -o {name}")
    ringfield("convert other/final.hdf5 back.hdf5 --to-units solar-day")
    np.testing.assert_allclose(snapshot("back.hdf5"), snapshot("days/final.hdf5"), rtol=1e-8)


def test_the_earth_is_back_in_a_year(ringfield):
    Path("earth.csv").write_text(
        "mass[kg],x[km],y[km],vx[km/s],vy[km/s]\n1.98841e30,0,0,0,0\n0,149597870.7,0,0,29.7847"
    )
    ringfield("run earth.csv --dt 1h --until 365.257day -o out")
    np.testing.assert_allclose(snapshot("out/final.hdf5")[1, 2:4], [1.495979e8, 0], atol=1e4)


def test_a_time_with_a_unit_needs_bodies_with_units(anywhere, cluster):
    anywhere.fails(f"run {cluster} --dt 0.1 --until 10Myr", 2, "--until 10.0Myr has a unit")
