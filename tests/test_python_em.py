"""The Python package's Maxwell models and results."""

import dataclasses
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, em_results, summary
from test_reports import EVERY_PLOT
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkRectilinearGridReader

import ringfield as rf
from ringfield import em


def every_part():
    """`EVERY_PLOT`, in code."""
    glass, small = em.Material(2.5), (-0.01, 0.01)
    return em.Model(
        em.mesh(-0.04, 16, 0.04),
        em.mesh(-0.04, 16, 0.04),
        em.mesh(-0.0525, 21, 0.0525),
        shapes=[
            em.Box(0, 0, (-0.0225, 0.0225)),
            em.Ellipsoid((0.01, 0.03), small, small, glass),
            em.Cylinder("z", (-0.03, -0.01), small, small, glass),
            em.Prism("z", (-0.03, -0.025), [(0, 0.01), (0.02, 0.01), (0, 0.03)]),
            em.Frustum("z", (0.02, 0.04), (0, -0.02), [(0.02, 0.02), (0, 0)], material=glass),
        ],
        feeds=[em.Feed("z", (0, 0, 0))],
        loads=[em.Load("z", (0, 0, 0.01), "R", 5)],
        points=[em.Point("z", (0, y, 0)) for y in (0.015, 0.025)],
        propagation="+y",
        frequencies=np.linspace(2.5e9, 3.5e9, 3),
        field_frequencies=[2.5e9, 3e9, 3.5e9],
        far_direction=(90, 0),
        far_cuts=[em.Cut(phi=90, steps=36), em.Cut(theta=60, steps=36)],
        far_sphere=(6, 12),
        near_fields=[em.NearRequest("H", x=0.01, z=0), em.NearRequest("E", y=0, component="z")],
    )


def test_a_model_in_a_file_or_in_code_has_the_binarys_bits(ringfield):
    Path("all.oth").write_text(EVERY_PLOT)
    ringfield("em run all.oth -o binary")
    solved, opened = summary("binary")["frequencies"], rf.open("binary")
    rows = np.genfromtxt("binary/far_field.csv", delimiter=",", names=True, dtype=None)
    reader = vtkRectilinearGridReader()
    reader.SetFileName("binary/fields/plane1_0002.vtk")
    reader.Update()
    grid = reader.GetOutput()
    real = vtk_to_numpy(grid.GetPointData().GetArray("E_real"))
    for result in [opened, *map(em.run, ["all.oth", em.Model.read("all.oth"), every_part()])]:
        assert list(result.frequencies) == [at["hz"] for at in solved]
        assert result.impedance.tolist() == [[complex(*at["impedance"][0])] for at in solved]
        np.testing.assert_allclose(20 * np.log10(abs(result.s)), [at["s_db"] for at in solved])
        assert list(result.spectrum["peak_gain_dbi"]) == [at["peak_gain_dbi"] for at in solved]
        for name in ["direction", "cut1", "cut2", "sphere"]:
            own = rows[(rows["hz"] == 3e9) & (rows["request"] == name)]
            np.testing.assert_array_equal(result.far_field(name, 3e9)["gain_dbi"], own["gain_dbi"])
        x, y, z, values = result.near_field("plane1", 3e9)
        assert values.shape == (17, 1, 22, 3)
        np.testing.assert_array_equal(
            values[3, 0, 5].real, real[grid.FindPoint([x[3], y[0], z[5]])]
        )
        line = result.near_field("line1", 3.5e9)
        np.testing.assert_array_equal(line.values, opened.near_field("line1", 3.5e9).values)
    assert sorted(os.listdir()) == ["all.oth", "binary"]
    em.run(opened.model, output="python")
    assert em_results("python") == em_results("binary")


