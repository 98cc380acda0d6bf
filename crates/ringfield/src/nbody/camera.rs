//! Filming a run for its report. A shot is of whole steps, and works out no force.

use ringfield_comm::{Comm, Operation};
use ringfield_formats::checkpoint::{Actor, Film};
use ringfield_nbody::adaptive::Method;
use ringfield_nbody::{Body, System};

use super::checkpoint::State;
use super::engine::Engine;
use super::timetable::Timetable;

/// Up to this many bodies have their orbits drawn. Their shots are evenly spaced in steps, so that
/// close encounters get more. Those of more bodies are evenly spaced in time.
const FEW: usize = 24;
/// The most shots of few bodies, and the most positions in them.
const SHOTS_OF_FEW: [usize; 2] = [4096, 30_000];
const SHOTS_OF_MANY: [usize; 2] = [120, 300_000];
/// The sample has a sixteenth of the bodies, within these limits.
const CAST: [usize; 2] = [2000, 5000];
/// This many of the heaviest are always in it.
const HEAVY: usize = 10;
/// Hermite's blocks between two looks at the time.
const BLOCKS: u64 = 16;
/// The step of a shot that was taken from a copy.
pub(super) const NO_STEP: u64 = u64::MAX;

pub(super) struct Camera {
    pub(super) film: Film,
    comm: Comm,
    timetable: Timetable,
}

/// A film of `system` with no shots. Only rank 0 has `names`. Collective.
pub(super) fn cast(system: &System, names: &[String]) -> Film {
    let (comm, total, bodies) = (system.comm.uncounted(), system.total(), &system.bodies);

    let count = (total / 16).clamp(CAST[0], CAST[1]).min(total);
    let is_picked = |index: usize| (index * count) % total < count;

    let entry = |(row, index): (usize, usize)| {
        [index as u64, bodies.ids[row], bodies.masses[row].to_bits()]
    };
    let heaviest = |mut entries: Vec<[u64; 3]>| {
        entries.sort_unstable_by_key(|&[index, _, mass]| (u64::MAX - mass, index));
        entries.truncate(HEAVY);
        entries
    };
    let own = || system.indices().enumerate();
    let heavy = own().fold(Vec::new(), |mut heavy: Vec<[u64; 3]>, body| {
        if heavy.get(HEAVY - 1).is_some_and(|least| least[2] >= bodies.masses[body.0].to_bits()) {
            return heavy;
        }
        heavy.push(entry(body));
        heaviest(heavy)
    });
    let mut entries =
        comm.all_gather(own().filter(|&(_, index)| is_picked(index)).map(entry).collect());
    entries.extend(heaviest(comm.all_gather(heavy)));
    entries.sort_unstable();
    entries.dedup();
    let actor = |[index, id, mass]: [u64; 3]| Actor {
        index: index as usize,
        id,
        mass: f64::from_bits(mass),
        name: names.get(index as usize).cloned().unwrap_or_default(),
    };
    let width = if total <= FEW { 6 } else { 3 };
    Film {
        cast: entries.into_iter().map(actor).collect(),
        total,
        width,
        stride: 1,
        ..Film::default()
    }
}

/// The coordinates in one shot of `film`, where `find` gives each actor's body if it is left.
pub(super) fn shot(film: &Film, mut find: impl FnMut(&Actor) -> Option<Body>) -> Vec<f32> {
    let mut values = Vec::with_capacity(film.shot_length());
    for actor in &film.cast {
        let phase = find(actor).map_or([[f64::NAN; 3]; 2], |body| [body.position, body.velocity]);
        values.extend(phase.as_flattened()[..film.width].iter().map(|&value| value as f32));
    }
    values
}

