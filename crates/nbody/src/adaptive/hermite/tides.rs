//! What a group and the bodies near it do to each other, beyond the pull of its centre of mass.
//!
//! The block steps see a group as a point, so its quick inner motion never shortens them. The rest
//! of each force is integrated here, over the group's own steps: it acts on the members as it goes,
//! and on each perturber as a kick at the end of the interval.

use ringfield_compute::{CacheLine, Doubles, Eight, InstructionSet, Lanes, Wide, axes};
use serde::{Deserialize, Serialize};

use super::Hermite;
use super::node::{Member, Node};
use super::orbit::Tide;
use crate::adaptive::gauss::Outside;
use crate::adaptive::point::Point;
use crate::adaptive::surroundings::{Stages, Surroundings};
use crate::vector::{Phase, Vector};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Perturber {
    pub(super) slot: u32,
    /// About the group's centre, as the interval starts.
    pub(super) start: Phase,
}

/// The cubic between two phases, by rising powers of the time.
#[derive(Clone, Copy)]
struct Path([Vector; 4]);

impl Path {
    fn new(start: Phase, end: Phase, length: f64) -> Path {
        let mean = (end.position - start.position) / length;
        let square = (mean * 3.0 - start.velocity * 2.0 - end.velocity) / length;
        Path([
            start.position,
            start.velocity,
            square,
            (start.velocity + end.velocity - mean * 2.0) / (length * length),
        ])
    }

    fn at(&self, time: f64) -> Phase {
        let [a, b, c, d] = self.0;
        Phase {
            position: a + (b + (c + d * time) * time) * time,
            velocity: b + (c * 2.0 + d * (3.0 * time)) * time,
        }
    }

    #[inline(always)]
    fn positions<S: InstructionSet>(&self, l: Doubles<S>, times: Eight<S>) -> [Eight<S>; 3] {
        let [a, b, c, d] = self.0;
        axes!(|k| times.mul_add(
            times.mul_add(times.mul_add(l.wide(d[k]), l.wide(c[k])), l.wide(b[k])),
            l.wide(a[k])
        ))
    }
}

/// One interval of one group.
pub(super) struct Tides<'a, S> {
    hermite: &'a Hermite,
    leader: u32,
    pub(super) outside: Surroundings<'a, S>,
    pub(super) length: f64,
    centre: Path,
    perturbers: Vec<(Point, Path)>,
    /// Each node's first member, with the node's mass.
    nodes: Vec<Member>,
    /// The part of the interval before their time 0.
    done: f64,
    /// What each perturber's phase has gained by the end.
    pub(super) kicks: Vec<Phase>,
    pub(super) work: f64,
}

impl<'a, S: InstructionSet> Tides<'a, S> {
    /// From the `start` of the interval, when the centre was at `centre`, to the leader's own time.
    pub(super) fn new(
        hermite: &'a Hermite,
        outside: &Surroundings<'a, S>,
        leader: u32,
        (start, centre): (f64, Phase),
        perturbers: &[Perturber],
    ) -> Self {
        let source = &hermite.sources[leader as usize];
        let length = source.time - start;
        let path = |perturber: &Perturber| {
            let point = hermite.point(perturber.slot, source.time);
            (point, Path::new(perturber.start, point.phase - source.phase, length))
        };
        Tides {
            hermite,
            leader,
            outside: outside.after(start),
            length,
            centre: Path::new(centre, source.phase, length),
            perturbers: perturbers.iter().map(path).collect(),
            nodes: Vec::new(),
            done: 0.0,
            kicks: vec![Phase::default(); perturbers.len()],
            work: 0.0,
        }
    }

    pub(super) fn act_on(&mut self, nodes: &[Node], done: f64) {
        self.nodes.clear();
        self.nodes.extend(nodes.iter().map(|node| Member { gm: node.gm(), ..node.members()[0] }));
        self.done = done;
    }

