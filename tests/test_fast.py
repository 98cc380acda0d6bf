"""The fast solver and its sweeps, through the command line."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import Ringfield
from support import ROOT, summary

DIPOLE = ROOT / "examples" / "reflector-dipole.oth"
PUBLISHED = ROOT.parent / "shared" / "data" / "em" / "values.json"
NAMES = sorted(json.loads(PUBLISHED.read_text())) if PUBLISHED.exists() else ["cube.oth"]
# Each model runs alone, and on one of these in turn.
JOBS = [("openmpi", 2), ("mpich", 3), ("openmpi", 7), ("mpich", 2), ("openmpi", 3), ("mpich", 7)]


def check_against(expected, folder):
    found = {round(at["hz"]): at for at in summary(folder)["frequencies"]}
    far = np.genfromtxt(f"{folder}/far_field.csv", delimiter=",", names=True, usecols=range(6))
    for theirs in expected:
        ours = found[round(theirs["hz"])]
        assert ours["method"] != "bicgstab"
        assert ours["iterations"] <= 45
        for z, reference in zip(
            ours.get("impedance", []), theirs.get("impedance", []), strict=True
        ):
            assert complex(*z) == pytest.approx(complex(*reference), rel=1e-3)
        for s, reference in zip(ours.get("s_db", []), theirs.get("s_db", []), strict=False):
            assert 10 ** (s / 20) == pytest.approx(10 ** (reference / 20), abs=0.002)
        for key in {"backward_m2", "forward_m2"} & set(theirs):
            assert ours[key] == pytest.approx(theirs[key], rel=0.01)
        for direction, gain in theirs.get("gain_dbi", {}).items():
            theta, phi = map(float, direction.split(","))
            rows = far[(far["hz"] == ours["hz"]) & (far["theta"] == theta) & (far["phi"] == phi)]
            # Far below the peak, a gain is only what the sampling of the surface leaves of a null.
            if gain > -40:
                assert rows["gain_dbi"][0] == pytest.approx(gain, abs=0.05)


@pytest.mark.parametrize("name", NAMES)
def test_a_published_model_gives_the_reference_values(ringfield, sample, name):
    expected = json.loads(Path(sample("values.json", "em")).read_text())[name]
    header, *lines = Path(sample(name, "em")).read_bytes().split(b"\n")
    # Fields at all of the reference's frequencies, which the sweep's own list has too.
    lines = [line for line in lines if not line.startswith((b"plot", b"end"))]
    Path(name).write_bytes(b"\n".join([header, *lines, b"plotfar2d = 4 8"]))
    ringfield(f"em run {name} -q -o own")
    frequencies = [at["hz"] for at in summary("own")["frequencies"]]
    spread = frequencies[:: max(1, len(frequencies) // 20)]
    listed = ",".join(map(str, {*spread, *(at["hz"] for at in expected)}))

    for at in expected:
        check_against([{key: at[key] for key in at if key != "gain_dbi"}], "own")
    ranks = Ringfield(*JOBS[NAMES.index(name) % len(JOBS)])
    assert "line" not in ranks(f"em run {name} --frequency {listed} -q -o shared").stderr
    check_against(expected, "shared")


def impedances(folder):
    return np.array([complex(*at["impedance"][0]) for at in summary(folder)["frequencies"]])


def methods(folder):
    return [at["method"] for at in summary(folder)["frequencies"]]


def test_a_sweep_says_what_it_projected_and_agrees_with_full_solves(ringfield, mpirun):
    sweep = f"em run {DIPOLE} --frequency {','.join(str(n * 2e7) for n in range(100, 140))}"
    assert "of 40 frequencies solved in full" in ringfield(f"{sweep} -o swept").stdout
    projected = [at for at in summary("swept")["frequencies"] if at["method"] == "projection"]
    assert len(projected) > 30
    assert all(0 < at["error_estimate"] < 1.2e-3 for at in projected)

    mpirun(3)(f"{sweep} --full -o full")
    assert (set(methods("full")), summary("full")["settings"]["groups"]) == ({"fast"}, 3)
    mpirun(5)(f"{sweep} --groups 2 -o banded")
    ringfield(f"{sweep} --memory 3e7 -o cramped")
    assert methods("swept").count("fast") < methods("cramped").count("fast")
    for folder in ["swept", "banded", "cramped"]:
        np.testing.assert_allclose(impedances(folder), impedances("full"), rtol=1e-4)


def test_a_tolerance_holds_at_every_frequency_of_a_sweep(ringfield):
    ringfield(f"em run {DIPOLE} --tolerance 1e-9 -o out")
    assert all(at["residual"] <= 1e-9 for at in summary("out")["frequencies"])


def test_where_the_method_does_not_apply_the_run_says_so_once(anywhere):
    lines = ["OpenTHFD 1 0", *(f"{axis}mesh = 0 6 0.03" for axis in "xyz"), "pbc = 1 1 1"]
    lines += ["feed = Z 0.015 0.015 0.015 1 0 50", "frequency = 2e9 3e9 4"]
    Path("closed.oth").write_text("\n".join(lines))
    assert "bicgstab, because all three axes" in anywhere("em check closed.oth").stdout
    assert anywhere("em run closed.oth -o out").stderr.count("BiCGSTAB was used") == 1
    assert "bicgstab" in methods("out")


def dipole_with(*lines):
    own = [line for line in DIPOLE.read_text().splitlines() if line != "end"]
    Path("changed.oth").write_text("\n".join([*own, *lines]))
    return "changed.oth"


def test_memory_a_rank_falls_in_proportion_to_the_slabs(mpirun):
    def peak(ranks, cells):
        model = dipole_with(f"xmesh = -0.15 {cells} 0.15", "ymesh = -0.1 80 0.1")
        mpirun(ranks)(f"em run {model} --frequency 2.4e9 --threads 1 -o out --overwrite")
        return summary("out")["peak_memory_bytes"]

    two, six = (peak(ranks, 360) - peak(ranks, 60) for ranks in [2, 6])
    assert six < 0.42 * two


@pytest.mark.parametrize("options", ["", "--full", "--solver bicgstab --frequency 2.4e9"])
def test_a_tiny_series_resistance_is_a_forced_gap(ringfield, options):
    ringfield(f"em run {dipole_with('rfeed = 1e-6')} {options} -o behind")
    ringfield(f"em run {DIPOLE} {options} -o forced")
    np.testing.assert_allclose(impedances("behind"), impedances("forced"), rtol=1e-4)


@pytest.mark.parametrize(
    ("line", "tightest"),
    [("rfeed = 50", 1e-12), ("solver = 1000 100 9e-7", 1e-14), ("abc = 1 5 2 1e-5", 1e-14)],
)
def test_a_short_antennas_resistance_is_right(ringfield, line, tightest):
    """The reference is solved as far as rounding lets it."""
    frequencies = ",".join(str(n * 1e6) for n in range(5, 61))
    run = f"em run {dipole_with(line)} --frequency {frequencies}"
    ringfield(f"{run} --full --tolerance {tightest} -o exact")
    for options in ["", "--full"]:
        ringfield(f"{run} {options} -o out --overwrite")
        np.testing.assert_allclose(impedances("out").real, impedances("exact").real, rtol=5e-3)
