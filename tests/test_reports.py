"""Reports, as headless Chromium shows them with no network."""

import base64
import json
import re
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, snapshot, summary, table

EXAMPLES = ROOT / "examples"
MARKUP = "</title></script><img src=x onerror=alert(1)> <b>&amp; =1+1"
EVERY_PLOT = f"""OpenTHFD 1 0
title = {MARKUP}
xmesh = -0.04 16 0.04
ymesh = -0.04 16 0.04
zmesh = -0.0525 21 0.0525
material = 1 2.5 0 1 0
geometry = 1 1 0 0 0 0 -0.0225 0.0225
geometry = 2 2 0.01 0.03 -0.01 0.01 -0.01 0.01
geometry = 2 13 -0.03 -0.01 -0.01 0.01 -0.01 0.01
geometry = 1 33 -0.03 -0.025 0 0.02 0 0.01 0.01 0.03
geometry = 2 53 0.02 0.04 0 -0.02 0.02 0.02 0 0
feed = Z 0 0 0 1 0 50
load = Z 0 0 0.01 R 5
point = Z 0 0.015 0 +Y
point = Z 0 0.025 0
frequency = 2.5e9 3.5e9 2
plotzin = 2 -200 300 5
plotfar0d = 90 0 1
plotfar1d = X 36
plotfar1d = H 36 60
far1dcomponent = 1 0 1
far1dscale = -30 10 4
plotfar2d = 6 12
far2dcomponent = 1 1 0 0 0 0 0
plotnear1d = H Y 0 0.01
plotnear2d = Ez Y 0
end
"""


def figures(path):
    data = re.search(r'<script id="data"[^>]*>(.*?)</script>', Path(path).read_text(), re.S)
    return {figure["title"]: figure for figure in json.loads(data[1])}


def numbers(array):
    return np.frombuffer(base64.b64decode(array["bdata"]), array["dtype"])


def shots(path):
    film = figures(path)["Bodies"]["film"]
    shape = len(film["times"]), film["count"], film["width"]
    return np.array(film["times"]), numbers(film["coordinates"]).reshape(shape)[:, :, :3]


def test_a_few_bodies_play_turn_and_show_their_orbits(ringfield, browse):
    header, *rows = (EXAMPLES / "figure-eight.csv").read_text().splitlines()
    Path("three.csv").write_text(
        "\n".join([f"{header},name", *(f'{row},"{MARKUP}"' for row in rows)])
    )
    ringfield("run three.csv --until 6.32591398 -o out")
    page = browse("out/report.html")
    assert page.titles() == ["Bodies", "Orbits", "Energy", "Time on each rank"]
    assert "gauss" in page.text()
    bodies = page.figure("Bodies")

    def x():
        return bodies.locator(".plot").evaluate("plot => plot.data[0].x")

    # After a third of a period, each body is where another began.
    start = table(EXAMPLES / "figure-eight.csv")[:, -6]
    np.testing.assert_allclose(x(), start, atol=1e-5)
    bodies.get_by_label("Time").evaluate("own => { own.value = 1000 / 3; own.oninput() }")
    assert abs(np.array(x()) - start).max() > 0.5
    np.testing.assert_allclose(sorted(x()), sorted(start), atol=5e-3)
    paused = bodies.locator("output").text_content()
    bodies.get_by_text("Play").click()
    page.until(lambda: bodies.locator("output").text_content() != paused)

    def eye():
        live = "plot => plot._fullLayout.scene._scene.getCamera().eye"
        return np.array(list(bodies.locator(".plot").evaluate(live).values()))

    before = eye()
    page.drag(bodies.locator(".plot"), lambda: abs(eye() - before).max() > 0.1)
    turned, held = eye(), bodies.locator("output").text_content()
    page.until(lambda: bodies.locator("output").text_content() != held)
    assert abs(eye() - before).max() > 0.1
    page.until(
        lambda: (
            page.page.mouse.wheel(0, -100) or np.linalg.norm(eye()) < np.linalg.norm(turned) - 0.05
        )
    )

    assert page.figure("Orbits").locator(".legendtext").first.text_content() == MARKUP
    assert "<path" in page.save("Orbits", "SVG").read_text()
    assert page.save("Bodies", "PNG").read_bytes().startswith(b"\x89PNG")


def test_a_cluster_shows_its_radii_and_each_ranks_time(ringfield, mpirun, launcher, browse):
    ringfield("init plummer -n 2500 --units cluster -o stars.hdf5")
    run = "run stars.hdf5 --dt 0.001 --steps 20 --softening 0.1 --diagnostics-every 0.002"
    ringfield(f"{run} -o alone")
    mpirun(3)(f"{run} -o out")
    ours, alone = figures("out/report.html"), figures("alone/report.html")
    assert ours["Bodies"] == alone["Bodies"]
    times, positions = shots("out/report.html")
    np.testing.assert_allclose(times, np.linspace(0, 0.02, 21) * 977.79222, rtol=1e-6)  # in kyr
    assert set(positions[-1, :, 0]) < set(snapshot("out/final.hdf5")[:, 2].astype("f4"))
    for trace, key in zip(
        ours["Time on each rank"]["views"][0]["traces"],
        ["compute", "communication", "io"],
        strict=True,
    ):
        assert list(numbers(trace["y"])) == [rank[key] for rank in summary("out")["rank_seconds"]]
    if launcher == "openmpi":
        page = browse("out/report.html")
        page.try_every_view()
        half_mass = table("out/structure.csv")[5, 9]
        assert f"50% : {half_mass:.6g}" in page.point_at("Lagrangian radii")
        assert "radius (pc)" in page.text()
        assert "of the 2500 bodies are shown" in page.text()


