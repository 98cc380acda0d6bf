"""Formats and units, against h5py and NumPy."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from support import header, snapshot, summary, table


def write_gadget(path, **attributes):
    """Gas with its own masses and a halo with the header's, in single precision and compressed."""
    with h5py.File(path, "w") as file:
        file.create_group("Header").attrs.update(
            {
                "NumPart_ThisFile": np.array([2, 3, 0, 0, 0, 0], "i4"),
                "MassTable": [0, 0.5, 0, 0, 0, 0],
                "Time": 2.0,
                "NumFilesPerSnapshot": 1,
            }
            | attributes
        )
        for kind, count in enumerate([2, 3]):
            group, values = file.create_group(f"PartType{kind}"), np.arange(3.0 * count) + 10 * kind
            group.create_dataset(
                "Coordinates", data=values.reshape(-1, 3), dtype="f4", compression=4
            )
            group.create_dataset("Velocities", data=-values.reshape(-1, 3), dtype=">f8")
            group["ParticleIDs"] = np.arange(count, dtype="u4") + 100 * (2 - kind)
        file["PartType0/Masses"] = np.array([1, 2], "f4")


def test_h5py_reads_what_was_written(anywhere, cluster):
    anywhere(f"convert {cluster} cluster.hdf5 --units cluster")
    np.testing.assert_array_equal(snapshot("cluster.hdf5"), table(cluster))
    found = header("cluster.hdf5")
    assert list(found["NumPart_ThisFile"]) == list(found["NumPart_Total"]) == [0, 301, 0, 0, 0, 0]
    assert found["UnitLength_in_cm"] == pytest.approx(3.0857e18, rel=1e-4)
    assert found["UnitMass_in_g"] == pytest.approx(1.9884e33, rel=1e-4)
    assert "HubbleParam" not in found
    anywhere("convert cluster.hdf5 back.csv")
    assert Path("back.csv").read_text().startswith("id,mass[Msun],x[pc],y[pc],z[pc],vx[km/s],")
    np.testing.assert_array_equal(table("back.csv"), table(cluster))


def test_forces_in_hdf5_equal_those_in_a_table(ringfield, cluster):
    ringfield(f"forces {cluster} -o f.csv")
    ringfield(f"forces {cluster} -o f.hdf5")
    with h5py.File("f.hdf5") as file:
        found = np.column_stack([file["PartType1/Acceleration"], file["PartType1/Potential"]])
    np.testing.assert_array_equal(found, table("f.csv")[:, 1:])


def test_what_h5py_wrote_is_read(anywhere):
    write_gadget("in.hdf5")
    warnings = anywhere("convert in.hdf5 out.csv").stderr
    assert "2 gas particles" in warnings
    assert "cannot hold the time" in warnings
    np.testing.assert_array_equal(
        table("out.csv")[:, [0, 1, 2, 7, 8]],
        [
            [200, 1, 0, -2, 0],
            [201, 2, 3, -5, 0],
            [100, 0.5, 10, -12, 1],
            [101, 0.5, 13, -15, 1],
            [102, 0.5, 16, -18, 1],
        ],
    )
    anywhere("convert in.hdf5 out.hdf5")
    assert list(header("out.hdf5")["NumPart_Total"]) == [2, 3, 0, 0, 0, 0]
    assert header("out.hdf5")["Time"] == 2


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"NumFilesPerSnapshot": 4}, "one of 4 files"),
        ({"NumPart_Total": [4, 6, 0, 0, 0, 0]}, "only a part"),
        ({"UnitLength_in_cm": 1.0}, "but not all"),
        ({"NumPart_ThisFile": [2, 4, 0, 0, 0, 0]}, "counts 4 bodies"),
        ({"MassTable": [0.0] * 6}, "PartType1 has no Masses"),
        ({"MassTable": [0, -1.0, 0, 0, 0, 0]}, "PartType1 row 0: the mass is negative"),
    ],
)
def test_a_snapshot_that_would_be_misread_is_refused(ringfield, attributes, cause):
    write_gadget("in.hdf5", **attributes)
    ringfield.fails("convert in.hdf5 out.csv", 2, "in.hdf5", cause)


def test_a_truncated_snapshot_is_refused(anywhere, cluster):
    anywhere(f"convert {cluster} whole.hdf5")
    Path("half.hdf5").write_bytes(Path("whole.hdf5").read_bytes()[:9000])
    anywhere.fails("convert half.hdf5 out.csv", 2, "half.hdf5")


def test_tables_without_a_header_have_the_columns_asked_for(ringfield, cluster):
    for columns in [7, 8]:
        ringfield(f"convert {cluster} out.txt --columns {columns}")
        np.testing.assert_array_equal(np.loadtxt("out.txt"), table(cluster)[:, -columns:])
    ringfield.fails(f"convert {cluster} out.txt --columns 5", 2, "would lose z")
    ringfield("init line -n 2 -o line.txt --columns 5")
    assert np.loadtxt("line.txt").tolist() == [[5e24, 0, 0, 0, 3e4], [5e24, 1e5, 0, 0, -3e4]]


def test_mclusters_units_are_used(ringfield, sample):
    run = f"run {sample('mcluster_table_N200.txt')} --dt 0.001 --steps 1"
    ringfield(f"{run} -o out")
    assert summary("out")["settings"]["G"] == pytest.approx(4.30092e-3, rel=1e-6)
    assert summary("out")["virial_ratio_initial"] == pytest.approx(0.5, abs=0.03)
    assert header("out/final.hdf5")["Time_GYR"] == pytest.approx(0.9778e-6, rel=1e-4)
    ringfield.fails(f"{run} --units si", 2, "Msun, pc, km/s")
    ringfield.fails(f"{run} --G 4.4985e-3", 2, "G is 4.30092e-3")


def test_mclusters_header_over_a_mass_of_one_is_ambiguous(ringfield, cluster):
    names = "Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s]"
    np.savetxt("mc.txt", table(cluster)[:, 1:], header=names)
    ringfield.fails("run mc.txt --dt 0.001 --steps 1", 2, "--units nbody or --units cluster")
    ringfield("run mc.txt --dt 0.001 --steps 1 --units nbody -o out")
    assert summary("out")["settings"]["G"] == 1


def test_a_g_of_one_that_is_evidently_wrong_is_refused(ringfield):
    Path("earth.txt").write_text("1.989e30 0 0 0 0\n5.97e24 1.496e11 0 0 29780")
    run = "run earth.txt --dt 1e3 --steps 1"
    ringfield.fails(run, 2, "virial ratio", "--units si makes it 0.50")
    ringfield(f"{run} --units si")
    ringfield("run earth.txt --dt 1e3 --steps 0 --G 1")
    Path("tracer.txt").write_text("1.989e30 0 0 0 0\n0 1.496e11 0 0 29780")
    ringfield.fails("run tracer.txt --dt 1e3 --steps 1", 2, "--units si makes it 0.50")
    Path("at-rest.txt").write_text("1.989e30 0 0 0 0\n5.97e24 1.496e11 0 0 0")
    ringfield("run at-rest.txt --dt 1 --steps 1")
