"""A model to and from the plain values that serde makes of Rust's `ModelFile`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arguments import floats, plain, whole
from .._errors import Error, InputError, rewording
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

if TYPE_CHECKING:
    from ._model import Model

_AXES = ("x", "y", "z")
_WAYS = ("+x", "-x", "+y", "-y", "+z", "-z")
_FILLINGS = ("vacuum", "metal")
_ELEMENTS = {"R": "Resistor", "C": "Capacitor", "L": "Inductor"}
_FIELDS = {"E": "Electric", "H": "Magnetic"}
_BOUNDARIES: dict[str, Any] = {
    "mur": "Mur",
    "periodic": {"Periodic": {"floquet": False}},
    "floquet": {"Periodic": {"floquet": True}},
}
# The parts of these lists get line numbers in turn, by which messages name them.
_NUMBERED = ("shapes", "feeds", "loads", "points")


@contextmanager
def naming_parts(model: Model) -> Iterator[None]:
    """Makes errors and warnings say `shapes[2]` in place of a line."""

    def part(match: re.Match[str]) -> str:
        place = int(match[1]) - 1
        for name in _NUMBERED:
            if place < len(getattr(model, name)):
                return f"{name}[{place}]"
            place -= len(getattr(model, name))
        return match[0]

    def reword(text: str) -> str:
        return re.sub(r"\bline (\d+)", part, text)

    token = rewording.set(reword)
    try:
        yield
    except Error as error:
        error.args = (reword(str(error)),)
        raise
    finally:
        rewording.reset(token)


def _choice(value: object, name: str, choices: Sequence[str]) -> int:
    folded = [choice.lower() for choice in choices]
    if not (isinstance(value, str) and value.lower() in folded):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return folded.index(value.lower())


def _named(value: object, name: str, choices: dict[str, Any]) -> Any:
    return list(choices.values())[_choice(value, name, list(choices))]


def _number(value: Any, name: str) -> float:
    return float(floats([value], name, 1)[0])


def _numbers(part: Any, name: str, *keys: str) -> dict[str, float]:
    return {key: _number(getattr(part, key), f"{name}.{key}") for key in keys}


def _range(part: Any, name: str, key: str) -> Any:
    ends = getattr(part, key)
    return floats([ends, ends] if np.isscalar(ends) else ends, f"{name}.{key}", 2).tolist()


def _each(model: Model, name: str, *kinds: type) -> Iterator[tuple[Any, str]]:
    for place, part in enumerate(getattr(model, name)):
        if not isinstance(part, kinds):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise TypeError(f"{name}[{place}] must be a {wanted}, not {type(part).__name__}")
        yield part, f"{name}[{place}]"


def _solid(shape: Any, name: str) -> dict[str, Any]:
    if isinstance(shape, Box | Ellipsoid):
        kind = "Box" if isinstance(shape, Box) else "Ellipsoid"
        return {kind: [_range(shape, name, axis) for axis in _AXES]}
    axis = _choice(shape.axis, f"{name}.axis", _AXES)
    if isinstance(shape, Cylinder):
        return {"Cylinder": {"axis": axis, "ranges": [_range(shape, name, own) for own in _AXES]}}
    along = {"axis": axis, "span": _range(shape, name, "span")}
    if isinstance(shape, Prism):
        corners = floats(shape.corners, f"{name}.corners", 3, 2).tolist()
        return {"Prism": along | {"corners": corners}}
    centre = floats(shape.center, f"{name}.center", 2).tolist()
    widths = floats(shape.widths, f"{name}.widths", 2, 2).tolist()
    return {"Frustum": along | {"centre": centre, "widths": widths, "is_round": bool(shape.round)}}


def _shapes(model: Model, lines: Iterator[int]) -> dict[str, Any]:
    ids: dict[tuple[str, tuple[tuple[str, float], ...]], int] = {}
    shapes = []
    for shape, name in _each(model, "shapes", Box, Ellipsoid, Cylinder, Prism, Frustum):
        if isinstance(shape.material, Material | Dispersive):
            kind = "Plain" if isinstance(shape.material, Material) else "Dispersive"
            keys = shape.material.__dataclass_fields__
            constants = tuple(_numbers(shape.material, f"{name}.material", *keys).items())
            material = ids.setdefault((kind, constants), len(_FILLINGS) + len(ids))
        else:
            material = _choice(shape.material, f"{name}.material, unless a Material,", _FILLINGS)
        shapes.append({"material": material, "solid": _solid(shape, name), "line": next(lines)})
    return {"shapes": shapes, "materials": [{kind: dict(constants)} for kind, constants in ids]}


def _place(part: Feed | Load | Point, name: str, lines: Iterator[int]) -> dict[str, Any]:
    axis = _choice(part.direction, f"{name}.direction", _AXES)
    position = floats(part.at, f"{name}.at", 3).tolist()
    return {"axis": axis, "position": position, "line": next(lines)}


def _source(model: Model, lines: Iterator[int]) -> dict[str, Any]:
    if bool(model.feeds) == (model.plane_wave is not None):
        raise InputError("a model has feeds or a plane_wave, and not both")
    if wave := model.plane_wave:
        part = _choice(wave.polarization, "plane_wave.polarization", ("theta", "phi"))
        way = _numbers(wave, "plane_wave", "theta", "phi")
        return {"PlaneWave": {"from": way, "is_vertical": part == 0}}
    feeds = [
        {
            "place": _place(feed, name, lines),
            "reference_impedance": _number(feed.impedance, f"{name}.impedance"),
            **_numbers(feed, name, "volts", "phase", "delay"),
        }
        for feed, name in _each(model, "feeds", Feed)
    ]
    resistance = _number(model.feed_resistance, "feed_resistance")
    return {"Feeds": {"feeds": feeds, "resistance": resistance}}


def _boundaries(model: Model) -> list[Any]:
    given = [model.boundary] * 3 if isinstance(model.boundary, str | PML) else model.boundary
    if not isinstance(given, Sequence) or len(given) != 3:
        raise InputError("boundary must be a name or a PML() for all axes, or three of those")
    return [
        {
            "Pml": {
                "layers": whole(own.layers, "boundary.layers"),
                **_numbers(own, "boundary", "order", "reflection"),
            }
        }
        if isinstance(own, PML)
        else _named(own, "boundary, unless a PML,", _BOUNDARIES)
        for own in given
    ]


def _requests(model: Model) -> dict[str, Any]:
    far: list[dict[str, Any]] = []
    if model.far_direction is not None:
        theta, phi = floats(model.far_direction, "far_direction", 2).tolist()
        far.append({"Direction": {"theta": theta, "phi": phi}})
    for cut, name in _each(model, "far_cuts", Cut):
        if (cut.theta is None) == (cut.phi is None):
            raise InputError(f"{name} must have a theta or a phi, and not both")
        kind, angle = ("Vertical", "phi") if cut.theta is None else ("Horizontal", "theta")
        far.append(
            {kind: {"divisions": whole(cut.steps, f"{name}.steps"), **_numbers(cut, name, angle)}}
        )
    if model.far_sphere is not None:
        steps = floats(model.far_sphere, "far_sphere", 2)
        far.append({"Sphere": [whole(own, "far_sphere") for own in steps]})
    near = [
        {
            "field": _named(own.field, f"{name}.field", _FIELDS),
            "at": [at if at is None else _number(at, name) for at in (own.x, own.y, own.z)],
            "with_incident": bool(own.incident),
        }
        for own, name in _each(model, "near_fields", NearRequest)
    ]
    return {"far": far, "near": near}


def described(model: Model) -> dict[str, Any]:
    lines, way = count(1), _choice(model.propagation, "propagation", _WAYS)
    hertz = [
        floats(np.atleast_1d(getattr(model, name)), name, None).tolist()
        for name in ("frequencies", "field_frequencies")
    ]
    return {
        "title": " ".join(str(model.title).splitlines()),
        "model": {
            "mesh": [floats(getattr(model, axis), axis, None).tolist() for axis in _AXES],
            **_shapes(model, lines),
            "source": _source(model, lines),
            "loads": [
                {
                    "place": _place(load, name, lines),
                    "element": {
                        _named(load.kind, f"{name}.kind", _ELEMENTS): _number(load.value, name)
                    },
                }
                for load, name in _each(model, "loads", Load)
            ],
            "points": [_place(own, name, lines) for own, name in _each(model, "points", Point)],
            "propagation": (way // 2, way % 2 == 0),
            "boundaries": _boundaries(model),
        },
        "circuit_frequencies": hertz[0],
        "field_frequencies": hertz[1],
        "requests": _requests(model),
        "drawing": {
            "keys": {
                key: floats(np.atleast_1d(values), f"drawing[{key!r}]", None).tolist()
                for key, values in model.drawing.items()
            },
            "near_components": [
                own.component and _choice(own.component, f"{name}.component", _AXES)
                for own, name in _each(model, "near_fields", NearRequest)
            ],
        },
        "has_matching_loss": bool(model.matching_loss),
        "solver": plain(model.solver_limits),
        "doubts": [],
    }


def _variant(value: dict[str, Any]) -> tuple[str, Any]:
    return next(iter(value.items()))


def _key_of(value: object, choices: dict[str, Any]) -> Any:
    return next(key for key, own in choices.items() if own == value)


def _shape_of(shape: dict[str, Any], fillings: list[Any]) -> Any:
    (kind, solid), material = _variant(shape["solid"]), fillings[shape["material"]]
    if kind in ("Box", "Ellipsoid"):
        x, y, z = solid
        return (Box if kind == "Box" else Ellipsoid)(x, y, z, material)
    axis: Any = _AXES[solid["axis"]]
    if kind == "Cylinder":
        x, y, z = solid["ranges"]
        return Cylinder(axis, x, y, z, material)
    if kind == "Prism":
        return Prism(axis, solid["span"], solid["corners"], material)
    span, centre, widths = solid["span"], solid["centre"], solid["widths"]
    return Frustum(axis, span, centre, widths, solid["is_round"], material)


def _edge_of(place: dict[str, Any]) -> tuple[Any, Any]:
    return _AXES[place["axis"]], place["position"]


def _source_of(source: dict[str, Any]) -> dict[str, Any]:
    if wave := source.get("PlaneWave"):
        polarization: Any = "theta" if wave["is_vertical"] else "phi"
        return {"plane_wave": PlaneWave(**wave["from"], polarization=polarization)}
    keys = ("reference_impedance", "volts", "phase", "delay")
    feeds = [
        Feed(*_edge_of(feed["place"]), *(feed[key] for key in keys))
        for feed in source["Feeds"]["feeds"]
    ]
    return {"feeds": feeds, "feed_resistance": source["Feeds"]["resistance"]}


def _requests_of(file: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {"far_cuts": [], "near_fields": []}
    for kind, own in map(_variant, file["requests"]["far"]):
        if kind == "Direction":
            found["far_direction"] = own["theta"], own["phi"]
        elif kind == "Sphere":
            found["far_sphere"] = own
        else:
            found["far_cuts"].append(Cut(own.get("theta"), own.get("phi"), own["divisions"]))
    parts = dict(enumerate(file["drawing"]["near_components"]))
    for place, own in enumerate(file["requests"]["near"]):
        (x, y, z), axis = own["at"], parts.get(place)
        part: Any = None if axis is None else _AXES[axis]
        field = _key_of(own["field"], _FIELDS)
        found["near_fields"].append(NearRequest(field, x, y, z, own["with_incident"], part))
    return found


def attributes_of(file: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `described`. Shapes of one material share one object."""
    model, (axis, is_upward) = file["model"], file["model"]["propagation"]
    materials = map(_variant, model["materials"])
    kinds: dict[str, Any] = {"Plain": Material, "Dispersive": Dispersive}
    fillings = [*_FILLINGS, *(kinds[kind](**constants) for kind, constants in materials)]
    elements = [(load["place"], *_variant(load["element"])) for load in model["loads"]]
    return {
        **{name: np.array(nodes) for name, nodes in zip(_AXES, model["mesh"], strict=True)},
        "title": file["title"],
        "shapes": [_shape_of(shape, fillings) for shape in model["shapes"]],
        **_source_of(model["source"]),
        "loads": [
            Load(*_edge_of(place), _key_of(kind, _ELEMENTS), value)
            for place, kind, value in elements
        ],
        "points": [Point(*_edge_of(place)) for place in model["points"]],
        "frequencies": np.array(file["circuit_frequencies"]),
        "field_frequencies": np.array(file["field_frequencies"]),
        "boundary": [
            PML(**own["Pml"]) if "Pml" in own else _key_of(own, _BOUNDARIES)
            for own in model["boundaries"]
        ],
        "propagation": _WAYS[2 * axis + (not is_upward)],
        **_requests_of(file),
        "matching_loss": file["has_matching_loss"],
        "drawing": file["drawing"]["keys"],
        "solver_limits": file["solver"],
    }
