"""The Python package's gravity, against the binary and independent sums."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, extended_field, results, snapshot, summary, table

import ringfield as rf
from ringfield import nbody

STEPS = {
    "leapfrog": {"dt": 0.01, "softening": 0.05},
    "hermite": {"integrator": "hermite"},
    "gauss": {"integrator": "gauss", "softening": 0.05, "tolerance": 1e-9},
}


def flags(options):
    return " ".join(f"--{key.replace('_', '-')} {value}" for key, value in options.items())


def columns(bodies):
    return np.column_stack([bodies.ids, bodies.masses, bodies.positions, bodies.velocities])


@pytest.mark.parametrize("name", STEPS)
def test_a_run_has_the_binarys_bits(ringfield, name):
    options = STEPS[name] | {"until": 0.255, "snapshot_every": 0.1}
    ringfield("init king -n 150 --seed 7 -o stars.csv")
    ringfield(f"run stars.csv {flags(options)} -o binary")
    stars = nbody.init("king", 150, seed=7)
    np.testing.assert_array_equal(columns(stars), table("stars.csv"))

    run = nbody.run(stars, **options)
    assert sorted(os.listdir()) == ["binary", "stars.csv"]
    np.testing.assert_array_equal(columns(run.bodies), snapshot("binary/final.hdf5"))
    np.testing.assert_array_equal(
        np.column_stack(list(run.diagnostics.values())), table("binary/diagnostics.csv")
    )
    assert run.relative_energy_error == summary("binary")["relative_energy_error"]
    opened = rf.open("binary")
    assert opened.finished
    assert opened.summary == summary("binary")
    assert [own.time for own in run.snapshots] == [0, 0.1, 0.2]
    for ours, theirs in zip(run.snapshots, opened.snapshots, strict=True):
        np.testing.assert_array_equal(columns(ours), columns(theirs))

    nbody.run("stars.csv", output=Path("python"), **options)
    assert results("python") == results("binary")


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("name", STEPS)
def test_looking_at_a_simulation_changes_no_bit(name, backwards):
    stars, way = nbody.init("plummer", 70), -1 if backwards else 1
    simulation = nbody.Simulation(stars, backwards=backwards, **STEPS[name])
    np.testing.assert_array_equal(columns(simulation.bodies), columns(stars))
    simulation.step(3)
    assert simulation.steps == 3
    assert simulation.time * way > 0
    for until in [0.5001, 0.5002, 0.7]:
        simulation.advance(way * until)
        run = nbody.run(stars, until=way * until, **STEPS[name])
        np.testing.assert_array_equal(columns(simulation.bodies), columns(run.bodies))
        assert (simulation.time, simulation.steps) == (run.time, run.summary["steps"])
        assert simulation.diagnostics == {key: own[-1] for key, own in run.diagnostics.items()}
    with pytest.raises(ValueError, match="past"):
        simulation.advance(way * 0.6)
    simulation.step()
    assert simulation.time * way > 0.7


def test_mergers_keep_names_and_appear_as_events():
    places = [[-1, 0, 0], [1, 0, 0], [0, 50, 0]]
    bodies = nbody.Bodies([2, 1, 0], places, radii=[0.1, 0.1, 0], names=["=A", "B", "far"], G=1)
    simulation, run = nbody.Simulation(bodies), nbody.run(bodies, until=3)
    simulation.advance(3)
    for own in [simulation, run]:
        assert own.bodies.names == ["=A", "far"]
        assert list(own.events["event"]) == ["merger"]
        assert own.events["other_id"] == [1]
    with pytest.warns(rf.RingfieldWarning, match="cannot hold the time"):
        run.bodies.write("end.csv")
    assert "'=A" in Path("end.csv").read_text()
    assert nbody.read("end.csv").names == ["=A", "far"]


@pytest.mark.parametrize("seed", range(12))
def test_any_kind_of_array_gives_the_true_accelerations(seed):
    random = np.random.default_rng(seed)
    count = int(random.choice([0, 1, 2, 3, 9, 10, 17, 100, 700]))
    positions, masses = (random.random(shape).astype("f4") for shape in [(count, 3), count])
    expected = nbody.accelerations(positions.astype(float), masses.astype(float), softening=0.01)
    exact, _ = extended_field(np.column_stack([masses, masses, positions]), 0.01)
    np.testing.assert_allclose(expected, exact, atol=1e-12 * abs(exact).max(initial=0))
    wide = np.zeros((count, 6))
    wide[:, ::2] = positions
    unaligned = np.frombuffer(b"_" + positions.astype(float).tobytes(), offset=1).reshape(-1, 3)
    forms = [positions, positions.tolist(), np.asfortranarray(positions, float), wide[:, ::2]]
    for form in [*forms, positions.astype(">f8"), unaligned]:
        found = nbody.accelerations(form, masses[::-1].copy()[::-1], softening=np.float64(0.01))
        np.testing.assert_array_equal(found, expected)


def test_forces_are_those_of_the_command(ringfield, cluster):
    law = {"G": 2.0, "precision": "mixed", "potential": "plummer:mass=1,a=0.5"}
    ringfield(f"forces {cluster} {flags(law)} -o binary.csv")
    bodies = nbody.read(cluster)
    found = nbody.forces(bodies, output="python.csv", **law)
    assert Path("python.csv").read_bytes() == Path("binary.csv").read_bytes()
    np.testing.assert_array_equal(np.column_stack(found[:2]), table("binary.csv")[:, 1:])
    direct = nbody.accelerations(bodies.positions, bodies.masses, **law)
    np.testing.assert_array_equal(direct, found.accelerations)


def test_units_and_elements():
    earth = nbody.Bodies.from_elements([1, 0], [0, 1], e=[0, 0.2], units="solar-year")
    run = nbody.run(earth, until="365.25 day")
    assert run.bodies.elements()["anomaly"][1] % 360 == pytest.approx(360, abs=0.01)
    in_si = run.bodies.to_units("si")
    assert in_si.elements()["a"][1] == pytest.approx(149_597_870_700, rel=1e-13)
    assert in_si.time == pytest.approx(31_557_600)
    in_si.write("end.hdf5")
    again = pickle.loads(pickle.dumps(nbody.read("end.hdf5", to_units="solar-year")))
    np.testing.assert_allclose(again.positions, run.bodies.positions, atol=1e-14)
    assert again.units == "solar-year"


PAIR = {"masses": [1, 1], "positions": [[0, 0, 0], [1, 0, 0]]}


@pytest.mark.parametrize(
    ("change", "kind", "phrase"),
    [
        ({"positions": np.zeros((3, 2))}, ValueError, r"positions must have the shape \(2, 3\)"),
        ({"masses": [[1, 1]]}, ValueError, r"masses must have the shape \(N,\), not \(1, 2\)"),
        ({"velocities": [[0, 0, 0], [0]]}, ValueError, "velocities must be an array"),
        ({"masses": [1j, 1]}, TypeError, "masses must hold real numbers"),
        ({"masses": [1, -1]}, ValueError, "row 1 of the bodies: the mass is negative"),
        ({"velocities": [[0, 0, 0], [0, np.nan, 0]]}, ValueError, "vy is NaN"),
        ({"positions": np.zeros((2, 3))}, ValueError, "bodies 0 and 1 coincide"),
        ({"ids": [4, 4]}, ValueError, "ids must be unique"),
        ({"types": [1, 6]}, ValueError, "types must be from 0 to 5"),
        ({"names": ["one"]}, ValueError, "names must have 2"),
        ({"units": "clutser"}, ValueError, "Did you mean `cluster`"),
        ({"units": "si", "G": 1}, ValueError, "G is 6.674"),
    ],
)
def test_bad_bodies_are_named(change, kind, phrase):
    with pytest.raises(kind, match=phrase):
        nbody.run(nbody.Bodies(**PAIR | change), until=0.1)


def test_errors_and_warnings_are_the_command_lines(ringfield, cluster):
    for options, kind, status in [
        ({"until": 1, "dt": -1.0}, rf.InputError, 2),
        ({"until": "1Myr"}, rf.InputError, 2),
        ({"until": 50, "dt": 0.5}, rf.RunError, 1),
    ]:
        with pytest.raises(kind) as raised:
            nbody.run(cluster, **options)
        ringfield.fails(f"run {cluster} {flags(options)}", status, str(raised.value))
    with pytest.raises(TypeError, match="Did you mean `softening`"):
        nbody.run(cluster, until=1, softning=1)
    with pytest.raises(ValueError, match="integrator: `rk4` is not available"):
        nbody.run(cluster, until=1, integrator="rk4")
    softened = nbody.run(cluster, steps=1, dt=0.01, softening=0.1).bodies
    with pytest.warns(rf.RingfieldWarning, match="evolved with --softening 0.1") as caught:
        nbody.run(softened, steps=1, dt=1e-5)
    assert caught[0].filename == __file__


def test_a_stopped_run_opens_and_goes_on(ringfield, cluster):
    options = {"dt": 0.01, "until": 0.2, "softening": 0.1}
    with pytest.raises(rf.Stopped, match="wall time"):
        nbody.run(cluster, output="out", max_wall_time=0, **options)
    unfinished = rf.open("out")
    assert not unfinished.finished
    assert unfinished.summary["settings"]["dt"] == 0.01
    np.testing.assert_array_equal(columns(unfinished.bodies), table(cluster))
    nbody.run(cluster, output="out", continue_=True, **options)
    longer = nbody.resume("out", until=0.3)
    whole = nbody.run(cluster, **options | {"until": 0.3})
    np.testing.assert_array_equal(columns(longer.bodies), columns(whole.bodies))
    assert nbody.write_series("out", "series.pvd") == len(rf.open("out").snapshots) + 1
    nbody.run(cluster, output="out", overwrite=True, **options)
    with pytest.raises(ValueError, match="has changed since"):
        longer.save_report("stale.html")
    opened = rf.open("out")
    nbody.resume("out", until=0.3)
    with pytest.raises(ValueError, match="has changed since"):
        _ = opened.bodies


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_run_while_other_threads_go_on(threads, press_ctrl_c):
    stars, options = nbody.init("plummer", 300), {"dt": 1e-4, "softening": 0.1, "threads": threads}
    simulation = nbody.Simulation(stars, **options)
    for work in [
        lambda: nbody.run(stars, until=300, output="out", **options),
        lambda: simulation.advance(300),
    ]:
        press_ctrl_c()
        with pytest.raises(KeyboardInterrupt, match="stopped as asked"):
            work()
    assert not rf.open("out").finished
    simulation.step()
    run = nbody.run(stars, steps=simulation.steps, **options)
    np.testing.assert_array_equal(columns(simulation.bodies), columns(run.bodies))


def short_run(seed):
    run = nbody.run(nbody.init("plummer", 400, seed=seed), steps=3, dt=1e-3, threads=2)
    return run


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_processes_run_side_by_side():
    def seen(runs):
        return [(run.summary["energy_final"], run.bodies.positions.tolist()) for run in runs]

    expected = seen(map(short_run, range(6)))
    with ThreadPoolExecutor(3) as pool:
        assert seen(pool.map(short_run, range(6))) == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        runs = pool.map_async(short_run, range(6)).get(60)
    assert seen(runs) == expected
    assert "Bodies" in runs[0]._repr_html_()


def test_a_misspelt_attribute_is_refused():
    for thing in [nbody.init("plummer", 1e1), rf.em.Feed("z", (0, 0, 0))]:
        with pytest.raises(AttributeError, match="velocity"):
            thing.velocity = 1


def test_a_notebook_shows_a_run_that_wrote_nothing(browse):
    run = nbody.run(rf.example("pythagorean"))
    Path("cell.html").write_text(f"<meta charset=utf-8>{run._repr_html_()}")
    page = browse("cell.html")
    assert page.titles()[:3] == ["Bodies", "Orbits", "Energy"]
    assert "e−1" in page.point_at("Energy")


def test_a_cluster_is_measured_and_predicted(ringfield, browse):
    assert len(rf.cluster.check()["ranks"]) == 1
    assert "f01+f02+f03" in rf.cluster.trace(ranks=2, bodies=4)
    machine = ROOT / "examples" / "textbook-cluster.json"
    job = {"bodies": 800, "steps": 1000, "gravity": "cyclic"}
    printed = ringfield(f"cluster predict {machine} {flags(job)} --ranks 1,4 --json").stdout
    assert rf.cluster.predict(machine, ranks=[1, 4], **job) == json.loads(printed)
    with pytest.raises(ValueError, match="--ranks must be from 1"):
        rf.cluster.predict(machine, ranks=0, **job)

    measured = rf.cluster.bench()
    assert measured["ranks_a_host"] == 2
    assert os.listdir() == []
    measured.save_report("machine.html")
    page = browse("machine.html")
    assert page.titles() == ["Messages", "Collectives", "Gravity on a core", "Maxwell on a core"]
    nbody.init("plummer", 100).write("stars.csv")
    rows = rf.cluster.scale("stars.csv", machine=measured, ranks=[1, 2], steps=5, dt=1e-4)
    assert [row["ranks"] for row in rows] == [1, 2]
    rows.save_report("scale.html")
    assert browse("scale.html").titles() == ["Time", "Efficiency", "Memory"]
    with pytest.raises(rf.RunError, match="energy error"):
        rf.cluster.scale("stars.csv", machine=measured, ranks=[2], steps=50, dt=1.0)


def test_the_import_and_the_command_leave_numpy_alone():
    code = "import sys, ringfield.__main__; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_stub_describes_the_compiled_module():
    Path("allowed").write_text("ringfield._native.__all__")
    command = [sys.executable, "-m", "mypy.stubtest", "--allowlist=allowed", "ringfield._native"]
    subprocess.run(command, check=True)
