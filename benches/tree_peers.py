"""Prints the least time of a peer on `bodies.npz`, and leaves its accelerations in `peer.npy`."""

import sys
import timeit

import fmm3dpy
import numpy as np
import pytreegrav

name, accuracy, rounds = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
with np.load("bodies.npz") as stored:
    positions, masses = stored["positions"], stored["masses"]


def evaluate(count: int) -> None:
    x, m = positions[:count], masses[:count]
    if name == "pytreegrav":
        found = pytreegrav.Accel(x, m, theta=accuracy, method="tree", parallel=False)
    else:
        found = 4 * np.pi * fmm3dpy.lfmm3d(eps=accuracy, sources=x.T, charges=m, pg=2).grad.T
    np.save("peer.npy", found)


# The first call compiles pytreegrav.
evaluate(2000)
print(min(timeit.repeat(lambda: evaluate(len(masses)), number=1, repeat=rounds)))