@pytest.mark.filterwarnings("ignore::ringfield.RingfieldWarning")
@pytest.mark.parametrize("name", ["debye.ofd", "pbc.ofd", "loop_L.ofd", "cone.ofd", "cube.oth"])
def test_a_published_model_survives_python(sample, name):
    hz = em.check(sample(name, "em")).frequencies[-1]
    ours, theirs = (em.run(model, frequency=hz) for model in [em.Model.read(name), name])
    assert ours.summary["frequencies"] == theirs.summary["frequencies"]


def test_a_shorter_dipole_resonates_higher():
    model = em.Model.read(ROOT / "examples" / "reflector-dipole.oth")
    before = em.run(model, frequency=2.45e9).impedance[0, 0]
    model.shapes[1].z = (-0.0198, 0.0198)
    assert em.run(model, frequency=2.45e9).impedance[0, 0].imag < before.imag - 50
    copy = pickle.loads(pickle.dumps(em.run(model, frequency=2.4e9)))
    assert list(copy.model.frequencies) == [2.4e9]
    assert copy.far_field("cut1")["gain_dbi"].max() == pytest.approx(8.3, abs=0.3)
    with pytest.raises(AttributeError, match="frequency"):
        model.frequency = 1e9


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"x": [0.04, 0]}, "nodes must rise"),
        ({"y": [[0, 1]]}, r"y must have the shape \(N,\)"),
        ({"shapes": [em.Box(0, 0, 0), em.Box(0, np.nan, 0)]}, r"shapes\[1\]: its numbers must be"),
        ({"shapes": [em.Box(0, 0, (1, 2, 3))]}, r"shapes\[0\].z must have the shape \(2,\)"),
        ({"shapes": [em.Box(0, 0, 0, "gold")]}, r"shapes\[0\].material"),
        ({"shapes": [em.Box(0, 0, 0, em.Material(-1))]}, "must be above 0"),
        ({"feeds": [em.Feed("z", (0, 0, 0))] * 2}, r"feeds\[1\]: .* that of feeds\[0\]"),
        ({"feeds": [em.Feed("w", (0, 0, 0))]}, r"feeds\[0\].direction must be one of x, y, z"),
        ({"plane_wave": em.PlaneWave(90, 0)}, "not both"),
        ({"frequencies": [-1]}, "frequencies must be above 0"),
        ({"far_sphere": (10**6, 10**6)}, "1800 in a sphere"),
        ({"near_fields": [em.NearRequest()]}, "one finite coordinate"),
        ({"drawing": {"far1dscal": [0, 1]}}, "Did you mean `far1dscale`"),
        ({"boundary": em.PML(layers=0)}, "from 1 to 1000 layers"),
    ],
)
def test_a_bad_model_names_its_part(change, phrase):
    with pytest.raises(rf.InputError, match=phrase):
        em.run(dataclasses.replace(every_part(), **change))


def test_doubts_name_their_part():
    model = every_part()
    model.shapes.append(em.Box((0.001, 0.002), (0.001, 0.002), (0.001, 0.002)))
    [doubt] = em.check(model).doubts
    assert "shapes[5]: this shape covers no sample" in doubt
    with pytest.warns(rf.RingfieldWarning, match=r"shapes\[5\]"):
        em.run(model, frequency=3e9)


def test_a_model_made_in_code_is_resumed_and_drawn_by_the_command(ringfield):
    with pytest.raises(rf.Stopped):
        em.run(every_part(), output="out", max_wall_time=0, full=True)
    assert 0 < len(rf.open("out").frequencies) < 3
    assert not rf.open("out").finished
    ringfield("em resume out")
    assert "Far field in space" in Path("out/report.html").read_text()
    whole = em.run(every_part(), full=True)
    np.testing.assert_allclose(em.resume("out").impedance, whole.impedance, rtol=1e-6)


def test_ctrl_c_stops_a_sweep(press_ctrl_c):
    press_ctrl_c()
    with pytest.raises(KeyboardInterrupt, match="of 9999 frequencies"):
        em.run(every_part(), frequency=np.linspace(2e9, 3e9, 9999), full=True)
