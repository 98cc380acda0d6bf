//! About what an adaptive run would take on other ranks. Its steps cannot be known ahead.

use ringfield_comm::{Error, Plan, Result};
use ringfield_compute::Simd;
use ringfield_formats::Metadata;
use ringfield_nbody::System;
use ringfield_nbody::adaptive::Choice;
use ringfield_nbody::gravity::NANOSECONDS_A_PAIR;

use super::Case;
use crate::cluster::{Demands, Forecast, Kernels, Profile, Times};

/// The kernel that sets the pace of a machine, and its seconds for a pair where the costs were fitted.
const YARDSTICK: (&str, f64) = ("ring double", 1e-9 * NANOSECONDS_A_PAIR);

pub(super) struct AdaptiveOutlook {
    choice: Choice,
    duration: f64,
    bodies: usize,
    simd: Simd,
    threads: usize,
}

impl AdaptiveOutlook {
    /// Collective.
    pub(super) fn new(
        case: &Case,
        (system, metadata): (&System, &Metadata),
        simd: Simd,
        threads: usize,
    ) -> Result<Self> {
        let duration = case.duration(system.time, metadata.units)?;
        let duration = duration
            .ok_or_else(|| Error::input("a prediction for adaptive steps needs --until"))?
            .abs();
        Ok(AdaptiveOutlook {
            choice: case.rules(system, metadata)?.1,
            duration,
            bodies: system.total(),
            simd,
            threads,
        })
    }

    /// Those of a step.
    fn messages(&self, ranks: usize) -> Plan {
        match self.choice.sharing.bytes {
            _ if self.choice.sharing.serial == 1.0 => Plan::default(),
            0 => Plan::all_reduce(16, ranks),
            bytes => Plan::all_gather(bytes / ranks, bytes, ranks),
        }
    }
}

impl Forecast for AdaptiveOutlook {
    fn describe(&self) -> String {
        format!(
            "N = {}, {} for a time of {:?}, {} kernel",
            self.bodies, self.choice.method, self.duration, self.simd
        )
    }

    fn unit(&self) -> &'static str {
        "step"
    }

    fn estimate(&self) -> Option<String> {
        Some(
            "the steps and their messages are estimates, for a system that stays as it starts"
                .into(),
        )
    }

    fn caveats(&self, _ranks: usize) -> Vec<String> {
        Vec::new()
    }

    fn times(&self, profile: &Profile, ranks: usize) -> Result<Times> {
        let (Choice { nanoseconds, sharing, .. }, cores) = (&self.choice, ranks * self.threads);
        let alone = 1e-9
            * nanoseconds
            * self.duration
            * (sharing.serial + (1.0 - sharing.serial) / cores as f64);
        let seconds = |kernels: &Kernels| {
            Some(alone * kernels.gravity.get(YARDSTICK.0)?.pair_seconds / YARDSTICK.1)
        };
        let compute = profile.work(cores, seconds).ok_or_else(|| profile.lacks(YARDSTICK.0))?;
        let waiting =
            profile.link(cores).map_or(0.0, |link| link.seconds(&self.messages(ranks), 0.0));
        let io = 4.0
            * (profile.files.file_seconds + self.bodies as f64 * profile.files.hdf5_body_seconds);
        Ok(Times { compute, communication: waiting * sharing.steps * self.duration, io })
    }

    fn demands(&self, ranks: usize) -> Demands {
        Demands::most([(self.messages(ranks), self.choice.sharing.memory)].into_iter())
    }
}