impl Camera {
    /// Goes on with `film` from the `state`'s step, or starts it there. Collective.
    pub(super) fn new(comm: &Comm, film: Film, state: &State, engine: &mut Engine) -> Camera {
        let timetable = state.plan.timetable.clone();
        let mut camera = Camera { film, comm: comm.uncounted(), timetable };
        let (steps, most) = (engine.steps(), camera.most_shots() as u64);
        camera.film.stride = match state.progress.integrator.adaptive() {
            None => camera.timetable.end.steps.div_ceil(most - 1).max(1),
            Some(_) if camera.is_few() => camera.film.stride,
            Some(state) if state.rules.method == Method::Hermite => BLOCKS,
            Some(_) => 1,
        };
        // A run that has been extended has longer intervals.
        let mut slots =
            Vec::from_iter(camera.film.shots.iter().map(|&shot| (camera.slot(shot), shot.0)));
        slots.dedup_by_key(|slot| slot.0);
        camera.film.retain(|step| {
            step <= steps && slots.binary_search_by_key(&step, |slot| slot.1).is_ok()
        });
        if camera.film.shots.is_empty() {
            camera.shoot_engine(engine);
        }
        camera
    }

    fn is_few(&self) -> bool {
        self.film.width > 3
    }

    fn most_shots(&self) -> usize {
        let [shots, positions] = if self.is_few() { SHOTS_OF_FEW } else { SHOTS_OF_MANY };
        shots.min(positions / self.film.cast.len().max(1))
    }

    /// No two shots share one of these.
    fn slot(&self, (step, time): (u64, f64)) -> u64 {
        match self.is_few() {
            true => step / self.film.stride,
            false => (self.timetable.share_done(step, time) * self.most_shots() as f64) as u64,
        }
    }

    /// The steps that may be taken before it must be shown the bodies again.
    pub(super) fn patience(&self, steps: u64) -> u64 {
        self.film.stride - steps % self.film.stride
    }

    /// Takes a shot if one is due. Collective.
    pub(super) fn watch(&mut self, engine: &mut Engine) {
        let (now, last) =
            ((engine.steps(), engine.time()), self.film.shots[self.film.shots.len() - 1]);
        if !now.0.is_multiple_of(self.film.stride) || self.slot(now) == self.slot(last) {
            return;
        }
        self.shoot_engine(engine);
        if self.is_few() && self.film.shots.len() > self.most_shots() {
            self.film.stride *= 2;
            let stride = self.film.stride;
            self.film.retain(|step| step.is_multiple_of(stride));
        }
    }

    fn shoot_engine(&mut self, engine: &mut Engine) {
        let when = (engine.steps(), engine.time());
        match engine {
            Engine::Fixed(integrator) => self.shoot(when, integrator.system(), None),
            Engine::Adaptive(evolution) => {
                let (bodies, indices) = (evolution.glimpse(), &evolution.state().indices);
                let values =
                    shot(&self.film, |actor| self.place(actor, Some(indices)).map(|at| bodies[at]));
                self.add(when, values);
            }
        }
    }

    /// Where `actor` is among the bodies that are left, which had these `indices`.
    fn place(&self, actor: &Actor, indices: Option<&[usize]>) -> Option<usize> {
        let left = indices.filter(|indices| indices.len() < self.film.total);
        left.map_or(Some(actor.index), |indices| indices.binary_search(&actor.index).ok())
    }

    /// Takes the last shot, unless the last whole step gave it. Collective.
    pub(super) fn finish(&mut self, system: &System, indices: Option<&[usize]>) {
        let last = self.film.shots[self.film.shots.len() - 1].1;
        if (system.time - last).abs() > 4.0 * f64::EPSILON * last.abs() {
            self.shoot((NO_STEP, system.time), system, indices);
        }
    }

    /// Takes a shot of bodies that are shared out. Collective.
    fn shoot(&mut self, when: (u64, f64), system: &System, indices: Option<&[usize]>) {
        let mut values = shot(&self.film, |actor| {
            let place = self.place(actor, indices)?;
            let rows = system.partition.local_range(self.comm.rank(), &(place..place + 1));
            Some(if rows.is_empty() {
                bytemuck::Zeroable::zeroed()
            } else {
                system.bodies.get(rows.start)
            })
        });
        self.comm.reduce(&mut values, Operation::Sum, 0);
        self.add(when, values);
    }

    fn add(&mut self, when: (u64, f64), values: Vec<f32>) {
        self.film.shots.push(when);
        if self.comm.is_root() {
            self.film.coordinates.extend(values);
        }
    }
}