    /// Puts the perturbers at `time` into `points`, and gives the external tide.
    pub(super) fn seen_at(&self, time: f64, points: &mut Vec<Point>) -> Tide {
        points.clear();
        points.extend(
            self.perturbers.iter().map(|(point, path)| Point { phase: path.at(time), ..*point }),
        );
        self.hermite.external_tide(&self.outside, self.centre.at(time).position)
    }

    /// The pull of a unit G m on a node, less its pull on the centre.
    #[inline(always)]
    fn difference(
        &self,
        (point, path): &(Point, Path),
        node: &Member,
        at: &Stages,
    ) -> [Eight<S>; 3] {
        let d = self.outside.d;
        let centred = path.positions(d, d.load(&at.times) + self.done);
        let apart = axes!(|axis| centred[axis] - d.load(&at.positions[axis]));
        let softening = d.wide(point.softening_squared.max(node.softening_squared));
        let (own, mean) = (
            Wide::dot_add(apart, apart, softening).inverse_sqrt(),
            Wide::dot_add(centred, centred, softening).inverse_sqrt(),
        );
        axes!(|axis| (mean * mean * mean).neg_mul_add(centred[axis], own * own * own * apart[axis]))
    }

    /// The centre's stages, and those of a node in the system's frame.
    fn placed(&self, at: &Stages) -> [Stages; 2] {
        let mut stages = [Stages::default(); 2];
        for (lane, time) in at.times.0.into_iter().enumerate() {
            let centre = self.centre.at(time + self.done);
            stages[0].set(lane, time + self.done, centre);
            stages[1].set(lane, time + self.done, centre + at.phase(lane));
        }
        stages
    }
}

impl<S: InstructionSet> Outside for Tides<'_, S> {
    fn needs_velocities(&self) -> bool {
        self.outside.force.is_some()
    }

    fn cancelled(&self) -> f64 {
        let pulls = self.perturbers.iter().map(|(point, path)| point.gm / path.0[0].square());
        pulls.sum::<f64>() + self.hermite.sources[self.leader as usize].force.acceleration.length()
    }

    fn acceleration(&self, place: usize, at: &Stages) -> [CacheLine; 3] {
        let (d, node, mut external) =
            (self.outside.d, &self.nodes[place], [[CacheLine::default(); 3]; 2]);
        if !self.outside.is_empty() {
            let [centre, own] = self.placed(at);
            let push = self.outside.push(self.hermite.places[node.slot as usize], &own);
            external = [
                self.outside.pull(&own, push),
                self.hermite.pull_on_centre(&self.outside, self.leader, &centre),
            ];
        }
        d.vectorize(
            #[inline(always)]
            || {
                let mut sum = axes!(|axis| d.load(&external[0][axis]) - d.load(&external[1][axis]));
                for perturber in &self.perturbers {
                    let difference = self.difference(perturber, node, at);
                    sum = axes!(|axis| difference[axis].mul_add(d.wide(perturber.0.gm), sum[axis]));
                }
                axes!(|axis| sum[axis].line)
            },
        )
    }

    fn account(&mut self, place: usize, at: &Stages, weights: [f64; 8]) {
        let (d, node) = (self.outside.d, self.nodes[place]);
        if self.outside.force.is_some() {
            let powers =
                self.outside.power(self.hermite.places[node.slot as usize], &self.placed(at)[1]);
            self.work +=
                powers.iter().zip(weights).map(|(power, weight)| power * weight).sum::<f64>();
        }
        d.vectorize(
            #[inline(always)]
            || {
                let impulse = d.load(&CacheLine(weights)) * -node.gm;
                let moment = impulse * (d.wide(self.length - self.done) - d.load(&at.times));
                for row in 0..self.perturbers.len() {
                    let difference = self.difference(&self.perturbers[row], &node, at);
                    self.kicks[row].position +=
                        Vector(axes!(|axis| (difference[axis] * moment).sum()));
                    self.kicks[row].velocity +=
                        Vector(axes!(|axis| (difference[axis] * impulse).sum()));
                }
            },
        );
    }
}
