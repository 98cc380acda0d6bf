//! `machine.json`: what `cluster bench` measured, and all that a prediction knows of a machine.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::Path;

use ringfield_comm::{Comm, Error, Link, Plan, Result};
use ringfield_compute::Simd;
use ringfield_formats::read_limited;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) const FILE: &str = "machine.json";
pub(super) const FORMAT: u32 = 1;
/// In bytes. The file has a few thousand.
const MAX_LENGTH: u64 = 1 << 20;

/// A machine's speeds. A file that is written by hand needs `kernel`, and in `alone` what its
/// cases use.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The version of this format.
    #[serde(default = "one", deserialize_with = "known_format")]
    pub format: u32,
    /// The program and MPI library that measured it.
    #[serde(default)]
    pub measured_by: String,
    /// The hosts that took part.
    #[serde(default = "one")]
    pub hosts: usize,
    /// The most ranks on one of them. Predictions fill hosts with this many.
    #[serde(default = "one", deserialize_with = "count")]
    pub ranks_a_host: usize,
    /// Whether ranks shared cores, which spoils the speeds.
    #[serde(default)]
    pub shared_cores: bool,
    /// The kernels' instructions.
    #[serde(serialize_with = "simd_name", deserialize_with = "named_simd")]
    pub kernel: Simd,
    /// L between hosts, or within the only host. `None` if there was only one rank.
    #[serde(default, deserialize_with = "optional_amount")]
    pub latency_seconds: Option<f64>,
    /// B of the same link.
    #[serde(default, deserialize_with = "optional_rate")]
    pub bytes_per_second: Option<f64>,
    /// See [`LinkSpeed::overhead_seconds`].
    #[serde(default, deserialize_with = "amount")]
    pub overhead_seconds: f64,
    /// See [`LinkSpeed::overlap`].
    #[serde(default, deserialize_with = "share")]
    pub overlap: f64,
    /// The link within a host, if there were several hosts.
    #[serde(default)]
    pub within_host: Option<LinkSpeed>,
    /// Each collective, by size.
    #[serde(default)]
    pub collectives: Vec<Collective>,
    /// The kernels on one core, with the host's others at rest.
    pub alone: Kernels,
    /// The same with all of the host's ranks at work, if it had several.
    #[serde(default)]
    pub together: Option<Kernels>,
    /// Reading and writing bodies.
    #[serde(default)]
    pub files: FileSpeeds,
    /// What a rank holds before it has any work.
    #[serde(default)]
    pub base_memory_bytes: u64,
}

/// The messages between two ranks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkSpeed {
    /// Half the round trip of 8 bytes.
    #[serde(deserialize_with = "amount")]
    pub latency_seconds: f64,
    /// Each way, with both directions busy.
    #[serde(deserialize_with = "rate")]
    pub bytes_per_second: f64,
    /// What a solver's message takes beyond L + m/B, for its requests and its fresh data.
    #[serde(default, deserialize_with = "amount")]
    pub overhead_seconds: f64,
    /// The share of a long message's time that hides behind arithmetic.
    #[serde(default, deserialize_with = "share")]
    pub overlap: f64,
}

/// One collective at one size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Collective {
    /// `broadcast`, `reduce`, `all-reduce` or `all-gather`.
    pub name: String,
    /// The size of the whole buffer.
    pub bytes: usize,
    /// The time of the MPI library's.
    pub library_seconds: f64,
    /// The time of each of our algorithms.
    pub our_seconds: BTreeMap<String, f64>,
}

/// The solvers' speeds on one core.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kernels {
    /// By solver and precision, as in `ring double`. `few` takes pairs one at a time.
    pub gravity: BTreeMap<String, GravitySpeed>,
    /// BiCGSTAB's, by operator, as in `bicgstab stencil`, and then by size.
    pub maxwell: BTreeMap<String, Vec<MaxwellSpeed>>,
    /// The fast Maxwell solver's time, over that on the core of the manual's benchmarks.
    #[serde(deserialize_with = "rate")]
    pub fast_time_ratio: f64,
}

impl Default for Kernels {
    fn default() -> Kernels {
        Kernels { gravity: BTreeMap::new(), maxwell: BTreeMap::new(), fast_time_ratio: 1.0 }
    }
}

/// A step takes a time of its own, one for each body, and one for each pair worked out.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GravitySpeed {
    /// For each step.
    #[serde(default, deserialize_with = "amount")]
    pub step_seconds: f64,
    /// For each body.
    #[serde(default, deserialize_with = "amount")]
    pub body_seconds: f64,
    /// For each pair. `ring` and `cyclic` work out N²/2, and `allgather` N².
    #[serde(deserialize_with = "rate")]
    pub pair_seconds: f64,
    /// The share that potentials add to a pair.
    #[serde(default, deserialize_with = "amount")]
    pub potential_share: f64,
}

/// An iteration on a slab of one size.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MaxwellSpeed {
    /// The samples that the slab stores.
    #[serde(deserialize_with = "rate")]
    pub samples: f64,
    /// The time for each.
    #[serde(deserialize_with = "rate")]
    pub sample_seconds: f64,
}

/// Files of bodies, in the folder that the benchmark wrote.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileSpeeds {
    /// To write a snapshot of a few bodies.
    #[serde(deserialize_with = "amount")]
    pub file_seconds: f64,
    /// For each body in a snapshot.
    #[serde(deserialize_with = "amount")]
    pub hdf5_body_seconds: f64,
    /// To read each body of a table.
    #[serde(deserialize_with = "amount")]
    pub text_body_seconds: f64,
}

