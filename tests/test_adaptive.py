"""Runs that choose their own steps."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rebound
from support import ROOT, header, results, snapshot, summary, table
from test_em import columns


@pytest.fixture
def examples():
    shutil.copytree(ROOT / "examples", "examples")


def peer_of(bodies, g=1.0):
    peer = rebound.Simulation()
    peer.G = g
    for _, m, x, y, z, vx, vy, vz in bodies:
        peer.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    return peer


def test_the_pythagorean_problem_needs_no_option(anywhere, examples):
    said = anywhere("run examples/pythagorean.csv --until 70 -o out").stderr
    assert "auto chose gauss because there are few" in said
    np.testing.assert_allclose(
        snapshot("out/final.hdf5")[0, 2:4], [6.9334636, 20.2618043], atol=1e-4
    )


def test_planets_and_asteroids_follow_rebound(ringfield, anywhere):
    anywhere("init asteroid-belt -n 100 -o belt.hdf5")
    assert "a star among planets" in anywhere("run belt.hdf5 --until 50 -o out").stderr
    peer = peer_of(snapshot("belt.hdf5"), summary("out")["settings"]["G"])
    peer.N_active = 2
    peer.integrate(50)
    expected = [particle.xyz for particle in peer.particles]
    np.testing.assert_allclose(snapshot("out/final.hdf5")[:, 2:5], expected, atol=1e-10)
    ringfield("run belt.hdf5 --until 50 --dt 0.002 -o fixed")
    np.testing.assert_allclose(snapshot("fixed/final.hdf5")[:, 2:5], expected, atol=3e-3)


def test_a_close_moon_keeps_planets_with_gauss(ringfield):
    Path("moon.txt").write_text("1 0 0 0 0\n1e-3 5 0 0 0.4\n3e-6 1 0 0 1\n1e-9 1.00002 0 0 1.39")
    assert "chose gauss" in ringfield("run moon.txt --until 0.01").stderr


def test_a_cluster_follows_rebound(ringfield):
    ringfield("init plummer -n 64 -o stars.csv")
    assert "auto chose hermite" in ringfield("run stars.csv --until 0.5 -o out").stderr
    peer = peer_of(table("stars.csv"))
    peer.integrate(0.5)
    expected = [particle.xyz for particle in peer.particles]
    np.testing.assert_allclose(snapshot("out/final.hdf5")[:, 2:5], expected, atol=1e-5)


@pytest.mark.parametrize("case", ["cluster", "belt"])
def test_ranks_outputs_and_resuming_change_no_byte(ringfield, anywhere, case):
    model = "plummer --binary-fraction 0.2" if case == "cluster" else "asteroid-belt"
    ringfield(f"init {model} -n 300 -o in.csv")
    run = "run in.csv --escape-radius 3.3 --snapshot-every 0.3 --diagnostics-every 0.2"
    end = 1 if case == "cluster" else 8
    ringfield(f"{run} --until {end} --threads 1 -o unbroken")
    anywhere(f"{run} --until 0.47 -o out")
    subprocess.run(ringfield.command(f"resume out --until {end} --max-wall-time 0"), check=False)
    anywhere(f"{run} --until {end} -o out --continue")
    assert results("out") == results("unbroken")
    assert summary("out")["escapers"] == len(columns("out/events.csv")) > 0
    ringfield(f"run in.csv --escape-radius 3.3 --until {end} --threads 2 -o plain")
    assert results("plain")["final.hdf5"] == results("out")["final.hdf5"]


@pytest.mark.parametrize("integrator", ["gauss", "hermite"])
def test_steps_can_end_a_run(ringfield, cluster, integrator):
    run = f"run {cluster} --integrator {integrator} --snapshot-every 2e-3"
    ringfield(f"{run} --steps 20 -o whole")
    ringfield(f"{run} --steps 7 -o out")
    ringfield("resume out --steps 20")
    assert (summary("out")["steps"], results("out")) == (20, results("whole"))


def test_a_head_on_fall_is_a_failure(anywhere):
    Path("pair.csv").write_text("name,mass,x,y,vx,vy\nCastor,1,-1,0,0,0\nPollux,1,1,0,0,0")
    anywhere.fails("run pair.csv --until 5", 1, "time 2.2214", "bodies 0 and 1", "1 is Pollux")


def test_a_merger_is_logged_and_the_survivor_keeps_its_name(anywhere):
    Path("in.csv").write_text(
        "name,mass[Msun],x[au],y[au],vx[au/day],vy[au/day],radius[km]\n"
        "comet,1e-9,1,0,0,0,10\nSun,1,0,0,0,0,695700\nprobe,0,0,9,0.006,0,0"
    )
    assert "1 merger" in anywhere("run in.csv --until 1yr -o out").stdout
    [event] = columns("out/events.csv")
    assert (event["event"], event["id"], event["other_id"]) == ("merger", 1, 0)
    assert event["time"] == pytest.approx(64.56, abs=0.01)
    assert summary("out")["relative_energy_error"] < 1e-9
    anywhere("convert out/final.hdf5 end.csv")
    assert list(columns("end.csv")["name"]) == ["Sun", "probe"]
    assert columns("end.csv")["radiusau"][0] == pytest.approx(0.00465047, rel=1e-6)

    anywhere.fails("run in.csv --until 1yr --collisions stop -o stop", 1, "64.5", "0 is comet")
    assert columns("stop/events.csv")["time"] == header("stop/final.hdf5")["Time"] == event["time"]
    anywhere.fails("run in.csv --until 1 --dt 1", 2, "leave out --dt")


def test_a_ruined_energy_stops_the_run_at_a_checkpoint(anywhere, cluster):
    run = f"run {cluster} --dt 0.5 --steps 40 --diagnostics-every 0.5"
    anywhere.fails(f"{run} -o out", 1, "past --max-energy-error 0.01", "Leave out --dt")
    assert len(table("out/diagnostics.csv")) < 40
    anywhere("resume out --max-energy-error 1e9")
    anywhere(f"{run} --max-energy-error 1e9 -o unbroken")
    assert results("out") == results("unbroken")
    anywhere(f"{run} --integrator euler -o euler")
    assert summary("euler")["scaled_energy_error"] > 0.01
    anywhere.fails(f"run {cluster} --until 1 --max-energy-error 1e-14 -o tight", 1, "--tolerance")
    assert not Path("tight/final.hdf5").exists()


def test_the_scale_leaves_out_hard_binaries(ringfield, sample):
    ringfield(
        f"run {sample('mcluster_N200_binaries.dat.10')} --units cluster --until 100Myr -o out"
    )
    found = summary("out")
    assert found["energy_scale"] == pytest.approx(-found["energy_initial"] / 500, rel=0.1)
    assert found["scaled_energy_error"] < 1e-3


@pytest.mark.parametrize("options", ["", "--integrator hermite", "--dt 1e-4"])
def test_a_run_goes_backwards(ringfield, examples, options):
    ringfield(f"run examples/figure-eight.csv --until 1 {options} -o there")
    said = ringfield(f"run there/final.hdf5 --until 0.5 --snapshot-every 0.25 {options} -o back")
    ringfield("resume back --until 0")
    assert "backwards" in said.stderr
    times = [header(path)["Time"] for path in sorted(Path("back/snapshots").iterdir())]
    assert times == [1, 0.75, 0.5, 0.25, 0]
    start = table("examples/figure-eight.csv")
    np.testing.assert_allclose(snapshot("back/final.hdf5"), start, atol=1e-5)
    ringfield.fails("resume back --until 2", 2, "the other way")


@pytest.mark.parametrize("options", ["", "--dt 1e-3"])
def test_a_potential_acts_under_any_integrator(ringfield, options):
    Path("star.txt").write_text("1e-9 4 0 0 0.5")
    ringfield(f"run star.txt --potential point-mass:mass=1 --until {8 * np.pi} {options} -o out")
    np.testing.assert_allclose(snapshot("out/final.hdf5")[0, 2:4], [-4, 0], atol=1e-6)
    assert summary("out")["energy_final"] == pytest.approx(-1e-9 / 8)
    assert "with a --potential" in ringfield("forces out/final.hdf5 -o f.csv").stderr
    ringfield("forces star.txt --potential point-mass:mass=1 -o f.csv")
    np.testing.assert_allclose(table("f.csv"), [[0, -1 / 16, 0, 0, -0.25]])


def test_each_body_may_have_its_own_softening(anywhere, cluster):
    bodies, own = table(cluster), np.where(np.arange(301) > 250, 0.3, 0)
    names = "id,mass,x,y,z,vx,vy,vz,softening"
    np.savetxt("soft.csv", np.column_stack([bodies, own]), delimiter=",", header=names)
    anywhere("convert soft.csv soft.hdf5")
    anywhere("forces soft.hdf5 -o f.csv")
    offset = bodies[None, :, 2:5] - bodies[:, None, 2:5]
    square = (offset**2).sum(axis=2) + np.maximum.outer(own, own) ** 2 + 1e99 * np.eye(301)
    expected = ((bodies[:, 1] / square**1.5)[..., None] * offset).sum(axis=1)
    np.testing.assert_allclose(table("f.csv")[:, 1:4], expected, atol=1e-12)
    anywhere("run soft.hdf5 --dt 1e-3 --steps 2 -o out")
    anywhere("resume out --steps 4")
    anywhere("convert out/final.hdf5 end.csv")
    np.testing.assert_array_equal(table("end.csv")[:, 8], own)


def test_elements_go_in_and_out_as_in_rebound(anywhere):
    rows = [[1e-3, 5.2, 0.05, 1.3, 100, 273, 20], [0, -2, 1.5, 120, 10, 200, -30]]
    lines = ["m[Msun];a[au];e;inc;Omega;omega;M", "1;;;;;;", *(";".join(map(str, r)) for r in rows)]
    Path("orbits.csv").write_text("\n".join(lines))
    anywhere("convert orbits.csv states.hdf5 --units solar-year")
    peer = rebound.Simulation()
    peer.G = 39.476926421373
    peer.add(m=1)
    for m, a, e, *angles in rows:
        named = dict(zip(["inc", "Omega", "omega", "M"], np.radians(angles), strict=True))
        peer.add(m=m, a=a, e=e, primary=peer.particles[0], **named)
    peer.move_to_com()
    expected = [particle.xyz + particle.vxyz for particle in peer.particles]
    np.testing.assert_allclose(snapshot("states.hdf5")[:, 2:], expected, rtol=1e-9)
    anywhere("convert states.hdf5 back.csv --elements")
    np.testing.assert_allclose(table("back.csv")[1:, 1:], rows, rtol=1e-11)
    anywhere("convert back.csv again.hdf5 --units solar-year")
    np.testing.assert_allclose(snapshot("again.hdf5"), snapshot("states.hdf5"), rtol=1e-11)


@pytest.mark.parametrize("options", ["", "--dt 1"])
def test_the_structure_is_plummers(anywhere, options):
    count = 40_000 if options else "8000 --binary-fraction 0.05"
    anywhere(f"init plummer -n {count} --position 9,0,0 -o in.hdf5")
    anywhere(f"run in.hdf5 --until 0 {options} -o out")
    [found] = columns("out/structure.csv")
    assert found["x"] == pytest.approx(9, abs=0.03)
    for name, share in {"r10": 0.1, "r50": 0.5, "r75": 0.75}.items():
        assert found[name] == pytest.approx(
            3 * np.pi / 16 / (share ** (-2 / 3) - 1) ** 0.5, rel=0.04
        )
    if not options:
        assert found["binaries"] == pytest.approx(200, abs=3)
        assert (found["virial_ratio"], found["bound_mass"]) == pytest.approx((0.5, 1), abs=0.02)
        assert found["core_radius"] == pytest.approx(0.6 * 3 * np.pi / 16, rel=0.2)
        assert summary("out")["energy_scale"] == pytest.approx(0.25, rel=0.05)


def test_the_core_collapses_at_the_published_time(ringfield, examples):
    """15 to 20 relaxation times of 20 units (Spitzer), give or take a realisation's scatter."""
    ringfield("run examples/core-collapse.toml --threads 1 -o out")
    found = columns("out/structure.csv")
    hardened = found["time"][np.argmax(found["binary_energy"] < -10 / (6 * 1024))]
    assert 260 < hardened < 430
    assert found["core_radius"].min() < 0.1 * found["core_radius"][0]
    assert columns("out/diagnostics.csv")["relative_energy_error"].max() < 1e-4


