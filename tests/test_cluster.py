"""The cluster commands. No test depends on how long anything takes."""

import json
import os
import re
from pathlib import Path

import pytest
from support import BINARY, ROOT, summary

LARGE = ROOT / "examples" / "large-cluster.json"
TEXTBOOK = ROOT / "examples" / "textbook-cluster.json"
DIPOLE = ROOT / "examples" / "reflector-dipole.oth"


def printed(ranks, command, **environment):
    return json.loads(ranks(f"cluster {command} --json", **environment).stdout)


def test_check_lists_each_rank_and_advises(ringfield, mpirun):
    alone = ringfield("cluster check --threads 1", RINGFIELD_SIMD="scalar").stdout
    assert "none loaded" in alone
    assert ("idle" in alone) == (len(os.sched_getaffinity(0)) > 1)

    crowd = min(len(os.sched_getaffinity(0)) + 1, 17)
    found = printed(mpirun(crowd), "check")
    assert "mpirun" in found["launcher"]
    assert [rank["rank"] for rank in found["ranks"]] == list(range(crowd))
    if crowd < 17:
        assert f"{crowd} ranks share cores" in found["advice"][0]


def test_check_finds_mixed_kernels(ringfield, mpirun):
    if printed(ringfield, "check")["kernel"] == "scalar":
        pytest.skip("this processor has one kernel")
    ranks = mpirun(1)
    first = [*ranks.prefix, "env", "RINGFIELD_SIMD=scalar", BINARY, "cluster", "check"]
    ranks.prefix = [*first, ":", "-n", "1"]
    assert "The kernels are mixed" in ranks("cluster check").stdout


def test_bench_feeds_predict_and_scale(ringfield, mpirun, cluster):
    text = mpirun(2)("cluster bench -o measured").stdout
    machine = json.loads(Path("measured/machine.json").read_text())
    assert machine["latency_seconds"] > 0 < machine["bytes_per_second"]
    assert {at["name"] for at in machine["collectives"]} == {
        "broadcast",
        "reduce",
        "all-reduce",
        "all-gather",
    }
    assert all(word in text for word in ["overlap", "pipeline", "ring double", "stencil"])
    assert sorted(os.listdir("measured")) == [".ringfield", "machine.json", "report.html"]
    mpirun(2).fails("cluster bench -o measured", 2, "not empty")
    ringfield(f"run {cluster} --dt 0.01 --steps 1 -o measured --overwrite")

    case = f"{cluster} --dt 0.01 --steps 20 --softening 0.1"
    rows = printed(mpirun(3), f"scale {case} --ranks 3,1 --machine measured")
    predicted = printed(ringfield, f"predict measured/machine.json {case} --ranks 1,3")
    assert [row["ranks"] for row in rows] == [1, 3]
    assert [row["predicted_seconds"] for row in rows] == [row["seconds"] for row in predicted]
    assert rows[1]["efficiency"] == pytest.approx(rows[0]["seconds"] / rows[1]["seconds"] / 3)
    assert not Path("runs").exists()


def test_scale_starts_its_own_ranks(ringfield, mpirun):
    launcher = " ".join(mpirun(1).prefix[:-2])
    scale = f"scale {DIPOLE} --frequency 2e9 --solver bicgstab --tolerance 0.1 --machine {LARGE}"
    rows = printed(ringfield, f"{scale} --ranks 1,2", RINGFIELD_MPIRUN=launcher)
    assert [(row["ranks"], row["seconds"] > 0) for row in rows] == [(1, True), (2, True)]
    ringfield.fails(f"cluster {scale} --ranks 2", 2, "absent", RINGFIELD_MPIRUN="absent")
    mpirun(2).fails(f"cluster {scale} --ranks 3", 2, "the job has 2 ranks")


