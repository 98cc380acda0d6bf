//! The lines that ask for far and near fields.

use ringfield_maxwell::model::Direction;
use ringfield_maxwell::results::{FarRequest, NearRequest, Requests};
use ringfield_maxwell::{Field, across};

use super::Drawing;
use super::values::{Parsed, Values};

const MAX_DIVISIONS: usize = 36_000;
/// Of each of θ and φ.
const MAX_SPHERE_DIVISIONS: usize = 1800;
/// Of cuts, and of lines and planes.
const MAX_REQUESTS: usize = 200;

pub(super) const KEYS: [&str; 8] = [
    "plotfar0d",
    "plotfar1d",
    "plotfar2d",
    "plotnear1d",
    "plotnear2d",
    "near1dnoinc",
    "near2dnoinc",
    "near2dexclude",
];

#[derive(Default)]
pub(super) struct RequestLines {
    direction: Option<FarRequest>,
    cuts: Vec<FarRequest>,
    sphere: Option<FarRequest>,
    near: Vec<NearRequest>,
    /// Whether planes, and lines, leave out the incident wave.
    without_incident: [bool; 2],
}

impl RequestLines {
    /// Takes a line whose key is among [`KEYS`].
    pub(super) fn add(&mut self, values: &mut Values, drawing: &mut Drawing) -> Parsed {
        match values.key {
            "plotfar0d" => {
                let [theta, phi] = values.numbers(["θ", "φ"])?;
                self.direction = Some(FarRequest::Direction(Direction { theta, phi }));
                drawing.add_rest(values);
            }
            "plotfar1d" => {
                let (plane, divisions) = (
                    values.letter("plane", "XYZVH")?,
                    values.whole("divisions", 1..=MAX_DIVISIONS)?,
                );
                let angle =
                    if plane < 3 { [90.0, 0.0, 90.0][plane] } else { values.number("angle")? };
                self.cuts.push(match plane {
                    2 | 4 => FarRequest::Horizontal { theta: angle, divisions },
                    _ => FarRequest::Vertical { phi: angle, divisions },
                });
            }
            "plotfar2d" => {
                let mut divisions = |what| values.whole(what, 1..=MAX_SPHERE_DIVISIONS);
                self.sphere = Some(FarRequest::Sphere([
                    divisions("divisions of θ")?,
                    divisions("divisions of φ")?,
                ]));
            }
            "plotnear1d" | "plotnear2d" => {
                let part = values.words.clone().next().and_then(|word| word.chars().nth(1));
                drawing
                    .near_components
                    .push(part.and_then(|part| "xyz".find(part.to_ascii_lowercase())));
                let field = [Field::Electric, Field::Magnetic][values.letter("field", "EH")?];
                let (axis, mut at) = (values.letter("axis", "XYZ")?, [None; 3]);
                let fixed = if values.key == "plotnear1d" { &across(axis)[..] } else { &[axis] };
                for &axis in fixed {
                    at[axis] = Some(values.number(["x", "y", "z"][axis])?);
                }
                self.near.push(NearRequest { field, at, with_incident: true });
            }
            key => {
                self.without_incident[usize::from(key == "near1dnoinc")] = values.flag("flag")?
            }
        }
        check_counts(self.cuts.len(), self.near.len())
    }

    pub(super) fn finish(mut self) -> Requests {
        for near in &mut self.near {
            near.with_incident = !self.without_incident[usize::from(near.is_line())];
        }
        Requests {
            far: self.direction.into_iter().chain(self.cuts).chain(self.sphere).collect(),
            near: self.near,
        }
    }
}

fn check_counts(cuts: usize, near: usize) -> Parsed {
    match cuts.max(near) {
        0..=MAX_REQUESTS => Ok(()),
        _ => {
            Err(format!("a model is limited to {MAX_REQUESTS} cuts, and as many lines and planes"))
        }
    }
}

/// Refuses what no file could have asked for.
pub(super) fn validate(Requests { far, near }: &Requests) -> Parsed {
    let count = |is_kind: fn(&&FarRequest) -> bool| far.iter().filter(is_kind).count();
    let directions = count(|request| matches!(request, FarRequest::Direction(_)));
    let spheres = count(|request| matches!(request, FarRequest::Sphere(_)));
    check_counts(far.len() - directions - spheres, near.len())?;
    let is_sound = |request: &FarRequest| match *request {
        FarRequest::Direction(Direction { theta, phi }) => (theta + phi).is_finite(),
        FarRequest::Vertical { phi: angle, divisions }
        | FarRequest::Horizontal { theta: angle, divisions } => {
            angle.is_finite() && (1..=MAX_DIVISIONS).contains(&divisions)
        }
        FarRequest::Sphere(steps) => steps.iter().all(|n| (1..=MAX_SPHERE_DIVISIONS).contains(n)),
    };
    let is_placed = |NearRequest { at, .. }: &NearRequest| {
        matches!(at.iter().flatten().count(), 1 | 2) && at.iter().flatten().all(|x| x.is_finite())
    };
    Err(if directions.max(spheres) > 1 {
        "a model can ask for one direction and one sphere".into()
    } else if !far.iter().all(is_sound) {
        format!(
            "a far field needs finite angles, and from 1 to {MAX_DIVISIONS} steps in a cut or \
             {MAX_SPHERE_DIVISIONS} in a sphere"
        )
    } else if !near.iter().all(is_placed) {
        "a near field needs one finite coordinate for a plane, or two for a line".into()
    } else {
        return Ok(());
    })
}