def test_every_plot_that_a_model_asks_for_is_there(ringfield, browse):
    Path("all.oth").write_text(EVERY_PLOT)
    ringfield("em run all.oth -o out")
    page = browse("out/report.html")
    assert page.page.title() == MARKUP == page.page.locator("h1").text_content()
    assert page.titles() == [
        "Geometry",
        "Impedance",
        "S-parameters",
        "Reflection at the feeds",
        "Smith chart",
        "Coupling",
        "Gain",
        "Far field towards θ = 90°, φ = 0°",
        "Far field at φ = 90°",
        "Far field at θ = 60°",
        "Far field in space",
        "Near field H at x = 10 mm, z = -2.5 mm",
        "Near field Ez at y = 0 mm",
        "Convergence",
        "Time on each rank",
    ]
    page.try_every_view()
    resistance = summary("out")["frequencies"][1]["impedance"][0][0]
    assert f"resistance : {resistance:.6g}" in page.point_at("Impedance")

    drawn = figures("out/report.html")
    assert drawn["Impedance"]["views"][0]["layout"]["yaxis"]["range"] == [-200, 300]
    cut = next(own for own in drawn["Far field at θ = 60°"]["views"] if own["label"] == "3 GHz")
    assert [trace["name"] for trace in cut["traces"]] == ["total", "θ", "φ", "RHCP", "LHCP"]
    assert cut["layout"]["polar"]["radialaxis"]["range"] == [-30, 10]
    rows = np.genfromtxt("out/far_field.csv", delimiter=",", names=True, dtype=None)
    gains = rows["gain_dbi"][(rows["hz"] == 3e9) & (rows["request"] == "cut2")]
    np.testing.assert_allclose(numbers(cut["traces"][0]["customdata"]), gains, rtol=1e-6)
    assert len(drawn["Far field in space"]["views"]) == 3 * 2

    written = Path("out/report.html").read_bytes()
    ringfield("report out")
    assert Path("out/report.html").read_bytes() == written
    Path("out/far_field.csv").write_text("changed\n")
    ringfield("report out -o other.html")
    assert "missing or changed" in Path("other.html").read_text()


def test_a_model_is_drawn_before_it_is_solved(anywhere, request):
    scatterer = re.sub(r"(feed|load|point) =.*\n", "", EVERY_PLOT)
    lost = "geometry = 2 1 0.001 0.002 0.001 0.002 0.001 0.002"
    Path("wave.oth").write_text(scatterer.replace("end", f"planewave = 60 30 1\n{lost}"))
    assert "drawn in model.html" in anywhere("em check wave.oth -o model.html").stdout
    anywhere.fails("em check wave.oth -o wave.oth", 2, "must end in .html")
    if anywhere.ranks == 1:
        page = request.getfixturevalue("browse")("model.html")
        assert page.titles() == ["Geometry"]
        assert "plane wave" in page.text()
        assert "covers no sample" in page.text()


def test_a_prediction_is_drawn(ringfield, browse):
    machine = EXAMPLES / "large-cluster.json"
    printed = ringfield(f"cluster predict {machine} --bodies 1e6 --steps 10 --json -o curves.html")
    total = figures("curves.html")["Time"]["views"][0]["traces"][0]
    assert list(numbers(total["y"])) == [row["seconds"] for row in json.loads(printed.stdout)]
    assert browse("curves.html").titles() == ["Time", "Speed-up", "Efficiency", "Memory"]


def test_a_run_is_drawn_while_it_goes_on_and_when_it_stops(ringfield, cluster):
    run = f"run {cluster} --dt 1e-4 --until 1e4 --softening 0.1 --snapshot-every 0.1 -o out"
    with ringfield.started(run) as job:
        while not Path("out/snapshots/snapshot_000003.hdf5").exists():
            assert job.poll() is None
            time.sleep(0.01)
        ringfield("report out -o live.html")
        job.send_signal(signal.SIGINT)
        assert job.wait(60) == 75
    assert "has not finished" in Path("live.html").read_text()
    times, positions = shots("live.html")
    assert times[0] == 0
    assert times[-1] >= 0.3
    last = snapshot(f"out/snapshots/snapshot_{round(times[-1] / 0.1):06}.hdf5")
    np.testing.assert_array_equal(positions[-1], last[:, 2:5].astype("f4"))
    assert "stopped as asked" in Path("out/report.html").read_text()