impl LinkSpeed {
    /// The seconds that `plan` adds to `cover` seconds of work that its messages can hide behind.
    pub(crate) fn seconds(&self, plan: &Plan, cover: f64) -> f64 {
        let latency = self.latency_seconds + self.overhead_seconds;
        plan.seconds(Link { latency, bandwidth: self.bytes_per_second }, cover, self.overlap)
    }
}

impl Profile {
    /// Reads a `machine.json`, or the one in a folder. Collective.
    pub fn read(world: &Comm, path: &Path) -> Result<Profile> {
        let text = world.on_root(|| {
            let path = if path.is_dir() { path.join(FILE) } else { path.into() };
            Ok(String::from_utf8_lossy(&read_limited(&path, MAX_LENGTH)?).into_owned())
        })?;
        let text = world.broadcast_text(&text.unwrap_or_default(), 0);
        let profile: Profile =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| {
                let message = cause.to_string();
                let message =
                    message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
                Error::input(format!("{message}. It should be a {FILE} from `cluster bench`"))
                    .at(format_args!("{}, line {}", path.display(), cause.line()))
            })?;
        if profile.latency_seconds.is_some() != profile.bytes_per_second.is_some() {
            return Err(Error::input("latency_seconds and bytes_per_second must both be given")
                .at(path.display()));
        }
        Ok(profile)
    }

    /// The error for a kernel that it has no speed for.
    pub(crate) fn lacks(&self, name: &str) -> Error {
        let names: Vec<_> = self
            .alone
            .gravity
            .keys()
            .chain(self.alone.maxwell.keys())
            .map(String::as_str)
            .collect();
        Error::input(format!(
            "the machine's file has no speed for `{name}`, only for: {}",
            names.join(", ")
        ))
    }

    /// What a prediction for up to `ranks` with `threads` rests on that was not measured.
    pub(crate) fn caveats(&self, ranks: usize, threads: usize) -> impl Iterator<Item = String> {
        let cores = self.ranks_a_host;
        let caveats = [
            self.network().is_none().then(|| {
                "Messages were not measured, so nothing can be said of more ranks. Run `cluster bench` on two or more".into()
            }),
            self.shared_cores.then(|| "The machine was measured with ranks sharing cores, so its speeds are too low".into()),
            (self.hosts == 1 && cores > 1 && ranks * threads > cores).then(|| {
                format!(
                    "The machine was measured on {cores} cores of one host. Larger jobs are predicted with \
                     the same messages and cores, and a network is slower"
                )
            }),
            (threads > cores).then(|| format!("{threads} threads are more than the {cores} cores of a host that were measured")),
        ];
        caveats.into_iter().flatten()
    }

    /// The link between hosts, or within the only host.
    pub fn network(&self) -> Option<LinkSpeed> {
        Some(LinkSpeed {
            latency_seconds: self.latency_seconds?,
            bytes_per_second: self.bytes_per_second?,
            overhead_seconds: self.overhead_seconds,
            overlap: self.overlap,
        })
    }

    /// The slowest link of a job on `cores`.
    pub(crate) fn link(&self, cores: usize) -> Option<LinkSpeed> {
        self.within_host.filter(|_| cores <= self.ranks_a_host).or(self.network())
    }

    /// What `seconds` gives for a job on `cores`, between the kernels' times alone and together.
    pub(crate) fn work(
        &self,
        cores: usize,
        seconds: impl Fn(&Kernels) -> Option<f64>,
    ) -> Option<f64> {
        let alone = seconds(&self.alone)?;
        let together = self.together.as_ref().and_then(seconds).unwrap_or(alone);
        let crowding = (cores - 1) as f64 / (self.ranks_a_host.max(2) - 1) as f64;
        Some(alone + (together - alone) * crowding.min(1.0))
    }
}

fn one<T: From<u8>>() -> T {
    1.into()
}

fn known_format<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    match u32::deserialize(input)? {
        FORMAT => Ok(FORMAT),
        other => {
            Err(D::Error::custom(format!("its format is {other}, and this version reads {FORMAT}")))
        }
    }
}

fn simd_name<S: Serializer>(simd: &Simd, output: S) -> Result<S::Ok, S::Error> {
    output.collect_str(simd)
}

fn named_simd<'de, D: Deserializer<'de>>(input: D) -> Result<Simd, D::Error> {
    crate::by_name(&String::deserialize(input)?).map_err(D::Error::custom)
}

fn within<E: serde::de::Error>(value: f64, [least, most]: [f64; 2]) -> Result<f64, E> {
    match (least..=most).contains(&value) {
        true => Ok(value),
        false => Err(E::custom(format!("{value:?} is not from {least:?} to {most:?}"))),
    }
}

const AMOUNTS: [f64; 2] = [0.0, 1e18];
const RATES: [f64; 2] = [1e-18, 1e18];

fn count<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    NonZero::deserialize(input).map(NonZero::<usize>::get)
}

fn amount<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    within(f64::deserialize(input)?, AMOUNTS)
}

fn rate<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    within(f64::deserialize(input)?, RATES)
}

fn share<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    within(f64::deserialize(input)?, [0.0, 1.0])
}

fn optional_amount<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    Option::deserialize(input)?.map(|value| within(value, AMOUNTS)).transpose()
}

fn optional_rate<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    Option::deserialize(input)?.map(|value| within(value, RATES)).transpose()
}
