//! The first forces and steps: of a whole system, or of particles that a change of groups has made.

use std::collections::BTreeMap;

use bytemuck::Zeroable;
use ringfield_compute::InstructionSet;

use super::block::Batch;
use super::rules::{Rules, power_of_two_below};
use super::schedule::Schedule;
use super::source::{Pull, Source};
use super::step::Particle;
use super::{Context, Hermite};
use crate::adaptive::extent::Extent;
use crate::adaptive::point::{Point, massive_first};

/// A first step is this share of the shortest time scale in sight, for η = 1.
const FIRST_STEP: f64 = 0.3;

impl Hermite {
    /// It finds its forces at its first step.
    pub(in crate::adaptive) fn new(
        points: &[Point],
        extent: &Extent,
        (tolerance, is_single): (f64, bool),
        longest_step: f64,
    ) -> Hermite {
        let (places, massive) = massive_first(points);
        let radii = Vec::from_iter(places.iter().map(|&place| points[place].radius));
        let largest_radius = radii.iter().copied().fold(0.0, f64::max);
        let rules = Rules::new(extent, massive, largest_radius, tolerance, is_single);
        let era = power_of_two_below((0.5 * extent.time).min(longest_step));
        let source = |&place: &usize| {
            let Point { phase, gm, softening_squared, .. } = points[place];
            let weight = (gm * massive as f64 / extent.gm).max(1.0);
            Source { phase, gm, softening_squared, weight, ..Source::zeroed() }
        };
        let particle = |&place: &usize| {
            // A guess for Plummer's sphere, which the first search corrects.
            let out = (points[place].phase.position - extent.centre.position).square()
                / extent.radius.powi(2);
            let reach = 0.75
                * extent.radius
                * libm::cbrt(rules.neighbours / massive.max(1) as f64)
                * libm::pow(1.0 + 1.7 * out, 0.7);
            let reach = reach.min(rules.widest_reach).max(rules.least_reach);
            Particle {
                gm: points[place].gm,
                reach_squared: reach * reach,
                steps: [era / 64.0; 2],
                ..Particle::zeroed()
            }
        };
        Hermite {
            sources: places.iter().map(source).collect(),
            particles: places.iter().map(particle).collect(),
            lists: vec![Vec::new(); places.len()],
            leaders: (0..places.len() as u32).collect(),
            leads_group: vec![false; places.len()],
            groups: BTreeMap::new(),
            works: vec![0.0; places.len()],
            has_radii: largest_radius > 0.0,
            is_plain: largest_radius == 0.0
                && points
                    .windows(2)
                    .all(|pair| pair[0].softening_squared == pair[1].softening_squared),
            has_started: false,
            radii,
            places,
            massive,
            rules,
            era,
            longest_step,
            era_start: 0.0,
            tick: 0,
            landed: None,
            schedule: Schedule::default(),
            blocks: Vec::new(),
            is_packed: false,
            batch: Batch::default(),
        }
    }

    /// Finds the forces, neighbours and first steps of `slots`, whose sources are at `time`. Collective.
    pub(super) fn start<S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        slots: Vec<u32>,
        time: f64,
    ) -> Batch {
        slots.iter().for_each(|&slot| self.lists[slot as usize].clear());
        let mut batch = self.step_to(context, slots, time);
        // The jerk of a caller's force can depend on the acceleration.
        if context.outside.force.is_some() {
            batch = self.step_to(context, batch.slots, time);
        }
        for &slot in &batch.slots {
            let own = self.target(slot, time);
            let rates = self.lists[slot as usize]
                .iter()
                .map(|&other| own.rate_squared(&self.point(other, time)));
            let (rate, particle) =
                (rates.fold(0.0, f64::max).sqrt(), &mut self.particles[slot as usize]);
            let size = particle.near.acceleration.length() + particle.far.acceleration.length();
            // A body may start just where its forces cancel.
            let changing =
                |pull: Pull| (pull.jerk.length() / size.max(f64::MIN_POSITIVE)).min(1e9 / self.era);
            let rates = [rate.max(changing(particle.near)), changing(particle.far)];
            let first = rates.map(|rate| FIRST_STEP * self.rules.eta.sqrt() / rate);
            particle.steps[1] = particle.steps[1].min(first[1]);
            particle.steps[0] = particle.steps[1].min(first[0]).min(if self.has_radii {
                particle.steps[0]
            } else {
                f64::INFINITY
            });
        }
        batch
    }
}
