"""What a run computes and writes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import rebound
from support import ROOT, extended_field, header, snapshot, summary, table

SHORT = "--dt 0.01 --softening 0.05"


def test_a_cluster_follows_rebound(ringfield, cluster):
    ringfield(f"run {cluster} {SHORT} --steps 0 -o start")
    ringfield(f"run {cluster} --dt 0.0005 --softening 0.05 --until 0.5 -o end")
    peer = rebound.Simulation()
    peer.softening = 0.05
    for _, m, x, y, z, vx, vy, vz in snapshot("start/final.hdf5"):
        peer.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    peer.integrate(0.5)
    expected = [particle.xyz + particle.vxyz for particle in peer.particles]
    np.testing.assert_allclose(snapshot("end/final.hdf5")[:, 2:], expected, atol=1e-5)


def test_diagnostics_and_summary_match_the_final_bodies(ringfield, cluster):
    result = ringfield(f"run {cluster} {SHORT} --until 0.1 --threads 2")
    assert "1 rank × 2 threads" in result.stdout
    assert all(word in result.stderr for word in ["N-body units", "G = 1", "virial ratio", "0.1"])
    folder = Path("runs/cluster-001")
    bodies, last = snapshot(folder / "final.hdf5"), table(folder / "diagnostics.csv")[-1]
    mass, position, velocity = bodies[:, 1], bodies[:, 2:5], bodies[:, 5:]
    kinetic = mass @ (velocity**2).sum(axis=1) / 2
    potential = float(mass @ extended_field(bodies, 0.05)[1] / 2)
    np.testing.assert_allclose(last[:4], [0.1, kinetic, potential, kinetic + potential], rtol=1e-14)
    momenta = [*mass @ velocity, *mass @ np.cross(position, velocity)]
    np.testing.assert_allclose(last[5:11], momenta, atol=1e-16)
    found = summary(folder)
    assert (found["bodies"], found["steps"], found["time"], found["threads"]) == (301, 10, 0.1, 2)
    assert (found["energy_final"], found["relative_energy_error"]) == (last[3], last[4])
    seconds = found["seconds"]
    parts = seconds["compute"] + seconds["communication"] + seconds["io"]
    assert parts == pytest.approx(seconds["total"])
    assert found["settings"]["softening"] == 0.05


def test_the_last_step_is_shortened_to_meet_the_end(ringfield):
    Path("drifter.txt").write_text("1 0 0 2 0")
    ringfield("run drifter.txt --dt 0.3 --until 1 -o out")
    assert (summary("out")["steps"], header("out/final.hdf5")["Time"]) == (4, 1.0)
    assert snapshot("out/final.hdf5")[0, 2] == pytest.approx(2, abs=1e-15)


def test_snapshots_fall_on_time_and_change_nothing(ringfield, cluster):
    ringfield(f"run {cluster} {SHORT} --until 0.105 -o plain")
    ringfield(f"run {cluster} {SHORT} --until 0.025 -o first")
    often = "--snapshot-every 0.025 --diagnostics-every 0.007"
    ringfield(f"run {cluster} {SHORT} --until 0.105 {often} -o often")
    paths = sorted(Path("often/snapshots").iterdir())
    assert [header(path)["Time"] for path in paths] == pytest.approx([0, 0.025, 0.05, 0.075, 0.1])
    assert len(table("often/diagnostics.csv")) == 16
    assert paths[1].read_bytes() == Path("first/final.hdf5").read_bytes()
    assert Path("often/final.hdf5").read_bytes() == Path("plain/final.hdf5").read_bytes()


def test_a_run_goes_on_from_a_snapshot_with_its_time_and_g(ringfield, cluster):
    ringfield(f"run {cluster} {SHORT} --G 1.5 --until 0.2 -o whole")
    ringfield(f"run {cluster} {SHORT} --G 1.5 --until 0.1 -o half")
    ringfield(f"run half/final.hdf5 {SHORT} --until 0.2 -o rest")
    assert Path("rest/final.hdf5").read_bytes() == Path("whole/final.hdf5").read_bytes()
    unsoftened = ringfield("run half/final.hdf5 --dt 0.01 --steps 0")
    assert "evolved with --softening 0.05" in unsoftened.stderr
    ringfield.fails(f"run half/final.hdf5 {SHORT} --steps 0 --snapshot-every 1e-30", 2, "rounding")


def test_options_override_a_case_file(ringfield, cluster):
    Path("cases").mkdir()
    Path("cases/a.toml").write_text(
        'input = "../cluster.csv"\r\ndt = 0.01\r\nuntil = 5\r\nunits = "si"\r\ngravity = "Cyclic"'
    )
    ringfield("run cases/a.toml --steps 3 --G 1 --softening 0.05")
    found = summary("runs/a-001")
    assert (found["steps"], found["settings"]["G"], found["settings"]["gravity"]) == (
        3,
        1,
        "cyclic",
    )


def test_the_figure_eight_closes(ringfield):
    shutil.copytree(ROOT / "examples", "examples")
    ringfield("run examples/figure-eight.toml -o out")
    start = table("examples/figure-eight.csv")
    np.testing.assert_allclose(snapshot("out/final.hdf5"), start, atol=1e-6)


def test_the_textbook_line_ends_at_the_printed_values(anywhere):
    shutil.copytree(ROOT / "examples", "examples")
    anywhere("run examples/textbook-line.toml -o example")
    anywhere("init line -n 4 -o line.csv")
    anywhere("run line.csv --G 6.673e-11 --integrator euler --dt 0.01 --steps 100 -o made")
    printed = [[2.238e4, 2.672e4, 4.529e4, 2.001e4], [1.039e5, -2.399e4, 7.725e3, -1.230e4]]
    for folder in ["example", "made"]:
        found = snapshot(f"{folder}/final.hdf5")[:2, [2, 3, 5, 6]]
        np.testing.assert_allclose(found, printed, rtol=5e-4)


@pytest.mark.parametrize("rows", ["", "1,0,0,0,0\n"])
def test_no_body_and_one_body_run(anywhere, rows):
    Path("few.csv").write_text("mass,x,y,vx,vy\n" + rows)
    anywhere("run few.csv --dt 1 --steps 2 -o out")
    assert (summary("out")["bodies"], summary("out")["energy_final"]) == (rows.count("\n"), 0)


@pytest.mark.parametrize("kernel", ["", "scalar"])
@pytest.mark.parametrize("solver", ["ring", "allgather", "cyclic"])
def test_forces_match_extended_precision(anywhere, cluster, solver, kernel):
    bodies = table(cluster)
    bodies[:, 1] *= np.random.default_rng(1).uniform(0.01, 10, len(bodies))
    np.savetxt("unequal.txt", bodies)
    anywhere(f"forces unequal.txt --gravity {solver} --G 2 -o f.csv", RINGFIELD_SIMD=kernel)
    assert Path("f.csv").read_text().startswith("id,ax,ay,az,potential\n")
    found, (acceleration, potential) = table("f.csv"), extended_field(bodies)
    error = np.linalg.norm(found[:, 1:4] / 2 - acceleration, axis=1)
    assert (error < 1e-13 * np.linalg.norm(acceleration, axis=1)).all()
    np.testing.assert_allclose(found[:, 4] / 2, potential.astype(float), rtol=1e-13)
