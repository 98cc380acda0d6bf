"""The README's and the tutorials' commands and snippets, and the commands that help to start."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import LAUNCHERS, ROOT, require

PAGES = ["README.md", "docs/python.md", *map(str, sorted(ROOT.glob("docs/tutorials/*.md")))]
# The tests are running, so both of these are.
STARTED_US = {"pip install .\n": "scripts/test", "scripts/test\n": ".ci/run"}
CLAIMS = {
    "astronomy": [r"energy error of [1-9]\.\d+e-1[45]", r"heavy stars 0\.\d+ pc, others 1\.[2-9]"],
    "antenna": [r"2.45 GHz: Z = 74.6 \+ j2.2 Ω.*gain 8.3", r"\n2\.[01]\d dBi"],
    "teaching": ["cyclic: different", "ring: the same bits"],
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: Path(page).stem)
def test_a_pages_blocks_run_in_order(page):
    """With the package's own `ringfield` command. Python's blocks share their variables."""
    launcher = [require(LAUNCHERS["openmpi"][0]), *LAUNCHERS["openmpi"][1:]]
    Path("bin").mkdir()
    Path("bin/mpirun").write_text(f'#!/bin/sh\nexec {shlex.join(launcher)} "$@"\n')
    Path("bin/mpirun").chmod(0o755)
    search = [Path("bin").resolve(), Path(sys.executable).parent, os.environ["PATH"]]
    script = ["import subprocess"]
    for language, block in re.findall(
        r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M
    ):
        if block in STARTED_US:
            assert block.strip() in (ROOT / STARTED_US[block]).read_text()
        elif language == "sh":
            script.append(f"subprocess.run(['bash', '-ec', {block!r}], check=True)")
        else:
            assert language == "python"
            script.append(block)
    done = subprocess.run(
        [sys.executable, "-uWerror", "-c", "\n".join(script)],
        env=os.environ | {"PATH": os.pathsep.join(map(str, search)), "MPI4PY_MPIABI": "openmpi"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=280,
    )
    assert done.returncode == 0, done.stderr
    for claim in CLAIMS.get(Path(page).stem, []):
        assert re.search(claim, done.stdout), done.stdout


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for name, anchor in re.findall(
            r'(?:\]\(|src=")(?!https:)([^)#"]*)#?([^)"]*)', page.read_text()
        ):
            target = page.parent / name if name else page
            assert target.exists(), f"{page}: {name}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{page}: {name}#{anchor}"


def test_every_example_is_written_out_and_none_replaces_a_change(ringfield):
    for line in ringfield("example").stdout.split("\n\n")[0].splitlines():
        command = ringfield(f"example {line.split()[0]} -o cases").stdout.split("ringfield ")[1]
        ringfield(command.replace("nbody ", "") + (" --steps 1" if "nbody" in command else ""))
    written = {path.name: path.read_bytes() for path in Path("cases").iterdir()}
    assert written == {path.name: path.read_bytes() for path in (ROOT / "examples").iterdir()}
    Path("cases/pythagorean.csv").write_text("mine")
    ringfield.fails("example pythagorean -o cases", 2, "pythagorean.csv", "there already")
    ringfield.fails("example pythagoras", 2, "Did you mean `pythagorean`")
    assert Path("cases/pythagorean.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("typed", "offer"),
    [("nb", "nbody"), ("nbody run --integrator her", "hermite"), ("example ti", "tidal-tails")],
)
def test_bash_completes_commands_and_values(ringfield, typed, offer):
    *_, before, last = words = ["ringfield", *typed.split()]
    asking = f"""COMP_WORDS=({" ".join(words)}); COMP_CWORD={len(words) - 1}
        _ringfield ringfield {last} {before}; echo "${{COMPREPLY[@]}}" """
    script = ringfield("completions bash").stdout + asking
    assert subprocess.check_output(["bash"], input=script, text=True).split() == [offer]