def test_bench_without_a_launcher_times_only_the_kernels(ringfield):
    assert "not timed" in ringfield("cluster bench", RINGFIELD_MPIRUN="absent").stderr
    predict = "predict runs/machine-001 --bodies 1000 --steps 10"
    assert [row["ranks"] for row in printed(ringfield, predict)] == [1]
    assert "stop paying" not in ringfield(f"cluster {predict}").stdout
    ringfield.fails(f"cluster {predict} --ranks 2", 2, "two ranks or more")


def with_kernel(kernel):
    machine = json.loads(LARGE.read_text()) | {"kernel": kernel}
    machine["alone"]["gravity"]["ring mixed"] = {"pair_seconds": 1e-10}
    Path("machine.json").write_text(json.dumps(machine))
    return "machine.json"


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (2, "--threads 2"),
        (5, "--precision mixed --threads 1"),
        (3, "--gravity cyclic --threads 1"),
        (4, "--gravity allgather --threads 1"),
    ],
)
def test_a_steps_messages_are_those_of_a_run(ringfield, mpirun, ranks, options):
    ringfield("init plummer -n 4099 -o cluster.hdf5")
    case = f"cluster.hdf5 --dt 0.01 --softening 0.1 --diagnostics-every 9 {options}"
    for steps in [2, 5]:
        mpirun(ranks)(f"run {case} --steps {steps} -o after-{steps}")
    short, long = summary("after-2"), summary("after-5")
    predict = f"predict {with_kernel(long['kernel'])} {case} --steps 5 --ranks {ranks}"
    [row] = printed(ringfield, predict)
    # A summary has the busiest rank's totals, and that rank also deals out the input.
    assert 0.9 * 3 * row["bytes_a_step"] < long["bytes_sent"] - short["bytes_sent"]
    assert long["bytes_sent"] - short["bytes_sent"] <= 3 * row["bytes_a_step"]
    assert long["messages_sent"] - short["messages_sent"] <= 3 * row["messages_a_step"]
    if "gravity cyclic" in options:
        assert long["bytes_sent"] - short["bytes_sent"] == 3 * row["bytes_a_step"]


def test_the_fast_solvers_messages_are_those_of_a_run(ringfield, mpirun):
    case = f"{DIPOLE} --frequency 2.4e9"
    # The second iteration's bytes, and then each one's two more numbers.
    [row] = printed(ringfield, f"predict {LARGE} {case} --ranks 2")
    runs = []
    for tolerance in [1e-2, 1e-9]:
        mpirun(2)(f"em run {case} --tolerance {tolerance} -o out --overwrite")
        runs.append((summary("out")["frequencies"][0]["iterations"], summary("out")["bytes_sent"]))
    (few, short), (many, long) = runs
    assert long - short == sum(row["bytes_a_step"] + 32 * (n - 1) for n in range(few, many))


def test_scale_refuses_a_useless_machine_file_before_it_runs(ringfield, cluster):
    scale = f"cluster scale {cluster} --dt 0.01 --steps 1000000000 --machine {TEXTBOOK}"
    ringfield.fails(scale, 2, "no speed for `ring double`")


def test_predicted_memory_is_a_runs(ringfield):
    def both(bodies):
        ringfield(f"init plummer -n {bodies} -o bodies.hdf5")
        case = "bodies.hdf5 --dt 0.001 --steps 0 --threads 2"
        ringfield(f"run {case} -o out --overwrite")
        [row] = printed(
            ringfield, f"predict {with_kernel(summary('out')['kernel'])} {case} --ranks 1"
        )
        return summary("out")["peak_memory_bytes"], row["memory_bytes"]

    real, predicted = (b - a for a, b in zip(both(10_000), both(70_000), strict=True))
    assert predicted == pytest.approx(real, rel=0.1)


