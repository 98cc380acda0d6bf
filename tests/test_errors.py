"""Each mistake gives one message with its cause and place, on any number of ranks."""

from pathlib import Path

import pytest

RUN = "--dt 0.01 --steps 5"


def with_row(cluster, line, row):
    lines = cluster.read_text().splitlines()
    lines[line - 1] = row
    Path("bad.csv").write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("288,1,0,nan,0,0,0,0", "y is NaN"),
        ("288,-1,0,0,0,0,0,0", "mass is negative"),
        ("288,1,0,0,0,0,0", "too short"),
    ],
)
def test_a_bad_row(anywhere, cluster, row, cause):
    with_row(cluster, 290, row)
    anywhere.fails(f"run bad.csv {RUN}", 2, "bad.csv, line 290", cause)
    assert not Path("runs").exists()


def test_coincident_bodies(anywhere, cluster):
    with_row(cluster, 290, "288," + cluster.read_text().splitlines()[4].split(",", 1)[1])
    phrases = ["bad.csv, line 5 and line 290", "bodies 3 and 288 coincide", "softening"]
    anywhere.fails(f"run bad.csv {RUN}", 2, *phrases)
    anywhere.fails("forces bad.csv --gravity cyclic -o f.csv", 2, *phrases)
    anywhere(f"run bad.csv {RUN} --softening 0.1")


def test_a_state_that_stops_being_finite(anywhere, cluster):
    anywhere.fails(f"run {cluster} --dt 1e200 --steps 50 -o out", 1, "time 1e200", "not finite")
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == [
        "checkpoint.bin",
        "diagnostics.csv",
        "film.bin",
        "report.html",
        "snapshots",
        "structure.csv",
    ]


def test_a_collision(anywhere):
    Path("pair.txt").write_text("1e-99 -1 0 1 0\n1e-99 1 0 -1 0")
    anywhere.fails(
        "run pair.txt --dt 0.25 --until 9 --G 1", 1, "time 1.0", "bodies 0 and 1 coincide"
    )


def test_a_missing_file(anywhere):
    anywhere.fails(f"run absent.csv {RUN}", 2, "absent.csv", "No such file")
    anywhere.fails("run absent.toml", 2, "absent.toml", "No such file")


def test_a_misspelt_key_or_option(anywhere, cluster):
    Path("case.toml").write_text(f'input = "{cluster}"\ndt = 0.1\nsoftenning = 0.1\n')
    anywhere.fails("run case.toml", 2, "case.toml, line 3", "softenning", "mean `softening`")
    anywhere.fails(f"run {cluster} --untill 1", 2, "--untill")


def test_an_unwritable_folder(anywhere, cluster):
    anywhere.fails(f"run {cluster} {RUN} -o {cluster}/out", 2, "cannot write", f"{cluster}/out")
    anywhere.fails(f"forces {cluster} -o absent/f.csv", 2, "cannot write absent/f.csv")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("softening = -1", "softening must be 0 or"),
        ("G = nan", "G must be a number above 0"),
        ('until = "soon"', "`soon` is not a number"),
        ('gravity = "rign"', "mean `ring`"),
        ("snapshot-every = 1", "mean `snapshot_every`"),
        ("threads = 0", "from 1 to 1024"),
        ("dt = 2", "duplicate"),
    ],
)
def test_a_bad_value_in_a_case_file(ringfield, line, cause):
    Path("case.toml").write_text(f'input = "a.csv"\ndt = 1\n\n{line}\n')
    ringfield.fails("run case.toml", 2, "case.toml, line 4", cause)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--until 1 --integrator leapfrog", "give --dt"),
        ("--dt 1", "give --until or --steps"),
        ("--dt 0 --until 1", "--dt must be a number above 0"),
        ("--dt -1e-3 --until 1", "--dt must be a number above 0"),
        ("--dt 1 --until 1 --steps 1", "give one of them"),
        ("--dt 1e-300 --until 1", "past the limit"),
        ("--dt 1 --until 1 --snapshot-every 1e-9", "the limit is 1e6"),
        ("--dt 1 --until 1 --device gpu", "no solver runs on a GPU"),
        ("--dt 1 --until 1 --units si --G 1", "G is 6.67430e-11"),
    ],
)
def test_a_bad_option(ringfield, cluster, options, cause):
    ringfield.fails(f"run {cluster} {options}", 2, cause)


def test_an_unknown_kernel(anywhere, cluster):
    anywhere.fails(f"run {cluster} {RUN}", 2, "RINGFIELD_SIMD", "scalar", RINGFIELD_SIMD="sse")
