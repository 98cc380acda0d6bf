//! Whether a cluster is set up well, and how many of its ranks a job is worth.

mod advice;
mod bench;
mod check;
mod pages;
mod predict;
mod profile;
mod scale;
mod trace;
mod workload;

pub use self::bench::{Bench, bench};
pub use self::check::{Check, HostPair, RankReport, check};
pub use self::pages::scaling_page;
pub(crate) use self::predict::{Demands, Forecast, Times};
pub use self::predict::{MAX_RANKS, Predicted, Prediction, WORTHWHILE_EFFICIENCY, predict};
pub(crate) use self::profile::FILE as PROFILE_FILE;
pub use self::profile::{
    Collective, FileSpeeds, GravitySpeed, Kernels, LinkSpeed, MaxwellSpeed, Profile,
};
pub use self::scale::{Measured, scale};
pub use self::trace::{Algorithm, Message, Phase, Round, Trace, trace_ring_pass, trace_schedule};
pub use self::workload::Workload;
