//! The paths of a few bodies, filled in between a film's shots where their velocities allow it.

use ringfield_formats::checkpoint::Film;

/// Over an arc of θ, the mean velocity misses the chord by θ²/12 of it. This allows a quarter turn.
const MOST_MISMATCH: f64 = 0.25;
/// Over the chord. A fall from rest has 2, and a leg of several turns far more.
const LONGEST_TANGENT: f64 = 2.2;
/// The points of all paths together.
const MOST_POINTS: usize = 40_000;
const MOST_POINTS_A_LEG: usize = 8;

/// One body's way from a shot to the next.
struct Leg {
    start: [f64; 3],
    chord: [f64; 3],
    /// The velocities at its ends, times its duration.
    tangents: [[f64; 3]; 2],
}

fn state(film: &Film, shot: usize, body: usize) -> &[f32] {
    &film.coordinates[shot * film.shot_length() + body * film.width..][..film.width]
}

fn position(film: &Film, shot: usize, body: usize) -> [f64; 3] {
    [0, 1, 2].map(|axis| state(film, shot, body)[axis].into())
}

impl Leg {
    /// The one that starts at `shot`, if a cubic follows it well.
    fn after(film: &Film, shot: usize, body: usize) -> Option<Leg> {
        let duration = film.shots.get(shot + 1)?.1 - film.shots[shot].1;
        let [start, end] = [shot, shot + 1].map(|shot| position(film, shot, body));
        let tangents = [shot, shot + 1]
            .map(|shot| [3, 4, 5].map(|axis| duration * f64::from(state(film, shot, body)[axis])));
        let chord = [0, 1, 2].map(|axis| end[axis] - start[axis]);
        let miss =
            [0, 1, 2].map(|axis| chord[axis] - 0.5 * (tangents[0][axis] + tangents[1][axis]));
        let square = |vector: [f64; 3]| vector.iter().map(|part| part * part).sum::<f64>();
        let is_short = tangents
            .iter()
            .all(|tangent| square(*tangent) <= LONGEST_TANGENT.powi(2) * square(chord));
        (is_short && square(miss) <= MOST_MISMATCH.powi(2) * square(chord)).then_some(Leg {
            start,
            chord,
            tangents,
        })
    }

    /// Hermite's cubic, for `s` from 0 to 1.
    fn at(&self, s: f64) -> [f64; 3] {
        let Leg { start, chord, tangents: [leaving, arriving] } = self;
        [0, 1, 2].map(|k| {
            let bend = (1.0 - s) * (leaving[k] - chord[k]) + s * (chord[k] - arriving[k]);
            start[k] + s * chord[k] + s * (1.0 - s) * bend
        })
    }
}

/// The path of `body`, with NaN at its gaps, and the places that it has in those gaps.
pub(crate) fn path(film: &Film, body: usize) -> [Vec<[f64; 3]>; 2] {
    let legs = Vec::from_iter((0..film.shots.len()).map(|shot| Leg::after(film, shot, body)));
    let parts = (MOST_POINTS / (legs.len() * film.cast.len())).clamp(1, MOST_POINTS_A_LEG);
    let (mut line, mut dots) = (Vec::new(), Vec::new());
    for (shot, leg) in legs.iter().enumerate() {
        match leg {
            Some(leg) => line.extend((0..parts).map(|part| leg.at(part as f64 / parts as f64))),
            None if shot > 0 && legs[shot - 1].is_some() => {
                line.extend([position(film, shot, body), [f64::NAN; 3]])
            }
            None => dots.push(position(film, shot, body)),
        }
    }
    [line, dots]
}

/// For each shot and body: its position, its velocity on leaving and its velocity on arriving. Those
/// at the ends of a leg that cannot be filled in are NaN.
pub(crate) fn for_playing(film: &Film) -> Vec<f32> {
    let mut values = Vec::with_capacity(film.coordinates.len() / 2 * 3);
    for shot in 0..film.shots.len() {
        for body in 0..film.cast.len() {
            let (position, velocity) = state(film, shot, body).split_at(3);
            let leaving = Leg::after(film, shot, body).map_or(&[f32::NAN; 3][..], |_| velocity);
            values.extend(position.iter().chain(leaving).chain(velocity));
        }
    }
    values
}

#[test]
fn a_circle_is_filled_in_only_where_its_shots_are_close() {
    let circle = |turn: f32| {
        let angles = (0..20).map(|shot| shot as f32 * turn);
        let actor = ringfield_formats::checkpoint::Actor {
            index: 0,
            id: 0,
            mass: 1.0,
            name: String::new(),
        };
        let film = Film {
            cast: vec![actor],
            width: 6,
            shots: angles.clone().map(|angle| (0, angle.into())).collect(),
            coordinates: angles
                .map(f32::sin_cos)
                .flat_map(|(s, c)| [c, s, 0.0, -s, c, 0.0])
                .collect(),
            ..Film::default()
        };
        path(&film, 0)
    };
    let [line, dots] = circle(0.8);
    assert!(dots.is_empty() && line.len() > 100);
    assert!(line[..line.len() - 1].iter().all(|[x, y, _]| (x.hypot(*y) - 1.0).abs() < 2e-3));
    assert_eq!(circle(7.0).map(|points| points.len()), [0, 20]);
}