@pytest.mark.parametrize(
    ("solver", "table"),
    [("allgather", [17.30, 8.65, 4.35, 2.20, 1.13]), ("cyclic", [8.68, 4.45, 2.30, 1.26, 0.78])],
)
def test_the_fitted_model_gives_the_textbooks_table(ringfield, solver, table):
    case = f"--bodies 800 --steps 1000 --gravity {solver} --ranks 1,2,4,8,16"
    rows = printed(ringfield, f"predict {TEXTBOOK} {case}")
    assert [row["seconds"] for row in rows] == pytest.approx(table, rel=0.1)


def test_predictions_reach_100000_ranks_and_name_where_ranks_stop_paying(ringfield):
    predict = f"predict {LARGE} --bodies 100000 --steps 1000"
    best = printed(ringfield, f"{predict} --ranks 100000")[0]["worthwhile_ranks"]
    rows = printed(ringfield, f"{predict} --ranks {best},{2 * best}")
    assert rows[0]["efficiency"] >= 0.5 > rows[1]["efficiency"]
    assert f"stop paying past {best} ranks" in ringfield(f"cluster {predict}").stdout

    model = f"predict {LARGE} {DIPOLE} --solver bicgstab"
    assert "estimate" in ringfield(f"cluster {model}").stdout
    assert "estimate" not in ringfield(f"cluster {model} --iterations 300").stdout


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ("12e9", "0", ["line 7", "0.0 is not from"]),
        ("12e9", '"fast"', ["line 7", "string"]),
        ('"overlap"', '"overlay"', ["line 9", "overlay"]),
        ("avx512", "avx3", ["line 5", "avx2"]),
        ('"hosts"', '"format": 2, "hosts"', ["line 3", "format is 2"]),
        ("ring double", "ring triple", ["no speed for `ring double`", "ring triple"]),
        ('"bytes_per_second": 12e9,', "", ["must both be given"]),
    ],
)
def test_a_bad_machine_file_is_explained(anywhere, old, new, phrases):
    Path("machine.json").write_text(LARGE.read_text().replace(old, new))
    anywhere.fails("cluster predict machine.json --bodies 100 --steps 1", 2, *phrases)


def test_bad_options_are_explained(ringfield):
    predict = f"cluster predict {LARGE}"
    ringfield.fails(f"{predict} --bodies 100 --steps 1 --ranks 100001", 2, "1 to 100000")
    ringfield.fails(f"{predict} --bodies 100", 2, "--steps")
    ringfield.fails(f"{predict} {DIPOLE} --steps 5", 2, "do not apply")
    ringfield.fails(f"{predict} --bodies 100 --steps 5 --groups 2", 2, "apply only")
    ringfield.fails("cluster trace --ranks 65", 2, "1 to 64")
    ringfield.fails("cluster trace --algorithm broadcast --root 2", 2, "--root")


def cells(text):
    return [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]


def test_the_ring_pass_is_the_textbooks(ringfield):
    rows = cells(ringfield("cluster trace --ranks 2 --bodies 4").stdout)[4:12]
    assert [(row[-3], row[-1]) for row in rows] == [
        ("f02, 0", "0, −f02"),
        ("f13, 0", "0, −f13"),
        ("f02, 0", "0, −f13"),
        ("f13, 0", "0, −f02"),
        ("f01+f02+f03, f23", "−f01, −f03−f13−f23"),
        ("f12+f13, 0", "0, −f02−f12"),
        ("f01+f02+f03, f23", "0, −f02−f12"),
        ("f12+f13, 0", "−f01, −f03−f13−f23"),
    ]


def test_traces_of_collectives_add_up_to_their_formulas(ringfield):
    text = ringfield("cluster trace --ranks 5 --algorithm allreduce --bytes 400").stdout
    messages = [row for row in cells(text) if any("→" in cell for cell in row)]
    assert len(messages) == 5 * 8
    assert all("0+1+2+3+4" in row for row in messages[15:])
    assert text.count("8 L + 640/B") == 2

    text = ringfield("cluster trace --ranks 5 --algorithm broadcast --bytes 64 --root 3").stdout
    assert (text.count("3 L + 192/B"), text.count("7 L + 112/B")) == (2, 2)
