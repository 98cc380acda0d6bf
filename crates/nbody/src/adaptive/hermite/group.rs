//! Close bodies, whose motion about their centre of mass is integrated apart by Gauss's method.

use ringfield_compute::InstructionSet;
use serde::{Deserialize, Serialize};

use super::Met;
use super::node::{Member, Node, Part, Setting, span};
use super::orbit::{Orbit, Tide};
use super::rules::Rules;
use super::tides::{Perturber, Tides};
use crate::adaptive::crew::Crew;
use crate::adaptive::gauss::Gauss;
use crate::adaptive::point::{Point, Stepped};
use crate::vector::{Phase, Vector};

/// The steps between two searches for a new binary.
const SEARCH_EVERY: u32 = 8;
/// The share of the kinetic energy that [`Group::balance`] may change at once.
const MOST_REPAID: f64 = 0.01;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Group {
    pub(super) nodes: Vec<Node>,
    /// It moves the nodes.
    gauss: Gauss,
    /// Where the present interval starts: the time, and the centre of mass.
    pub(super) time: f64,
    pub(super) centre: Phase,
    pub(super) perturbers: Vec<Perturber>,
    /// G times the energy that the nodes have yet to give up for changes of perturbers.
    debt: f64,
}

impl Group {
    /// The `parts` have their phases about the `centre`.
    pub(super) fn new(rules: &Rules, parts: &[Part], time: f64, centre: Phase) -> Group {
        let points = Vec::from_iter(parts.iter().map(|(node, phase)| node.point(*phase)));
        let (nodes, gauss) = (
            parts.iter().map(|part| part.0).collect(),
            Gauss::new(&points, rules.group_tolerance, f64::INFINITY),
        );
        Group { nodes, gauss, time, centre, perturbers: Vec::new(), debt: 0.0 }
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Member> + Clone {
        self.nodes.iter().flat_map(Node::members)
    }

    fn points(&self) -> Vec<Point> {
        let mut points = Vec::new();
        self.gauss.points(&mut points);
        points
    }

    pub(super) fn parts(&self) -> Vec<Part> {
        self.nodes.iter().copied().zip(self.points().iter().map(|point| point.phase)).collect()
    }

    pub(super) fn width(&self) -> f64 {
        match &self.nodes[..] {
            [only] => only.width(),
            _ => span(self.parts().iter().map(|(node, phase)| (node.gm(), *phase, node.width()))).2,
        }
    }

    /// The width that it may reach in its next interval, and the longest interval that keeps it to
    /// about the `room` that it has.
    pub(super) fn spreading(&self, gm: f64, width: f64, room: f64) -> (f64, f64) {
        let points = self.points();
        let speed_squared = match (self.members().count(), &points[..]) {
            (2, [a, b]) => match (b.phase - a.phase).energy(gm) {
                energy if energy * room < -gm => return ((-gm / energy).max(width), f64::INFINITY),
                energy => 2.0 * (energy.abs() + gm / room),
            },
            // Any member may be thrown out at the speed of the others.
            _ => {
                gm / width
                    + points
                        .iter()
                        .map(|point| point.phase.velocity.square())
                        .fold(f64::INFINITY, f64::min)
            }
        };
        (room, 0.5 * room / speed_squared.sqrt())
    }

    /// Two members that have touched, and when.
    pub(super) fn contact(&self) -> Option<Met> {
        self.nodes.iter().find_map(|node| match node {
            Node::Touching(members, _, time) => Some((members.map(|member| member.slot), *time)),
            _ => None,
        })
    }

    /// Moves the nodes through the interval of `tides`. It gives the time that a lone node still has
    /// to go, or a pair that has met.
    pub(super) fn advance<S: InstructionSet>(
        &mut self,
        rules: &Rules,
        crew: Crew,
        tides: &mut Tides<S>,
    ) -> Result<f64, Met> {
        let (mut done, mut steps, mut outsiders) = (0.0, 0, Vec::new());
        while self.nodes.len() > 1 {
            tides.act_on(&self.nodes, done);
            let (before, left) = (self.gauss.time(), tides.length - done);
            let is_changed = match self.gauss.step((tides.outside.d, crew), Some(tides), left, true)
            {
                Stepped::Waiting => return Ok(0.0),
                Stepped::Singular(pair, _) => {
                    let slots = pair.map(|node| self.nodes[node].members()[0].slot);
                    return Err((slots, self.time + done + before));
                }
                Stepped::Touching(pair, _) => {
                    done += before;
                    self.touch(rules, pair, self.time + done);
                    continue;
                }
                Stepped::Taken => {
                    steps += 1;
                    let (now, searches) =
                        (self.gauss.time(), steps % SEARCH_EVERY == 0 && self.nodes.len() > 2);
                    let has_binary = self.nodes.iter().any(|node| matches!(node, Node::Binary(..)));
                    let is_due = searches || has_binary;
                    let external = if is_due {
                        tides.seen_at(done + now, &mut outsiders)
                    } else {
                        Tide::default()
                    };
                    (is_due && self.regroup(rules, now - before, (external, &outsiders), searches))
                        .then_some(now)
                }
            };
            done += is_changed.unwrap_or(0.0);
        }
        Ok(tides.length - done)
    }

    /// Takes the centre of mass out of the nodes' phases, and gives it.
    pub(super) fn recentre(&mut self) -> Phase {
        let (_, drift) = Phase::centre(self.points().iter().map(|point| (point.gm, point.phase)));
        self.gauss.recentre(drift);
        drift
    }

    /// A perturber that comes or goes brings or takes its tidal energy, and that would pile up. So
    /// the nodes' speeds make up for it. Each of `changes` is a position and a G m, negative if it goes.
    pub(super) fn balance(&mut self, changes: impl Iterator<Item = (Vector, f64)>) {
        let points = self.points();
        for (position, gm) in changes {
            let tidal = |point: &Point| {
                point.gm
                    * (1.0 / position.length() - 1.0 / (position - point.phase.position).length())
            };
            self.debt += gm * points.iter().map(tidal).sum::<f64>();
        }
        let share = self.debt
            / points
                .iter()
                .map(|point| 0.5 * point.gm * point.phase.velocity.square())
                .sum::<f64>();
        if share != 0.0 && share.abs() < MOST_REPAID {
            self.gauss.scale_velocities((1.0 - share).sqrt());
            self.debt = 0.0;
        }
    }

    fn replace(&mut self, rules: &Rules, parts: &[Part]) {
        *self = Group {
            perturbers: std::mem::take(&mut self.perturbers),
            debt: self.debt,
            ..Group::new(rules, parts, self.time, self.centre)
        };
    }

    /// Puts `node` in the place of two parts.
    fn join(parts: &mut Vec<Part>, pair: [usize; 2], node: Node) {
        parts[pair[0]] =
            (node, Phase::centre(pair.iter().map(|&part| (parts[part].0.gm(), parts[part].1))).1);
        parts.remove(pair[1]);
    }

    fn touch(&mut self, rules: &Rules, pair: [usize; 2], time: f64) {
        let mut parts = self.parts();
        match pair.map(|part| parts[part]) {
            [(Node::Single(a), first), (Node::Single(b), second)] => {
                Group::join(&mut parts, pair, Node::Touching([a, b], second - first, time))
            }
            _ => {
                let open = |(place, (node, phase)): (usize, &Part)| {
                    if pair.contains(&place) { node.opened(*phase) } else { vec![(*node, *phase)] }
                };
                parts = parts.iter().enumerate().flat_map(open).collect();
            }
        }
        self.replace(rules, &parts);
    }

    /// Moves each binary on by `h`, and opens those that are disturbed. If it `searches`, it then
    /// makes a binary of a calm pair. It tells whether the nodes have changed.
    pub(super) fn regroup(
        &mut self,
        rules: &Rules,
        h: f64,
        (external, outsiders): (Tide, &[Point]),
        searches: bool,
    ) -> bool {
        let points = self.points();
        let setting = |centre: Phase, own: [usize; 2]| {
            let others = points.iter().enumerate().filter(|(place, _)| !own.contains(place));
            Setting::new(external, centre.position, others.map(|other| other.1).chain(outsiders))
        };
        let mut disturbed = Vec::new();
        for (place, node) in self.nodes.iter_mut().enumerate() {
            if let Node::Binary(members, orbit) = node {
                let setting = setting(points[place].phase, [place; 2]);
                orbit.advance(h, setting.tide);
                disturbed.extend((!setting.allows(rules, *members, orbit, false)).then_some(place));
            }
        }
        if !disturbed.is_empty() {
            let mut parts = self.parts();
            for &place in disturbed.iter().rev() {
                parts.splice(place..=place, parts[place].0.opened(parts[place].1));
            }
            self.replace(rules, &parts);
            return true;
        }
        for first in (0..self.nodes.len()).filter(|&first| searches && points[first].gm > 0.0) {
            // Only the nearest can be its partner.
            let distance = |other: &usize| {
                (points[*other].phase.position - points[first].phase.position).square()
            };
            let others = (0..self.nodes.len()).filter(|&other| other != first);
            let Some(second) = others.min_by(|a, b| distance(a).total_cmp(&distance(b))) else {
                continue;
            };
            let (Node::Single(a), Node::Single(b)) = (self.nodes[first], self.nodes[second]) else {
                continue;
            };
            let (pair, relative) = ([first, second], points[second].phase - points[first].phase);
            if a.softening_squared + b.softening_squared > 0.0
                || relative.energy(a.gm + b.gm) >= 0.0
            {
                continue;
            }
            let setting = setting(
                Phase::centre(pair.iter().map(|&part| (points[part].gm, points[part].phase))).1,
                pair,
            );
            let orbit = Orbit::new(relative, [a.gm, b.gm], setting.tide);
            if let Some(orbit) = orbit.filter(|orbit| setting.allows(rules, [a, b], orbit, true)) {
                let mut parts = self.parts();
                Group::join(&mut parts, pair, Node::Binary([a, b], orbit));
                self.replace(rules, &parts);
                return true;
            }
        }
        false
    }
}
