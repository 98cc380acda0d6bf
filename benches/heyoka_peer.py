"""Prints the seconds that heyoka takes for a table of bodies. It runs in its own environment."""

import sys
import time

import heyoka
import numpy as np

bodies, g, duration = np.loadtxt(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3])
equations = heyoka.model.nbody(len(bodies), masses=bodies[:, 0], Gconst=g)
integrator = heyoka.taylor_adaptive(equations, bodies[:, 1:].ravel())
start = time.perf_counter()
integrator.propagate_until(duration)
print(time.perf_counter() - start)
