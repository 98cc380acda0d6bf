"""Other codes' files as pynbody reads them, and ours as pynbody, yt and VTK read them."""

import os
import subprocess
import xml.etree.ElementTree as xml
from pathlib import Path

import h5py
import numpy as np
import pynbody
import pytest
import yt
from support import ROOT, header, snapshot, summary, table
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

pytestmark = pytest.mark.filterwarnings("ignore")


def pynbodys(path):
    """The columns mass, x, y, z, vx, vy and vz."""
    bodies = pynbody.load(path)
    return np.column_stack([bodies["mass"], bodies["pos"], bodies["vel"]])


@pytest.fixture
def stars(ringfield):
    ringfield("init king -n 200 --masses kroupa --units cluster -o stars.csv")
    ringfield("run stars.csv --dt 0.01 --until 0.5Myr --snapshot-every 0.2 --softening 0.1 -o out")
    return snapshot("out/final.hdf5")


@pytest.mark.parametrize(
    "name",
    [
        "gassphere_littleendian.dat",
        "gassphere_bigendian.dat",
        "gadget1_ticket245.dat",
        "onestar.tbin",
    ],
)
def test_a_sample_reads_as_pynbody_reads_it(anywhere, sample, name):
    os.rename(sample(name), "nameless")
    said = anywhere("convert nameless ours.hdf5").stderr
    with h5py.File("ours.hdf5") as file:
        groups = [file[group] for group in sorted(file) if group != "Header"]
        columns = ["ParticleIDs", "Masses", "Coordinates", "Velocities"]
        ours = np.vstack([np.column_stack([group[key] for key in columns]) for group in groups])
    theirs = pynbody.load("nameless")
    np.testing.assert_allclose(ours[:, 1:], pynbodys("nameless"), rtol=1e-7)
    if "iord" in theirs.loadable_keys():
        np.testing.assert_array_equal(ours[:, 0], theirs["iord"])
    assert said.count(f"its {len(theirs.gas)} gas particles") == (len(theirs.gas) > 0)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("nbabel_input16", ""),
        ("nbabel_input1k", ""),
        ("mcluster_table_N200.txt", ""),
        ("mcluster_N200.fort.10", ""),
        ("mcluster_N200_binaries.dat.10", "--units cluster"),
    ],
)
def test_a_sample_table_reads_as_numpy_reads_it(ringfield, sample, name, options):
    ringfield(f"run {sample(name)} --dt 1 --steps 0 {options} -o out")
    np.testing.assert_array_equal(snapshot("out/final.hdf5")[:, 1:], np.loadtxt(name)[:, -7:])
    assert summary("out")["virial_ratio_initial"] == pytest.approx(0.5, abs=0.15)


def test_ceres_is_read_from_its_first_record(ringfield, sample):
    name = sample("horizons_ceres_vectors_range.txt")
    assert "Sun (10), is not among the bodies" in ringfield(f"convert {name} ceres.hdf5").stderr
    first = Path(name).read_text().split("$$SOE\n")[1].split(",")[2:8]
    [[_, mass, *state]] = snapshot("ceres.hdf5")
    np.testing.assert_allclose(state, np.array(first, float), rtol=1e-15)
    assert mass * 1.9884e30 == pytest.approx(9.38e20, rel=1e-3)


def test_horizons_tables_make_one_run_that_keeps_their_names(anywhere):
    tables = " ".join(map(str, sorted((ROOT / "tests" / "fixtures").glob("horizons-*"))))
    anywhere(f"run {tables} --dt 1day --steps 5 -o out")
    anywhere("resume out --until 1yr")
    anywhere("convert out/final.hdf5 final.csv")
    rows = Path("final.csv").read_text().splitlines()
    assert [row.split(",")[-1] for row in rows] == ["name", "Sun", "Mars"]
    assert summary("out")["time"] == 365.25


def test_pynbody_has_our_values_time_and_units(stars):
    bodies = pynbody.load("out/final.hdf5")
    np.testing.assert_array_equal(pynbodys("out/final.hdf5"), stars[:, 1:])
    np.testing.assert_allclose(bodies["mass"].in_units("Msol"), stars[:, 1], rtol=1e-3)
    np.testing.assert_allclose(bodies["pos"].in_units("pc"), stars[:, 2:5], rtol=1e-5)
    np.testing.assert_allclose(bodies["vel"].in_units("km s**-1"), stars[:, 5:], rtol=1e-5)
    assert bodies.properties["time"].in_units("Myr") == pytest.approx(0.5)


@pytest.mark.parametrize("name", ["ours.gadget", "ours.tipsy"])
def test_pynbody_opens_the_binary_formats(ringfield, cluster, name):
    ringfield(f"convert {cluster} {name}")
    np.testing.assert_array_equal(pynbodys(name), table(cluster)[:, 1:].astype("f4"))


@pytest.mark.parametrize("name", ["ours.hdf5", "ours.gadget", "ours.tipsy"])
def test_yt_has_our_values(ringfield, cluster, name):
    ringfield(f"convert {cluster} {name}")
    bodies = yt.load(name, bounding_box=[[-100, 100]] * 3).all_data()
    units = {"mass": "code_mass", "position": "code_length", "velocity": "code_velocity"}
    theirs = [bodies["all", f"particle_{key}"].to(unit).d for key, unit in units.items()]
    np.testing.assert_allclose(np.column_stack(theirs), table(cluster)[:, 1:], rtol=1e-6)


def test_pynbody_and_yt_open_a_snapshot_with_names(ringfield):
    ringfield("init outer-solar-system -o planets.hdf5")
    bodies = pynbody.load("planets.hdf5")
    assert bodies["r"].in_units("au")[1] == pytest.approx(5.4, abs=0.01)
    theirs = yt.load("planets.hdf5", bounding_box=[[-100, 100]] * 3).all_data()
    np.testing.assert_allclose(theirs["all", "particle_mass"].to("code_mass").d, bodies["mass"])


def test_vtk_opens_each_frame_of_a_series(ringfield, stars):
    ringfield("convert out a&b.pvd")
    frames = xml.parse("a&b.pvd").findall("Collection/DataSet")
    times = [float(frame.get("timestep")) for frame in frames]
    assert times == [0, 0.2, 0.4, header("out/final.hdf5")["Time"]]
    reader = vtkXMLPolyDataReader()
    for frame in frames:
        reader.SetFileName(frame.get("file"))
        reader.Update()
        assert reader.GetOutput().GetVerts().GetNumberOfConnectivityIds() == 200
    points, data = reader.GetOutput().GetPoints(), reader.GetOutput().GetPointData()
    arrays = [data.GetArray("id"), data.GetArray("mass"), points.GetData(), data.GetVectors()]
    np.testing.assert_array_equal(np.column_stack([*map(vtk_to_numpy, arrays)]), stars)


def test_vtk_has_the_names(ringfield):
    ringfield("init outer-solar-system -o planets.vtp")
    reader = vtkXMLPolyDataReader()
    reader.SetFileName("planets.vtp")
    reader.Update()
    assert reader.GetOutput().GetPointData().GetAbstractArray("name").GetValue(1) == "Jupiter"


@pytest.mark.parametrize("extension", ["csv", "hdf5", "gadget", "tipsy"])
def test_standard_input_takes_any_format(anywhere, cluster, extension):
    anywhere(f"convert {cluster} piped.{extension}")
    with subprocess.Popen(["cat", f"piped.{extension}"], stdout=subprocess.PIPE) as pipe:
        anywhere("convert - out.csv", stdin=pipe.stdout)
    np.testing.assert_allclose(table("out.csv"), table(cluster), rtol=1e-7)
