"""Snapshots as Gadget and SWIFT write them: split, cosmological, or claiming too much."""

import resource
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import header, snapshot, summary, table
from test_em import DIPOLE
from test_files import write_gadget

RUN = "--dt 0.01 --steps 1 --softening 0.1 -o out"


def write_swift(path, cosmological):
    """SWIFT has scalars as arrays of one, seven types, and Ω and a box in any run."""
    write_gadget(path, NumPart_ThisFile=[2, 3, 0, 0, 0, 0, 0], Time=[0.01], BoxSize=[99.0] * 3)
    with h5py.File(path, "a") as file:
        file["Header"].attrs["Scale-factor"] = [0.25 if cosmological else 1.0]
        cosmology = {"Cosmological run": [int(cosmological)], "Omega_m": [0.3], "h": [0.7]}
        file.create_group("Cosmology").attrs.update(cosmology)
        file.create_group("Units").attrs.update(
            {
                "Unit length in cgs (U_L)": [3.08567758e21],
                "Unit mass in cgs (U_M)": [1.98841e43],
                "Unit time in cgs (U_t)": [3.08567758e16],
            }
        )


def test_a_split_snapshot_is_read_whole(anywhere):
    for part in range(3):
        write_gadget(f"snap.{part}.hdf5", NumFilesPerSnapshot=3, NumPart_Total=[6, 9, 0, 0, 0, 0])
        with h5py.File(f"snap.{part}.hdf5", "a") as file:
            for kind in "01":
                file[f"PartType{kind}/ParticleIDs"][:] += 10 * part
    for name in ["snap", "snap.1.hdf5", "snap.0.hdf5 snap.1.hdf5 snap.2.hdf5"]:
        anywhere(f"convert {name} whole.hdf5")
        assert list(snapshot("whole.hdf5")[:, 0]) == [100, 101, 102, 110, 111, 112, 120, 121, 122]
    Path("snap.2.hdf5").unlink()
    anywhere.fails("convert snap.0.hdf5 whole.hdf5", 2, "snap.2.hdf5 is missing")


def test_shuffled_and_checked_chunks_are_read(ringfield):
    values = np.random.default_rng(1).random((70_000, 3))
    filters = {"compression": "gzip", "shuffle": True, "fletcher32": True, "chunks": (9_001, 3)}
    with h5py.File("packed.hdf5", "w", libver="latest") as file:
        file.create_group("Header").attrs["MassTable"] = [0, 2.0]
        for name in ["Coordinates", "Velocities"]:
            file.create_dataset(f"PartType1/{name}", data=values, **filters)
    ringfield("convert packed.hdf5 plain.hdf5")
    np.testing.assert_array_equal(snapshot("plain.hdf5")[:, 2:], np.hstack([values, values]))


def test_swifts_units_are_used(ringfield):
    write_swift("swift.hdf5", cosmological=False)
    ringfield(f"run swift.hdf5 {RUN} --units gadget")
    assert summary("out")["settings"]["G"] == pytest.approx(43009, rel=1e-4)
    assert summary("out")["time_initial"] == 0.01


@pytest.mark.parametrize("code", ["gadget", "swift"])
def test_a_cosmological_snapshot_is_never_evolved_in_any_format(ringfield, code):
    if code == "swift":
        write_swift("in.hdf5", cosmological=True)
    else:
        write_gadget("in.hdf5", Omega0=0.3, BoxSize=100.0, Time=0.25, Redshift=3.0)
    for name in ["copy.hdf5", "copy.gadget", "copy.csv"]:
        ringfield(f"convert in.hdf5 {name}")
        ringfield.fails(f"run {name} {RUN}", 2, name, "cosmological", "0.25")
    ringfield.fails("forces in.hdf5 -o forces.csv", 2, "cosmological")
    ringfield.fails("convert in.hdf5 copy.tipsy", 2, "cosmological")
    # Gadget stores the peculiar velocity over √a.
    assert table("copy.csv")[0, 7] == (-2 if code == "swift" else -1)
    assert header("copy.hdf5")["Redshift"] == 3


def lying_hdf5():
    with h5py.File("file", "w") as file:
        file.create_group("Header").attrs["MassTable"] = [0, 1.0]
        for name in ["Coordinates", "Velocities"]:
            file.create_dataset(f"PartType1/{name}", (10**9, 3), "f8", compression="gzip")
    return Path("file").read_bytes()


def lying_gadget():
    counts = struct.pack("<6I", 0, 3 * 10**8, 0, 0, 0, 0).ljust(256, b"\0")
    return struct.pack("<I256sII", 256, counts, 256, 36 * 10**8) + bytes(1000)


def edited(old, new):
    return lambda: DIPOLE.replace(old, new).encode()


@pytest.mark.parametrize(
    ("command", "contents", "cause"),
    [
        ("convert file out.csv", lying_hdf5, "claims 1000000000 bodies"),
        ("convert file out.csv", lying_gadget, "POS block"),
        (
            "convert file out.csv",
            lambda: struct.pack(">d6i", 0, 10**9, 3, 0, 10**9, 0, 0),
            "has 32",
        ),
        ("convert file out.csv", lambda: b"1 " * 10**7, "limit of 65536"),
        ("init plummer -n 2000000001 -o out.csv", bytes, "limit"),
        ("init plummer -n 1000000000 -o out.csv", bytes, "memory"),
        ("em run file", edited("-0.04 12 0.04", "-0.04 100001 0.04"), "100000"),
        ("em run file", edited("-0.04 12 0.04", "-0.04 3000 0.04"), "memory"),
        ("em run file", edited("3e9 4", "3e9 2000000000"), "100000"),
        ("em run file", lambda: (DIPOLE + "geometry=1 1 0 0 0 0 0 1\n" * 10**6).encode(), "limit"),
    ],
)
def test_too_much_is_refused_within_a_gigabyte(ringfield, command, contents, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    Path("file").write_bytes(contents())
    command = ringfield.command(f"{command} --threads 1")
    result = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr.count("error:")) == (2, 1), result.stderr
    assert cause in result.stderr
