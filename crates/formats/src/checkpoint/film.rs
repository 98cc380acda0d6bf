//! Some of a run's bodies at some of its steps, for its report.

use std::path::Path;

use ringfield_comm::Result;
use serde::{Deserialize, Serialize};

use super::{FrameReader, FrameWriter, Kind};
use crate::PendingFile;

/// A body in a film.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    /// Its place in the input.
    pub index: usize,
    /// Its id.
    pub id: u64,
    /// Its mass at the start.
    pub mass: f64,
    /// Its name, or nothing.
    pub name: String,
}

/// Shots of a sample of the bodies. Only rank 0 has their coordinates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Film {
    /// The sample, by rising index.
    pub cast: Vec<Actor>,
    /// The number of bodies that it is drawn from.
    pub total: usize,
    /// The numbers for a body in a shot: 3 for its position, or 6 with its velocity.
    pub width: usize,
    /// The steps from one shot to the next.
    pub stride: u64,
    /// The step and the time of each shot. One that is at no whole step has `u64::MAX`.
    pub shots: Vec<(u64, f64)>,
    /// By shot, and then by body. One that has merged or escaped has NaN.
    #[serde(with = "as_bytes")]
    pub coordinates: Vec<f32>,
}

mod as_bytes {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f32], output: S) -> Result<S::Ok, S::Error> {
        output.serialize_bytes(bytemuck::cast_slice(values))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<f32>, D::Error> {
        <&[u8]>::deserialize(input).map(bytemuck::pod_collect_to_vec)
    }
}

impl Film {
    /// The numbers in one shot.
    pub fn shot_length(&self) -> usize {
        self.cast.len() * self.width
    }

    /// Keeps the shots for whose step `is_kept` holds.
    pub fn retain(&mut self, is_kept: impl Fn(u64) -> bool) {
        let length = if self.coordinates.is_empty() { 0 } else { self.shot_length() };
        let kept = (0..self.shots.len()).filter(|&shot| is_kept(self.shots[shot].0));
        for (to, from) in kept.enumerate() {
            self.coordinates.copy_within(from * length..(from + 1) * length, to * length);
        }
        self.shots.retain(|shot| is_kept(shot.0));
        self.coordinates.truncate(self.shots.len() * length);
    }

    /// Replaces the file at `path`.
    pub fn write(&self, path: &Path) -> Result<()> {
        let file = PendingFile::new(path)?;
        let mut frames = FrameWriter::create(file.path(), path, Kind::Gravity)?;
        frames.add(self)?;
        file.commit()
    }

    /// Reads what [`write`](Film::write) wrote.
    pub fn read(path: &Path) -> Result<Film> {
        let mut frames = FrameReader::open(path, Kind::Gravity)?;
        let film: Film = frames.value()?;
        let is_sound = matches!(film.width, 3 | 6) && film.stride > 0;
        match is_sound && film.coordinates.len() == film.shots.len() * film.shot_length() {
            true => Ok(film),
            false => Err(frames.damaged("it does not hold a film")),
        }
    }
}
