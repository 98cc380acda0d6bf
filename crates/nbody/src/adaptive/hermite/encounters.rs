//! Making, tending and dissolving groups.
//!
//! A group is compact and isolated: close by [`Rules::close_within`](super::rules::Rules::close_within),
//! and several of its widths from any other mass. Its members keep their slots and masses as
//! sources, so no other particle's list or force has to change.

use std::collections::BTreeSet;

use ringfield_compute::InstructionSet;

use super::group::Group;
use super::node::{Member, Node, Part, span};
use super::tides::{Perturber, Tides};
use super::{Context, Hermite, Met};
use crate::adaptive::point::Point;
use crate::vector::Phase;

/// In widths of a group.
const ISOLATION: f64 = 6.0;
/// In the same: particles this near end their steps when a group changes.
const WITNESSES: f64 = 20.0;
/// A group's width over the distance of its last neighbour, at most.
const SMALL: f64 = 0.02;
/// A group lasts until it is this much wider, or less isolated, than a new one may be.
const MARGIN: f64 = 1.5;
/// A body perturbs a group if its tide is this share of the calm one.
const FAINTEST: f64 = 1e-4;
/// A group's step is at most this share of the time in which a neighbour passes.
const PASSING: f64 = 0.3;

impl Hermite {
    /// The neighbours of `slot`, about it.
    fn neighbours(&self, slot: u32, time: f64) -> Vec<Point> {
        let centre = self.sources[slot as usize].at(time);
        let about = |point: Point| Point { phase: point.phase - centre, ..point };
        self.lists[slot as usize].iter().map(|&other| about(self.point(other, time))).collect()
    }

    /// The width that a group may have among these `neighbours`. The tide of all other bodies is
    /// left out, so it must be small beside the distance of the last neighbour.
    fn widest(&self, gm: f64, neighbours: &[Point]) -> f64 {
        let last = neighbours.iter().map(|other| other.phase.position.square()).reduce(f64::max);
        let last = last.filter(|_| self.massive > 2 * neighbours.len() + 4);
        self.rules.close_within(gm).min(last.map_or(f64::INFINITY, |square| SMALL * square.sqrt()))
    }

    fn width(&self, slot: u32) -> f64 {
        self.groups
            .get(&slot)
            .map_or(self.sources[slot as usize].softening_squared.sqrt(), Group::width)
    }

    fn largest_radius(&self, slot: u32) -> f64 {
        let members = self.groups.get(&slot).into_iter().flat_map(Group::members);
        members.fold(self.radii[slot as usize], |most, member| most.max(member.radius))
    }

