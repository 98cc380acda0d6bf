"""The ε = 4 sphere and Sheen's patch in openEMS, on the same grids and PMLs, on one core.

It runs until the energy has fallen by 40 dB, its usual limit. Its times are for the stepping alone:
its set-up, and the far field and spectra that it leaves to other programs, are left out.
"""

import re
import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from benches.fast import MODELS, has_models, seconds
from benches.harness import best, print_header, print_row

Point = tuple[float, float, float]

MODEL = """<?xml version="1.0"?>
<openEMS>
<FDTD NumberOfTimesteps="200000" endCriteria="1e-4" f_max="{top}">
<Excitation Type="0" f0="{centre}" fc="{width}"/>
<BoundaryCond {faces}/>
</FDTD>
<ContinuousStructure CoordSystem="0">
<Properties>{properties}</Properties>
<RectilinearGrid DeltaUnit="1" CoordSystem="0">{lines}</RectilinearGrid>
</ContinuousStructure>
</openEMS>
"""


def at(tag: str, point: Point) -> str:
    return f'<{tag} X="{point[0]}" Y="{point[1]}" Z="{point[2]}"/>'


def box(priority: int, low: Point, high: Point) -> str:
    return f'<Box Priority="{priority}">{at("P1", low)}{at("P2", high)}</Box>'


def part(kind: str, attributes: str, shapes: str, inside: str = "") -> str:
    return f"<{kind} {attributes}><Primitives>{shapes}</Primitives>{inside}</{kind}>"


def describe(meshes: list[Point], layers: int, band: tuple[float, float], parts: list[str]) -> str:
    """Each mesh is its start, its cells and its end. openEMS counts the PML as part of it."""
    lines = ""
    for axis, (start, cells, end) in zip("XYZ", meshes, strict=True):
        nodes = start + (end - start) / cells * np.arange(-layers, cells + layers + 1)
        lines += f"<{axis}Lines>{','.join(f'{node:.9g}' for node in nodes)}</{axis}Lines>"
    faces = " ".join(f'{axis}{end}="PML_{layers}"' for axis in "xyz" for end in ["min", "max"])
    centre, width = band
    fields = {"faces": faces, "lines": lines, "properties": "".join(parts)}
    return MODEL.format(top=centre + width, centre=centre, width=width, **fields)


def sphere() -> str:
    ball = f'<Sphere Priority="1" Radius="0.05">{at("Center", (0, 0, 0))}</Sphere>'
    wave = 'Name="wave" Type="10" Excite="0,0,1" PropDir="-1,0,0" Frequency="1.5e9"'
    parts = [
        part("Material", 'Name="glass"', ball, '<Property Epsilon="4"/>'),
        part("Excitation", wave, box(0, (-0.075,) * 3, (0.075,) * 3)),
    ]
    return describe([(-0.1, 40, 0.1)] * 3, 8, (1.5e9, 1e9), parts)


def patch() -> str:
    top = 0.000795
    metal = box(2, (-1, -1, -1), (1, 1, 0)) + box(2, (0.007391, -1, top), (0.009725, 0.02, top))
    metal += box(2, (0.005446, 0.02, top), (0.017894, 0.036, top))
    gap = box(3, (0.008558, 0.002, 0), (0.008558, 0.002, 0.000265))
    parts = [
        part(
            "Material",
            'Name="board"',
            box(1, (-1, -1, 0), (1, 1, top)),
            '<Property Epsilon="2.2"/>',
        ),
        part("Metal", 'Name="metal"', metal),
        part("Excitation", 'Name="feed" Type="0" Excite="0,0,-1"', gap),
    ]
    meshes: list[Point] = [(0, 60, 0.02334), (0, 100, 0.04), (-0.000265, 17, 0.00424)]
    return describe(meshes, 6, (10.5e9, 9.5e9), parts)


def stepping(text: str) -> tuple[int, float]:
    Path("model.xml").write_text(text)
    command = ["openEMS", "model.xml", "--numThreads=1"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    steps, time = re.findall(r"Time for (\d+) iterations with .* cells : ([\d.]+) sec", output)[0]
    return int(steps), float(time)


def beside_openems(rounds: int) -> None:
    if not has_models():
        return
    print_header(["Model", "openEMS's steps", "Its stepping, s", "Our whole run, s", "Ratio"])
    for name, text in [("sphere_eps4", sphere()), ("sheen_patch", patch())]:
        steps, theirs = stepping(text)
        [ours] = best({name: partial(seconds, MODELS / f"{name}.ofd")}, min(rounds, 3)).values()
        print_row(name, f"{steps:,}", f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.1f}")