@pytest.mark.parametrize("name", ["outer-solar-system", "kirkwood-gaps", "tidal-tails"])
def test_an_example_starts(ringfield, examples, name):
    said = ringfield(f"run examples/{name}.toml --steps 300 -o out")
    assert "warning" not in said.stderr
    assert summary("out")["relative_energy_error"] < 1e-9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--tolerance 1", "from 1e-16 to 1e-3"),
        ("--tolerance 1e-9 --dt 1", "leave out --dt"),
        ("--collisions stop", "needs a column radius"),
        ("--potential nfw:mass=1", "nfw needs a above 0"),
        ("--potential plumer:mass=1", "not a potential"),
        ("--potential point-mass:mass=1,a=1", "not `a`"),
        ("--escape-radius -1", "above 0"),
    ],
)
def test_a_bad_option(ringfield, cluster, options, cause):
    ringfield.fails(f"run {cluster} --until 1 {options}", 2, cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mass,a,e\n1,,\n0,1,1.5", "line 3: a = 1.0 and e = 1.5 are no orbit"),
        ("mass,a,e\n1,1,0\n0,2,0", "must be the primary"),
        ("mass,a,e,i,f\n1,0,0,0,0\n0,1,0,0,3", 'not known: "f"'),
        ("mass,a,e,i[grad]\n1,0,0,0", "neither deg nor rad"),
        ("mass,x,y,vx,vy,radius\n1,0,0,0,0,-1", "line 2: the radius is -1.0"),
    ],
)
def test_a_bad_table(anywhere, text, cause):
    Path("bad.csv").write_text(text)
    anywhere.fails("run bad.csv --until 1", 2, "bad.csv", cause)
