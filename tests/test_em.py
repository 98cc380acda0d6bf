"""Maxwell models through the command line."""

import itertools
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BINARY, ROOT, em_results, summary

DIPOLE = """OpenTHFD 1 0
title = a <small> dipole
xmesh = -0.04 12 0.04
ymesh = -0.04 12 0.04
zmesh = -0.055 4 -0.025 7 0.025 4 0.055
geometry = 1 1 0 0 0 0 -0.025 0.025
feed = Z 0 0 0 1 0 50
frequency1 = 2e9 3e9 4
frequency2 = 2.5e9 2.5e9 0
"""


def model(*lines, text=DIPOLE):
    Path("model.oth").write_text(text + "\n".join(lines))
    return "model.oth"


def columns(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding=None, ndmin=1)


def vtk_arrays(path):
    data, arrays = Path(path).read_bytes(), {}
    for name, width in [("E_magnitude", 1), ("E_real", 3), ("E_imaginary", 3)]:
        head, rest = data[data.index(name.encode()) :].split(b"\n", 1)
        count = int(head.split()[2])
        arrays[name] = np.frombuffer(rest, ">f8", width * count).reshape(count, width)
    return arrays


def test_the_readmes_example_is_matched_and_directive(ringfield):
    shutil.copy(ROOT / "examples" / "reflector-dipole.oth", ".")
    assert "warning" not in ringfield("em run reflector-dipole.oth -o out").stderr
    cut = columns("out/far_field.csv")
    assert cut["phi"][cut["gain_dbi"].argmax()] in (0, 360)
    assert 6 < cut["gain_dbi"].max() < 8.5
    assert len(summary("out")["resonances"]) == 1


def test_slabs_groups_and_threads_change_no_byte_of_bicgstab(ringfield, mpirun):
    run = f"em run {model('plotnear2d = H Y 0.01', 'plotnear1d = E X 0 0', 'point = Z 0.02 0 0')}"
    run += " --solver bicgstab"
    ringfield(f"{run} --threads 1 -o alone")
    for ranks, options in [(2, ""), (3, "-n 2 --groups 1"), (5, "--groups 2"), (3, "--groups 3")]:
        mpirun(ranks)(f"{run} {options} -o shared --overwrite")
        assert em_results("shared") == em_results("alone")
    assert summary("shared")["settings"]["groups"] == 3


def test_ranks_beyond_the_cells_are_idle(ringfield, mpirun):
    run = f"em run {model()} --frequency 3e9 --solver bicgstab"
    ringfield(f"{run} -o alone")
    assert "leave 2 of the ranks idle" in mpirun(14)(f"{run} -o shared").stderr
    assert em_results("shared") == em_results("alone")


def test_the_files_agree_with_the_summary(ringfield):
    ringfield(
        f"em run {model('plotfar2d = 18 36', 'plotnear2d = E X 0', 'plotnear1d = Ez Z 0 0')} -o out"
    )
    found, spectrum = summary("out"), columns("out/spectrum.csv")
    assert (found["cells"], found["unknowns"]) == ([12, 12, 15], 2 * 12 * 13 * 16 + 13 * 13 * 15)
    z = np.array([complex(*at["impedance"][0]) for at in found["frequencies"]])
    reflection = (z - 50) / (z + 50)
    np.testing.assert_array_equal(spectrum["feed1_resistance_ohm"], z.real)
    np.testing.assert_allclose(spectrum["feed1_susceptance_ms"], 1e3 * (1 / z).imag)
    np.testing.assert_allclose(
        spectrum["feed1_vswr"], (1 + abs(reflection)) / (1 - abs(reflection))
    )
    touchstone = np.loadtxt("out/ports.s1p", comments=["!", "#"])
    np.testing.assert_allclose(touchstone[:, 1] + 1j * touchstone[:, 2], reflection)
    assert "# Hz S RI R 50\n" in Path("out/ports.s1p").read_text()

    assert ["efficiency" in at for at in found["frequencies"]] == [False, False, True, False, False]
    at, sphere = found["frequencies"][2], columns("out/far_field.csv")
    assert 0 <= at["peak_gain_dbi"] - sphere["gain_dbi"].max() + 1e-6 < 0.05
    assert at["total_efficiency"] == pytest.approx(1 - abs(reflection[2]) ** 2)
    history = columns("out/residuals.csv")
    assert history[history["hz"] == 2.5e9][-1].tolist() == (2.5e9, at["iterations"], at["residual"])

    plane, line = vtk_arrays("out/fields/plane1_0003.vtk"), columns("out/fields/line1_0003.csv")
    np.testing.assert_array_equal(plane["E_real"].reshape(16, 13, 3)[:, 6, 2], line["Ez_re"])
    # The gap's volt, over its length, is shared by the nodes at its ends.
    assert line["Ez_re"][7] == pytest.approx(-0.5 / (0.05 / 7))


def test_feeds_that_act_together_are_labelled_active(ringfield):
    ringfield(f"em run {model('feed = Z 0.02 0 0 1 0 75')} --frequency 3e9 -o out")
    (found,) = summary("out")["frequencies"]
    assert found["impedance_is_active"]
    assert "s_db" not in found
    assert sorted(path.name for path in Path("out").glob("*.s?p")) == [
        "feed1_active.s1p",
        "feed2_active.s1p",
    ]
    assert "feed2_active_resistance_ohm" in columns("out/spectrum.csv").dtype.names