    /// Brings a group's members up to the time of its centre, and starts its next interval.
    pub(super) fn tend<S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        leader: u32,
    ) -> Result<(), Met> {
        let (time, mut left) = (self.sources[leader as usize].time, 0.0);
        let Some(mut group) = self.groups.get(&leader).cloned() else { return Ok(()) };
        let has_moved = group.nodes.len() > 1 && time > group.time;
        if group.nodes.len() == 1 {
            left = time - group.time;
        } else if has_moved {
            let mut tides = Tides::new(
                self,
                &context.outside,
                leader,
                (group.time, group.centre),
                &group.perturbers,
            );
            left = group.advance(&self.rules, context.alone, &mut tides)?;
            let Tides { kicks, work, .. } = tides;
            self.works[leader as usize] += work;
            for (perturber, kick) in group.perturbers.iter().zip(kicks) {
                self.kick(perturber.slot, kick * self.sources[perturber.slot as usize].gm, time);
            }
            self.kick(leader, group.recentre() * self.particles[leader as usize].gm, time);
        }
        (group.time, group.centre) = (time, self.sources[leader as usize].phase);
        let neighbours = self.neighbours(leader, time);
        let external = self.external_tide(&context.outside, group.centre.position);
        // A caller's force may act on a binary's orbit in any way, so then it is always followed.
        while group.regroup(
            &self.rules,
            std::mem::take(&mut left),
            (external, &neighbours),
            context.outside.force.is_none(),
        ) {}

        let (gm, width) = (self.particles[leader as usize].gm, group.width());
        let passing = neighbours
            .iter()
            .map(|other| other.phase.position.square() / other.phase.velocity.square());
        let mut longest = PASSING * passing.fold(f64::INFINITY, f64::min).sqrt();
        let before = std::mem::take(&mut group.perturbers);
        if group.nodes.len() > 1 {
            let gap = neighbours
                .iter()
                .map(|other| other.phase.position.square())
                .fold(f64::INFINITY, f64::min)
                .sqrt();
            let room =
                (MARGIN * self.widest(gm, &neighbours)).min(MARGIN * gap / ISOLATION).max(width);
            let (reach, time) = group.spreading(gm, width, room);
            longest = longest.min(time);
            let faintest = FAINTEST * self.rules.calm * gm / reach.powi(3);
            let strong = self.lists[leader as usize]
                .iter()
                .zip(&neighbours)
                .filter(|(_, other)| other.gm > faintest * other.phase.position.length().powi(3));
            group
                .perturbers
                .extend(strong.map(|(&slot, other)| Perturber { slot, start: other.phase }));
            if has_moved {
                let only_in = |one: &[Perturber], other: &[Perturber], sign: f64| {
                    let slots = one
                        .iter()
                        .map(|own| own.slot)
                        .filter(|slot| other.binary_search_by_key(slot, |own| own.slot).is_err());
                    let points = slots.map(|slot| self.point(slot, time));
                    Vec::from_iter(points.map(|point| {
                        (point.phase.position - group.centre.position, sign * point.gm)
                    }))
                };
                let changes = [
                    only_in(&group.perturbers, &before, 1.0),
                    only_in(&before, &group.perturbers, -1.0),
                ];
                group.balance(changes.into_iter().flatten());
            }
        }
        let step = &mut self.particles[leader as usize].steps[0];
        *step = step.min(longest);
        self.groups.insert(leader, group);
        Ok(())
    }

    /// Changes the path of the particle that `slot` is in, from `time` on, by `moment` over its G m.
    fn kick(&mut self, slot: u32, moment: Phase, time: f64) {
        let leader = self.leaders[slot as usize];
        let (source, change) =
            (&mut self.sources[leader as usize], moment / self.particles[leader as usize].gm);
        source.phase.position += change.position - change.velocity * (time - source.time);
        source.phase.velocity += change.velocity;
        self.share_motion(leader);
    }

    /// The widest set of particles about `slot` that would make a group, and the room for `slot` itself.
    fn best_group(&self, slot: u32, time: f64) -> (Vec<u32>, f64) {
        let (neighbours, list) = (self.neighbours(slot, time), &self.lists[slot as usize]);
        let mut set = vec![slot];
        let mut points =
            vec![(self.particles[slot as usize].gm, Phase::default(), self.width(slot))];
        let (mut best, mut room, mut radius) = (1, None, self.largest_radius(slot));
        loop {
            let (gm, centre, width) = span(points.iter().copied());
            let outsiders = list
                .iter()
                .map(|&other| self.leaders[other as usize])
                .zip(&neighbours)
                .filter(|(leader, _)| !set.contains(leader));
            let gaps = outsiders.map(|(leader, other)| {
                (
                    (other.phase.position - centre.position).length()
                        - 2.0 * (radius + other.radius),
                    leader,
                    other.phase,
                )
            });
            let nearest = gaps.min_by(|a, b| a.0.total_cmp(&b.0));
            let gap = nearest.map_or(f64::INFINITY, |nearest| nearest.0);
            room.get_or_insert(self.widest(gm, &neighbours).min(gap / ISOLATION));
            let is_compact = set.len() == 1 || width < self.widest(gm, &neighbours);
            if is_compact && gap > ISOLATION * width {
                best = set.len();
            }
            let joins = |&(gap, leader, _): &(f64, u32, Phase)| {
                gap < self.rules.close_within(gm + self.particles[leader as usize].gm)
            };
            let Some((_, leader, phase)) = nearest.filter(|nearest| is_compact && joins(nearest))
            else {
                break;
            };
            set.push(leader);
            points.push((self.particles[leader as usize].gm, phase, self.width(leader)));
            radius = radius.max(self.largest_radius(leader));
        }
        set.truncate(best);
        (set, room.unwrap_or(f64::INFINITY))
    }

    /// Joins a particle to others, or dissolves it, if that is due.
    pub(super) fn review<S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        slot: u32,
        time: f64,
    ) -> Result<(), Met> {
        let mut pending = vec![(slot, true)];
        while let Some((slot, may_dissolve)) = pending.pop() {
            if self.leaders[slot as usize] != slot {
                continue;
            }
            let (set, room) = self.best_group(slot, time);
            let is_spent = self.groups.get(&slot).is_some_and(|group| {
                (may_dissolve || group.nodes.len() == 1)
                    && group.contact().is_none()
                    && group.width() > MARGIN * room
            });
            if is_spent || set.len() > 1 {
                let witnesses = self.witnesses(&set, time);
                self.catch_up(context, set.iter().chain(&witnesses).copied(), time)?;
                let (mut parts, origin) = self.take_apart(&set, time);
                if let [(node, phase)] = parts[..] {
                    parts = node.opened(phase);
                }
                let each = if set.len() > 1 { parts.len() } else { 1 };
                let leaders = self.set_up(context, parts.chunks(each), origin, time);
                self.step_to(context, witnesses.clone(), time);
                for &leader in leaders.iter().chain(&witnesses) {
                    self.tend(context, leader)?;
                    self.plan(leader, true);
                }
                pending.extend(
                    leaders.into_iter().filter(|_| set.len() == 1).map(|leader| (leader, false)),
                );
            }
        }
        Ok(())
    }

    /// The particles so near to `set` that its change would be a jump in the middle of their steps.
    fn witnesses(&self, set: &[u32], time: f64) -> Vec<u32> {
        let point = |&slot: &u32| {
            (
                self.particles[slot as usize].gm,
                self.sources[slot as usize].at(time),
                self.width(slot),
            )
        };
        let (_, centre, width) = span(Vec::from_iter(set.iter().map(point)).into_iter());
        let is_near = |other: &&u32| {
            (self.point(**other, time).phase - centre).position.length() < WITNESSES * width
        };
        let near = set.iter().flat_map(|&slot| &self.lists[slot as usize]).filter(is_near);
        let leaders: BTreeSet<u32> = near
            .map(|&other| self.leaders[other as usize])
            .filter(|leader| !set.contains(leader))
            .collect();
        leaders.into_iter().collect()
    }

    /// Gives the nodes of `particles`, which are at `time`, about the phase that it gives too.
    fn take_apart(&mut self, particles: &[u32], time: f64) -> (Vec<Part>, Phase) {
        let (mut parts, origin, first) = (
            Vec::new(),
            self.sources[particles[0] as usize].phase,
            self.particles[particles[0] as usize],
        );
        for &slot in particles {
            let Point { phase, gm, softening_squared, radius } = self.point(slot, time);
            let single = || {
                vec![(
                    Node::Single(Member { slot, gm, softening_squared, radius }),
                    Phase::default(),
                )]
            };
            let own = self.groups.remove(&slot).map_or_else(single, |group| group.parts());
            parts.extend(own.into_iter().map(|(node, inner)| (node, phase - origin + inner)));
            self.leads_group[slot as usize] = false;
            self.schedule.cancel(slot);
        }
        // Whichever member leads next inherits the reach and the far step.
        parts
            .iter()
            .flat_map(|part| part.0.members())
            .for_each(|member| self.particles[member.slot as usize] = first);
        (parts, origin)
    }

    /// Makes a particle of each set of parts, whose phases are about `origin`. It gives their slots.
    fn set_up<'a, S: InstructionSet>(
        &mut self,
        context: &Context<S>,
        sets: impl Iterator<Item = &'a [Part]>,
        origin: Phase,
        time: f64,
    ) -> Vec<u32> {
        let (mut leaders, mut moved) = (Vec::new(), Vec::new());
        for parts in sets {
            let (gm, centre) = Phase::centre(parts.iter().map(|(node, phase)| (node.gm(), *phase)));
            let slots = Vec::from_iter(
                parts.iter().flat_map(|part| part.0.members()).map(|member| member.slot),
            );
            let leader = slots.iter().copied().min().unwrap_or_default();
            slots.iter().for_each(|&slot| self.leaders[slot as usize] = leader);
            (self.sources[leader as usize].phase, self.particles[leader as usize].gm) =
                (origin + centre, gm);
            if slots.len() > 1 {
                let parts =
                    Vec::from_iter(parts.iter().map(|&(node, phase)| (node, phase - centre)));
                self.groups.insert(leader, Group::new(&self.rules, &parts, time, origin + centre));
                self.leads_group[leader as usize] = true;
                self.share_motion(leader);
            }
            leaders.push(leader);
            moved.extend(slots);
        }
        self.pack(context, time, &moved);
        self.start(context, leaders.clone(), time);
        leaders
    }
}
