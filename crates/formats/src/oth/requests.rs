//! The lines that ask for far and near fields.

use ringfield_maxwell::model::Direction;
use ringfield_maxwell::results::{FarRequest, NearRequest, Requests};
use ringfield_maxwell::{Field, across};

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
    pub(super) fn add(&mut self, values: &mut Values) -> Parsed {
        match values.key {
            "plotfar0d" => {
                let [theta, phi] = values.numbers(["θ", "φ"])?;
                self.direction = Some(FarRequest::Direction(Direction { theta, phi }));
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
        match self.cuts.len().max(self.near.len()) {
            0..=MAX_REQUESTS => Ok(()),
            _ => Err(format!(
                "a file is limited to {MAX_REQUESTS} cuts, and as many lines and planes"
            )),
        }
    }

    pub(super) fn finish(mut self) -> Requests {
        for near in &mut self.near {
            near.with_incident = !self.without_incident[near.at.iter().flatten().count() - 1];
        }
        Requests {
            far: self.direction.into_iter().chain(self.cuts).chain(self.sphere).collect(),
            near: self.near,
        }
    }
}