@pytest.mark.parametrize("steps", ["--dt 0.01 --softening 0.1", "--integrator hermite"])
def test_an_extended_run_is_drawn_from_its_start(anywhere, cluster, steps):
    anywhere(f"run {cluster} {steps} --until 0.5 -o out")
    anywhere("resume out --until 2")
    times, positions = shots("out/report.html")
    assert (times[0], times[-1]) == (0, 2)
    assert 50 < len(times) < 125
    assert np.diff(times).min() >= 0
    assert np.diff(times).max() < 0.1
    assert np.median(abs(np.diff(positions, axis=0))) < 0.03


def test_a_failed_run_says_why_and_no_report_leaves_none(ringfield, cluster):
    ringfield.fails(f"run {cluster} --dt 0.5 --until 50 -o out", 1, "energy error")
    assert "not to be trusted" in Path("out/report.html").read_text()
    ringfield(f"run {cluster} --until 0.1 -o out --overwrite --no-report")
    assert not any(Path("out", name).exists() for name in ["report.html", "film.bin"])
    ringfield("report out")
    assert shots("out/report.html")[0][-1] == 0.1
    ringfield.fails("report .", 2, "holds no run")


@pytest.mark.parametrize("name", ["nbody", "gauss", "hermite", "em"])
def test_a_folder_of_format_1_is_drawn(ringfield, name):
    shutil.copytree(ROOT / "tests" / "fixtures" / f"{name}-format-1", "out")
    ringfield("report out")
    assert ("Impedance" if name == "em" else "Bodies") in figures("out/report.html")


@pytest.mark.parametrize("bodies", [0, 1, 24, 2500, 90_000])
def test_no_gravity_report_reaches_ten_megabytes(ringfield, bodies):
    # Test bodies make steps cheap.
    ringfield(f"init asteroid-belt -n {max(bodies, 2) - 2} -o belt.csv")
    lines = Path("belt.csv").read_text().splitlines(keepends=True)
    Path("belt.csv").write_text("".join(lines[: bodies + 1]))
    steps = 20_000 if bodies < 100 else 130
    ringfield(f"run belt.csv --dt 0.01 --steps {steps} --diagnostics-every 0.02 -o out")
    assert Path("out/report.html").stat().st_size < 9e6


def test_no_maxwell_report_reaches_ten_megabytes(ringfield):
    dots = [f"geometry = 2 2 {x} {x + 0.006} 0.01 0.02 0 0.01" for x in np.linspace(0, 0.02, 300)]
    requests = ["plotfar1d = Z 2000"] * 20 + ["plotnear2d = Ex Y 0", "plotnear1d = E Z 0 0"] * 100
    points = [f"point = Z 0.03 {y} 0" for y in np.linspace(-0.03, 0.03, 20)]
    lists = ["frequency1 = 2.5e9 3.5e9 4000", "frequency2 = 3e9 3.1e9 1", "plotfar2d = 180 360"]
    Path("big.oth").write_text(
        EVERY_PLOT.replace("plotnear", "#").replace(
            "end", "\n".join(dots + requests + points + lists)
        )
    )
    ringfield("em run big.oth -o out")
    assert Path("out/report.html").stat().st_size < 9e6
    assert sum(title.startswith("Near") for title in figures("out/report.html")) == 2


def test_scikit_rf_reads_a_touchstone_file_whose_title_has_markup(ringfield):
    import skrf

    Path("all.oth").write_text(EVERY_PLOT.replace(MARKUP, f"{MARKUP} # MHz Z MA R 1 ! Ω"))
    ringfield("em run all.oth -o out")
    solved, feed = summary("out")["frequencies"], skrf.Network("out/feed1.s1p")
    np.testing.assert_array_equal(feed.f, [at["hz"] for at in solved])
    np.testing.assert_allclose(feed.z[:, 0, 0], [complex(*at["impedance"][0]) for at in solved])
    assert MARKUP in feed.comments
    line = skrf.Network("out/ports.s1p")
    np.testing.assert_allclose(line.s_db[:, 0, 0], [at["s_db"][0] for at in solved])
    assert not any("onerror" in path.read_text() for path in Path("out").rglob("*.csv"))


def test_a_run_that_broke_down_is_drawn_again_in_order(ringfield):
    Path("fall.csv").write_text("mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n1,1,0,0,0,0,0\n")
    ringfield.fails("run fall.csv --until 2 --snapshot-every 0.25 -o out", 1, "collide")
    ringfield("report out")
    times = shots("out/report.html")[0]
    assert np.diff(times).min() >= 0
    assert times[-1] == pytest.approx(np.pi / 4)


def test_a_planet_is_seen_among_its_asteroids(ringfield):
    ringfield(f"run {EXAMPLES}/kirkwood-gaps.toml --until 12 -o out")
    bodies = figures("out/report.html")["Bodies"]
    assert "body 1" in bodies["traces"][0]["text"]
    assert bodies["layout"]["scene"]["xaxis"]["range"][1] > 4.9
