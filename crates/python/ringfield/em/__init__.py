"""Maxwell's equations in the frequency domain: models, runs and their results.

Units are SI, angles are degrees, and time goes as exp(+jωt).
"""

from ._model import Model, mesh
from ._parts import (
    PML,
    Box,
    Cut,
    Cylinder,
    Dispersive,
    Ellipsoid,
    Feed,
    Frustum,
    Load,
    Material,
    NearRequest,
    PlaneWave,
    Point,
    Prism,
)
from ._results import Check, NearField, Result
from ._runs import ResumeOptions, RunOptions, SolveOptions, check, resume, run

__all__ = [
    "PML",
    "Box",
    "Check",
    "Cut",
    "Cylinder",
    "Dispersive",
    "Ellipsoid",
    "Feed",
    "Frustum",
    "Load",
    "Material",
    "Model",
    "NearField",
    "NearRequest",
    "PlaneWave",
    "Point",
    "Prism",
    "Result",
    "ResumeOptions",
    "RunOptions",
    "SolveOptions",
    "check",
    "mesh",
    "resume",
    "run",
]