def test_the_stored_matrix_gives_the_stencils_impedance(anywhere):
    for operator in ["stencil", "matrix"]:
        options = f"--solver bicgstab --operator {operator} --tolerance 1e-10 -o {operator}"
        anywhere(f"em run {model()} --frequency 3e9 {options}")
    found = [summary(operator)["frequencies"][0]["impedance"] for operator in ["stencil", "matrix"]]
    np.testing.assert_allclose(*found, rtol=1e-7)


def test_a_models_solver_line_only_makes_the_solve_stricter(ringfield):
    def solved(line, options=""):
        ringfield(f"em run {model(line)} --frequency 3e9 {options} -o out --overwrite")
        return summary("out")["frequencies"][0]["residual"], summary("out")["settings"][
            "max_iterations"
        ]

    default, _ = solved("")
    assert solved("solver = 5 5 1e-2") == (default, 100_000)
    residual, limit = solved("solver = 200000 50 1e-11")
    assert (residual < 1e-11, limit) == (True, 200_000)
    assert solved("solver = 5 5 1e-11", "--tolerance 1e-3")[0] > 1e-5


def test_a_solve_that_does_not_converge_leaves_no_result(anywhere):
    run = f"em run {model()} --max-iterations 2 -o out"
    anywhere.fails(run, 1, "did not converge at 2.5e9 Hz", "the residual is", "after 2 iterations")
    left = {path.name for path in Path("out").glob("[!.]*")}
    assert left == {"checkpoint.bin", "report.html", "residuals.csv"}


def test_a_bad_model_is_refused_once_with_its_line(anywhere):
    anywhere.fails(
        f"em run {model('plotfar1D = X 72', 'rfed = 5')}", 2, "model.oth, line 11", "mean `rfeed`"
    )
    anywhere.fails(f"em check {model('rfeed = 5,5')}", 2, "model.oth, line 10", '"5,5"')
    anywhere.fails(f"em run {model()} --groups 9", 2, "--groups")
    anywhere.fails(f"em run {model()} --frequency 3", 2, "frequencies in hertz")
    anywhere.fails(f"em run {model('xmesh = -40 12 40')}", 2, "Lengths are in metres")
    anywhere.fails("em run absent.oth", 2, "absent.oth")
    assert not Path("runs").exists()


def test_check_gives_the_size_and_the_doubts(ringfield):
    lines = [
        "geometry = 1 1 0.001 0.002 0.001 0.002 0 0.001",
        "geometry = 1 1 -0.04 0 -0.04 0.04 0.025 0.025",
    ]
    report = ringfield(f"em check {model(*lines, 'load = Y -0.02 0.01 0.025 R 50')}").stdout
    for phrase in [
        "12 × 12 × 15",
        "7527",
        "13.3",
        "fast, with layers across",
        "line 10: this shape covers no",
        "line 12: a conductor shorts",
    ]:
        assert phrase in report
    assert not Path("runs").exists()


def test_a_grid_too_large_is_refused_with_its_size(anywhere):
    huge = model(*(f"{axis}mesh = -1 20000 1" for axis in "xyz"))
    anywhere.fails(f"em run {huge}", 2, "20000 × 20000 × 20000 cells needs 2.33 PB")
    assert not Path("runs").exists()


def test_a_limit_on_the_address_space_counts_as_memory():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    command = [BINARY, "em", "run", model(*(f"{axis}mesh = -1 200 1" for axis in "xyz"))]
    result = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (result.returncode, "GB of memory in each process" in result.stderr) == (2, True)


@pytest.mark.parametrize(("solver", "most"), [("bicgstab", 114), ("fast", 90)])
def test_a_rank_needs_few_bytes_for_each_of_its_unknowns(mpirun, solver, most):
    def measure(cells):
        meshes = [
            f"xmesh = -1 {cells} 1",
            "ymesh = -1 63 1",
            "zmesh = -1 63 1",
            "plotnear2d = E Z 0",
        ]
        options = f"--frequency 5e8 --tolerance 0.9 --solver {solver}"
        mpirun(2)(f"em run {model(*meshes)} {options} -o out --overwrite")
        return np.array([summary("out")["peak_memory_bytes"], summary("out")["unknowns"] / 2])

    memory, unknowns = measure(240) - measure(40)
    assert memory / unknowns < most


def test_the_frequencies_before_a_failure_are_kept(ringfield):
    solve = f"em run {model()} --solver bicgstab"
    ringfield(f"{solve} -o sweep")
    pairs = itertools.combinations(summary("sweep")["frequencies"], 2)
    easy, hard = next((a, b) for a, b in pairs if a["iterations"] < b["iterations"])
    run = f"{solve} --max-iterations {easy['iterations']} --frequency {easy['hz']}"
    ringfield(f"{run} -o first")
    ringfield.fails(f"{run},{hard['hz']} -o out", 1, "did not converge")
    for name in ["ports.s1p", "spectrum.csv", "far_field.csv"]:
        assert Path("out", name).read_bytes() == Path("first", name).read_bytes()


def test_what_cannot_be_measured_is_named_and_left_out(ringfield):
    lines = ["point = Z 0 0 0.015", "plotfar2d = 2 2"]
    text = DIPOLE.replace("frequency2", "#")
    warnings = ringfield(f"em run {model(*lines, text=text)} -o out").stderr
    assert "line 10: this point is in a conductor" in warnings
    assert "no frequency2" in warnings
    assert "s11_db" not in columns("out/spectrum.csv").dtype.names
