//! Measuring a machine. Each part has a budget of time, so a slow one gets fewer sizes and repeats.

mod collectives;
mod files;
mod kernels;
mod links;
mod timing;

use std::path::{Path, PathBuf};

use ringfield_comm::{Operation, Result};
use ringfield_compute::process;
use ringfield_formats::Remark;

use super::profile::{FILE, FORMAT, Profile};
use crate::folder::{Destination, Folder, REPORT};
use crate::{Machine, Observer, post};

/// A finished benchmark. Only rank 0 has one.
pub struct Bench {
    /// What was measured.
    pub profile: Profile,
    /// The `machine.json` that holds it.
    pub path: PathBuf,
}

/// Measures `machine`, one thread a rank, and writes `machine.json` and its report in `output` or else in the next
/// free `runs/machine-001`. Collective.
pub fn bench(
    machine: &Machine,
    output: Option<&Path>,
    overwrite: bool,
    observer: &mut dyn Observer,
) -> Result<Option<Bench>> {
    let world = &machine.world;
    let destination = Destination::given(&output.map(Path::to_owned), overwrite, false)?
        .unwrap_or(Destination::named_after(FILE.as_ref()));
    let folder = world.on_root(|| Folder::claim_for(&destination, &[FILE, REPORT], &[]))?;
    let base_memory = process::peak_memory().unwrap_or(0);
    let profile =
        measure(machine, folder.as_ref().map(|folder| &*folder.path), base_memory, observer)?;
    let write = |(folder, profile): (Folder, Profile)| {
        folder.write_json(FILE, &profile)?;
        folder.write_report(Ok(profile.page()), observer);
        Ok(Bench { profile, path: folder.path.join(FILE) })
    };
    world.agree(folder.zip(profile).map(write).transpose())
}

/// Rank 0 gives a `folder` to try files in, and gets the profile. Collective.
pub(super) fn measure(
    machine: &Machine,
    folder: Option<&Path>,
    base_memory_bytes: u64,
    observer: &mut dyn Observer,
) -> Result<Option<Profile>> {
    let (world, simd) = (&machine.world, machine.simd);
    world.time_waits();
    let shared_cores = machine.shares_cores();
    if shared_cores {
        let warning =
            "ranks share cores, so the speeds are not those of a sound job. Start fewer ranks";
        observer.remark(Remark::Warning(warning.into()));
    }
    let mut announce = |part: &str| observer.remark(Remark::Note(format!("timing {part}")));
    let (node, leaders) = (world.split_by_node(), world.node_leaders());
    let hosts = (0..world.size()).filter(|&rank| leaders[rank] == rank).count();
    let ranks_a_host = world.all_reduce_value(node.size() as u64, Operation::Max) as usize;

    announce("messages");
    let [within, between] = [true, false].map(|is_near| {
        let peer = (1..world.size()).find(|&rank| (leaders[rank] == 0) == is_near)?;
        Some(links::measure(world, peer))
    });
    let network = between.or(within);
    let collectives = network.map_or(Vec::new(), |link| collectives::measure(world, link));

    announce("kernels");
    let alone = post::only_on(world, world.is_root(), |first| kernels::measure(first, simd));
    let alone = world.agree(alone.transpose())?;
    let together =
        world.agree((ranks_a_host > 1).then(|| kernels::measure(world, simd)).transpose())?;
    let files = world.agree(folder.map(files::measure).transpose())?;

    let library = machine.library.as_deref().unwrap_or("no MPI");
    Ok(alone.zip(files).map(|(alone, files)| Profile {
        format: FORMAT,
        measured_by: format!("Ringfield {} with {library}", env!("CARGO_PKG_VERSION")),
        hosts,
        ranks_a_host,
        shared_cores,
        kernel: simd,
        latency_seconds: network.map(|link| link.latency_seconds),
        bytes_per_second: network.map(|link| link.bytes_per_second),
        overhead_seconds: network.map_or(0.0, |link| link.overhead_seconds),
        overlap: network.map_or(0.0, |link| link.overlap),
        within_host: between.and(within),
        collectives,
        alone,
        together,
        files,
        base_memory_bytes,
    }))
}
